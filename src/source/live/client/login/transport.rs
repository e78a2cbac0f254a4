//! The HTTP client. kube's own has no TCP keepalive, and lets each busy stream's buffer grow to 400 KiB.

use std::{io, time::Duration};

use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::{
    Client, Config,
    client::{Body, ConfigExt},
};
use tower::{BoxError, ServiceBuilder, ServiceExt};
use tower_http::decompression::DecompressionLayer;

const KEEPALIVE: Duration = Duration::from_secs(30);
const READ_BUFFER: usize = 64 << 10;

pub(super) fn client(config: Config) -> kube::Result<Client> {
    // kube has the connectors for every kind of proxy.
    if config.proxy_url.is_some() {
        return Client::try_from(config);
    }
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(KEEPALIVE));
    // The limit is around the TLS connector, since a frozen server still accepts TCP connections.
    let time_limit = config.connect_timeout.unwrap_or(Duration::MAX);
    let connector = config
        .rustls_https_connector_with_connector(tcp)?
        .map_future(move |connecting| Box::pin(connect_within(time_limit, connecting)));
    let http = legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .http1_max_buf_size(READ_BUFFER)
        .build::<_, Body>(connector);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(Client::new(service, config.default_namespace))
}

async fn connect_within<T>(
    limit: Duration,
    connecting: impl Future<Output = Result<T, BoxError>>,
) -> Result<T, BoxError> {
    match tokio::time::timeout(limit, connecting).await {
        Ok(connection) => connection,
        Err(_) => Err(io::Error::new(io::ErrorKind::TimedOut, "connection timed out").into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::live::client::Failure;

    #[tokio::test]
    async fn a_handshake_that_gets_no_answer_times_out() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let mut config = Config::new(format!("https://{}", silent.local_addr().unwrap()).parse().unwrap());
        config.root_cert = Some(Vec::new());
        config.connect_timeout = Some(Duration::from_millis(50));
        let client = client(config).unwrap();
        let response = client.send(http::Request::get("/api").body(Body::empty()).unwrap());
        let error = tokio::time::timeout(Duration::from_secs(30), response).await.unwrap().unwrap_err();
        assert_eq!(Failure::from_error(&error).to_string(), "connection timed out");
    }
}
