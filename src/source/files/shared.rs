//! What the threads that read files share: the outlet, the spool, and whatever is kept for later requests.

use std::sync::{
    Mutex, OnceLock,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use super::{
    lock::lock,
    options::Options,
    store::{LogPages, ManifestStore, Spool},
};
use crate::{
    model::{Gap, LogEvent, Name, Observation},
    source::feed::Outlet,
};

pub struct SharedState {
    pub options: Options,
    pub spool: Spool,
    pub manifests: ManifestStore,
    pub log_pages: LogPages,
    outlet: Outlet,
    loaded: OnceLock<()>,
    searches: AtomicU64,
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
            loaded: OnceLock::new(),
            searches: 0.into(),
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

    pub fn finish_loading(&self) {
        self.loaded.get_or_init(|| ());
    }

    pub fn await_loading(&self) {
        self.loaded.wait();
    }

    /// Returns the number of the new search. Any earlier one is to stop.
    pub fn begin_search(&self) -> u64 {
        self.searches.fetch_add(1, Relaxed) + 1
    }

    pub fn is_latest_search(&self, serial: u64) -> bool {
        self.searches.load(Relaxed) == serial
    }
}
