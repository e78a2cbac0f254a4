//! The list of findings: one row for each cause, worst first.

use ratatui::{buffer::Buffer, layout::Rect};
use unicode_width::UnicodeWidthStr;

use crate::{
    text::counted,
    time,
    triage::{Finding, Severity, Triage},
    ui::{
        effect::Task,
        input::{Action, Handled},
        pages::{FindingPage, Page},
        pane::{PaneOutput, View},
        widgets::{
            EmptyState, Title, cells, labels,
            table::{Cell, Column, Columns, Row, Table},
            title,
        },
    },
};

/// Below this width the title gets the room of the count and the age.
const COUNTS_FROM: u16 = 100;
/// Titles wrap to this many lines while every row still fits.
const TITLE_LINES: usize = 2;
/// More rows than the list is ever given room for.
const ROWS_MEASURED: usize = 40;

#[derive(Default)]
pub struct Findings {
    /// Indexes into the triage's findings, selected by id.
    pub table: Table<usize, String>,
    /// The user has switched info findings from their default, which depends on the source.
    info_toggled: bool,
}

impl Findings {
    /// Always rebuilds the rows, since a stale index would point at another finding.
    pub fn refresh(&mut self, view: View<'_>) {
        let all = view.triage.findings();
        let shows_info = self.shows_info(view.triage);
        let filter = self.table.filter();
        let is_shown = |finding: &Finding| {
            (shows_info || finding.severity > Severity::Info)
                && view.is_new(finding.onset())
                && filter.matches(&[&finding.title, &finding.places.join(" "), &finding.id, &cluster_label(finding)])
        };
        let rows = (0..all.len()).filter(|&index| is_shown(&all[index])).collect();
        let revision = view.revision(view.triage.revisions().findings);
        self.table.set_rows(revision, rows, |&index, id| all[index].answers_to(id));
    }

    /// A log file shows them by default: someone who opens one wants to know all that is in it.
    fn shows_info(&self, triage: &Triage) -> bool {
        let by_default = triage.coverage().is_offline();
        by_default != self.info_toggled
    }

    pub fn selected<'t>(&self, triage: &'t Triage) -> Option<&'t Finding> {
        triage.findings().get(*self.table.selected()?)
    }

    pub fn handle(&mut self, action: Action, triage: &Triage, out: &mut PaneOutput) -> Handled {
        let all = triage.findings();
        match (action, self.selected(triage)) {
            (Action::Info, _) => self.info_toggled = !self.info_toggled,
            (Action::Open, Some(finding)) => {
                // It must still be selected when its page closes, even if it is no longer first.
                self.table.select(Some(finding.id.clone()), |&index, id| all[index].answers_to(id));
                out.open = Some(Page::boxed(FindingPage::new(finding)));
            }
            (Action::Mute, Some(finding)) => out.send(Task::ToggleMute(finding.id.clone())),
            _ => return self.table.handle(action, out, |&index| all[index].id.clone()),
        }
        Handled::Yes
    }

    /// The height that would show everything, the title included.
    pub fn height(&self, view: View<'_>, width: u16) -> u16 {
        let lines = if self.table.rows().is_empty() {
            self.empty_state(view).rows(view, width).len()
        } else {
            let columns = self.columns(view, width, TITLE_LINES);
            self.table
                .lines_needed(ROWS_MEASURED, &columns, |&index, _| render(view, &view.triage.findings()[index], false))
        };
        cells::length(lines + 1)
    }

    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let title_lines = if self.height(view, area.width) <= area.height { TITLE_LINES } else { 1 };
        let area = title::draw(buffer, area, view, &self.title(view));
        if self.table.rows().is_empty() {
            return self.empty_state(view).draw(buffer, area, view);
        }
        let columns = self.columns(view, area.width, title_lines);
        let is_focused = self.table.is_focused;
        self.table.draw(buffer, area, view, &columns, |&index, state| {
            render(view, &view.triage.findings()[index], state.is_selected && is_focused)
        });
    }

    fn title(&self, view: View<'_>) -> Title {
        let all = view.triage.findings();
        let hidden = if self.shows_info(view.triage) {
            0
        } else {
            all.iter().filter(|finding| finding.severity == Severity::Info).count()
        };
        Title {
            name: "Findings".into(),
            detail: self.table.filter().summary(self.table.rows().len(), all.len() - hidden),
            status: if hidden == 0 {
                String::new()
            } else {
                format!("{hidden} info hidden ({})", view.key(Action::Info))
            },
            is_focused: self.table.is_focused,
        }
    }

    fn empty_state(&self, view: View<'_>) -> EmptyState {
        match self.table.filter().text() {
            "" if view.since.is_some() => EmptyState::nothing_new(view, "findings"),
            "" => EmptyState::unseen(view, "cluster").unwrap_or_else(|| EmptyState::no_findings(view)),
            text => EmptyState::no_match(view, "findings", text),
        }
    }

    fn columns(&self, view: View<'_>, width: u16, title_lines: usize) -> Columns {
        let has_counts = width >= COUNTS_FROM;
        let width = usize::from(width);
        let place_widths =
            self.table.rows().iter().take(200).map(|&index| view.triage.findings()[index].place().width());
        let place = Column::name("", place_widths.max().unwrap_or(0).min(width * 3 / 10));
        let left = [Column::glyph(), Column::cluster(view, ""), place];
        let right =
            [Column::number("", 8).gap(1).shown_if(has_counts), Column::number("", 4).gap(0).shown_if(has_counts)];
        // The selection marker and the right margin take a cell each.
        let used = 2 + left.iter().chain(&right).map(Column::outer_width).sum::<usize>();
        let title = Column::wrapped("", width.saturating_sub(used), title_lines).gap(0);
        Columns(left.into_iter().chain([title]).chain(right).collect())
    }
}

fn render(view: View<'_>, finding: &Finding, is_highlighted: bool) -> Row {
    let View { triage, theme, .. } = view;
    let style = if finding.severity == Severity::Info { theme.dim } else { theme.text };
    let place_style = if is_highlighted { theme.selection } else { style };
    let now = triage.now_on(finding.subjects.first().map_or("", |subject| &subject.object.cluster));
    let age = match finding.last_seen {
        Some(last) if !triage.coverage().is_offline() => time::brief(now - last),
        _ => String::new(),
    };
    Row::new(vec![
        theme.badge(finding.severity).into(),
        labels::cluster(view, &cluster_label(finding)).into(),
        Cell::new(finding.place(), place_style.patch(theme.strong)),
        Cell::new(format!("{}{}", if finding.muted { "muted: " } else { "" }, finding.title), style),
        Cell::new(format!("{}×", finding.count), theme.dim),
        Cell::new(age, theme.dim),
    ])
}

fn cluster_label(finding: &Finding) -> String {
    match finding.clusters().as_slice() {
        [only] => only.to_string(),
        several => counted(several.len(), "cluster"),
    }
}

#[cfg(test)]
mod tests {
    use crate::ui::tests::harness::Screen;

    #[test]
    fn a_mute_hides_the_row_and_is_counted() {
        let screen = Screen::demo(120, 36).press("m");
        assert!(
            screen.contains("1 critical  ▲ 3 warning  1 muted") && !screen.contains("cache sync timed out after"),
            "{screen}"
        );
    }
}
