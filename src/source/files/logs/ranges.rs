//! Which parts of a pod's logs have been read. The same lines can be in several files, and must count once.

use std::{collections::BTreeMap, ops::RangeInclusive};

use crate::model::{Name, Time};

pub type TimeRange = RangeInclusive<Time>;
type RangesByRun = BTreeMap<Name, Vec<TimeRange>>;

/// For each container and run, the times that its files have covered.
#[derive(Default)]
pub struct ReadRanges(BTreeMap<Name, RangesByRun>);

impl ReadRanges {
    pub fn has_container(&self, container: &str) -> bool {
        self.0.contains_key(container)
    }

    pub fn has_run(&self, container: &str, instance: &str) -> bool {
        self.0.get(container).is_some_and(|runs| runs.contains_key(instance))
    }

    pub fn latest(&self) -> Option<Time> {
        self.0.values().flat_map(BTreeMap::values).flatten().map(|range| *range.end()).max()
    }

    pub(super) fn of_run(&self, container: &str, instance: &str) -> &[TimeRange] {
        self.0.get(container).and_then(|runs| runs.get(instance)).map_or(&[], Vec::as_slice)
    }

    pub fn containers(&self) -> impl Iterator<Item = (&Name, impl Iterator<Item = &Name>)> {
        self.0.iter().map(|(container, runs)| (container, runs.keys()))
    }

    pub(super) fn add_container(&mut self, container: Name) {
        self.0.entry(container).or_default();
    }

    /// There is no `range` if the lines had no times.
    pub(super) fn add_run(&mut self, container: Name, instance: Name, range: Option<TimeRange>) {
        self.0.entry(container).or_default().entry(instance).or_default().extend(range);
    }
}
