//! Cuts a YAML list at the lines that begin its items, and parses each item by itself.

use std::{
    borrow::Cow,
    io::{self, BufRead},
    sync::LazyLock,
};

use regex::Regex;
use serde_json::Value;
use serde_saphyr::{Error, ExternalMessageSource, granit_parser::ErrorKind};

use super::{
    collector::{Collector, OBJECT_LIMIT, TOO_LARGE},
    printed,
};
use crate::{source::files::limits, static_regex};

pub const TOO_COMPLEX: &str =
    "its YAML is past the limits of 100 levels of nesting, 10,000 aliases or 1,000,000 values in an object";

/// Most objects are smaller.
const USUAL_SIZE: usize = 16 << 10;
const REDACTED: &str = "***HIDDEN***";

/// Tells from the text of an item or a document that it is not worth parsing.
pub type SkipTest = fn(&str) -> bool;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    OutsideItems,
    /// Just after `items:`.
    BeforeFirstItem,
    InItems {
        indent: usize,
    },
}

/// `input` must have whole lines in its buffer.
pub fn read(mut input: impl BufRead, can_skip: SkipTest, collector: &mut Collector<'_>) -> io::Result<()> {
    let (item, document) = Default::default();
    let mut cutter =
        Cutter { collector, can_skip, item, document, position: Position::OutsideItems, number: 0, first_error: None };
    let ending = loop {
        let lines = match input.fill_buf() {
            Ok([]) => break Ok(()),
            Ok(lines) => lines,
            Err(error) => break Err(error),
        };
        let length = lines.len();
        // Checking first is much faster than the lossy conversion.
        let text = str::from_utf8(lines).map_or_else(|_| String::from_utf8_lossy(lines), Cow::Borrowed);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1).chain([text.len()]) {
            if start < end {
                cutter.add_line(&text[start..end])?;
            }
            start = end;
        }
        input.consume(length);
    };
    cutter.add_line("---")?;
    ending.and(cutter.first_error.map_or(Ok(()), Err))
}

struct Cutter<'a, 'c> {
    collector: &'a mut Collector<'c>,
    can_skip: SkipTest,
    item: Fragment,
    /// All of the document but its items.
    document: Fragment,
    position: Position,
    number: usize,
    first_error: Option<io::Error>,
}

impl Cutter<'_, '_> {
    /// Fails only if a limit is passed.
    fn add_line(&mut self, line: &str) -> io::Result<()> {
        self.number += 1;
        let indent = line.bytes().take_while(|&byte| byte == b' ').count();
        match self.position {
            Position::OutsideItems if indent > 0 => return self.document.push(line, self.number),
            Position::InItems { indent: of_items } if indent > of_items => return self.item.push(line, self.number),
            _ => {}
        }
        let content = line.trim();
        let ends_document = indent == 0 && (content == "---" || content.starts_with("--- #") || content == "...");
        let begins_item = (content == "-" || content.starts_with("- "))
            && (self.position == Position::BeforeFirstItem || self.position == Position::InItems { indent });
        let ends_items =
            ends_document || indent == 0 && !begins_item && !content.is_empty() && !content.starts_with('#');
        // A later item may refer to an anchor, so from the first anchor on the items are parsed together.
        if ends_items || begins_item && !self.item.has_anchor() {
            self.end_item()?;
        }
        if begins_item {
            self.position = Position::InItems { indent };
        } else if ends_items {
            self.position = Position::OutsideItems;
        }
        if ends_document {
            self.end_document()
        } else if self.position == Position::OutsideItems {
            if indent == 0 && content == "items:" {
                self.position = Position::BeforeFirstItem;
            }
            self.document.push(line, self.number)
        } else {
            self.item.push(line, self.number)
        }
    }

    fn end_item(&mut self) -> io::Result<()> {
        let mut item = std::mem::take(&mut self.item);
        // With an anchor it may hold several items, which must not be skipped for the sake of one.
        if item.text.trim().is_empty() || !item.has_anchor() && (self.can_skip)(&item.text) {
            return Ok(());
        }
        if let Some(json) = printed::item_to_json(&item.text) {
            self.collector.add_json(json);
            return Ok(());
        }
        let added = item.parse().map(|items| self.collector.add(items));
        self.note(added)
    }

    fn end_document(&mut self) -> io::Result<()> {
        let document = std::mem::take(&mut self.document);
        if document.text.trim().is_empty() || (self.can_skip)(&document.text) {
            return Ok(());
        }
        if let Some(json) = printed::to_json(&document.text).filter(|json| json.contains(r#""kind":"#)) {
            self.collector.add_json(json);
            return Ok(());
        }
        let added = document.parse().and_then(|document| add_document(document, self.collector));
        self.note(added)
    }

    /// Damage costs only the fragment that it is in.
    fn note(&mut self, outcome: io::Result<()>) -> io::Result<()> {
        match outcome {
            Err(error) if limits::is_exceeded(&error) => return Err(error),
            Err(error) if self.first_error.is_none() => self.first_error = Some(error),
            _ => {}
        }
        Ok(())
    }
}

fn add_document(document: Value, collector: &mut Collector<'_>) -> io::Result<()> {
    let lacks_end = document.get("items").is_some() && document.get("kind").is_none();
    collector.add(document);
    if lacks_end { Err(io::Error::other("it seems cut short, since its list names no kind")) } else { Ok(()) }
}

/// Lines that are parsed together.
#[derive(Default)]
struct Fragment {
    text: String,
    first_line: usize,
    has_anchor: bool,
    /// How much of the text has been searched for one.
    searched: usize,
}

impl Fragment {
    fn push(&mut self, line: &str, number: usize) -> io::Result<()> {
        if self.text.is_empty() {
            self.first_line = number;
            self.text.reserve(USUAL_SIZE);
        }
        self.text.push_str(line);
        if self.text.len() >= OBJECT_LIMIT { Err(limits::exceeded(TOO_LARGE)) } else { Ok(()) }
    }

    fn has_anchor(&mut self) -> bool {
        static ANCHOR: LazyLock<Regex> = static_regex!(r"(?m)[:-] &\w+(?: \[\]| \{\})?$");
        let new = &self.text[std::mem::replace(&mut self.searched, self.text.len())..];
        self.has_anchor = self.has_anchor || new.contains('&') && ANCHOR.is_match(new);
        self.has_anchor
    }

    fn parse(self) -> io::Result<Value> {
        parse(self.text, self.first_line)
    }
}

pub(super) fn parse(text: String, first_line: usize) -> io::Result<Value> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: 100, max_aliases: 10_000, max_nodes: 1_000_000, max_events: 2_000_000, enforce_alias_anchor_ratio: false,
        },
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
        non_finite_float_policy: serde_saphyr::options::NonFiniteFloatPolicy::AsString,
        // A snippet would quote the file, credentials and all.
        with_snippet: false,
    };
    // A support bundle puts this in place of an address without quoting it, and to YAML a star begins an alias.
    let text = if text.contains(REDACTED) { text.replace(REDACTED, "(hidden)") } else { text };
    serde_saphyr::from_str_with_options(&text, options).map_err(|error| to_io_error(&error, first_line))
}

fn to_io_error(error: &Error, first_line: usize) -> io::Error {
    if is_past_limit(error) {
        return limits::exceeded(TOO_COMPLEX);
    }
    let line = error.location().and_then(|at| usize::try_from(at.line()).ok()).unwrap_or(1) + first_line - 1;
    // The parser's own line number counts from the start of the fragment.
    let message = error.to_string();
    let problem = message.split(" at line ").next().unwrap_or_default();
    io::Error::other(format!("its YAML is broken near line {line}: {problem}"))
}

fn is_past_limit(error: &Error) -> bool {
    match error {
        Error::Budget { .. }
        | Error::AliasReplayCounterOverflow { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasExpansionLimitExceeded { .. }
        | Error::AliasReplayStackDepthExceeded { .. } => true,
        Error::AliasError { error, .. } => is_past_limit(error),
        Error::ExternalMessage { source, .. } => {
            matches!(&**source, ExternalMessageSource::Parser(cause) if matches!(cause.kind(), ErrorKind::RecursionLimitExceeded))
        }
        _ => false,
    }
}
