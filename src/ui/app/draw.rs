//! Lays the screen out: the header, the tabs, any banners, the pane, and the hints or a dialog.

use chrono::TimeDelta;
use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    text::Line,
    widgets::{Clear, Widget},
};

use super::state::AppState;
use crate::ui::{
    frame::{banners, header, hint_bar, tab_bar},
    pane::View,
    widgets::cells,
};

const MIN_WIDTH: u16 = 50;
const MIN_HEIGHT: u16 = 12;
const NOTICE_TIME: TimeDelta = TimeDelta::seconds(8);

impl AppState {
    pub(super) fn draw(&mut self, buffer: &mut Buffer, view: View<'_>) {
        let area = buffer.area;
        self.width = area.width;
        if area.width < MIN_WIDTH || area.height < MIN_HEIGHT {
            let need = Line::raw(format!(
                "ktriage needs {MIN_WIDTH}x{MIN_HEIGHT}, and this window is {}x{}.",
                area.width, area.height
            ));
            return cells::paint(buffer, area, cells::wrap(&need, area.width.into(), 0, area.height.into()));
        }
        let banners = banners::lines(view, area.width);
        let bar = Length(u16::from(!self.pane().is_full_screen()));
        let rows = [bar, bar, Length(cells::length(banners.len())), Fill(1), bar];
        let [header_row, tab_row, banner_rows, body, hint_row] = Layout::vertical(rows).areas(area);
        header::draw(buffer, header_row, view);
        tab_bar::draw(buffer, tab_row, view, self.current_tab);
        cells::paint(buffer, banner_rows, banners);
        let (pane, _) = self.pane_mut();
        pane.draw(buffer, body, view);
        hint_bar::draw(buffer, hint_row, view, pane.context(), &pane.hints());

        // A dialog or a notice covers the pane and does not resize it, so that no row moves.
        if let Some(dialog) = &self.dialog {
            let area = clear_bottom(buffer, dialog.height());
            dialog.draw(buffer, area, view);
        } else if let Some((notice, since)) = &self.notice
            && (view.session.store().now() - *since).abs() < NOTICE_TIME
        {
            let lines = cells::wrap(&Line::styled(format!(" {notice}"), view.theme.accent), area.width.into(), 1, 3);
            let area = clear_bottom(buffer, cells::length(lines.len()));
            cells::paint(buffer, area, lines);
        }
    }
}

fn clear_bottom(buffer: &mut Buffer, height: u16) -> Rect {
    let [_, bottom] = Layout::vertical([Fill(1), Length(height)]).areas(buffer.area);
    Clear.render(bottom, buffer);
    bottom
}
