//! The part of a log that a report quotes for a finding.

use std::collections::BTreeSet;

use crate::{
    diagnosis::{Finding, Source},
    model::Time,
    store::{Store, Stream},
};

/// Around the line that a finding quotes.
const LINES_BEFORE: usize = 10;
const LINES_AFTER: usize = 15;

/// The lines around its evidence. Where those are no longer held, the evidence alone.
pub fn of(store: &Store, finding: &Finding) -> Option<String> {
    let evidence =
        finding.evidence.iter().filter(|evidence| matches!(evidence.source, Source::Log | Source::PreviousLog));
    let quotes: Vec<_> = evidence.map(|evidence| (evidence.time, evidence.text.as_str())).collect();
    let lines = match stream_of(store, finding).and_then(|stream| around(stream, &quotes)) {
        Some(lines) => lines,
        None => quotes.iter().map(|(time, text)| print(*time, text)).collect(),
    };
    if lines.is_empty() { None } else { Some(lines.join("\n")) }
}

fn stream_of<'s>(store: &'s Store, finding: &Finding) -> Option<&'s Stream> {
    let subject = finding.subjects.first()?;
    store.streams_of(&subject.object).iter().find(|stream| {
        subject.instance.as_ref() == Some(&stream.id.instance)
            && subject.container.as_ref().is_none_or(|name| *name == stream.id.container.name)
    })
}

/// The lines around the last quote that is still held. With no quotes, the end of the log.
fn around(stream: &Stream, quotes: &[(Option<Time>, &str)]) -> Option<Vec<String>> {
    let chunks: Vec<_> = stream.chunks().collect();
    let lines: Vec<_> = chunks.iter().flat_map(|chunk| chunk.lines.iter().zip(&chunk.tags)).collect();
    let last_with = |quote: &str| {
        lines.iter().rposition(|(line, _)| !quote.is_empty() && line.text.starts_with(quote.trim_end_matches('…')))
    };
    let marked: BTreeSet<_> = quotes.iter().filter_map(|(_, quote)| last_with(quote)).collect();
    let at = if quotes.is_empty() { lines.len() } else { *marked.last()? };
    let start = (at.saturating_sub(LINES_BEFORE)..at).find(|&index| lines[index].1.starts_record).unwrap_or(at);

    let mut excerpt = Vec::new();
    // Earlier quotes may be much further back, so each is shown alone.
    for &index in marked.range(..start) {
        let (line, _) = lines[index];
        excerpt.extend([print(line.time, line.text), "[...]".to_owned()]);
    }
    excerpt.extend(lines[start..lines.len().min(at + LINES_AFTER)].iter().map(|(line, _)| print(line.time, line.text)));
    Some(excerpt)
}

fn print(time: Option<Time>, text: &str) -> String {
    match time {
        Some(time) => format!("{} {text}", time.format("%T")),
        None => text.to_owned(),
    }
}
