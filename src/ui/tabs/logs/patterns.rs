//! The warnings and errors of a log, grouped with their variable parts masked.

use std::collections::HashMap;

use ratatui::text::Span;

use super::record::Record;
use crate::{
    analysis::{Highlight, Level, message, pattern},
    session::Session,
    text::counted,
    ui::{
        pages::{Content, PageWriter},
        pane::View,
    },
};

const LISTED: usize = 500;

pub struct PatternsPage {
    source: String,
    /// The commonest first.
    patterns: Vec<(String, Occurrences)>,
}

#[derive(Default)]
struct Occurrences {
    count: usize,
    is_fault: bool,
}

impl PatternsPage {
    pub fn new(source: String, records: &[Record]) -> Self {
        let mut counts = HashMap::<String, Occurrences>::new();
        for record in records
            .iter()
            .filter(|record| record.level >= Some(Level::Warning) || record.highlight >= Highlight::Signature)
        {
            let seen = counts.entry(pattern::mask(&message::message_of(record.first().text))).or_default();
            seen.count += 1;
            seen.is_fault |= record.is_fault();
        }
        let mut patterns: Vec<_> = counts.into_iter().collect();
        patterns.sort_by(|(a, a_seen), (b, b_seen)| b_seen.count.cmp(&a_seen.count).then_with(|| a.cmp(b)));
        Self { source, patterns }
    }
}

impl Content for PatternsPage {
    fn title(&self, _: &Session) -> (&'static str, String) {
        ("Patterns", format!("{} · {}", self.patterns.len(), self.source))
    }

    fn write(&self, page: &mut PageWriter<'_>, view: View<'_>) {
        let theme = view.theme;
        if self.patterns.is_empty() {
            page.text("There are no warnings or errors in these lines.", theme.dim);
        }
        for (pattern, Occurrences { count, is_fault }) in self.patterns.iter().take(LISTED) {
            page.line(
                vec![
                    Span::styled(format!("{count:>7}×  "), if *is_fault { theme.error } else { theme.dim }),
                    Span::raw(pattern.clone()),
                ],
                10,
            );
        }
        if self.patterns.len() > LISTED {
            page.text(&format!("and {}", counted(self.patterns.len() - LISTED, "rarer pattern")), theme.dim);
        }
    }
}
