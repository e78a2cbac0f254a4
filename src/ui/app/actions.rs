//! Running commands, and the actions that the current pane does not handle.

use chrono::TimeDelta;

use super::state::AppState;
use crate::{
    model::{Control, Request, Time},
    session::Session,
    ui::{
        effect::{Effect, SaveTask, Task},
        input::{Action, Command, Handled},
        pages::{BaselinePage, CoveragePage, HelpPage, ObjectPage, Page},
        pane::{Pane, PromptKind, View, mark},
        tabs::{LogPane, LogSource, TimelinePane},
    },
};

const SKIP: TimeDelta = TimeDelta::seconds(30);

impl AppState {
    pub(super) fn run_command(&mut self, command: Command, view: View<'_>) -> Result<(), String> {
        match command {
            Command::Action(action) => self.handle(action, view),
            Command::Task(task) => self.out.send(task),
            Command::Baseline => self.out.open = Some(Page::boxed(BaselinePage)),
            Command::Mark(text) => self.mark.set(&text, view.session)?,
            Command::Seek(text) => self.control_playback(Control::Seek(seek_time(&text, view.session)?), view.session),
        }
        Ok(())
    }

    pub(super) fn handle(&mut self, action: Action, view: View<'_>) {
        let (pane, out) = self.pane_mut();
        if pane.handle(action, view, out) == Handled::Yes {
            return;
        }

        let session = view.session;
        match action {
            Action::Tab(position, _) => {
                self.current_tab = position;
                self.pages.clear();
            }
            Action::Back | Action::Close if !self.pages.is_empty() => {
                self.pages.pop();
            }
            Action::Close | Action::Quit => self.out.effects.push(Effect::Quit),
            Action::Suspend => self.out.effects.push(Effect::Suspend),
            Action::Redraw => self.out.effects.push(Effect::Redraw),
            Action::Command => self.out.prompt = Some((PromptKind::Command, String::new())),
            Action::OnlyNew if view.mark.time(session).is_some() => {
                self.mark.hides_older = !self.mark.hides_older;
            }
            Action::Mark | Action::OnlyNew => self.out.prompt = Some((PromptKind::Mark, String::new())),
            Action::Help => self.out.open = Some(Page::boxed(HelpPage)),
            Action::Coverage => self.out.open = Some(Page::boxed(CoveragePage)),
            Action::Logs | Action::Previous | Action::Events | Action::Yaml | Action::Describe => {
                match self.drill_down(action, session) {
                    Ok(opened) => self.out.open = Some(opened),
                    Err(why) => self.out.notice = Some(why.to_owned()),
                }
            }
            Action::Copy => self.open_copy_menu(view),
            Action::Note => self.begin_note(session),
            Action::Report => self.save_incident_report(view),
            Action::ReportFinding => self.save_finding_report(view),
            Action::Record => self.out.send(Task::SaveTask(SaveTask::Record(String::new()))),
            Action::Play => self.control_playback(Control::PlayOrPause, session),
            Action::Faster => self.control_playback(Control::Faster, session),
            Action::Slower => self.control_playback(Control::Slower, session),
            Action::SkipForward => self.control_playback(Control::Skip(SKIP), session),
            Action::SkipBack => self.control_playback(Control::Skip(-SKIP), session),
            Action::NextFinding => self.control_playback(Control::NextFinding, session),
            Action::PreviousFinding => self.control_playback(Control::PreviousFinding, session),
            _ => {}
        }
    }

    fn control_playback(&mut self, control: Control, session: &Session) {
        match session.store().coverage().playback() {
            Some(_) => self.out.effects.push(Effect::Request(Request::Playback(control))),
            None => self.out.notice = Some("That key is for replaying a recording.".to_owned()),
        }
    }

    fn drill_down(&self, action: Action, session: &Session) -> Result<Box<dyn Pane>, &'static str> {
        let subject = self.pane().subject(session).ok_or("Nothing is selected.")?;
        Ok(match action {
            Action::Logs => LogPane::boxed(LogSource::all_runs(&subject, session).ok_or("The selection has no log.")?),
            Action::Previous => {
                LogPane::boxed(LogSource::previous(&subject, session).ok_or("No run of it is known to have ended.")?)
            }
            _ if subject.object.cluster.is_empty() => return Err("A log file has no objects or events."),
            Action::Events => Box::new(TimelinePane::about(subject.object)),
            Action::Yaml => Page::boxed(ObjectPage::yaml(subject.object, session)),
            _ => Page::boxed(ObjectPage::describe(subject.object, session)),
        })
    }
}

/// The time in the recording that the argument of `:seek` means.
fn seek_time(text: &str, session: &Session) -> Result<Time, String> {
    let (from, to) =
        session.store().coverage().playback().and_then(|playback| playback.span).ok_or("this is not a recording")?;
    let time = match text {
        "start" => from,
        "end" => to,
        typed => mark::parse_time(typed, to).ok_or("try start, end, 14:05, or 10m before the end")?,
    };
    if !(from.timestamp()..=to.timestamp()).contains(&time.timestamp()) {
        return Err(format!("the recording is from {} to {}", from.format("%T"), to.format("%T")));
    }
    Ok(time)
}
