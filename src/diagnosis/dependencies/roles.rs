//! What a symptom needs of the cluster itself: DNS, etcd, the API server, the network plugin, kube-proxy and its node.

use chrono::TimeDelta;

use crate::{
    analysis::call::CallFailure,
    diagnosis::{
        context::{Clue, Component, Serving, SymptomContext},
        finding::{Certainty, Dependency, Facts, Finding, Need, Severity},
    },
    model::{Kind, Name},
    time,
};

/// Namespaces and names.
const DNS_SERVICES: [(&str, &str); 4] = [
    ("openshift-dns", "dns-default"),
    ("kube-system", "kube-dns"),
    ("kube-system", "coredns"),
    ("kube-system", "rke2-coredns-rke2-coredns"),
];
/// Parts of the names of `DaemonSet`s.
const NETWORK_PLUGINS: [&str; 12] = [
    "ovnkube-node",
    "sdn",
    "multus",
    "calico-node",
    "cilium",
    "flannel",
    "canal",
    "aws-node",
    "weave-net",
    "antrea-agent",
    "kindnet",
    "cni",
];
const SERVICE_PROXIES: [&str; 4] = ["kube-proxy", "ovnkube-node", "cilium", "kube-router"];
const USES_DNS: &str = "it looks names up in the cluster's DNS";
const WAITS_FOR_ETCD: &str = "its leases and other requests wait for etcd";
const FEWEST_SLOW_REQUESTS: u64 = 10;
/// No common leader lease outlasts this once it cannot be renewed.
const LEASE_TIME: TimeDelta = TimeDelta::minutes(3);

pub fn find(symptom: &SymptomContext<'_>) -> Vec<Clue> {
    let finders = [dns, control_plane, network_plugin, service_proxy, node_pressure];
    finders
        .iter()
        .flat_map(|find| find(symptom))
        .map(Clue::Needs)
        .chain(slow_etcd(symptom))
        .chain(upstream_dns(symptom))
        .collect()
}

fn dns(symptom: &SymptomContext<'_>) -> Vec<Dependency> {
    let cluster = symptom.cluster;
    // The node pulls images, and it has a resolver of its own.
    let is_from_pod = symptom.pod.is_some() && !matches!(symptom.finding.facts, Facts::ImagePull);
    let is_unanswered = symptom.calls.iter().any(|call| match call.failure {
        CallFailure::Resolver => call.services.is_empty(),
        CallFailure::NoSuchHost => call.services.iter().any(|(_, service)| cluster.look_up(service).found().is_some()),
        _ => false,
    });
    if !is_from_pod || !is_unanswered {
        return Vec::new();
    }
    let services = DNS_SERVICES
        .iter()
        .filter_map(|(namespace, name)| cluster.look_up(&cluster.id(Kind::SERVICE, namespace, name)).found());
    services.map(|service| Dependency::likely(&service.id, USES_DNS)).collect()
}

/// The cluster's DNS passes on the names that are not its own.
fn upstream_dns(symptom: &SymptomContext<'_>) -> Option<Clue> {
    if !symptom.calls.iter().any(|call| call.failure == CallFailure::Resolver && call.services.is_empty()) {
        return None;
    }
    let cause = symptom.all.iter().find(|other| other.has_signature("dns-upstream") && other.severity.is_loud())?;
    (cause.root != symptom.finding.root).then(|| Clue::fault(cause.clone(), Certainty::Likely, USES_DNS))
}

fn control_plane(symptom: &SymptomContext<'_>) -> Vec<Dependency> {
    let mut found = Vec::new();
    if reports(symptom, &["apiserver-unreachable", "leader-election-lost"]) {
        found.extend(Component::ApiServer.dependencies(symptom.cluster, "it needs the API server"));
    }
    if waits_for_etcd(symptom) {
        let members = Component::Etcd.dependencies(symptom.cluster, WAITS_FOR_ETCD);
        found.extend(members.into_iter().map(|member| member.needing(Need::Working)));
    }
    found
}

/// A disk that stalls every few minutes is too rarely slow for a warning of its own, and each stall still costs leases.
fn slow_etcd(symptom: &SymptomContext<'_>) -> Option<Clue> {
    if !waits_for_etcd(symptom) {
        return None;
    }
    let time = symptom.finding.last_seen;
    let slow = symptom.all.iter().find(|other| {
        let is_then =
            !time::is_apart(time, other.first_seen, LEASE_TIME) && !time::is_apart(other.last_seen, time, LEASE_TIME);
        other.has_signature("etcd-slow") && other.count >= FEWEST_SLOW_REQUESTS && is_then
    })?;
    let is_usual = symptom.cluster.installation_at(time, "").is_some();
    let severity = slow.severity.max(Severity::warning_if(!slow.is_recovered() && !is_usual));
    Some(Clue::fault(Finding { severity, ..slow.clone() }, Certainty::Likely, WAITS_FOR_ETCD))
}

fn waits_for_etcd(symptom: &SymptomContext<'_>) -> bool {
    let timed_out = symptom.calls.iter().any(|call| call.failure == CallFailure::Timeout);
    timed_out && reports(symptom, &["apiserver-unreachable"])
        || reports(symptom, &["etcd-timeout", "etcd-no-space", "leader-election-lost"])
}

/// Whether something other than etcd has exited, or is loud, with one of these signatures.
fn reports(SymptomContext { finding, .. }: &SymptomContext<'_>, signatures: &[&str]) -> bool {
    let is_etcd = finding.object().name.starts_with(Component::Etcd.name());
    (finding.severity.is_loud() || finding.exit.is_some())
        && !is_etcd
        && signatures.iter().any(|id| finding.has_signature(id))
}

fn network_plugin(symptom: &SymptomContext<'_>) -> Vec<Dependency> {
    let lower = symptom.text.to_lowercase();
    let is_about_plugin =
        ["setup network for sandbox", "pod network sandbox", "networkpluginnotready", "networkunavailable"];
    if !is_about_plugin.iter().any(|phrase| lower.contains(phrase)) {
        return Vec::new();
    }
    let object = symptom.finding.object();
    let node =
        if object.kind == Kind::NODE { Some(&object.name) } else { symptom.pod.and_then(|pod| pod.node.as_ref()) };
    node.map(|node| daemons(symptom, &NETWORK_PLUGINS, node, "the network plugin")).unwrap_or_default()
}

/// A Service that has ready pods, and still cannot be reached.
fn service_proxy(symptom: &SymptomContext<'_>) -> Vec<Dependency> {
    let cluster = symptom.cluster;
    let Some(node) = symptom.pod.and_then(|pod| pod.node.as_ref()) else { return Vec::new() };
    let called = symptom.calls.iter().filter(|call| call.is_unanswered()).flat_map(|call| &call.services);
    let mut services = called.filter_map(|(_, service)| cluster.look_up(service).found());
    // The Service of the API server has no pods. Its own port is 6443, and the Service's is 443.
    let calls_api_service = reports(symptom, &["apiserver-unreachable"])
        && symptom.calls.iter().flat_map(|call| &call.addresses).any(|address| address.port == Some("443"));
    if calls_api_service || services.any(|service| !Serving::of(cluster, service, true).is_broken()) {
        daemons(symptom, &SERVICE_PROXIES, node, "what routes Services")
    } else {
        Vec::new()
    }
}

fn daemons(symptom: &SymptomContext<'_>, names: &[&str], node: &Name, role: &str) -> Vec<Dependency> {
    let sets = symptom.cluster.state.resources.all(&Kind::DAEMON_SET).filter(|set| {
        let has_role = names.iter().any(|name| format!("-{}-", set.id.name).contains(&format!("-{name}-")));
        has_role && set.id.by_name() != symptom.finding.root
    });
    sets.map(|set| {
        Dependency::likely(&set.id, format!("that is {role} on node {node}")).needing(Need::RunningOn(node.clone()))
    })
    .collect()
}

fn node_pressure(symptom: &SymptomContext<'_>) -> Vec<Dependency> {
    let SymptomContext { cluster, finding, text, .. } = *symptom;
    let Some(history) = symptom.pod.and_then(|pod| cluster.state.node(pod.node.as_ref()?).found()) else {
        return Vec::new();
    };
    let is_evicted = matches!(finding.facts, Facts::Evicted) && text.contains("The node ");
    let is_disk_full = text.contains("no space left on device") && !matches!(finding.facts, Facts::Crash { .. });
    if history.node.problems.iter().any(|problem| is_evicted || is_disk_full && problem.kind == "DiskPressure") {
        vec![Dependency::likely(&history.node.id, format!("its pod is on node {}", history.node.id.name))]
    } else {
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_lost_lease_leads_to_an_etcd_that_kept_stalling_then() {
        let stalling_until = |end: i64| {
            let mut cluster = Cluster::fully_read();
            cluster.pod(&server("etcd"));
            for stall in (0..12).rev() {
                let line = r#"{"level":"warn","msg":"slow fdatasync","took":"2.5s"}"#;
                cluster.log("etcd-0", "run", end - 120 * stall, line);
            }
            cluster.dies("web", "leader election lost");
            cluster
        };
        stalling_until(880).shows(expect![[r#"
            StatefulSet/etcd: etcd is slow: its requests or disk writes take seconds
              StatefulSet/web (likely): crash loop: leader election lost
        "#]]);
        stalling_until(400).shows(expect![[r#"
            StatefulSet/web: crash loop: leader election lost
        "#]]);
    }

    #[test]
    fn a_resolver_that_does_not_answer_leads_to_the_clusters_dns() {
        let template = json!({"metadata": {"labels": {"k8s-app": "dns"}}});
        let mut cluster = Cluster::fully_read();
        cluster.resource(&Kind::SERVICE, "kube-system/kube-dns", &json!({"spec": {"selector": {"k8s-app": "dns"}}}));
        cluster.resource(
            &Kind::DEPLOYMENT,
            "kube-system/coredns",
            &json!({"spec": {"replicas": 0, "template": template}}),
        );
        cluster.dies(
            "web",
            "dial tcp: lookup example.com on 10.96.0.10:53: read udp 10.1.0.4:41234->10.96.0.10:53: i/o timeout",
        );
        cluster.dies("typo", "dial tcp: lookup exmaple.com on 10.96.0.10:53: no such host").shows(expect![[r#"
            Deployment/coredns: Deployment is scaled to zero
              Service/kube-dns (certain): Service has no ready endpoints
                StatefulSet/web (likely): crash loop: DNS lookup of example.com fails
            StatefulSet/typo: crash loop: DNS lookup of exmaple.com fails
        "#]]);
    }

    #[test]
    fn a_sandbox_leads_to_the_network_plugin_on_the_same_node_only() {
        let owner =
            json!({"metadata": {"ownerReferences": [{"kind": "DaemonSet", "name": "cilium", "controller": true}]}});
        let on = |node: &str| {
            let mut cluster = Cluster::fully_read();
            cluster.resource(&Kind::DAEMON_SET, "ns/cilium", &json!({}));
            cluster.dies_as(
                &with(with(looping("cilium"), &owner), &json!({"spec": {"nodeName": node}})),
                "no route table",
            );
            cluster.pod(&pending_pod(waiting("ContainerCreating", "")));
            cluster.event("Pod/web-0", "FailedCreatePodSandBox", "failed to setup network for sandbox", 9, 890);
            cluster
        };
        on("worker").shows(expect![[r#"
            DaemonSet/cilium: crash loop: exit 1: no route table
              StatefulSet/web (likely): stuck pending: failed to setup network for sandbox
        "#]]);
        on("other").shows(expect![[r#"
            DaemonSet/cilium: crash loop: exit 1: no route table
            StatefulSet/web: stuck pending: failed to setup network for sandbox
        "#]]);
    }

    #[test]
    fn the_api_servers_service_leads_to_the_nodes_proxy_and_its_own_port_does_not() {
        let symptoms_calling = |port: u16| {
            let owner = json!({"metadata": {"ownerReferences": [{"kind": "DaemonSet", "name": "kube-proxy"}]}});
            let mut cluster = Cluster::fully_read();
            cluster.resource(&Kind::DAEMON_SET, "ns/kube-proxy", &json!({}));
            cluster.dies_as(&with(looping("kube-proxy"), &owner), "no route table");
            cluster
                .dies("web", &format!(r#"Get "https://10.96.0.1:{port}/api": dial tcp 10.96.0.1:{port}: i/o timeout"#));
            cluster.findings().iter().map(|row| row.symptoms.len()).sum::<usize>()
        };
        assert_eq!([443, 6443].map(symptoms_calling), [1, 0]);
    }

    #[test]
    fn an_outside_name_leads_to_the_upstream_server_that_does_not_answer() {
        let line = "[ERROR] plugin/errors: 2 example.com. A: read udp 10.244.0.2:41873->192.168.1.1:53: i/o timeout\n";
        let mut cluster = Cluster::fully_read();
        cluster.pod(&server("coredns")).log("coredns-0", "run", 890, &line.repeat(20));
        cluster.dies("web", "lookup example.com on 10.96.0.10:53: server misbehaving").shows(expect![[r#"
            StatefulSet/coredns: the upstream DNS server 192.168.1.1 does not answer
              StatefulSet/web (likely): crash loop: DNS lookup of example.com fails
        "#]]);
    }
}
