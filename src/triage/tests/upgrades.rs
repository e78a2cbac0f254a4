use serde_json::{Value, json};

use super::{Cluster, PANIC, at, conditions, pod, restarted, with};
use crate::{
    model::{Kind, Observation, Scope},
    triage::{Step, Upgrade},
};

const OLD: &str = "advanced-cluster-management.v2.6.3";
const NEW: &str = "advanced-cluster-management.v2.7.0";

impl Cluster {
    fn subscription(&mut self, installed: &str, patch: &Value) -> &mut Self {
        let spec = json!({"name": "advanced-cluster-management", "source": "catalog"});
        let status = json!({"installedCSV": installed, "currentCSV": NEW, "installPlanRef": {"name": "plan"}});
        self.resource(Kind::Subscription, "ns/acm", &with(json!({"spec": spec, "status": status}), patch))
    }

    fn csv(&mut self, phase: &str, reason: &str, message: &str) -> &mut Self {
        let spec =
            json!({"version": "2.7.0", "replaces": OLD, "install": {"spec": {"deployments": [{"name": "operator"}]}}});
        let csv = json!({"spec": spec, "status": {"phase": phase, "reason": reason, "message": message}});
        self.subscription(NEW, &json!({})).plan("Complete").resource(
            Kind::ClusterServiceVersion,
            &format!("ns/{NEW}"),
            &csv,
        )
    }

    fn plan(&mut self, phase: &str) -> &mut Self {
        self.resource(Kind::InstallPlan, "ns/plan", &json!({"status": {"phase": phase}}))
    }

    fn hub(&mut self, phase: &str, current: &str, desired: &str) -> &mut Self {
        self.resource(
            Kind::MultiClusterHub,
            "ns/hub",
            &json!({"status": {"phase": phase, "currentVersion": current, "desiredVersion": desired}}),
        )
    }

    fn operator_loops(&mut self) -> &mut Self {
        self.pod(&pod("operator-0", restarted(4, 2, 0, 1))).last_words("operator-0", 1, PANIC)
    }

    /// The state and versions, then the titles of what blocks it.
    #[track_caller]
    fn upgrade(&mut self, expected: &str, blockers: &[&str]) -> &mut Self {
        let chain = Upgrade::headline(self.0.upgrades()).unwrap();
        let titles: Vec<_> = chain.blocked_by.iter().map(|id| self.0.finding(id).unwrap().title.as_str()).collect();
        assert_eq!(
            (format!("{} {}", chain.state.word(), chain.versions()).trim_end(), titles.as_slice()),
            (expected, blockers)
        );
        self
    }

    fn steps(&self) -> Vec<String> {
        fn list(steps: &[Step], depth: usize) -> Vec<String> {
            let lines = |step: &Step| {
                [
                    vec![format!("{:depth$}{} {}", "", step.object.name, step.progress.word())],
                    list(&step.children, depth + 1),
                ]
                .concat()
            };
            steps.iter().flat_map(lines).collect()
        }
        list(&self.0.upgrades()[0].steps, 0)
    }
}

const LOOP: &str = "crash loop: boom in explode";

#[test]
fn an_upgrade_progresses_completes_and_is_then_forgotten() {
    let mut cluster = Cluster::new();
    cluster.hub("Running", "2.6.3", "2.6.3").upgrade("none 2.6.3", &[]);
    cluster.csv("Installing", "InstallWaiting", "").upgrade("progressing 2.6.3 → 2.7.0", &[]);
    cluster.at(60).csv("Succeeded", "", "").hub("Updating", "2.6.3", "2.7.0").upgrade("progressing 2.6.3 → 2.7.0", &[]);
    cluster.at(600).hub("Running", "2.7.0", "2.7.0").upgrade("complete 2.6.3 → 2.7.0", &[]).expect(&[]);
    cluster.at(600 + 3601).upgrade("none 2.7.0", &[]);
}

#[test]
fn a_failed_csv_is_evidence_on_its_operators_crash_loop() {
    let mut cluster = Cluster::new();
    cluster.hub("Updating", "2.6.3", "2.7.0").csv("Failed", "InstallCheckFailed", "install timeout");
    cluster.upgrade("blocked 2.6.3 → 2.7.0", &["an operator's Deployment did not become ready in time"]);
    cluster.operator_loops().upgrade("blocked 2.6.3 → 2.7.0", &[LOOP]).expect(&[&format!("critical operator: {LOOP}")]);
    assert!(
        cluster
            .worst()
            .evidence
            .iter()
            .any(|evidence| evidence.text.ends_with("phase=Failed InstallCheckFailed: install timeout"))
    );
    assert_eq!(
        cluster.steps(),
        ["acm done", "plan done", &format!("{NEW} failed"), " operator failed", "  operator-0 failed", "hub waiting"]
    );
}

#[test]
fn a_hub_that_still_says_running_at_the_old_version_is_seen_through() {
    let mut cluster = Cluster::new();
    cluster.hub("Running", "2.6.3", "2.6.3").csv("Succeeded", "", "").upgrade("progressing 2.6.3 → 2.7.0", &[]);
    cluster.operator_loops().upgrade("blocked 2.6.3 → 2.7.0", &[LOOP]);
}

#[test]
fn only_the_step_whose_turn_it_is_gets_stuck_with_time() {
    let mut cluster = Cluster::new();
    let engine = json!({"status": {"phase": "Progressing", "currentVersion": "2.1.4", "desiredVersion": "2.2.0", "components": [
        {"name": "ocm-webhook", "kind": "Deployment", "type": "Progressing", "status": "True", "message": "is progressing"},
        {"name": "off", "type": "NotPresent", "status": "True"},
    ]}});
    cluster.hub("Updating", "2.6.3", "2.7.0").csv("Succeeded", "", "").resource(
        Kind::MultiClusterEngine,
        "engine",
        &engine,
    );
    cluster.at(19 * 60).upgrade("progressing 2.6.3 → 2.7.0", &[]);
    cluster
        .at(21 * 60)
        .upgrade("blocked 2.6.3 → 2.7.0", &["upgrade seems stuck: MultiClusterEngine has been Progressing for 21m"]);
    assert!(cluster.worst().explanation.contains("It waits for deployment multicluster-engine/ocm-webhook."));
    assert_eq!(cluster.0.findings().len(), 1);
}

#[test]
fn a_plan_that_awaits_approval_is_named_with_its_command_and_an_old_plan_is_not() {
    let mut cluster = Cluster::new();
    cluster.resource(Kind::InstallPlan, "ns/superseded", &json!({"status": {"phase": "Failed"}}));
    cluster.subscription(OLD, &json!({"status": {"state": "UpgradePending"}})).plan("RequiresApproval");
    cluster
        .upgrade("blocked 2.6.3 → 2.7.0", &["InstallPlan plan awaits approval"])
        .expect(&["warning plan: InstallPlan plan awaits approval"]);
    let command = r#"oc --context hub patch installplans.operators.coreos.com -n ns plan --type merge -p '{"spec":{"approved":true}}'"#;
    assert!(cluster.worst().remedy.as_ref().unwrap().ends_with(command), "{:?}", cluster.worst().remedy);
    assert!(cluster.worst().next.iter().all(|next| next.contains(" get ")));
}

#[test]
fn a_dead_catalog_and_the_subscription_that_it_blocks_are_one_row() {
    let mut cluster = Cluster::new();
    let failed = conditions(&[
        "ResolutionFailed=True ErrorPreventedResolution: error using catalogsource ns/catalog: unavailable",
    ]);
    cluster.resource(
        Kind::CatalogSource,
        "ns/catalog",
        &json!({"status": {"connectionState": {"lastObservedState": "TRANSIENT_FAILURE"}}}),
    );
    cluster.expect(&[]).subscription(OLD, &failed).at(400).expect(&["warning catalog: the catalog cannot be read"]);
}

#[test]
fn an_operator_that_fails_long_after_its_install_is_no_upgrade_and_a_copy_is_nothing() {
    let mut cluster = Cluster::new();
    cluster.at(90 * 86_400).csv("Failed", "ComponentUnhealthy", "gone").upgrade("none 2.7.0", &[]);
    for copy in [json!({"metadata": {"labels": {"olm.copiedFrom": "ns"}}}), json!({"status": {"reason": "Copied"}})] {
        cluster.resource(Kind::ClusterServiceVersion, "elsewhere/copy.v1", &copy);
    }
    assert_eq!((cluster.0.upgrades().len(), cluster.0.findings().len()), (1, 1));
}

#[test]
fn a_platform_upgrade_leads_down_to_the_budget_that_blocks_a_drain() {
    let mut cluster = Cluster::new();
    let history = json!([{"state": "Partial", "version": "4.15.2", "startedTime": at(0)}, {"state": "Completed", "version": "4.14.9"}]);
    let version =
        |lines| with(conditions(lines), &json!({"status": {"desired": {"version": "4.15.2"}, "history": history}}));
    let operator = |version: &str, lines| {
        with(conditions(lines), &json!({"status": {"versions": [{"name": "operator", "version": version}]}}))
    };
    let budget =
        |app: &str| json!({"spec": {"selector": {"matchLabels": {"app": app}}}, "status": {"disruptionsAllowed": 0}});
    cluster
        .resource(Kind::ClusterVersion, "version", &version(&["Progressing=True"]))
        .resource(Kind::ClusterOperator, "dns", &operator("4.15.2", &[]))
        .resource(Kind::ClusterOperator, "machine-config", &operator("4.14.9", &["Progressing=True"]))
        .resource(Kind::MachineConfigPool, "master", &conditions(&["Updating=False"]))
        .resource(Kind::MachineConfigPool, "worker", &conditions(&["Updating=True"]))
        .resource(Kind::PodDisruptionBudget, "db/quorum", &budget("db"))
        .resource(Kind::PodDisruptionBudget, "db/unrelated", &budget("web"))
        .resource(
            Kind::Resident,
            "db/db-0",
            &json!({"metadata": {"labels": {"app": "db"}}, "spec": {"nodeName": "worker"}}),
        );
    let annotations = json!({"machineconfiguration.openshift.io/state": "Working", "machineconfiguration.openshift.io/desiredConfig": "rendered-worker-9f"});
    cluster
        .node(&json!({"metadata": {"annotations": annotations}, "spec": {"unschedulable": true}}))
        .upgrade("progressing 4.14.9 → 4.15.2", &[]);
    assert_eq!(
        cluster.steps(),
        [
            "version running",
            " machine-config running",
            "  master done",
            "  worker running",
            "   worker running",
            "    quorum running",
            " dns done"
        ]
    );

    let title = "node worker is draining: PodDisruptionBudget db/quorum allows no eviction";
    cluster.at(16 * 60).upgrade("blocked 4.14.9 → 4.15.2", &[title]);
    cluster
        .resource(
            Kind::MachineConfigPool,
            "worker",
            &conditions(&["Updating=True", "NodeDegraded=True : failed to drain node"]),
        )
        .resource(
            Kind::ClusterVersion,
            "version",
            &version(&["Progressing=True", "Failing=True X: Cluster operator machine-config is degraded"]),
        );
    cluster.expect(&[&format!("warning worker: {title}")]);
}

#[test]
fn conditions_have_their_signatures() {
    for (kind, condition, signature) in [
        (
            Kind::ManagedCluster,
            "ManagedClusterConditionAvailable=False X: The kube-apiserver is not ok, status code: 500",
            "cluster-apiserver-not-ok",
        ),
        (Kind::ManagedCluster, "ManagedClusterConditionClockSynced=False", "cluster-clock-skew"),
        (
            Kind::ManagedCluster,
            "ManagedClusterImportSucceeded=False ManagedClusterImportFailed: AutoImportSecretInvalid",
            "auto-import-failed",
        ),
        (Kind::ManagedCluster, "Deleting=False ResourceRemaining", "detach-blocked"),
        (
            Kind::Klusterlet,
            "HubConnectionDegraded=True BootstrapSecretError,HubKubeConfigSecretMissing",
            "klusterlet-bootstrap-secret",
        ),
        (
            Kind::Klusterlet,
            "HubConnectionDegraded=True BootstrapSecretFunctional,HubKubeConfigSecretMissing",
            "klusterlet-csr-pending",
        ),
        (
            Kind::Klusterlet,
            "HubConnectionDegraded=True BootstrapSecretFunctional,HubKubeConfigUnauthorized",
            "klusterlet-hub-credentials",
        ),
        (
            Kind::ManagedCluster,
            "ClusterCertificateRotated=False X: Stop creating csr since there are too many csr created",
            "klusterlet-too-many-csrs",
        ),
        (Kind::ManagedClusterAddOn, "Available=False ManagedClusterAddOnLeaseUpdateStopped", "addon-unavailable"),
        (Kind::ManifestWork, "Applied=False AppliedManifestWorkFailed", "manifestwork-apply-failed"),
        (
            Kind::MultiClusterHub,
            "Progressing=False RequirementsNotMet: OCP version requirement not met",
            "mch-openshift-too-old",
        ),
        (Kind::MultiClusterHub, "ComponentFailure=False X: failed to create resource", "component-refused"),
        (Kind::MultiClusterHub, "Progressing=False MCHPaused: Multiclusterhub is paused", "mch-paused"),
        (Kind::MultiClusterEngine, "Progressing=False X: Could not find imagePullSecret a", "mce-pull-secret-missing"),
        (Kind::ClusterGroupUpgrade, "Succeeded=False TimedOut", "talm-remediation-failed"),
        (
            Kind::Subscription,
            "ResolutionFailed=True X: clusterserviceversion a exists and is not referenced by a subscription",
            "olm-orphaned-csv",
        ),
        (Kind::Subscription, "ResolutionFailed=True X: no operators found in package a", "olm-package-not-found"),
        (Kind::Subscription, "BundleUnpackFailed=True X: bundle unpacking failed", "olm-bundle-unpack-failed"),
        (Kind::Subscription, "InstallPlanFailed=True X: risk of data loss updating a", "olm-crd-upgrade-unsafe"),
        (Kind::ClusterServiceVersion, "phase=Pending X: operator is not upgradeable: busy", "olm-not-upgradeable"),
        (
            Kind::ClusterServiceVersion,
            "phase=Pending X: one or more requirements couldn't be found",
            "olm-requirements-not-met",
        ),
        (
            Kind::ClusterServiceVersion,
            "phase=Failed X: csv created in namespace with multiple operatorgroups",
            "olm-operator-group",
        ),
        (Kind::ClusterExtension, "Progressing=True Retrying: no bundles found for package a", "olm-v1-no-bundle"),
        (Kind::ClusterVersion, "Failing=True X: Cluster operator dns is degraded", "cluster-operator-blocks-update"),
        (Kind::ClusterVersion, "ReleaseAccepted=False X: Retrieving payload failed", "release-not-accepted"),
        (Kind::ClusterVersion, "RetrievedUpdates=False RemoteFailed", "updates-not-retrieved"),
        (Kind::ClusterOperator, "Upgradeable=False IncompatibleOperatorsInstalled", "operator-caps-openshift"),
        (Kind::BackupSchedule, "phase=BackupCollision", "backup-collision"),
        (Kind::ClusterDeployment, "ProvisionStopped=True InstallAttemptsLimitReached", "hive-install-attempts"),
        (Kind::AgentClusterInstall, "RequirementsMet=False UnapprovedAgents", "assisted-install-blocked"),
    ] {
        let mut cluster = Cluster::new();
        cluster.resource(kind, if kind.is_namespaced() { "ns/it" } else { "it" }, &conditions(&[condition]));
        let found: Vec<_> =
            cluster.0.findings().iter().map(|finding| finding.signatures.first().map(|id| &**id)).collect();
        assert_eq!(found, [Some(signature)], "{condition}");
    }
}

#[test]
fn an_event_about_the_other_kind_of_subscription_is_not_about_olms() {
    let json = json!({"metadata": {"name": "e"}, "involvedObject": {"apiVersion": "apps.open-cluster-management.io/v1", "kind": "Subscription", "name": "acm", "namespace": "ns"}});
    let event = crate::source::decode::event(&"hub".into(), &json.to_string()).unwrap();
    let mut cluster = Cluster::new();
    assert!(cluster.subscription(NEW, &json!({})).0.resource(&event.about.object).is_none());
}

#[test]
fn a_failed_step_outside_the_chosen_namespaces_still_blocks() {
    let elsewhere =
        Scope { cluster: "hub".into(), namespaces: Some(["other".into()].into()), narrowed: true, ..Scope::default() };
    let mut cluster = Cluster::new();
    cluster.observe(Observation::Scope(elsewhere)).hub("Running", "2.6.3", "2.6.3").csv(
        "Failed",
        "InstallCheckFailed",
        "",
    );
    cluster.upgrade("blocked 2.6.3 → 2.7.0", &[]).expect(&[]);
}
