//! Says which of a pod's constraints excludes the nodes, and what the nodes have. The scheduler gives only counts.

use std::collections::BTreeSet;

use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::{Dependency, Finding},
    },
    model::{
        Node, Pod,
        api::{NodeOffer, NodeSelector, PodSpec, Taint, Text, quantity},
    },
    text,
};

/// Kubernetes sets the taints with this prefix itself, from the state of a node.
const STATE_TAINTS: &str = "node.kubernetes.io/";

type Nodes<'a> = Vec<(&'a Node, &'a NodeOffer)>;

struct Constraint {
    explanation: String,
    remedy: &'static str,
}

/// What the pod asks of a node. Pods that differ in this may be waiting for different nodes.
pub fn node_choice(pod: &Pod) -> String {
    let Some(spec) = pod.spec() else { return String::new() };
    let labels = spec.node_selector.iter().filter(|(key, _)| !key.ends_with("kubernetes.io/os"));
    let labels = labels.map(|(key, value)| format!("{key}={value}"));
    let affinity = spec.node_affinity().into_iter().flat_map(NodeSelector::expressions).map(ToString::to_string);
    labels.chain(affinity).collect::<Vec<_>>().join(",")
}

/// A drain takes one node at a time, so this is no drain.
pub fn is_every_node_cordoned(cluster: &ClusterContext<'_>) -> bool {
    cluster.state.nodes.len() > 1 && cluster.state.nodes.values().all(|history| history.node.cordoned)
}

/// `reasons` are the scheduler's. Returns whether the pod would fit no node even if they were all empty.
pub fn explain(cluster: &ClusterContext<'_>, pod: &Pod, reasons: &str, finding: &mut Finding) -> bool {
    let nodes = cluster.state.nodes.values().filter_map(|history| Some((&*history.node, history.node.offer.as_ref()?)));
    let mut nodes: Nodes<'_> = nodes.collect();
    // Where a claim is in the way, the scheduler has not looked at any node.
    let Some(spec) =
        pod.spec().filter(|_| !nodes.is_empty() && !reasons.to_lowercase().contains("persistentvolumeclaim"))
    else {
        return false;
    };
    let exclusion = by_labels(spec, &mut nodes)
        .or_else(|| by_state(spec, &mut nodes, finding))
        .or_else(|| by_taints(spec, &mut nodes));
    let request = Request::of(spec, &nodes, reasons);
    let is_excluded = exclusion.is_some() || request.as_ref().is_some_and(Request::exceeds_every_node);
    let constraint = exclusion.or_else(|| request.map(by_resources)).or_else(|| by_other_pods(spec, reasons));
    if let Some(Constraint { explanation, remedy }) = constraint {
        finding.explain(&explanation);
        finding.remedy = Some(remedy.to_owned());
    }
    is_excluded
}

/// Keeps the nodes that pass, unless none does.
fn narrow(nodes: &mut Nodes<'_>, passes: impl Fn(&Node, &NodeOffer) -> bool) -> bool {
    let has_any = nodes.iter().any(|(node, offer)| passes(node, offer));
    if has_any {
        nodes.retain(|(node, offer)| passes(node, offer));
    }
    has_any
}

fn by_labels(spec: &PodSpec, nodes: &mut Nodes<'_>) -> Option<Constraint> {
    if !narrow(nodes, |_, offer| spec.node_selector.selects(&offer.labels)) {
        let explanation = format!(
            "No node meets its node selector {}. {}",
            spec.node_selector,
            labels_of(nodes, spec.node_selector.keys())
        );
        return Some(Constraint { explanation, remedy: "Correct its nodeSelector, or label a node." });
    }
    let affinity = spec.node_affinity()?;
    if narrow(nodes, |_, offer| affinity.selects(&offer.labels)) {
        return None;
    }
    let have = labels_of(nodes, affinity.expressions().map(|expression| &expression.key));
    let explanation = format!("No node meets its node affinity {}. {have}", text::listed(affinity.expressions()));
    Some(Constraint { explanation, remedy: "Correct its affinity.nodeAffinity, or label a node." })
}

fn labels_of<'k>(nodes: &Nodes<'_>, keys: impl Iterator<Item = &'k Text>) -> String {
    let of_key = |key: &Text| {
        let values: BTreeSet<_> = nodes.iter().filter_map(|(_, offer)| offer.labels.get(key)).collect();
        if values.is_empty() { format!("no label {key}") } else { format!("{key} in ({})", text::listed(values)) }
    };
    format!("The nodes have {}.", text::listed(keys.map(of_key)))
}

fn untolerated<'n>(spec: &PodSpec, offer: &'n NodeOffer) -> impl Iterator<Item = &'n Taint> {
    let is_tolerated = |taint: &Taint| spec.tolerations.iter().any(|toleration| toleration.tolerates(taint));
    offer.taints.iter().filter(move |taint| taint.effect != "PreferNoSchedule" && !is_tolerated(taint))
}

fn by_state(spec: &PodSpec, nodes: &mut Nodes<'_>, finding: &mut Finding) -> Option<Constraint> {
    let is_unfit = |node: &Node| node.is_down() || !node.problems.is_empty();
    let would_fit = |offer| untolerated(spec, offer).all(|taint| taint.key.starts_with(STATE_TAINTS));
    for (node, _) in nodes.iter().filter(|(node, offer)| is_unfit(node) && would_fit(offer)) {
        finding
            .needs
            .push(Dependency::likely(&node.id, format!("its pod could otherwise run on node {}", node.id.name)));
    }
    if narrow(nodes, |node, offer| {
        !node.cordoned && untolerated(spec, offer).all(|taint| !taint.key.starts_with(STATE_TAINTS))
    }) {
        return None;
    }
    let states = nodes
        .iter()
        .map(|(node, _)| format!("{} is {}", node.id.name, if node.cordoned { "cordoned" } else { "unwell" }));
    let explanation = format!("None of the nodes that it may use takes pods: {}.", text::listed(states));
    Some(Constraint { explanation, remedy: "Uncordon or repair one of those nodes." })
}

fn by_taints(spec: &PodSpec, nodes: &mut Nodes<'_>) -> Option<Constraint> {
    if narrow(nodes, |_, offer| untolerated(spec, offer).next().is_none()) {
        return None;
    }
    let spell = |Taint { key, value, effect }: &Taint| {
        if value.is_empty() { format!("{key}:{effect}") } else { format!("{key}={value}:{effect}") }
    };
    let taints: BTreeSet<_> = nodes.iter().flat_map(|(_, offer)| untolerated(spec, offer)).map(spell).collect();
    let explanation =
        format!("Each node that it may use has a taint that it does not tolerate: {}.", text::listed(taints));
    Some(Constraint { explanation, remedy: "Add that to its tolerations, or remove the taint." })
}

/// What a pod asks for of a resource that the scheduler finds too little of.
struct Request<'a> {
    resource: &'a str,
    /// As its containers spell it.
    asked: String,
    total: f64,
    /// What the largest node has.
    most: Option<&'a Text>,
}

impl<'a> Request<'a> {
    fn of(spec: &PodSpec, nodes: &Nodes<'a>, reasons: &'a str) -> Option<Self> {
        let resource = reasons.split_once("Insufficient ")?.1.split([',', ' ']).next()?.trim_end_matches('.');
        let requests: Vec<_> = spec
            .containers
            .iter()
            .filter_map(|container| container.resources.as_ref()?.requests.get(resource))
            .collect();
        let total = requests.iter().filter_map(|request| quantity(request)).sum();
        let asked = requests.iter().map(ToString::to_string).reduce(|sum, request| format!("{sum} + {request}"))?;
        let offered = nodes.iter().filter_map(|(_, offer)| offer.allocatable.get(resource));
        let most = offered.max_by(|a, b| quantity(a).unwrap_or(0.0).total_cmp(&quantity(b).unwrap_or(0.0)));
        Some(Self { resource, asked, total, most })
    }

    fn exceeds_every_node(&self) -> bool {
        self.most.is_none_or(|most| quantity(most) < Some(self.total))
    }
}

fn by_resources(request: Request<'_>) -> Constraint {
    let is_too_much = request.exceeds_every_node();
    let Request { resource, asked, most, .. } = request;
    let explanation = match most {
        None => format!("It requests {asked} of {resource}, which no node offers."),
        Some(most) if is_too_much => {
            format!("It requests {asked} of {resource}, and the largest node has {most} in all.")
        }
        Some(most) => format!(
            "It requests {asked} of {resource}. The largest node has {most}, but other pods have reserved too much of that."
        ),
    };
    Constraint { explanation, remedy: "Lower its resources.requests, or add a node with room." }
}

fn by_other_pods(spec: &PodSpec, reasons: &str) -> Option<Constraint> {
    let affinity = spec.affinity.as_ref()?;
    let (terms, rule, remedy) = if reasons.contains("pod anti-affinity") {
        (
            &affinity.pod_anti_affinity,
            "anti-affinity keeps it away from",
            "Relax its affinity.podAntiAffinity, or add a node.",
        )
    } else if reasons.contains("pod affinity") {
        (&affinity.pod_affinity, "affinity keeps it beside", "Correct its affinity.podAffinity, or start those pods.")
    } else {
        return None;
    };
    let term = terms.as_ref()?.required.first()?;
    let explanation = format!("Its {rule} the pods with {}, by {}.", term.label_selector.as_ref()?, term.topology_key);
    Some(Constraint { explanation, remedy })
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_names_the_constraint_and_what_the_nodes_have() {
        let taint = json!({"key": "gpu", "value": "yes", "effect": "NoSchedule"});
        let node = json!({"metadata": {"labels": {"zone": "a"}}, "spec": {"taints": [taint]}, "status": {"allocatable": {"cpu": "4"}}});
        let greedy = json!({"tolerations": [{"operator": "Exists"}], "containers": [{"name": "app", "resources": {"requests": {"cpu": "6"}}}]});
        for (spec, reasons, words) in [
            (
                json!({"nodeSelector": {"zone": "b"}}),
                "1 node(s) didn't match",
                "selector zone=b. The nodes have zone in (a).",
            ),
            (json!({}), "1 node(s) had untolerated taint", "does not tolerate: gpu=yes:NoSchedule."),
            (greedy, "1 Insufficient cpu", "It requests 6 of cpu, and the largest node has 4 in all."),
        ] {
            Cluster::fully_read().node(&node).pod(&unschedulable("web", reasons, &spec)).explains(words);
        }
    }
}
