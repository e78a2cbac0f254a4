//! The demo's other objects: an upgrade that stalls on its operator, that operator's webhook, and a fleet that loses a
//! few clusters.

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::workloads::{ENGINE, HUB, OPERATOR};
use crate::{
    kinds::{acm, admission, olm, openshift},
    model::{Kind, Time},
};

const OLD: &str = "advanced-cluster-management.v2.6.3";
const NEW: &str = "advanced-cluster-management.v2.7.0";
const CLUSTERS: usize = 240;
const LONG_AGO: i64 = -40 * 86_400;

/// The objects that are created or changed in this second.
pub fn changes(start: Time, second: i64) -> Vec<(Kind, Value)> {
    let builder = ResourceBuilder { start, second };
    let lost = 96..102;
    match second {
        0 => {
            let fleet = (0..CLUSTERS).flat_map(|index| builder.cluster(index, true)).collect();
            [builder.before_upgrade(), builder.webhook(), fleet].concat()
        }
        1 => vec![builder.subscription("UpgradePending", OLD, NEW), builder.plan("Installing")],
        4 => vec![
            builder.plan("Complete"),
            builder.subscription("AtLatestKnown", NEW, NEW),
            builder.csv(OLD, "Replacing", "BeingReplaced", "being replaced by a newer CSV"),
            builder.csv(
                NEW,
                "Installing",
                "InstallWaiting",
                "waiting for deployment multiclusterhub-operator to become ready",
            ),
        ],
        24 => (0..CLUSTERS).step_by(20).map(|index| builder.view(index)).collect(),
        35 => vec![builder.csv(NEW, "Failed", "InstallCheckFailed", "install timeout")],
        60 => lost.flat_map(|index| builder.cluster(index, false)).collect(),
        _ => Vec::new(),
    }
}

struct ResourceBuilder {
    start: Time,
    second: i64,
}

impl ResourceBuilder {
    fn at(&self, second: i64) -> Time {
        Time::from_timestamp(self.start.timestamp(), 0).unwrap_or(self.start) + TimeDelta::seconds(second)
    }

    /// The objects of the first second are dated long ago, so that they do not look like changes.
    fn now(&self) -> Time {
        self.at(if self.second == 0 { LONG_AGO } else { self.second })
    }

    fn object(&self, kind: Kind, namespace: &str, name: &str, created: i64, mut body: Value) -> (Kind, Value) {
        body["metadata"] = json!({"name": name, "namespace": namespace, "creationTimestamp": self.at(created)});
        (kind, body)
    }

    fn condition(&self, kind: &str, status: &str, reason: &str, message: &str) -> Value {
        json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": self.now()})
    }

    fn before_upgrade(&self) -> Vec<(Kind, Value)> {
        let ready = self.condition("Available", "True", "MinimumReplicasAvailable", "");
        let hub = json!({"phase": "Running", "currentVersion": "2.6.3", "desiredVersion": "2.6.3", "components": {"grc-policy-propagator": ready, "search-api": ready}});
        let engine = json!({"phase": "Available", "currentVersion": "2.1.4", "desiredVersion": "2.1.4"});
        let version = json!({"desired": {"version": "4.11.20"}, "history": [{"version": "4.11.20", "state": "Completed", "completionTime": self.now()}]});
        vec![
            self.object(
                olm::CATALOG_SOURCE,
                "openshift-marketplace",
                "redhat-operators",
                LONG_AGO,
                json!({"status": {"connectionState": {"lastObservedState": "READY"}}}),
            ),
            self.subscription("AtLatestKnown", OLD, OLD),
            self.csv(OLD, "Succeeded", "InstallSucceeded", ""),
            self.object(acm::HUB, HUB, "multiclusterhub", LONG_AGO, json!({"status": hub})),
            self.object(
                acm::ENGINE,
                "",
                "multiclusterengine",
                LONG_AGO,
                json!({"spec": {"targetNamespace": ENGINE}, "status": engine}),
            ),
            self.object(openshift::CLUSTER_VERSION, "", "version", LONG_AGO, json!({"status": version})),
        ]
    }

    fn webhook(&self) -> Vec<(Kind, Value)> {
        let name = format!("{OPERATOR}-webhook");
        let service = json!({"spec": {"selector": {"app": OPERATOR}, "ports": [{"port": 443, "targetPort": 9443, "protocol": "TCP"}], "type": "ClusterIP", "clusterIP": "172.30.84.17"}});
        let configuration = json!({"webhooks": [{
            "name": "multiclusterhub.validating-webhook.open-cluster-management.io", "failurePolicy": "Fail",
            "clientConfig": {"service": {"namespace": HUB, "name": name}},
        }]});
        vec![
            self.object(Kind::SERVICE, HUB, &name, LONG_AGO, service),
            self.object(admission::VALIDATING_WEBHOOKS, "", &name, LONG_AGO, configuration),
        ]
    }

    fn subscription(&self, state: &str, installed: &str, wanted: &str) -> (Kind, Value) {
        let spec = json!({"name": "advanced-cluster-management", "source": "redhat-operators", "sourceNamespace": "openshift-marketplace"});
        let status = json!({"state": state, "installedCSV": installed, "currentCSV": wanted, "lastUpdated": self.now(), "installPlanRef": {"name": "install-k85n7"}});
        self.object(
            olm::SUBSCRIPTION,
            HUB,
            "acm-operator-subscription",
            LONG_AGO,
            json!({"spec": spec, "status": status}),
        )
    }

    fn plan(&self, phase: &str) -> (Kind, Value) {
        let conditions =
            if phase == "Complete" { vec![self.condition("Installed", "True", "", "")] } else { Vec::new() };
        self.object(olm::INSTALL_PLAN, HUB, "install-k85n7", 1, json!({"spec": {"clusterServiceVersionNames": [NEW]}, "status": {"phase": phase, "conditions": conditions}}))
    }

    fn csv(&self, name: &str, phase: &str, reason: &str, message: &str) -> (Kind, Value) {
        let (version, replaces, created) =
            if name == NEW { ("2.7.0", Some(OLD), 4) } else { ("2.6.3", None, LONG_AGO) };
        let spec = json!({"version": version, "replaces": replaces, "install": {"spec": {"deployments": [{"name": OPERATOR}]}}});
        let status = json!({"phase": phase, "reason": reason, "message": message, "lastTransitionTime": self.now()});
        self.object(olm::CSV, HUB, name, created, json!({"spec": spec, "status": status}))
    }

    fn cluster(&self, index: usize, is_up: bool) -> Vec<(Kind, Value)> {
        let name = format!("vm{index:05}");
        let available = |kind| {
            if is_up {
                self.condition(kind, "True", "Available", "")
            } else {
                self.condition(
                    kind,
                    "Unknown",
                    "ManagedClusterLeaseUpdateStopped",
                    "Registration agent stopped updating its lease.",
                )
            }
        };
        let claim = json!({"name": "version.openshift.io", "value": if index < 180 { "4.11.20" } else { "4.10.47" }});
        let status = json!({"conditions": [available("ManagedClusterConditionAvailable")], "clusterClaims": [claim]});
        let add_on = |add_on| {
            self.object(
                acm::ADD_ON,
                &name,
                add_on,
                LONG_AGO,
                json!({"status": {"conditions": [available("Available")]}}),
            )
        };
        vec![
            self.object(acm::MANAGED_CLUSTER, "", &name, LONG_AGO, json!({"status": status})),
            add_on("work-manager"),
            add_on("config-policy-controller"),
        ]
    }

    fn view(&self, index: usize) -> (Kind, Value) {
        let failure = self.condition(
            "Processing",
            "False",
            "ResourceTypeInvalid",
            "the server doesn't have a resource type \"Subscription\"",
        );
        self.object(
            acm::VIEW,
            &format!("vm{index:05}"),
            "subscription-status",
            self.second,
            json!({"status": {"conditions": [failure]}}),
        )
    }
}
