//! The health of one kubelet. While it is failing, one probe retries on behalf of all the logs on its node.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::time::Instant;

use super::response::{self, LogResponse};
use crate::{
    model::ContainerRef,
    source::live::client::{Api, Failure, back_off},
};

/// A node is probed if none of its follows has sent anything during a whole period of this length.
const QUIET_PERIOD: Duration = Duration::from_secs(15);

pub struct KubeletHealth {
    pub is_ready: bool,
    /// Why its last request failed, and how many have failed in a row.
    pub failing: Option<(String, u32)>,
    pub follows: usize,
    /// The node is out of inotify instances, which only follows need.
    pub no_follows_until: Instant,
    /// Set by the node's readers, and cleared at each check.
    pub has_sent_data: Arc<AtomicBool>,
    /// `None` while a probe is running.
    check_at: Option<Instant>,
}

#[derive(PartialEq, Eq)]
pub enum ProbeNeed {
    Needed,
    NotNeeded,
}

impl Default for KubeletHealth {
    fn default() -> Self {
        let now = Instant::now();
        Self {
            is_ready: true,
            failing: None,
            follows: 0,
            no_follows_until: now,
            has_sent_data: Arc::default(),
            check_at: Some(now + QUIET_PERIOD),
        }
    }
}

impl KubeletHealth {
    /// Why its logs cannot be read now.
    pub fn unreadable_reason(&self) -> Option<&str> {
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
        self.has_sent_data.store(true, Ordering::Relaxed);
        self.check_at = Some(Instant::now() + QUIET_PERIOD);
    }

    /// If a probe is needed, the caller must run it, and then call [`Self::fail`] or [`Self::recover`].
    pub fn check(&mut self, now: Instant) -> ProbeNeed {
        if !self.is_ready || self.check_at.is_none_or(|due| due > now) {
            return ProbeNeed::NotNeeded;
        }
        if self.failing.is_some() || (self.follows > 0 && !self.has_sent_data.swap(false, Ordering::Relaxed)) {
            self.check_at = None;
            ProbeNeed::Needed
        } else {
            self.check_at = Some(now + QUIET_PERIOD);
            ProbeNeed::NotNeeded
        }
    }
}

/// Whether the node, and not one container or our own rights, is what failed.
pub fn is_kubelet_failure(failure: &Failure) -> bool {
    matches!(failure, Failure::TimedOut | Failure::Status(401 | 500..=504, _))
}

pub async fn probe(api: &Api, container: &ContainerRef) -> Result<(), Failure> {
    api.admit().await;
    let url = response::url(container).with("tailLines", 1).with("limitBytes", 1);
    let answer = async { LogResponse::open(api, &url).await?.next(response::READ_TIMEOUT).await.map(drop) };
    match api.unless_down(answer).await {
        Some(Err(failure)) if is_kubelet_failure(&failure) => Err(failure),
        _ => Ok(()),
    }
}
