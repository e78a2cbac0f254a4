//! An object that says that it is in trouble.

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget, condition_finding, seems_unused},
        finding::{Facts, Finding, RuleId, Severity, Standing},
        rule::{Check, Rule},
    },
    kinds::{self, KindSpec, admission, olm},
    model::{ObjectRef, Relation, Resource},
    store::FailingCondition,
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("condition"),
    summary: "A custom resource that reports a failure in its conditions or its phase",
    check: Check::Cluster(check),
};

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    let failing = cluster.state.resources.all_failing().filter(|failing| {
        let id = &failing.resource.id;
        // An APIService has a rule of its own.
        let is_covered = kinds::behaviour(&id.kind).is_fleet || id.kind == admission::API_SERVICE;
        (cluster.concerns(id) || !is_essential(id)) && !is_covered && !is_superseded_plan(cluster, id)
    });
    failing.map(|failing| describe(cluster, failing)).collect()
}

fn is_essential(id: &ObjectRef) -> bool {
    kinds::find(&id.kind).is_some_and(KindSpec::is_essential)
}

/// The kinds that make up a hub are always reported. Any other must be in scope, and past its grace period.
fn standing(cluster: &ClusterContext<'_>, failing: &FailingCondition, severity: Severity) -> Standing {
    let id = &failing.resource.id;
    if is_essential(id) {
        Standing::Always
    } else if !cluster.reports_on(id) || is_old_run(cluster, failing) {
        Standing::IfCause
    } else if severity.is_loud() || seems_unused(cluster, failing) {
        Standing::Always
    } else {
        Standing::IfLinked
    }
}

/// A backup or a pipeline run that failed stays as a record. It is history after a day, or once a later one succeeds.
fn is_old_run(cluster: &ClusterContext<'_>, FailingCondition { resource, condition, .. }: &FailingCondition) -> bool {
    let has_ended = condition.kind == Resource::PHASE || condition.kind == "Succeeded";
    let is_later_success = |other: &Resource| {
        let has_succeeded =
            other.is_true("Succeeded") || matches!(other.phase(), "Complete" | "Completed" | "Succeeded");
        has_succeeded && other.created > resource.created && text::differ_in_one_part(&other.id.name, &resource.id.name)
    };
    has_ended
        && (!cluster.is_within(condition.since, cluster.thresholds.crash_window)
            || cluster.held(&resource.id.kind, &resource.id.namespace).any(is_later_success))
}

fn is_superseded_plan(cluster: &ClusterContext<'_>, id: &ObjectRef) -> bool {
    id.kind == olm::INSTALL_PLAN && cluster.state.references.sources(Relation::InstallsWith, id).next().is_none()
}

fn describe(cluster: &ClusterContext<'_>, failing: &FailingCondition) -> Finding {
    let FailingCondition { resource, condition, severity, .. } = failing;
    let mut finding = condition_finding(cluster, RULE.id, failing);
    finding.standing = standing(cluster, failing, finding.severity);
    if failing.hit.is_none() {
        finding.distinguish_by(&condition.reason);
    }
    // With these, a Subscription only passes on what its plan or its CSV says.
    let is_passed_on = resource.id.kind == olm::SUBSCRIPTION
        && matches!(condition.kind.as_str(), "InstallPlanFailed" | Resource::PHASE);
    finding.facts = Facts::Condition { severity: *severity, is_passed_on };
    if olm::awaits_approval(condition) {
        finding.title = format!("InstallPlan {} awaits approval", resource.id.name);
        finding.remedy = FindingTarget::of_object(cluster, &resource.id).approving();
    }
    finding
}

#[cfg(test)]
mod tests {
    use crate::{kinds::olm, testing::*};

    #[test]
    fn a_plan_that_awaits_approval_is_named_with_its_command_and_an_old_plan_is_not() {
        let mut cluster = Cluster::new();
        cluster.resource(&olm::INSTALL_PLAN, "ns/superseded", &json!({"status": {"phase": "Failed"}}));
        cluster.subscription(OLD_CSV, &json!({"status": {"state": "UpgradePending"}})).plan("RequiresApproval");
        cluster
            .upgrade("blocked 2.6.3 → 2.7.0", &["InstallPlan plan awaits approval"])
            .expect(&["warning plan: InstallPlan plan awaits approval"]);
        let command = r#"oc --context hub patch installplans.operators.coreos.com -n ns plan --type merge -p '{"spec":{"approved":true}}'"#;
        assert!(cluster.worst().remedy.as_ref().unwrap().ends_with(command), "{:?}", cluster.worst().remedy);
        assert!(cluster.worst().next.iter().all(|next| next.contains(" get ")));
    }

    #[test]
    fn conditions_have_their_signatures() {
        for (kind, condition, signature) in [
            (
                "ManagedCluster",
                "ManagedClusterConditionAvailable=False X: The kube-apiserver is not ok, status code: 500",
                "cluster-apiserver-not-ok",
            ),
            ("ManagedCluster", "ManagedClusterConditionClockSynced=False", "cluster-clock-skew"),
            (
                "ManagedCluster",
                "ManagedClusterImportSucceeded=False ManagedClusterImportFailed: AutoImportSecretInvalid",
                "auto-import-failed",
            ),
            ("ManagedCluster", "Deleting=False ResourceRemaining", "detach-blocked"),
            (
                "Klusterlet",
                "HubConnectionDegraded=True BootstrapSecretError,HubKubeConfigSecretMissing",
                "klusterlet-bootstrap-secret",
            ),
            (
                "Klusterlet",
                "HubConnectionDegraded=True BootstrapSecretFunctional,HubKubeConfigSecretMissing",
                "klusterlet-csr-pending",
            ),
            (
                "Klusterlet",
                "HubConnectionDegraded=True BootstrapSecretFunctional,HubKubeConfigUnauthorized",
                "klusterlet-hub-credentials",
            ),
            (
                "ManagedCluster",
                "ClusterCertificateRotated=False X: Stop creating csr since there are too many csr created",
                "klusterlet-too-many-csrs",
            ),
            ("ManagedClusterAddOn", "Available=False ManagedClusterAddOnLeaseUpdateStopped", "addon-unavailable"),
            ("ManifestWork", "Applied=False AppliedManifestWorkFailed", "manifestwork-apply-failed"),
            (
                "MultiClusterHub",
                "Progressing=False RequirementsNotMet: OCP version requirement not met",
                "mch-openshift-too-old",
            ),
            ("MultiClusterHub", "ComponentFailure=False X: failed to create resource", "component-refused"),
            ("MultiClusterHub", "Progressing=False MCHPaused: Multiclusterhub is paused", "mch-paused"),
            ("MultiClusterEngine", "Progressing=False X: Could not find imagePullSecret a", "mce-pull-secret-missing"),
            ("ClusterGroupUpgrade", "Succeeded=False TimedOut", "talm-remediation-failed"),
            (
                "Subscription",
                "ResolutionFailed=True X: clusterserviceversion a exists and is not referenced by a subscription",
                "olm-orphaned-csv",
            ),
            ("Subscription", "ResolutionFailed=True X: no operators found in package a", "olm-package-not-found"),
            ("Subscription", "BundleUnpackFailed=True X: bundle unpacking failed", "olm-bundle-unpack-failed"),
            ("Subscription", "InstallPlanFailed=True X: risk of data loss updating a", "olm-crd-upgrade-unsafe"),
            ("ClusterServiceVersion", "phase=Pending X: operator is not upgradeable: busy", "olm-not-upgradeable"),
            (
                "ClusterServiceVersion",
                "phase=Pending X: one or more requirements couldn't be found",
                "olm-requirements-not-met",
            ),
            (
                "ClusterServiceVersion",
                "phase=Failed X: csv created in namespace with multiple operatorgroups",
                "olm-operator-group",
            ),
            ("ClusterExtension", "Progressing=True Retrying: no bundles found for package a", "olm-v1-no-bundle"),
            ("ClusterVersion", "Failing=True X: Cluster operator dns is degraded", "cluster-operator-blocks-update"),
            ("ClusterVersion", "ReleaseAccepted=False X: Retrieving payload failed", "release-not-accepted"),
            ("ClusterVersion", "RetrievedUpdates=False RemoteFailed", "updates-not-retrieved"),
            ("ClusterOperator", "Upgradeable=False IncompatibleOperatorsInstalled", "operator-caps-openshift"),
            ("BackupSchedule", "phase=BackupCollision", "backup-collision"),
            ("ClusterDeployment", "ProvisionStopped=True InstallAttemptsLimitReached", "hive-install-attempts"),
            ("AgentClusterInstall", "RequirementsMet=False UnapprovedAgents", "assisted-install-blocked"),
        ] {
            let mut cluster = Cluster::new();
            let spec = crate::kinds::named(kind).unwrap();
            cluster.resource(&spec.kind, if spec.is_namespaced() { "ns/it" } else { "it" }, &conditions(&[condition]));
            let found: Vec<_> =
                cluster.findings().iter().map(|finding| finding.signatures.first().map(|id| &**id)).collect();
            assert_eq!(found, [Some(signature)], "{condition}");
        }
    }

    #[test]
    fn a_kind_that_is_not_in_the_table_is_judged_by_the_usual_conditions() {
        let widget = Kind::new("example.com", "Widget");
        let mut cluster = Cluster::new();
        cluster.resource(&widget, "ns/fine", &conditions(&["Ready=True", "Degraded=False"]));
        cluster.resource(&widget, "ns/worn", &conditions(&["Ready=False Worn: it has no cogs"])).expect(&[]);
        cluster.at(301).expect(&["warning worn: Widget has Ready=False: it has no cogs"]);
        assert_eq!(cluster.worst().next, ["oc --context hub get Widget.example.com -n ns worn -o yaml"]);
    }

    #[test]
    fn an_object_that_has_never_been_ready_is_quiet_after_a_week_and_one_that_broke_is_not() {
        let made = |second| {
            with(
                conditions(&["Ready=False X: it has no parts"]),
                &json!({"metadata": {"creationTimestamp": at(second)}}),
            )
        };
        let (widget, loud) =
            (crate::kinds::parse("Widget.example.com"), ["warning it: Widget has Ready=False: it has no parts"]);
        let mut cluster = Cluster::fully_read();
        cluster.resource(&widget, "ns/it", &made(-10)).at(6 * 86_400).expect(&loud).at(8 * 86_400).expect(&[]);
        assert!(cluster.worst().explanation.contains("may not be in use"));
        cluster.resource(&widget, "ns/it", &made(-86_400)).expect(&loud);
    }

    #[test]
    fn a_condition_with_no_status_holds_and_work_that_never_ends_is_loud() {
        let widget = crate::kinds::parse("Widget.example.com");
        let mut cluster = Cluster::fully_read();
        cluster.resource(&widget, "ns/it", &conditions(&["Ready=False Pending: it waits for its order"]));
        cluster.at(7100).expect(&[]).at(7300).expect(&["warning it: Widget has Ready=False: it waits for its order"]);
        let listed = json!({"status": {"conditions": [{"type": "ComparisonError", "message": "no login"}]}});
        cluster.resource(&widget, "ns/it", &listed).expect(&["warning it: Widget has ComparisonError: no login"]);
    }

    #[test]
    fn a_failed_run_is_history_once_a_later_one_of_its_series_succeeds() {
        let kind = crate::kinds::parse("Run.example.com");
        let run = |phase, second| json!({"metadata": {"creationTimestamp": at(second)}, "status": {"phase": phase}});
        let loud = ["warning web-x7k2p: Run is Failed"];
        let mut cluster = Cluster::fully_read();
        cluster.resource(&kind, "ns/web-x7k2p", &run("Failed", 100)).resource(
            &kind,
            "ns/web-b2c4d",
            &run("Complete", 0),
        );
        cluster.resource(&kind, "ns/web-other", &run("Complete", 200)).expect(&loud);
        cluster.resource(&kind, "ns/web-9qcg6", &run("Complete", 200)).expect(&[]);
    }
}
