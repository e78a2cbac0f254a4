//! One finding, or the whole incident, in the shape of a bug report.

mod finding;
mod page;

use std::{collections::BTreeSet, sync::Arc};

use page::Page;

use crate::{
    model::{Change, Note, Pod, Time},
    redact::Redaction,
    text::{counted, grouped},
    triage::{Finding, ScanResult, Severity, Triage, spell_command},
};

const ROWS: usize = 50;
/// The rest are only in the summary.
const FINDINGS_IN_FULL: usize = 25;

/// What a report is written from.
#[derive(Clone, Copy)]
pub struct ReportInput<'a> {
    pub verdict: &'a ScanResult,
    /// For logs, events, the timeline and notes. After a sweep of many clusters it holds none.
    pub triage: &'a Triage,
    pub redaction: Redaction,
}

impl ReportInput<'_> {
    pub fn incident(self) -> String {
        let (verdict, mut page) = (self.verdict, self.page());
        let loud: Vec<_> = verdict.findings.iter().filter(|finding| finding.severity > Severity::Info).collect();
        let subject = match verdict.scopes.as_slice() {
            [only] if only.cluster.is_empty() => only.label.clone(),
            [only] => only.cluster.to_string(),
            several => counted(several.len(), "cluster"),
        };
        page.heading(1, &format!("Incident on {subject}"));
        self.summary(&mut page, &super::conclusion(verdict));
        let row = |found: &Finding| {
            let severity = if found.muted { "muted" } else { found.severity.word() };
            [severity.to_owned(), found.place(), found.title.clone(), found.count.to_string(), found.id.clone()]
        };
        page.table(
            (3, "Findings"),
            ["Severity", "Where", "Cause", "Count", "Id"],
            verdict.findings.iter().map(row).collect(),
            ROWS,
        );
        Self::notes(&mut page, self.triage.notes());
        self.versions(&mut page, &loud);
        for found in loud.iter().take(FINDINGS_IN_FULL) {
            page.heading(2, &format!("{}: {}", found.place(), found.title));
            Self::explanation(&mut page, found);
            self.details(&mut page, 3, found);
        }
        self.closing(page, &loud, None)
    }

    pub fn finding(self, found: &Finding) -> String {
        let mut page = self.page();
        page.heading(1, &format!("{}: {}", found.place(), found.title));
        self.summary(&mut page, &format!("One {} finding", found.severity.word()));
        Self::explanation(&mut page, found);
        Self::notes(&mut page, self.triage.notes_on(found));
        self.versions(&mut page, &[found]);
        self.details(&mut page, 2, found);
        self.closing(page, &[found], Some(found))
    }

    fn page(self) -> Page {
        Page { text: String::new(), redaction: self.redaction }
    }

    fn summary(self, page: &mut Page, conclusion: &str) {
        let verdict = self.verdict;
        page.heading(2, "Summary");
        let when = if verdict.is_timeless { String::new() } else { format!(", as of {}", stamp(Some(verdict.now))) };
        page.paragraph(&format!("{} in {}{when}.", conclusion, super::extent(verdict)));
        if let Some(fleet) = verdict.fleet {
            page.paragraph(&format!(
                "{} of {} are available.",
                grouped(fleet.available),
                counted(fleet.clusters, "managed cluster")
            ));
        }
    }

    fn versions(self, page: &mut Page, findings: &[&Finding]) {
        let products = self.verdict.upgrades.iter().filter(|chain| chain.to.is_some()).map(|chain| {
            let state = if chain.state == crate::triage::UpgradeState::None {
                String::new()
            } else {
                format!(", upgrade {}", chain.state.word())
            };
            [self.among_clusters(&chain.cluster, &chain.name), format!("{}{state}", chain.versions())]
        });
        let mut images = BTreeSet::new();
        for found in findings {
            for (subject, pod) in
                found.subjects.iter().filter_map(|subject| Some((subject, self.pod(&subject.object)?)))
            {
                let own = pod
                    .containers
                    .iter()
                    .filter(|container| subject.container.as_ref().is_none_or(|name| *name == container.name));
                images.extend(own.map(|container| {
                    [format!("{}, container {}", pod.workload.name, container.name), container.image.to_string()]
                }));
            }
            images.extend(found.image_change.iter().map(|change| {
                [format!("{}, until {}", found.place(), stamp(Some(change.time))), change.from.to_string()]
            }));
        }
        page.table(
            (2, "Versions and images"),
            ["What", "Version or image"],
            products.take(ROWS / 2).chain(images).collect(),
            ROWS,
        );
    }

    fn notes<'n>(page: &mut Page, notes: impl Iterator<Item = &'n Arc<Note>>) {
        for (index, note) in notes.enumerate() {
            if index == 0 {
                page.heading(2, "Notes");
            }
            let about = if note.about.quote.is_empty() { String::new() } else { format!(", on: {}", note.about.quote) };
            page.paragraph(&format!("{} at {}{about}", note.author, stamp(Some(note.time))));
            page.code("text", &note.text);
        }
    }

    fn closing(self, mut page: Page, findings: &[&Finding], only: Option<&Finding>) -> String {
        self.timeline(&mut page, only);

        let gaps: Vec<_> = self.verdict.gaps.iter().map(|gap| [gap.what.clone(), gap.why.clone()]).collect();
        if gaps.is_empty() {
            page.heading(2, "What was not seen");
            page.paragraph("Everything in scope was read.");
        }
        page.table((2, "What was not seen"), ["What", "Why"], gaps, ROWS);
        self.commands(&mut page, findings);
        let redaction = if self.redaction == Redaction::On {
            "Credentials were redacted by pattern, which can miss some"
        } else {
            "Nothing was redacted"
        };
        page.paragraph(&format!("Written by ktriage {}. {redaction}.", env!("CARGO_PKG_VERSION")));
        page.text.pop();
        page.text
    }

    fn timeline(self, page: &mut Page, only: Option<&Finding>) {
        let mut moments: Vec<_> = self.triage.moments().filter(|moment| moment.change != Change::Note).collect();
        moments.retain(|moment| {
            let object = &moment.subject.object;
            let is_its_workload = |pod: &Pod| pod.id.is_beside(object) && pod.workload.name == object.name;
            only.is_none_or(|found| {
                found
                    .subjects
                    .iter()
                    .take(ROWS)
                    .any(|subject| subject.object == *object || self.pod(&subject.object).is_some_and(is_its_workload))
            })
        });
        moments.sort_by(|a, b| (a.time, &a.subject.object, &a.text).cmp(&(b.time, &b.subject.object, &b.text)));
        let earlier = moments.len().saturating_sub(ROWS);
        let rows = moments.into_iter().skip(earlier).map(|moment| {
            let object = &moment.subject.object;
            [
                stamp(Some(moment.time)),
                moment.change.word().to_owned(),
                self.among_clusters(&object.cluster, &object.name),
                moment.text,
            ]
        });
        let title = if earlier == 0 { "Timeline".to_owned() } else { format!("Timeline (the last {ROWS} changes)") };
        page.table((2, &title), ["Time", "What", "Object", "Detail"], rows.collect(), ROWS);
    }

    fn commands(self, page: &mut Page, findings: &[&Finding]) {
        let mut commands: Vec<String> = Vec::new();
        for found in findings.iter().take(FINDINGS_IN_FULL) {
            let object =
                found.subjects.first().map(|subject| &subject.object).filter(|object| !object.namespace.is_empty());
            let inspect = object.and_then(|object| {
                let scope = self.verdict.scopes.iter().find(|scope| scope.cluster == object.cluster);
                spell_command(scope, &["oc", "adm", "inspect", &format!("ns/{}", object.namespace)])
            });
            for command in found.next.iter().cloned().chain(inspect) {
                if !commands.contains(&command) {
                    commands.push(command);
                }
            }
        }
        if !commands.is_empty() {
            page.heading(2, "Commands to collect more");
            page.code("sh", &commands.join("\n"));
        }
    }

    fn pod<'m>(self, id: &crate::model::ObjectRef) -> Option<&'m Pod>
    where
        Self: 'm,
    {
        let listed =
            self.verdict.pods.binary_search_by(|pod| pod.id.cmp(id)).ok().map(|index| &self.verdict.pods[index]);
        listed.or_else(|| self.triage.pod(id)).map(|pod| &**pod)
    }

    fn among_clusters(self, cluster: &str, what: &str) -> String {
        if self.verdict.scopes.len() > 1 && !cluster.is_empty() {
            format!("{cluster}: {what}")
        } else {
            what.to_owned()
        }
    }
}

fn stamp(time: Option<Time>) -> String {
    time.map(|time| time.format("%F %TZ").to_string()).unwrap_or_default()
}
