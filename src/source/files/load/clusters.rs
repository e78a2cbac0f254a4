//! All the clusters in the input, and the log files that belong to none.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, OnceLock},
};

use super::cluster::ArchivedCluster;
use crate::{
    model::{ConnectionState, Name, Observation, Scope, Time},
    source::files::{lock::lock, shared::SharedState},
    text,
};

#[derive(Default)]
pub struct ClusterSet {
    /// Only the walker takes names, so they do not depend on the timing of the workers.
    names: Mutex<HashSet<String>>,
    saved: OnceLock<Arc<ArchivedCluster>>,
    announced: Mutex<Announced>,
}

#[derive(Default)]
struct Announced {
    clusters: Vec<Arc<ArchivedCluster>>,
    log_files: usize,
}

impl ClusterSet {
    /// It gets the first of these names that is free, or else the first with a number.
    pub fn create(&self, candidates: &[&str]) -> Arc<ArchivedCluster> {
        let mut taken = lock(&self.names);
        let candidates = candidates.iter().filter(|name| !name.is_empty()).map(|name| (*name).to_owned());
        let first = candidates.clone().next().unwrap_or_else(|| "archive".to_owned());
        let numbered = (2..=taken.len() + 2).map(|number| format!("{first}-{number}"));
        let name = candidates.chain(numbered).find(|name| !taken.contains(name)).unwrap_or_default();
        taken.insert(name.clone());
        Arc::new(ArchivedCluster::new(name.into()))
    }

    /// The one cluster of all the objects in loose files.
    pub fn saved(&self) -> Arc<ArchivedCluster> {
        self.saved.get_or_init(|| self.create(&["saved"])).clone()
    }

    /// Does nothing the second time.
    pub fn announce(&self, shared: &SharedState, cluster: Arc<ArchivedCluster>) {
        let mut announced = lock(&self.announced);
        if announced.clusters.iter().all(|known| known.name != cluster.name) {
            cluster.announce(shared);
            announced.clusters.push(cluster);
            announced.keep_wall_clock_out(shared);
        }
    }

    pub fn announce_log_file(&self, shared: &SharedState, name: String) {
        let mut announced = lock(&self.announced);
        announced.log_files += 1;
        announced.keep_wall_clock_out(shared);
        let label = if announced.log_files == 1 { name } else { text::counted(announced.log_files, "file") };
        shared.send(Observation::Tick(Name::default(), chrono::Utc::now()));
        shared.send(Observation::Scope(Scope { label, ..Scope::default() }));
        shared.send(Observation::Connection(Name::default(), ConnectionState::Offline));
    }

    pub fn finish(&self, shared: &SharedState) {
        let announced = lock(&self.announced);
        if announced.clusters.is_empty() && announced.log_files == 0 {
            shared.refuse("the input", "it holds no objects that are read, and no log lines");
        }
        for cluster in &announced.clusters {
            cluster.finish(shared);
        }
        for cluster in &announced.clusters {
            shared.send(Observation::Settled(cluster.name.clone()));
        }
        if announced.log_files > 0 {
            shared.send(Observation::Settled(Name::default()));
        }
    }
}

impl Announced {
    /// Log files go by the wall clock. A cluster with no clock yet would borrow that, and differ from run to run.
    fn keep_wall_clock_out(&self, shared: &SharedState) {
        if self.log_files == 0 {
            return;
        }
        for cluster in self.clusters.iter().filter(|cluster| !cluster.has_clock()) {
            shared.send(Observation::Tick(cluster.name.clone(), Time::UNIX_EPOCH));
        }
    }
}
