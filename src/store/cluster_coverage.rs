//! What was read of one cluster, and what was not.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::log_counts::LogCounts;
use crate::model::{
    ApiResource, ConnectionState, ContainerRef, Dropped, Extent, Gap, GapReason, GapSubject, Kind, Lead, LeadState,
    Listing, LogPlace, LogState, Pod, Scope,
};
use crate::text;

#[derive(Default)]
pub struct ClusterCoverage {
    /// `None` for a cluster that is not being read. It may still have a gap, or the evidence of a deleted pod.
    pub scope: Option<Scope>,
    pub connection: ConnectionState,
    /// Everything in scope has been read once, or has a gap.
    pub is_settled: bool,
    pub(super) gaps: BTreeMap<GapSubject, GapReason>,
    pub(super) dropped: BTreeMap<Dropped, usize>,
    pub(super) listings: BTreeMap<Kind, Listing>,
    pub(super) extents: BTreeMap<Kind, Extent>,
    pub leads: BTreeMap<Lead, LeadState>,
    /// Empty until a live cluster has said.
    pub served: Arc<[ApiResource]>,
    pub(super) logs: HashMap<ContainerRef, LogState>,
    pub(super) log_counts: LogCounts,
    /// The reason for the latest hole in each log that has one.
    pub(super) breaks: BTreeMap<ContainerRef, String>,
}

impl ClusterCoverage {
    pub fn has_gap(&self, subject: &GapSubject) -> bool {
        self.gaps.contains_key(subject)
    }

    pub fn has_gap_about(&self, kind: &Kind) -> bool {
        self.gap_about(kind).is_some()
    }

    /// The lead has yet to be asked for, or is being read.
    pub fn awaits(&self, lead: &Lead) -> bool {
        self.leads.get(lead).is_none_or(|state| *state == LeadState::Reading)
    }

    pub fn listing(&self, kind: &Kind) -> Option<Listing> {
        self.listings.get(kind).copied()
    }

    /// Listing it was refused, or has failed.
    pub fn is_unread(&self, kind: &Kind) -> bool {
        self.listing(kind) == Some(Listing::Refused) || self.has_gap_about(kind)
    }

    /// Some of its objects are held, or some list of them, even an empty one.
    pub fn has_looked_at(&self, kind: &Kind) -> bool {
        self.listing(kind) == Some(Listing::Known) || self.extents.contains_key(kind)
    }

    pub fn gap_about(&self, kind: &Kind) -> Option<Gap> {
        self.reported_gaps().find(|gap| gap.is_about(kind))
    }

    pub fn log_state(&self, container: &ContainerRef) -> Option<&LogState> {
        self.logs.get(container)
    }

    /// Whether every object of this kind in this namespace is held.
    pub fn has_listed(&self, kind: &Kind, namespace: &str) -> bool {
        // An archive that lacks a kind may simply not have collected it.
        let is_not_served = self.listings.get(kind) == Some(&Listing::Absent) && !self.connection.is_archive();
        is_not_served || self.extents.get(kind).is_some_and(|extent| extent.contains(namespace))
    }

    /// Whether every object that this lead is after is held.
    pub fn has_read(&self, lead: &Lead) -> bool {
        self.has_listed(&lead.kind, &lead.namespace) || self.leads.get(lead) == Some(&LeadState::Read)
    }

    /// The kinds that could not be listed, other than those that are gaps.
    pub fn unchecked_kinds(&self) -> impl Iterator<Item = &Kind> {
        let refused = self.listings.iter().filter(|(_, listing)| **listing == Listing::Refused).map(|(kind, _)| kind);
        refused.filter(|kind| !self.has_gap_about(kind))
    }

    pub(super) fn set_connection(&mut self, connection: ConnectionState) {
        // A cluster whose login failed was settled with nothing read. Its first pass begins now.
        if self.connection.is_down() && connection == ConnectionState::Connecting {
            self.is_settled = false;
        }
        self.connection = connection;
    }

    pub(super) fn set_lead(&mut self, lead: Lead, state: Option<LeadState>) {
        match state {
            Some(state) => self.leads.insert(lead, state),
            None => self.leads.remove(&lead),
        };
    }

    pub(super) fn set_log_state(&mut self, container: ContainerRef, state: LogState) {
        *self.log_counts.of_state(&state) += 1;
        if let Some(old) = self.logs.insert(container, state) {
            *self.log_counts.of_state(&old) -= 1;
        }
    }

    pub(super) fn forget_logs(&mut self, pod: &Pod) {
        for container in &pod.containers {
            let container = pod.container_ref(container);
            if let Some(old) = self.logs.remove(&container) {
                *self.log_counts.of_state(&old) -= 1;
            }
            self.breaks.remove(&container);
        }
    }

    pub(super) fn note_dropped(&mut self, what: Dropped, count: usize) {
        if count > 0 {
            *self.dropped.entry(what).or_default() += count;
        }
    }

    /// The gaps that the source reported, and what there was no room for.
    pub(super) fn reported_gaps(&self) -> impl Iterator<Item = Gap> {
        let dropped = self.dropped.iter().map(|(what, count)| {
            Gap::new(GapSubject::Dropped(*what), format!("{} dropped for lack of room", text::grouped(*count)))
        });
        self.gaps.iter().map(|(subject, reason)| Gap::new(subject.clone(), reason.clone())).chain(dropped)
    }

    /// Logs that were not read, or only in part.
    pub(super) fn log_gaps(&self) -> Vec<Gap> {
        let late = GapReason::from("their turn has not come yet");
        let mut unread = BTreeMap::<_, usize>::new();
        if self.is_settled && self.log_counts.queued > 0 {
            unread.insert((&LogPlace::Scope, &late), self.log_counts.queued);
        }
        // Every frame asks this, and there may be thousands.
        if self.log_counts.unread > 0 {
            for state in self.logs.values() {
                if let LogState::Unread { place, reason } = state {
                    *unread.entry((place, reason)).or_default() += 1;
                }
            }
        }
        let mut gaps = Vec::new();
        for ((place, reason), containers) in unread {
            gaps.push(Gap::new(GapSubject::Logs { containers, place: place.clone() }, reason.clone()));
        }
        for (container, reason) in &self.breaks {
            gaps.push(Gap::new(GapSubject::SomeLines(container.clone()), reason.clone()));
        }
        gaps
    }
}
