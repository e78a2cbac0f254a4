//! The sections about one finding.

use super::{
    excerpt,
    input::{ReportInput, stamp},
    page::Page,
};
use crate::{
    diagnosis::{Finding, Source, Symptom},
    model::{Container, State, Termination},
    report::summary::stack,
};

const SUBJECTS: usize = 10;
const EVENTS: usize = 10;

impl ReportInput<'_> {
    pub(super) fn explanation(page: &mut Page, finding: &Finding) {
        page.paragraph(&finding.explanation);
        let times = if finding.first_seen.is_some() {
            format!(", first {}, last {}", stamp(finding.first_seen), stamp(finding.last_seen))
        } else {
            String::new()
        };
        let onset = if finding.onset() < finding.first_seen {
            format!(" Going by its restarts, it began about {}.", stamp(finding.onset()))
        } else {
            String::new()
        };
        page.labelled("Seen", &format!("{}×{times}.{onset} Its id is {}.", finding.count, finding.id));
        for (label, text) in [("Remedy", &finding.remedy), ("Fixed in", &finding.fixed_in), ("See", &finding.link)] {
            if let Some(text) = text {
                page.labelled(label, text);
            }
        }
    }

    pub(super) fn details(self, page: &mut Page, level: usize, finding: &Finding) {
        let subjects = finding.subjects_and_pods().into_iter().map(|subject| {
            let node = self.pod(&subject.object).and_then(|pod| pod.node.as_deref()).unwrap_or_default();
            let deleted = if self.session.store().is_deleted(&subject.object) { " (deleted)" } else { "" };
            [self.among_clusters(&subject.object.cluster, &format!("{subject}{deleted}")), node.to_owned()]
        });
        page.table(level, "What was affected", ["Object", "Node"], subjects.collect(), SUBJECTS);
        let symptoms = finding.all_symptoms().into_iter().map(|Symptom { finding, cause, link, .. }| {
            let why = format!("{} ({})", link.via, link.certainty.word());
            [finding.severity.word().to_owned(), finding.place(), finding.title.clone(), cause.place(), why]
        });
        page.table(
            level,
            "Symptoms",
            ["Severity", "Where", "Symptom", "Caused by", "Why"],
            symptoms.collect(),
            SUBJECTS,
        );
        let changes = finding.changes.iter().map(|change| {
            [
                stamp(Some(change.time)),
                change.object.to_string(),
                change.by.as_deref().unwrap_or_default().to_owned(),
                change.summary.clone(),
            ]
        });
        page.table(level, "What changed before it", ["Time", "Object", "By", "Change"], changes.collect(), EVENTS);
        if let Some(crash) = finding.crash().filter(|crash| !crash.frames().is_empty()) {
            page.heading(level, "Stack");
            page.code("text", &stack(crash));
        }
        if let Some(excerpt) = excerpt::of(self.session.store(), finding) {
            page.heading(level, "Log excerpt");
            page.code("text", &excerpt);
        }
        let reported = finding.evidence.iter().filter(|evidence| evidence.source == Source::Status);
        page.table(
            level,
            "Status",
            ["Time", "Reported"],
            reported.map(|evidence| [stamp(evidence.time), evidence.text.clone()]).collect(),
            EVENTS,
        );
        self.events(page, level, finding);
        let pods = finding.subjects.iter().filter_map(|subject| self.pod(&subject.object));
        let containers =
            pods.flat_map(|pod| pod.containers.iter().map(|container| container_row(&pod.id.name, container)));
        page.table(
            level,
            "Container states",
            ["Pod", "Container", "State", "Last state", "Restarts"],
            containers.collect(),
            SUBJECTS,
        );
    }

    fn events(self, page: &mut Page, level: usize, finding: &Finding) {
        let events = finding
            .subjects
            .iter()
            .take(SUBJECTS)
            .flat_map(|subject| self.session.store().events_about(&subject.object));
        let mut rows: Vec<_> = events
            .map(|event| {
                [stamp(event.last_seen), event.count.to_string(), format!("{}: {}", event.reason, event.message)]
            })
            .collect();
        if rows.is_empty() {
            let quoted = finding.evidence.iter().filter(|evidence| evidence.source == Source::Event);
            rows.extend(quoted.map(|evidence| [stamp(evidence.time), String::new(), evidence.text.clone()]));
        }
        page.table(level, "Events", ["Last", "Count", "Event"], rows, EVENTS);
    }
}

fn container_row(pod: &str, container: &Container) -> [String; 5] {
    let ended = |end: &Termination| format!("{} ({}) {}", end.summary(), end.meaning(), stamp(end.finished));
    let state = match &container.state {
        State::Unreported => "no status".to_owned(),
        State::Waiting { reason, .. } => format!("waiting: {reason}"),
        State::Running { started, .. } => {
            format!("running since {}{}", stamp(*started), if container.ready { "" } else { ", not ready" })
        }
        State::Terminated(end) => ended(end),
    };
    let name = format!("{} ({})", container.name, container.role.word());
    [
        pod.to_owned(),
        name,
        state,
        container.last.as_deref().map(ended).unwrap_or_default(),
        container.restarts.to_string(),
    ]
}
