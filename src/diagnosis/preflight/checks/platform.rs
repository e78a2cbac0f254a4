//! OpenShift's operators and pools, and an upgrade that has not ended.

use crate::{
    diagnosis::{
        context::FindingTarget,
        finding::RuleId,
        preflight::inspection::{Check, Inspection},
        upgrade::{self, UpgradeKind, UpgradeState},
    },
    kinds::{
        acm,
        openshift::{CLUSTER_OPERATOR, CLUSTER_VERSION, MACHINE_CONFIG_POOL},
    },
    model::Condition,
};

pub static EARLIER_UPGRADE: Check = Check {
    id: RuleId("preflight-earlier-upgrade"),
    name: "earlier upgrade",
    summary: "An upgrade of OpenShift or of the hub that has not ended",
    passed: "none is under way",
    skipped: "no OpenShift or hub was seen",
    run: earlier_upgrade,
};

pub static OPERATORS: Check = Check {
    id: RuleId("preflight-cluster-operator"),
    name: "cluster operators",
    summary: "A ClusterOperator that is unavailable, degraded or not upgradeable, and a ClusterVersion that refuses an update for a reason of its own",
    passed: "all are available and upgradeable",
    skipped: "no OpenShift was seen",
    run: operators,
};

pub static POOLS: Check = Check {
    id: RuleId("preflight-pool"),
    name: "machine pools",
    summary: "A MachineConfigPool that is paused or degraded",
    passed: "none is paused or degraded",
    skipped: "no MachineConfigPool was seen",
    run: pools,
};

const REFUSES_UPDATE: &str =
    "OpenShift refuses an update to the next minor version until this clears. A patch update may go ahead.";

fn earlier_upgrade(inspection: &mut Inspection<'_>) {
    for kind in [CLUSTER_VERSION, acm::HUB] {
        inspection.need(&kind);
    }
    for upgrade in inspection.upgrades.iter().filter(|upgrade| upgrade.kind != UpgradeKind::Operator) {
        inspection.applies = true;
        let Some(step) = upgrade.steps.last().filter(|_| upgrade.has_begun()) else { continue };
        let title = match upgrade.state {
            state if upgrade.from.is_some() => {
                format!("the upgrade of {} {} is still {}", upgrade.name, upgrade.versions(), state.word())
            }
            UpgradeState::Progressing => format!("{} is still rolling out a change", upgrade.name),
            // It is no new version that is held up, and another check names the fault.
            _ => continue,
        };
        let why = "An upgrade that begins before the last change has ended may leave parts too far apart.";
        let finding =
            inspection.hazard(&step.object, "", why, "Let it finish first. The Upgrade tab shows what it waits for.");
        finding.title = title;
        finding.seen(upgrade.began);
    }
}

fn operators(inspection: &mut Inspection<'_>) {
    let operators = inspection.all(&CLUSTER_OPERATOR);
    for operator in &operators {
        let why = "An update waits for each operator to be available and not degraded, so it would stop at this one.";
        let remedy = "Follow the message in its conditions, and wait until it is available and not degraded.";
        if let Some(unavailable) = operator.condition("Available").filter(|available| !available.is_true()) {
            inspection.reported(operator, unavailable, "is not available", why, remedy);
        } else if let Some(degraded) = operator.condition("Degraded").filter(|degraded| degraded.is_true()) {
            inspection.reported(operator, degraded, "is degraded", why, remedy);
        }
        if let Some(refusal) = operator.condition("Upgradeable").filter(|upgradeable| upgradeable.status == "False") {
            inspection.reported(
                operator,
                refusal,
                "has Upgradeable=False",
                REFUSES_UPDATE,
                "Do what its message asks for.",
            );
        }
    }
    let has_operator_hazard = !inspection.hazards.is_empty();
    for version in inspection.cluster.held(&CLUSTER_VERSION, "") {
        // It sums up what its operators say, and has a condition of its own for each other reason.
        let is_echo = |condition: &Condition| has_operator_hazard && condition.message.contains("luster operator");
        let is_refusal =
            |condition: &&Condition| condition.kind.starts_with("Upgradeable") && condition.status == "False";
        let refusals = version.conditions.iter().filter(is_refusal).filter(|condition| !is_echo(condition));
        if let Some(refusal) = refusals.max_by_key(|condition| condition.kind.len()) {
            inspection.reported(
                version,
                refusal,
                "has Upgradeable=False",
                REFUSES_UPDATE,
                "Do what its message asks for.",
            );
        }
        if let Some(failing) = version.condition("Failing").filter(|failing| failing.is_true() && !is_echo(failing)) {
            let why = "It cannot apply the release that it has, and would fail on the next in the same way.";
            inspection.reported(version, failing, "is failing", why, "Follow the message in its conditions.");
        }
    }
}

fn pools(inspection: &mut Inspection<'_>) {
    let cluster = inspection.cluster;
    for pool in inspection.all(&MACHINE_CONFIG_POOL) {
        if let Some(failing) = cluster.state.resources.failing(&pool.id) {
            let why = "Its nodes cannot take a new config, so the update would stop at them.";
            inspection.reported(
                pool,
                &failing.condition,
                "is degraded",
                why,
                "Repair the node or the MachineConfig that its message names.",
            );
        }
        if upgrade::pause(cluster, pool).is_some() {
            let remedy = FindingTarget::of_object(cluster, &pool.id).resuming().unwrap_or_default();
            let why = "Its nodes would keep the old release. That is intended only for a canary or a control-plane-only update.";
            inspection.hazard(&pool.id, "is paused", why, &remedy).distinguish_by("paused");
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn operators_are_named_and_the_version_only_for_a_reason_of_its_own() {
        let mut cluster = Cluster::fully_read();
        cluster.preflight("cluster-operator", &["skipped"]).cluster_operator(
            "dns",
            "4.17.5",
            &conditions(&["Degraded=False"]),
        );
        cluster.preflight("cluster-operator", &["passed"]);
        cluster.cluster_operator(
            "dns",
            "4.17.5",
            &conditions_since(900, &["Degraded=True X: no pods", "Upgradeable=False X: it is unmanaged"]),
        );
        let echo = "Upgradeable=False X: Cluster operator dns should not be upgraded";
        let found =
            ["ClusterOperator dns is degraded: no pods", "ClusterOperator dns has Upgradeable=False: it is unmanaged"];
        cluster.openshift(Some(0), &conditions(&[echo])).preflight("cluster-operator", &found);
        cluster.openshift(
            Some(0),
            &conditions(&[echo, "UpgradeableAdminAckRequired=False X: it needs an acknowledgment"]),
        );
        cluster.preflight(
            "cluster-operator",
            &[found[0], found[1], "ClusterVersion version has Upgradeable=False: it needs an acknowledgment"],
        );
    }

    #[test]
    fn a_pool_that_is_paused_or_degraded_unless_it_is_empty() {
        let paused = json!({"spec": {"paused": true}});
        let mut cluster = Cluster::fully_read();
        cluster.pool("worker", 0, 0, &paused).preflight("pool", &["passed"]);
        cluster.pool("worker", 3, 3, &paused).preflight("pool", &["MachineConfigPool worker is paused"]);
        cluster.pool("worker", 3, 3, &conditions(&["RenderDegraded=True X: bad Ignition"]));
        cluster.preflight("pool", &["MachineConfigPool worker is degraded: bad Ignition"]);
    }

    #[test]
    fn an_upgrade_must_have_ended_and_one_that_awaits_approval_has_not_begun() {
        let mut cluster = Cluster::fully_read();
        cluster.hub("Running", "2.6.3", "2.6.3").subscription(OLD_CSV, &json!({})).plan("RequiresApproval");
        cluster.preflight("earlier-upgrade", &["passed"]).openshift(None, &json!({}));
        cluster.preflight("earlier-upgrade", &["the upgrade of OpenShift 4.16.9 → 4.17.5 is still progressing"]);
    }
}
