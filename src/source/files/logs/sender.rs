//! Sends the lines of one run of a container in batches, without those that an earlier file had.

use super::{
    ranges::{ReadRanges, TimeRange},
    written_time::WrittenTimes,
};
use crate::{
    model::{Lines, LogEvent, Observation, StreamRef, Time},
    source::{
        files::shared::SharedState,
        splitter::{Joiner, READ_SIZE},
        stamp::CriFlags,
    },
};

/// What the tools and the kubelet write in place of a log that they could not get.
const FETCH_ERRORS: [&str; 3] =
    ["Request log error: ", "unable to retrieve container logs for ", "failed to try resolving symlinks in path "];

pub struct LineSender<'a> {
    shared: &'a SharedState,
    stream: StreamRef,
    is_current_run: bool,
    joiner: Joiner,
    already_read: Vec<TimeRange>,
    range: Option<TimeRange>,
    /// Lines up to this time were in an earlier file.
    duplicates_until: Option<Time>,
    seen: Seen,
    /// For a log with no stamps.
    pub(super) written_times: Option<WrittenTimes>,
}

#[derive(PartialEq, Eq)]
enum Seen {
    Nothing,
    FetchError,
    Lines,
}

impl<'a> LineSender<'a> {
    pub(super) fn new(shared: &'a SharedState, stream: StreamRef, is_current_run: bool, ranges: &ReadRanges) -> Self {
        Self {
            already_read: ranges.of_run(&stream.container.name, &stream.instance).to_vec(),
            shared,
            stream,
            is_current_run,
            joiner: Joiner::default(),
            range: None,
            duplicates_until: None,
            seen: Seen::Nothing,
            written_times: None,
        }
    }

    pub fn push(&mut self, time: Option<Time>, cri: CriFlags, line: &[u8]) {
        if self.seen != Seen::Lines
            && time.is_none()
            && FETCH_ERRORS.iter().any(|error| line.starts_with(error.as_bytes()))
        {
            self.seen = Seen::FetchError;
            return;
        }
        self.seen = Seen::Lines;
        if let Some(time) = time {
            if let Some(range) = &mut self.range {
                *range = *range.start()..=time.max(*range.end());
            } else {
                self.range = Some(time..=time);
                self.duplicates_until = self.end_of_overlap(time);
            }
            if Some(time) <= self.duplicates_until {
                return;
            }
        } else if let Some(written) = &mut self.written_times
            && self.range.is_none()
            && !line.first().is_some_and(u8::is_ascii_whitespace)
        {
            // A panic has no time, and may come hours after the last line that has one.
            self.joiner.last_time = written.read(line);
        }
        self.joiner.push(time, cri, line);
        if self.joiner.lines.text().len() >= READ_SIZE {
            self.flush(Lines::with_capacity(READ_SIZE + 1024));
        }
    }

    /// A file that begins just where another ended continues it, and is no duplicate.
    fn end_of_overlap(&self, first: Time) -> Option<Time> {
        let overlaps = |range: &&TimeRange| first == *range.start() || (*range.start()..*range.end()).contains(&first);
        self.already_read.iter().filter(overlaps).map(|range| *range.end()).max()
    }

    fn flush(&mut self, next: Lines) {
        let lines = std::mem::replace(&mut self.joiner.lines, next);
        if !lines.is_empty() {
            self.shared.send(Observation::Log(self.stream.clone(), LogEvent::Lines(lines)));
        }
    }

    pub fn finish(mut self, ranges: &mut ReadRanges) {
        self.joiner.finish();
        self.flush(Lines::default());
        let StreamRef { container, instance } = self.stream;
        match self.seen {
            Seen::Lines => ranges.add_run(container.name, instance, self.range),
            // An empty current log is that of a quiet container. Any other empty file may be a failed request.
            Seen::Nothing if self.is_current_run => ranges.add_container(container.name),
            Seen::Nothing | Seen::FetchError => {}
        }
    }
}
