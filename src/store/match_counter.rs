//! How often one cause was seen in one container's log.

use std::collections::VecDeque;

use chrono::TimeDelta;

use crate::{
    analysis::{Cause, LogMatch, signature::Category},
    model::{Name, Time},
    text,
    thresholds::Thresholds,
};

/// In seconds.
const BURST: i64 = 60;

#[derive(Clone, Debug)]
pub struct MatchCounter {
    pub key: u64,
    pub count: u64,
    pub first_time: Option<Time>,
    pub last: LogMatch,
    /// The run that `last` is from.
    pub instance: Name,
    /// When it last came often enough to matter. Lines with no time all count as simultaneous.
    pub frequent_at: Option<Time>,
    /// Matches for each second of the latest window.
    pub(super) recent: VecDeque<(i64, u32)>,
    pub recent_count: u32,
}

impl MatchCounter {
    pub fn key_of(cause: &Cause) -> u64 {
        match cause {
            Cause::Crash(crash, _) => crash.fingerprint,
            Cause::Signature(hit) => text::stable_hash(hit.identity()),
            Cause::Pattern(pattern) => text::stable_hash(["pattern", pattern]),
        }
    }

    pub fn new(found: LogMatch, instance: &Name, thresholds: &Thresholds) -> Self {
        let mut counter = Self {
            key: Self::key_of(&found.cause),
            count: 0,
            first_time: found.time,
            last: found,
            instance: instance.clone(),
            frequent_at: None,
            recent: VecDeque::new(),
            recent_count: 0,
        };
        counter.count_at(counter.last.time, thresholds);
        counter
    }

    pub fn add(&mut self, found: LogMatch, instance: &Name, thresholds: &Thresholds) {
        self.count_at(found.time, thresholds);
        self.first_time = self.first_time.min(found.time);
        if found.time >= self.last.time {
            self.last = found;
            self.instance = instance.clone();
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

    /// Between two of its latest matches. `None` if it came only once, or comes in bursts that are far apart.
    pub fn longest_pause(&self) -> Option<TimeDelta> {
        let seconds = || self.recent.iter().map(|(second, _)| *second);
        let longest = seconds().zip(seconds().skip(1)).map(|(earlier, later)| (later - earlier).abs()).max()?;
        let is_one_of_bursts = self.count > self.recent_count.into() && seconds().max()? - seconds().min()? < BURST;
        if is_one_of_bursts { None } else { TimeDelta::try_seconds(longest) }
    }

    /// When there is no more room, the counter with the lowest is dropped first.
    pub fn priority(&self) -> impl Ord + use<> {
        (self.is_telling(), self.evidence_rank(), self.frequent_at.is_some(), self.last.time, self.count)
    }

    /// Whether a loud finding could rest on it.
    pub fn is_telling(&self) -> bool {
        match &self.last.cause {
            Cause::Crash(..) => true,
            Cause::Signature(hit) => !hit.is_noise() && (self.frequent_at.is_some() || hit.primary().halts),
            Cause::Pattern(_) => self.frequent_at.is_some(),
        }
    }

    /// Zero for noise and unknown errors, which are not evidence by themselves. Crashes rank highest.
    pub fn evidence_rank(&self) -> u8 {
        match &self.last.cause {
            Cause::Signature(hit) if hit.is_noise() => 0,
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

/// How many matches, within how long, are more than an isolated line.
pub fn rate_that_matters(cause: &Cause, thresholds: &Thresholds) -> (u32, TimeDelta) {
    match cause {
        Cause::Crash(..) => (1, thresholds.rate_window),
        Cause::Pattern(_) => (thresholds.unknown_error_count, thresholds.rate_window),
        Cause::Signature(hit) => {
            let signature = hit.primary();
            let usual = if signature.category == Category::Bug { 1 } else { thresholds.signature_count };
            let within = signature.within.and_then(|within| TimeDelta::from_std(within).ok());
            (signature.count.unwrap_or(usual), within.unwrap_or(thresholds.rate_window))
        }
    }
}
