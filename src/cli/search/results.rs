//! Prints what a search finds, as lines, names or counts.

use std::{
    collections::HashMap,
    io::{self, Stdout, Write},
};

use anstream::AutoStream;
use indicatif::ProgressBar;
use regex::Regex;

use crate::{
    cli::args::{Args, SearchArgs},
    model::{FoundLine, SearchQuery, StreamRef},
    report::{self, matches::Printer},
    store::Store,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Lines,
    LinesWithContext,
    Names,
    Counts,
}

pub struct Results {
    printer: Printer,
    detail: Detail,
    counts: HashMap<StreamRef, usize>,
    /// The log and the number of the line that was printed last.
    last: Option<(StreamRef, u64)>,
    unwritten: Vec<u8>,
    stdout: AutoStream<Stdout>,
}

impl Results {
    pub fn new(args: &Args, search: &SearchArgs, query: &SearchQuery, regex: &Regex) -> Self {
        let detail = if search.count {
            Detail::Counts
        } else if search.files_with_matches {
            Detail::Names
        } else if query.before + query.after > 0 {
            Detail::LinesWithContext
        } else {
            Detail::Lines
        };
        Self {
            printer: Printer {
                format: search.output,
                regex: regex.clone(),
                timestamps: search.timestamps,
                line_numbers: search.line_number,
            },
            detail,
            counts: HashMap::new(),
            last: None,
            unwritten: Vec::new(),
            stdout: AutoStream::new(io::stdout(), args.settings.color.into()),
        }
    }

    pub fn has_matches(&self) -> bool {
        !self.counts.is_empty()
    }

    pub fn add(&mut self, store: &Store, stream: &StreamRef, lines: &[FoundLine]) {
        let matches = lines.iter().filter(|line| line.is_match).count();
        let is_first = matches > 0 && !self.counts.contains_key(stream);
        if matches > 0 {
            *self.counts.entry(stream.clone()).or_default() += matches;
        }
        match self.detail {
            Detail::Lines => self.printer.lines(&mut self.unwritten, store, stream, lines),
            Detail::LinesWithContext => {
                for run in lines.chunk_by(|a, b| a.number + 1 == b.number) {
                    let before = self.last.replace((stream.clone(), run[run.len() - 1].number));
                    if before.is_some_and(|(log, number)| log != *stream || number + 1 != run[0].number) {
                        self.printer.separator(&mut self.unwritten);
                    }
                    self.printer.lines(&mut self.unwritten, store, stream, run);
                }
            }
            Detail::Names if is_first => self.printer.log(&mut self.unwritten, store, stream, None),
            Detail::Names | Detail::Counts => {}
        }
    }

    pub fn finish(&mut self, store: &Store) {
        let mut counts: Vec<_> = self.counts.iter().filter(|_| self.detail == Detail::Counts).collect();
        counts.sort_by_cached_key(|(stream, _)| (report::log_name(store, stream), &stream.instance));
        for (stream, count) in counts {
            self.printer.log(&mut self.unwritten, store, stream, Some(*count));
        }
    }

    /// The bar is taken off the terminal meanwhile.
    pub fn flush(&mut self, progress: &ProgressBar) -> io::Result<()> {
        if self.unwritten.is_empty() {
            return Ok(());
        }
        progress.suspend(|| self.stdout.write_all(&std::mem::take(&mut self.unwritten)))
    }
}
