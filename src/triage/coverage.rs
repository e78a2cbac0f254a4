//! What was read and what was not, so that "no findings" can be trusted.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{
    model::{
        ConnectionState, ContainerRef, Ending, Gap, Kind, Listing, LogState, Motion, Name, ObjectRef, Playback, Scope,
    },
    text,
};

#[derive(Default)]
pub struct Coverage {
    pub(super) clusters: BTreeMap<Name, (Scope, ConnectionState)>,
    pub(super) gaps: BTreeMap<(Name, String), String>,
    pub(super) listings: HashMap<(Name, Kind), Listing>,
    pub(super) logs: HashMap<ContainerRef, LogState>,
    /// The reason for the latest hole in each log that has one.
    pub(super) breaks: BTreeMap<ContainerRef, String>,
    pub(super) settled: HashSet<Name>,
    /// In percent, while files are being read.
    pub progress: Option<u8>,
    pub playback: Option<Playback>,
    pub refusal: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogCounts {
    pub followed: usize,
    pub polled: usize,
    pub complete: usize,
    pub queued: usize,
    pub unread: usize,
}

impl LogCounts {
    pub fn read(self) -> usize {
        self.followed + self.polled + self.complete
    }

    pub fn total(self) -> usize {
        self.read() + self.queued + self.unread
    }
}

impl std::ops::AddAssign for LogCounts {
    fn add_assign(&mut self, other: Self) {
        self.followed += other.followed;
        self.polled += other.polled;
        self.complete += other.complete;
        self.queued += other.queued;
        self.unread += other.unread;
    }
}

impl Coverage {
    pub fn clusters(&self) -> impl Iterator<Item = &(Scope, ConnectionState)> {
        self.clusters.values()
    }

    pub fn scope(&self, cluster: &str) -> Option<&Scope> {
        self.clusters.get(cluster).map(|(scope, _)| scope)
    }

    pub fn connection(&self, cluster: &str) -> Option<&ConnectionState> {
        self.clusters.get(cluster).map(|(_, link)| link)
    }

    /// Everything in scope has been read once, or has a gap.
    pub fn is_settled(&self) -> bool {
        // A cluster that is down must not keep the others loading.
        let is_over = |(scope, link): &(Scope, ConnectionState)| {
            self.settled.contains(&scope.cluster) || matches!(link, ConnectionState::Down { .. })
        };
        !self.settled.is_empty() && self.clusters().all(is_over)
    }

    /// There is nothing more to wait for before reporting.
    pub fn is_read(&self) -> bool {
        self.refusal.is_some() || self.playback.map_or_else(|| self.is_settled(), Playback::is_at_end)
    }

    /// Only archives and log files are being read, so any part of a log can be asked for.
    pub fn is_from_files(&self) -> bool {
        let is_file = |(_, link): &(Scope, ConnectionState)| {
            matches!(link, ConnectionState::Archive { .. } | ConnectionState::Offline)
        };
        self.playback.is_none() && !self.clusters.is_empty() && self.clusters().all(is_file)
    }

    pub fn has_several(&self) -> bool {
        self.clusters.len() > 1
    }

    /// How far the reading of this kind has got on each cluster.
    pub fn listings(&self, kind: Kind) -> impl Iterator<Item = Listing> {
        self.clusters
            .keys()
            .map(move |cluster| self.listings.get(&(cluster.clone(), kind)).copied().unwrap_or_default())
    }

    pub fn is_offline(&self) -> bool {
        !self.clusters.is_empty() && self.clusters().all(|(_, link)| *link == ConnectionState::Offline)
    }

    pub fn log_state(&self, container: &ContainerRef) -> Option<&LogState> {
        self.logs.get(container)
    }

    pub fn log_states(&self) -> impl Iterator<Item = (&ContainerRef, &LogState)> {
        self.logs.iter()
    }

    pub fn log_counts(&self) -> LogCounts {
        let mut counts = LogCounts::default();
        for state in self.logs.values() {
            *match state {
                LogState::Followed => &mut counts.followed,
                LogState::Polled(_) => &mut counts.polled,
                LogState::Complete => &mut counts.complete,
                LogState::Queued => &mut counts.queued,
                LogState::Unread { .. } => &mut counts.unread,
            } += 1;
        }
        counts
    }

    pub fn gaps(&self) -> Vec<Gap> {
        let outages = self.clusters().filter_map(|(scope, link)| match link {
            ConnectionState::Down { why, .. } => {
                Some(Gap { what: format!("cluster {}", scope.cluster), why: why.clone() })
            }
            _ => None,
        });
        let gap = |cluster: &str, what: String, why: &str| {
            Gap { what, why: why.to_owned() }.on(if self.has_several() { cluster } else { "" })
        };
        let mut gaps: Vec<_> =
            outages.chain(self.gaps.iter().map(|((cluster, what), why)| gap(cluster, what.clone(), why))).collect();
        let unrecorded = match self.playback.map(|playback| playback.motion) {
            Some(Motion::AtEnd(_)) if !self.is_settled() => {
                Some(("whatever was still loading", "the recording ends before it"))
            }
            Some(Motion::AtEnd(Ending::Abrupt)) => {
                Some(("whatever came after the recording", "its writer was killed, or the file was cut short"))
            }
            _ => None,
        };
        gaps.extend(unrecorded.map(|(what, why)| Gap { what: what.to_owned(), why: why.to_owned() }));
        let mut unread = BTreeMap::<_, usize>::new();
        let mut queued = BTreeMap::<&str, usize>::new();
        for (container, state) in &self.logs {
            let cluster = &*container.pod.cluster;
            match state {
                LogState::Unread { place, why } => {
                    *unread.entry((cluster, place.as_str(), why.as_str())).or_default() += 1;
                }
                LogState::Queued => *queued.entry(cluster).or_default() += 1,
                _ => {}
            }
        }
        let late = queued.into_iter().filter(|(cluster, _)| self.settled.contains(*cluster));
        unread.extend(late.map(|(cluster, count)| ((cluster, "in scope", "their turn has not come yet"), count)));
        gaps.extend(unread.into_iter().map(|((cluster, place, why), count)| {
            gap(cluster, format!("logs of {} {place}", text::counted(count, "container")), why)
        }));
        gaps.extend(self.breaks.iter().map(|(ContainerRef { pod, name }, why)| {
            gap(&pod.cluster, format!("some lines of {}/{} {name}", pod.namespace, pod.name), why)
        }));
        gaps
    }

    pub(super) fn forget(&mut self, pod: &ObjectRef, containers: impl Iterator<Item = Name>) {
        for name in containers {
            let container = ContainerRef { pod: pod.clone(), name };
            self.logs.remove(&container);
            self.breaks.remove(&container);
        }
    }
}
