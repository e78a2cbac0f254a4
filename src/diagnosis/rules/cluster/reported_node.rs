//! A node of the control plane that was not read, and that OpenShift's operators say is not ready.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget, quote_condition},
        finding::{Facts, Finding, NodeTrouble, RuleId, Severity, Standing},
        rule::{Check, Rule},
        title,
    },
    kinds::openshift,
    model::{Kind, Resource},
    static_regex,
};

pub static RULE: Rule = Rule {
    id: RuleId("reported-node"),
    summary: "A control plane node that was not read, and that OpenShift's operators say is not ready",
    check: Check::Cluster(check),
};

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    static NOT_READY: LazyLock<Regex> = static_regex!(r#"^([^" ]+)" not ready(?: since .*? because \w+ \((.*)\))?"#);
    let mut nodes = BTreeMap::new();
    for operator in cluster.held(&openshift::CLUSTER_OPERATOR, "") {
        let Some(degraded) = operator.condition("Degraded").filter(|degraded| degraded.is_true()) else { continue };
        for found in degraded.message.split("node \"").skip(1).filter_map(|report| NOT_READY.captures(report)) {
            let (name, reason) = (&found[1], found.get(2).map_or("", |reason| reason.as_str()));
            if !cluster.state.nodes.contains_key(name) {
                nodes.entry(name.to_owned()).or_insert_with(|| describe(cluster, operator, name, reason));
            }
        }
    }
    nodes.into_values().collect()
}

fn describe(cluster: &ClusterContext<'_>, operator: &Resource, name: &str, reason: &str) -> Finding {
    let id = cluster.id(Kind::NODE, "", name);
    let target = FindingTarget::of_object(cluster, &id);
    // The place beside the title has the whole name.
    let host = name.split('.').next().unwrap_or(name);
    let title = format!("node {host} is not ready: {}", title::excerpt(reason));
    let mut finding = Finding { standing: Standing::IfCause, ..target.finding(RULE.id, Severity::Info, title) };
    finding.facts = Facts::Node(NodeTrouble::Down);
    finding.explain(&format!("The operator {} says so. The node is not among those that were read.", operator.id.name));
    if let Some(degraded) = operator.condition("Degraded") {
        finding.seen(degraded.since);
        quote_condition(&mut finding, operator, degraded);
    }
    target.suggest(&mut finding, "oc describe node {name}");
    finding
}
