//! What the threads that read files share: the outlet, the spool, and whatever is kept for later requests.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use super::{
    lock::lock,
    options::Options,
    store::{LogPages, ManifestStore, Spool},
};
use crate::{
    model::{Gap, LogEvent, Name, Observation, Request},
    source::feed::Outlet,
};

pub struct SharedState {
    pub options: Options,
    pub spool: Spool,
    pub manifests: ManifestStore,
    outlet: Outlet,
    log_pages: LogPages,
    progress: Mutex<LoadProgress>,
    is_refused: AtomicBool,
}

#[derive(Default)]
pub struct LoadProgress {
    pub walked_percent: u64,
    pub bytes_found: u64,
    pub bytes_read: u64,
    sent_percent: u8,
}

impl SharedState {
    pub fn new(outlet: Outlet, options: Options) -> Self {
        Self {
            options,
            outlet,
            spool: Spool::default(),
            manifests: ManifestStore::default(),
            log_pages: LogPages::default(),
            progress: Mutex::default(),
            is_refused: false.into(),
        }
    }

    pub fn send(&self, observation: Observation) {
        if let Observation::Log(stream, LogEvent::Lines(lines)) = &observation
            && self.options.is_browsed
        {
            self.log_pages.append(&self.spool, stream, lines);
        }
        if !self.is_stopped() {
            self.outlet.send_blocking(observation);
        }
    }

    /// The input has been refused, or the reader has gone.
    pub fn is_stopped(&self) -> bool {
        self.is_refused.load(Relaxed) || self.outlet.is_closed()
    }

    pub fn send_gap(&self, cluster: &Name, gap: Gap) {
        self.send(Observation::Gap(cluster.clone(), gap));
    }

    pub fn refuse(&self, name: &str, why: &str) {
        self.send(Observation::Refused(format!("cannot read {name}: {why}")));
        self.is_refused.store(true, Relaxed);
    }

    pub fn update_progress(&self, change: impl FnOnce(&mut LoadProgress)) {
        let mut progress = lock(&self.progress);
        change(&mut progress);
        let percent = (progress.walked_percent * progress.bytes_read).checked_div(progress.bytes_found).unwrap_or(0);
        let percent = u8::try_from(percent).unwrap_or(u8::MAX).min(99);
        if percent > progress.sent_percent {
            progress.sent_percent = percent;
            self.send(Observation::Progress(percent));
        }
    }

    pub fn answer(&self, request: Request) {
        match request {
            Request::Manifest(wanted) => {
                let manifest = self.manifests.get(&self.spool, &wanted.object);
                self.send(Observation::Manifest(wanted.object, manifest));
            }
            Request::LogPage(wanted) => {
                let page = self.log_pages.find(&self.spool, &wanted);
                self.send(Observation::LogPage(wanted.into(), page));
            }
            Request::Older(_) | Request::Focus(_) | Request::Follow(..) | Request::Playback(_) => {}
        }
    }
}
