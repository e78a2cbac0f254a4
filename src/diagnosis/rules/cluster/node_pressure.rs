//! A node that is ready, and reports a problem in another condition.

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget},
        finding::{Finding, RuleId, Severity, Source, Standing},
        rule::{Check, Rule},
        title,
    },
    model::{Condition, Node},
};

pub static RULE: Rule = Rule {
    id: RuleId("node-pressure"),
    summary: "A node that is short of disk, memory or process ids, or that reports another problem while it is ready",
    check: Check::Cluster(check),
};

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    let nodes = cluster.state.nodes.values().map(|history| &*history.node).filter(|node| !node.is_down());
    nodes.flat_map(|node| node.problems.iter().map(move |problem| describe(cluster, node, problem))).collect()
}

fn describe(cluster: &ClusterContext<'_>, node: &Node, problem: &Condition) -> Finding {
    let target = FindingTarget::of_object(cluster, &node.id);
    let title = format!("node {} has {}: {}", node.id.name, problem.kind, title::excerpt(&problem.message));
    let mut finding = target.finding(RULE.id, Severity::Warning, title);
    finding.distinguish_by(&problem.kind);
    if !cluster.reports_on(&node.id) {
        finding.standing = Standing::IfCause;
    }
    if problem.kind.ends_with("Pressure") {
        finding.explain("The kubelet evicts pods until it has enough again, and the node takes few or no new ones.");
    } else {
        finding.explain("This is what the node says of itself.");
    }
    finding.began = problem.since;
    finding.seen(problem.since);
    finding.quote(Source::Status, problem.since, problem.to_string());
    target.cite_journal(&mut finding, problem.since);
    target.suggest(&mut finding, "oc describe node {name}");
    finding
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn evictions_fold_under_the_pressure_on_their_node() {
        let evicted = json!({"status": {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: ephemeral-storage."}});
        let mut cluster = Cluster::fully_read();
        cluster.node(&conditions(&["Ready=True", "DiskPressure=False"])).expect(&[]);
        cluster
            .node(&conditions(&["Ready=True", "DiskPressure=True KubeletHasDiskPressure: kubelet has disk pressure"]));
        cluster.pod(&with(pod("web-0", json!({"state": ended("run", 137, 0, 880)})), &evicted)).shows(expect![[r#"
            Node/worker: node worker has DiskPressure: kubelet has disk pressure
              StatefulSet/web (likely): evicted: The node was low on resource: ephemeral-storage
        "#]]);
    }
}
