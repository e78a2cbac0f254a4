//! Scrolling, wrapping, searching and saving, for any content.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    style::Style,
    text::{Line, Span},
};
use regex::Regex;

use crate::{
    redact::Redaction,
    triage::{Finding, Subject, Triage},
    ui::{
        action::{Action, Context},
        cells,
        chrome::{self, Title},
        clips::Clip,
        cursor,
        effect::{SaveTask, Task},
        pane::{self, Outbox, Pane, Question, View},
        theme::Theme,
    },
};

const SIDEWAYS_STEP: usize = 16;

pub trait Content {
    /// Its name, and what it is about.
    fn title(&self, triage: &Triage) -> (&'static str, String);

    fn write(&self, page: &mut Writer<'_>, view: View<'_>);

    fn hints(&self) -> Vec<Action> {
        Vec::new()
    }

    fn refresh(&mut self, _triage: &Triage, _out: &mut Outbox) {}

    fn act(&mut self, _action: Action, _triage: &Triage, _out: &mut Outbox) -> bool {
        false
    }

    fn subject(&self, _triage: &Triage) -> Option<Subject> {
        None
    }

    fn finding(&self) -> Option<&Finding> {
        None
    }

    /// The ending of a file that it is saved to.
    fn file_ending(&self) -> &'static str {
        "txt"
    }
}

pub struct Writer<'a> {
    theme: &'a Theme,
    width: usize,
    /// It is on for text that leaves the screen. An object is best redacted before it is laid out.
    pub redaction: Redaction,
    /// Each with the indent of the rows that it wraps on to.
    lines: Vec<(Line<'static>, usize)>,
}

impl Writer<'_> {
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

type State = (crate::model::Time, u64, bool, Theme);

pub struct Page<C> {
    content: C,
    /// As wrapped for the last frame.
    rows: Vec<Line<'static>>,
    /// The state and width that `rows` is for.
    built_for: Option<(State, u16)>,
    top: usize,
    height: usize,
    offset: usize,
    wraps: bool,
    search: Option<Regex>,
    /// The row of the match that was last jumped to.
    found: Option<usize>,
}

impl<C: Content + 'static> Page<C> {
    pub fn boxed(content: C) -> Box<dyn Pane> {
        Box::new(Self {
            content,
            rows: Vec::new(),
            built_for: None,
            top: 0,
            height: 10,
            offset: 0,
            wraps: true,
            search: None,
            found: None,
        })
    }

    fn text(&self, view: View<'_>) -> String {
        self.lines(view, u16::MAX, view.redaction).iter().map(|(line, _)| cells::plain(line) + "\n").collect()
    }

    fn lines(&self, view: View<'_>, width: u16, redaction: Redaction) -> Vec<(Line<'static>, usize)> {
        let mut writer = Writer { theme: view.theme, width: width.into(), redaction, lines: Vec::new() };
        self.content.write(&mut writer, view);
        writer.lines
    }

    fn build(&mut self, view: View<'_>, width: u16) {
        let rows = self.lines(view, width, Redaction::Off).into_iter().flat_map(|(line, hang)| {
            let line = cells::highlight(line, self.search.as_ref(), view.theme.matched);
            if self.wraps && line.width() > width.into() {
                cells::wrap(&line, width.into(), hang, usize::MAX)
            } else {
                vec![line]
            }
        });
        self.rows = rows.collect();
        self.built_for = Some((Self::state(view), width));
    }

    fn state(View { triage, theme, .. }: View<'_>) -> State {
        (
            triage.now(),
            triage.revisions().manifests + triage.revisions().findings,
            triage.coverage().is_settled(),
            theme.clone(),
        )
    }

    fn jump(&mut self, is_forwards: bool, view: View<'_>, out: &mut Outbox) {
        let Some(search) = self.search.clone() else { return };
        self.build(view, self.built_for.as_ref().map_or(u16::MAX, |(_, width)| *width));
        // A match can be split by wrapping, so it is known by its highlight.
        let matched = view.theme.matched;
        let has_match = |row: &usize| {
            self.rows[*row].spans.iter().any(|span| span.style.patch(matched) == span.style)
                || search.is_match(&cells::plain(&self.rows[*row]))
        };
        let count = self.rows.len();
        let from = self.found.unwrap_or(self.top + count.saturating_sub(1));
        self.found =
            (1..=count).map(|steps| (from + if is_forwards { steps } else { count - steps }) % count).find(has_match);
        match self.found {
            Some(row) if !(self.top..self.top + self.height).contains(&row) => {
                self.top = row.saturating_sub(self.height / 3);
            }
            Some(_) => {}
            None => out.notice = Some(format!("Nothing matches /{search}.")),
        }
    }
}

impl<C: Content + 'static> Pane for Page<C> {
    fn context(&self) -> Context {
        Context::Page
    }

    fn hints(&self) -> Vec<Action> {
        let next = self.search.is_some().then_some(Action::NextMatch);
        [Action::Back, Action::Search]
            .into_iter()
            .chain(next)
            .chain(self.content.hints())
            .chain([Action::Wrap, Action::Save])
            .collect()
    }

    fn refresh(&mut self, view: View<'_>, out: &mut Outbox) {
        self.content.refresh(view.triage, out);
    }

    fn act(&mut self, action: Action, view: View<'_>, out: &mut Outbox) -> bool {
        if let Some(top) =
            cursor::step(action, self.top, self.rows.len().saturating_sub(self.height) + 1, self.height.max(2) - 1)
        {
            (self.top, self.found) = (top, None);
            return true;
        }
        match action {
            Action::Left => self.offset = self.offset.saturating_sub(SIDEWAYS_STEP),
            Action::Right => (self.offset, self.wraps) = (self.offset + SIDEWAYS_STEP, false),
            Action::Wrap => (self.offset, self.wraps) = (0, !self.wraps),
            Action::Search => out.ask = Some((Question::Search, String::new())),
            Action::NextMatch | Action::PreviousMatch => self.jump(action == Action::NextMatch, view, out),
            Action::Back if self.search.is_some() => (self.search, self.found) = (None, None),
            Action::Save => {
                let (name, about) = self.content.title(view.triage);
                out.ask = Some((
                    Question::FileName,
                    pane::file_name(
                        if about.is_empty() { name } else { &about },
                        self.content.file_ending(),
                        view.triage,
                    ),
                ));
            }
            _ if self.content.act(action, view.triage, out) => {}
            _ => return false,
        }
        if let Some((.., width)) = self.built_for {
            self.build(view, width);
        }
        true
    }

    fn answer(&mut self, question: Question, text: &str, view: View<'_>, out: &mut Outbox) -> Result<(), String> {
        if question == Question::FileName {
            out.send(Task::SaveTask(SaveTask::Text { path: text.to_owned(), text: self.text(view), remark: "" }));
        } else {
            (self.search, self.found) = (pane::pattern(text)?, None);
            self.jump(true, view, out);
        }
        Ok(())
    }

    fn subject(&self, triage: &Triage) -> Option<Subject> {
        self.content.subject(triage)
    }

    fn finding<'a>(&'a self, _: &'a Triage) -> Option<&'a Finding> {
        self.content.finding()
    }

    fn clips(&self, view: View<'_>) -> Vec<Clip> {
        vec![Clip::new("the page", self.content.file_ending(), self.text(view))]
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let width = area.width.saturating_sub(2);
        if self.built_for != Some((Self::state(view), width)) {
            self.build(view, width);
        }
        self.height = usize::from(area.height).saturating_sub(1);
        self.top = self.top.min(self.rows.len().saturating_sub(self.height));
        let (name, about) = self.content.title(view.triage);
        let detail = self.search.as_ref().map_or_else(|| about.clone(), |search| format!("{about} · /{search}"));
        let status = if self.rows.len() > self.height {
            format!("{}-{} of {}", self.top + 1, self.top + self.height, self.rows.len())
        } else {
            String::new()
        };
        let area = chrome::rule(buffer, area, view, &Title { name: name.into(), detail, status, is_focused: true });
        cells::paint(
            buffer,
            area,
            (self.top..self.rows.len()).map(|row| chrome::marker(view, self.found == Some(row)).into()),
        );
        cells::paint(
            buffer,
            area.inner(Margin::new(1, 0)),
            self.rows[self.top..].iter().map(|row| cells::window(row, self.offset, width.into())),
        );
    }
}
