//! A line that a search found, with the lines around it.

use ratatui::text::{Line, Span};
use regex::Regex;

use crate::{
    diagnosis::Subject,
    model::{FoundLine, StreamRef},
    report,
    session::Session,
    ui::{
        input::Action,
        pages::{Content, PageWriter},
        pane::View,
        widgets::cells,
    },
};

/// On each side of the line. Matches that are close together share their context, so it can be long.
const LINE_LIMIT: usize = 200;

pub struct ContextPage {
    stream: StreamRef,
    lines: Vec<FoundLine>,
    chosen: u64,
    regex: Regex,
}

impl ContextPage {
    /// `found` is all that was found in the log, and `index` the chosen line among it.
    pub fn new(stream: &StreamRef, found: &[FoundLine], index: usize, regex: Regex) -> Self {
        let near = &found[index.saturating_sub(LINE_LIMIT)..found.len().min(index + LINE_LIMIT)];
        Self { stream: stream.clone(), lines: near.to_vec(), chosen: found[index].number, regex }
    }
}

impl Content for ContextPage {
    fn title(&self, session: &Session) -> (&'static str, String) {
        ("Found in", report::log_name(session.store(), &self.stream))
    }

    fn write(&self, page: &mut PageWriter<'_>, View { theme, .. }: View<'_>) {
        let texts = page.redaction.text(&self.lines.iter().flat_map(|line| [&line.text, "\n"]).collect::<String>());
        let mut texts = texts.lines();
        for run in self.lines.chunk_by(|a, b| a.number + 1 == b.number) {
            page.heading(format!("From line {}", run[0].number));
            for line in run {
                if line.number == self.chosen {
                    page.select_next_line();
                }
                let time = line.time.map(|time| time.format("%T ").to_string()).unwrap_or_default();
                let style = if line.is_match { theme.strong } else { theme.text };
                let text = Line::from(Span::styled(texts.next().unwrap_or_default().to_owned(), style));
                let spans = cells::highlight(text, Some(&self.regex), theme.matched).spans;
                page.line([vec![Span::styled(time, theme.dim)], spans].concat(), 2);
            }
        }
    }

    fn hints(&self) -> Vec<Action> {
        vec![Action::Logs, Action::Copy]
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        Some(Subject::of(&self.stream.container))
    }

    fn file_extension(&self) -> &'static str {
        "log"
    }
}
