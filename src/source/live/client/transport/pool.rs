//! Spreads requests over connections.
//!
//! An API server allows 100 streams on an HTTP/2 connection. Where client-go then opens another, hyper would wait for
//! a stream to end, which a follow never does. So there are several of hyper's clients, each with a share of the streams.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures::FutureExt;
use http::{Request, Response};
use http_body_util::{BodyExt, combinators::BoxBody};
use hyper::body::Incoming;
use hyper_util::{
    client::legacy::{self, connect::capture_connection},
    rt::{TokioExecutor, TokioTimer},
};
use kube::client::Body;
use tokio::sync::OnceCell;
use tower::BoxError;

use super::connector::Connector;

const STREAMS_PER_CLIENT: usize = 50;
/// As in client-go. The pings keep a load balancer from cutting a quiet connection, and find one that is dead.
const PING_INTERVAL: Duration = Duration::from_secs(30);
const PING_TIMEOUT: Duration = Duration::from_secs(15);
const HTTP1_BUFFER: usize = 64 << 10;
/// The most that HTTP/2 allows, so that a stream which is not being read never stops the others.
const CONNECTION_WINDOW: u32 = (1 << 31) - 1;

struct Client {
    inner: legacy::Client<Connector, Body>,
    has_tried_to_connect: OnceCell<()>,
}

impl Client {
    /// Later requests wait while the first one connects. Until hyper knows that the server speaks HTTP/2, it would
    /// open a connection for each.
    async fn request(&self, mut request: Request<Body>) -> Result<Response<Incoming>, legacy::Error> {
        let mut connection = capture_connection(&mut request);
        let mut response = self.inner.request(request);
        let mut early_outcome = None;
        let connect = async {
            tokio::select! {
                outcome = &mut response => early_outcome = Some(outcome),
                () = connection.wait_for_connection_metadata().map(drop) => {}
            }
        };
        self.has_tried_to_connect.get_or_init(|| connect).await;
        match early_outcome {
            Some(outcome) => outcome,
            None => response.await,
        }
    }
}

/// Each has its own connections, so that objects never wait behind lines.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Traffic {
    Objects,
    Logs,
}

impl Traffic {
    /// How much of one response may wait in memory. Hundreds of logs are open at once.
    fn stream_window(self) -> u32 {
        match self {
            Self::Objects => 2 << 20,
            Self::Logs => 128 << 10,
        }
    }
}

pub struct Pool {
    connector: Connector,
    /// Each open response holds a reference to its client, so the references count the streams.
    clients: Mutex<Vec<(Traffic, Arc<Client>)>>,
}

impl Pool {
    pub fn new(connector: Connector) -> Self {
        Self { connector, clients: Mutex::default() }
    }

    pub fn send(
        &self,
        request: Request<Body>,
    ) -> impl Future<Output = Result<Response<BoxBody<bytes::Bytes, hyper::Error>>, BoxError>> + use<> {
        let traffic = if request.uri().path().ends_with("/log") { Traffic::Logs } else { Traffic::Objects };
        let client = self.client_with_room(traffic);
        async move {
            let response = client.request(request).await?;
            let hold_client = move |frame| {
                let _held = &client;
                frame
            };
            Ok(response.map(|body| body.map_frame(hold_client).boxed()))
        }
    }

    pub fn clear(&self) {
        self.clients().clear();
    }

    fn client_with_room(&self, traffic: Traffic) -> Arc<Client> {
        let mut clients = self.clients();
        let with_room =
            clients.iter().find(|(own, client)| *own == traffic && Arc::strong_count(client) <= STREAMS_PER_CLIENT);
        if let Some((_, client)) = with_room {
            return client.clone();
        }
        let inner = legacy::Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            .http1_max_buf_size(HTTP1_BUFFER)
            .http2_keep_alive_interval(PING_INTERVAL)
            .http2_keep_alive_timeout(PING_TIMEOUT)
            .http2_keep_alive_while_idle(true)
            .http2_initial_connection_window_size(CONNECTION_WINDOW)
            .http2_initial_stream_window_size(traffic.stream_window())
            .build(self.connector.clone());
        clients.push_mut((traffic, Arc::new(Client { inner, has_tried_to_connect: OnceCell::new() }))).1.clone()
    }

    fn clients(&self) -> MutexGuard<'_, Vec<(Traffic, Arc<Client>)>> {
        self.clients.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
