//! Lists a collection in pages, then watches it, for ever.
//!
//! kube's watcher is not used because it loses a whole page to one bad object, retries a failing list
//! every second, and never recovers from a 410 at the start of a watch.

use std::{sync::Arc, time::Duration};

use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout},
};

use super::{
    api::{Api, Failure, JSON, Url},
    budget::back_off,
};
use crate::source::decode::Text;

const PAGE_SIZE: u32 = 500;
const OPEN_TIMEOUT: Duration = Duration::from_secs(30);
/// A watch that lasted this long was healthy, whatever ended it.
const SUSTAINED: Duration = Duration::from_secs(10);
/// etcd holds no object near this size.
const EVENT_LIMIT: usize = 16 << 20;

/// Is given an object's JSON, and whether it is being deleted.
type Decoder<T> = Box<dyn Fn(&str, bool) -> T + Send + Sync>;

pub struct Watch<K, T> {
    pub key: K,
    pub url: Url,
    pub metadata_only: bool,
    /// Stop after the list.
    pub once: bool,
    pub decode: Decoder<T>,
    pub changes: mpsc::Sender<(K, Change<T>)>,
}

pub enum Change<T> {
    /// A list begins. What it does not name before `Listed` is gone.
    Listing,
    Listed,
    Applied(T),
    Deleted(T),
    /// The watch is open, so any earlier failure is over.
    Watching,
    /// With the number of failures in a row.
    Failed(Failure, u32),
}

#[derive(Deserialize)]
struct Page<'a> {
    #[serde(default)]
    metadata: Position,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Position {
    resource_version: String,
    #[serde(rename = "continue")]
    next_page: String,
}

#[derive(Deserialize)]
struct Notice<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    object: &'a RawValue,
}

/// What is needed of any object in a watch, or of the Status in an error.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    metadata: Position,
    code: u16,
    message: Text,
}

impl<K: Clone + Send + Sync, T: Send> Watch<K, T> {
    pub async fn run(self, api: Arc<Api>) {
        let mut version = None;
        let (mut failures, mut has_worked) = (0, false);
        loop {
            api.admit().await;
            let (began, is_list) = (Instant::now(), version.is_none());
            let attempt = async {
                match &mut version {
                    None => self.list(&api).await.map(|listed| version = Some(listed)),
                    Some(version) => self.follow(&api, version).await,
                }
            };
            let Some(outcome) = api.unless_down(attempt).await else {
                // A restarted server has no history to resume from, and a list also shows what was deleted meanwhile.
                (version, failures) = (None, 0);
                continue;
            };
            has_worked |= outcome.is_ok();
            if is_list && outcome.is_ok() {
                if self.once {
                    return;
                }
                continue;
            }
            failures = if !is_list && began.elapsed() >= SUSTAINED { 0 } else { failures + 1 };
            let code = outcome.as_ref().err().and_then(Failure::code);
            // Someone who may list but not watch still gets a fresh list at each retry.
            if matches!(code, Some(403 | 404 | 410 | 504)) {
                version = None;
            }
            let is_refusal = outcome.as_ref().is_err_and(Failure::is_refusal);
            if let Err(failure) = outcome
                && (code != Some(410) || is_list)
                && (failures > 1 || !has_worked)
            {
                self.send(Change::Failed(failure, failures)).await;
            }
            if failures > 0 {
                let first =
                    if is_refusal && !has_worked { Duration::from_secs(30) } else { Duration::from_millis(500) };
                sleep(back_off(first, Duration::from_secs(if is_refusal { 120 } else { 10 }), failures)).await;
            }
        }
    }

    /// Returns the version to watch from. Objects are sent as they come, so the first page shows at once.
    async fn list(&self, api: &Api) -> Result<String, Failure> {
        let accept = self.accept("PartialObjectMetadataList");
        let url = self.url.clone().with("limit", PAGE_SIZE);
        self.send(Change::Listing).await;
        // How a pod is decoded depends on the server's version.
        let (first_page, ()) = tokio::join!(api.fetch(&url, &accept), api.learn_release());
        let mut body = first_page?;
        loop {
            let page: Page<'_> = serde_json::from_slice(&body)
                .map_err(|error| Failure::Unreachable(format!("the list was cut short or is not JSON: {error}")))?;
            let is_last = page.metadata.next_page.is_empty();
            // The server works on the next page while this one is decoded.
            let next = async {
                if is_last {
                    return None;
                }
                api.admit().await;
                Some(api.fetch(&url.clone().with("continue", &page.metadata.next_page), &accept).await)
            };
            let deliver = async {
                for item in page.items.iter().flatten() {
                    self.send(Change::Applied((self.decode)(item.get(), false))).await;
                }
            };
            let (Some(next), ()) = tokio::join!(next, deliver) else {
                self.send(Change::Listed).await;
                return Ok(page.metadata.resource_version);
            };
            body = next?;
        }
    }

    async fn follow(&self, api: &Api, version: &mut String) -> Result<(), Failure> {
        let seconds = fastrand::u64(240..300);
        let url = self
            .url
            .clone()
            .with("watch", true)
            .with("allowWatchBookmarks", true)
            .with("timeoutSeconds", seconds)
            .with("resourceVersion", &*version);
        let mut body = api.open(&url, &self.accept("PartialObjectMetadata"), OPEN_TIMEOUT).await?;
        self.send(Change::Watching).await;
        let mut buffer = Vec::new();
        // A server that vanished behind a load balancer never sends the end.
        while let Some(bytes) =
            timeout(Duration::from_secs(seconds + 10), api.read(&mut body)).await.map_err(|_| Failure::TimedOut)??
        {
            let complete = memchr::memrchr(b'\n', &bytes).map_or(0, |last| buffer.len() + last + 1);
            buffer.extend_from_slice(&bytes);
            for line in buffer[..complete].split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
                self.handle(line, version).await?;
            }
            buffer.drain(..complete);
            if buffer.len() > EVENT_LIMIT {
                return Err(Failure::Status(410, "an object is too large to watch".to_owned()));
            }
        }
        Ok(())
    }

    async fn handle(&self, line: &[u8], version: &mut String) -> Result<(), Failure> {
        // With a notice lost, only a new list can say what it held.
        let notice: Notice<'_> = serde_json::from_slice(line)
            .map_err(|_| Failure::Status(410, "the watch sent something that is not JSON".to_owned()))?;
        let json = notice.object.get();
        let envelope: Envelope = serde_json::from_str(json).unwrap_or_default();
        match notice.kind {
            "ADDED" | "MODIFIED" => self.send(Change::Applied((self.decode)(json, false))).await,
            "DELETED" => self.send(Change::Deleted((self.decode)(json, true))).await,
            "ERROR" => return Err(Failure::Status(envelope.code, envelope.message.to_string())),
            _ => {}
        }
        if !envelope.metadata.resource_version.is_empty() {
            *version = envelope.metadata.resource_version;
        }
        Ok(())
    }

    fn accept(&self, partial: &str) -> String {
        if self.metadata_only { format!("{JSON};as={partial};g=meta.k8s.io;v=v1,{JSON}") } else { JSON.to_owned() }
    }

    async fn send(&self, change: Change<T>) {
        // The receiver goes only when this task is being stopped.
        let _ = self.changes.send((self.key.clone(), change)).await;
    }
}
