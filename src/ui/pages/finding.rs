//! All about one finding: the explanation, what to run next, the stack and the evidence.

use ratatui::text::Span;

use super::{
    content::{Content, PageWriter},
    page::Page,
    stack,
};
use crate::{
    diagnosis::{Finding, Subject, Symptom, rule_summary},
    model::ObjectRef,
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
    /// The id of the symptom that the keys act on. `None` for the finding itself.
    selected: Option<String>,
    /// The revision of the findings that the copy is from.
    copied_at: Option<u64>,
}

impl FindingPage {
    pub fn new(finding: &Finding) -> Self {
        Self { finding: finding.clone(), is_current: true, is_unfolded: false, selected: None, copied_at: None }
    }

    pub(super) fn show(&mut self, finding: &Finding) {
        self.finding.clone_from(finding);
    }

    fn symptom(&self) -> Option<&Finding> {
        let id = self.selected.as_ref()?;
        self.finding.all_symptoms().into_iter().map(|symptom| symptom.finding).find(|own| own.exact_id() == id)
    }

    /// Goes round the symptoms, with the finding itself between the last and the first.
    fn select_symptom(&mut self, is_forwards: bool) {
        let symptoms = self.finding.all_symptoms().into_iter().take(SYMPTOMS_SHOWN);
        let mut ids: Vec<_> = symptoms.map(|symptom| symptom.finding.exact_id()).collect();
        if !is_forwards {
            ids.reverse();
        }
        let next = ids.iter().position(|id| Some(*id) == self.selected.as_deref()).map_or(0, |index| index + 1);
        self.selected = ids.get(next).map(ToString::to_string);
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
        let at = finding.recovered_at.map(|time| time.format(" at %TZ").to_string()).unwrap_or_default();
        parts.extend(finding.is_recovered().then(|| format!("{}{at}", finding.state.word())));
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
        page.line(
            vec![labels::finding_badge(view, finding), Span::styled(format!(" {}", finding.title), theme.strong)],
            2,
        );
        page.text(&self.summary(view.session), theme.dim);
        page.heading("Why");
        page.text(&finding.explanation, theme.text);
        write_symptoms(page, view, finding, self.selected.as_deref());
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
        use Action::{
            Copy, Describe, Events, Fold, History, Logs, Mute, NextSymptom, Note, Open, Previous, Related,
            ReportFinding, Yaml,
        };
        if self.symptom().is_some() {
            return vec![NextSymptom, Open, Describe, Logs, Events, Yaml, Related, History];
        }
        let mut hints = vec![Logs, Related, Previous, Copy, History, ReportFinding, Note, Events, Yaml, Describe, Mute];
        if self.finding.crash().is_some() {
            hints.insert(0, Fold);
        }
        if !self.finding.symptoms.is_empty() {
            hints.insert(0, NextSymptom);
        }
        hints
    }

    fn refresh(&mut self, session: &Session, _: &mut PaneOutput) {
        let revision = Some(session.diagnosis_revision());
        if self.copied_at != revision {
            self.copied_at = revision;
            let row = session.diagnosis().finding(&self.finding.id);
            // The page of a symptom stays on it. That of a row moves on to the cause, once one is found.
            let own = row.into_iter().flat_map(Finding::and_symptoms).find(|own| own.is_named(self.finding.exact_id()));
            let current = if self.finding.caused_by.is_some() { own } else { row };
            self.is_current = current.is_some();
            if let Some(current) = current {
                self.show(current);
            }
        }
    }

    fn handle(&mut self, action: Action, _: &Session, out: &mut PaneOutput) -> Handled {
        match (action, self.symptom()) {
            (Action::Open, Some(symptom)) => out.open = Some(Page::boxed(Self::new(symptom))),
            (Action::Fold | Action::Open, _) => self.is_unfolded = !self.is_unfolded,
            (Action::NextSymptom | Action::PreviousSymptom, _) => self.select_symptom(action == Action::NextSymptom),
            (Action::Mute, _) => out.send(Task::ToggleMute(self.finding.id.clone())),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn finding(&self) -> Option<&Finding> {
        Some(&self.finding)
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        self.symptom().unwrap_or(&self.finding).subjects.first().cloned()
    }

    fn object(&self, _: &Session) -> Option<ObjectRef> {
        Some(self.symptom().unwrap_or(&self.finding).root.clone())
    }
}

fn write_symptoms(page: &mut PageWriter<'_>, view: View<'_>, finding: &Finding, selected: Option<&str>) {
    let theme = view.theme;
    let symptoms = finding.all_symptoms();
    if symptoms.is_empty() {
        return;
    }
    page.heading(format!("Has {}", counted(symptoms.len(), "symptom")));
    for (branch, Symptom { finding, link, depth, .. }) in tree::branches(&symptoms).zip(&symptoms).take(SYMPTOMS_SHOWN)
    {
        let is_selected = selected == Some(finding.exact_id());
        if is_selected {
            page.select_next_line();
        }
        let spans = vec![
            Span::styled(format!("  {branch}"), theme.dim),
            labels::finding_badge(view, finding),
            Span::raw(" "),
            Span::styled(finding.place(), if is_selected { theme.selection } else { theme.strong }),
            Span::styled(format!("  {}", finding.marked_title()), theme.text),
            Span::styled(format!("  ({}: {})", link.certainty.word(), link.via), theme.dim),
        ];
        page.line(spans, 6 + 2 * depth);
    }
    if symptoms.len() > SYMPTOMS_SHOWN {
        page.text(&format!("and {} more", symptoms.len() - SYMPTOMS_SHOWN), theme.dim);
    }
}
