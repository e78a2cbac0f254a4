//! The latest samples of what each node and container of a cluster uses.

use std::collections::HashMap;

use chrono::TimeDelta;

use crate::model::{Name, ObjectRef, Sample, Time, Usage};

/// The share of a limit from which usage is close to it.
pub const NEAR_LIMIT: f64 = 0.9;
const SAMPLES_KEPT: usize = 12;
/// The metrics of a pod that is never seen to be deleted are dropped after this long.
const KEPT_FOR: TimeDelta = TimeDelta::hours(1);

#[derive(Default)]
pub struct Usages {
    by_object: HashMap<ObjectRef, Vec<Series>>,
    /// The time of the newest sample when old ones were last dropped.
    swept: Option<Time>,
}

struct Series {
    container: Option<Name>,
    /// Oldest first, and never empty.
    samples: Vec<Sample>,
}

impl Usages {
    pub fn is_empty(&self) -> bool {
        self.by_object.is_empty()
    }

    /// Oldest first. A node has no container.
    pub fn of(&self, object: &ObjectRef, container: Option<&str>) -> &[Sample] {
        let mut all = self.by_object.get(&object.by_name()).into_iter().flatten();
        all.find(|series| series.container.as_deref() == container).map_or(&[], |series| &series.samples)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Usage> {
        self.by_object.iter().flat_map(|(object, all)| {
            all.iter().flat_map(|Series { container, samples }| {
                samples.iter().map(|&sample| Usage { object: object.clone(), container: container.clone(), sample })
            })
        })
    }

    pub(super) fn add(&mut self, Usage { object, container, sample }: Usage) {
        let all = self.by_object.entry(object).or_default();
        match all.iter_mut().find(|series| series.container == container) {
            // The server gives the same sample until it has taken the next.
            Some(series) if series.samples.last().is_some_and(|last| last.time >= sample.time) => {}
            Some(Series { samples, .. }) => {
                samples.drain(..samples.len().saturating_sub(SAMPLES_KEPT - 1));
                samples.reserve_exact(1);
                samples.push(sample);
            }
            None => {
                all.reserve_exact(1);
                all.push(Series { container, samples: vec![sample] });
            }
        }
        if sample.time - *self.swept.get_or_insert(sample.time) > KEPT_FOR {
            let swept = self.swept.replace(sample.time);
            self.by_object
                .retain(|_, all| all.iter().any(|series| series.samples.last().map(|last| last.time) > swept));
        }
    }

    pub(super) fn remove(&mut self, object: &ObjectRef) {
        self.by_object.remove(&object.by_name());
    }
}
