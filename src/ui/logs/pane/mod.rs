//! The keys and the drawing of the log view.
//!
//! It always shows a snapshot. To follow is to keep taking new ones, and to pause is to stop, so a paused view
//! cannot move. Records are gathered from the end of the snapshot only as far back as they are needed.

mod moving;

use std::fmt::Write;

use ratatui::{
    buffer::Buffer,
    layout::{self, Rect},
};

use super::{
    earlier::{NONE_OLDER, Older, Pager, Target},
    record::{Record, Sieve, Snapshot},
    render::{self, Look, Wording},
    sheet::{Position, Sheet},
    source::Source,
};
use crate::{
    analysis::Level,
    model::{Anchor, ContainerRef},
    triage::{Subject, Triage},
    ui::{
        action::{Action, Context},
        cells,
        chrome::{self, Title},
        clips::Clip,
        effect::{SaveTask, Task},
        empty::Message,
        pages::{Page, PatternsPage},
        pane::{self, Outbox, Pane, Question, View},
    },
};

/// More records than any terminal has rows.
const SCREENFUL: usize = 250;
const SIDEWAYS_STEP: usize = 16;

pub struct Logs {
    source: Source,
    /// What `source` was before it was widened.
    origin: Source,
    sieve: Sieve,
    look: Look,
    snapshot: Snapshot,
    sheet: Sheet,
    /// The sheet has every record of the snapshot.
    is_whole: bool,
    /// `None` while it follows.
    cursor: Option<Position>,
    top: Position,
    page: usize,
    is_full_screen: bool,
    built_from: Option<(u64, bool)>,
    older: Older,
    pager: Pager,
    /// The area of the last frame, and the line on each of its rows.
    drawn: (Rect, Vec<Position>),
}

impl Logs {
    pub fn boxed(source: Source) -> Box<dyn Pane> {
        Box::new(Self {
            origin: source.clone(),
            source,
            sieve: Sieve::default(),
            look: Look::default(),
            snapshot: Snapshot::default(),
            sheet: Sheet::default(),
            is_whole: false,
            cursor: None,
            top: Position::default(),
            page: 10,
            is_full_screen: false,
            built_from: None,
            older: Older::default(),
            pager: Pager::default(),
            drawn: Default::default(),
        })
    }

    /// The line under the cursor, or the last while it follows.
    fn current(&self) -> Option<(&Record, crate::model::Line<'_>)> {
        let position = self.cursor.or(self.sheet.end())?;
        let record = self.sheet.records.get(position.record)?;
        Some((record, record.lines().nth(position.line)?))
    }

    fn sieve_changed(&mut self) {
        self.gather(if self.cursor.is_some() { usize::MAX } else { SCREENFUL });
    }

    fn everything(&self) -> Vec<Record> {
        self.snapshot.records(&self.sieve, usize::MAX)
    }

    fn as_text(&self) -> String {
        let mut text = String::new();
        for record in self.everything() {
            let ContainerRef { pod, name } = &record.stream.container;
            let whose = if self.source.is_merged() && pod.is_pod() {
                format!("[pod/{}/{name}] ", pod.name)
            } else {
                String::new()
            };
            for line in record.lines() {
                let stamp = line
                    .time
                    .map(|time| format!("{} ", time.to_rfc3339_opts(chrono::SecondsFormat::Nanos, true)))
                    .unwrap_or_default();
                let _ = writeln!(text, "{whose}{stamp}{}", line.text);
            }
        }
        text
    }

    /// No more lines will come.
    fn is_over(&self, triage: &Triage) -> bool {
        let has_ended = matches!(self.source, Source::Run(_))
            && self.source.streams(triage).iter().all(|stream| stream.end.is_some());
        has_ended || triage.coverage().is_from_files() && triage.coverage().is_settled()
    }

    fn title(&self, triage: &Triage) -> Title {
        let search = self.look.search.as_ref().map(|search| format!("/{search}"));
        let detail: Vec<_> =
            std::iter::once(self.source.label(triage)).chain(self.sieve.describe()).chain(search).collect();
        let mode = match (self.pager.part, self.cursor) {
            _ if self.pager.is_waiting() => "reading…".to_owned(),
            (Some((part, parts)), _) => format!("part {} of {parts}", part + 1),
            (None, Some(cursor)) => {
                format!("paused, {} from the end", self.sheet.records.len().saturating_sub(cursor.record + 1))
            }
            (None, None) if self.is_over(triage) => "at the end".to_owned(),
            (None, None) => "following".to_owned(),
        };
        let offset = (self.look.offset > 0 && !self.look.wraps).then(|| format!("column {}", self.look.offset + 1));
        let status: Vec<_> = [self.source.freshness(triage)]
            .into_iter()
            .filter(|part| !part.is_empty())
            .chain(offset)
            .chain([mode])
            .collect();
        Title { name: "Logs".into(), detail: detail.join(" · "), status: status.join(" · "), is_focused: true }
    }
}

impl Pane for Logs {
    fn context(&self) -> Context {
        Context::Logs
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

    fn refresh(&mut self, view: View<'_>, out: &mut Outbox) {
        let triage = view.triage;
        if std::mem::replace(&mut self.sieve.since, view.since) != view.since {
            self.sieve_changed();
        }
        match self.pager.arrival(triage) {
            Some(Ok(arrival)) => self.show(arrival, out),
            Some(Err(why)) => out.notice = Some(why),
            None => {}
        }
        let revision = Some((triage.revisions().logs, triage.coverage().is_settled()));
        if std::mem::replace(&mut self.built_from, revision) == revision {
            return;
        }
        if self.cursor.is_none() && triage.coverage().is_settled() && self.pager.is_needed(&self.source, triage) {
            self.turn(false, triage, out);
        }
        if self.cursor.is_none() {
            self.snapshot = Snapshot::of(&self.source.streams(triage));
            self.gather(SCREENFUL);
        } else if self.older.has_come(&self.source, triage) {
            self.snapshot = Snapshot::of(&self.source.streams(triage));
            self.gather(usize::MAX);
            let older = self.pause(0).record;
            out.notice =
                Some(if older == 0 { NONE_OLDER.to_owned() } else { format!("{older} older records are above.") });
        }
    }

    fn act(&mut self, action: Action, view: View<'_>, out: &mut Outbox) -> bool {
        let triage = view.triage;
        let current = |regex: &Option<regex::Regex>| regex.as_ref().map(ToString::to_string).unwrap_or_default();
        match action {
            Action::Up | Action::Down | Action::PageUp | Action::PageDown | Action::Top => {
                self.scroll(action, triage, out);
            }
            Action::Follow if self.cursor.is_none() => _ = self.pause(0),
            Action::Follow | Action::Bottom => self.follow(),
            Action::Left => self.look.offset = self.look.offset.saturating_sub(SIDEWAYS_STEP),
            Action::Right => self.look.offset += SIDEWAYS_STEP,
            Action::Wrap => self.look.wraps = !self.look.wraps,
            Action::Timestamps => self.look.has_times = !self.look.has_times,
            Action::Json => self.look.toggle(Wording::AsWritten),
            Action::Messages => self.look.toggle(Wording::Essence),
            Action::FullScreen => self.is_full_screen = !self.is_full_screen,
            Action::Fold => self.sheet.toggle_all(),
            Action::Open if !self.sheet.records.is_empty() => {
                let cursor = self.pause(0);
                self.sheet.toggle(cursor.record);
            }
            Action::Search => out.ask = Some((Question::Search, String::new())),
            Action::Include => out.ask = Some((Question::Include, current(&self.sieve.include))),
            Action::Exclude => out.ask = Some((Question::Exclude, current(&self.sieve.exclude))),
            Action::Save => {
                out.ask = Some((Question::FileName, pane::file_name(&self.source.label(triage), "log", triage)));
            }
            Action::NextMatch | Action::PreviousMatch => {
                self.jump(action == Action::NextMatch, Target::Match, triage, out);
            }
            Action::NextFault | Action::PreviousFault => {
                self.jump(action == Action::NextFault, Target::Fault, triage, out);
            }
            Action::Level => {
                self.sieve.level = [Level::Info, Level::Warning, Level::Error]
                    .into_iter()
                    .find(|&level| Some(level) > self.sieve.level);
                self.sieve_changed();
            }
            Action::Patterns => {
                out.open = Some(Page::boxed(PatternsPage::new(self.source.label(triage), &self.everything())));
            }
            Action::Widen => {
                self.source =
                    if self.source == Source::Scope { self.origin.clone() } else { self.source.wider(triage) };
                self.follow();
            }
            Action::Back if self.is_full_screen => self.is_full_screen = false,
            Action::Back if self.look.search.is_some() => self.look.search = None,
            Action::Back if !self.sieve.describe().is_empty() => {
                self.sieve = Sieve { since: view.since, ..Sieve::default() };
                self.sieve_changed();
            }
            _ => return false,
        }
        true
    }

    fn answer(&mut self, question: Question, text: &str, view: View<'_>, out: &mut Outbox) -> Result<(), String> {
        match question {
            Question::Search => {
                self.look.search = pane::pattern(text)?;
                self.jump(false, Target::Match, view.triage, out);
            }
            Question::Include | Question::Exclude => {
                *(if question == Question::Include { &mut self.sieve.include } else { &mut self.sieve.exclude }) =
                    pane::pattern(text)?;
                self.sieve_changed();
                if self.sheet.records.is_empty() && self.pager.part.is_some() {
                    self.turn(false, view.triage, out);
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

    fn subject(&self, _: &Triage) -> Option<Subject> {
        let record = self.cursor.or(self.sheet.end()).and_then(|position| self.sheet.records.get(position.record));
        record
            .filter(|_| self.source.is_merged())
            .map(|record| Subject::of(&record.stream.container))
            .or_else(|| self.source.subject())
    }

    fn line(&self) -> Option<Anchor> {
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

    fn clips(&self, _: View<'_>) -> Vec<Clip> {
        let Some((record, line)) = self.current() else { return Vec::new() };
        let whole =
            (record.line_count() > 1).then(|| record.lines().map(|line| line.text).collect::<Vec<_>>().join("\n"));
        let whole = whole.map(|text| Clip::new("the line and stack", "log", text));
        [Clip::new("the line", "log", line.text.to_owned())].into_iter().chain(whole).collect()
    }

    fn click(&mut self, at: layout::Position) -> Option<isize> {
        let (area, lines) = &self.drawn;
        let clicked = *lines.get(usize::from(at.y.checked_sub(area.y)?))?;
        (self.cursor.replace(clicked) == Some(clicked)).then_some(0)
    }

    fn watching(&self, triage: &Triage) -> Vec<ContainerRef> {
        self.source.containers(triage)
    }

    fn is_full_screen(&self) -> bool {
        self.is_full_screen
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let area = if self.is_full_screen { area } else { chrome::rule(buffer, area, view, &self.title(view.triage)) };
        // Whoever opens one run's log has come for its crash.
        self.sheet.room_for_crash =
            if matches!(self.source, Source::Run(_)) { usize::from(area.height).saturating_sub(2) } else { 0 };
        let Some(end) = self.sheet.end() else {
            let filters = self.sieve.describe();
            let message = if filters.is_empty() && view.since.is_some() {
                Message::nothing_new(view, "lines")
            } else if filters.is_empty() {
                render::silence(&self.source, view)
            } else {
                Message::filtered(view, "lines", &filters.join(" "), Action::Back)
            };
            return message.draw(buffer, area, view);
        };
        if self.cursor.is_none() || self.look.label_width > 0 {
            self.look.label_width = render::label_width(&self.source, view, area.width);
        }
        self.cursor = self.cursor.map(|cursor| self.sheet.clamp(cursor));
        let rows = |Position { record, line }| {
            self.look.rows(view, area, &self.sheet.records[record], line, self.sheet.is_folded(record))
        };

        let (focus, mut room) = (self.cursor.unwrap_or(end), Some(usize::from(area.height)));
        let fits = |position: &Position| {
            room = room.and_then(|room| room.checked_sub(rows(*position).len()));
            room.is_some()
        };
        let highest = self.sheet.backwards(focus).take_while(fits).last().unwrap_or(focus);
        self.top = if self.cursor.is_some() { self.sheet.clamp(self.top).clamp(highest, focus) } else { highest };

        let (mut shown, mut drawn) = (0, Vec::new());
        let lines = self.sheet.forwards(self.top).flat_map(|position| {
            shown += 1;
            let mut rows = rows(position);
            for row in &mut rows {
                row.spans.insert(0, chrome::marker(view, self.cursor == Some(position)));
                drawn.push(position);
            }
            rows
        });
        cells::paint(buffer, area, lines);
        for (row, position) in area.rows().zip(&drawn) {
            buffer.set_style(row, view.band_if(self.cursor == Some(*position)));
        }
        (self.page, self.drawn) = (shown.max(2) - 1, (area, drawn));
    }
}
