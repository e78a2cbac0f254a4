//! When a cluster was captured.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;

use crate::model::Time;

/// A timestamp this long before the last one is from an earlier capture into the same folder.
const LONGEST_CAPTURE: TimeDelta = TimeDelta::hours(6);
const DAY: i64 = 24 * 60 * 60;
/// If one in this many objects is later than the cluster's pulse, it is the pulse that is out of date.
const MANY: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CaptureTime {
    pub began: Time,
    pub ended: Time,
}

#[derive(Clone, Default)]
pub struct Clock {
    /// When the capture began and ended, by its own account.
    stated: BTreeSet<Time>,
    /// The latest times of the objects and logs. They set the clock if the capture states none.
    days: BTreeMap<i64, Day>,
}

#[derive(Clone, Default)]
struct Day {
    latest: Option<Time>,
    times: usize,
    pulses: usize,
}

impl Clock {
    pub fn state(&mut self, times: Vec<Time>) {
        self.stated.extend(times.into_iter().filter(|time| time.timestamp_nanos_opt().is_some()));
    }

    /// A pulse is a time that is never old in a running cluster: a heartbeat, or that of an event, which expires.
    pub fn observe(&mut self, time: Time, is_pulse: bool) {
        let day = self.days.entry(time.timestamp().div_euclid(DAY)).or_default();
        day.latest = day.latest.max(Some(time));
        day.times += 1;
        day.pulses += usize::from(is_pulse);
    }

    pub fn capture_time(&self) -> Option<CaptureTime> {
        let ended = self.stated.last().copied().or_else(|| self.days.last_key_value()?.1.latest)?;
        let earliest = ended.checked_sub_signed(LONGEST_CAPTURE).unwrap_or(ended);
        Some(CaptureTime { began: self.stated.range(earliest..).next().copied().unwrap_or(ended), ended })
    }

    /// Forgets a few times that are days after the pulse. They come from a wrong clock, or from another capture.
    pub fn drop_strays(&mut self) {
        let Some(first_stray) = self.day_of_pulse().map(|day| day + 2) else { return };
        let strays: usize = self.days.range(first_stray..).map(|(_, day)| day.times).sum();
        if strays * MANY < self.days.values().map(|day| day.times).sum() {
            self.days.retain(|day, _| *day < first_stray);
        }
    }

    /// The latest day on or after which a good part of the pulses lie, so that a stray one does not count.
    fn day_of_pulse(&self) -> Option<i64> {
        let all: usize = self.days.values().map(|day| day.pulses).sum();
        let mut seen = 0;
        for (number, day) in self.days.iter().rev() {
            seen += day.pulses;
            if seen > 0 && seen * MANY >= all {
                return Some(*number);
            }
        }
        None
    }
}
