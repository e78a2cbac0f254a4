//! Where each key and click goes.

use chrono::TimeDelta;
use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::{Dialog, Screens};
use crate::{
    model::{Control, Request, Time},
    triage::Triage,
    ui::{
        action::Action,
        chrome,
        command::{self, Command},
        effect::{Effect, SaveTask, Task},
        logs::{Logs, Source},
        mark,
        pages::{CoveragePage, HelpPage, ObjectPage, Page},
        pane::{Pane, Question, View},
        prompt::{Entry, Prompt},
        timeline::Timeline,
    },
};

const WHEEL_STEP: isize = 3;
const SKIP: TimeDelta = TimeDelta::seconds(30);

impl Screens {
    pub(super) fn input(&mut self, event: &Event, view: View<'_>) {
        match (event, &mut self.dialog) {
            (Event::Key(key), _) if key.kind != KeyEventKind::Release => self.press(*key, view),
            (Event::Paste(pasted), Some(Dialog::Note(editor))) => editor.paste(pasted),
            (Event::Paste(pasted), Some(Dialog::Prompt(prompt))) => {
                prompt.paste(pasted);
                if let Some(Dialog::Prompt(prompt)) = self.dialog.take() {
                    self.edited(prompt, Entry::Edited, view);
                }
            }
            (Event::Mouse(mouse), None) => self.point(*mouse, view),
            _ => {}
        }
    }

    fn press(&mut self, key: KeyEvent, view: View<'_>) {
        self.notice = None;
        let action = view.keymap.action(self.pane().0.context(), key.into());
        let moves_by_word =
            self.dialog.is_some() && matches!(key.code, KeyCode::Char('b' | 'f' | 'd') | KeyCode::Backspace);
        // Over a slow link, escape and the key after it arrive together, which reads as alt.
        if key.modifiers.contains(KeyModifiers::ALT) && action.is_none() && !moves_by_word {
            self.press(KeyCode::Esc.into(), view);
            self.refresh(view);
            return self.press(KeyEvent { modifiers: key.modifiers - KeyModifiers::ALT, ..key }, view);
        }
        // A keymap's own key for going back also ends typing, unless it is one that types.
        let key = if action == Some(Action::Back) && key.modifiers.contains(KeyModifiers::CONTROL) {
            KeyCode::Esc.into()
        } else {
            key
        };
        match self.dialog.take() {
            Some(Dialog::Prompt(mut prompt)) => {
                let entry = prompt.press(key, &self.history);
                self.edited(prompt, entry, view);
            }
            Some(Dialog::Note(editor)) => self.press_in_note(editor, key),
            Some(Dialog::Clips(menu)) => self.press_in_menu(menu, key, view),
            None => action.into_iter().for_each(|action| self.act(action, view)),
        }
    }

    fn point(&mut self, mouse: MouseEvent, view: View<'_>) {
        self.notice = None;
        let is_on_tabs = mouse.row == 1 && !self.pane().0.is_full_screen();
        let distance = match mouse.kind {
            MouseEventKind::ScrollUp => Some(-WHEEL_STEP),
            MouseEventKind::ScrollDown => Some(WHEEL_STEP),
            MouseEventKind::Down(MouseButton::Left) if is_on_tabs => {
                return chrome::tab_at(view, mouse.column, self.tab, self.width)
                    .into_iter()
                    .for_each(|tab| self.act(tab, view));
            }
            MouseEventKind::Down(MouseButton::Left) => self.pane().0.click(Position::new(mouse.column, mouse.row)),
            _ => None,
        };
        match distance {
            Some(0) => self.act(Action::Open, view),
            Some(rows) => {
                (0..rows.abs()).for_each(|_| self.act(if rows < 0 { Action::Up } else { Action::Down }, view));
            }
            None => {}
        }
    }

    fn edited(&mut self, mut prompt: Box<Prompt>, entry: Entry, view: View<'_>) {
        let (question, text) = (prompt.question, prompt.text());
        let (pane, out) = self.pane();
        let outcome = match (entry, question) {
            (Entry::Submitted, Question::Command) if !text.trim().is_empty() => {
                command::parse(&text).and_then(|command| self.obey(command, view))
            }
            (Entry::Complete, Question::Command) => {
                prompt.set_text(&command::complete(&text, &command::candidates(&text, view)));
                Ok(())
            }
            (Entry::Submitted, Question::Mark) => self.mark.set(&text, view.triage),
            (_, Question::Command | Question::Mark) => Ok(()),
            (Entry::Submitted, Question::FileName) if prompt.content.is_some() => {
                out.send(Task::SaveTask(SaveTask::Text {
                    path: text.clone(),
                    text: prompt.content.take().unwrap_or_default(),
                    remark: "",
                }));
                Ok(())
            }
            (Entry::Cancelled, Question::Filter) => pane.answer(question, "", view, out),
            // A list is filtered as the user types, and half of an expression is no mistake yet.
            (Entry::Edited, Question::Filter) => pane.answer(question, &text, view, out).or(Ok(())),
            (Entry::Submitted, _) => pane.answer(question, &text, view, out),
            _ => Ok(()),
        };
        match (entry, outcome) {
            (Entry::Submitted, Ok(())) => self.history.remember(question, &text),
            (Entry::Cancelled, _) => {}
            (_, outcome) => {
                prompt.error = outcome.err();
                self.dialog = Some(Dialog::Prompt(prompt));
            }
        }
    }

    fn obey(&mut self, command: Command, view: View<'_>) -> Result<(), String> {
        match command {
            Command::Act(action) => self.act(action, view),
            Command::Do(errand) => self.out.send(errand),
            Command::Mark(text) => self.mark.set(&text, view.triage)?,
            Command::Seek(text) => {
                let (from, to) = view
                    .triage
                    .coverage()
                    .playback
                    .and_then(|playback| playback.span)
                    .ok_or("this is not a recording")?;
                let time: Time = match text.as_str() {
                    "start" => from,
                    "end" => to,
                    typed => mark::parse(typed, to).ok_or("try start, end, 14:05, or 10m before the end")?,
                };
                if !(from.timestamp()..=to.timestamp()).contains(&time.timestamp()) {
                    return Err(format!("the recording is from {} to {}", from.format("%T"), to.format("%T")));
                }
                self.steer(Control::Seek(time), view.triage);
            }
        }
        Ok(())
    }

    fn act(&mut self, action: Action, view: View<'_>) {
        let (pane, out) = self.pane();
        if pane.act(action, view, out) {
            return;
        }
        if let Some(tab) = chrome::TABS.iter().position(|&tab| tab == action) {
            (self.tab, self.pages) = (tab, Vec::new());
            return;
        }
        let triage = view.triage;
        match action {
            Action::Back | Action::Close if !self.pages.is_empty() => drop(self.pages.pop()),
            Action::Close | Action::Quit => self.out.effects.push(Effect::Quit),
            Action::Suspend => self.out.effects.push(Effect::Suspend),
            Action::Redraw => self.out.effects.push(Effect::Redraw),
            Action::Command => self.out.ask = Some((Question::Command, String::new())),
            Action::OnlyNew if view.mark.time(triage).is_some() => self.mark.hides_older = !self.mark.hides_older,
            Action::Mark | Action::OnlyNew => self.out.ask = Some((Question::Mark, String::new())),
            Action::Help => self.out.open = Some(Page::boxed(HelpPage)),
            Action::Coverage => self.out.open = Some(Page::boxed(CoveragePage)),
            Action::Logs | Action::Previous | Action::Events | Action::Yaml | Action::Describe => {
                match self.drill_down(action, triage) {
                    Ok(opened) => self.out.open = Some(opened),
                    Err(why) => self.out.notice = Some(why.to_owned()),
                }
            }
            Action::Copy => self.offer_clips(view),
            Action::Note => self.begin_note(triage),
            Action::Report | Action::ReportFinding => self.report(action, view),
            Action::Record => self.out.send(Task::SaveTask(SaveTask::Record(String::new()))),
            Action::Play => self.steer(Control::PlayOrPause, triage),
            Action::Faster => self.steer(Control::Faster, triage),
            Action::Slower => self.steer(Control::Slower, triage),
            Action::SkipForward => self.steer(Control::Seek(triage.now() + SKIP), triage),
            Action::SkipBack => self.steer(Control::Seek(triage.now() - SKIP), triage),
            Action::NextFinding => self.steer(Control::NextFinding, triage),
            Action::PreviousFinding => self.steer(Control::PreviousFinding, triage),
            _ => {}
        }
    }

    fn steer(&mut self, control: Control, triage: &Triage) {
        match triage.coverage().playback {
            Some(_) => self.out.effects.push(Effect::Request(Request::Playback(control))),
            None => self.out.notice = Some("That key is for replaying a recording.".to_owned()),
        }
    }

    fn drill_down(&mut self, action: Action, triage: &Triage) -> Result<Box<dyn Pane>, &'static str> {
        let subject = self.pane().0.subject(triage).ok_or("Nothing is selected.")?;
        Ok(match action {
            Action::Logs => Logs::boxed(Source::all_runs(&subject, triage).ok_or("The selection has no log.")?),
            Action::Previous => {
                Logs::boxed(Source::previous(&subject, triage).ok_or("No run of it is known to have ended.")?)
            }
            _ if subject.object.cluster.is_empty() => return Err("A log file has no objects or events."),
            Action::Events => Box::new(Timeline::about(subject.object)),
            Action::Yaml => Page::boxed(ObjectPage::yaml(subject.object, triage)),
            _ => Page::boxed(ObjectPage::describe(subject.object, triage)),
        })
    }
}
