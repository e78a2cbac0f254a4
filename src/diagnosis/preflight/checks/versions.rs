//! What will not work on the next minor version: operators that say so, and callers of APIs that it drops.

use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::{RuleId, Severity, Source, extend_unique},
        preflight::inspection::{Check, Inspection},
    },
    kinds::{
        olm,
        openshift::{API_REQUEST_COUNT, CLUSTER_VERSION},
    },
    model::{
        Resource,
        api::{ApiUsage, Bundle, Caller},
    },
    text,
};

pub static MAXIMUM_VERSIONS: Check = Check {
    id: RuleId("preflight-max-version"),
    name: "operator versions",
    summary: "A CSV whose `olm.maxOpenShiftVersion` is below the next minor version",
    passed: "none forbids the next OpenShift",
    skipped: "no OpenShift with OLM was seen",
    run: maximum_versions,
};

pub static REMOVED_APIS: Check = Check {
    id: RuleId("preflight-removed-api"),
    name: "removed APIs",
    summary: "An API that the next minor version removes, with those who called it in the last 24 h. One that a later version removes is info",
    passed: "none that is due for removal is called",
    skipped: "only OpenShift counts their callers",
    run: removed_apis,
};

/// OpenShift 4.y has Kubernetes 1.(y + 13).
const KUBERNETES_AHEAD: u32 = 13;
/// The programs of the control plane that call every API that is served, and stop when it is gone.
const CALL_EVERYTHING: [&str; 3] = ["cluster-policy-controller", "kube-apiserver", "kube-controller-manager"];
const THEIR_ACCOUNTS: [&str; 2] = [
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:serviceaccount:kube-system:namespace-controller",
];

/// They are known by their user agent too, since some releases run them as `system:admin`.
fn calls_everything(Caller { user, agent, .. }: &Caller) -> bool {
    let names = [agent.split('/').next(), user.strip_prefix("system:")];
    names.iter().flatten().any(|name| CALL_EVERYTHING.contains(name)) || THEIR_ACCOUNTS.contains(&&**user)
}

/// The major and the minor number of `v1.29.3+abc`.
fn minor_version(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.trim_start_matches('v').split(['.', '-', '+']).map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}

fn openshift_version(version: &Resource) -> Option<(u32, u32)> {
    minor_version(version.desired.as_ref().or(version.current.as_ref())?)
}

fn maximum_versions(inspection: &mut Inspection<'_>) {
    let Some((major, minor)) = inspection.need(&CLUSTER_VERSION).into_iter().find_map(openshift_version) else {
        return;
    };
    for csv in inspection.all(&olm::CSV) {
        let Some(Bundle { max_openshift }) = csv.body() else { continue };
        if minor_version(max_openshift).is_some_and(|maximum| maximum <= (major, minor)) {
            let next = minor.saturating_add(1);
            let why =
                format!("Its olm.maxOpenShiftVersion is {max_openshift}, so OLM refuses the update to {major}.{next}.");
            let remedy = "Upgrade that operator first, perhaps by changing its Subscription's channel.";
            inspection.hazard(&csv.id, "", &why, remedy).title =
                format!("CSV {} has the maximum OpenShift version {max_openshift}", csv.id.name);
        }
    }
}

/// The minor version of the Kubernetes that runs.
fn kubernetes_minor(cluster: &ClusterContext<'_>) -> Option<u32> {
    let kubelets = cluster.state.nodes.values().filter_map(|history| minor_version(&history.node.software.kubelet));
    let openshift = cluster.held(&CLUSTER_VERSION, "").filter_map(openshift_version).filter(|(major, _)| *major == 4);
    kubelets.map(|(_, minor)| minor).chain(openshift.map(|(_, minor)| minor.saturating_add(KUBERNETES_AHEAD))).max()
}

fn removed_apis(inspection: &mut Inspection<'_>) {
    let running = kubernetes_minor(inspection.cluster);
    for api in inspection.all(&API_REQUEST_COUNT) {
        let Some(ApiUsage { removed_in, requests, callers: all }) = api.body() else { continue };
        let callers: Vec<_> = all.iter().filter(|caller| caller.requests > 0 && !calls_everything(caller)).collect();
        if callers.is_empty() && (*requests == 0 || !all.is_empty()) {
            continue;
        }
        let mut users = Vec::new();
        extend_unique(&mut users, callers.iter().map(|caller| &*caller.user));
        let who = if users.is_empty() { "a client that it does not name".to_owned() } else { text::listed(&users) };
        let why = format!("In the last 24 hours it was called by {who}. Kubernetes {removed_in} does not serve it.");
        let finding =
            inspection.hazard(&api.id, "", &why, "Upgrade those clients, or move them to the API's newer version.");
        let who = who.replace("system:serviceaccount:", "");
        finding.title = format!("{} is removed in {removed_in}, and still called by {who}", api.id.name);
        let is_later = minor_version(removed_in)
            .zip(running)
            .is_some_and(|((_, removed), running)| removed.saturating_sub(running) > 1);
        finding.severity = Severity::warning_if(!is_later);
        finding.count = (*requests).max(1);
        for caller in callers {
            finding.quote(
                Source::Status,
                None,
                format!("{} requests by {} ({})", caller.requests, caller.user, caller.agent),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        kinds::{olm, openshift::API_REQUEST_COUNT},
        testing::*,
    };

    #[test]
    fn a_maximum_version_must_allow_the_next_minor_one() {
        let capped = |version| format!("CSV etcd.v1 has the maximum OpenShift version {version}");
        for (key, properties, expected) in [
            ("olm.properties", r#"[{"type": "olm.maxOpenShiftVersion", "value": "4.17"}]"#, capped("4.17")),
            ("olm.properties", r#"[{"value": 4.10, "type": "olm.maxOpenShiftVersion"}]"#, capped("4.10")),
            ("olm.properties", r#"[{"type": "olm.maxOpenShiftVersion", "value": 4.20}]"#, "passed".to_owned()),
            (
                "operatorframework.io/properties",
                r#"{"properties":[{"type":"olm.package","value":{"version":"4.30.0"}},{"type":"olm.maxOpenShiftVersion","value":"4.9"}]}"#,
                capped("4.9"),
            ),
        ] {
            let csv = json!({"metadata": {"annotations": {key: properties}}});
            let mut cluster = Cluster::fully_read();
            cluster
                .openshift(Some(0), &json!({}))
                .resource(&olm::CSV, "ns/etcd.v1", &csv)
                .preflight("max-version", &[&expected]);
        }
    }

    #[test]
    fn a_removed_api_names_its_callers_but_not_the_control_plane() {
        let caller = |user: &str, agent: &str| json!({"username": user, "userAgent": agent, "requestCount": 2});
        let sweepers = [
            caller("system:admin", "kube-controller-manager/v1.30"),
            caller("system:serviceaccount:kube-system:namespace-controller", ""),
        ];
        let helm = [sweepers[0].clone(), caller("system:serviceaccount:ci:helm", "helm/v3")];
        for (removed_in, callers, expected) in [
            ("1.31", &helm, "widgets.v1beta1.example.com is removed in 1.31, and still called by ci:helm"),
            ("1.31", &sweepers, "passed"),
            ("1.32", &helm, "passed"),
            ("", &helm, "passed"),
        ] {
            let status = json!({"removedInRelease": removed_in, "requestCount": 4, "last24h": [{"byNode": [{"byUser": callers}]}]});
            let mut cluster = Cluster::fully_read();
            cluster.openshift(Some(0), &json!({})).resource(
                &API_REQUEST_COUNT,
                "widgets.v1beta1.example.com",
                &json!({"status": status}),
            );
            cluster.preflight("removed-api", &[expected]);
        }
    }
}
