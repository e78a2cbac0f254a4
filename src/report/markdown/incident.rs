//! The outline of a report, and its sections about the whole incident.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    input::{ROWS, ReportInput, stamp},
    page::Page,
};
use crate::{
    diagnosis::{Finding, UpgradeState, extend_unique, spell_command},
    model::{Change, Note, Pod},
    redact::Redaction,
    report::summary,
    text::{counted, grouped},
};

/// Any further findings are only in the summary.
const FINDINGS_IN_FULL: usize = 25;

impl ReportInput<'_> {
    pub fn incident(self) -> String {
        let scan = self.scan;
        let mut page = self.page();
        let loud: Vec<_> = scan.diagnosis.findings.iter().filter(|finding| finding.severity.is_loud()).collect();
        let subject = match scan.scopes.as_slice() {
            [only] if only.cluster.is_empty() => only.label.clone(),
            [only] => only.cluster.to_string(),
            several => counted(several.len(), "cluster"),
        };
        let occasion = if scan.diagnosis.preflight.is_some() { "Checks before an upgrade of" } else { "Incident on" };
        page.heading(1, &format!("{occasion} {subject}"));
        self.summary(&mut page, &summary::conclusion(scan));
        let row = |finding: &Finding| {
            let title =
                if finding.trend.is_some() && !finding.muted { finding.marked_title() } else { finding.title.clone() };
            let severity = if finding.muted { "muted" } else { finding.severity.word() };
            [severity.to_owned(), finding.place(), title, finding.count.to_string(), finding.id.clone()]
        };
        page.table(
            3,
            "Findings",
            ["Severity", "Where", "Cause", "Count", "Id"],
            scan.diagnosis.findings.iter().map(row).collect(),
            ROWS,
        );
        self.checks(&mut page);
        self.comparison(&mut page);
        Self::notes(&mut page, self.session.notes());
        self.versions(&mut page, &loud);
        for finding in loud.iter().take(FINDINGS_IN_FULL) {
            page.heading(2, &format!("{}: {}", finding.place(), finding.title));
            Self::explanation(&mut page, finding);
            self.details(&mut page, 3, finding);
        }
        self.last_sections(page, &loud, None)
    }

    pub fn finding(self, finding: &Finding) -> String {
        let mut page = self.page();
        page.heading(1, &format!("{}: {}", finding.place(), finding.title));
        self.summary(&mut page, &format!("One {} finding", finding.severity.word()));
        Self::explanation(&mut page, finding);
        Self::notes(&mut page, self.session.notes_on(finding));
        self.versions(&mut page, &[finding]);
        self.details(&mut page, 2, finding);
        self.last_sections(page, &[finding], Some(finding))
    }

    fn page(self) -> Page {
        Page { text: String::new(), redaction: self.redaction }
    }

    fn summary(self, page: &mut Page, conclusion: &str) {
        let scan = self.scan;
        page.heading(2, "Summary");
        if let Some(verdict) = summary::verdict(scan) {
            page.paragraph(&verdict);
        }
        let is_undated = scan.is_timeless || !crate::time::is_dated(&scan.now);
        let when = if is_undated { String::new() } else { format!(", as of {}", stamp(Some(scan.now))) };
        page.paragraph(&format!("{} in {}{when}.", conclusion, summary::extent(scan)));
        if let Some(fleet) = scan.fleet {
            page.paragraph(&format!(
                "{} of {} are available.",
                grouped(fleet.available),
                counted(fleet.clusters, "managed cluster")
            ));
        }
    }

    fn versions(self, page: &mut Page, findings: &[&Finding]) {
        let products = self.scan.diagnosis.upgrades.iter().filter(|upgrade| upgrade.to.is_some()).map(|upgrade| {
            let state = if upgrade.state == UpgradeState::None {
                String::new()
            } else {
                format!(", upgrade {}", upgrade.status())
            };
            [self.among_clusters(&upgrade.cluster, &upgrade.name), format!("{}{state}", upgrade.versions())]
        });
        let mut images = BTreeSet::new();
        for finding in findings {
            for (subject, pod) in
                finding.subjects.iter().filter_map(|subject| Some((subject, self.pod(&subject.object)?)))
            {
                let own = pod
                    .containers
                    .iter()
                    .filter(|container| subject.container.as_ref().is_none_or(|name| *name == container.name));
                images.extend(own.map(|container| {
                    [format!("{}, container {}", pod.workload.name, container.name), container.image.to_string()]
                }));
            }
            if let Some(change) = &finding.image_change {
                images.insert([
                    format!("{}, until {}", finding.place(), stamp(Some(change.time))),
                    change.from.to_string(),
                ]);
            }
        }
        page.table(
            2,
            "Versions and images",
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

    fn last_sections(self, mut page: Page, findings: &[&Finding], only: Option<&Finding>) -> String {
        self.timeline(&mut page, only);

        let gaps: Vec<_> = self.scan.gaps.iter().map(|gap| [gap.what(), gap.reason.to_string()]).collect();
        if gaps.is_empty() {
            page.heading(2, "What was not seen");
            page.paragraph("Everything in scope was read.");
        }
        page.table(2, "What was not seen", ["What", "Why"], gaps, ROWS);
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
        let mut entries: Vec<_> = self.session.timeline().filter(|entry| entry.change != Change::Note).collect();
        entries.retain(|entry| {
            let object = &entry.subject.object;
            let is_its_workload = |pod: &Pod| pod.id.is_beside(object) && pod.workload.name == object.name;
            only.is_none_or(|finding| {
                finding
                    .subjects
                    .iter()
                    .take(ROWS)
                    .any(|subject| subject.object == *object || self.pod(&subject.object).is_some_and(is_its_workload))
            })
        });
        entries.sort_by(|a, b| (a.time, &a.subject.object, &a.text).cmp(&(b.time, &b.subject.object, &b.text)));
        let earlier = entries.len().saturating_sub(ROWS);
        let rows = entries.into_iter().skip(earlier).map(|entry| {
            let object = &entry.subject.object;
            [
                stamp(Some(entry.time)),
                entry.change.word().to_owned(),
                self.among_clusters(&object.cluster, &object.name),
                entry.text,
            ]
        });
        let title = if earlier == 0 { "Timeline".to_owned() } else { format!("Timeline (the last {ROWS} changes)") };
        page.table(2, &title, ["Time", "What", "Object", "Detail"], rows.collect(), ROWS);
    }

    fn commands(self, page: &mut Page, findings: &[&Finding]) {
        let mut commands: Vec<String> = Vec::new();
        for finding in findings.iter().take(FINDINGS_IN_FULL) {
            let object =
                finding.subjects.first().map(|subject| &subject.object).filter(|object| !object.namespace.is_empty());
            let inspect = object.and_then(|object| {
                let scope = self.scan.scopes.iter().find(|scope| scope.cluster == object.cluster);
                spell_command(
                    scope.map_or(&[], |scope| &scope.command),
                    &["oc", "adm", "inspect", &format!("ns/{}", object.namespace)],
                )
            });
            extend_unique(&mut commands, finding.next.iter().cloned().chain(inspect));
        }
        if !commands.is_empty() {
            page.heading(2, "Commands to collect more");
            page.code("sh", &commands.join("\n"));
        }
    }
}
