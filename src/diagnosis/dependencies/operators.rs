//! What OpenShift's operators and its version depend on: the nodes, and whatever refuses a part of the release.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    diagnosis::{
        context::{Clue, SymptomContext},
        finding::{Facts, Finding, NodeTrouble, Standing},
    },
    kinds::openshift::{CLUSTER_OPERATOR, CLUSTER_VERSION, MACHINE_CONFIG_OPERATOR},
    static_regex, text,
};

pub fn find(symptom: &SymptomContext<'_>) -> Vec<Clue> {
    nodes(symptom).into_iter().chain(refusal(symptom)).collect()
}

/// The version says only which part it could not apply, as in `(212 of 873)`. Its operator logs why.
fn refusal(symptom: &SymptomContext<'_>) -> Option<Clue> {
    static PART: LazyLock<Regex> = static_regex!(r"\([0-9]+ of [0-9]+\)");
    let part = PART.find(symptom.text).filter(|_| symptom.finding.object().kind == CLUSTER_VERSION)?.as_str();
    let tells_why = |other: &Finding| {
        matches!(other.facts, Facts::LoggedError)
            && !other.is_recovered()
            && !other.is_noise()
            && other.evidence.iter().any(|evidence| evidence.text.contains(part))
    };
    Some(Clue::Found {
        cause: symptom.all.iter().position(tells_why)?,
        via: "its operator logs why it cannot apply that part".to_owned(),
    })
}

/// For an operator that lacks one of its pods, members or machines.
fn nodes(symptom: &SymptomContext<'_>) -> Vec<Clue> {
    static LACKS_MASTER: LazyLock<Regex> = static_regex!(
        r"requested instances are unavailable|Missing [0-9]+ available replica|members are available|Missing operand on node"
    );
    static LACKS_ANY: LazyLock<Regex> = static_regex!(
        r"(?i)awaiting [0-9]+ nodes|daemonset.* (?:not ready|unavailable|not making progress)|available [\w-]+ pods, want|to deploy pods|ready pods for .* daemonset"
    );
    static BLAMES_PODS: LazyLock<Regex> = static_regex!("(?i)crashloop|imagepull");
    let SymptomContext { cluster, finding, .. } = *symptom;
    let Some(operator) = cluster.state.resources.get(finding.object()).filter(|own| own.id.kind == CLUSTER_OPERATOR)
    else {
        return Vec::new();
    };
    let is_complaint =
        |kind: &str, is_true| matches!((kind, is_true), ("Degraded" | "Progressing", true) | ("Available", false));
    let complaints = operator.conditions.iter().filter(|condition| is_complaint(&condition.kind, condition.is_true()));
    let says = |test: &dyn Fn(&str) -> bool| complaints.clone().any(|condition| test(&condition.message));
    if says(&|message| BLAMES_PODS.is_match(message)) {
        return Vec::new();
    }
    // It updates the nodes of the control plane one at a time, and only while all the others are there.
    let awaits_masters = &*operator.id.name == MACHINE_CONFIG_OPERATOR && matches!(finding.facts, Facts::OverdueStep);
    let lacks_master = awaits_masters || says(&|message| LACKS_MASTER.is_match(message));
    let lacks_any = says(&|message| LACKS_ANY.is_match(message));

    let mut clues = Vec::new();
    for (cause, node) in symptom.all.iter().enumerate().filter(|(_, other)| keeps_pods_off(other)) {
        let name = &node.object().name;
        // Operators report only on the control plane's, so one that was not read is of it.
        let is_master = cluster.state.nodes.get(name).is_none_or(|history| history.node.is_control_plane());
        let is_down = matches!(node.facts, Facts::Node(NodeTrouble::Down));
        if is_down && says(&|message| text::has_name(message, name)) {
            clues.insert(0, Clue::Found { cause, via: format!("its error names node {name}") });
        } else if lacks_master && is_master || lacks_any && is_down {
            clues.push(Clue::Found { cause, via: format!("it needs node {name} too") });
        }
    }
    clues
}

fn keeps_pods_off(finding: &Finding) -> bool {
    match finding.facts {
        Facts::Node(NodeTrouble::Down) => finding.severity.is_loud() || finding.standing == Standing::IfCause,
        Facts::Node(NodeTrouble::Draining | NodeTrouble::UpdateFailed) => finding.severity.is_loud(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    const NOT_READY: &str = r#"Degraded=True X: NodeControllerDegraded: The master nodes not ready: node "m1.example.com" not ready since 2027-01-15 08:00:00 +0000 UTC because KubeletNotReady (PLEG is not healthy)"#;
    const SHORT: &str =
        "Degraded=True X: APIServerDeploymentDegraded: 1 of 3 requested instances are unavailable for apiserver";

    fn with_operators(states: &[(&str, &str)]) -> Cluster {
        let mut cluster = Cluster::new();
        for (name, state) in states {
            cluster.at(1000).cluster_operator(name, "4.17.5", &conditions(&[state]));
        }
        cluster
    }

    #[test]
    fn a_node_that_only_the_operators_tell_of_is_their_one_cause() {
        with_operators(&[("etcd", NOT_READY), ("kube-scheduler", NOT_READY), ("authentication", SHORT)])
            .shows(expect![[r#"
                Node/m1.example.com: node m1 is not ready: PLEG is not healthy
                  ClusterOperator/authentication (likely): ClusterOperator has Degraded=True: 1 of 3 requested instances are unavailable for apiserver
                  ClusterOperator/etcd (likely): Degraded=True: node "m1.example.com" not ready … UTC because KubeletNotReady (PLEG is not healthy)
                  ClusterOperator/kube-scheduler (likely): Degraded=True: node "m1.example.com" not ready … UTC because KubeletNotReady (PLEG is not healthy)
            "#]]);
    }

    #[test]
    fn a_worker_that_is_down_does_not_explain_the_control_plane_and_a_master_does_not_explain_a_crash() {
        let down = |pool| with(machine("n1", pool, ["Done", "new", "new"], ""), &node_down(0));
        let rows = |state: &str, pool| with_operators(&[("authentication", state)]).node(&down(pool)).findings().len();
        let crashing = format!("{SHORT} (crashlooping container is waiting in apiserver-1 pod)");
        assert_eq!([rows(SHORT, "master"), rows(SHORT, "worker"), rows(&crashing, "master")], [1, 2, 2]);
    }

    #[test]
    fn the_version_leads_to_the_error_that_its_operator_logs_for_that_part() {
        let failing = conditions(&["Failing=True UpdatePayloadFailed: Could not update route \"a/b\" (212 of 873)"]);
        let mut cluster = Cluster::new();
        cluster.at(1000).openshift(None, &failing).pod(&old_pod("cvo-0"));
        let error =
            r#"E0102 15:04:05.000000 1 a.go:1] error running apply for route "a/b" (212 of 873): host is taken"#;
        cluster.log("cvo-0", "run", 990, &format!("{error}\n").repeat(30)).shows(expect![[r#"
            StatefulSet/cvo: repeated error: host is taken
              ClusterVersion/version (likely): ClusterVersion has Failing=True: Could not update route "a/b" (212 of 873)
        "#]]);
    }
}
