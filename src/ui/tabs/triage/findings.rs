//! The list of findings: one row for each cause, worst first.

use ratatui::{buffer::Buffer, layout::Rect};
use unicode_width::UnicodeWidthStr;

use super::symptoms;
use crate::{
    diagnosis::{Finding, Severity},
    session::Session,
    text::counted,
    time,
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
const COUNTS_FROM: u16 = 70;
/// Below this width a tree of symptoms stands in for their number.
const BREAKS_FROM: u16 = 100;
/// More rows than the list is ever given room for.
const ROWS_MEASURED: usize = 40;

/// How much of each finding is shown. The selected one always has its tree of symptoms.
#[derive(Clone, Copy)]
struct Density {
    title_lines: usize,
    shows_every_tree: bool,
}

impl Density {
    const ROOMIEST_FIRST: [Self; 3] = [
        Self { title_lines: 2, shows_every_tree: true },
        Self { title_lines: 2, shows_every_tree: false },
        Self { title_lines: 1, shows_every_tree: false },
    ];

    fn row(self, view: View<'_>, finding: &Finding, width: u16, is_selected: bool, is_focused: bool) -> Row {
        let mut row = render(view, finding, is_selected && is_focused);
        if self.shows_every_tree || is_selected {
            row.extra_lines = symptoms::lines(view, finding, width.into());
        }
        row
    }
}

#[derive(Default)]
pub struct Findings {
    /// Indexes into the diagnosis's findings, selected by id.
    pub table: Table<usize, String>,
    /// The user has switched info findings from their default, which depends on the source.
    info_toggled: bool,
    /// The id of the loud finding that was selected at the last refresh.
    last_selected: Option<String>,
}

impl Findings {
    /// Always rebuilds the rows, since a stale index would point at another finding.
    pub fn refresh(&mut self, view: View<'_>) {
        let all = &view.session.diagnosis().findings;
        let shows_info = self.shows_info(view.session);
        let filter = self.table.filter();
        let is_shown = |finding: &Finding| {
            (shows_info || finding.is_prominent())
                && view.is_new(finding.onset())
                && (filter.is_empty()
                    || filter.matches(&[
                        &finding.title,
                        &finding.places.join(" "),
                        &finding.id,
                        &cluster_label(finding),
                    ]))
        };
        let rows = (0..all.len()).filter(|&index| is_shown(&all[index])).collect();
        let revision = view.revision(view.session.diagnosis_revision());
        self.table.set_rows(revision, rows, |&index, id| all[index].answers_to(id));

        // The selection follows the first row until the user moves, but not away from a finding that is being fixed.
        let is_open = |finding: &Finding| finding.severity.is_loud() && !finding.has_just_ended();
        let has_ended = |id: &String| !all.iter().any(|row| (is_open(row) || row.muted) && row.answers_to(id));
        if let Some(id) = self.last_selected.take().filter(|id| !self.table.is_pinned() && has_ended(id)) {
            self.table.select(Some(id), |&index, id| all[index].answers_to(id));
        }
        let selected = self.selected(view.session).filter(|finding| is_open(finding));
        self.last_selected =
            selected.filter(|_| view.session.store().coverage().is_settled()).map(|own| own.id.clone());
    }

    /// A log file shows them by default: someone who opens one wants to know all that is in it.
    fn shows_info(&self, session: &Session) -> bool {
        let by_default = session.store().coverage().is_offline();
        by_default != self.info_toggled
    }

    pub fn selected<'t>(&self, session: &'t Session) -> Option<&'t Finding> {
        session.diagnosis().findings.get(*self.table.selected()?)
    }

    pub fn handle(&mut self, action: Action, session: &Session, out: &mut PaneOutput) -> Handled {
        let all = &session.diagnosis().findings;
        match (action, self.selected(session)) {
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
        self.height_at(view, width, Density::ROOMIEST_FIRST[0])
    }

    fn height_at(&self, view: View<'_>, width: u16, density: Density) -> u16 {
        let lines = if self.table.rows().is_empty() {
            self.empty_state(view).rows(view, width).len()
        } else {
            self.table.lines_needed(ROWS_MEASURED, &self.columns(view, width, density), |&index, state| {
                let finding = &view.session.diagnosis().findings[index];
                density.row(view, finding, width, state.is_selected, false)
            })
        };
        cells::length(lines + 1)
    }

    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let [roomier @ .., tightest] = Density::ROOMIEST_FIRST;
        let fits = |density: &Density| self.height_at(view, area.width, *density) <= area.height;
        let density = roomier.into_iter().find(fits).unwrap_or(tightest);
        let area = title::draw(buffer, area, view, &self.title(view));
        if self.table.rows().is_empty() {
            return self.empty_state(view).draw(buffer, area, view);
        }
        let columns = self.columns(view, area.width, density);
        let is_focused = self.table.is_focused;
        self.table.draw(buffer, area, view, &columns, |&index, state| {
            density.row(view, &view.session.diagnosis().findings[index], area.width, state.is_selected, is_focused)
        });
    }

    fn title(&self, view: View<'_>) -> Title {
        let all = &view.session.diagnosis().findings;
        let hidden = if self.shows_info(view.session) {
            0
        } else {
            all.iter().filter(|finding| !finding.is_prominent()).count()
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
            "" => EmptyState::unseen(view, None).unwrap_or_else(|| EmptyState::no_findings(view)),
            text => EmptyState::no_match(view, "findings", text),
        }
    }

    fn columns(&self, view: View<'_>, width: u16, density: Density) -> Columns {
        let has_counts = width >= COUNTS_FROM;
        let is_wide = width >= BREAKS_FROM;
        let width = usize::from(width);
        let counts = self.table.rows().iter().take(200).map(|&index| view.session.diagnosis().findings[index].count);
        let count_width = format!(" {}×", counts.max().unwrap_or(0).max(10)).width();
        let place_widths =
            self.table.rows().iter().take(200).map(|&index| view.session.diagnosis().findings[index].place().width());
        let place =
            Column::name("", place_widths.max().unwrap_or(0).min(if is_wide { width * 3 / 10 } else { width / 4 }));
        let left = [Column::glyph(), Column::cluster(view, ""), place];
        let breaks_others = |&index: &usize| view.session.diagnosis().findings[index].breaks() > 0;
        let shows_breaks =
            (is_wide || !density.shows_every_tree) && self.table.rows().iter().take(200).any(breaks_others);
        let right = [
            Column::number("", 10).gap(0).shown_if(shows_breaks),
            Column::number("", count_width).gap(1).shown_if(has_counts),
            Column::number("", 4).gap(0).shown_if(has_counts),
        ];
        // The selection marker and the right margin take a cell each.
        let used = 2 + left.iter().chain(&right).map(Column::outer_width).sum::<usize>();
        let title = Column::wrapped("", width.saturating_sub(used), density.title_lines).gap(0);
        Columns(left.into_iter().chain([title]).chain(right).collect())
    }
}

fn render(view: View<'_>, finding: &Finding, is_highlighted: bool) -> Row {
    let View { session, theme, .. } = view;
    let style = if finding.severity == Severity::Info { theme.dim } else { theme.text };
    let place_style = if is_highlighted { theme.selection } else { style };
    let now = session.store().now_on(&finding.object().cluster);
    let age = match finding.since() {
        Some(since) if !session.store().coverage().is_offline() => time::brief(now - since),
        _ => String::new(),
    };
    let breaks = finding.breaks();
    Row::new(vec![
        labels::finding_badge(view, finding).into(),
        labels::cluster(view, &cluster_label(finding)).into(),
        Cell::new(finding.place(), place_style.patch(theme.strong)),
        Cell::new(finding.marked_title(), style),
        Cell::new(if breaks == 0 { String::new() } else { format!("breaks {breaks}") }, theme.dim),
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
    fn a_mute_hides_the_row_is_counted_and_frees_its_symptoms() {
        let screen = Screen::demo(120, 36).press("m");
        assert!(
            screen.contains("1 critical  ▲ 5 warning  1 muted") && !screen.contains("cache sync timed out after"),
            "{screen}"
        );
        assert!(screen.contains("▲ advanced-cluster-management.v2.7.0"), "{screen}");
    }
}
