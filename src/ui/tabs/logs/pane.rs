//! The keys and the drawing of the log view.

use std::fmt::Write;

use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
};
use regex::Regex;

use super::{
    filter::LogFilter,
    paging::{JumpTarget, NONE_OLDER},
    patterns::PatternsPage,
    preview,
    record_view::LinePosition,
    render::{self, LineFormat},
    snapshot::LogSnapshot,
    source::LogSource,
    viewer::{LogPane, SCREENFUL},
};
use crate::{
    analysis::Level,
    diagnosis::{Inquiry, Subject},
    model::{Anchor, ContainerRef},
    session::Session,
    ui::{
        effect::{SaveTask, Task},
        input::{Action, Handled, KeyContext, pattern},
        pages::Page,
        pane::{CopyItem, Pane, PaneOutput, PromptKind, View, file_name},
        widgets::{EmptyState, Title, cells, labels, title},
    },
};

const SIDEWAYS_STEP: usize = 16;

impl LogPane {
    pub fn boxed(source: LogSource) -> Box<dyn Pane> {
        Box::new(Self::new(source))
    }

    fn as_text(&self) -> String {
        let mut text = String::new();
        for record in self.all_records() {
            let ContainerRef { pod, name } = &record.stream.container;
            let prefix = if self.source.is_merged() && pod.is_pod() {
                format!("[pod/{}/{name}] ", pod.name)
            } else {
                String::new()
            };
            for line in record.lines() {
                let stamp = line
                    .time
                    .map(|time| format!("{} ", time.to_rfc3339_opts(chrono::SecondsFormat::Nanos, true)))
                    .unwrap_or_default();
                let _ = writeln!(text, "{prefix}{stamp}{}", line.text);
            }
        }
        text
    }

    /// No more lines will come.
    fn is_over(&self, session: &Session) -> bool {
        let has_ended = matches!(self.source, LogSource::Run(_))
            && self.source.streams(session).iter().all(|stream| stream.end.is_some());
        has_ended || session.store().coverage().is_from_files() && session.store().coverage().is_settled()
    }

    fn title(&self, session: &Session) -> Title {
        let mut detail = vec![self.source.label(session)];
        detail.extend(self.filter.describe());
        if let Some(search) = &self.display.search {
            detail.push(format!("/{search}"));
        }
        let mode = match (self.pager.part, self.cursor) {
            _ if self.pager.is_waiting() => "reading…".to_owned(),
            (Some((part, parts)), _) => format!("part {} of {parts}", part + 1),
            (None, Some(cursor)) => {
                format!("paused, {} from the end", self.shown.records.len().saturating_sub(cursor.record + 1))
            }
            (None, None) if self.is_over(session) => "at the end".to_owned(),
            (None, None) => "following".to_owned(),
        };
        let mut status = Vec::new();
        let freshness = self.source.freshness(session);
        if !freshness.is_empty() {
            status.push(freshness);
        }
        if self.display.offset > 0 && !self.display.wraps {
            status.push(format!("column {}", self.display.offset + 1));
        }
        status.push(mode);
        Title { name: "Logs".into(), detail: detail.join(" · "), status: status.join(" · "), is_focused: true }
    }

    fn empty_state(&self, view: View<'_>) -> EmptyState {
        if self.filter.is_set() {
            EmptyState::filtered(view, "lines", &self.filter.describe().join(" "), Action::Back)
        } else if view.since.is_some() {
            EmptyState::nothing_new(view, "lines")
        } else {
            preview::empty_state(&self.source, view)
        }
    }
}

impl Pane for LogPane {
    fn context(&self) -> KeyContext {
        KeyContext::Logs
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{
            Copy, Exclude, Fold, Follow, Include, Level, Messages, Note, Previous, PreviousFault, Save, Search,
            Timestamps, Widen, Wrap,
        };
        vec![
            Follow,
            Search,
            PreviousFault,
            Messages,
            Fold,
            Wrap,
            Copy,
            Include,
            Exclude,
            Note,
            Level,
            Timestamps,
            Previous,
            Widen,
            Save,
        ]
    }

    fn refresh(&mut self, view: View<'_>, out: &mut PaneOutput) {
        let session = view.session;
        if self.filter.since != view.since {
            self.filter.since = view.since;
            self.filter_changed();
        }
        match self.pager.take_page(session) {
            Some(Ok(arrival)) => self.show_page(arrival, out),
            Some(Err(why)) => out.notice = Some(why),
            None => {}
        }
        let revision = Some((session.store().revisions().logs, session.store().coverage().is_settled()));
        if self.built_from == revision {
            return;
        }
        self.built_from = revision;
        if self.cursor.is_none()
            && session.store().coverage().is_settled()
            && self.pager.is_needed(&self.source, session)
        {
            self.request_page(false, session, out);
        }
        if self.cursor.is_none() {
            self.snapshot = LogSnapshot::of(&self.source.streams(session));
            self.read_records(SCREENFUL);
        } else if self.older.take_answers(&self.source, session) > 0 {
            self.snapshot = LogSnapshot::of(&self.source.streams(session));
            self.read_records(usize::MAX);
            let older = self.pause(0).record;
            out.notice =
                Some(if older == 0 { NONE_OLDER.to_owned() } else { format!("{older} older records are above.") });
        }
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        let session = view.session;
        let current = |regex: &Option<Regex>| regex.as_ref().map(ToString::to_string).unwrap_or_default();
        match action {
            Action::Up | Action::Down | Action::PageUp | Action::PageDown | Action::Top => {
                self.scroll(action, session, out);
            }
            Action::Follow if self.cursor.is_none() => {
                self.pause(0);
            }
            Action::Follow | Action::Bottom => self.follow(),
            Action::Left => self.display.offset = self.display.offset.saturating_sub(SIDEWAYS_STEP),
            Action::Right => self.display.offset += SIDEWAYS_STEP,
            Action::Wrap => self.display.wraps = !self.display.wraps,
            Action::Timestamps => self.display.shows_times = !self.display.shows_times,
            Action::Json => self.display.toggle(LineFormat::AsWritten),
            Action::Messages => self.display.toggle(LineFormat::MessageOnly),
            Action::FullScreen => self.is_full_screen = !self.is_full_screen,
            Action::Fold => self.shown.toggle_all(),
            Action::Open if !self.shown.records.is_empty() => {
                let cursor = self.pause(0);
                self.shown.toggle(cursor.record);
            }
            Action::Search => out.prompt = Some((PromptKind::Search, String::new())),
            Action::Include => out.prompt = Some((PromptKind::Include, current(&self.filter.include))),
            Action::Exclude => out.prompt = Some((PromptKind::Exclude, current(&self.filter.exclude))),
            Action::Save => {
                out.prompt = Some((PromptKind::FileName, file_name(&self.source.label(session), "log", session)));
            }
            Action::NextMatch | Action::PreviousMatch => {
                self.jump(action == Action::NextMatch, JumpTarget::Match, session, out);
            }
            Action::NextFault | Action::PreviousFault => {
                self.jump(action == Action::NextFault, JumpTarget::Fault, session, out);
            }
            Action::Level => {
                self.filter.level = [Level::Info, Level::Warning, Level::Error]
                    .into_iter()
                    .find(|&level| Some(level) > self.filter.level);
                self.filter_changed();
            }
            Action::Patterns => {
                out.open = Some(Page::boxed(PatternsPage::new(self.source.label(session), &self.all_records())));
            }
            Action::Widen => {
                self.source = if self.source == LogSource::Scope {
                    self.initial_source.clone()
                } else {
                    self.source.wider(session)
                };
                self.follow();
            }
            Action::Back if self.is_full_screen => self.is_full_screen = false,
            Action::Back if self.display.search.is_some() => self.display.search = None,
            Action::Back if self.filter.is_set() => {
                self.filter = LogFilter { since: view.since, ..LogFilter::default() };
                self.filter_changed();
            }
            _ => return Handled::No,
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
        match kind {
            PromptKind::Search => {
                self.display.search = pattern::parse(text)?;
                self.jump(false, JumpTarget::Match, view.session, out);
            }
            PromptKind::Include | PromptKind::Exclude => {
                let regex = pattern::parse(text)?;
                if kind == PromptKind::Include {
                    self.filter.include = regex;
                } else {
                    self.filter.exclude = regex;
                }
                self.filter_changed();
                if self.shown.records.is_empty() && self.pager.part.is_some() {
                    self.request_page(false, view.session, out);
                }
            }
            _ => out.send(Task::SaveTask(SaveTask::Text {
                path: text.to_owned(),
                text: self.as_text(),
                remark: " (those held and shown; others may exist)",
            })),
        }
        Ok(())
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        let record = self.cursor.or(self.shown.end()).and_then(|position| self.shown.records.get(position.record));
        match record {
            Some(record) if self.source.is_merged() => Some(Subject::of(&record.stream.container)),
            _ => self.source.subject(),
        }
    }

    fn line_anchor(&self) -> Option<Anchor> {
        let (record, line) = self.current()?;
        let ContainerRef { pod, name } = &record.stream.container;
        Some(Anchor {
            finding: None,
            object: pod.clone(),
            container: Some(name.clone()),
            quote: line.text.to_owned(),
            line_time: line.time,
        })
    }

    fn copy_items(&self, _: View<'_>) -> Vec<CopyItem> {
        let Some((record, line)) = self.current() else { return Vec::new() };
        let mut items = vec![CopyItem::new("the line", "log", line.text.to_owned())];
        if record.line_count() > 1 {
            let lines: Vec<_> = record.lines().map(|line| line.text).collect();
            items.push(CopyItem::new("the line and stack", "log", lines.join("\n")));
        }
        items
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        let clicked = *self.drawn_lines.get(usize::from(at.y.checked_sub(self.drawn_area.y)?))?;
        if self.cursor == Some(clicked) {
            return Some(0);
        }
        self.cursor = Some(clicked);
        None
    }

    fn inquiry(&self, session: &Session) -> Option<Inquiry> {
        self.source.inquiry(session)
    }

    fn watching(&self, session: &Session) -> Vec<ContainerRef> {
        self.source.containers(session)
    }

    fn is_full_screen(&self) -> bool {
        self.is_full_screen
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let area = if self.is_full_screen { area } else { title::draw(buffer, area, view, &self.title(view.session)) };
        // One run's log is usually opened for its crash, so that is unfolded if it fits.
        self.shown.room_for_crash =
            if matches!(self.source, LogSource::Run(_)) { usize::from(area.height).saturating_sub(2) } else { 0 };
        let Some(end) = self.shown.end() else {
            return self.empty_state(view).draw(buffer, area, view);
        };
        if self.cursor.is_none() || self.display.label_width > 0 {
            self.display.label_width = render::label_width(&self.source, view, area.width);
        }
        self.cursor = self.cursor.map(|cursor| self.shown.clamp(cursor));
        let rows = |LinePosition { record, line }| {
            self.display.rows(view, area, &self.shown.records[record], line, self.shown.is_folded(record))
        };

        let focus = self.cursor.unwrap_or(end);
        let mut room = Some(usize::from(area.height));
        let fits = |position: &LinePosition| {
            room = room.and_then(|room| room.checked_sub(rows(*position).len()));
            room.is_some()
        };
        // The highest line from which the focus is still on screen.
        let highest = self.shown.backwards(focus).take_while(fits).last().unwrap_or(focus);
        self.top = if self.cursor.is_some() { self.shown.clamp(self.top).clamp(highest, focus) } else { highest };

        let mut shown = 0;
        let mut drawn = Vec::new();
        let lines = self.shown.forwards(self.top).flat_map(|position| {
            shown += 1;
            let mut rows = rows(position);
            for row in &mut rows {
                row.spans.insert(0, labels::marker(view, self.cursor == Some(position)));
                drawn.push(position);
            }
            rows
        });
        cells::paint(buffer, area, lines);
        for (row, position) in area.rows().zip(&drawn) {
            buffer.set_style(row, view.band_if(self.cursor == Some(*position)));
        }
        self.page_height = shown.max(2) - 1;
        self.drawn_area = area;
        self.drawn_lines = drawn;
    }
}
