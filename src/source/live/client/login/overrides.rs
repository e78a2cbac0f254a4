//! The flags of kubectl that take the place of a part of the context.

use std::time::Duration;

use kube::config::{AuthInfo, Cluster, Context};
use secrecy::SecretString;

use crate::text;

#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub cluster: Option<String>,
    pub server: Option<String>,
    pub certificate_authority: Option<String>,
    pub user: Option<String>,
    pub token: Option<SecretString>,
    pub impersonate: Option<String>,
    pub impersonate_groups: Vec<String>,
    pub insecure: bool,
    pub request_timeout: Option<Duration>,
}

impl Overrides {
    /// Those that would send one cluster's credentials to another are left out.
    #[must_use]
    pub fn for_other_cluster(&self) -> Self {
        Self { cluster: None, server: None, certificate_authority: None, user: None, token: None, ..self.clone() }
    }

    /// The first flag that makes no sense for several clusters at once.
    pub fn flag_for_one_cluster(&self) -> Option<&'static str> {
        let flags = [
            ("--server", self.server.is_some()),
            ("--cluster", self.cluster.is_some()),
            ("--token", self.token.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_set)| is_set.then_some(flag))
    }

    /// What to call the cluster, if it is not the one that the context names.
    pub(super) fn cluster_name(&self) -> Option<&str> {
        let address = self.server.as_deref().map(|server| server.split_once("://").map_or(server, |(_, rest)| rest));
        let host = address.and_then(|address| address.split('/').next()?.rsplit('@').next());
        host.or(self.cluster.as_deref())
    }

    pub(super) fn apply_to_context(&self, context: &mut Context) {
        if let Some(cluster) = &self.cluster {
            context.cluster.clone_from(cluster);
        }
        if self.user.is_some() {
            context.user.clone_from(&self.user);
        }
    }

    pub(super) fn apply_to_cluster(&self, cluster: &mut Cluster) {
        if self.server.is_some() {
            cluster.server.clone_from(&self.server);
            cluster.tls_server_name = None;
        }
        if self.certificate_authority.is_some() {
            cluster.certificate_authority.clone_from(&self.certificate_authority);
            cluster.certificate_authority_data = None;
            cluster.insecure_skip_tls_verify = None;
        }
    }

    pub(super) fn apply_to_user(&self, user: &mut AuthInfo) {
        if self.token.is_some() {
            user.token.clone_from(&self.token);
            (user.token_file, user.auth_provider, user.username, user.password) = (None, None, None, None);
        }
        if self.impersonate.is_some() {
            user.impersonate.clone_from(&self.impersonate);
        }
        if !self.impersonate_groups.is_empty() {
            user.impersonate_groups = Some(self.impersonate_groups.clone());
        }
    }

    /// As kubectl takes them. The token is left out, since commands are shown and shared.
    pub(super) fn flags(&self) -> Vec<String> {
        let single = [
            ("--cluster", &self.cluster),
            ("--server", &self.server),
            ("--certificate-authority", &self.certificate_authority),
            ("--user", &self.user),
            ("--as", &self.impersonate),
        ];
        let single = single.into_iter().filter_map(|(flag, value)| Some((flag, value.as_ref()?)));
        let groups = self.impersonate_groups.iter().map(|group| ("--as-group", group));
        let mut flags = Vec::new();
        for (flag, value) in single.chain(groups) {
            flags.extend([flag.to_owned(), text::clean(value).into_owned()]);
        }
        if self.insecure {
            flags.push("--insecure-skip-tls-verify".to_owned());
        }
        flags
    }
}
