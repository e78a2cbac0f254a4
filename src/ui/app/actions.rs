//! Running commands, and the actions that the current pane does not handle.

use chrono::TimeDelta;

use super::{drill_down, state::AppState};
use crate::{
    kinds,
    model::{Control, Request, Time},
    session::Session,
    ui::{
        effect::{Effect, SaveTask, Task},
        input::{Action, Command, Handled},
        lists::{BrowsePane, SearchPane, UsagePane},
        pages::{BaselinePage, BriefPage, CoveragePage, HelpPage, Page},
        pane::{Pane, PromptKind, View, mark},
    },
};

const SKIP: TimeDelta = TimeDelta::seconds(30);

impl AppState {
    pub(super) fn run_command(&mut self, command: Command, view: View<'_>) -> Result<(), String> {
        match command {
            Command::Action(action) => self.handle(action, view),
            Command::Task(task) => self.out.send(task),
            Command::Baseline => self.out.open = Some(Page::boxed(BaselinePage)),
            Command::Browse { kind, .. } if kinds::means_secrets(&kind) => self.open(Err(drill_down::NO_SECRETS)),
            Command::Browse { kind, place } => {
                self.out.open = Some(BrowsePane::open(&kind, &place, view.session.store())?);
            }
            Command::Search(text) if text.is_empty() => self.handle(Action::SearchAll, view),
            Command::Search(text) => self.out.open = Some(SearchPane::open(&text, view)?),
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
            Action::Coverage => self.out.open = Some(Page::boxed(CoveragePage::default())),
            Action::Usage => self.out.open = Some(Box::<UsagePane>::default()),
            Action::Brief => self.out.open = Some(Page::boxed(BriefPage)),
            Action::SearchAll => self.out.prompt = Some((PromptKind::SearchAll, String::new())),
            Action::Logs | Action::Previous | Action::Events | Action::Yaml | Action::Describe => {
                self.open(drill_down::of_subject(action, self.pane().subject(session), session));
            }
            Action::Related | Action::Why | Action::History => {
                self.open(drill_down::of_object(action, self.pane().object(session), session));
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

    fn open(&mut self, pane: Result<Box<dyn Pane>, &'static str>) {
        match pane {
            Ok(pane) => self.out.open = Some(pane),
            Err(why) => self.out.notice = Some(why.to_owned()),
        }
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
