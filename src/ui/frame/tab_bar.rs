//! The row of tabs, with the coverage and the clock at its right-hand end.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
};

use crate::{
    text::counted,
    ui::{input::Action, pane::View, tabs::TABS, widgets::cells},
};

/// Below this width only the current tab shows its title.
const TITLES_FROM: u16 = 70;

/// `1 Triage  2 Pods  3 Logs  4 Events          2 gaps  logs 15/15  12:04:31Z`
pub fn draw(buffer: &mut Buffer, area: Rect, view: View<'_>, current: usize) {
    let View { session, theme, .. } = view;
    let left: Line<'_> = (0..TABS.len()).flat_map(|position| label(view, position, current, area.width)).collect();

    let mut right = Line::default();
    let gaps = session.store().coverage().gaps().len();
    if gaps > 0 {
        right.push_span(Span::styled(
            format!("{} ({})  ", counted(gaps, "gap"), view.key(Action::Coverage)),
            theme.warning,
        ));
    }
    if !session.store().coverage().is_offline() {
        let logs = session.store().coverage().log_counts();
        let clock = session.store().now().format("%H:%M:%SZ  ").to_string();
        for part in [format!("logs {}/{}  ", logs.read(), logs.total()), clock] {
            if left.width() + right.width() + part.len() > area.width.into() {
                break;
            }
            right.push_span(Span::styled(part, theme.dim));
        }
    }
    cells::paint_ends(buffer, area, left, right);
}

/// The action of the tab that is drawn at this column.
pub fn action_at(view: View<'_>, column: u16, current: usize, width: u16) -> Option<Action> {
    let mut end = 0;
    for (position, tab) in TABS.iter().enumerate() {
        end += label(view, position, current, width).iter().map(Span::width).sum::<usize>();
        if usize::from(column) < end {
            return Some(Action::Tab(position, &tab.names));
        }
    }
    None
}

/// A tab's key, title and badge.
fn label(view: View<'_>, position: usize, current: usize, width: u16) -> [Span<'static>; 3] {
    let tab = TABS[position];
    let key = Span::styled(format!(" {} ", view.key(Action::Tab(position, &tab.names))), view.theme.dim);
    let title = if position == current {
        Span::styled(tab.names.title, view.theme.focus.underlined())
    } else {
        Span::styled(if width >= TITLES_FROM { tab.names.title } else { "" }, view.theme.text)
    };
    let badge = tab.badge.and_then(|badge| badge(view));
    [key, title, badge.unwrap_or(Span::raw(" "))]
}
