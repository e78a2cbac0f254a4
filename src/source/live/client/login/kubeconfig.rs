//! Reads kubeconfig files, and the settings of one of their contexts.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use http::Uri;
use kube::{
    Config,
    config::{Context, Kubeconfig, KubeconfigError},
};

use super::{error::ConnectError, overrides::Overrides};
use crate::{
    model::Name,
    source::live::client::transport::{self, proxy},
    text,
};

const IN_CLUSTER: &str = "in-cluster";

/// Which cluster, and as whom.
#[derive(Clone, Debug, Default)]
pub struct Login {
    /// From `--kubeconfig`. With none, `KUBECONFIG` or the home folder's file is used.
    pub file: Option<PathBuf>,
    /// What to call the cluster, if not by its context.
    pub name: Option<Name>,
    pub context: Option<String>,
    pub overrides: Overrides,
}

impl Login {
    /// What the cluster is called. With neither a name nor a context, that is only certain once it has been opened.
    pub fn cluster_name(&self) -> Name {
        let name = self.overrides.cluster_name().or(self.context.as_deref()).unwrap_or(IN_CLUSTER);
        self.name.clone().unwrap_or_else(|| text::clean(name).into())
    }

    /// As the subject of a message.
    pub(super) fn describe(&self) -> String {
        match &self.context {
            Some(name) => format!("context \"{name}\""),
            None => format!("the login to {}", self.cluster_name()),
        }
    }

    /// Also pins the context.
    pub(super) fn load_config(&mut self) -> Result<Config, ConnectError> {
        let names_server = self.overrides.cluster_name().is_some();
        let kubeconfig = match self.read_files()? {
            Some(kubeconfig) => kubeconfig,
            None if names_server => Kubeconfig::default(),
            None => return self.in_cluster(),
        };
        // As in kubectl, flags that say where to go need no context.
        if self.context.is_some() || kubeconfig.current_context.is_some() || !names_server {
            self.context = Some(self.choose_context(&kubeconfig)?);
        }
        self.configure(&kubeconfig).map_err(|problem| {
            ConnectError::new(format!("{} {problem}", self.describe()), "Check it with: kubectl config view")
        })
    }

    fn in_cluster(&self) -> Result<Config, ConnectError> {
        let mut config =
            Config::incluster().ok().filter(|_| self.context.is_none()).ok_or_else(|| self.no_kubeconfig())?;
        self.overrides.apply_to_user(&mut config.auth_info);
        Ok(config)
    }

    /// The error is the end of a sentence about the context.
    fn configure(&self, kubeconfig: &Kubeconfig) -> Result<Config, String> {
        let mut context = match kubeconfig.contexts.iter().find(|named| Some(&named.name) == self.context.as_ref()) {
            Some(named) => named.context.clone().ok_or("is empty")?,
            None => Context::default(),
        };
        self.overrides.apply_to_context(&mut context);
        let named = kubeconfig.clusters.iter().find(|named| named.name == context.cluster);
        let mut cluster = match named.and_then(|named| named.cluster.clone()) {
            Some(cluster) => cluster,
            None if self.overrides.server.is_some() && self.overrides.cluster.is_none() => {
                kube::config::Cluster::default()
            }
            None => return Err(format!("names the cluster \"{}\", which is not defined", context.cluster)),
        };
        self.overrides.apply_to_cluster(&mut cluster);
        let server =
            cluster.server.as_deref().map(str::trim).filter(|server| !server.is_empty()).ok_or("has no server")?;
        let server = if server.contains("://") { server.to_owned() } else { format!("https://{server}") };
        let url: Uri = server.parse().map_err(|error| format!("has a server address that is not valid: {error}"))?;

        let mut config = Config::new(url.clone());
        config.proxy_url = proxy::choose(cluster.proxy_url.as_deref(), &url, |name| std::env::var(name).ok())?;
        config.root_cert = transport::read_certificates(
            cluster.certificate_authority_data.as_deref(),
            cluster.certificate_authority.as_deref(),
        )
        .map_err(|error| format!("has a certificate authority that cannot be read: {error}"))?;
        config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
        config.disable_compression = cluster.disable_compression.unwrap_or(false);
        config.tls_server_name.clone_from(&cluster.tls_server_name);
        if let Some(namespace) = context.namespace.filter(|namespace| !namespace.is_empty()) {
            config.default_namespace = namespace;
        }
        let user = kubeconfig.auth_infos.iter().find(|user| Some(&user.name) == context.user.as_ref());
        if let Some(name) = self.overrides.user.as_ref().filter(|_| user.is_none()) {
            return Err(format!("is given the user \"{name}\", which is not defined"));
        }
        config.auth_info = user.and_then(|named| named.auth_info.clone()).unwrap_or_default();
        self.overrides.apply_to_user(&mut config.auth_info);
        if let Some(plugin) = config.auth_info.exec.as_mut().filter(|plugin| plugin.provide_cluster_info) {
            let described = (&cluster).try_into();
            plugin.cluster =
                Some(described.map_err(|error| format!("cannot be described to its credential plugin: {error}"))?);
        }
        Ok(config)
    }

    /// The names of the contexts, or none if the files cannot be read.
    pub fn contexts(&self) -> Vec<String> {
        self.read_files().ok().flatten().iter().flat_map(context_names).collect()
    }

    /// The flags that make kubectl reach the same cluster.
    pub fn flags(&self) -> Vec<String> {
        let file = self.file.as_ref().map(|file| file.display().to_string());
        let mut flags = Vec::new();
        for (flag, value) in [("--kubeconfig", &file), ("--context", &self.context)] {
            if let Some(value) = value {
                flags.extend([flag.to_owned(), text::clean(value).into_owned()]);
            }
        }
        flags.extend(self.overrides.flags());
        flags
    }

    pub(super) fn file_paths(&self) -> Vec<PathBuf> {
        if let Some(file) = &self.file {
            return vec![file.clone()];
        }
        match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
            Some(list) => std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect(),
            None => std::env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect(),
        }
    }

    pub(super) fn read_files(&self) -> Result<Option<Kubeconfig>, ConnectError> {
        let mut merged: Option<Kubeconfig> = None;
        // Like kubectl, skip a file in KUBECONFIG that is not there, but not one that was named by a flag.
        for path in self.file_paths().iter().filter(|path| self.file.is_some() || path.exists()) {
            let mut next = read_file(path).map_err(|error| unreadable(path, &error))?;
            next.current_context = next.current_context.filter(|name| !name.is_empty());
            merged = Some(merged.unwrap_or_default().merge(next).map_err(|error| unreadable(path, &error))?);
        }
        Ok(merged)
    }

    pub(super) fn no_kubeconfig(&self) -> ConnectError {
        let places: Vec<_> = self.file_paths().iter().map(|path| path.display().to_string()).collect();
        ConnectError::new(
            format!(
                "no kubeconfig found (looked for {})",
                if places.is_empty() { "$KUBECONFIG".to_owned() } else { places.join(", ") }
            ),
            "Log in with oc login, set KUBECONFIG, or pass --kubeconfig FILE. To try it with no cluster: ktriage demo",
        )
    }

    pub(super) fn choose_context(&self, kubeconfig: &Kubeconfig) -> Result<String, ConnectError> {
        let names: Vec<_> = context_names(kubeconfig).collect();
        let advice = if names.is_empty() {
            "It has no contexts. Log in with oc login, or pass --kubeconfig FILE.".to_owned()
        } else {
            format!("Choose one with --context (:ctx in the dashboard): {}", text::shorten(&names.join(", "), 400))
        };
        match self.context.as_ref().or(kubeconfig.current_context.as_ref()) {
            Some(name) if names.contains(name) => Ok(name.clone()),
            Some(name) => Err(ConnectError::new(format!("the kubeconfig has no context \"{name}\""), advice)),
            None => Err(ConnectError::new("the kubeconfig has no current context", advice)),
        }
    }
}

/// A pipe, as in `--kubeconfig <(pass show hub)`, gives its text only once.
fn read_file(path: &Path) -> Result<Kubeconfig, KubeconfigError> {
    static PIPED: Mutex<BTreeMap<PathBuf, Kubeconfig>> = Mutex::new(BTreeMap::new());
    if path.is_file() {
        return Kubeconfig::read_from(path);
    }
    let mut piped = PIPED.lock().unwrap_or_else(PoisonError::into_inner);
    if !piped.contains_key(path) {
        piped.insert(path.to_owned(), Kubeconfig::read_from(path)?);
    }
    Ok(piped[path].clone())
}

fn context_names(kubeconfig: &Kubeconfig) -> impl Iterator<Item = String> {
    kubeconfig.contexts.iter().map(|context| context.name.clone())
}

fn unreadable(path: &Path, error: &KubeconfigError) -> ConnectError {
    let cause = match error {
        KubeconfigError::ReadConfig(cause, _) => cause.to_string(),
        // The rest of a YAML error quotes the file, credentials and all.
        other => other.to_string().lines().next().unwrap_or_default().to_owned(),
    };
    ConnectError::new(
        format!("cannot read the kubeconfig {}: {cause}", path.display()),
        "Fix it, or name another with --kubeconfig FILE.",
    )
}
