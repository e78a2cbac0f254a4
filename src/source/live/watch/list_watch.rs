//! Lists a collection in pages, then watches it, for ever.
//!
//! kube's watcher is not used because it sends its own requests, and every request here must pass the budget and wait
//! while the server is down. It also never recovers from a 410 at the start of a watch.

use std::{ops::Range, sync::Arc, time::Duration};

use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout},
};

use crate::{
    decode::Text,
    source::live::client::{Api, Failure, JSON, Url, back_off},
};

const PAGE_SIZE: u32 = 500;
const OPEN_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the server is asked to keep a watch open.
const WATCH_SECONDS: Range<u64> = 240..300;
/// A watch that lasted this long was healthy, whatever ended it.
const HEALTHY_DURATION: Duration = Duration::from_secs(10);
/// etcd holds no object near this size.
const EVENT_SIZE_LIMIT: usize = 16 << 20;

/// Takes an object's JSON, and whether it is being deleted.
type Decoder<T> = Box<dyn Fn(&str, bool) -> T + Send + Sync>;

pub struct ListWatch<K, T> {
    pub key: K,
    pub url: Url,
    pub form: Form,
    /// Stop after the list.
    pub once: bool,
    /// How its objects are decoded depends on the server's version.
    pub depends_on_release: bool,
    pub decode: Decoder<T>,
    pub events: mpsc::Sender<(K, WatchEvent<T>)>,
}

/// What the server is asked to send of each object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Whole,
    Metadata,
    /// Its row as kubectl prints it. The decoder is given each page of a list in one piece.
    Table,
}

pub enum WatchEvent<T> {
    /// Any object that is not applied between this and `Listed` is gone.
    ListStarted,
    Listed,
    Applied(T),
    Deleted(T),
    /// The watch is open, so any earlier failure is over.
    Watching,
    Failed {
        failure: Failure,
        in_a_row: u32,
    },
}

#[derive(Deserialize)]
struct ListPage<'a> {
    #[serde(default)]
    metadata: VersionMetadata,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct VersionMetadata {
    resource_version: String,
    #[serde(rename = "continue")]
    next_page: String,
}

#[derive(Deserialize)]
struct RawEvent<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    object: &'a RawValue,
}

/// What is needed of any object in a watch, or of the Status in an error.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ObjectHeader {
    metadata: VersionMetadata,
    code: u16,
    message: Text,
}

impl<K: Clone + Send + Sync, T: Send> ListWatch<K, T> {
    pub async fn run(self, api: Arc<Api>) {
        let mut version = None;
        let mut failures = 0;
        let mut has_worked = false;
        loop {
            api.admit().await;
            let began = Instant::now();
            let is_list = version.is_none();
            let attempt = async {
                match &mut version {
                    None => {
                        version = Some(self.list(&api).await?);
                        Ok(())
                    }
                    Some(version) => self.watch(&api, version).await,
                }
            };
            let Some(outcome) = api.unless_down(attempt).await else {
                // A restarted server has no history to resume from, and a list also shows what was deleted meanwhile.
                version = None;
                failures = 0;
                continue;
            };
            has_worked |= outcome.is_ok();
            if is_list && outcome.is_ok() {
                if self.once {
                    return;
                }
                continue;
            }
            failures = if !is_list && began.elapsed() >= HEALTHY_DURATION { 0 } else { failures + 1 };
            if !is_list && (HEALTHY_DURATION..Duration::from_secs(WATCH_SECONDS.start)).contains(&began.elapsed()) {
                api.budget.allow_replacement();
            }
            let code = outcome.as_ref().err().and_then(Failure::code);
            // What may be listed but not watched still gets a fresh list at each retry.
            if matches!(code, Some(403..=405 | 410 | 504)) {
                version = None;
            }
            let is_refusal = outcome.as_ref().is_err_and(Failure::is_refusal);
            // An expired watch is routine, and one failure of something that has worked is retried in silence.
            let is_routine = (code == Some(410) && !is_list) || (failures <= 1 && has_worked);
            if let Err(failure) = outcome
                && !is_routine
            {
                self.send(WatchEvent::Failed { failure, in_a_row: failures }).await;
            }
            if failures > 0 {
                sleep(retry_delay(failures, is_refusal, has_worked)).await;
            }
        }
    }

    /// Returns the version to watch from. Objects are sent as they come, so the first page shows at once.
    async fn list(&self, api: &Api) -> Result<String, Failure> {
        let accept = self.accept("PartialObjectMetadataList");
        let url = self.url.clone().with("limit", PAGE_SIZE);
        self.send(WatchEvent::ListStarted).await;
        let mut body = api.fetch(&url, &accept).await?;
        if self.depends_on_release {
            api.await_release().await;
        }
        loop {
            let metadata = metadata_of(&body)?;
            // The server works on the next page while this one is decoded.
            let next = async {
                if metadata.next_page.is_empty() {
                    return Ok(None);
                }
                api.admit().await;
                api.fetch(&url.clone().with("continue", &metadata.next_page), &accept).await.map(Some)
            };
            let (next, delivered) = tokio::join!(next, self.deliver(&body));
            delivered?;
            let Some(next) = next? else {
                self.send(WatchEvent::Listed).await;
                return Ok(metadata.resource_version);
            };
            body = next;
        }
    }

    async fn deliver(&self, body: &[u8]) -> Result<(), Failure> {
        let items = parse_page(body)?.items.unwrap_or_default();
        if self.form == Form::Table {
            self.send(WatchEvent::Applied((self.decode)(&String::from_utf8_lossy(body), false))).await;
            return Ok(());
        }
        for item in items {
            self.send(WatchEvent::Applied((self.decode)(item.get(), false))).await;
        }
        Ok(())
    }

    async fn watch(&self, api: &Api, version: &mut String) -> Result<(), Failure> {
        let seconds = fastrand::u64(WATCH_SECONDS);
        let url = self
            .url
            .clone()
            .with("watch", true)
            .with("allowWatchBookmarks", true)
            .with("timeoutSeconds", seconds)
            .with("resourceVersion", &*version);
        let mut body = api.open(&url, &self.accept("PartialObjectMetadata"), OPEN_TIMEOUT).await?;
        self.send(WatchEvent::Watching).await;
        let mut buffer = Vec::new();
        // A server that vanished behind a load balancer never sends the end.
        while let Some(bytes) =
            timeout(Duration::from_secs(seconds + 10), api.read(&mut body)).await.map_err(|_| Failure::TimedOut)??
        {
            let complete = memchr::memrchr(b'\n', &bytes).map_or(0, |last| buffer.len() + last + 1);
            buffer.extend_from_slice(&bytes);
            for line in buffer[..complete].split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
                self.handle_line(line, version).await?;
            }
            buffer.drain(..complete);
            if buffer.len() > EVENT_SIZE_LIMIT {
                return Err(Failure::Status(410, "an object is too large to watch".to_owned()));
            }
        }
        Ok(())
    }

    async fn handle_line(&self, line: &[u8], version: &mut String) -> Result<(), Failure> {
        // Only a new list can make up for a lost event, and a 410 is what causes one.
        let event: RawEvent<'_> = serde_json::from_slice(line)
            .map_err(|_| Failure::Status(410, "the watch sent something that is not JSON".to_owned()))?;
        let json = event.object.get();
        let header: ObjectHeader = serde_json::from_str(json).unwrap_or_default();
        match event.kind {
            "ADDED" | "MODIFIED" => self.send(WatchEvent::Applied((self.decode)(json, false))).await,
            "DELETED" => self.send(WatchEvent::Deleted((self.decode)(json, true))).await,
            "ERROR" => return Err(Failure::Status(header.code, header.message.to_string())),
            _ => {}
        }
        if !header.metadata.resource_version.is_empty() {
            *version = header.metadata.resource_version;
        }
        Ok(())
    }

    fn accept(&self, partial: &str) -> String {
        match self.form {
            Form::Whole => JSON.to_owned(),
            Form::Metadata => format!("{JSON};as={partial};g=meta.k8s.io;v=v1,{JSON}"),
            Form::Table => format!("{JSON};as=Table;g=meta.k8s.io;v=v1,{JSON}"),
        }
    }

    async fn send(&self, event: WatchEvent<T>) {
        // The receiver goes only when this task is being stopped.
        let _ = self.events.send((self.key.clone(), event)).await;
    }
}

fn parse_page(body: &[u8]) -> Result<ListPage<'_>, Failure> {
    serde_json::from_slice(body)
        .map_err(|error| Failure::Unreachable(format!("the list was cut short or is not JSON: {error}")))
}

/// A built-in kind has it before the items, so the next page can be asked for before those are parsed.
fn metadata_of(body: &[u8]) -> Result<VersionMetadata, Failure> {
    let head = memchr::memmem::find(body, br#"},"items":["#).map(|end| [&body[..end], b"}}"].concat());
    let early = head.and_then(|head| Some(parse_page(&head).ok()?.metadata));
    match early.filter(|metadata| !metadata.resource_version.is_empty()) {
        Some(metadata) => Ok(metadata),
        None => Ok(parse_page(body)?.metadata),
    }
}

/// Rights are seldom granted within seconds, so a refusal is retried slowly.
fn retry_delay(failures: u32, is_refusal: bool, has_worked: bool) -> Duration {
    let first = if is_refusal && !has_worked { Duration::from_secs(30) } else { Duration::from_millis(500) };
    let longest = Duration::from_secs(if is_refusal { 120 } else { 10 });
    back_off(first, longest, failures)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_next_page_is_found_wherever_the_list_has_its_metadata() {
        let metadata = r#""metadata":{"resourceVersion":"7","continue":"next"}"#;
        let items = r#""items":[{"metadata":{"resourceVersion":"1"},"items":[]}]"#;
        for list in [format!("{{{metadata},{items}}}"), format!("{{{items},{metadata}}}"), format!("{{{metadata}}}")] {
            let found = super::metadata_of(list.as_bytes()).unwrap();
            assert_eq!((&*found.resource_version, &*found.next_page), ("7", "next"), "{list}");
        }
    }
}
