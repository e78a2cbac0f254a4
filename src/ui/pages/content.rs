//! What a page shows, and the writer that it lays its lines out with.

use ratatui::{
    style::Style,
    text::{Line, Span},
};

use crate::{
    diagnosis::{Finding, Inquiry, Subject},
    model::ObjectRef,
    redact::Redaction,
    session::Session,
    ui::{
        input::{Action, Handled},
        pane::{PaneOutput, View},
        theme::Theme,
    },
};

pub trait Content {
    /// Its name, and what it is about.
    fn title(&self, session: &Session) -> (&'static str, String);

    fn write(&self, page: &mut PageWriter<'_>, view: View<'_>);

    fn hints(&self) -> Vec<Action> {
        Vec::new()
    }

    fn refresh(&mut self, _session: &Session, _out: &mut PaneOutput) {}

    fn handle(&mut self, _action: Action, _session: &Session, _out: &mut PaneOutput) -> Handled {
        Handled::No
    }

    fn subject(&self, _session: &Session) -> Option<Subject> {
        None
    }

    fn object(&self, session: &Session) -> Option<ObjectRef> {
        self.subject(session).map(|subject| subject.object)
    }

    fn inquiry(&self) -> Option<Inquiry> {
        None
    }

    /// Its text for the clipboard or a file, if that is not the text of the page.
    fn export(&self, _view: View<'_>) -> Option<String> {
        None
    }

    fn finding(&self) -> Option<&Finding> {
        None
    }

    /// The file extension, if it is saved.
    fn file_extension(&self) -> &'static str {
        "txt"
    }
}

pub struct PageWriter<'a> {
    theme: &'a Theme,
    width: usize,
    /// On for text that is copied or saved. An object is redacted as JSON, before it is laid out.
    pub redaction: Redaction,
    /// Each with the indent of its wrapped rows.
    pub(super) lines: Vec<(Line<'static>, usize)>,
    /// The index of the line that has the cursor.
    pub(super) selected: Option<usize>,
}

impl<'a> PageWriter<'a> {
    pub(super) fn new(theme: &'a Theme, width: usize, redaction: Redaction) -> Self {
        Self { theme, width, redaction, lines: Vec::new(), selected: None }
    }

    /// The page scrolls to that line whenever it is another one.
    pub fn select_next_line(&mut self) {
        self.selected = Some(self.lines.len());
    }

    pub fn line(&mut self, spans: Vec<Span<'static>>, hang: usize) {
        self.lines.push((Line::from(spans), hang));
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        if !self.lines.is_empty() {
            self.line(Vec::new(), 0);
        }
        self.line(vec![Span::styled(text.into(), self.theme.focus)], 0);
    }

    pub fn text(&mut self, text: &str, style: Style) {
        self.line(vec![Span::styled(format!("  {text}"), style)], 2);
    }

    /// Broken as a shell expects, so that it still runs when it is copied off the screen.
    pub fn command(&mut self, command: &str) {
        // Between quotes, a backslash would become part of the word.
        let width = if command.contains(['\'', '"']) { usize::MAX } else { self.width.saturating_sub(" \\".len()) };
        let options = textwrap::Options::new(width).initial_indent("  ").subsequent_indent("    ");
        let rows =
            textwrap::wrap(command, options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation));
        for (index, row) in rows.iter().enumerate() {
            let joint = if index + 1 < rows.len() { " \\" } else { "" };
            self.line(vec![Span::raw(row.to_string()), Span::styled(joint, self.theme.dim)], 0);
        }
    }

    /// A dim label in a column of this width, then the text.
    pub fn field(&mut self, label: &str, width: usize, text: impl Into<String>, style: Style) {
        self.line(
            vec![Span::styled(format!("  {label:<width$} "), self.theme.dim), Span::styled(text.into(), style)],
            width + 3,
        );
    }
}
