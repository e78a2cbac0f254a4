//! Scrolling, wrapping, searching and saving, for any content.

use std::ops::Range;

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    text::Line,
};
use regex::Regex;

use super::content::{Content, PageWriter};
use crate::{
    diagnosis::{Finding, Inquiry, Subject},
    model::{ObjectRef, Time},
    redact::Redaction,
    session::Session,
    ui::{
        effect::{SaveTask, Task},
        input::{Action, Handled, KeyContext, pattern},
        pane::{CopyItem, Pane, PaneOutput, PromptKind, View, file_name},
        theme::Theme,
        widgets::{Title, cells, labels, scroll, title},
    },
};

const SIDEWAYS_STEP: usize = 16;

/// All that the rows depend on, besides the page's own settings.
#[derive(PartialEq)]
struct RowInputs {
    now: Time,
    revision: u64,
    is_settled: bool,
    theme: Theme,
    width: u16,
}

impl RowInputs {
    fn new(View { session, theme, .. }: View<'_>, width: u16) -> Self {
        Self {
            now: session.store().now(),
            revision: session.store().revisions().manifests + session.diagnosis_revision(),
            is_settled: session.store().coverage().is_settled(),
            theme: theme.clone(),
            width,
        }
    }
}

pub struct Page<C> {
    content: C,
    /// As wrapped for the last frame.
    rows: Vec<Line<'static>>,
    built_for: Option<RowInputs>,
    top: usize,
    height: usize,
    offset: usize,
    wraps: bool,
    search: Option<Regex>,
    /// The row of the match that was last jumped to.
    found: Option<usize>,
    /// The line that has the cursor, and its rows.
    selected: Option<(usize, Range<usize>)>,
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
            selected: None,
        })
    }

    fn text(&self, view: View<'_>) -> String {
        let of_lines = || {
            self.write(view, u16::MAX, view.redaction).lines.iter().map(|(line, _)| cells::plain(line) + "\n").collect()
        };
        self.content.export(view).unwrap_or_else(of_lines)
    }

    fn write<'v>(&self, view: View<'v>, width: u16, redaction: Redaction) -> PageWriter<'v> {
        let mut writer = PageWriter::new(view.theme, width.into(), redaction);
        self.content.write(&mut writer, view);
        writer
    }

    fn build(&mut self, view: View<'_>, width: u16) {
        let PageWriter { lines, selected, .. } = self.write(view, width, Redaction::Off);
        let before = self.selected.take().map(|(line, _)| line);
        self.rows.clear();
        for (index, (line, hang)) in lines.into_iter().enumerate() {
            let line = cells::highlight(line, self.search.as_ref(), view.theme.matched);
            let first = self.rows.len();
            if self.wraps && line.width() > width.into() {
                self.rows.extend(cells::wrap(&line, width.into(), hang, usize::MAX));
            } else {
                self.rows.push(line);
            }
            if selected == Some(index) {
                self.selected = Some((index, first..self.rows.len()));
            }
        }
        if let Some((_, rows)) = self.selected.clone().filter(|_| selected != before) {
            self.reveal(rows);
        }
        self.built_for = Some(RowInputs::new(view, width));
    }

    fn reveal(&mut self, rows: Range<usize>) {
        if rows.start < self.top || rows.end > self.top + self.height {
            self.top = rows.start.saturating_sub(self.height / 3);
        }
    }

    fn jump(&mut self, is_forwards: bool, view: View<'_>, out: &mut PaneOutput) {
        let Some(search) = self.search.clone() else { return };
        self.build(view, self.built_for.as_ref().map_or(u16::MAX, |inputs| inputs.width));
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
            Some(row) => self.reveal(row..row + 1),
            None => out.notice = Some(format!("Nothing matches /{search}.")),
        }
    }
}

impl<C: Content + 'static> Pane for Page<C> {
    fn context(&self) -> KeyContext {
        KeyContext::Page
    }

    fn hints(&self) -> Vec<Action> {
        let mut hints = vec![Action::Back, Action::Search];
        if self.search.is_some() {
            hints.push(Action::NextMatch);
        }
        hints.extend(self.content.hints());
        hints.extend([Action::Wrap, Action::Save]);
        hints
    }

    fn refresh(&mut self, view: View<'_>, out: &mut PaneOutput) {
        self.content.refresh(view.session, out);
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        let positions = self.rows.len().saturating_sub(self.height) + 1;
        if let Some(top) = scroll::step(action, self.top, positions, self.height.max(2) - 1) {
            self.top = top;
            self.found = None;
            return Handled::Yes;
        }
        match action {
            Action::Left => self.offset = self.offset.saturating_sub(SIDEWAYS_STEP),
            Action::Right => {
                self.offset += SIDEWAYS_STEP;
                self.wraps = false;
            }
            Action::Wrap => {
                self.offset = 0;
                self.wraps = !self.wraps;
            }
            Action::Search => out.prompt = Some((PromptKind::Search, String::new())),
            Action::NextMatch | Action::PreviousMatch => self.jump(action == Action::NextMatch, view, out),
            Action::Back if self.search.is_some() => {
                self.search = None;
                self.found = None;
            }
            Action::Save => {
                let (name, about) = self.content.title(view.session);
                let subject = if about.is_empty() { name } else { &about };
                out.prompt =
                    Some((PromptKind::FileName, file_name(subject, self.content.file_extension(), view.session)));
            }
            _ => {
                if self.content.handle(action, view.session, out) == Handled::No {
                    return Handled::No;
                }
            }
        }
        if let Some(inputs) = &self.built_for {
            self.build(view, inputs.width);
        }
        Handled::Yes
    }

    fn accept_text(
        &mut self,
        kind: PromptKind,
        text: &str,
        view: View<'_>,
        out: &mut PaneOutput,
    ) -> Result<(), String> {
        if kind == PromptKind::FileName {
            out.send(Task::SaveTask(SaveTask::Text { path: text.to_owned(), text: self.text(view), remark: "" }));
        } else {
            self.search = pattern::parse(text)?;
            self.found = None;
            self.jump(true, view, out);
        }
        Ok(())
    }

    fn subject(&self, session: &Session) -> Option<Subject> {
        self.content.subject(session)
    }

    fn object(&self, session: &Session) -> Option<ObjectRef> {
        self.content.object(session)
    }

    fn inquiry(&self, _: &Session) -> Option<Inquiry> {
        self.content.inquiry()
    }

    fn finding<'a>(&'a self, _: &'a Session) -> Option<&'a Finding> {
        self.content.finding()
    }

    fn copy_items(&self, view: View<'_>) -> Vec<CopyItem> {
        vec![CopyItem::new("the page", self.content.file_extension(), self.text(view))]
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let width = area.width.saturating_sub(2);
        self.height = usize::from(area.height).saturating_sub(1);
        if self.built_for != Some(RowInputs::new(view, width)) {
            self.build(view, width);
        }
        self.top = self.top.min(self.rows.len().saturating_sub(self.height));
        let (name, about) = self.content.title(view.session);
        let detail = self.search.as_ref().map_or_else(|| about.clone(), |search| format!("{about} · /{search}"));
        let status = if self.rows.len() > self.height {
            format!("{}-{} of {}", self.top + 1, self.top + self.height, self.rows.len())
        } else {
            String::new()
        };
        let area = title::draw(buffer, area, view, &Title { name: name.into(), detail, status, is_focused: true });
        let cursor = self.found.or(self.selected.as_ref().map(|(_, rows)| rows.start));
        cells::paint(
            buffer,
            area,
            (self.top..self.rows.len()).map(|row| labels::marker(view, cursor == Some(row)).into()),
        );
        cells::paint(
            buffer,
            area.inner(Margin::new(1, 0)),
            self.rows[self.top..].iter().map(|row| cells::window(row, self.offset, width.into())),
        );
    }
}
