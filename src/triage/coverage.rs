//! What was read and what was not, so that "no findings" can be trusted.

use std::collections::{BTreeMap, HashMap};

use crate::model::{ContainerRef, Gap, Link, LogState, Name, ObjectRef, Scope, text};

#[derive(Default)]
pub struct Coverage {
    pub(super) clusters: BTreeMap<Name, (Scope, Link)>,
    pub(super) gaps: BTreeMap<String, String>,
    pub(super) logs: HashMap<ContainerRef, LogState>,
    /// The reason for the latest hole in each log that has one.
    pub(super) breaks: BTreeMap<ContainerRef, String>,
    pub(super) settled: bool,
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

impl Coverage {
    pub fn clusters(&self) -> impl Iterator<Item = &(Scope, Link)> {
        self.clusters.values()
    }

    pub fn scope(&self, cluster: &str) -> Option<&Scope> {
        self.clusters.get(cluster).map(|(scope, _)| scope)
    }

    pub fn link(&self, cluster: &str) -> Option<&Link> {
        self.clusters.get(cluster).map(|(_, link)| link)
    }

    /// Everything in scope has been read once, or has a gap.
    pub fn is_settled(&self) -> bool {
        self.settled
    }

    pub fn is_offline(&self) -> bool {
        self.clusters().any(|(_, link)| *link == Link::Offline)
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
            Link::Down { why, .. } => Some(Gap { what: format!("cluster {}", scope.cluster), why: why.clone() }),
            _ => None,
        });
        let mut gaps: Vec<_> =
            outages.chain(self.gaps.iter().map(|(what, why)| Gap { what: what.clone(), why: why.clone() })).collect();

        let (mut unread, mut queued) = (BTreeMap::<_, usize>::new(), 0);
        for state in self.logs.values() {
            match state {
                LogState::Unread { place, why } => *unread.entry((place.as_str(), why.as_str())).or_default() += 1,
                LogState::Queued => queued += 1,
                _ => {}
            }
        }
        if self.settled && queued > 0 {
            unread.insert(("in scope", "their turn has not come yet"), queued);
        }
        gaps.extend(unread.into_iter().map(|((place, why), count)| Gap {
            what: format!("logs of {} {place}", text::counted(count, "container")),
            why: why.to_owned(),
        }));
        gaps.extend(self.breaks.iter().map(|(container, why)| Gap {
            what: format!("some lines of {}/{} {}", container.pod.namespace, container.pod.name, container.name),
            why: why.clone(),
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
