//! Reads kubeconfig files, and makes a client for one of their contexts.

use std::path::{Path, PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderValue, Uri, header::USER_AGENT};
use kube::{
    Client, Config,
    config::{self, AuthInfo, Kubeconfig, KubeconfigError},
};

use super::{
    error::ConnectError,
    exec::{self, Prompting},
    proxy, transport,
};
use crate::{
    model::{Name, Time},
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
    pub impersonate: Option<String>,
    pub insecure: bool,
}

/// A client with its credentials loaded.
pub struct Session {
    /// With its context pinned, so that a later `oc login` elsewhere cannot move it.
    pub login: Login,
    pub client: Client,
    pub cluster: Name,
    pub server: String,
    pub namespace: Name,
    /// When the credentials should be loaded again.
    pub renew_at: Option<Time>,
    config: Config,
}

impl Session {
    /// A client that has only the token, and always checks the certificate. `None` without a token, and while
    /// impersonating, since a route would answer with the real user's rights.
    pub fn route_client(&self, host: &str, authority: &str) -> Option<Client> {
        let own = &self.config;
        let token = own.auth_info.token.clone().filter(|_| own.auth_info.impersonate.is_none())?;
        let mut roots: Vec<_> = pem::parse_many(authority).ok()?.into_iter().map(pem::Pem::into_contents).collect();
        roots.extend(own.root_cert.iter().flatten().cloned());
        let url = Uri::builder().scheme("https").authority(host).path_and_query("/").build().ok()?;
        let mut config = Config::new(url);
        config.auth_info.token = Some(token);
        config.root_cert = Some(roots).filter(|roots| !roots.is_empty());
        config.proxy_url.clone_from(&own.proxy_url);
        config.default_retry = false;
        transport::client(config).ok()
    }
}

impl Login {
    pub(in crate::source::live) async fn open(mut self, prompting: Prompting) -> Result<Session, ConnectError> {
        let mut config = self.load_config()?;
        let name = self.context.as_deref().unwrap_or(IN_CLUSTER);
        read_token_file(&mut config.auth_info)?;
        let mut renew_at = None;
        if let Some(plugin) = config.auth_info.exec.take()
            && config.auth_info.token.is_none()
        {
            renew_at = exec::authenticate(&plugin, prompting, &mut config.auth_info).await?;
        }
        if self.impersonate.is_some() {
            config.auth_info.impersonate.clone_from(&self.impersonate);
        }
        config.accept_invalid_certs |= self.insecure;
        // kube would otherwise retry a 429 or 503 for minutes, unseen.
        config.default_retry = false;
        config.headers.push((USER_AGENT, HeaderValue::from_static(concat!("ktriage/", env!("CARGO_PKG_VERSION")))));

        let server = text::clean(config.cluster_url.to_string().trim_end_matches('/')).into_owned();
        let namespace = text::clean(&config.default_namespace).into();
        let client = transport::client(config.clone()).map_err(|error| {
            ConnectError::new(
                format!("context \"{name}\" cannot be used: {error}"),
                "Check its certificates and credentials.",
            )
        })?;
        Ok(Session { cluster: self.cluster_name(), login: self, client, server, namespace, renew_at, config })
    }

    /// What the cluster is called. With neither a name nor a context, that is only certain once it has been opened.
    pub fn cluster_name(&self) -> Name {
        self.name.clone().unwrap_or_else(|| text::clean(self.context.as_deref().unwrap_or(IN_CLUSTER)).into())
    }

    /// Also pins the context.
    fn load_config(&mut self) -> Result<Config, ConnectError> {
        let Some(kubeconfig) = self.read_files()? else {
            return match Config::incluster() {
                Ok(config) if self.context.is_none() => Ok(config),
                _ => Err(self.no_kubeconfig()),
            };
        };
        let name = self.choose_context(&kubeconfig)?;
        let config = configure(&kubeconfig, &name).map_err(|problem| {
            ConnectError::new(format!("context \"{name}\" {problem}"), "Check it with: kubectl config view --minify")
        })?;
        self.context = Some(name);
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
        for (flag, value) in [("--kubeconfig", &file), ("--context", &self.context), ("--as", &self.impersonate)] {
            if let Some(value) = value {
                flags.extend([flag.to_owned(), text::clean(value).into_owned()]);
            }
        }
        if self.insecure {
            flags.push("--insecure-skip-tls-verify".to_owned());
        }
        flags
    }

    fn file_paths(&self) -> Vec<PathBuf> {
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
            let mut next = Kubeconfig::read_from(path).map_err(|error| unreadable(path, &error))?;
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

/// kube would keep the file's final newline, which makes every request invalid.
fn read_token_file(user: &mut AuthInfo) -> Result<(), ConnectError> {
    let Some(path) = user.token_file.take() else { return Ok(()) };
    match std::fs::read_to_string(&path) {
        Ok(token) => user.token = Some(token.trim().to_owned().into()),
        Err(_) if user.token.is_some() => {}
        Err(error) => {
            return Err(ConnectError::new(
                format!("cannot read the token file {path}: {error}"),
                "Check tokenFile in the kubeconfig.",
            ));
        }
    }
    Ok(())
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

fn configure(kubeconfig: &Kubeconfig, name: &str) -> Result<Config, String> {
    let context = kubeconfig
        .contexts
        .iter()
        .find(|context| context.name == name)
        .and_then(|named| named.context.as_ref())
        .ok_or("is empty")?;
    let cluster = kubeconfig
        .clusters
        .iter()
        .find(|cluster| cluster.name == context.cluster)
        .and_then(|named| named.cluster.as_ref());
    let cluster = cluster.ok_or_else(|| format!("names the cluster \"{}\", which is not defined", context.cluster))?;
    let server = cluster.server.as_deref().map(str::trim).filter(|server| !server.is_empty()).ok_or("has no server")?;
    let server = if server.contains("://") { server.to_owned() } else { format!("https://{server}") };
    let url: Uri = server.parse().map_err(|error| format!("has a server address that is not valid: {error}"))?;

    let mut config = Config::new(url.clone());
    config.proxy_url = proxy::choose(cluster.proxy_url.as_deref(), &url, |name| std::env::var(name).ok())?;
    config.root_cert = root_certificates(cluster)
        .map_err(|error| format!("has a certificate authority that cannot be read: {error}"))?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
    config.disable_compression = cluster.disable_compression.unwrap_or(false);
    config.tls_server_name.clone_from(&cluster.tls_server_name);
    if let Some(namespace) = context.namespace.clone().filter(|namespace| !namespace.is_empty()) {
        config.default_namespace = namespace;
    }
    let user = kubeconfig.auth_infos.iter().find(|user| Some(&user.name) == context.user.as_ref());
    config.auth_info = user.and_then(|named| named.auth_info.clone()).unwrap_or_default();
    if let Some(plugin) = config.auth_info.exec.as_mut().filter(|plugin| plugin.provide_cluster_info) {
        plugin.cluster =
            Some(cluster.try_into().map_err(|error| format!("cannot be described to its credential plugin: {error}"))?);
    }
    Ok(config)
}

fn root_certificates(cluster: &config::Cluster) -> Result<Option<Vec<Vec<u8>>>, Box<dyn std::error::Error>> {
    let bundle = match (&cluster.certificate_authority_data, &cluster.certificate_authority) {
        (Some(data), _) if !data.is_empty() => BASE64_STANDARD.decode(data.split_whitespace().collect::<String>())?,
        (_, Some(path)) if !path.is_empty() => std::fs::read(path).map_err(|error| format!("{path}: {error}"))?,
        _ => return Ok(None),
    };
    Ok(Some(
        pem::parse_many(bundle)?
            .into_iter()
            .filter(|block| block.tag() == "CERTIFICATE")
            .map(pem::Pem::into_contents)
            .collect(),
    ))
}
