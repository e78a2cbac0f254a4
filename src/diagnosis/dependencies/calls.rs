//! The peer of a call that failed: a Service, a pod or a node.

use crate::{
    analysis::call::{self, Address, CallFailure},
    diagnosis::{
        context::{Clue, FailedCall, Serving, SymptomContext, configured_addresses},
        finding::{Certainty, Dependency, Facts, Finding, Need},
    },
    model::{
        Kind, Node, ObjectRef, Pod, Relation, Resource, Role,
        api::{ContainerSpec, PodSpec, Service},
    },
    store::Lookup,
    text,
};

pub fn find(symptom: &SymptomContext<'_>) -> Vec<Clue> {
    let mut clues = Vec::new();
    for call in &symptom.calls {
        for (address, service) in &call.services {
            clues.extend(wrong_address(symptom, *address, service));
            clues.extend(of_service(symptom, call, *address, service));
        }
        if call.is_unanswered() {
            let others = call.addresses.iter().filter(|address| call::is_ip(address.host));
            clues.extend(others.filter_map(|address| of_ip(symptom, address.host)).map(Clue::Needs));
        }
    }
    clues.extend(waiting_container(symptom).into_iter().flat_map(|container| configured(symptom, container)));
    clues
}

/// The workload that was given this address. That may be another one, since callers pass errors on.
fn wrong_address(symptom: &SymptomContext<'_>, address: Address<'_>, called: &ObjectRef) -> Option<Clue> {
    let is_it = |finding: &&Finding| match &finding.facts {
        Facts::WrongAddress { service, port } => {
            service == called && (port.is_none() || port.as_deref() == address.port)
        }
        _ => false,
    };
    let cause = symptom.all.iter().filter(is_it).min_by_key(|finding| finding.root != symptom.finding.root)?;
    let certainty = if cause.root == symptom.finding.root { Certainty::Certain } else { Certainty::Likely };
    Some(Clue::fault(cause.clone(), certainty, format!("its error is about a call to {address}")))
}

fn of_service(symptom: &SymptomContext<'_>, call: &FailedCall<'_>, address: Address<'_>, id: &ObjectRef) -> Vec<Clue> {
    let cluster = symptom.cluster;
    // Any word before a number could be a host, so a bare name is asked for only if its look-up failed.
    let is_surely_host = call.failure == CallFailure::NoSuchHost || address.host.contains(".svc");
    let service = match if is_surely_host { cluster.fetch(id) } else { cluster.look_up(id) } {
        Lookup::Found(service) => service,
        Lookup::Missing if is_surely_host => {
            return vec![
                Clue::Note(format!("There is no Service {} in {}.", id.name, id.namespace)),
                Clue::Lacks(id.clone()),
            ];
        }
        Lookup::Missing | Lookup::NotRead => return Vec::new(),
    };
    let service = behind_alias(symptom, service).unwrap_or(service);
    let id = &service.id;
    let via = format!("it calls Service {} at {address}", id.name);
    let has_address = service.body::<Service>().is_some_and(|own| !own.spec.is_only_a_name());
    match (Serving::of(cluster, service, true), call.failure) {
        // The name of such a Service resolves whether or not it has pods.
        (_, CallFailure::NoSuchHost) if has_address => Vec::new(),
        (Serving::Ready(pods), _) if symptom.has_ended_before(&pods) => {
            vec![Clue::Mended(format!("Service {}, which it calls, has ready pods that started since.", id.name))]
        }
        (Serving::Ready(pods), CallFailure::Tls) => certificates_of(symptom, pods[0], &via),
        (_, CallFailure::Tls) => Vec::new(),
        (Serving::Ready(pods), failure) => {
            let ready = text::counted(pods.len(), "ready pod");
            let mut clues =
                vec![Clue::Note(format!("Service {}, which it calls, looks healthy: it has {ready}.", id.name))];
            if failure == CallFailure::Server && pods[0].owner() != symptom.finding.root {
                clues.push(Dependency::likely(&pods[0].owner(), via).needing(Need::Working).into());
            }
            clues
        }
        (Serving::WrongPort { port, .. }, _) if address.port.is_some_and(|called| port.port != called) => Vec::new(),
        (Serving::WrongPort { .. }, _) => vec![Dependency::likely(id, via).into()],
        _ => vec![Dependency::certain(id, via).into()],
    }
}

/// The Service that an `ExternalName` stands for, if that is in the cluster too.
fn behind_alias<'a>(symptom: &SymptomContext<'a>, alias: &Resource) -> Option<&'a Resource> {
    let name = &alias.body::<Service>()?.spec.external_name;
    let service = symptom.cluster.service_at(name, "").filter(|_| name.contains(".svc"))?;
    symptom.cluster.fetch(&service).found()
}

/// Whatever writes the Secrets that a server mounts.
fn certificates_of(symptom: &SymptomContext<'_>, server: &Pod, via: &str) -> Vec<Clue> {
    let cluster = symptom.cluster;
    let mut clues = Vec::new();
    for name in server.spec().into_iter().flat_map(PodSpec::secrets) {
        let secret = cluster.id(Kind::SECRET, &server.id.namespace, name);
        let writers = cluster.state.references.sources(Relation::Writes, &secret);
        clues.extend(
            writers.map(|writer| Dependency::likely(writer, format!("{via}, whose pods mount Secret {name}")).into()),
        );
    }
    clues
}

fn of_ip(symptom: &SymptomContext<'_>, ip: &str) -> Option<Dependency> {
    let cluster = symptom.cluster;
    let has_it = |node: &&Node| node.offer.iter().flat_map(|offer| offer.addresses.iter()).any(|own| *own == ip);
    if let Some(node) = cluster.state.nodes.values().map(|history| &*history.node).find(has_it) {
        return Some(Dependency::likely(&node.id, format!("it calls node {} at {ip}", node.id.name)));
    }
    let pod = cluster.pod_at(ip).filter(|pod| pod.owner() != symptom.finding.root && !pod.is_well())?;
    Some(Dependency::certain(&pod.owner(), format!("it calls pod {} at {ip}", pod.id.name)))
}

/// A container that waits for a peer, or has failed to call one, and does not say which.
fn waiting_container<'a>(symptom: &SymptomContext<'a>) -> Option<&'a ContainerSpec> {
    if matches!(symptom.finding.facts, Facts::Pending { .. }) {
        let mut containers = symptom.pod?.containers.iter();
        let init =
            containers.find(|container| container.role == Role::Init && container.running_instance().is_some())?;
        return symptom.spec()?.container(&init.name);
    }
    let is_about_cluster = symptom.finding.hit.is_some() || matches!(symptom.finding.facts, Facts::Probe { .. });
    let names_no_peer = |call: &FailedCall<'_>| {
        call.failure != CallFailure::Tls && call.addresses.iter().all(|address| address.host.contains(".go"))
    };
    if !is_about_cluster && symptom.calls.iter().any(names_no_peer) { symptom.container() } else { None }
}

/// The Services that the container is set up to call, if they are down.
fn configured(symptom: &SymptomContext<'_>, container: &ContainerSpec) -> Vec<Clue> {
    let cluster = symptom.cluster;
    let scripts: Vec<_> =
        container.command.iter().chain(container.args.iter()).filter(|word| word.contains(' ')).collect();
    let is_waiting_script = !scripts.is_empty() && matches!(symptom.finding.facts, Facts::Pending { .. });
    let mut named = configured_addresses(container);
    named.retain(|(setting, _)| {
        let is_unused = is_waiting_script && !scripts.iter().any(|script| script.contains(setting));
        !is_unused && !call::is_telemetry(setting)
    });
    for script in scripts {
        let hosts = script.split([' ', ';', '"', '\'']).map(|host| Address { host, port: None });
        named.extend(call::addresses(script).into_iter().chain(hosts).map(|address| ("command", address)));
    }
    let dependency = |(setting, address): (&str, Address<'_>)| {
        let service = cluster.look_up(&cluster.service_at(address.host, symptom.namespace())?).found()?;
        let is_down = match Serving::of(cluster, service, true) {
            Serving::Down { pods, .. } => pods.iter().all(|pod| pod.owner() != symptom.finding.root),
            serving => matches!(serving, Serving::SelectsNothing),
        };
        let via = format!("its {setting} names Service {}", service.id.name);
        if is_down { Some(Dependency::likely(&service.id, via).into()) } else { None }
    };
    named.into_iter().filter_map(dependency).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_call_leads_to_the_pods_behind_a_service_by_any_of_its_addresses() {
        for address in ["api:80", "api.ns:80", "api.ns.svc.cluster.local:80", "10.96.0.7:80"] {
            let mut cluster = Cluster::fully_read();
            cluster.service("api", &json!({"clusterIP": "10.96.0.7"})).dies("api", "ledger 41 is out of balance");
            cluster.dies("web", &format!("dial tcp {address}: connect: connection refused"));
            let tree: Vec<_> =
                cluster.worst().all_symptoms().iter().map(|symptom| symptom.finding.root.to_string()).collect();
            assert_eq!(tree, ["service ns/api", "statefulset ns/web"], "{address}");
        }
    }

    #[test]
    fn the_same_minute_namespace_and_port_make_no_link() {
        for address in ["api.other.svc:80", "api.example.com:80", "10.96.0.8:80", "localhost:80"] {
            let mut cluster = Cluster::fully_read();
            cluster.service("api", &json!({"clusterIP": "10.96.0.7"})).dies("api", "ledger 41 is out of balance");
            cluster.dies("web", &format!("dial tcp {address}: connect: connection refused"));
            let roots: Vec<_> = cluster.findings().iter().map(|row| &*row.root.name).collect();
            assert_eq!(roots, ["api", "web"], "{address}");
        }
    }

    #[test]
    fn a_mention_of_a_broken_service_that_is_no_failed_call_makes_no_link() {
        let mut cluster = Cluster::fully_read();
        cluster.service("api", &json!({})).dies("api", "ledger 41 is out of balance");
        cluster.dies("web", "flag --upstream=api:80 is given twice").shows(expect![[r#"
            StatefulSet/api: crash loop: exit 1: ledger 41 is out of balance
            StatefulSet/web: crash loop: exit 1: flag --upstream=api:80 is given twice
        "#]]);
    }

    #[test]
    fn two_that_call_each_other_still_make_one_tree() {
        let mut cluster = Cluster::fully_read();
        cluster
            .service("api", &json!({}))
            .service("web", &json!({}))
            .cannot_call("api", "web")
            .cannot_call("web", "api");
        assert_eq!((cluster.findings().len(), cluster.worst().all_symptoms().len()), (1, 3));
    }

    #[test]
    fn an_external_name_is_followed_to_the_service_that_it_stands_for() {
        let mut cluster = Cluster::fully_read();
        cluster.service("api", &json!({})).dies("api", "ledger 41 is out of balance");
        cluster.resource(&Kind::SERVICE, "ns/alias", &json!({"spec": {"externalName": "api.ns.svc.cluster.local"}}));
        cluster.cannot_call("web", "alias").shows(expect![[r#"
            StatefulSet/api: crash loop: exit 1: ledger 41 is out of balance
              Service/api (certain): Service has no ready endpoints
                StatefulSet/web (certain): crash loop: exit 1: dial tcp alias.ns.svc:80: connect: connection refused
        "#]]);
    }

    #[test]
    fn a_failing_probe_is_put_down_to_a_failed_call_only_if_nothing_else_explains_it() {
        let rows = |answer: &str, error: &str| {
            let unready = with(running("run", 0), &json!({"ready": false}));
            let mut cluster = Cluster::fully_read();
            cluster.service("api", &json!({})).dies("api", "ledger 41 is out of balance");
            cluster.pod(&app("web", unready, &json!({"readinessProbe": {"exec": {}}})));
            cluster.log(
                "web-0",
                "run",
                890,
                &format!("ERROR {error}: dial tcp api.ns.svc:80: connect: connection refused"),
            );
            cluster.event("Pod/web-0", "Unhealthy", &format!("Readiness probe {answer}"), 80, 895);
            cluster.findings().iter().filter(|row| row.severity.is_loud()).count()
        };
        assert_eq!(rows("failed:", "load"), 1);
        assert_eq!(rows("failed: not ready", "load"), 1);
        assert_eq!(rows("failed: cat: /ready: No such file or directory", "load"), 1);
        assert_eq!(rows("failed:", "traces export"), 2);
        assert_eq!(rows("failed: the index is corrupt", "load"), 2);
        assert_eq!(rows(r#"errored: exec: "/check": stat /check: no such file or directory"#, "load"), 2);
    }

    #[test]
    fn an_init_script_waits_only_for_what_it_names() {
        let rows = |script: &str| {
            let init =
                json!({"name": "wait", "command": [script], "env": [{"name": "API_URL", "value": "http://api"}]});
            let status = json!({"phase": "Pending", "initContainerStatuses": [with(running("run", 0), &json!({"name": "wait"}))]});
            let pod = with(
                pending_pod(waiting("PodInitializing", "")),
                &json!({"spec": {"initContainers": [init]}, "status": status}),
            );
            let mut cluster = Cluster::fully_read();
            cluster.service("api", &json!({})).dies("api", "ledger 41 is out of balance").pod(&pod);
            cluster.findings().len()
        };
        assert_eq!(["until curl $API_URL; do :; done", "flock /data true"].map(rows), [1, 2]);
    }
}
