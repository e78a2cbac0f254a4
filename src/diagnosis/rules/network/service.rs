//! A Service that leads nowhere. Clusters keep many that nothing calls, so most of these are reported only as a cause.

use std::cmp::Reverse;

use crate::{
    diagnosis::{
        context::{ObjectContext, Serving},
        finding::{Dependency, Finding, RuleId, Severity, Source, Standing, extend_unique},
        rule::{Check, Rule},
    },
    model::{
        Kind, Name, Pod, Resource,
        api::{Map, Service, ServicePort, ServiceSpec, Text},
    },
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("service"),
    summary: "A Service whose selector matches no pod, whose pods are not ready, or whose target port or protocol they do not serve",
    check: Check::Objects(&[Kind::SERVICE], |service| check(service).into_iter().collect()),
};

fn check(service: &ObjectContext<'_>) -> Option<Finding> {
    let Service { spec } = service.resource.body()?;
    let mut finding = match Serving::of(service.cluster, service.resource, service.is_suspect) {
        Serving::Unknown | Serving::Ready(_) => return None,
        Serving::SelectsNothing => selects_nothing(service, spec),
        Serving::Down { pods, workloads } => return Some(down(service, &pods, &workloads)),
        Serving::WrongPort { port, pod } => wrong_port(service, spec, port, pod)?,
    };
    let status =
        format!("Service {}: selector {}, ports {}", service.resource.id.name, spec.selector, spec.port_list());
    finding.quote(Source::Status, None, status);
    service.target.suggest(&mut finding, "oc get endpointslices -n {namespace} -l kubernetes.io/service-name={name}");
    Some(finding)
}

fn fault(service: &ObjectContext<'_>, variant: &str, title: String, stands_alone: bool) -> Finding {
    let mut finding = Finding { severity: Severity::Warning, ..service.target.cause(RULE.id, title) };
    finding.distinguish_by(variant);
    if stands_alone {
        finding.standing = Standing::Always;
    }
    finding
}

fn down(service: &ObjectContext<'_>, pods: &[&Pod], workloads: &[&Resource]) -> Finding {
    let keeps_restarting = pods.iter().any(|pod| pod.is_well());
    let title =
        if keeps_restarting { "Service has only pods that keep restarting" } else { "Service has no ready endpoints" };
    // Pods that are only starting are no fault, so its severity is left to its cause.
    let mut finding = Finding { severity: Severity::Info, ..fault(service, "down", title.to_owned(), false) };
    let owners = pods.iter().map(|pod| pod.owner()).chain(workloads.iter().map(|workload| workload.id.by_name()));
    extend_unique(
        &mut finding.needs,
        owners.map(|owner| Dependency::certain(&owner, format!("it selects the pods of {owner}"))),
    );
    for node in pods.iter().filter_map(|pod| pod.node.as_ref()) {
        let dependency =
            Dependency::likely(&service.cluster.id(Kind::NODE, "", node), format!("its pod is on node {node}"));
        extend_unique(&mut finding.needs, [dependency]);
    }
    if pods.is_empty() {
        finding.explain(&format!(
            "It leads to {}, with no pod ready.",
            text::listed(workloads.iter().map(|workload| &workload.id))
        ));
    } else {
        let states =
            pods.iter().map(|pod| format!("{} is {} {}", pod.id.name, pod.columns.ready_text(), pod.columns.status));
        finding.explain(&format!("None of the pods that it selects can answer: {}.", text::listed(states)));
    }
    finding
}

fn selects_nothing(service: &ObjectContext<'_>, spec: &ServiceSpec) -> Finding {
    let ObjectContext { cluster, resource, .. } = *service;
    let selector = &spec.selector;
    let nearest = nearest_pods(service, selector);
    // A Service for standby or canary pods selects nothing for as long as there are none.
    let is_slip = nearest.as_ref().is_some_and(|(name, labels)| {
        let selects_them = |other: &Resource| {
            other
                .body::<Service>()
                .is_some_and(|other| !other.spec.selector.is_empty() && other.spec.selector.selects(labels))
        };
        **name == resource.id.name
            || !cluster.held(&Kind::SERVICE, &resource.id.namespace).any(selects_them) && !spec.is_only_a_name()
    });
    let mut finding = fault(service, "selector", format!("Service selects no pod with {selector}"), is_slip);
    finding.explain("Its selector matches no pod, so it has no endpoints and every call to it fails.");
    let Some((name, labels)) = nearest else {
        finding.explain("No workload in its namespace has similar labels.");
        finding.remedy = Some("Restore the workload that it was made for, or correct its spec.selector.".to_owned());
        return finding;
    };
    let differing = selector.iter().filter(|(key, value)| labels.get(*key) != Some(value));
    let theirs = text::listed(
        differing.map(|(key, _)| labels.get(key).map_or(format!("no label {key}"), |own| format!("{key}={own}"))),
    );
    finding.title = format!("{}: those of {name} have {theirs}", finding.title);
    finding.explain(&format!("The nearest pods are those of {name}, whose labels are {labels}."));
    finding.remedy = Some(format!("Make its spec.selector agree with the labels of the pods of {name}."));
    service.target.suggest(&mut finding, "oc get pods -n {namespace} --show-labels");
    finding
}

/// The workload that it was most likely meant for, with the labels of its pods.
fn nearest_pods<'a>(service: &ObjectContext<'a>, selector: &Map) -> Option<(&'a Name, &'a Map)> {
    let id = &service.resource.id;
    let workloads = service.cluster.workloads_in(&id.namespace).into_iter();
    let declared = workloads.filter_map(|workload| Some((&workload.id.name, &workload.template()?.metadata.labels)));
    let running = service
        .cluster
        .pods_in(&id.namespace)
        .filter_map(|pod| Some((&pod.workload.name, &pod.template.as_ref()?.metadata.labels)));
    let score = |(name, labels): &(&Name, &Map)| {
        let equal = selector.iter().filter(|(key, value)| labels.get(*key) == Some(value)).count();
        let is_near = |(key, value): (&Text, &Text)| {
            labels.get(key).is_some_and(|own| text::is_near(own, value)) || labels.values().any(|own| own == value)
        };
        let near = selector.iter().filter(|&(key, value)| is_near((key, value))).count();
        let is_candidate = **name == id.name || near == selector.len() || text::is_near(name, &id.name) && equal > 0;
        if is_candidate { Some((**name == id.name, equal, near)) } else { None }
    };
    let candidates = declared.chain(running).filter(|candidate| score(candidate).is_some());
    candidates
        .min_by_key(|candidate| (Reverse(score(candidate)), candidate.0, candidate.1.len(), candidate.1.to_string()))
}

fn wrong_port(service: &ObjectContext<'_>, spec: &ServiceSpec, port: &ServicePort, pod: &Pod) -> Option<Finding> {
    let (served, target, name) = (pod.spec()?, port.target(), &pod.workload.name);
    if let Some(declared) = served.ports().find(|declared| declared.is(target)) {
        let (own, theirs) = (port.protocol.or("TCP"), declared.protocol.or("TCP"));
        let mut finding = fault(
            service,
            "protocol",
            format!("Service forwards port {} as {own}, and its pods serve {theirs}", port.port),
            true,
        );
        finding.explain(&format!("The pods of {name} are ready, but no {theirs} call to this Service reaches them."));
        finding.remedy = Some(format!("Set the protocol of port {} in its spec.ports to {theirs}.", port.port));
        return Some(finding);
    }
    let is_name = target.parse::<u16>().is_err();
    let declared = text::listed(
        served.ports().map(|own| if is_name { own.name.or(&own.container_port) } else { &own.container_port }),
    );
    let declared = if declared.is_empty() { "none" } else { &declared };
    // Ports for metrics often go undeclared. The one port of a workload's own Service seldom does.
    let is_main = spec.ports.len() == 1 && service.resource.id.name == *name && !port.name.contains("metric");
    let is_slip =
        spec.ports.len() == 1 && is_name || is_main || served.ports().any(|own| own.container_port == port.port);
    let mut finding =
        fault(service, "port", format!("Service has target port {target}, and its pods declare {declared}"), is_slip);
    if is_name {
        finding.explain(&format!(
            "No container of {name} has a port of that name, so port {} has no endpoints.",
            port.port
        ));
    } else {
        finding
            .explain(&format!("Nothing in the spec of {name} mentions {target}, so probably nothing listens there."));
    }
    finding.remedy =
        Some(format!("Set the targetPort of port {} in its spec.ports to one that the pods serve.", port.port));
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_selector_that_misses_its_pods_names_the_label_that_differs() {
        let mut cluster = Cluster::fully_read();
        cluster.pod(&server("api")).service("api", &json!({})).expect(&[]);
        cluster.service("api", &json!({"selector": {"app": "api-v2"}})).cannot_call("web", "api").shows(expect![[r#"
            Service/api: Service selects no pod with app=api-v2: those of api have app=api
              StatefulSet/web (certain): crash loop: exit 1: dial tcp api.ns.svc:80: connect: connection refused
        "#]]);
    }

    #[test]
    fn a_service_with_no_pods_is_reported_only_once_a_call_to_it_fails() {
        let mut cluster = Cluster::fully_read();
        cluster.pod(&server("api")).service("api", &json!({}));
        cluster.service("canary", &json!({"selector": {"app": "api", "track": "canary"}})).expect(&[]);
        cluster.cannot_call("web", "canary").shows(expect![[r#"
            Service/canary: Service selects no pod with app=api,track=canary
              StatefulSet/web (certain): crash loop: exit 1: dial tcp canary.ns.svc:80: connect: connection refused
        "#]]);
    }

    #[test]
    fn a_port_or_a_protocol_that_the_pods_do_not_serve() {
        let port = |port: Value| json!({"ports": [port]});
        let mut cluster = Cluster::fully_read();
        cluster.pod(&server("api"));
        cluster.service("api", &port(json!({"port": 80, "targetPort": 9090}))).shows(expect![[r#"
            Service/api: Service has target port 9090, and its pods declare 8080
        "#]]);
        cluster.service("api", &port(json!({"port": 80, "targetPort": "http"}))).shows(expect![[r#"
            Service/api: Service has target port http, and its pods declare 8080
        "#]]);
        cluster.service("api", &port(json!({"port": 8080, "protocol": "UDP"}))).shows(expect![[r#"
            Service/api: Service forwards port 8080 as UDP, and its pods serve TCP
        "#]]);
        cluster.service("api", &port(json!({"name": "metrics", "port": 9090}))).expect(&[]);
    }

    #[test]
    fn nothing_is_said_of_pods_that_were_not_read() {
        let mut cluster = Cluster::new();
        cluster.at(900).service("api", &json!({})).cannot_call("web", "api").shows(expect![[r#"
            StatefulSet/web: crash loop: exit 1: dial tcp api.ns.svc:80: connect: connection refused
        "#]]);
    }
}
