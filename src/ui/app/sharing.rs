//! Reports, the copy menu and notes.

use crossterm::event::KeyEvent;

use super::state::AppState;
use crate::{
    diagnosis::Finding,
    model::Anchor,
    report::{self, ReportInput},
    session::{ScanResult, Session},
    ui::{
        dialogs::{CopyMenu, Dialog, EditEvent, NoteEditor, Prompt},
        effect::{SaveTask, Task},
        input::{Action, KeyContext},
        pane::{CopyItem, PromptKind, View, file_name},
    },
};

/// The report of a finding, or of the whole incident for `None`.
fn markdown(view: View<'_>, finding: Option<&Finding>) -> String {
    let input = ReportInput { scan: &ScanResult::of(view.session), session: view.session, redaction: view.redaction };
    match finding {
        Some(finding) => input.finding(finding),
        None => input.incident(),
    }
}

impl AppState {
    pub(super) fn save_incident_report(&mut self, view: View<'_>) {
        let name = file_name("incident", "md", view.session);
        self.out.send(Task::SaveTask(SaveTask::Report { name, text: markdown(view, None) }));
    }

    pub(super) fn save_finding_report(&mut self, view: View<'_>) {
        let Some(finding) = self.pane().finding(view.session) else {
            self.out.notice =
                Some(format!("No finding is selected. {} reports the whole incident.", view.key(Action::Report)));
            return;
        };
        let name = file_name(&finding.id, "md", view.session);
        let text = markdown(view, Some(finding));
        self.out.send(Task::SaveTask(SaveTask::Report { name, text }));
    }

    /// The reports are built here, since the menu shows the length and the first line of each item.
    pub(super) fn open_copy_menu(&mut self, view: View<'_>) {
        let pane = self.pane();
        let mut items = Vec::new();
        if let Some(finding) = pane.finding(view.session) {
            for command in finding.next.iter().take(3) {
                items.push(CopyItem::new("the next command", "sh", command.clone()));
            }
            if let Some(crash) = finding.crash() {
                items.push(CopyItem::new("the stack", "txt", report::stack(crash)));
            }
            items.push(CopyItem::new("the finding's report", "md", markdown(view, Some(finding))));
        }
        items.extend(pane.copy_items(view));
        if let Some(subject) = pane.subject(view.session) {
            items.push(CopyItem::new("the name", "txt", subject.object.name.to_string()));
        }
        items.push(CopyItem::new("the incident's report", "md", markdown(view, None)));
        self.dialog = Some(Dialog::Copy(CopyMenu::new(items)));
    }

    pub(super) fn press_in_menu(&mut self, mut menu: CopyMenu, key: KeyEvent, view: View<'_>) {
        match view.keymap.action(KeyContext::Page, key.into()) {
            Some(Action::Open | Action::Copy) => {
                let CopyItem { label, text, .. } = menu.into_chosen();
                self.out.send(Task::Copy { label: label.to_owned(), text });
            }
            Some(Action::Save) => {
                let CopyItem { label, extension, text } = menu.into_chosen();
                let mut prompt = Prompt::new(
                    PromptKind::FileName,
                    &file_name(&label.trim_start_matches("the ").replace("'s", ""), extension, view.session),
                );
                prompt.content = Some(format!("{}\n", text.trim_end()));
                self.dialog = Some(Dialog::Prompt(prompt.into()));
            }
            Some(Action::Back | Action::Close | Action::Quit) => {}
            action => {
                if let Some(action) = action {
                    menu.handle(action);
                }
                self.dialog = Some(Dialog::Copy(menu));
            }
        }
    }

    pub(super) fn begin_note(&mut self, session: &Session) {
        let pane = self.pane();
        let about = pane.line_anchor().unwrap_or_else(|| {
            let finding = pane.finding(session);
            let subject = pane.subject(session);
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
            (EditEvent::Submitted | EditEvent::Cancelled, text) if text.is_empty() => {}
            (EditEvent::Submitted, text) => self.out.send(Task::SaveTask(SaveTask::Note { about: editor.about, text })),
            (EditEvent::Cancelled, text) => {
                self.draft = Some((editor.about, text));
                self.out.notice = Some("Not added. The text comes back if you begin a note here again.".to_owned());
            }
            _ => self.dialog = Some(Dialog::Note(editor)),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::ui::{
        effect::{SaveTask, Task},
        tests::harness::Screen,
    };

    #[test]
    fn a_cancelled_note_comes_back_only_where_it_was_begun() {
        let mut screen = Screen::demo(120, 36);
        assert!(!screen.press("Aa draft\x1bjA").contains("a draft"));
        assert!(screen.press("\x1bkA").contains("a draft"));
    }

    #[test]
    fn the_copy_menu_offers_a_command_a_stack_and_a_report_and_can_save_each() {
        let mut screen = Screen::demo(120, 36);
        screen.press("jjjc\r");
        assert!(
            matches!(screen.tasks.pop(), Some(Task::Copy { text, .. }) if text.starts_with("oc --context demo-hub logs"))
        );
        assert!(screen.press("c").contains("stack"));
        screen.press("GS\r");
        assert!(
            matches!(screen.tasks.pop(), Some(Task::SaveTask(SaveTask::Text { path, text, .. })) if path == "incident-report-080044.md" && text.starts_with("# Incident on demo-hub"))
        );
    }

    #[test]
    fn the_report_of_a_finding() {
        let mut screen = Screen::demo(120, 36);
        screen.press("jjjjr");
        let Some(Task::SaveTask(SaveTask::Report { text, .. })) = screen.tasks.pop() else { panic!("no report") };
        insta::assert_snapshot!(text.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    }
}
