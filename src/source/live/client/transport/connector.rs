//! Opens a connection to the server: directly or through a proxy, and within a time limit.

use std::{borrow::Cow, io, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderValue, Uri};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::{
    client::legacy::connect::{
        HttpConnector,
        proxy::{SocksV5, Tunnel},
    },
    rt::TokioIo,
};
use kube::Config;
use percent_encoding::percent_decode_str;
use tokio::{net::TcpStream, time::timeout};
use tower::{BoxError, ServiceExt, util::BoxCloneSyncService};

use super::tls;

const KEEPALIVE: Duration = Duration::from_secs(30);

/// A way to the server. It has TLS of its own only if it goes through an HTTPS proxy.
type Route = MaybeHttpsStream<TokioIo<TcpStream>>;
pub type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<Route>, BoxError>;

pub fn for_server(config: &Config) -> Result<Connector, BoxError> {
    let mut https = HttpsConnectorBuilder::new().with_tls_config(tls::for_server(config)?).https_or_http();
    if let Some(name) = config.tls_server_name.clone().filter(|name| !name.is_empty()) {
        https = https.with_server_name_resolver(FixedServerNameResolver::new(name.try_into()?));
    }
    // client-go has this switch too.
    let https = if std::env::var_os("DISABLE_HTTP2").is_some_and(|value| !value.is_empty()) {
        https.enable_http1().wrap_connector(route(config)?)
    } else {
        https.enable_all_versions().wrap_connector(route(config)?)
    };
    // The limit covers the handshake, since a frozen server still accepts TCP connections.
    let limit = config.connect_timeout.unwrap_or(Duration::MAX);
    Ok(Connector::new(https.map_future(move |connecting| async move {
        let timed_out = |_| io::Error::new(io::ErrorKind::TimedOut, "connection timed out");
        timeout(limit, connecting).await.map_err(timed_out)?
    })))
}

fn route(config: &Config) -> Result<BoxCloneSyncService<Uri, Route, BoxError>, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(KEEPALIVE));
    let plain = tcp.clone().map_response(Route::Http).map_err(BoxError::from);
    let Some(proxy) = &config.proxy_url else { return Ok(BoxCloneSyncService::new(plain)) };
    match proxy.scheme_str().unwrap_or_default() {
        "http" => Ok(BoxCloneSyncService::new(tunnel(proxy, plain)?.map_err(BoxError::from))),
        "https" => {
            let secure = HttpsConnector::from((tcp, tls::for_server(config)?));
            Ok(BoxCloneSyncService::new(tunnel(proxy, secure)?.map_err(BoxError::from)))
        }
        "socks5" | "socks5h" => {
            let mut socks = SocksV5::new(proxy.clone(), tcp);
            if let Some((user, password)) = proxy_login(proxy) {
                socks = socks.with_auth(user.into_owned(), password.into_owned());
            }
            Ok(BoxCloneSyncService::new(socks.map_response(Route::Http).map_err(BoxError::from)))
        }
        other => Err(format!("its proxy is {other}://, and only http, https and socks5 are known").into()),
    }
}

fn tunnel<C>(proxy: &Uri, connector: C) -> Result<Tunnel<C>, BoxError> {
    let tunnel = Tunnel::new(proxy.clone(), connector);
    let Some((user, password)) = proxy_login(proxy) else { return Ok(tunnel) };
    let header = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
    Ok(tunnel.with_auth(HeaderValue::try_from(header)?))
}

fn proxy_login(proxy: &Uri) -> Option<(Cow<'_, str>, Cow<'_, str>)> {
    let (login, _host) = proxy.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    Some((percent_decode_str(user).decode_utf8_lossy(), percent_decode_str(password).decode_utf8_lossy()))
}
