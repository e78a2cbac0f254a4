//! The operators that OLM installs, their catalogs and their plans.

use crate::{
    diagnosis::{
        context::FindingTarget,
        finding::RuleId,
        preflight::inspection::{Check, Inspection},
    },
    kinds::{ConditionSeverity, olm},
    model::{Relation, Resource},
};

pub static CATALOGS: Check = Check {
    id: RuleId("preflight-catalog"),
    name: "catalogs",
    summary: "A CatalogSource that OLM is not connected to",
    passed: "all are ready",
    skipped: "no OLM was seen",
    run: catalogs,
};

pub static OPERATORS: Check = Check {
    id: RuleId("preflight-operator"),
    name: "installed operators",
    summary: "A CSV that has failed or is pending, a Subscription that cannot be resolved, a failing ClusterExtension, and an OperatorCondition with `Upgradeable=False`",
    passed: "all are installed",
    skipped: "no OLM was seen",
    run: operators,
};

pub static PLANS: Check = Check {
    id: RuleId("preflight-install-plan"),
    name: "install plans",
    summary: "An InstallPlan that awaits approval or has failed",
    passed: "none awaits approval or has failed",
    skipped: "no OLM was seen",
    run: plans,
};

fn catalogs(inspection: &mut Inspection<'_>) {
    for catalog in inspection.all(&olm::CATALOG_SOURCE) {
        // A dead catalog is CONNECTING for much of the time, between its failures.
        if let Some(phase) =
            catalog.condition(Resource::PHASE).filter(|phase| !matches!(&*phase.status, "READY" | "IDLE"))
        {
            let why = "OLM cannot read it, and then resolves no Subscription that could use it.";
            let remedy = "Repair its pod or its image, or delete it if nothing needs it.";
            inspection.reported(catalog, phase, &format!("is {}", phase.status), why, remedy);
        }
    }
}

fn operators(inspection: &mut Inspection<'_>) {
    let resources = &inspection.cluster.state.resources;
    let mut installed = inspection.all(&olm::CSV);
    installed
        .extend(resources.all(&olm::SUBSCRIPTION).chain(resources.all(&olm::CLUSTER_EXTENSION)).map(AsRef::as_ref));
    for failing in installed.iter().filter_map(|operator| resources.failing(&operator.id)) {
        let (operator, condition) = (&failing.resource, &failing.condition);
        // Anything else that a Subscription says is about its catalog, its plan or its CSV.
        let is_own = operator.id.kind != olm::SUBSCRIPTION
            || matches!(&*condition.kind, "ResolutionFailed" | "BundleUnpackFailed");
        if is_own && failing.severity > ConditionSeverity::Advisory {
            let state = if condition.kind == Resource::PHASE {
                format!("is {}", condition.status)
            } else {
                format!("has {}", condition.state())
            };
            let why = "OLM does not upgrade an operator whose last install has not succeeded.";
            inspection.reported(
                operator,
                condition,
                &state,
                why,
                "Repair the operator, or remove it if it is not needed.",
            );
        }
    }
    for csv in resources.all(&olm::CSV).filter(|csv| resources.failing(&csv.id).is_none()) {
        for deployment in csv.targets(Relation::Deploys) {
            inspection.check_controller(deployment, "It is an operator, and cannot carry out its part of an upgrade.");
        }
    }
    for operator in inspection.all(&olm::OPERATOR_CONDITION) {
        if let Some(refusal) = operator.condition("Upgradeable").filter(|upgradeable| upgradeable.status == "False") {
            let why = "The operator asks OLM not to upgrade it now.";
            inspection.reported(operator, refusal, "has Upgradeable=False", why, "Do what its message asks for.");
        }
    }
}

fn plans(inspection: &mut Inspection<'_>) {
    let cluster = inspection.cluster;
    for plan in inspection.all(&olm::INSTALL_PLAN) {
        let Some(failing) = cluster.state.resources.failing(&plan.id) else { continue };
        // Old plans linger. A Subscription names the one that counts.
        let is_current = cluster.state.references.sources(Relation::InstallsWith, &plan.id).next().is_some();
        let mut subscriptions = cluster.held(&olm::SUBSCRIPTION, &plan.id.namespace);
        if !is_current
            && subscriptions.any(|subscription| subscription.targets(Relation::InstallsWith).next().is_some())
        {
            continue;
        }
        if olm::awaits_approval(&failing.condition) {
            let remedy = FindingTarget::of_object(cluster, &plan.id).approving().unwrap_or_default();
            let why = "Its operator stays at the old version, which may not support the next release.";
            inspection.hazard(&plan.id, "awaits approval", why, &remedy).seen(plan.created);
        } else {
            let remedy = "Fix what its message names, and then delete the plan so that OLM makes a new one.";
            inspection.reported(plan, &failing.condition, "has failed", "Its operator cannot be upgraded.", remedy);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{kinds::olm, testing::*};

    #[test]
    fn a_catalog_must_be_connected() {
        for (state, expected) in [("READY", "passed"), ("CONNECTING", "CatalogSource mirror is CONNECTING")] {
            let catalog = json!({"status": {"connectionState": {"lastObservedState": state}}});
            Cluster::fully_read()
                .resource(&olm::CATALOG_SOURCE, "ns/mirror", &catalog)
                .preflight("catalog", &[expected]);
        }
    }

    #[test]
    fn an_operator_that_has_failed_is_named_once() {
        let mut cluster = Cluster::fully_read();
        cluster.csv("Succeeded", "", "").preflight("operator", &["passed"]).csv("Failed", "X", "install timeout");
        cluster.subscription(NEW_CSV, &json!({"status": {"state": "UpgradeFailed"}}));
        cluster.preflight("operator", &[&format!("CSV {NEW_CSV} is Failed: install timeout")]);
    }

    #[test]
    fn an_operator_that_crashes_fails_though_its_csv_says_that_it_is_installed() {
        let owner = json!({"kind": "ReplicaSet", "name": "operator-6d4b75cb6d", "controller": true});
        let of_deployment =
            json!({"metadata": {"ownerReferences": [owner], "labels": {"pod-template-hash": "6d4b75cb6d"}}});
        let mut cluster = Cluster::fully_read();
        cluster.csv("Succeeded", "", "").dies_as(&with(looping("operator"), &of_deployment), "the ledger is lost");
        cluster.preflight("operator", &["Deployment operator is failing: the ledger is lost"]);
    }

    #[test]
    fn only_the_plan_that_a_subscription_names_counts() {
        let mut cluster = Cluster::fully_read();
        cluster.resource(&olm::INSTALL_PLAN, "ns/old", &json!({"status": {"phase": "RequiresApproval"}}));
        cluster.preflight("install-plan", &["InstallPlan old awaits approval"]);
        cluster.subscription(OLD_CSV, &json!({})).plan("Complete").preflight("install-plan", &["passed"]);
    }

    #[test]
    fn an_operator_may_ask_not_to_be_upgraded_unless_that_is_overridden() {
        let refusal = conditions(&["Upgradeable=False X: it is migrating"]);
        let overridden =
            with(refusal.clone(), &json!({"spec": {"overrides": [{"type": "Upgradeable", "status": "True"}]}}));
        let mut cluster = Cluster::fully_read();
        cluster.resource(&olm::OPERATOR_CONDITION, "ns/db.v1", &refusal);
        cluster.preflight("operator", &["OperatorCondition db.v1 has Upgradeable=False: it is migrating"]);
        cluster.resource(&olm::OPERATOR_CONDITION, "ns/db.v1", &overridden).preflight("operator", &["passed"]);
    }
}
