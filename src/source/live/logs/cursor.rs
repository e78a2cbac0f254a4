//! A position in one container's log that survives reconnecting.
//!
//! The log file only grows, and a replay comes in file order. So it is enough to find the last line
//! that was passed on, the anchor. Times alone cannot: they repeat, and can step back.

use chrono::TimeDelta;

use crate::{
    model::{Line, Lines, Time},
    text,
};

/// How far time may step back between two lines, as it does between stdout and stderr.
const MARGIN: TimeDelta = TimeDelta::seconds(1);

#[derive(Clone, Debug, Default)]
pub struct LogCursor {
    /// Where the first request began, for resuming a log that has had no line yet.
    pub initial_since: Option<Time>,
    pub first: Option<Time>,
    pub newest: Option<Time>,
    anchor_time: Option<Time>,
    /// The hashes of the last lines that share `anchor_time`. The anchor is the last of them.
    tied: Vec<u64>,
}

/// Skips the lines that the kubelet sends again after a reconnect.
pub enum ReplayFilter {
    /// Up to the anchor, which is the last of `repeats` lines with this time and hash.
    Anchor { time: Time, hash: u64, repeats: usize, newest: Time },
    /// Up to this time, since the anchor is known to be gone.
    After(Time),
}

#[derive(Debug, PartialEq, Eq)]
pub enum ResumePoint {
    NotYet,
    /// The new lines begin at this index.
    Found(usize),
    /// A line that was never seen came before the anchor: the file was rotated, or this is another instance.
    Missing,
}

impl LogCursor {
    pub fn commit(&mut self, lines: &Lines) {
        let Some(last) = lines.last() else { return };
        let tied = lines.iter().rev().take_while(|line| line.time == last.time).count();
        if tied < lines.len() || self.anchor_time != last.time {
            self.tied.clear();
        }
        self.tied.extend(lines.iter().skip(lines.len() - tied).map(hash));
        self.anchor_time = last.time;
        self.first = self.first.or(lines.get(0).time);
        self.newest = self.newest.max(lines.iter().filter_map(|line| line.time).max());
    }

    /// The `sinceTime` to resume with, or `None` before the first request.
    pub fn since(&self) -> Option<Time> {
        self.anchor_time.map(|time| time - MARGIN).or(self.initial_since)
    }

    pub fn replay_filter(&self) -> Option<ReplayFilter> {
        let (time, newest) = self.anchor_time.zip(self.newest)?;
        Some(match self.tied.last() {
            Some(&hash) => ReplayFilter::Anchor {
                time,
                hash,
                repeats: self.tied.iter().filter(|&&other| other == hash).count(),
                newest,
            },
            None => ReplayFilter::After(newest),
        })
    }

    pub fn forget_anchor(&mut self) {
        self.tied.clear();
    }
}

impl ReplayFilter {
    pub fn advance(&mut self, lines: &Lines) -> ResumePoint {
        for (index, line) in lines.iter().enumerate() {
            match self {
                Self::After(newest) if line.time > Some(*newest) => return ResumePoint::Found(index),
                Self::Anchor { newest, .. } if line.time > Some(*newest) => return ResumePoint::Missing,
                Self::Anchor { time, hash: wanted, repeats, .. }
                    if line.time == Some(*time) && hash(line) == *wanted =>
                {
                    *repeats -= 1;
                    if *repeats == 0 {
                        return ResumePoint::Found(index + 1);
                    }
                }
                _ => {}
            }
        }
        ResumePoint::NotYet
    }
}

fn hash(line: Line<'_>) -> u64 {
    text::stable_hash([line.text])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn lines(log: &[(i64, &'static str)]) -> Lines {
        log.iter().map(|&(millis, text)| Line { time: Time::from_timestamp_millis(millis), text }).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        /// Steps of zero give equal times, and with two texts, true repeats.
        #[test]
        fn any_cut_resumes_at_the_next_line(
            steps in prop::collection::vec((prop::sample::select(vec![0, 0, 1, 700]), prop::sample::select(vec!["a", "b"])), 1..40),
            cut: prop::sample::Index,
            batch in 1..5_usize,
        ) {
            let log: Vec<_> = steps.iter().scan(10_000, |time, (step, text)| { *time += step; Some((*time, *text)) }).collect();
            let seen = cut.index(log.len()) + 1;
            let mut cursor = LogCursor::default();
            for chunk in log[..seen].chunks(batch) {
                cursor.commit(&lines(chunk));
            }

            // The kubelet cuts sinceTime to whole seconds.
            let start = log.iter().position(|(time, _)| time / 1000 >= cursor.since().unwrap().timestamp()).unwrap();
            prop_assert_eq!(cursor.replay_filter().unwrap().advance(&lines(&log[start..])), ResumePoint::Found(seen - start));
        }
    }

    #[test]
    fn a_line_that_steps_back_in_time_is_not_lost() {
        let log = [(5000, "out"), (5002, "out"), (5001, "err"), (4999, "late")];
        let mut cursor = LogCursor::default();
        cursor.commit(&lines(&log[..3]));
        assert_eq!(cursor.replay_filter().unwrap().advance(&lines(&log)), ResumePoint::Found(3));
    }

    #[test]
    fn a_rotated_log_is_noticed_and_then_read_from_where_it_is_new() {
        let mut cursor = LogCursor::default();
        cursor.commit(&lines(&[(5000, "a")]));
        assert_eq!(cursor.replay_filter().unwrap().advance(&lines(&[(9000, "z")])), ResumePoint::Missing);
        cursor.forget_anchor();
        assert_eq!(cursor.replay_filter().unwrap().advance(&lines(&[(5000, "x"), (9000, "z")])), ResumePoint::Found(1));
    }
}
