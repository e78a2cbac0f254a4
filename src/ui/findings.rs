//! The list of findings: one row for each cause, worst first.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
};
use unicode_width::UnicodeWidthStr;

use super::{
    action::Action,
    cells,
    chrome::{self, Title},
    cursor::Cursor,
    effect::Task,
    empty::Message,
    pages::{FindingPage, Page},
    pane::{Filter, Outbox, View},
};
use crate::{
    time,
    triage::{Finding, Severity, Triage},
};

/// Below this width the cause gets the room of the count and the age.
const COUNTS_FROM: u16 = 100;

#[derive(Default)]
pub struct Findings {
    pub filter: Filter,
    pub cursor: Cursor<String>,
    /// Positions in the triage's findings.
    rows: Vec<usize>,
    /// The opposite of the default is wanted.
    info_toggled: bool,
}

impl Findings {
    pub fn refresh(&mut self, view: View<'_>) {
        let triage = view.triage;
        let all = triage.findings();
        let shows_info = self.shows_info(triage);
        let is_shown = |finding: &Finding| {
            (shows_info || finding.severity > Severity::Info)
                && view.is_new(finding.onset())
                && self.filter.admits(&[&finding.title, &finding.places.join(" "), &finding.id, &whose(finding)])
        };
        self.rows = (0..all.len()).filter(|&index| is_shown(&all[index])).collect();
        self.cursor.relocate(&self.rows, |&index, id| all[index].answers_to(id));
    }

    /// Someone who opens a file wants to know all that is in it.
    fn shows_info(&self, triage: &Triage) -> bool {
        triage.coverage().is_offline() != self.info_toggled
    }

    pub fn selected<'t>(&self, triage: &'t Triage) -> Option<&'t Finding> {
        triage.findings().get(*self.rows.get(self.cursor.index)?)
    }

    pub fn act(&mut self, action: Action, triage: &Triage, out: &mut Outbox) -> bool {
        match (action, self.selected(triage)) {
            (Action::Info, _) => self.info_toggled = !self.info_toggled,
            (Action::Open, Some(finding)) => {
                self.cursor.choose(Some(finding.id.clone()));
                out.open = Some(Page::boxed(FindingPage::new(finding)));
            }
            (Action::Mute, Some(finding)) => out.send(Task::ToggleMute(finding.id.clone())),
            _ => {
                return self.filter.act(action, out)
                    || self.cursor.act(action, &self.rows, |&index| triage.findings()[index].id.clone());
            }
        }
        true
    }

    /// The height that would show everything, its title included.
    pub fn height(&self, view: View<'_>, width: u16) -> u16 {
        let rows = match self.message(view) {
            Some(message) => message.rows(view, width).len(),
            None => (0..self.rows.len().min(40)).map(|row| self.render(view, width, row, 2, false).len()).sum(),
        };
        cells::length(rows + 1)
    }

    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>, is_focused: bool) {
        let all = view.triage.findings();
        let hidden = if self.shows_info(view.triage) {
            0
        } else {
            all.iter().filter(|finding| finding.severity == Severity::Info).count()
        };
        let status =
            if hidden == 0 { String::new() } else { format!("{hidden} info hidden ({})", view.key(Action::Info)) };
        let title = Title {
            name: "Findings".into(),
            detail: self.filter.tally(self.rows.len(), all.len() - hidden),
            status,
            is_focused,
        };
        let fits_wrapped = self.height(view, area.width) <= area.height;
        let area = chrome::rule(buffer, area, view, &title);
        if let Some(message) = self.message(view) {
            return message.draw(buffer, area, view);
        }
        let visible = self.cursor.visible(self.rows.len(), area.height.into());
        let rows: Vec<_> = visible
            .clone()
            .map(|row| self.render(view, area.width, row, if fits_wrapped { 2 } else { 1 }, is_focused))
            .collect();
        self.cursor.place(buffer, area, visible.zip(rows.iter().map(Vec::len)), view.band_if(is_focused));
        cells::paint(buffer, area, rows.into_iter().flatten());
    }

    fn message(&self, view: View<'_>) -> Option<Message> {
        self.rows.is_empty().then(|| match self.filter.text.as_str() {
            "" if view.since.is_some() => Message::nothing_new(view, "findings"),
            "" => Message::unseen(view, "cluster").unwrap_or_else(|| Message::no_findings(view)),
            text => Message::filtered(view, "findings", &format!("/{text}"), Action::Back),
        })
    }

    fn render(&self, view: View<'_>, width: u16, row: usize, lines: usize, is_focused: bool) -> Vec<Line<'static>> {
        let View { triage, theme, .. } = view;
        let finding = &triage.findings()[self.rows[row]];
        let widest =
            self.rows.iter().take(200).map(|&index| triage.findings()[index].place().width()).max().unwrap_or(0);
        let place_width = widest.min(usize::from(width) * 3 / 10);
        let age = finding.last_seen.filter(|_| !triage.coverage().is_offline()).map(|last| {
            time::brief(triage.now_on(finding.subjects.first().map_or("", |subject| &subject.object.cluster)) - last)
        });
        let cluster = chrome::cluster_cell(view, &whose(finding));
        let margin = cluster.width() + place_width + 5;
        let counts = if width >= COUNTS_FROM {
            format!("{:>7}× {:>4}", finding.count, age.unwrap_or_default())
        } else {
            String::new()
        };
        let title_width = usize::from(width).saturating_sub(margin + counts.width() + 1);

        let is_selected = row == self.cursor.index;
        let style = if finding.severity == Severity::Info { theme.dim } else { theme.text };
        let title = Line::raw(format!("{}{}", if finding.muted { "muted: " } else { "" }, finding.title));
        let parts = cells::wrap(&title, title_width, 0, lines)
            .into_iter()
            .map(|part| Span::styled(cells::fit(&cells::plain(&part), title_width), style));
        let line = |(index, part): (usize, Span<'static>)| match index {
            0 => Line::from(vec![
                chrome::marker(view, is_selected),
                theme.badge(finding.severity),
                Span::raw(" "),
                cluster.clone(),
                Span::styled(
                    cells::fit_name(&finding.place(), place_width),
                    if is_selected && is_focused {
                        theme.selection.patch(theme.strong)
                    } else {
                        style.patch(theme.strong)
                    },
                ),
                Span::raw("  "),
                part,
                Span::styled(counts.clone(), theme.dim),
            ]),
            _ => Line::from(vec![Span::raw(" ".repeat(margin)), part]),
        };
        parts.enumerate().map(line).collect()
    }
}

fn whose(finding: &Finding) -> String {
    match finding.clusters().as_slice() {
        [only] => only.to_string(),
        several => crate::text::counted(several.len(), "cluster"),
    }
}
