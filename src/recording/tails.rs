//! Redacts each log as it is recorded, and keeps its last lines for the next checkpoint.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::{
    model::{Lines, LogEvent, ObjectRef, Observation, StreamRef, Time},
    redact::{Redaction, Redactor},
};

/// For all logs together, in bytes. Each may keep `LEAST_PER_LOG` even beyond that.
const TOTAL: usize = 3 << 20;
const LEAST_PER_LOG: usize = 2 << 10;

#[derive(Default)]
pub struct Tails {
    logs: HashMap<StreamRef, Tail>,
    serials: u64,
    /// Bytes added since the last trim.
    added: usize,
}

#[derive(Default)]
struct Tail {
    /// Runs are shown in the order in which they were first seen.
    serial: u64,
    redactor: Redactor,
    batches: VecDeque<Lines>,
    size: usize,
    skipped: usize,
    last_break: Option<(Time, String)>,
}

impl Tails {
    /// Returns the event as it is to be recorded.
    pub fn observe(&mut self, stream: &StreamRef, event: LogEvent, redaction: Redaction) -> LogEvent {
        self.serials += 1;
        let tail = self.logs.entry(stream.clone()).or_insert_with(|| Tail { serial: self.serials, ..Tail::default() });
        match event {
            LogEvent::Lines(mut lines) => {
                if redaction == Redaction::On {
                    let mut redacted = Lines::with_capacity(lines.text().len());
                    for line in lines.iter() {
                        redacted.push(line.time, tail.redactor.line(line.text).as_bytes());
                    }
                    lines = redacted;
                }
                tail.size += lines.text().len();
                tail.batches.push_back(lines.clone());
                self.added += lines.text().len();
                if self.added > TOTAL {
                    self.trim();
                }
                LogEvent::Lines(lines)
            }
            LogEvent::Break(time, why) => {
                tail.last_break = Some((time, why.clone()));
                LogEvent::Break(time, why)
            }
            other => other,
        }
    }

    /// The end of each log of these pods. The logs of other pods are forgotten.
    pub fn of(&mut self, pods: &HashSet<&ObjectRef>) -> Vec<Observation> {
        self.logs.retain(|stream, _| pods.contains(&stream.container.pod));
        self.trim();
        let mut logs: Vec<_> = self.logs.iter().collect();
        logs.sort_by_key(|(_, tail)| tail.serial);
        let mut all = Vec::new();
        for (stream, tail) in logs {
            all.extend(tail.events().into_iter().map(|event| Observation::Log(stream.clone(), event)));
        }
        all
    }

    /// Shortens the longest logs, so that a quiet one keeps its lines beside a flood.
    fn trim(&mut self) {
        self.added = 0;
        let mut share = TOTAL;
        while share > LEAST_PER_LOG && self.logs.values().map(|tail| tail.size.min(share)).sum::<usize>() > TOTAL {
            share = share / 4 * 3;
        }
        for tail in self.logs.values_mut() {
            tail.trim_to(share.max(LEAST_PER_LOG));
        }
    }
}

impl Tail {
    fn trim_to(&mut self, limit: usize) {
        while self.size > limit
            && let Some(oldest) = self.batches.pop_front()
        {
            self.size -= oldest.text().len();
            let fitting = oldest.iter().rev().take_while(|line| {
                let fits = self.size + line.text.len() < limit;
                self.size += if fits { line.text.len() + 1 } else { 0 };
                fits
            });
            let cut = oldest.len() - fitting.count();
            self.skipped += cut;
            if cut < oldest.len() {
                self.batches.push_front(oldest.iter().skip(cut).collect());
            }
        }
    }

    fn events(&self) -> Vec<LogEvent> {
        let lines = || self.batches.iter().flat_map(Lines::iter);
        let is_before_break = |time: Option<Time>| self.last_break.as_ref().is_some_and(|(at, _)| time <= Some(*at));
        let before = lines().take_while(|line| is_before_break(line.time)).count();
        let mut events = vec![LogEvent::Skipped(self.skipped), LogEvent::Lines(lines().take(before).collect())];
        events.extend(self.last_break.clone().map(|(time, why)| LogEvent::Break(time, why)));
        events.push(LogEvent::Lines(lines().skip(before).collect()));
        events.retain(|event| match event {
            LogEvent::Skipped(count) => *count > 0,
            LogEvent::Lines(lines) => !lines.is_empty(),
            _ => true,
        });
        events
    }
}
