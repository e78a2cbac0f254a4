//! One request to the log endpoint, read as batches of stamped lines.

use std::time::Duration;

use futures::FutureExt;
use kube::client::Body;
use tokio::time::timeout;

use crate::{
    model::{ContainerRef, Lines, Time},
    source::{
        live::api::{Api, Failure, Url},
        splitter::Splitter,
        stamp::StampReader,
    },
    text,
};

/// How long a kubelet may take to answer, or to send more of a log that is not followed.
pub const PATIENCE: Duration = Duration::from_secs(12);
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

pub struct Reply<'a> {
    api: &'a Api,
    /// `None` once it has ended.
    body: Option<Body>,
    failure: Option<Failure>,
    splitter: Splitter,
    stamps: StampReader,
    last_time: Option<Time>,
    /// Text with no stamp. Before a stamped line it is part of the log; at the very end it is an error.
    unstamped: Vec<u8>,
}

/// What followed the last newline.
pub enum Rest {
    Nothing,
    /// A line with no newline: the container's last, or one that the connection cut short.
    Line(Lines),
    /// The kubelet sends 200 before it opens the file, so its errors come in the body.
    Error(String),
}

impl<'a> Reply<'a> {
    pub async fn open(api: &'a Api, url: &Url) -> Result<Self, Failure> {
        let body = Some(api.open(url, "*/*", PATIENCE).await?);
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
    pub async fn next(&mut self, patience: Duration) -> Result<Option<Lines>, Failure> {
        let Some(body) = &mut self.body else { return self.failure.take().map_or(Ok(None), Err) };
        let mut piece = timeout(patience, self.api.read(body)).await.map_err(|_| Failure::TimedOut)?;
        let mut lines = Lines::with_capacity(piece.as_ref().ok().and_then(Option::as_ref).map_or(0, bytes::Bytes::len));
        loop {
            let bytes = match piece {
                Ok(Some(bytes)) => bytes,
                end => {
                    (self.body, self.failure) = (None, end.err());
                    break;
                }
            };
            self.split(&bytes, &mut lines);
            // The kubelet flushes each line by itself, and a batch for each would be slow.
            let more = self
                .body
                .as_mut()
                .filter(|_| lines.text().len() < BATCH_SIZE)
                .and_then(|body| self.api.read(body).now_or_never());
            let Some(more) = more else { break };
            piece = more;
        }
        Ok(Some(lines))
    }

    pub fn rest(&mut self) -> Rest {
        let rest = self.splitter.take_rest();
        if let Some(stamped) = self.stamps.split(&rest) {
            let mut lines = Lines::default();
            lines.push(Some(stamped.time), stamped.text);
            return Rest::Line(lines);
        }
        let error = if rest.is_empty() { &self.unstamped } else { &rest };
        if error.is_empty() {
            Rest::Nothing
        } else {
            Rest::Error(text::shorten(&text::clean(&String::from_utf8_lossy(error)), 300))
        }
    }

    fn split(&mut self, bytes: &[u8], lines: &mut Lines) {
        self.splitter.feed(bytes, |line| {
            // With no line before it, it is the end of one that began before sinceTime.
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
