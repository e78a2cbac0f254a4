//! Where each key and click goes.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::state::AppState;
use crate::ui::{
    dialogs::{Dialog, EditEvent, Prompt},
    effect::{SaveTask, Task},
    frame::tab_bar,
    input::{Action, Command, command},
    pane::{PromptKind, View},
};

const WHEEL_STEP: isize = 3;
const TAB_BAR_ROW: u16 = 1;

impl AppState {
    pub(super) fn input(&mut self, event: &Event, view: View<'_>) {
        match (event, &mut self.dialog) {
            (Event::Key(key), _) if key.kind != KeyEventKind::Release => self.press(*key, view),
            (Event::Paste(pasted), Some(Dialog::Note(editor))) => editor.paste(pasted),
            (Event::Paste(pasted), Some(Dialog::Prompt(prompt))) => {
                prompt.paste(pasted);
                if let Some(Dialog::Prompt(prompt)) = self.dialog.take() {
                    self.handle_prompt_event(prompt, EditEvent::Edited, view);
                }
            }
            (Event::Mouse(mouse), None) => self.handle_mouse(*mouse, view),
            _ => {}
        }
    }

    fn press(&mut self, key: KeyEvent, view: View<'_>) {
        self.notice = None;
        let action = view.keymap.action(self.pane().context(), key.into());
        let moves_by_word =
            self.dialog.is_some() && matches!(key.code, KeyCode::Char('b' | 'f' | 'd') | KeyCode::Backspace);
        // Over a slow link, escape and the key after it arrive together, which reads as alt.
        if key.modifiers.contains(KeyModifiers::ALT) && action.is_none() && !moves_by_word {
            self.press(KeyCode::Esc.into(), view);
            self.refresh(view);
            return self.press(KeyEvent { modifiers: key.modifiers - KeyModifiers::ALT, ..key }, view);
        }
        // A keymap's own ctrl key for going back also cancels a dialog. A plain key there is text.
        let key = if action == Some(Action::Back) && key.modifiers.contains(KeyModifiers::CONTROL) {
            KeyCode::Esc.into()
        } else {
            key
        };
        match self.dialog.take() {
            Some(Dialog::Prompt(mut prompt)) => {
                let event = prompt.press(key, &self.history);
                self.handle_prompt_event(prompt, event, view);
            }
            Some(Dialog::Note(editor)) => self.press_in_note(editor, key),
            Some(Dialog::Copy(menu)) => self.press_in_menu(menu, key, view),
            None => {
                if let Some(action) = action {
                    self.handle(action, view);
                }
            }
        }
    }

    fn handle_mouse(&mut self, mouse: MouseEvent, view: View<'_>) {
        self.notice = None;
        let is_on_tabs = mouse.row == TAB_BAR_ROW && !self.pane().is_full_screen();
        match mouse.kind {
            MouseEventKind::ScrollUp => self.move_by(-WHEEL_STEP, view),
            MouseEventKind::ScrollDown => self.move_by(WHEEL_STEP, view),
            MouseEventKind::Down(MouseButton::Left) if is_on_tabs => {
                if let Some(action) = tab_bar::action_at(view, mouse.column, self.current_tab, self.width) {
                    self.handle(action, view);
                }
            }
            MouseEventKind::Down(MouseButton::Left) => {
                let (pane, _) = self.pane_mut();
                match pane.click(Position::new(mouse.column, mouse.row)) {
                    Some(0) => self.handle(Action::Open, view),
                    Some(rows) => self.move_by(rows, view),
                    None => {}
                }
            }
            _ => {}
        }
    }

    fn move_by(&mut self, rows: isize, view: View<'_>) {
        let action = if rows < 0 { Action::Up } else { Action::Down };
        for _ in 0..rows.abs() {
            self.handle(action, view);
        }
    }

    fn handle_prompt_event(&mut self, mut prompt: Box<Prompt>, event: EditEvent, view: View<'_>) {
        let kind = prompt.kind;
        let text = prompt.text();
        let (pane, out) = self.pane_mut();
        let outcome = match (event, kind) {
            (EditEvent::Submitted, PromptKind::Command) if !text.trim().is_empty() => {
                self.run_command(command::parse(&text, view.keymap, view.session.store()), view)
            }
            (EditEvent::Complete, PromptKind::Command) => {
                let candidates = command::candidates(&text, view.keymap, view.choices, view.session);
                prompt.set_text(&command::complete(&text, &candidates, view.keymap));
                Ok(())
            }
            (EditEvent::Submitted, PromptKind::Mark) => self.mark.set(&text, view.session),
            (EditEvent::Submitted, PromptKind::SearchAll) if !text.is_empty() => {
                self.run_command(Command::Search(text.clone()), view)
            }
            (_, PromptKind::Command | PromptKind::Mark | PromptKind::SearchAll) => Ok(()),
            (EditEvent::Submitted, PromptKind::FileName) if prompt.content.is_some() => {
                out.send(Task::SaveTask(SaveTask::Text {
                    path: text.clone(),
                    text: prompt.content.take().unwrap_or_default(),
                    remark: "",
                }));
                Ok(())
            }
            (EditEvent::Cancelled, PromptKind::Filter) => pane.accept_text(kind, "", view, out),
            // A list is filtered as the user types, and half of an expression is not an error yet.
            (EditEvent::Edited, PromptKind::Filter) => pane.accept_text(kind, &text, view, out).or(Ok(())),
            (EditEvent::Submitted, _) => pane.accept_text(kind, &text, view, out),
            _ => Ok(()),
        };
        match (event, outcome) {
            (EditEvent::Submitted, Ok(())) => self.history.remember(kind, &text),
            (EditEvent::Cancelled, _) => {}
            (_, outcome) => {
                prompt.error = outcome.err();
                self.dialog = Some(Dialog::Prompt(prompt));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

    use crate::ui::tests::harness::Screen;

    #[test]
    fn the_wheel_moves_and_a_click_selects_opens_and_switches_tabs() {
        let mut screen = Screen::demo(120, 36);
        let mut point = |kind, column, row| {
            screen.draw();
            screen.app.input(
                &Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }),
                &screen.cluster.0,
            );
            screen.draw()
        };
        let click = MouseEventKind::Down(MouseButton::Left);
        assert!(point(MouseEventKind::ScrollDown, 0, 0).contains("▸▲ olm-operator "));
        assert!(point(click, 10, 13).contains("▸▲ klusterlet-agent  "));
        assert!(point(click, 10, 13).contains("─ Finding klusterlet-agent"));
        assert!(point(click, 40, 1).contains("─ Upgrade 2.6.3"));
    }
}
