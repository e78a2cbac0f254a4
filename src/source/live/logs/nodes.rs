//! What is known of one kubelet. Its trouble is found out once, by one probe, and not by each of its streams.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::time::Instant;

use super::kubelet::{self, Reply};
use crate::{
    model::ContainerRef,
    source::live::{
        api::{Api, Failure},
        budget::back_off,
    },
};

/// A node whose follows have all been quiet for between one and two of these is probed.
const QUIET: Duration = Duration::from_secs(15);

pub struct Kubelet {
    pub is_ready: bool,
    /// Why its last answer failed, and how many have in a row.
    pub failing: Option<(String, u32)>,
    pub follows: usize,
    /// The node is out of inotify instances, which only follows need.
    pub no_follows_until: Instant,
    pub heard: Arc<AtomicBool>,
    /// `None` while a probe is out.
    check_at: Option<Instant>,
}

impl Default for Kubelet {
    fn default() -> Self {
        let now = Instant::now();
        Self {
            is_ready: true,
            failing: None,
            follows: 0,
            no_follows_until: now,
            heard: Arc::default(),
            check_at: Some(now + QUIET),
        }
    }
}

impl Kubelet {
    /// Why its logs cannot be read now.
    pub fn obstacle(&self) -> Option<&str> {
        if self.is_ready { self.failing.as_ref().map(|(why, _)| why.as_str()) } else { Some("the node is not ready") }
    }

    pub fn fail(&mut self, failure: &Failure) {
        let failures = self.failing.as_ref().map_or(1, |(_, failures)| failures + 1);
        // The API server's message names one pod's URL first, and the cause last.
        let cause = failure.to_string();
        let cause = cause.rsplit_once("\": ").map_or(cause.as_str(), |(_, cause)| cause);
        self.failing = Some((format!("its kubelet does not answer: {cause}"), failures));
        self.check_at = Some(Instant::now() + back_off(Duration::from_secs(1), Duration::from_secs(8), failures));
    }

    pub fn recover(&mut self) {
        self.failing = None;
        self.heard.store(true, Ordering::Relaxed);
        self.check_at = Some(Instant::now() + QUIET);
    }

    /// If so, the caller must probe it, and then call [`Self::fail`] or [`Self::recover`].
    pub fn take_probe(&mut self, now: Instant) -> bool {
        if !self.is_ready || self.check_at.is_none_or(|due| due > now) {
            return false;
        }
        let is_needed = self.failing.is_some() || self.follows > 0 && !self.heard.swap(false, Ordering::Relaxed);
        self.check_at = (!is_needed).then(|| now + QUIET);
        is_needed
    }
}

/// Whether the node, and not one container or our own rights, is what failed.
pub fn blames_kubelet(failure: &Failure) -> bool {
    matches!(failure, Failure::TimedOut | Failure::Status(401 | 500..=504, _))
}

pub async fn probe(api: &Api, container: &ContainerRef) -> Result<(), Failure> {
    api.admit().await;
    let url = kubelet::url(container).with("tailLines", 1).with("limitBytes", 1);
    let answer = async { Reply::open(api, &url).await?.next(kubelet::PATIENCE).await.map(drop) };
    api.unless_down(answer)
        .await
        .unwrap_or(Ok(()))
        .or_else(|failure| if blames_kubelet(&failure) { Err(failure) } else { Ok(()) })
}
