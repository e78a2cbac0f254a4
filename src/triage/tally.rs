//! How often one cause was seen in one container's log.

use std::collections::VecDeque;

use chrono::TimeDelta;

use super::Thresholds;
use crate::{
    analysis::{Cause, LogMatch, signature::Category},
    model::{Name, Time},
    text,
};

#[derive(Clone, Debug)]
pub struct Tally {
    pub key: u64,
    pub count: u64,
    pub first_time: Option<Time>,
    pub last: LogMatch,
    /// The run that `last` is from.
    pub instance: Name,
    /// When it last came often enough to matter. Lines with no time all count as one moment.
    pub frequent_at: Option<Time>,
    /// Sightings for each second of the latest window.
    recent: VecDeque<(i64, u32)>,
    pub recent_count: u32,
}

impl Tally {
    pub fn key_of(cause: &Cause) -> u64 {
        match cause {
            Cause::Crash(crash, _) => crash.fingerprint,
            Cause::Signature(hit) => text::stable_hash(hit.identity()),
            Cause::Pattern(pattern) => text::stable_hash(["pattern", pattern]),
        }
    }

    pub fn new(sighting: LogMatch, instance: &Name, thresholds: &Thresholds) -> Self {
        let mut tally = Self {
            key: Self::key_of(&sighting.cause),
            count: 0,
            first_time: sighting.time,
            last: sighting,
            instance: instance.clone(),
            frequent_at: None,
            recent: VecDeque::new(),
            recent_count: 0,
        };
        tally.count_at(tally.last.time, thresholds);
        tally
    }

    pub fn add(&mut self, sighting: LogMatch, instance: &Name, thresholds: &Thresholds) {
        self.count_at(sighting.time, thresholds);
        self.first_time = self.first_time.min(sighting.time);
        if sighting.time >= self.last.time {
            (self.last, self.instance) = (sighting, instance.clone());
        }
    }

    fn count_at(&mut self, time: Option<Time>, thresholds: &Thresholds) {
        let (needed, window) = rate_that_matters(&self.last.cause, thresholds);
        let time = time.unwrap_or(Time::UNIX_EPOCH);
        let second = time.timestamp();
        self.count += 1;
        self.recent_count = self.recent_count.saturating_add(1);
        match self.recent.back_mut() {
            // A log viewer lists the newest line first, so time may run either way.
            Some((latest, count)) if *latest == second => *count = count.saturating_add(1),
            _ => self.recent.push_back((second, 1)),
        }
        let room = usize::try_from(window.num_seconds()).unwrap_or(0).min(3600) + 1;
        while let Some(&(oldest, count)) = self.recent.front()
            && ((second - oldest).abs() > window.num_seconds() || self.recent.len() > room)
        {
            self.recent.pop_front();
            self.recent_count = self.recent_count.saturating_sub(count);
        }
        if self.recent_count >= needed {
            self.frequent_at = self.frequent_at.max(Some(time));
        }
    }

    /// What is dropped last when there is no more room.
    pub fn worth(&self) -> impl Ord + use<> {
        (self.rank(), self.frequent_at.is_some(), self.last.time, self.count)
    }

    pub fn rank(&self) -> u8 {
        match &self.last.cause {
            Cause::Signature(hit) if hit.primary().kind == Category::Noise => 0,
            Cause::Pattern(_) => 0,
            Cause::Signature(_) => 1,
            Cause::Crash(..) => 2,
        }
    }

    pub fn memory(&self) -> usize {
        let cause = match &self.last.cause {
            Cause::Crash(crash, _) => {
                let frames = crash.threads.iter().flat_map(|thread| &thread.frames);
                frames.map(|frame| size_of_val(frame) + frame.function.len() + frame.location.len()).sum()
            }
            Cause::Signature(_) => 256,
            Cause::Pattern(pattern) => pattern.len(),
        };
        size_of::<Self>() + self.last.line.len() + self.recent.capacity() * size_of::<(i64, u32)>() + cause
    }
}

/// How many sightings, within how long, are more than a stray line.
pub fn rate_that_matters(cause: &Cause, thresholds: &Thresholds) -> (u32, TimeDelta) {
    match cause {
        Cause::Crash(..) => (1, thresholds.rate_window),
        Cause::Pattern(_) => (thresholds.unknown_error_count, thresholds.rate_window),
        Cause::Signature(hit) => {
            let signature = hit.primary();
            let usual = if signature.kind == Category::Bug { 1 } else { thresholds.signature_count };
            let within = signature.within.and_then(|within| TimeDelta::from_std(within).ok());
            (signature.count.unwrap_or(usual), within.unwrap_or(thresholds.rate_window))
        }
    }
}
