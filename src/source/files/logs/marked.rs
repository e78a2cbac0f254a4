//! The logs that `kubectl cluster-info dump` writes between marker lines: in a file for each pod, or among the objects
//! on its standard output.

use std::{
    io::{self, BufRead, Cursor, Read},
    sync::LazyLock,
};

use regex::bytes::Regex;

use super::{
    content::{LogContent, LogFile},
    pod_logs::PodLogs,
    ranges::ReadRanges,
    run::LogRun,
};
use crate::{
    model::Gap,
    source::{
        files::store::{FileLocation, Spool, StoredFile},
        splitter::LINE_LIMIT,
        stamp::CriFlags,
    },
    static_regex, text,
};

struct Marker<'a> {
    is_start: bool,
    container: String,
    namespace: String,
    pod: String,
    /// If a log has no final newline, its marker shares the last line.
    before: &'a [u8],
}

impl<'a> Marker<'a> {
    fn find(line: &'a [u8]) -> Option<Self> {
        static MARKER: LazyLock<Regex> =
            static_regex!(r"==== (START|END) logs for container (\S+) of pod ([^\s/]+)/(\S+) ====\s*$");
        if !line.trim_ascii_end().ends_with(b"====") {
            return None;
        }
        let found = MARKER.captures(line)?;
        let word = |group: usize| text::clean(&String::from_utf8_lossy(&found[group])).into_owned();
        let before = &line[..found.get_match().start()];
        Some(Self { is_start: &found[1] == b"START", container: word(2), namespace: word(3), pod: word(4), before })
    }
}

pub(super) fn read(file: &StoredFile, logs: &PodLogs<'_>, ranges: &mut ReadRanges) {
    let mut current = None;
    let mut has_markers = false;
    logs.for_each_line(file, |line| {
        let Some(marker) = Marker::find(line) else {
            // Other tools write files of the same name, with no markers.
            if !has_markers && current.is_none() && !line.trim_ascii().is_empty() {
                current = logs.begin_run(logs.only_container(), &LogRun::Current, ranges);
            }
            if let Some(sender) = &mut current {
                sender.push(None, CriFlags::default(), line);
            }
            return;
        };
        has_markers = true;
        if let Some(mut sender) = current.take() {
            if !marker.before.is_empty() {
                sender.push(None, CriFlags::default(), marker.before);
            }
            sender.finish(ranges);
        }
        if marker.is_start {
            current = logs.begin_run(&marker.container, &LogRun::Current, ranges);
        }
    });
    if let Some(sender) = current {
        sender.finish(ranges);
        if has_markers {
            logs.send_gap(Gap::file(file.name.clone(), "it is cut short"));
        }
    }
}

/// Passes on the text of the objects, and puts each log that is among them into the spool.
pub struct LogExtractor<'a, R> {
    input: R,
    spool: &'a Spool,
    name: &'a str,
    line: Cursor<Vec<u8>>,
    /// Each with its namespace and its pod.
    pub logs: Vec<(String, String, LogFile)>,
}

impl<'a, R: BufRead> LogExtractor<'a, R> {
    pub fn new(input: R, spool: &'a Spool, name: &'a str) -> Self {
        Self { input, spool, name, line: Cursor::default(), logs: Vec::new() }
    }

    fn extract(&mut self, Marker { container, namespace, pod, .. }: Marker<'_>) -> io::Result<()> {
        let mut section = Section { input: &mut self.input, line: Cursor::default(), has_ended: false };
        let (slots, outcome) = self.spool.put_all(&mut section);
        let size = slots.iter().map(|slot| slot.size as u64).sum();
        let file = StoredFile { name: self.name.to_owned(), size, location: FileLocation::Spooled(slots) };
        self.logs.push((
            namespace,
            pod,
            LogFile { content: LogContent::Run { container, run: LogRun::Current }, file },
        ));
        outcome
    }
}

impl<R: BufRead> Read for LogExtractor<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.line.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let line = next_line(&mut self.input)?;
            match Marker::find(&line) {
                Some(marker) if marker.is_start && marker.before.is_empty() => self.extract(marker)?,
                _ if line.is_empty() => return Ok(0),
                _ => self.line = Cursor::new(line),
            }
        }
    }
}

/// The text up to the next end marker.
struct Section<'a, R> {
    input: &'a mut R,
    line: Cursor<Vec<u8>>,
    has_ended: bool,
}

impl<R: BufRead> Read for Section<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.line.read(buffer)?;
        if length > 0 || buffer.is_empty() || self.has_ended {
            return Ok(length);
        }
        let mut line = next_line(self.input)?;
        if line.is_empty() {
            return Err(io::Error::other("it is cut short"));
        }
        if let Some(end) = Marker::find(&line).filter(|marker| !marker.is_start).map(|marker| marker.before.len()) {
            line.truncate(end);
            self.has_ended = true;
        }
        self.line = Cursor::new(line);
        self.line.read(buffer)
    }
}

/// Empty at the end. An over-long line comes in pieces.
fn next_line(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    input.take(LINE_LIMIT as u64).read_until(b'\n', &mut line)?;
    Ok(line)
}
