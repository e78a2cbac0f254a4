//! Finds the deepest cause under each step. What the steps above it complain of is only its evidence.

use super::World;
use crate::{
    time,
    triage::{
        Finding, Severity, Source,
        finding::extend_unique,
        rules::condition,
        upgrade::{Progress, Step},
    },
};

/// Returns the ids of the findings that hold these steps up.
pub(super) fn sequence(
    world: &World<'_>,
    steps: &mut [Step],
    is_under_way: bool,
    findings: &mut Vec<Finding>,
) -> Vec<String> {
    let mut all = Vec::new();
    for step in steps.iter_mut().filter(|step| step.progress > Progress::Queued) {
        // OLM's steps and the hub's follow from one another. OpenShift's operators and a hub's components do not.
        let follows = matches!(
            &*step.object.kind,
            "Subscription" | "InstallPlan" | "ClusterServiceVersion" | "MultiClusterHub" | "MultiClusterEngine"
        );
        blame(world, step, if follows { &all } else { &[] }, is_under_way, findings);
        extend_unique(&mut all, step.causes.iter().cloned());
    }
    all
}

fn blame(world: &World<'_>, step: &mut Step, upstream: &[String], is_under_way: bool, findings: &mut Vec<Finding>) {
    let below = sequence(world, &mut step.children, is_under_way, findings);
    extend_unique(&mut step.causes, below);
    if step.causes.is_empty() {
        step.causes = upstream.to_vec();
    }
    let is_resource = world.resources.get(&step.object).is_some();
    let own = findings.iter().position(|finding| is_resource && finding.is_about(&step.object) && !finding.chronic);
    match own {
        Some(own) if !step.causes.is_empty() && !step.causes.contains(&findings[own].id) => {
            let symptom = findings.remove(own);
            for cause in findings.iter_mut().filter(|finding| finding.id == step.causes[0]) {
                cause.severity = cause.severity.max(symptom.severity);
                cause.absorb(symptom.clone());
            }
        }
        Some(own) if step.progress == Progress::Failed || findings[own].severity > Severity::Info => {
            extend_unique(&mut step.causes, [findings[own].id.clone()]);
        }
        _ if step.causes.is_empty() && is_under_way && is_overdue(world, step) => {
            findings.push(stuck(world, step));
            step.causes.extend(findings.last().map(|finding| finding.id.clone()));
        }
        _ => {}
    }
    if step.progress == Progress::Running && !step.causes.is_empty() {
        step.progress = Progress::Stuck;
    }
}

/// No status has a phase for this, so it goes by the time since anything under it moved.
fn is_overdue(world: &World<'_>, step: &Step) -> bool {
    let has_own_clock = |child: &Step| child.progress == Progress::Running && child.patience.is_some();
    let moved = step.children.iter().map(|child| child.until).chain([step.since, step.last_progress]).max().flatten();
    !step.children.iter().any(has_own_clock) && step.patience.is_some_and(|patience| world.age(moved) > patience)
}

fn stuck(world: &World<'_>, step: &Step) -> Finding {
    let site = world
        .site(&step.object, crate::model::Workload { kind: step.object.kind.clone(), name: step.object.name.clone() });
    let status = if step.status.is_empty() { "unfinished" } else { &step.status };
    let title = format!(
        "upgrade seems stuck: {} has been {status} for {}",
        step.object.kind,
        time::brief(world.age(step.since))
    );
    let mut finding =
        site.finding("upgrade-stuck", Severity::warning_if(!world.is_beside_the_point(&step.object)), title);
    finding.explain("Nothing reports a failure, so this goes only by how long the step has taken.");
    let awaited: Vec<_> = step
        .children
        .iter()
        .filter(|child| child.progress == Progress::Running)
        .map(|child| child.object.to_string())
        .take(5)
        .collect();
    if !awaited.is_empty() {
        finding.explain(&format!("It waits for {}.", awaited.join(", ")));
    }
    finding.seen(step.since);
    finding.quote(Source::Status, step.since, format!("{}: {status}. {}", step.object, step.note).trim_end());
    match world.resources.get(&step.object) {
        Some(resource) => condition::suggest_yaml(&site, resource, &mut finding),
        None => site.suggest(&mut finding, "oc describe {kind} {name}"),
    }
    finding
}
