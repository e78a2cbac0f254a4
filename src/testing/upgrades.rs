//! Stages upgrades of a hub and of OpenShift, and checks what is said of them.

use std::fmt::Write;

use expect_test::Expect;

use super::*;
use crate::{
    diagnosis::{Outcome, Step, Upgrade},
    kinds::{olm, openshift},
};

pub const OLD_CSV: &str = "advanced-cluster-management.v2.6.3";
pub const NEW_CSV: &str = "advanced-cluster-management.v2.7.0";
/// The title of what `operator_loops` stages.
pub const LOOP: &str = "crash loop: boom in explode";

/// Staging an upgrade.
impl Cluster {
    pub fn subscription(&mut self, installed: &str, patch: &Value) -> &mut Self {
        let spec = json!({"name": "advanced-cluster-management", "source": "catalog"});
        let status = json!({"installedCSV": installed, "currentCSV": NEW_CSV, "installPlanRef": {"name": "plan"}});
        self.resource(&olm::SUBSCRIPTION, "ns/acm", &with(json!({"spec": spec, "status": status}), patch))
    }

    pub fn csv(&mut self, phase: &str, reason: &str, message: &str) -> &mut Self {
        let spec = json!({"version": "2.7.0", "replaces": OLD_CSV, "install": {"spec": {"deployments": [{"name": "operator"}]}}});
        let csv = json!({"spec": spec, "status": {"phase": phase, "reason": reason, "message": message}});
        self.subscription(NEW_CSV, &json!({})).plan("Complete").resource(&olm::CSV, &format!("ns/{NEW_CSV}"), &csv)
    }

    pub fn plan(&mut self, phase: &str) -> &mut Self {
        self.resource(&olm::INSTALL_PLAN, "ns/plan", &json!({"status": {"phase": phase}}))
    }

    pub fn hub(&mut self, phase: &str, current: &str, desired: &str) -> &mut Self {
        self.resource(
            &acm::HUB,
            "ns/hub",
            &json!({"status": {"phase": phase, "currentVersion": current, "desiredVersion": desired}}),
        )
    }

    pub fn operator_loops(&mut self) -> &mut Self {
        self.pod(&pod("operator-0", restarted(4, 2, 0, 1))).last_words("operator-0", 1, PANIC)
    }

    /// The state and versions, then the titles of what blocks it.
    #[track_caller]
    pub fn upgrade(&mut self, expected: &str, blockers: &[&str]) -> &mut Self {
        let upgrade = Upgrade::headline(&self.0.diagnosis().upgrades).unwrap();
        let titles: Vec<_> =
            upgrade.blocked_by.iter().map(|id| self.0.diagnosis().finding(id).unwrap().title.as_str()).collect();
        assert_eq!(
            (format!("{} {}", upgrade.state.word(), upgrade.versions()).trim_end(), titles.as_slice()),
            (expected, blockers)
        );
        self
    }

    pub fn steps(&self) -> Vec<String> {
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
        list(&self.0.diagnosis().upgrades[0].steps, 0)
    }
}

/// Conditions as for [`conditions`], that last changed at this second.
pub fn conditions_since(second: i64, lines: &[&str]) -> Value {
    let mut body = conditions(lines);
    for condition in body["status"]["conditions"].as_array_mut().unwrap() {
        condition["lastTransitionTime"] = json!(at(second));
    }
    body
}

/// A node of this pool, whose daemon is in this state between the configs `current` and `desired`.
pub fn machine(name: &str, pool: &str, [state, current, desired]: [&str; 3], reason: &str) -> Value {
    let key = |name: &str| format!("machineconfiguration.openshift.io/{name}");
    let config = |name: &str| format!("rendered-{pool}-{name}");
    let annotations = json!({key("state"): state, key("currentConfig"): config(current), key("desiredConfig"): config(desired), key("reason"): reason});
    let labels = json!({format!("node-role.kubernetes.io/{pool}"): ""});
    json!({"metadata": {"name": name, "labels": labels, "annotations": annotations}, "spec": {"unschedulable": current != desired}})
}

/// Staging OpenShift's update from 4.16.9 to 4.17.5, which begins at second 0.
impl Cluster {
    pub fn openshift(&mut self, ended: Option<i64>, patch: &Value) -> &mut Self {
        let state = if ended.is_some() { "Completed" } else { "Partial" };
        let latest =
            json!({"state": state, "version": "4.17.5", "startedTime": at(0), "completionTime": ended.map(at)});
        let history = json!([latest, {"state": "Completed", "version": "4.16.9"}]);
        let version = json!({"status": {"desired": {"version": "4.17.5"}, "history": history}});
        self.resource(&openshift::CLUSTER_VERSION, "version", &with(version, patch))
    }

    pub fn cluster_operator(&mut self, name: &str, version: &str, patch: &Value) -> &mut Self {
        let operator = json!({"status": {"versions": [{"name": "operator", "version": version}]}});
        self.resource(&openshift::CLUSTER_OPERATOR, name, &with(operator, patch))
    }

    /// Its nodes are to run the config "new".
    pub fn pool(&mut self, name: &str, updated: u32, total: u32, patch: &Value) -> &mut Self {
        let selector = json!({"matchLabels": {format!("node-role.kubernetes.io/{name}"): ""}});
        let spec = json!({"nodeSelector": selector, "configuration": {"name": format!("rendered-{name}-new")}});
        let status =
            if updated < total { ["Updated=False", "Updating=True"] } else { ["Updated=True", "Updating=False"] };
        let pool = with(
            conditions(&status),
            &json!({"spec": spec, "status": {"machineCount": total, "updatedMachineCount": updated}}),
        );
        self.resource(&openshift::MACHINE_CONFIG_POOL, name, &with(pool, patch))
    }

    /// The upgrade's status, and then a line for each of its parts.
    #[track_caller]
    #[expect(clippy::needless_pass_by_value, reason = "`expect!` gives a value")]
    pub fn has_come(&mut self, expected: Expect) -> &mut Self {
        let upgrade = &self.0.diagnosis().upgrades[0];
        let mut text = format!("{}\n", upgrade.status());
        for part in &upgrade.parts {
            writeln!(text, "{}", format!("{} {} {}", part.name, part.count(), part.remarks()).trim_end()).unwrap();
        }
        expected.assert_eq(&text);
        self
    }

    /// The titles of the loud hazards that this check finds, or else its outcome with no details.
    #[track_caller]
    pub fn preflight(&mut self, check: &str, expected: &[&str]) -> &mut Self {
        self.0.set_preflight(true);
        self.0.diagnose();
        let preflight = self.0.diagnosis().preflight.as_ref().unwrap();
        let result = preflight.results.iter().find(|result| result.id.0 == format!("preflight-{check}")).unwrap();
        let hazards = preflight.hazards.iter().filter(|hazard| hazard.rule == result.id && hazard.severity.is_loud());
        let found: Vec<_> = match result.outcome {
            Outcome::Failed => hazards.map(|hazard| hazard.title.as_str()).collect(),
            outcome => vec![outcome.word()],
        };
        assert_eq!(found, expected);
        assert!(preflight.hazards.iter().all(|hazard| hazard.remedy.as_ref().is_some_and(|remedy| !remedy.is_empty())));
        self
    }
}
