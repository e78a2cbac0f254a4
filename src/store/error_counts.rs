//! How many errors were logged over time, for the histogram.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::Time;

const STEP_SECONDS: i64 = 10;
/// A day's worth.
const STEP_LIMIT: usize = 8640;

#[derive(Default, Serialize, Deserialize)]
pub struct ErrorCounts(BTreeMap<i64, u32>);

impl ErrorCounts {
    /// The start of each step and its count, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (Time, u32)> {
        self.0.iter().filter_map(|(step, count)| Some((Time::from_timestamp(step * STEP_SECONDS, 0)?, *count)))
    }

    pub fn add(&mut self, time: Time) {
        let count = self.0.entry(time.timestamp().div_euclid(STEP_SECONDS)).or_default();
        *count = count.saturating_add(1);
        if self.0.len() > STEP_LIMIT {
            self.0.pop_first();
        }
    }
}
