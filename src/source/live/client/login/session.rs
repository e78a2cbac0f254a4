//! A client for one context, with its credentials loaded.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderValue, Uri, header::USER_AGENT};
use kube::{Client, Config};
use secrecy::ExposeSecret;

use super::{credentials, error::ConnectError, exec::Prompting, kubeconfig::Login, oidc};
use crate::{
    model::{Name, Time},
    source::live::client::transport::{self, Transport},
    text,
};

pub struct Session {
    /// With its context pinned, so that a later `oc login` elsewhere cannot move it.
    pub login: Login,
    pub transport: Transport,
    pub cluster: Name,
    pub server: String,
    pub namespace: Name,
    /// When the credentials should be loaded again.
    pub renew_at: Option<Time>,
    config: Config,
}

impl Session {
    pub async fn open(mut login: Login, prompting: Prompting) -> Result<Self, ConnectError> {
        let mut config = login.load_config()?;
        // The files are read again in turn, since the one before may have spent the refresh token that they held.
        let mut turn = None;
        if oidc::needs_refresh(&config.auth_info) {
            turn = Some(oidc::Turn::take(&login.file_paths()).await);
            config = login.load_config()?;
        }
        let renew_at = credentials::load(&mut config.auth_info, turn, prompting).await?;
        config.accept_invalid_certs |= login.overrides.insecure;
        config.connect_timeout = login.overrides.request_timeout.or(config.connect_timeout);
        config.headers.push((USER_AGENT, HeaderValue::from_static(concat!("ktriage/", env!("CARGO_PKG_VERSION")))));

        let unusable = |why: &dyn std::fmt::Display| {
            ConnectError::new(
                format!("{} cannot be used: {why}", login.describe()),
                "Check its certificates and credentials.",
            )
        };
        if config.auth_info.token.as_ref().is_some_and(|token| HeaderValue::try_from(token.expose_secret()).is_err()) {
            return Err(unusable(&"its token has a line break or another control character in it"));
        }
        let transport = Transport::new(&config).map_err(|error| unusable(&error))?;
        let server = text::clean(config.cluster_url.to_string().trim_end_matches('/')).into_owned();
        let namespace = text::clean(&config.default_namespace).into();
        Ok(Self { cluster: login.cluster_name(), login, transport, server, namespace, renew_at, config })
    }

    /// A client that has only the token, and always checks the certificate. `None` without a token, and while
    /// impersonating, since a route would answer with the real user's rights.
    pub fn route_client(&self, host: &str, authority: &str) -> Option<Client> {
        let own = &self.config;
        let token = own.auth_info.token.clone().filter(|_| own.auth_info.impersonate.is_none())?;
        let of_ingress = transport::read_certificates(Some(&BASE64_STANDARD.encode(authority)), None).ok()?;
        let roots: Vec<_> = of_ingress.iter().chain(&own.root_cert).flatten().cloned().collect();
        let url = Uri::builder().scheme("https").authority(host).path_and_query("/").build().ok()?;
        let mut config = Config::new(url);
        config.auth_info.token = Some(token);
        config.root_cert = Some(roots).filter(|roots| !roots.is_empty());
        config.proxy_url.clone_from(&own.proxy_url);
        Some(Transport::new(&config).ok()?.client)
    }
}
