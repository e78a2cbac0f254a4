//! The sections of a report from before an upgrade and from after it.

use super::{
    input::{ROWS, ReportInput},
    page::Page,
};
use crate::{
    diagnosis::{CheckResult, Compared},
    report::summary,
};

impl ReportInput<'_> {
    pub(super) fn checks(self, page: &mut Page) {
        let Some(preflight) = &self.scan.diagnosis.preflight else { return };
        let row = |result: &CheckResult| {
            [
                result.outcome.word().to_owned(),
                result.name.to_owned(),
                summary::check_detail(result, self.scan.scopes.len()),
            ]
        };
        page.table(2, "Checks", ["Result", "Check", "Detail"], preflight.results.iter().map(row).collect(), usize::MAX);
    }

    pub(super) fn comparison(self, page: &mut Page) {
        let Some(comparison) = &self.scan.diagnosis.comparison else { return };
        page.heading(2, "Since the baseline");
        if let Some(mismatch) = &comparison.mismatch {
            return page.paragraph(&format!("Nothing was compared, since {mismatch}."));
        }
        page.paragraph(&format!("Since {}: {}.", comparison.name, comparison.counts()));
        for caveat in &comparison.caveats {
            page.paragraph(caveat);
        }
        let row = |compared: &Compared| {
            let Compared { trend, severity, place, title, why, .. } = compared;
            [trend.word(), severity.word(), place, title, why.as_deref().unwrap_or_default()].map(str::to_owned)
        };
        let rows = comparison.findings.iter().map(row).collect();
        page.table(3, "Findings compared", ["Change", "Severity", "Where", "Cause", "Why"], rows, ROWS);
        let versions = summary::version_changes(comparison, self.scan.scopes.len());
        page.table(
            3,
            "Versions that changed",
            ["Version"],
            versions.into_iter().map(|change| [change]).collect(),
            ROWS,
        );
    }
}
