//! One request to the log endpoint, read as batches of timestamped lines.

use std::time::Duration;

use futures::FutureExt;
use kube::client::Body;
use tokio::time::timeout;

use crate::{
    model::{ContainerRef, Lines, Time},
    source::{
        live::client::{Api, Failure, Url},
        splitter::Splitter,
        stamp::StampReader,
    },
    text,
};

/// How long a kubelet may take to answer, or to send more of a log that is not followed.
pub const READ_TIMEOUT: Duration = Duration::from_secs(12);
const BATCH_SIZE: usize = 16 << 10;

pub fn url(container: &ContainerRef) -> Url {
    let pod = &container.pod;
    // Without timestamps, the kubelet's own errors could not be told from output.
    Url::collection("v1", Some(&pod.namespace), "pods")
        .segment(&pod.name)
        .segment("log")
        .with("container", &container.name)
        .with("timestamps", true)
}

pub struct LogResponse<'a> {
    api: &'a Api,
    /// `None` once it has ended.
    body: Option<Body>,
    failure: Option<Failure>,
    splitter: Splitter,
    stamps: StampReader,
    last_time: Option<Time>,
    /// Text with no timestamp. Before a timestamped line it is part of the log; at the very end it is an error.
    unstamped: Vec<u8>,
}

/// What followed the last newline.
pub enum Trailing {
    Nothing,
    /// A line with no newline: the container's last, or one that the connection cut short.
    Line(Lines),
    /// The kubelet sends 200 before it opens the file, so its errors come in the body.
    Error(String),
}

impl<'a> LogResponse<'a> {
    pub async fn open(api: &'a Api, url: &Url) -> Result<Self, Failure> {
        let body = Some(api.open(url, "*/*", READ_TIMEOUT).await?);
        Ok(Self {
            api,
            body,
            failure: None,
            splitter: Splitter::default(),
            stamps: StampReader::default(),
            last_time: None,
            unstamped: Vec::new(),
        })
    }

    /// Whatever has arrived, which may be no whole line. `None` at the end. Safe to cancel.
    pub async fn next(&mut self, time_limit: Duration) -> Result<Option<Lines>, Failure> {
        let Some(body) = &mut self.body else { return self.failure.take().map_or(Ok(None), Err) };
        let mut chunk = timeout(time_limit, self.api.read(body)).await.map_err(|_| Failure::TimedOut)?;
        let capacity = if let Ok(Some(bytes)) = &chunk { bytes.len() } else { 0 };
        let mut lines = Lines::with_capacity(capacity);
        loop {
            let Ok(Some(bytes)) = chunk else {
                // The end, or a failure, is returned by the next call, after these lines.
                self.body = None;
                self.failure = chunk.err();
                break;
            };
            self.split(&bytes, &mut lines);
            if lines.text().len() >= BATCH_SIZE {
                break;
            }
            // The kubelet flushes each line by itself, and a batch for each would be slow.
            let Some(waiting) = self.body.as_mut().and_then(|body| self.api.read(body).now_or_never()) else { break };
            chunk = waiting;
        }
        Ok(Some(lines))
    }

    pub fn trailing(&mut self) -> Trailing {
        let trailing = self.splitter.take_rest();
        if let Some(stamped) = self.stamps.split(&trailing) {
            let mut lines = Lines::default();
            lines.push(Some(stamped.time), stamped.text);
            return Trailing::Line(lines);
        }
        let error = if trailing.is_empty() { &self.unstamped } else { &trailing };
        if error.is_empty() {
            Trailing::Nothing
        } else {
            Trailing::Error(text::shorten(&text::clean(&String::from_utf8_lossy(error)), 300))
        }
    }

    fn split(&mut self, bytes: &[u8], lines: &mut Lines) {
        self.splitter.feed(bytes, |line| {
            // Unstamped text at the very start is dropped: it is the end of a line that began before sinceTime.
            if !self.unstamped.is_empty() && self.last_time.is_some() {
                lines.push(self.last_time, &self.unstamped);
            }
            self.unstamped.clear();
            match self.stamps.split(line) {
                Some(stamped) => {
                    self.last_time = Some(stamped.time);
                    lines.push(self.last_time, stamped.text);
                }
                None => self.unstamped.extend(line),
            }
        });
    }
}
