//! The HTTP client. kube's own has only HTTP/1, sends no pings, and refuses certificates that kubectl takes.

mod connector;
mod pool;
pub mod proxy;
mod tls;

use std::sync::Arc;

use kube::{Client, Config, client::ConfigExt};
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

use pool::Pool;
pub use tls::{certificate_problem, read_certificates};

pub struct Transport {
    pub client: Client,
    pool: Arc<Pool>,
}

impl Transport {
    pub fn new(config: &Config) -> Result<Self, BoxError> {
        let pool = Arc::new(Pool::new(connector::for_server(config)?));
        let shared = pool.clone();
        let service = ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .layer(DecompressionLayer::new().gzip(!config.disable_compression))
            .option_layer(config.auth_layer()?)
            .layer(config.extra_headers_layer()?)
            .service_fn(move |request| shared.send(request));
        Ok(Self { client: Client::new(service, &config.default_namespace), pool })
    }

    /// Later requests get new connections. Streams that are open go on.
    pub fn reconnect(&self) {
        self.pool.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use kube::client::Body;

    use super::*;
    use crate::source::live::client::Failure;

    #[tokio::test]
    async fn a_handshake_that_gets_no_answer_times_out() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let mut config = Config::new(format!("https://{}", silent.local_addr().unwrap()).parse().unwrap());
        config.accept_invalid_certs = true;
        config.connect_timeout = Some(Duration::from_millis(50));
        let transport = Transport::new(&config).unwrap();
        let response = transport.client.send(http::Request::get("/api").body(Body::empty()).unwrap());
        let error = tokio::time::timeout(Duration::from_secs(30), response).await.unwrap().unwrap_err();
        assert_eq!(Failure::from_error(&error).to_string(), "connection timed out");
    }
}
