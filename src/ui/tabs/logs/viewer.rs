//! The state of the log view, and moving through it: pausing, scrolling, searching and loading other pages.
//!
//! It always shows a snapshot. Following takes a new one for each change, and pausing stops that, so a paused view
//! cannot move. Records are read from the end of the snapshot, only as far back as they are needed.

use ratatui::layout::Rect;

use super::{
    filter::LogFilter,
    paging::{JumpTarget, LoadedPage, OlderLines, Pager},
    record::Record,
    record_view::{LinePosition, RecordView},
    render::DisplayOptions,
    snapshot::LogSnapshot,
    source::LogSource,
};
use crate::{
    model,
    session::Session,
    ui::{input::Action, pane::PaneOutput},
};

/// More records than any terminal has rows.
pub const SCREENFUL: usize = 250;

pub struct LogPane {
    pub(super) source: LogSource,
    /// What `source` was before it was widened.
    pub(super) initial_source: LogSource,
    pub(super) filter: LogFilter,
    pub(super) display: DisplayOptions,
    pub(super) snapshot: LogSnapshot,
    pub(super) shown: RecordView,
    /// `shown` has every record of the snapshot.
    pub(super) has_all_records: bool,
    /// `None` while it follows.
    pub(super) cursor: Option<LinePosition>,
    pub(super) top: LinePosition,
    pub(super) page_height: usize,
    pub(super) is_full_screen: bool,
    /// The revision of the logs, and whether loading had ended.
    pub(super) built_from: Option<(u64, bool)>,
    pub(super) older: OlderLines,
    pub(super) pager: Pager,
    pub(super) drawn_area: Rect,
    /// The line on each row of the last frame.
    pub(super) drawn_lines: Vec<LinePosition>,
}

impl LogPane {
    pub(super) fn new(source: LogSource) -> Self {
        Self {
            initial_source: source.clone(),
            source,
            filter: LogFilter::default(),
            display: DisplayOptions::default(),
            snapshot: LogSnapshot::default(),
            shown: RecordView::default(),
            has_all_records: false,
            cursor: None,
            top: LinePosition::default(),
            page_height: 10,
            is_full_screen: false,
            built_from: None,
            older: OlderLines::default(),
            pager: Pager::default(),
            drawn_area: Rect::default(),
            drawn_lines: Vec::new(),
        }
    }

    /// The line under the cursor, or the last while it follows.
    pub(super) fn current(&self) -> Option<(&Record, model::Line<'_>)> {
        let position = self.cursor.or(self.shown.end())?;
        let record = self.shown.records.get(position.record)?;
        Some((record, record.lines().nth(position.line)?))
    }

    pub(super) fn filter_changed(&mut self) {
        self.read_records(if self.cursor.is_some() { usize::MAX } else { SCREENFUL });
    }

    pub(super) fn all_records(&self) -> Vec<Record> {
        self.snapshot.records(&self.filter, usize::MAX)
    }

    /// Reads the newest `limit` records from the snapshot again, keeping what is on screen in its place.
    pub(super) fn read_records(&mut self, limit: usize) {
        let records = self.snapshot.records(&self.filter, limit);
        self.has_all_records = records.len() < limit;
        let [top, cursor] = self.shown.replace(records, [self.top, self.cursor.unwrap_or_default()]);
        self.top = top.unwrap_or_default();
        if self.cursor.is_some() {
            self.cursor = Some(cursor.or(self.shown.end()).unwrap_or_default());
        }
    }

    /// Stops following and returns the cursor. At least `above` records are read above it, if the snapshot has them.
    pub(super) fn pause(&mut self, above: usize) -> LinePosition {
        let cursor = *self.cursor.get_or_insert(self.shown.end().unwrap_or_default());
        if cursor.record < above && !self.has_all_records {
            self.read_records(above.saturating_add(4 * self.shown.records.len()));
        }
        self.cursor.unwrap_or(cursor)
    }

    pub(super) fn follow(&mut self) {
        self.cursor = None;
        self.built_from = None;
        self.older = OlderLines::default();
        self.pager = Pager::default();
    }

    pub(super) fn scroll(&mut self, action: Action, session: &Session, out: &mut PaneOutput) {
        let is_forwards = matches!(action, Action::Down | Action::PageDown);
        let from = self.pause(if action == Action::Top { usize::MAX } else { SCREENFUL });
        let steps = if matches!(action, Action::Up | Action::Down) { 1 } else { self.page_height };
        let to = match action {
            Action::Up | Action::PageUp => self.shown.backwards(from).take(steps + 1).last(),
            Action::Down | Action::PageDown => self.shown.forwards(from).take(steps + 1).last(),
            _ => None,
        };
        self.cursor = Some(to.unwrap_or_default());
        let edge = if is_forwards { self.shown.end().unwrap_or_default() } else { LinePosition::default() };
        let is_at_edge = from == edge;
        if !self.pager.is_needed(&self.source, session) {
            if is_at_edge && !is_forwards {
                self.older.ask(&self.source, session, out);
            }
        } else if action == Action::Top {
            self.pager.part = None;
            self.request_page(true, session, out);
        } else if is_at_edge && !self.pager.is_waiting() {
            self.request_page(is_forwards, session, out);
        }
    }

    pub(super) fn request_page(&mut self, is_forwards: bool, session: &Session, out: &mut PaneOutput) {
        let include = self.filter.include.as_ref();
        out.effects.push(self.pager.request(&self.source, session, is_forwards, JumpTarget::AnyLine, include));
    }

    pub(super) fn show_page(&mut self, LoadedPage { page, is_forwards, target }: LoadedPage<'_>, out: &mut PaneOutput) {
        self.snapshot = LogSnapshot::of_page(page);
        self.read_records(usize::MAX);
        let first = LinePosition::default();
        let last = self.shown.end().unwrap_or_default();
        self.top = first;
        self.cursor = Some(if is_forwards { first } else { last });
        // A search from just past the far end wraps around, and so meets every line in order.
        let beyond = if is_forwards { LinePosition { line: usize::MAX, ..last } } else { first };
        match self.find(beyond, is_forwards, target) {
            Some(found) => self.go_to(found),
            None if target == JumpTarget::AnyLine => {}
            None => out.notice = Some("None shows in this part. Press the key again to go on.".to_owned()),
        }
    }

    fn find(&self, from: LinePosition, is_forwards: bool, target: JumpTarget) -> Option<LinePosition> {
        match target {
            JumpTarget::AnyLine => None,
            JumpTarget::Fault => {
                self.shown.find(from, is_forwards, |record| if record.is_fault() { vec![0] } else { Vec::new() })
            }
            JumpTarget::Match => {
                let search = self.display.search.as_ref()?;
                let matches = |record: &Record| {
                    record
                        .lines()
                        .enumerate()
                        .filter(|(_, line)| search.is_match(line.text))
                        .map(|(index, _)| index)
                        .collect()
                };
                self.shown.find(from, is_forwards, matches)
            }
        }
    }

    fn go_to(&mut self, position: LinePosition) {
        if position.line > 0 && self.shown.is_folded(position.record) {
            self.shown.toggle(position.record);
        }
        self.cursor = Some(position);
    }

    pub(super) fn jump(&mut self, is_forwards: bool, target: JumpTarget, session: &Session, out: &mut PaneOutput) {
        if target == JumpTarget::Match && self.display.search.is_none() {
            return;
        }
        // Coming from the end of the log, the last line counts too.
        let was_following = self.cursor.is_none();
        let from = self.pause(usize::MAX);
        let from = if was_following { LinePosition { line: usize::MAX, ..from } } else { from };
        let is_paged = self.pager.is_needed(&self.source, session);
        let is_ahead = |found: &LinePosition| *found != from && (*found > from) == is_forwards;
        match (self.find(from, is_forwards, target).filter(|found| !is_paged || is_ahead(found)), &self.display.search)
        {
            (Some(found), _) => self.go_to(found),
            (None, search) if is_paged => {
                out.effects.push(self.pager.request(&self.source, session, is_forwards, target, search.as_ref()));
            }
            (None, Some(search)) if target == JumpTarget::Match => {
                out.notice = Some(format!("Nothing matches /{search}."));
            }
            (None, _) => out.notice = Some("There is no fault in these lines.".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        testing::PANIC,
        ui::tests::harness::{Screen, body},
    };

    #[test]
    fn a_paused_log_never_moves_even_when_its_lines_are_dropped() {
        let lines: Vec<_> = (0..100).map(|number| format!("line {number}")).collect();
        let mut screen = Screen::with_log(&lines.iter().map(String::as_str).collect::<Vec<_>>());
        let following = screen.press("3");
        let paused = screen.press("s");
        assert_eq!(body(&paused.replace('▸', " ")), body(&following));
        for _ in 0..40 {
            screen.cluster.log("web-0", "run", 200, &format!("{}\n", "x".repeat(1000)).repeat(50));
        }
        assert_eq!(screen.press(""), paused);
        assert!(screen.press("s").contains("xxxx"));
    }

    #[test]
    fn scrolling_up_goes_on_past_the_first_screenfuls() {
        let lines: Vec<_> = (0..1000).map(|number| format!("line {number}")).collect();
        let mut screen = Screen::with_log(&[&lines.join("\n")]);
        let drawn = screen.press(&format!("3{}", "b".repeat(30)));
        assert!(drawn.contains("paused, 570 from the end") && drawn.contains("▸  line 429\n"), "{drawn}");
    }

    #[test]
    fn search_filters_and_fault_keys_find_their_lines() {
        let mut screen =
            Screen::with_log(&["INFO one", PANIC, "WARN two", r#"{"level":"error","msg":"three","n":3}"#, "INFO four"]);
        let cursor = |screen: String| {
            body(&screen).iter().find_map(|row| Some(row.strip_prefix('▸')?.trim().to_owned())).unwrap()
        };
        assert_eq!(cursor(screen.press("3E")), "ERROR three  n=3");
        assert_eq!(cursor(screen.press("E")), "✖ panic: boom [+4 lines]");
        assert_eq!(cursor(screen.press("/expl.de\r")), "main.explode()");
        assert_eq!(cursor(screen.press("/one\r/↑↑\r")), "main.explode()", "history");
        assert!(screen.press("/(\r").contains("not a regex"));
        assert_eq!(body(&screen.press("\x1bGLLxboom\rJ")), ["WARN two", r#"{"level":"error","msg":"three","n":3}"#]);
        assert!(screen.press("inowhere\r").contains("No lines match +/nowhere -/boom warning and above"));
    }
}
