//! The exchange of a refresh token at the identity provider. It is the only request that is not a GET.

use std::time::Duration;

use http::{Request, StatusCode, Uri, header::CONTENT_TYPE};
use http_body_util::{BodyExt, Limited};
use kube::{Config, client::Body};
use serde::Deserialize;
use tokio::time::timeout;
use tower::BoxError;

use super::{Settings, setting};
use crate::source::live::client::{
    failure::Failure,
    transport::{self, Transport, proxy},
};

const TIME_LIMIT: Duration = Duration::from_secs(20);
const BODY_LIMIT: usize = 1 << 20;

/// The fields of either endpoint's answer.
#[derive(Default, Deserialize)]
pub struct Answer {
    pub id_token: Option<String>,
    pub refresh_token: Option<String>,
    token_endpoint: Option<String>,
    error: Option<String>,
}

pub async fn exchange(settings: &Settings, refresh_token: &str) -> Result<Answer, BoxError> {
    let issuer = setting(settings, "idp-issuer-url").ok_or("it has no idp-issuer-url")?;
    let client_id = setting(settings, "client-id").ok_or("it has no client-id")?;
    let secret = setting(settings, "client-secret");
    let discovery = Config::new(format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/')).parse()?);
    let (status, discovered) = send(settings, discovery, None).await?;
    let endpoint: Uri = discovered
        .token_endpoint
        .ok_or_else(|| format!("{issuer} names no token endpoint (HTTP {status})"))?
        .parse()?;

    // Providers want the client's secret either in a header or in the form. kubectl tries both, in this order.
    let grant = [("grant_type", "refresh_token"), ("refresh_token", refresh_token)];
    let encode = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
    let mut with_header = Config::new(endpoint.clone());
    with_header.auth_info.username = Some(encode(client_id));
    with_header.auth_info.password = Some(encode(secret.unwrap_or_default()).into());
    let (mut status, mut answer) = send(settings, with_header, Some(&grant)).await?;
    if status.is_client_error() {
        let mut form = Vec::from(grant);
        form.push(("client_id", client_id));
        form.extend(secret.map(|secret| ("client_secret", secret)));
        (status, answer) = send(settings, Config::new(endpoint), Some(&form)).await?;
    }
    if status.is_success() {
        Ok(answer)
    } else {
        Err(format!("{issuer} answered {}", answer.error.unwrap_or_else(|| format!("HTTP {status}"))).into())
    }
}

/// To the whole of the URL in `config`. With a form, it is a POST.
async fn send(
    settings: &Settings,
    mut config: Config,
    form: Option<&[(&str, &str)]>,
) -> Result<(StatusCode, Answer), BoxError> {
    let mut url = config.cluster_url.clone().into_parts();
    let path = url.path_and_query.replace("/".parse()?).ok_or("its issuer's address has no host")?;
    config.cluster_url = Uri::from_parts(url)?;
    config.proxy_url = proxy::choose(None, &config.cluster_url, |name| std::env::var(name).ok())?;
    config.root_cert = transport::read_certificates(
        setting(settings, "idp-certificate-authority-data"),
        setting(settings, "idp-certificate-authority"),
    )
    .map_err(|error| format!("its idp-certificate-authority cannot be read: {error}"))?;
    let request = match form {
        Some(form) => Request::post(path).header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(
            Body::from(form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish().into_bytes()),
        )?,
        None => Request::get(path).body(Body::empty())?,
    };
    let client = Transport::new(&config)?.client;
    let exchange = async {
        let (head, body) = client.send(request).await.map_err(|error| Failure::from_error(&error))?.into_parts();
        let body = Limited::new(body, BODY_LIMIT).collect().await.map_err(|error| Failure::from_error(&*error))?;
        Ok((head.status, serde_json::from_slice(&body.to_bytes()).unwrap_or_default()))
    };
    let outcome = timeout(TIME_LIMIT, exchange).await.unwrap_or(Err(Failure::TimedOut));
    outcome.map_err(|failure| format!("{}: {failure}", config.cluster_url).into())
}
