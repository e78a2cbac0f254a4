//! When a managed cluster is down or silent, the hub marks everything that it runs there as failing too.

use crate::diagnosis::{
    context::ClusterContext,
    finding::{Facts, Finding},
    link::{Effect, Link},
};

pub fn links(_: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    let mut links = Vec::new();
    for (symptom, finding) in findings.iter().enumerate() {
        let Facts::BehindFleetOutage(outage) = &finding.facts else { continue };
        let is_that_outage =
            |other: &Finding| matches!(&other.facts, Facts::FleetOutage(identity) if identity == outage);
        if let Some(cause) = findings.iter().position(is_that_outage) {
            links.push(Link::certain(
                cause,
                Effect::Repeats,
                symptom,
                "the agents of those clusters report their status",
            ));
        }
    }
    links
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn only_the_add_ons_of_silent_clusters_are_under_the_outage() {
        let mut cluster = fleet(40, 4);
        let stopped = conditions(&["Available=Unknown ManagedClusterLeaseUpdateStopped"]);
        cluster.resource(&crate::kinds::acm::ADD_ON, "vm9/search", &stopped);
        let counts = |findings: &[crate::diagnosis::Finding]| {
            findings.iter().map(|found| format!("{} {}", found.place(), found.count)).collect::<Vec<_>>()
        };
        assert_eq!(counts(cluster.findings()), ["fleet 4", "add-on search 1"]);
        assert_eq!(counts(&cluster.worst().symptoms), ["add-on search 4", "add-on work 4"]);
    }

    #[test]
    fn a_failure_from_before_the_outage_is_not_blamed_on_it() {
        let mut cluster = fleet(40, 1);
        let mut stale = conditions(&["Processing=False ResourceTypeInvalid"]);
        stale["status"]["conditions"][0]["lastTransitionTime"] = json!(at(-3600));
        cluster.resource(&crate::kinds::acm::VIEW, "vm0/status", &stale);
        assert_eq!(
            (cluster.findings().len(), cluster.worst().subjects.len(), cluster.worst().symptoms.len()),
            (1, 4, 2)
        );
    }
}
