//! Which findings start a search for a cause, and which can end one.

use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::{Facts, Finding, Need, NodeTrouble, Outcome, Standing},
    },
    kinds::ConditionSeverity,
};

/// Whether it shows that something in scope is failing now.
pub fn is_ongoing(cluster: &ClusterContext<'_>, finding: &Finding) -> bool {
    match (finding.standing, &finding.facts) {
        (Standing::IfCause, _) => false,
        (Standing::IfLinked, _) => true,
        _ if finding.severity.is_loud() => true,
        // What made it exit may still be there.
        _ if finding.exit.is_some() => cluster.is_within(finding.last_seen, cluster.thresholds.silent_after),
        _ if finding.is_recovered() => false,
        (_, Facts::Condition { severity, .. }) => *severity > ConditionSeverity::Advisory,
        (_, Facts::LoggedError) => {
            let pod = cluster.state.pods.get(finding.object()).and_then(|history| history.present());
            let is_recent = cluster.is_within(finding.last_seen, cluster.thresholds.rate_window);
            is_recent && !finding.is_noise() && pod.is_some_and(|pod| !pod.has_succeeded())
        }
        _ => false,
    }
}

/// Whether this fault of an object fails whatever has that need of it.
pub fn fails(cluster: &ClusterContext<'_>, finding: &Finding, need: &Need) -> bool {
    let Some(history) = cluster.state.pods.get(finding.object()) else {
        return match finding.facts {
            Facts::Condition { severity, .. } => severity > ConditionSeverity::Advisory,
            Facts::Node(trouble) => matches!(trouble, NodeTrouble::Down | NodeTrouble::DownAsPlanned),
            Facts::WrongAddress { .. } => *need == Need::Working && finding.standing == Standing::Always,
            Facts::OverdueStep => false,
            _ => finding.severity.is_loud() || finding.standing != Standing::Always,
        };
    };
    let Some(pod) = history.present() else { return false };
    let stops_pod = match finding.exit {
        Some(exit) if exit.outcome == Outcome::CameBack => pod.columns.restarts > 1 && !finding.is_recovered(),
        Some(exit) => matches!(exit.outcome, Outcome::Looping | Outcome::Down),
        None => {
            !pod.is_well() && !pod.has_failed() && !matches!(finding.facts, Facts::LoggedError | Facts::Crash { .. })
        }
    };
    let is_current = !finding.is_recovered() && cluster.is_within(finding.last_seen, cluster.thresholds.silent_after);
    (finding.severity.is_loud() || finding.standing == Standing::IfLinked)
        && match need {
            Need::Running => stops_pod,
            Need::RunningOn(node) => stops_pod && pod.node.as_ref() == Some(node),
            Need::Working => stops_pod || is_current,
        }
}

/// Of an object's faults, the highest is taken as the cause.
pub fn rank(finding: &Finding) -> impl Ord + use<> {
    (finding.severity, finding.exit.is_some(), finding.object().is_pod())
}
