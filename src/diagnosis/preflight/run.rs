//! Runs every check on one cluster.

use super::{
    checks::CHECKS,
    inspection::{Check, Inspection},
    model::{CheckResult, Outcome, Preflight},
};
use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::{Finding, RuleId, Severity, extend_unique},
        mutes::Mutes,
        upgrade::Upgrade,
    },
    kinds,
    model::{Gap, GapSubject},
    text,
};

/// `rows` are what the diagnosis has found, among which the cause of a hazard may be.
pub fn run(cluster: &ClusterContext<'_>, upgrades: &[Upgrade], rows: &[Finding], mutes: &Mutes) -> Preflight {
    let mut preflight = Preflight::default();
    for check in CHECKS {
        let mut inspection = Inspection {
            cluster,
            upgrades,
            rows,
            examined: 0,
            applies: false,
            rule: check.id,
            hazards: Vec::new(),
            gaps: Vec::new(),
        };
        (check.run)(&mut inspection);
        for hazard in &mut inspection.hazards {
            name_cause(hazard, rows);
            if mutes.covers(hazard) {
                (hazard.muted, hazard.severity) = (true, Severity::Info);
            }
        }
        preflight.results.push(conclude(check, &inspection));
        preflight.hazards.extend(inspection.hazards);
        extend_unique(&mut preflight.gaps, inspection.gaps.into_iter().map(|gap| gap.on(&cluster.state.name)));
    }
    preflight
}

pub fn summary_of(id: RuleId) -> Option<&'static str> {
    CHECKS.iter().find(|check| check.id == id).map(|check| check.summary)
}

fn name_cause(hazard: &mut Finding, rows: &[Finding]) {
    let is_its_cause = |row: &&Finding| row.severity.is_loud() && row.root != hazard.root && row.touches(&hazard.root);
    if let Some(cause) = rows.iter().find(is_its_cause) {
        hazard.explain(&format!("The cause seems to be in {}: {}.", cause.root, cause.title));
        extend_unique(&mut hazard.next, cause.next.first().cloned());
    }
}

fn conclude(check: &Check, inspection: &Inspection<'_>) -> CheckResult {
    let Inspection { cluster, hazards, gaps, applies, examined, .. } = inspection;
    let mut places = Vec::new();
    let found = hazards.iter().filter(|hazard| hazard.severity.is_loud() || hazard.muted);
    extend_unique(
        &mut places,
        found.map(|hazard| if hazard.muted { format!("{} (muted)", hazard.place()) } else { hazard.place() }),
    );
    let (outcome, detail) = if !places.is_empty() {
        (Outcome::Failed, text::listed(places))
    } else if !gaps.is_empty() {
        (Outcome::NotChecked, lacking(gaps))
    } else if !applies {
        (Outcome::Skipped, check.skipped.to_owned())
    } else if *examined == 0 {
        (Outcome::Passed, check.passed.to_owned())
    } else {
        let how = if cluster.is_live() { "read" } else { "in the files" };
        (Outcome::Passed, format!("{} ({} {how})", check.passed, text::grouped(*examined)))
    };
    CheckResult { id: check.id, name: check.name, outcome, detail, clusters: vec![cluster.state.name.clone()] }
}

/// `CSV, InstallPlan: forbidden`.
fn lacking(gaps: &[Gap]) -> String {
    let name = |gap: &Gap| match &gap.subject {
        GapSubject::Objects { kind, .. } => kinds::short_name(kind).to_owned(),
        subject => subject.to_string(),
    };
    let line = |alike: &[Gap]| format!("{}: {}", text::listed(alike.iter().map(name)), alike[0].reason);
    gaps.chunk_by(|a, b| a.reason == b.reason).map(line).collect::<Vec<_>>().join("; ")
}
