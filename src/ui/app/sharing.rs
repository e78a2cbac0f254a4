//! Taking things out of the dashboard, and leaving word for others: copies, reports and notes.

use crossterm::event::KeyEvent;

use super::{Dialog, Screens};
use crate::{
    model::Anchor,
    report::{self, markdown::ReportInput},
    triage::{Finding, ScanResult, Triage},
    ui::{
        action::{Action, Context},
        clips::{Clip, Menu},
        effect::{SaveTask, Task},
        note_editor::NoteEditor,
        pane::{self, Question, View},
        prompt::{Entry, Prompt},
    },
};

/// With no finding, of the whole incident.
fn markdown(view: View<'_>, finding: Option<&Finding>) -> String {
    let material =
        ReportInput { verdict: &ScanResult::of(view.triage), triage: view.triage, redaction: view.redaction };
    finding.map_or_else(|| material.incident(), |finding| material.finding(finding))
}

impl Screens {
    pub(super) fn report(&mut self, action: Action, view: View<'_>) {
        let (pane, out) = self.pane();
        let finding = pane.finding(view.triage).filter(|_| action == Action::ReportFinding);
        if finding.is_none() && action == Action::ReportFinding {
            return out.notice =
                Some(format!("No finding is selected. {} reports the whole incident.", view.key(Action::Report)));
        }
        let name = pane::file_name(finding.map_or("incident", |finding| &finding.id), "md", view.triage);
        out.send(Task::SaveTask(SaveTask::Report { name, text: markdown(view, finding) }));
    }

    pub(super) fn offer_clips(&mut self, view: View<'_>) {
        let (pane, _) = self.pane();
        let (mut clips, finding) = (Vec::new(), pane.finding(view.triage));
        if let Some(finding) = finding {
            clips.extend(
                finding.next.iter().take(3).map(|command| Clip::new("the next command", "sh", command.clone())),
            );
            clips.extend(finding.crash.iter().map(|crash| Clip::new("the stack", "txt", report::stack(crash))));
            clips.push(Clip::new("the finding's report", "md", markdown(view, Some(finding))));
        }
        clips.extend(pane.clips(view));
        clips.extend(
            pane.subject(view.triage).map(|subject| Clip::new("the name", "txt", subject.object.name.to_string())),
        );
        clips.push(Clip::new("the incident's report", "md", markdown(view, None)));
        self.dialog = Some(Dialog::Clips(Menu::new(clips)));
    }

    pub(super) fn press_in_menu(&mut self, mut menu: Menu, key: KeyEvent, view: View<'_>) {
        match view.keymap.action(Context::Page, key.into()) {
            Some(Action::Open | Action::Copy) => {
                let Clip { label, text, .. } = menu.into_chosen();
                self.out.send(Task::Copy { label: label.to_owned(), text });
            }
            Some(Action::Save) => {
                let Clip { label, ending, text } = menu.into_chosen();
                let mut prompt = Prompt::new(
                    Question::FileName,
                    &pane::file_name(&label.trim_start_matches("the ").replace("'s", ""), ending, view.triage),
                );
                prompt.content = Some(format!("{}\n", text.trim_end()));
                self.dialog = Some(Dialog::Prompt(prompt.into()));
            }
            Some(Action::Back | Action::Close | Action::Quit) => {}
            action => {
                action.inspect(|&action| menu.act(action));
                self.dialog = Some(Dialog::Clips(menu));
            }
        }
    }

    pub(super) fn begin_note(&mut self, triage: &Triage) {
        let (pane, _) = self.pane();
        let about = pane.line().unwrap_or_else(|| {
            let (finding, subject) = (pane.finding(triage), pane.subject(triage));
            Anchor {
                finding: finding.map(|finding| finding.id.clone()),
                quote: finding
                    .map(|finding| finding.title.clone())
                    .or(subject.as_ref().map(ToString::to_string))
                    .unwrap_or_default(),
                container: subject.as_ref().and_then(|subject| subject.container.clone()),
                object: subject.map(|subject| subject.object).unwrap_or_default(),
                line_time: None,
            }
        });
        let (_, draft) = self.draft.take_if(|(begun, _)| *begun == about).unwrap_or_default();
        self.dialog = Some(Dialog::Note(NoteEditor::new(about, &draft).into()));
    }

    pub(super) fn press_in_note(&mut self, mut editor: Box<NoteEditor>, key: KeyEvent) {
        match (editor.press(key), editor.text()) {
            (Entry::Submitted | Entry::Cancelled, text) if text.is_empty() => {}
            (Entry::Submitted, text) => self.out.send(Task::SaveTask(SaveTask::Note { about: editor.about, text })),
            (Entry::Cancelled, text) => {
                (self.draft, self.out.notice) = (
                    Some((editor.about, text)),
                    Some("Not added. The text comes back if you begin a note here again.".to_owned()),
                );
            }
            _ => self.dialog = Some(Dialog::Note(editor)),
        }
    }
}
