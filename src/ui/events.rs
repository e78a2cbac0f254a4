//! Events, newest first: of the whole scope, or of one object.

use std::{cmp::Reverse, sync::Arc};

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Rect},
    text::{Line, Span},
};

use super::{
    action::{Action, Context},
    cells,
    chrome::{self, Title},
    cursor::Cursor,
    empty::Message,
    pane::{Filter, Outbox, Pane, Question, View},
};
use crate::{
    model::{Event, ObjectRef, Time, time},
    triage::{Severity, Subject, Triage},
};

const DETAIL_HEIGHT: u16 = 5;

#[derive(Default)]
pub struct Events {
    about: Option<ObjectRef>,
    filter: Filter,
    warnings_only: bool,
    cursor: Cursor<ObjectRef>,
    rows: Vec<Arc<Event>>,
    total: usize,
    built_from: Option<u64>,
}

impl Events {
    pub fn about(object: ObjectRef) -> Self {
        Self { about: Some(object), ..Self::default() }
    }

    fn rebuild(&mut self, triage: &Triage) {
        let all: Vec<_> =
            self.about.as_ref().map_or_else(|| triage.events().collect(), |object| triage.events_about(object));
        let is_shown = |event: &&Arc<Event>| {
            (event.warning || !self.warnings_only)
                && self.filter.admits(&[&event.reason, &event.message, &event.about.object.name, &event.id.namespace])
        };
        self.total = all.len();
        self.rows = all.into_iter().filter(is_shown).cloned().collect();
        // A name ends in the time of creation, which orders the events of one second.
        self.rows.sort_unstable_by(|a, b| {
            (Reverse(a.last_seen), Reverse(a.id.name.rsplit('.').next()), &a.id).cmp(&(
                Reverse(b.last_seen),
                Reverse(b.id.name.rsplit('.').next()),
                &b.id,
            ))
        });
        self.cursor.relocate(&self.rows, |event, id| event.id == *id);
    }

    fn render(&self, view: View<'_>, index: Option<usize>, width: usize) -> Line<'static> {
        let theme = view.theme;
        let object_width = if self.about.is_some() { 0 } else { (width * 3 / 10).min(48) };
        let event = index.map(|index| &self.rows[index]);
        let (age, count, reason, object, message) = event.map_or_else(
            || ("LAST".to_owned(), "COUNT".to_owned(), "REASON", "OBJECT".to_owned(), "MESSAGE"),
            |event| {
                (
                    age(event.last_seen, view.triage.now()),
                    event.count.to_string(),
                    &event.reason,
                    format!("{}/{}", event.about.object.kind.to_lowercase(), event.about.object.name),
                    &event.message,
                )
            },
        );
        let is_warning = event.is_some_and(|event| event.warning);
        let is_selected = index == Some(self.cursor.index);
        let plain = if event.is_some() { theme.text } else { theme.dim };
        let reason_style = if is_warning { theme.warning } else { plain };
        Line::from(vec![
            chrome::marker(view, is_selected),
            if is_warning { theme.badge(Severity::Warning) } else { Span::raw(" ") },
            Span::styled(format!("{age:>5} {count:>5}  "), theme.dim),
            Span::styled(
                cells::fit(reason, (width / 6).min(24)),
                if is_selected { reason_style.patch(theme.selection) } else { reason_style },
            ),
            Span::styled(
                if object_width == 0 { String::new() } else { format!("  {}", cells::fit_name(&object, object_width)) },
                theme.dim,
            ),
            Span::styled(format!("  {message}"), plain),
        ])
    }

    fn message(&self, view: View<'_>) -> Message {
        match self.filter.text.as_str() {
            "" if self.warnings_only && self.total > 0 => {
                Message::filtered(view, "events", "\"warnings only\"", Action::Warnings)
            }
            "" if view.triage.coverage().is_offline() => Message::plain(view, "A log file has no events."),
            "" => Message::unseen(view, "events").unwrap_or_else(|| {
                Message::plain(view, "There are no events. A cluster keeps them for only an hour or so.")
            }),
            text => Message::filtered(view, "events", &format!("/{text}"), Action::Back),
        }
    }
}

/// A node's clock may be ahead of the API server's, and its events then seem to be from the future.
pub fn age(time: Option<Time>, now: Time) -> String {
    time.map_or_else(|| "?".to_owned(), |time| time::brief(now - time))
}

impl Pane for Events {
    fn context(&self) -> Context {
        Context::List
    }

    fn hints(&self) -> Vec<Action> {
        vec![
            Action::Warnings,
            Action::Search,
            Action::Logs,
            Action::Yaml,
            Action::Describe,
            if self.about.is_some() { Action::Back } else { Action::Command },
        ]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut Outbox) {
        let revision = Some(view.triage.revisions().events);
        if std::mem::replace(&mut self.built_from, revision) != revision {
            self.rebuild(view.triage);
        }
    }

    fn act(&mut self, action: Action, view: View<'_>, out: &mut Outbox) -> bool {
        match action {
            Action::Warnings => self.warnings_only = !self.warnings_only,
            Action::Open if self.about.is_none() => {
                out.open =
                    self.subject(view.triage).map(|subject| Box::new(Self::about(subject.object)) as Box<dyn Pane>);
            }
            _ if self.filter.act(action, out) => {}
            _ => return self.cursor.act(action, &self.rows, |event| event.id.clone()),
        }
        self.built_from = None;
        true
    }

    fn answer(&mut self, _: Question, text: &str, _: View<'_>, _: &mut Outbox) -> Result<(), String> {
        (self.filter, self.built_from) = (Filter::parse(text)?, None);
        Ok(())
    }

    fn subject(&self, _: &Triage) -> Option<Subject> {
        let event = self.rows.get(self.cursor.index);
        let object = self.about.as_ref().or(event.map(|event| &event.about.object))?;
        Some(Subject { container: event.and_then(|event| event.container.clone()), ..Subject::whole(object.clone()) })
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let scope = self.about.as_ref().map(|object| format!(" · {object}")).unwrap_or_default();
        let detail = format!(
            "{}{}{scope}",
            self.filter.tally(self.rows.len(), self.total),
            if self.warnings_only { ", warnings only" } else { "" }
        );
        let status = Some(view.triage.dropped_events())
            .filter(|&count| count > 0)
            .map(|count| format!("{count} older ones dropped"))
            .unwrap_or_default();
        let area = chrome::rule(buffer, area, view, &Title { name: "Events".into(), detail, status, is_focused: true });
        let Some(event) = self.rows.get(self.cursor.index).cloned() else {
            return self.message(view).draw(buffer, area, view);
        };

        let [list, below] = Layout::vertical([Constraint::Fill(1), Constraint::Length(DETAIL_HEIGHT)]).areas(area);
        let visible = self.cursor.visible(self.rows.len(), usize::from(list.height).saturating_sub(1));
        cells::paint(
            buffer,
            list,
            std::iter::once(None).chain(visible.map(Some)).map(|index| self.render(view, index, list.width.into())),
        );

        let now = view.triage.now();
        let status = match event.last_seen.map(|last| last - now).filter(|ahead| ahead.num_seconds() > 5) {
            Some(ahead) => format!("dated {} ahead: clock skew?", time::brief(ahead)),
            None => format!("first seen {} ago", age(event.first_seen, now)),
        };
        let below = chrome::rule(
            buffer,
            below,
            view,
            &Title { name: event.reason.clone(), detail: event.about.object.to_string(), status, is_focused: false },
        )
        .inner(Margin::new(1, 0));
        cells::paint(
            buffer,
            below,
            cells::wrap(&Line::raw(&event.message), below.width.into(), 0, below.height.into()),
        );
    }
}
