//! The one door to the API server. It sends GET requests, and never for Secrets.

use std::{
    fmt::{self, Write},
    sync::{
        Arc, PoisonError, RwLock,
        atomic::{AtomicI64, AtomicU32, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use chrono::{DateTime, TimeDelta, Utc};
use http::{HeaderMap, Request, header};
use http_body_util::{BodyExt, Limited};
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::{
    sync::{Notify, watch},
    time::timeout,
};

use super::{
    budget::Budget,
    login::{ConnectError, Prompting, Session},
};
use crate::{
    model::{Name, Time},
    source::decode::Release,
    text,
};

pub const JSON: &str = "application/json";
/// The server gives up on a list after 60 s.
const BODY_TIMEOUT: Duration = Duration::from_secs(70);
const BODY_LIMIT: usize = 512 << 20;

pub struct Api {
    pub cluster: Name,
    pub budget: Budget,
    session: RwLock<Arc<Session>>,
    is_up: watch::Sender<bool>,
    /// Wakes the probe when a request fails in a way that may be an outage.
    pub(super) doubt: Notify,
    skew_seconds: AtomicI64,
    minor_version: AtomicU32,
    /// Since the last outage, which may have been an upgrade.
    knows_version: tokio::sync::Mutex<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Unreachable(String),
    TimedOut,
    /// The server answered, with this code and message.
    Status(u16, String),
}

impl Failure {
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Status(code, _) => Some(*code),
            _ => None,
        }
    }

    /// Forbidden or not there, so that asking again soon is of no use.
    pub fn is_refusal(&self) -> bool {
        matches!(self.code(), Some(403 | 404))
    }

    pub fn from_error(error: &(dyn std::error::Error + 'static)) -> Self {
        let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string();
        Self::Unreachable(text::clean(root.split(" (os error").next().unwrap_or_default()).into_owned())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable(cause) => formatter.write_str(cause),
            Self::TimedOut => formatter.write_str("no answer in time"),
            Self::Status(403, _) => formatter.write_str(crate::model::Gap::FORBIDDEN),
            Self::Status(code, message) => write!(formatter, "HTTP {code} {message}"),
        }
    }
}

/// A path and query in which no name from a cluster can be anything but a name.
#[derive(Clone, Debug)]
pub struct Url {
    text: String,
    is_secret: bool,
}

impl Url {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

    /// `/api/v1` or `/apis/GROUP/VERSION`.
    pub fn group(api_version: &str) -> Self {
        let root = Self::top(if api_version.contains('/') { "/apis" } else { "/api" });
        api_version.splitn(2, '/').fold(root, Url::segment)
    }

    pub fn top(path: &'static str) -> Self {
        Self { text: path.to_owned(), is_secret: false }
    }

    pub fn collection(api_version: &str, namespace: Option<&str>, plural: &str) -> Self {
        let group = Self::group(api_version);
        let parent = match namespace.filter(|namespace| !namespace.is_empty()) {
            Some(namespace) => group.segment("namespaces").segment(namespace),
            None => group,
        };
        Self { is_secret: plural.eq_ignore_ascii_case("secrets"), ..parent.segment(plural) }
    }

    pub fn segment(mut self, name: &str) -> Self {
        // Dots alone would be a step up the path, and no object has such a name.
        let name = if name.bytes().all(|byte| byte == b'.') { "-" } else { name };
        let _ = write!(self.text, "/{}", utf8_percent_encode(name, Self::RESERVED));
        self
    }

    pub fn with(mut self, key: &str, value: impl fmt::Display) -> Self {
        let joint = if self.text.contains('?') { '&' } else { '?' };
        let _ = write!(self.text, "{joint}{key}={}", utf8_percent_encode(&value.to_string(), Self::RESERVED));
        self
    }

    pub fn with_some(self, key: &str, value: Option<impl fmt::Display>) -> Self {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }
}

impl Api {
    pub(super) fn new(session: Session) -> Self {
        Self {
            cluster: session.cluster.clone(),
            budget: Budget::new(),
            session: RwLock::new(Arc::new(session)),
            is_up: watch::Sender::new(true),
            doubt: Notify::new(),
            skew_seconds: AtomicI64::new(0),
            minor_version: AtomicU32::new(Release::LATEST.0),
            knows_version: false.into(),
        }
    }

    pub(super) fn session(&self) -> Arc<Session> {
        self.session.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Reads the credentials again, for the same context. It also drops idle connections, which may be dead.
    pub async fn renew(&self) -> Result<(), ConnectError> {
        let session = self.session().login.clone().open(Prompting::Never).await?;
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

    /// Asks the server for its version, unless that is known.
    pub async fn learn_release(&self) {
        let mut is_known = self.knows_version.lock().await;
        if *is_known {
            return;
        }
        self.admit().await;
        let reply = self.fetch(&Url::top("/version"), JSON).await;
        *is_known = matches!(reply, Ok(_) | Err(Failure::Status(403 | 404, _)));
        let version: serde_json::Value = serde_json::from_slice(&reply.unwrap_or_default()).unwrap_or_default();
        if let Some(minor) = version["minor"].as_str().and_then(|minor| minor.trim_end_matches('+').parse().ok()) {
            self.minor_version.store(minor, Ordering::Relaxed);
        }
    }

    pub async fn set_up(&self, is_up: bool) {
        self.is_up.send_replace(is_up);
        if !is_up {
            *self.knows_version.lock().await = false;
        }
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

    /// The body of a successful reply, as it arrives.
    pub async fn open(&self, url: &Url, accept: &str, patience: Duration) -> Result<Body, Failure> {
        if url.is_secret {
            return Err(Failure::Unreachable("ktriage never reads Secrets".to_owned()));
        }
        let request = Request::get(&url.text)
            .header(header::ACCEPT, accept)
            .body(Body::empty())
            .map_err(|error| Failure::from_error(&error))?;
        let client = self.session().client.clone();
        let exchange = async {
            let (head, body) = client.send(request).await.map_err(|error| Failure::from_error(&error))?.into_parts();
            self.heed(&head.headers, head.status.as_u16());
            if head.status.is_success() {
                return Ok(body);
            }
            let text = Limited::new(body, 64 << 10)
                .collect()
                .await
                .map(http_body_util::Collected::to_bytes)
                .unwrap_or_default();
            Err(Failure::Status(head.status.as_u16(), status_message(&text)))
        };
        let result = timeout(patience, exchange).await.unwrap_or(Err(Failure::TimedOut));
        if matches!(result, Err(Failure::Unreachable(_) | Failure::TimedOut | Failure::Status(401 | 502 | 503, _))) {
            self.doubt.notify_one();
        }
        result
    }

    pub async fn fetch(&self, url: &Url, accept: &str) -> Result<Bytes, Failure> {
        let whole = async {
            let body = Limited::new(self.open(url, accept, BODY_TIMEOUT).await?, BODY_LIMIT).collect().await;
            Ok(body.map_err(|error| Failure::from_error(&*error))?.to_bytes())
        };
        timeout(BODY_TIMEOUT, whole).await.unwrap_or(Err(Failure::TimedOut))
    }

    /// The next piece of a streamed body, or `None` at its end.
    pub async fn read(&self, body: &mut Body) -> Result<Option<Bytes>, Failure> {
        while let Some(frame) = body.frame().await {
            let frame = frame.inspect_err(|_| self.doubt.notify_one()).map_err(|error| Failure::from_error(&error))?;
            if let Ok(data) = frame.into_data() {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }

    fn heed(&self, headers: &HeaderMap, code: u16) {
        let value = |name| headers.get(name).and_then(|value| value.to_str().ok());
        if let Some(date) = value(header::DATE).and_then(|date| DateTime::parse_from_rfc2822(date).ok()) {
            // The header has whole seconds and takes time to arrive, so a small difference is no skew.
            let skew = (date.to_utc() - Utc::now()).num_seconds();
            if (skew - self.skew_seconds.load(Ordering::Relaxed)).abs() > 3 {
                self.skew_seconds.store(skew, Ordering::Relaxed);
            }
        }
        let rest = value(header::RETRY_AFTER).and_then(|seconds| seconds.parse::<u64>().ok());
        if let Some(seconds) = rest.filter(|_| code >= 400).or((code == 429).then_some(1)) {
            self.budget.pause(Duration::from_secs(seconds.min(60)));
        }
    }
}

/// The message of a Status object. A gateway or an overloaded server sends plain text instead.
fn status_message(body: &[u8]) -> String {
    let status = serde_json::from_slice::<serde_json::Value>(body).unwrap_or_default();
    let message = status["message"].as_str().map_or_else(|| String::from_utf8_lossy(body), Into::into);
    text::shorten(text::clean(&message).trim(), 400)
}

#[cfg(test)]
mod tests {
    use super::Url;

    #[test]
    fn a_name_cannot_change_the_path() {
        let url = Url::collection("apps/v1", Some(".."), "deployments")
            .segment("../secrets/x?y")
            .with("labelSelector", "a=b,!c");
        assert_eq!(url.text, "/apis/apps/v1/namespaces/-/deployments/..%2Fsecrets%2Fx%3Fy?labelSelector=a%3Db%2C%21c");
        assert!(Url::collection("v1", Some("a"), "secrets").segment("b").is_secret);
        assert_eq!(Url::group("v1/namespaces/a").text, "/apis/v1/namespaces%2Fa");
    }
}
