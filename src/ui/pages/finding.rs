//! All about one finding: the explanation, what to run next, the stack and the evidence.

use ratatui::text::Span;

use super::{Content, Writer, stack};
use crate::{
    text::counted,
    time,
    triage::{Finding, Subject, Triage},
    ui::{
        action::Action,
        effect::Task,
        pane::{Outbox, View},
    },
};

const SUBJECTS_SHOWN: usize = 50;

pub struct FindingPage {
    /// A copy, so that the page stays readable if the finding goes away.
    finding: Finding,
    is_current: bool,
    is_unfolded: bool,
    copied_at: Option<u64>,
}

impl FindingPage {
    pub fn new(finding: &Finding) -> Self {
        Self { finding: finding.clone(), is_current: true, is_unfolded: false, copied_at: None }
    }

    fn summary(&self, triage: &Triage) -> String {
        let finding = &self.finding;
        let when = |time| {
            if triage.coverage().is_offline() {
                time::rfc3339(time)
            } else {
                format!("{} ago", time::brief(triage.now() - time))
            }
        };
        let parts = [
            Some(if finding.muted { "muted" } else { finding.severity.word() }.to_owned()),
            (!self.is_current).then(|| "no longer found".to_owned()),
            Some(format!("{}×", finding.count)),
            finding.onset().map(|onset| {
                format!("{} {}", if Some(onset) == finding.first_seen { "first" } else { "began about" }, when(onset))
            }),
            finding.last_seen.map(|last| format!("last {}", when(last))),
            Some(finding.id.clone()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

impl Content for FindingPage {
    fn title(&self, _: &Triage) -> (&'static str, String) {
        ("Finding", self.finding.place())
    }

    fn write(&self, page: &mut Writer<'_>, view: View<'_>) {
        let (finding, theme) = (&self.finding, view.theme);
        page.line(vec![theme.badge(finding.severity), Span::styled(format!(" {}", finding.title), theme.strong)], 2);
        page.text(&self.summary(view.triage), theme.dim);
        page.heading("Why");
        page.text(&finding.explanation, theme.text);
        if !finding.next.is_empty() {
            page.heading("Next (these only read)");
            finding.next.iter().for_each(|command| page.command(command));
        }
        if finding.remedy.is_some() || finding.link.is_some() {
            page.heading("Remedy");
            finding.remedy.iter().for_each(|remedy| page.text(remedy, theme.text));
            finding.fixed_in.iter().for_each(|version| page.field("fixed in", 8, version, theme.text));
            finding.link.iter().for_each(|link| page.field("see", 8, link, theme.text));
        }
        for note in view.triage.notes_on(finding) {
            page.heading(format!("Note by {}, {}", note.author, note.time.format("%TZ")));
            note.text.lines().for_each(|line| page.text(line, theme.text));
        }
        if let Some(crash) = finding.crash.as_ref().filter(|crash| !crash.frames().is_empty()) {
            stack::write(page, view, crash, self.is_unfolded);
        }
        page.heading("Evidence");
        for evidence in &finding.evidence {
            let time = evidence.time.map(|time| time.format("%H:%M:%S").to_string()).unwrap_or_default();
            page.line(
                vec![
                    Span::styled(format!("  {time:8} {:12} ", evidence.source.word()), theme.dim),
                    Span::raw(evidence.text.clone()),
                ],
                24,
            );
        }
        page.heading(format!("Affects {}", counted(finding.subjects.len(), "object")));
        for subject in finding.subjects.iter().take(SUBJECTS_SHOWN) {
            page.text(
                &format!(
                    "{}{subject}{}",
                    crate::ui::chrome::cluster_cell(view, &subject.object.cluster),
                    if view.triage.is_deleted(&subject.object) { " (deleted)" } else { "" }
                ),
                theme.text,
            );
        }
        if finding.subjects.len() > SUBJECTS_SHOWN {
            page.text(&format!("and {} more", finding.subjects.len() - SUBJECTS_SHOWN), theme.dim);
        }
        if !finding.signatures.is_empty() {
            page.heading("Signatures");
            page.text(&finding.signatures.join(", "), theme.text);
        }
    }

    fn hints(&self) -> Vec<Action> {
        let fold = self.finding.crash.is_some().then_some(Action::Fold);
        fold.into_iter()
            .chain([
                Action::Logs,
                Action::Previous,
                Action::Copy,
                Action::ReportFinding,
                Action::Note,
                Action::Events,
                Action::Yaml,
                Action::Describe,
                Action::Mute,
            ])
            .collect()
    }

    fn refresh(&mut self, triage: &Triage, _: &mut Outbox) {
        let revision = Some(triage.revisions().findings);
        if std::mem::replace(&mut self.copied_at, revision) != revision {
            let current = triage.finding(&self.finding.id);
            self.is_current = current.is_some();
            current.inspect(|current| self.finding.clone_from(current));
        }
    }

    fn act(&mut self, action: Action, _: &Triage, out: &mut Outbox) -> bool {
        match action {
            Action::Fold | Action::Open => self.is_unfolded = !self.is_unfolded,
            Action::Mute => out.send(Task::ToggleMute(self.finding.id.clone())),
            _ => return false,
        }
        true
    }

    fn finding(&self) -> Option<&Finding> {
        Some(&self.finding)
    }

    fn subject(&self, _: &Triage) -> Option<Subject> {
        self.finding.subjects.first().cloned()
    }
}
