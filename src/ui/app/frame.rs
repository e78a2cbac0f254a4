//! Lays the screen out: the header, the tabs, any banners, the pane, and the hints or a dialog.

use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    text::Line,
    widgets::{Clear, Widget},
};

use super::{Dialog, Screens};
use crate::ui::{cells, chrome, note_editor, pane::View, status};

const SMALLEST: (u16, u16) = (50, 12);
const NOTICE_TIME: chrono::TimeDelta = chrono::TimeDelta::seconds(8);

impl Screens {
    pub(super) fn draw(&mut self, buffer: &mut Buffer, view: View<'_>) {
        let area = buffer.area;
        self.width = area.width;
        if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
            let need = Line::raw(format!(
                "ktriage needs {}x{}, and this window is {}x{}.",
                SMALLEST.0, SMALLEST.1, area.width, area.height
            ));
            return cells::paint(buffer, area, cells::wrap(&need, area.width.into(), 0, area.height.into()));
        }
        let banners = status::banners(view, area.width);
        let frame = u16::from(!self.pane().0.is_full_screen());
        let rows = [Length(frame), Length(frame), Length(cells::length(banners.len())), Fill(1), Length(frame)];
        let [header, tabs, banner, body, footer] = Layout::vertical(rows).areas(area);
        status::header(buffer, header, view);
        chrome::tabs(buffer, tabs, view, self.tab);
        cells::paint(buffer, banner, banners);
        let (pane, _) = self.pane();
        pane.draw(buffer, body, view);
        let (context, hints) = (pane.context(), pane.hints());
        chrome::hints(buffer, footer, view, context, &hints);

        // These lie over the pane, so that nothing in there moves.
        let mut over = |height: u16| -> Rect {
            let [_, over] = Layout::vertical([Fill(1), Length(height)]).areas(area);
            Clear.render(over, buffer);
            over
        };
        match (&self.dialog, self.notice.as_ref().filter(|(_, since)| (view.triage.now() - *since).abs() < NOTICE_TIME))
        {
            (Some(Dialog::Prompt(prompt)), _) => {
                let area = over(1);
                prompt.draw(buffer, area, view);
            }
            (Some(Dialog::Note(editor)), _) => {
                let area = over(note_editor::HEIGHT);
                editor.draw(buffer, area, view);
            }
            (Some(Dialog::Clips(menu)), _) => {
                let area = over(menu.height());
                menu.draw(buffer, area, view);
            }
            (None, Some((notice, _))) => {
                let lines =
                    cells::wrap(&Line::styled(format!(" {notice}"), view.theme.accent), area.width.into(), 1, 3);
                let area = over(cells::length(lines.len()));
                cells::paint(buffer, area, lines);
            }
            (None, None) => {}
        }
    }
}
