//! A Subscription repeats the failure of its install plan or its CSV.

use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::{Facts, Finding},
        link::{Effect, Link},
    },
    kinds::olm,
    model::Relation,
};

pub fn links(cluster: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    let mut links = Vec::new();
    for (symptom, finding) in findings.iter().enumerate() {
        let Facts::Condition { is_passed_on: true, .. } = finding.facts else { continue };
        let Some(subscription) = cluster.state.resources.get(finding.object()) else { continue };
        let csv = subscription.desired.as_ref().map(|name| olm::csv_of(subscription, name));
        for target in subscription.targets(Relation::InstallsWith).chain(&csv) {
            let is_its_condition =
                |other: &Finding| matches!(other.facts, Facts::Condition { .. }) && other.root == *target;
            if let Some(cause) = findings.iter().position(is_its_condition) {
                links.push(Link::certain(
                    cause,
                    Effect::Repeats,
                    symptom,
                    format!("it passes on the state of {target}"),
                ));
            }
        }
    }
    links
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_subscription_is_under_its_failed_plan() {
        let mut cluster = Cluster::new();
        cluster.subscription(OLD_CSV, &conditions(&["InstallPlanFailed=True X: it is odd"]));
        cluster.expect(&["warning acm: Subscription has InstallPlanFailed=True: it is odd"]);
        cluster.plan("Failed").expect(&["warning plan: InstallPlan is Failed"]);
        cluster.expect_symptoms(&["acm: Subscription has InstallPlanFailed=True: it is odd"]);
    }
}
