//! All about one finding: the explanation, what to run next, the stack and the evidence.

use ratatui::text::Span;

use super::{
    content::{Content, PageWriter},
    stack,
};
use crate::{
    diagnosis::{Finding, Subject, Symptom, rule_summary},
    report::{self, tree},
    session::Session,
    text::counted,
    time,
    ui::{
        effect::Task,
        input::{Action, Handled},
        pane::{PaneOutput, View},
        widgets::{cells, labels},
    },
};

const SYMPTOMS_SHOWN: usize = 200;
const SUBJECTS_SHOWN: usize = 50;

pub struct FindingPage {
    /// A copy, so that the page stays readable if the finding goes away.
    finding: Finding,
    is_current: bool,
    is_unfolded: bool,
    /// The revision of the findings that the copy is from.
    copied_at: Option<u64>,
}

impl FindingPage {
    pub fn new(finding: &Finding) -> Self {
        Self { finding: finding.clone(), is_current: true, is_unfolded: false, copied_at: None }
    }

    fn summary(&self, session: &Session) -> String {
        let finding = &self.finding;
        let when = |time| {
            if session.store().coverage().is_offline() {
                time::rfc3339(time)
            } else {
                format!("{} ago", time::brief(session.store().now() - time))
            }
        };
        let mut parts = vec![if finding.muted { "muted" } else { finding.severity.word() }.to_owned()];
        parts.extend(finding.is_recovered().then(|| finding.state.word().to_owned()));
        if !self.is_current {
            parts.push("no longer found".to_owned());
        }
        parts.push(format!("{}×", finding.count));
        if let Some(onset) = finding.onset() {
            let verb = if Some(onset) == finding.first_seen { "first" } else { "began about" };
            parts.push(format!("{verb} {}", when(onset)));
        }
        if let Some(last) = finding.last_seen {
            parts.push(format!("last {}", when(last)));
        }
        parts.push(finding.id.clone());
        parts.join(" · ")
    }
}

impl Content for FindingPage {
    fn title(&self, _: &Session) -> (&'static str, String) {
        ("Finding", self.finding.place())
    }

    fn write(&self, page: &mut PageWriter<'_>, view: View<'_>) {
        let finding = &self.finding;
        let theme = view.theme;
        page.line(vec![theme.badge(finding.severity), Span::styled(format!(" {}", finding.title), theme.strong)], 2);
        page.text(&self.summary(view.session), theme.dim);
        page.heading("Why");
        page.text(&finding.explanation, theme.text);
        write_symptoms(page, view, finding);
        if !finding.changes.is_empty() {
            page.heading("What changed before it");
            for change in &finding.changes {
                page.text(&report::change(change, view.session.store().now_on(&change.object.cluster)), theme.text);
            }
        }
        if !finding.next.is_empty() {
            page.heading("Next (these only read)");
            for command in &finding.next {
                page.command(command);
            }
        }
        if finding.remedy.is_some() || finding.link.is_some() {
            page.heading("Remedy");
            if let Some(remedy) = &finding.remedy {
                page.text(remedy, theme.text);
            }
            if let Some(version) = &finding.fixed_in {
                page.field("fixed in", 8, version, theme.text);
            }
            if let Some(url) = &finding.link {
                page.field("see", 8, url, theme.text);
            }
        }
        for note in view.session.notes_on(finding) {
            page.heading(format!("Note by {}, {}", note.author, note.time.format("%TZ")));
            for line in note.text.lines() {
                page.text(line, theme.text);
            }
        }
        if let Some(crash) = finding.crash().filter(|crash| !crash.frames().is_empty()) {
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
        let subjects = finding.subjects_and_pods();
        page.heading(format!("Affects {}", counted(subjects.len(), "object")));
        let cluster_width = labels::cluster_width(view);
        for subject in subjects.iter().take(SUBJECTS_SHOWN) {
            let cluster =
                cluster_width.map(|width| cells::fit_name(&subject.object.cluster, width) + "  ").unwrap_or_default();
            let remark = if view.session.store().is_deleted(&subject.object) { " (deleted)" } else { "" };
            page.text(&format!("{cluster}{subject}{remark}"), theme.text);
        }
        if subjects.len() > SUBJECTS_SHOWN {
            page.text(&format!("and {} more", subjects.len() - SUBJECTS_SHOWN), theme.dim);
        }
        page.heading("Rule");
        page.text(&format!("{}: {}", finding.rule.0, rule_summary(finding.rule)), theme.text);
        if !finding.signatures.is_empty() {
            page.heading("Signatures");
            page.text(&finding.signatures.join(", "), theme.text);
        }
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{Copy, Describe, Events, Fold, Logs, Mute, Note, Previous, ReportFinding, Yaml};
        let mut hints = vec![Logs, Previous, Copy, ReportFinding, Note, Events, Yaml, Describe, Mute];
        if self.finding.crash().is_some() {
            hints.insert(0, Fold);
        }
        hints
    }

    fn refresh(&mut self, session: &Session, _: &mut PaneOutput) {
        let revision = Some(session.diagnosis_revision());
        if self.copied_at != revision {
            self.copied_at = revision;
            let current = session.diagnosis().finding(&self.finding.id);
            self.is_current = current.is_some();
            if let Some(current) = current {
                self.finding.clone_from(current);
            }
        }
    }

    fn handle(&mut self, action: Action, _: &Session, out: &mut PaneOutput) -> Handled {
        match action {
            Action::Fold | Action::Open => self.is_unfolded = !self.is_unfolded,
            Action::Mute => out.send(Task::ToggleMute(self.finding.id.clone())),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn finding(&self) -> Option<&Finding> {
        Some(&self.finding)
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        self.finding.subjects.first().cloned()
    }
}

fn write_symptoms(page: &mut PageWriter<'_>, view: View<'_>, finding: &Finding) {
    let theme = view.theme;
    let symptoms = finding.all_symptoms();
    if symptoms.is_empty() {
        return;
    }
    page.heading(format!("Has {}", counted(symptoms.len(), "symptom")));
    for (branch, Symptom { finding, link, depth, .. }) in tree::branches(&symptoms).zip(&symptoms).take(SYMPTOMS_SHOWN)
    {
        let spans = vec![
            Span::styled(format!("  {branch}"), theme.dim),
            theme.badge(finding.severity),
            Span::styled(format!(" {}  ", finding.place()), theme.strong),
            Span::styled(finding.title.clone(), theme.text),
            Span::styled(format!("  ({}: {})", link.certainty.word(), link.via), theme.dim),
        ];
        page.line(spans, 6 + 2 * depth);
    }
    if symptoms.len() > SYMPTOMS_SHOWN {
        page.text(&format!("and {} more", symptoms.len() - SYMPTOMS_SHOWN), theme.dim);
    }
}
