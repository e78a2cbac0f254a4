//! Moving through a log: pausing, scrolling, searching, and going on into lines that are not in memory.

use super::{Logs, SCREENFUL};
use crate::{
    triage::Triage,
    ui::{
        action::Action,
        logs::{
            earlier::{Arrival, Target},
            record::{Record, Snapshot},
            sheet::Position,
        },
        pane::Outbox,
    },
};

impl Logs {
    /// Fills the sheet anew, keeping what is on screen in its place.
    pub(super) fn gather(&mut self, limit: usize) {
        let records = self.snapshot.records(&self.sieve, limit);
        self.is_whole = records.len() < limit;
        let [top, cursor] = self.sheet.replace(records, [self.top, self.cursor.unwrap_or_default()]);
        self.top = top.unwrap_or_default();
        self.cursor = self.cursor.map(|_| cursor.or(self.sheet.end()).unwrap_or_default());
    }

    /// Returns the cursor, with at least this many records above it, if there are so many.
    pub(super) fn pause(&mut self, above: usize) -> Position {
        let cursor = *self.cursor.get_or_insert(self.sheet.end().unwrap_or_default());
        if cursor.record < above && !self.is_whole {
            self.gather(above.saturating_add(4 * self.sheet.records.len()));
        }
        self.cursor.unwrap_or(cursor)
    }

    pub(super) fn follow(&mut self) {
        (self.cursor, self.built_from, self.older, self.pager) = Default::default();
    }

    pub(super) fn scroll(&mut self, action: Action, triage: &Triage, out: &mut Outbox) {
        let is_forwards = matches!(action, Action::Down | Action::PageDown);
        let from = self.pause(if action == Action::Top { usize::MAX } else { SCREENFUL });
        let steps = if matches!(action, Action::Up | Action::Down) { 1 } else { self.page };
        let to = match action {
            Action::Up | Action::PageUp => self.sheet.backwards(from).take(steps + 1).last(),
            Action::Down | Action::PageDown => self.sheet.forwards(from).take(steps + 1).last(),
            _ => None,
        };
        self.cursor = Some(to.unwrap_or_default());
        let is_at_edge = from == if is_forwards { self.sheet.end().unwrap_or_default() } else { Position::default() };
        if !self.pager.is_needed(&self.source, triage) {
            if is_at_edge && !is_forwards {
                self.older.ask(&self.source, triage, out);
            }
        } else if action == Action::Top {
            self.pager.part = None;
            self.turn(true, triage, out);
        } else if is_at_edge && !self.pager.is_waiting() {
            self.turn(is_forwards, triage, out);
        }
    }

    pub(super) fn turn(&mut self, is_forwards: bool, triage: &Triage, out: &mut Outbox) {
        out.effects.push(self.pager.turn(
            &self.source,
            triage,
            (is_forwards, Target::AnyLine),
            self.sieve.include.as_ref(),
        ));
    }

    pub(super) fn show(&mut self, Arrival { passage, is_forwards, target }: Arrival<'_>, out: &mut Outbox) {
        self.snapshot = Snapshot::of_passage(passage);
        self.gather(usize::MAX);
        let (first, last) = (Position::default(), self.sheet.end().unwrap_or_default());
        (self.top, self.cursor) = (first, Some(if is_forwards { first } else { last }));
        // A search from just past the far end goes round, and so meets every line in order.
        let beyond = if is_forwards { Position { line: usize::MAX, ..last } } else { first };
        match self.find(beyond, is_forwards, target) {
            Some(found) => self.go_to(found),
            None if target == Target::AnyLine => {}
            None => out.notice = Some("None shows in this part. Press the key again to go on.".to_owned()),
        }
    }

    fn find(&self, from: Position, is_forwards: bool, target: Target) -> Option<Position> {
        match target {
            Target::AnyLine => None,
            Target::Fault => {
                self.sheet.find(from, is_forwards, |record| Vec::from_iter(record.is_fault().then_some(0)))
            }
            Target::Match => {
                let search = self.look.search.as_ref()?;
                let matches = |record: &Record| {
                    record
                        .lines()
                        .enumerate()
                        .filter(|(_, line)| search.is_match(line.text))
                        .map(|(index, _)| index)
                        .collect()
                };
                self.sheet.find(from, is_forwards, matches)
            }
        }
    }

    fn go_to(&mut self, position: Position) {
        if position.line > 0 && self.sheet.is_folded(position.record) {
            self.sheet.toggle(position.record);
        }
        self.cursor = Some(position);
    }

    pub(super) fn jump(&mut self, is_forwards: bool, target: Target, triage: &Triage, out: &mut Outbox) {
        if target == Target::Match && self.look.search.is_none() {
            return;
        }
        // Coming from the end of the log, the last line counts too.
        let was_following = self.cursor.is_none();
        let from = self.pause(usize::MAX);
        let from = if was_following { Position { line: usize::MAX, ..from } } else { from };
        let is_paged = self.pager.is_needed(&self.source, triage);
        let is_ahead = |found: &Position| *found != from && (*found > from) == is_forwards;
        match (self.find(from, is_forwards, target).filter(|found| !is_paged || is_ahead(found)), &self.look.search) {
            (Some(found), _) => self.go_to(found),
            (None, search) if is_paged => {
                out.effects.push(self.pager.turn(&self.source, triage, (is_forwards, target), search.as_ref()));
            }
            (None, Some(search)) if target == Target::Match => out.notice = Some(format!("Nothing matches /{search}.")),
            (None, _) => out.notice = Some("There is no fault in these lines.".to_owned()),
        }
    }
}
