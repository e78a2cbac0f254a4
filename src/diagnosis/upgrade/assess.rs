//! Finds the upgrades of one cluster, and concludes what state each is in.

use super::{
    agents,
    blame::Blame,
    completion::Completion,
    draft::{Draft, RECENT},
    hub,
    model::{Progress, Step, Upgrade, UpgradeKind, UpgradeState},
    operator, platform,
};
use crate::{
    diagnosis::{context::ClusterContext, finding::Finding, link::Link},
    kinds::{acm, olm, openshift},
    model::{Kind, Time},
};

/// The upgrades, and the links from the finding under each step to the findings of the steps that wait for it.
/// `roots` are the positions of the findings that nothing else has explained.
pub fn assess(cluster: &ClusterContext<'_>, findings: &[Finding], roots: &[usize]) -> (Vec<Upgrade>, Vec<Link>) {
    let roots: Vec<_> = roots.iter().map(|&index| (index, &findings[index])).collect();
    let unexplained: Vec<_> = roots.iter().map(|(_, finding)| *finding).collect();
    let mut blame = Blame { roots: &roots, links: Vec::new(), is_under_way: false };
    let mut upgrades = Vec::new();
    for mut draft in drafts(cluster, &unexplained) {
        blame.is_under_way = draft.is_under_way;
        let blockers = blame.follow_steps(&mut draft.steps).blockers;
        upgrades.push(conclude(cluster, draft, blockers));
    }
    (upgrades, blame.links)
}

/// The steps of each upgrade that is under way, as the objects alone show them.
pub fn steps_under_way(cluster: &ClusterContext<'_>) -> impl Iterator<Item = Vec<Step>> {
    drafts(cluster, &[]).into_iter().filter(|draft| draft.is_under_way).map(|draft| draft.steps)
}

fn drafts(cluster: &ClusterContext<'_>, findings: &[&Finding]) -> Vec<Draft> {
    let mut operators = operator::all(cluster);
    let mut drafts = Vec::from_iter(hub::draft(cluster, &mut operators, findings));
    drafts.extend(platform::draft(cluster, findings));
    for operator in operators.iter().filter(|operator| cluster.concerns(operator.id())) {
        drafts.push(operator.draft(cluster, findings));
    }
    for extension in cluster.state.resources.all(&olm::CLUSTER_EXTENSION) {
        drafts.push(operator::extension(cluster, extension));
    }
    drafts
}

fn conclude(cluster: &ClusterContext<'_>, draft: Draft, blockers: Vec<String>) -> Upgrade {
    let state = state(cluster, &draft, &blockers);
    let began = began(cluster, &draft.steps);
    let is_partly_read = is_partly_read(cluster, &draft);
    let Draft { name, kind, from, to, ended, steps, completion, parts, .. } = draft;
    let at_rest = Upgrade {
        cluster: cluster.state.name.clone(),
        name,
        kind,
        state,
        from: None,
        to,
        began: None,
        ended,
        blocked_by: Vec::new(),
        steps,
        completion: None,
        parts: Vec::new(),
        agents: Vec::new(),
        is_partly_read,
    };
    let mut upgrade = match state {
        UpgradeState::None => return at_rest,
        UpgradeState::Complete => Upgrade { from, began, completion: Some(Completion::COMPLETE), parts, ..at_rest },
        UpgradeState::Progressing | UpgradeState::Blocked => {
            Upgrade { from, began, ended: None, blocked_by: blockers, completion, parts, ..at_rest }
        }
    };
    if state == UpgradeState::Blocked {
        // Nothing tells when it will go on.
        upgrade.completion = completion.map(|completion| Completion { remaining: None, ..completion });
        upgrade.parts.iter_mut().for_each(|part| part.remaining = None);
    }
    if kind == UpgradeKind::Hub
        && let Some((part, agents)) = agents::across_fleet(cluster)
    {
        upgrade.parts.push(part);
        upgrade.agents = agents;
    }
    upgrade
}

fn state(cluster: &ClusterContext<'_>, draft: &Draft, blockers: &[String]) -> UpgradeState {
    if draft.is_under_way {
        // Outside the scope that was asked for, a failed step is no finding, and still in the way.
        let has_failed = draft.steps.iter().any(|step| step.progress == Progress::Failed);
        return if blockers.is_empty() && !has_failed { UpgradeState::Progressing } else { UpgradeState::Blocked };
    }
    let ended_lately = draft.ended.is_some_and(|ended| cluster.now - ended <= cluster.thresholds.recent_upgrade);
    if ended_lately && draft.from.is_some() { UpgradeState::Complete } else { UpgradeState::None }
}

fn is_partly_read(cluster: &ClusterContext<'_>, draft: &Draft) -> bool {
    let is_unread =
        |kind: &Kind| cluster.state.coverage.is_unread(kind) && cluster.state.resources.all(kind).next().is_none();
    match draft.kind {
        UpgradeKind::Platform => is_unread(&openshift::MACHINE_CONFIG_POOL),
        UpgradeKind::Hub => is_unread(&acm::HUB),
        UpgradeKind::Operator => hub::is_hub_package(&draft.name) && (is_unread(&acm::HUB) || is_unread(&acm::ENGINE)),
    }
}

/// The earliest of the steps that began lately, or else the latest of them all.
fn began(cluster: &ClusterContext<'_>, steps: &[Step]) -> Option<Time> {
    let starts = || steps.iter().filter(|step| step.dates_upgrade).filter_map(|step| step.since);
    starts().filter(|&since| cluster.now - since <= RECENT).min().or_else(|| starts().max())
}

#[cfg(test)]
mod tests {
    use crate::{kinds::olm, model::Scope, testing::*};

    #[test]
    fn an_upgrade_progresses_completes_and_is_then_forgotten() {
        let mut cluster = Cluster::new();
        cluster.hub("Running", "2.6.3", "2.6.3").upgrade("none 2.6.3", &[]);
        cluster.csv("Installing", "InstallWaiting", "").upgrade("progressing 2.6.3 → 2.7.0", &[]);
        cluster
            .at(60)
            .csv("Succeeded", "", "")
            .hub("Updating", "2.6.3", "2.7.0")
            .upgrade("progressing 2.6.3 → 2.7.0", &[]);
        cluster.at(600).hub("Running", "2.7.0", "2.7.0").upgrade("complete 2.6.3 → 2.7.0", &[]).expect(&[]);
        cluster.at(600 + 3601).upgrade("none 2.7.0", &[]);
    }

    #[test]
    fn a_failed_csv_is_evidence_on_its_operators_crash_loop() {
        let mut cluster = Cluster::new();
        cluster.hub("Updating", "2.6.3", "2.7.0").csv("Failed", "InstallCheckFailed", "install timeout");
        cluster.upgrade("blocked 2.6.3 → 2.7.0", &["an operator's Deployment did not become ready in time"]);
        cluster
            .operator_loops()
            .upgrade("blocked 2.6.3 → 2.7.0", &[LOOP])
            .expect(&[&format!("critical operator: {LOOP}")]);
        assert!(
            cluster
                .worst()
                .evidence
                .iter()
                .any(|evidence| evidence.text.ends_with("phase=Failed InstallCheckFailed: install timeout"))
        );
        assert_eq!(
            cluster.steps(),
            [
                "acm done",
                "plan done",
                &format!("{NEW_CSV} failed"),
                " operator failed",
                "  operator-0 failed",
                "hub waiting"
            ]
        );
    }

    #[test]
    fn a_hub_that_still_says_running_at_the_old_version_is_seen_through() {
        let mut cluster = Cluster::new();
        cluster.hub("Running", "2.6.3", "2.6.3").csv("Succeeded", "", "").upgrade("progressing 2.6.3 → 2.7.0", &[]);
        cluster.operator_loops().upgrade("blocked 2.6.3 → 2.7.0", &[LOOP]);
    }

    #[test]
    fn a_dead_catalog_and_the_subscription_that_it_blocks_are_one_row() {
        let mut cluster = Cluster::new();
        let failed = conditions(&[
            "ResolutionFailed=True ErrorPreventedResolution: error using catalogsource ns/catalog: unavailable",
        ]);
        cluster.resource(
            &olm::CATALOG_SOURCE,
            "ns/catalog",
            &json!({"status": {"connectionState": {"lastObservedState": "TRANSIENT_FAILURE"}}}),
        );
        cluster
            .expect(&[])
            .subscription(OLD_CSV, &failed)
            .at(400)
            .expect(&["warning catalog: the catalog cannot be read"]);
    }

    #[test]
    fn an_operator_that_fails_long_after_its_install_is_no_upgrade_and_a_copy_is_nothing() {
        let mut cluster = Cluster::new();
        cluster.at(90 * 86_400).csv("Failed", "ComponentUnhealthy", "gone").upgrade("none 2.7.0", &[]);
        for copy in [json!({"metadata": {"labels": {"olm.copiedFrom": "ns"}}}), json!({"status": {"reason": "Copied"}})]
        {
            cluster.resource(&olm::CSV, "elsewhere/copy.v1", &copy);
        }
        assert_eq!((cluster.0.diagnosis().upgrades.len(), cluster.findings().len()), (1, 1));
    }

    #[test]
    fn a_failed_step_outside_the_chosen_namespaces_still_blocks() {
        let elsewhere = Scope {
            cluster: "hub".into(),
            namespaces: Some(["other".into()].into()),
            narrowed: true,
            ..Scope::default()
        };
        let mut cluster = Cluster::new();
        cluster.observe(Observation::Scope(elsewhere)).hub("Running", "2.6.3", "2.6.3").csv(
            "Failed",
            "InstallCheckFailed",
            "",
        );
        cluster.upgrade("blocked 2.6.3 → 2.7.0", &[]).expect(&[]);
    }
}
