//! A network policy that forbids a call which has failed.

use crate::{
    diagnosis::{
        context::{Clue, ClusterContext, FindingTarget, Serving, SymptomContext},
        finding::{Certainty, Finding, RuleId, Severity},
        rule::{Check, Rule},
    },
    kinds::network::NETWORK_POLICY,
    model::{
        Kind, Pod, Resource,
        api::{Labelled, Map, NetworkPolicy, Peer, PolicyPort, PolicySpec, Service, TrafficRule},
    },
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("network-policy"),
    summary: "A network policy that forbids a failed call to a Service whose pods are ready",
    check: Check::Cause(|symptom| check(symptom).into_iter().collect()),
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Ingress,
    Egress,
}

/// A connection from one pod to another.
struct Connection<'a> {
    cluster: &'a ClusterContext<'a>,
    client: &'a Pod,
    server: &'a Pod,
    /// The server's port, if the error tells.
    port: Option<&'a str>,
}

fn check(symptom: &SymptomContext<'_>) -> Option<Clue> {
    let cluster = symptom.cluster;
    let client = symptom.pod?;
    let mut called = symptom.calls.iter().filter(|call| call.is_unanswered()).flat_map(|call| &call.services);
    called.find_map(|(address, id)| {
        let service = cluster.look_up(id).found()?;
        let Serving::Ready(servers) = Serving::of(cluster, service, true) else { return None };
        let port = address.port.and_then(|port| Some(service.body::<Service>()?.spec.port(port)?.target()));
        let connection = Connection { cluster, client, server: servers.first()?, port };
        [Direction::Egress, Direction::Ingress].into_iter().find_map(|direction| {
            let finding = connection.describe(direction, &connection.blockers(direction)?)?;
            Some(Clue::fault(finding, Certainty::Likely, format!("it calls Service {} at {address}", id.name)))
        })
    })
}

impl<'a> Connection<'a> {
    /// The pod to which the policies apply, and its peer.
    fn ends(&self, direction: Direction) -> (&'a Pod, &'a Pod) {
        if direction == Direction::Ingress { (self.server, self.client) } else { (self.client, self.server) }
    }

    /// The policies that apply, if none of them allows it.
    fn blockers(&self, direction: Direction) -> Option<Vec<&'a Resource>> {
        let (own, peer) = self.ends(direction);
        let mut applying = Vec::new();
        for policy in self.cluster.fetch_all(&NETWORK_POLICY, &own.id.namespace)? {
            let NetworkPolicy { spec } = policy.body()?;
            if let Some(rules) =
                rules(spec, direction).filter(|_| labels(own).is_some_and(|labels| spec.pod_selector.selects(labels)))
            {
                let allows = |rule: &TrafficRule| {
                    (rule.ports.is_empty() || rule.ports.iter().any(|port| self.may_be_port(port)))
                        && (rule.peers.is_empty()
                            || rule.peers.iter().any(|allowed| self.may_be_peer(allowed, own, peer)))
                };
                if rules.iter().any(allows) {
                    return None;
                }
                applying.push(policy);
            }
        }
        Some(applying)
    }

    /// What cannot be told counts as allowed, here and for ports.
    fn may_be_peer(&self, allowed: &Peer, own: &Pod, peer: &Pod) -> bool {
        let is_in_namespace = match &allowed.namespace_selector {
            Some(selector) => {
                let namespace = self.cluster.fetch(&self.cluster.id(Kind::NAMESPACE, "", &peer.id.namespace)).found();
                namespace
                    .and_then(Resource::body::<Labelled>)
                    .is_none_or(|namespace| selector.selects(&namespace.labels))
            }
            None => allowed.pod_selector.is_none() || own.id.is_beside(&peer.id),
        };
        is_in_namespace
            && allowed.pod_selector.as_ref().zip(labels(peer)).is_none_or(|(selector, labels)| selector.selects(labels))
    }

    fn may_be_port(&self, allowed: &PolicyPort) -> bool {
        let number = |port: &str| {
            let named = self.server.spec()?.ports().find(|declared| declared.name == port);
            named.map_or(port, |declared| &declared.container_port).parse::<u16>().ok()
        };
        let (Some(port), Some(first)) = (self.port.and_then(number), number(&allowed.port)) else { return true };
        allowed.port.is_empty() || (first..=allowed.end_port.parse().unwrap_or(first)).contains(&port)
    }

    fn describe(&self, direction: Direction, policies: &[&Resource]) -> Option<Finding> {
        let policy =
            policies.iter().max_by_key(|policy| policy.last_edit("spec").map_or(policy.created, |edit| edit.time))?;
        let (own, peer) = self.ends(direction);
        let (own_name, peer_name) = (&own.workload.name, &peer.workload.name);
        let port = self.port.map(|port| format!(" on port {port}")).unwrap_or_default();
        let (title, field) = match direction {
            Direction::Ingress => {
                (format!("NetworkPolicy denies ingress to {own_name} from {peer_name}{port}"), "ingress")
            }
            Direction::Egress => {
                (format!("NetworkPolicy denies egress from {own_name} to {peer_name}{port}"), "egress")
            }
        };
        let mut finding = FindingTarget::of_object(self.cluster, &policy.id).cause(RULE.id, title);
        finding.severity = Severity::Warning;
        let names = text::listed(policies.iter().map(|policy| &policy.id.name));
        finding.explain(&format!(
            "No rule of the policies that select the pods of {own_name} ({names}) allows this traffic."
        ));
        finding.remedy = Some(format!("Add a rule for {peer_name} to its spec.{field}."));
        Some(finding)
    }
}

/// `None` if the policy does not limit this direction.
fn rules(policy: &PolicySpec, direction: Direction) -> Option<&[TrafficRule]> {
    let has_type = |name: &str| policy.policy_types.iter().any(|own| *own == name);
    match direction {
        Direction::Ingress if has_type("Ingress") || policy.policy_types.is_empty() => Some(&policy.ingress),
        Direction::Egress if has_type("Egress") => Some(&policy.egress),
        Direction::Ingress | Direction::Egress => None,
    }
}

fn labels(pod: &Pod) -> Option<&Map> {
    Some(&pod.template.as_ref()?.metadata.labels)
}

#[cfg(test)]
mod tests {
    use super::NETWORK_POLICY;
    use crate::testing::*;

    #[test]
    fn a_policy_is_blamed_only_if_no_rule_allows_the_call_that_failed() {
        let admits = |app: &str, port: u16| {
            let rule = json!({"from": [{"podSelector": {"matchLabels": {"app": app}}}], "ports": [{"port": port}]});
            json!({"spec": {"podSelector": {"matchLabels": {"app": "api"}}, "ingress": [rule]}})
        };
        let mut cluster = Cluster::fully_read();
        cluster
            .pod(&server("api"))
            .service("api", &json!({}))
            .resource(&NETWORK_POLICY, "ns/api", &admits("admin", 8080))
            .expect(&[]);
        cluster.dies("web", "dial tcp api.ns.svc:80: i/o timeout").shows(expect![[r#"
            NetworkPolicy/api: NetworkPolicy denies ingress to api from web on port 8080
              StatefulSet/web (likely): crash loop: exit 1: dial tcp api.ns.svc:80: i/o timeout
        "#]]);
        cluster.resource(&NETWORK_POLICY, "ns/api", &admits("web", 80));
        assert_eq!(cluster.worst().root.kind, NETWORK_POLICY);
        cluster
            .resource(&NETWORK_POLICY, "ns/api", &admits("web", 8080))
            .shows(expect![[r#"
                StatefulSet/web: crash loop: exit 1: dial tcp api.ns.svc:80: i/o timeout
            "#]])
            .explains("looks healthy");
    }
}
