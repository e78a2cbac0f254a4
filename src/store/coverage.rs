//! What was read of all clusters and what was not, so that "no findings" can be trusted.

use std::collections::BTreeMap;

use super::{cluster::ClusterState, cluster_coverage::ClusterCoverage, log_counts::LogCounts};
use crate::model::{
    ConnectionState, ContainerRef, Ending, Gap, GapSubject, Kind, Listing, LogState, Motion, Name, Playback, Scope,
};

#[derive(Clone, Copy)]
pub struct Coverage<'a> {
    clusters: &'a BTreeMap<Name, ClusterState>,
    source: &'a SourceStatus,
}

/// What the source says of itself, for all of its clusters.
#[derive(Default)]
pub struct SourceStatus {
    /// In percent, while files are being read.
    pub progress: Option<u8>,
    pub playback: Option<Playback>,
    /// Why the whole input cannot be read.
    pub refusal: Option<String>,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(clusters: &'a BTreeMap<Name, ClusterState>, source: &'a SourceStatus) -> Self {
        Self { clusters, source }
    }

    pub fn progress(self) -> Option<u8> {
        self.source.progress
    }

    pub fn playback(self) -> Option<Playback> {
        self.source.playback
    }

    pub fn refusal(self) -> Option<&'a str> {
        self.source.refusal.as_deref()
    }

    /// The clusters that are being read, in order of name.
    pub fn clusters(self) -> impl Iterator<Item = (&'a Scope, &'a ConnectionState)> {
        self.being_read().filter_map(|cluster| Some((cluster.scope.as_ref()?, &cluster.connection)))
    }

    pub fn scope(self, cluster: &str) -> Option<&'a Scope> {
        self.clusters.get(cluster)?.coverage.scope.as_ref()
    }

    pub fn connection(self, cluster: &str) -> Option<&'a ConnectionState> {
        Some(&self.clusters.get(cluster)?.coverage.connection)
    }

    pub fn has_several(self) -> bool {
        self.being_read().nth(1).is_some()
    }

    /// Everything in scope has been read once, or has a gap. A cluster that is down does not keep the others loading.
    pub fn is_settled(self) -> bool {
        self.being_read().any(|cluster| cluster.is_settled)
            && self.being_read().all(|cluster| cluster.is_settled || cluster.connection.is_down())
    }

    /// There is nothing more to wait for before reporting.
    pub fn is_read(self) -> bool {
        self.refusal().is_some() || self.playback().map_or_else(|| self.is_settled(), Playback::is_at_end)
    }

    /// Only archives and log files are being read, so any page of a log can be asked for.
    pub fn is_from_files(self) -> bool {
        self.playback().is_none() && self.all_are(|state| state.is_archive() || *state == ConnectionState::Offline)
    }

    /// Clusters are being read, and not files or a recording.
    pub fn is_live(self) -> bool {
        self.playback().is_none() && !self.is_from_files()
    }

    /// Only log files are being read.
    pub fn is_offline(self) -> bool {
        self.all_are(|state| *state == ConnectionState::Offline)
    }

    /// How far the reading of this kind has got on each cluster.
    pub fn listings(self, kind: &Kind) -> impl Iterator<Item = Listing> {
        let has_replay_ended = self.playback().is_some_and(|playback| matches!(playback.motion, Motion::AtEnd(_)));
        self.being_read().map(move |cluster| match cluster.listings.get(kind) {
            Some(listing) => *listing,
            // A source reports on all of its kinds together, so one that has settled will not report this one.
            None if has_replay_ended || (self.playback().is_some() && cluster.is_settled) => Listing::NotRecorded,
            None => Listing::Pending,
        })
    }

    pub fn log_state(self, container: &ContainerRef) -> Option<&'a LogState> {
        self.clusters.get(&container.pod.cluster)?.coverage.logs.get(container)
    }

    /// In no order.
    pub fn log_states(self) -> impl Iterator<Item = (&'a ContainerRef, &'a LogState)> {
        self.clusters.values().flat_map(|cluster| &cluster.coverage.logs)
    }

    pub fn log_counts(self) -> LogCounts {
        let mut counts = LogCounts::default();
        for cluster in self.clusters.values() {
            counts += cluster.coverage.log_counts;
        }
        counts
    }

    /// Outages first, and logs last.
    pub fn gaps(self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for (scope, connection) in self.clusters() {
            if let ConnectionState::Down { why, .. } = connection {
                gaps.push(Gap::new(GapSubject::Cluster(scope.cluster.clone()), why.clone()));
            }
        }
        let has_several = self.has_several();
        let placed = |gap: Gap, cluster: &Name| if has_several { gap.on(cluster) } else { gap };
        for (name, cluster) in self.clusters {
            let mut reported: Vec<_> = cluster.coverage.reported_gaps().collect();
            reported.sort_by_cached_key(Gap::what);
            gaps.extend(reported.into_iter().map(|gap| placed(gap, name)));
        }
        gaps.extend(self.end_of_recording());
        for (name, cluster) in self.clusters {
            gaps.extend(cluster.coverage.log_gaps().into_iter().map(|gap| placed(gap, name)));
        }
        gaps
    }

    fn end_of_recording(self) -> Option<Gap> {
        match self.playback()?.motion {
            Motion::AtEnd(_) if !self.is_settled() => {
                Some(Gap::new(GapSubject::StillLoading, "the recording ends before it"))
            }
            Motion::AtEnd(Ending::Abrupt) => {
                Some(Gap::new(GapSubject::AfterRecording, "its writer was killed, or the file was cut short"))
            }
            _ => None,
        }
    }

    fn being_read(self) -> impl Iterator<Item = &'a ClusterCoverage> {
        self.clusters.values().map(|cluster| &cluster.coverage).filter(|coverage| coverage.scope.is_some())
    }

    /// False while there is no cluster.
    fn all_are(self, test: fn(&ConnectionState) -> bool) -> bool {
        self.being_read().next().is_some() && self.being_read().all(|cluster| test(&cluster.connection))
    }
}
