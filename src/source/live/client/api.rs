//! Every request to the API server goes through here. It can only send GET, and refuses to ask for Secrets.

use std::{
    sync::{
        Arc, PoisonError, RwLock,
        atomic::{AtomicI64, AtomicU32, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use chrono::{DateTime, TimeDelta, Utc};
use http::{HeaderMap, Request, header};
use http_body_util::{BodyExt, Collected, Limited};
use kube::client::Body;

use tokio::{
    sync::{Notify, watch},
    time::{sleep, timeout},
};

use super::{
    budget::Budget,
    failure::Failure,
    login::{ConnectError, Prompting, Session},
    throttle::Throttle,
    url::Url,
};
use crate::{
    decode::Release,
    model::{Name, Time},
};

pub const JSON: &str = "application/json";
/// The server gives up on a list after 60 s.
const BODY_TIMEOUT: Duration = Duration::from_secs(70);
const VERSION_WAIT: Duration = Duration::from_millis(200);
const VERSION_RETRY: Duration = Duration::from_secs(10);
const BODY_LIMIT: usize = 512 << 20;
const ERROR_BODY_LIMIT: usize = 64 << 10;

pub struct Api {
    pub cluster: Name,
    pub budget: Budget,
    throttle: Throttle,
    session: RwLock<Arc<Session>>,
    is_up: watch::Sender<bool>,
    /// Wakes the probe when a request fails in a way that may be an outage.
    pub(super) probe_wakeup: Notify,
    skew_seconds: AtomicI64,
    minor_version: AtomicU32,
    /// Reset by an outage, since the server may have been upgraded during it.
    knows_version: watch::Sender<bool>,
}

impl Api {
    pub fn new(session: Session) -> Self {
        Self {
            cluster: session.cluster.clone(),
            budget: Budget::new(),
            throttle: Throttle::default(),
            session: RwLock::new(Arc::new(session)),
            is_up: watch::Sender::new(true),
            probe_wakeup: Notify::new(),
            skew_seconds: AtomicI64::new(0),
            minor_version: AtomicU32::new(Release::LATEST.0),
            knows_version: watch::Sender::new(false),
        }
    }

    pub fn session(&self) -> Arc<Session> {
        self.session.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Reads the credentials again, for the same context.
    pub async fn renew(&self) -> Result<(), ConnectError> {
        let session = Session::open(self.session().login.clone(), Prompting::Never).await?;
        *self.session.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(session);
        Ok(())
    }

    /// The time by the server's clock, since that is what ages are measured against.
    pub fn now(&self) -> Time {
        Utc::now() + TimeDelta::seconds(self.skew_seconds.load(Ordering::Relaxed))
    }

    pub fn release(&self) -> Release {
        Release(self.minor_version.load(Ordering::Relaxed))
    }

    /// Asks the server for its version, at first and after each outage. It never returns.
    pub async fn track_release(self: Arc<Self>) {
        loop {
            let _ = self.knows_version.subscribe().wait_for(|&is_known| !is_known).await;
            self.admit().await;
            let response = self.fetch(&Url::top("/version"), JSON).await;
            if response.as_ref().is_err_and(|failure| !failure.is_refusal()) {
                sleep(VERSION_RETRY).await;
                continue;
            }
            let version: serde_json::Value = serde_json::from_slice(&response.unwrap_or_default()).unwrap_or_default();
            if let Some(minor) = version["minor"].as_str().and_then(|minor| minor.trim_end_matches('+').parse().ok()) {
                self.minor_version.store(minor, Ordering::Relaxed);
            }
            self.knows_version.send_replace(true);
        }
    }

    /// Waits only a moment. The version decides no more than the STATUS of a pod that has finished.
    pub async fn await_release(&self) {
        let _ = timeout(VERSION_WAIT, self.knows_version.subscribe().wait_for(|&is_known| is_known)).await;
    }

    pub fn set_up(&self, is_up: bool) {
        self.is_up.send_replace(is_up);
        if !is_up {
            self.knows_version.send_replace(false);
        }
    }

    /// `--request-timeout`, or else what is usual for this request.
    pub fn time_limit(&self, usual: Duration) -> Duration {
        self.session().login.overrides.request_timeout.unwrap_or(usual)
    }

    pub fn is_up(&self) -> bool {
        *self.is_up.borrow()
    }

    /// Waits until the server is up and the budget allows one more request. Safe to cancel.
    pub async fn admit(&self) {
        loop {
            let _ = self.is_up.subscribe().wait_for(|&is_up| is_up).await;
            self.budget.acquire().await;
            if self.is_up() {
                return;
            }
        }
    }

    /// Abandons the work when an outage begins, since a frozen server would hold it for ever.
    pub async fn unless_down<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut is_up = self.is_up.subscribe();
        tokio::select! {
            result = work => Some(result),
            _ = is_up.wait_for(|&is_up| !is_up) => None,
        }
    }

    /// The body of a successful response, as it arrives. The time limit is for the headers only.
    pub async fn open(&self, url: &Url, accept: &str, time_limit: Duration) -> Result<Body, Failure> {
        if url.is_secret() {
            return Err(Failure::Unreachable("ktriage never reads Secrets".to_owned()));
        }
        let request = Request::get(url.as_str())
            .header(header::ACCEPT, accept)
            .body(Body::empty())
            .map_err(|error| Failure::from_error(&error))?;
        while self.throttle.wait(url).await {
            self.admit().await;
        }
        let client = self.session().transport.client.clone();
        let exchange = async {
            let (head, body) = client.send(request).await.map_err(|error| Failure::from_error(&error))?.into_parts();
            self.update_clock_skew(&head.headers);
            self.throttle.observe(url, &head);
            if head.status.is_success() {
                return Ok(body);
            }
            let body =
                Limited::new(body, ERROR_BODY_LIMIT).collect().await.map(Collected::to_bytes).unwrap_or_default();
            Err(Failure::from_response(head.status.as_u16(), &body))
        };
        let result = timeout(self.time_limit(time_limit), exchange).await.unwrap_or(Err(Failure::TimedOut));
        if matches!(
            result,
            Err(Failure::Unreachable(_)
                | Failure::Certificate(_)
                | Failure::TimedOut
                | Failure::Status(401 | 502 | 503, _))
        ) {
            self.probe_wakeup.notify_one();
        }
        result
    }

    pub async fn fetch(&self, url: &Url, accept: &str) -> Result<Bytes, Failure> {
        let body = Limited::new(self.open(url, accept, BODY_TIMEOUT).await?, BODY_LIMIT).collect();
        let body = timeout(self.time_limit(BODY_TIMEOUT), body).await.map_err(|_| Failure::TimedOut)?;
        Ok(body.map_err(|error| Failure::from_error(&*error))?.to_bytes())
    }

    /// Sends a GET with the user's token to one of the cluster's own routes. `authority` is the ingress's CA, as PEM.
    pub async fn fetch_from_route(&self, host: &str, authority: &str, path: &'static str) -> Result<Bytes, Failure> {
        let refusal = || Failure::Unreachable("this login cannot be used with a route".to_owned());
        let client = self.session().route_client(host, authority).ok_or_else(refusal)?;
        let request = Request::get(path).body(Body::empty()).map_err(|error| Failure::from_error(&error))?;
        let (head, body) = client.send(request).await.map_err(|error| Failure::from_error(&error))?.into_parts();
        let body =
            Limited::new(body, BODY_LIMIT).collect().await.map_err(|error| Failure::from_error(&*error))?.to_bytes();
        if head.status.is_success() { Ok(body) } else { Err(Failure::from_response(head.status.as_u16(), &body)) }
    }

    /// The next piece of a streamed body, or `None` at its end.
    pub async fn read(&self, body: &mut Body) -> Result<Option<Bytes>, Failure> {
        while let Some(frame) = body.frame().await {
            let frame = match frame {
                Ok(frame) => frame,
                Err(error) => {
                    self.probe_wakeup.notify_one();
                    return Err(Failure::from_error(&error));
                }
            };
            if let Ok(data) = frame.into_data() {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }

    fn update_clock_skew(&self, headers: &HeaderMap) {
        let date = headers.get(header::DATE).and_then(|value| DateTime::parse_from_rfc2822(value.to_str().ok()?).ok());
        let Some(date) = date else { return };
        // The header has whole seconds and takes time to arrive, so a small difference is no skew.
        let skew = (date.to_utc() - Utc::now()).num_seconds();
        if (skew - self.skew_seconds.load(Ordering::Relaxed)).abs() > 3 {
            self.skew_seconds.store(skew, Ordering::Relaxed);
        }
    }
}
