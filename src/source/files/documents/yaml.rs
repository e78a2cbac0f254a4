//! Cuts a YAML list at the lines that begin its items, and parses each item by itself.

use std::{
    io::{self, BufRead, Read},
    sync::LazyLock,
};

use regex::Regex;
use serde_json::Value;
use serde_saphyr::{Error, ExternalMessageSource, granit_parser::ErrorKind};

use super::collector::{Collector, OBJECT_LIMIT, TOO_LARGE};
use crate::{source::files::limits, static_regex};

pub const TOO_COMPLEX: &str =
    "its YAML is past the limits of 100 levels of nesting, 10,000 aliases or 1,000,000 values in an object";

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

pub fn read(mut input: impl BufRead, can_skip: SkipTest, collector: &mut Collector<'_>) -> io::Result<()> {
    static ANCHOR: LazyLock<Regex> = static_regex!(r"(?m)[:-] &\w+(?: \[\]| \{\})?$");
    let mut item = Fragment::default();
    // All of the document but its items.
    let mut document = Fragment::default();
    let mut position = Position::OutsideItems;
    let mut outcome = Ok(());
    for number in 1.. {
        let mut bytes = Vec::new();
        let read = input.by_ref().take(OBJECT_LIMIT as u64).read_until(b'\n', &mut bytes);
        let line = String::from_utf8_lossy(&bytes);
        let content = line.trim();
        let indent = line.len() - line.trim_start_matches(' ').len();
        let is_last = !matches!(read, Ok(1..));
        let ends_document =
            is_last || indent == 0 && (content == "---" || content.starts_with("--- #") || content == "...");
        let begins_item = (content == "-" || content.starts_with("- "))
            && (position == Position::BeforeFirstItem || position == Position::InItems { indent });
        let ends_items =
            ends_document || indent == 0 && !begins_item && !content.is_empty() && !content.starts_with('#');
        // A later item may refer to an anchor, so from the first anchor on the items are parsed together.
        if ends_items || begins_item && !item.has_anchor {
            let parsed = std::mem::take(&mut item).parse(can_skip);
            outcome = outcome.and(parsed.map(|items| collector.add(items)));
        }
        if begins_item {
            position = Position::InItems { indent };
        } else if ends_items {
            position = Position::OutsideItems;
        }
        if ends_document {
            let parsed = std::mem::take(&mut document).parse(can_skip);
            let added = parsed.and_then(|document| add_document(document, collector));
            outcome = read.and(outcome).and(added);
        } else if position == Position::OutsideItems {
            document.push(&line, number)?;
            if indent == 0 && content == "items:" {
                position = Position::BeforeFirstItem;
            }
        } else {
            item.has_anchor |= line.contains('&') && ANCHOR.is_match(&line);
            item.push(&line, number)?;
        }
        if is_last || outcome.as_ref().is_err_and(limits::is_exceeded) {
            break;
        }
    }
    outcome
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
}

impl Fragment {
    fn push(&mut self, line: &str, number: usize) -> io::Result<()> {
        if self.text.is_empty() {
            self.first_line = number;
        }
        self.text.push_str(line);
        if self.text.len() >= OBJECT_LIMIT { Err(limits::exceeded(TOO_LARGE)) } else { Ok(()) }
    }

    fn parse(self, can_skip: SkipTest) -> io::Result<Value> {
        let Self { text, first_line, has_anchor } = self;
        // With an anchor it may hold several items, which must not be skipped for the sake of one.
        if text.trim().is_empty() || !has_anchor && can_skip(&text) {
            return Ok(Value::Null);
        }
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
