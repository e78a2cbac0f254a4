//! The hub reports, for many clusters, a known failure that an agent's own log or status shows in more detail.

use crate::diagnosis::{
    context::ClusterContext,
    finding::{Facts, Finding},
    link::{Effect, Link},
};

pub fn links(_: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    let mut links = Vec::new();
    for (symptom, finding) in findings.iter().enumerate() {
        let (Facts::Fleet { extent }, Some(hit)) = (&finding.facts, &finding.hit) else { continue };
        let shows_it_too = |other: &Finding| {
            let is_same = other.hit.as_ref().is_some_and(|own| own.identity().eq(hit.identity()));
            is_same && other.common_id.is_some() && other.severity.is_loud()
        };
        if let Some(cause) = findings.iter().position(shows_it_too) {
            let link = Link::likely(cause, Effect::Breaks, symptom, "the hub reports the same known failure");
            links.push(Link { remark: Some(format!("The hub reports it too, for {extent}.")), ..link });
        }
    }
    links
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn the_hubs_report_is_under_the_agents_log_only_if_they_name_the_same_type() {
        let missing = |kind: &str| format!("the server doesn't have a resource type \"{kind}\"");
        let line = format!("ERROR ManagedClusterView failed to query resource: {}\n", missing("Subscription"));
        let mut cluster = fleet(20, 0);
        cluster.pod(&old_pod("agent-0")).log("agent-0", "run", 0, &line.repeat(3));
        for (path, kind) in [("vm1/a", "Subscription"), ("vm2/a", "Widget")] {
            cluster.resource(
                &crate::kinds::acm::VIEW,
                path,
                &conditions(&[&format!("Processing=False X: {}", missing(kind))]),
            );
        }
        let [agent, views] = cluster.findings() else { panic!("{:?}", cluster.findings()) };
        assert!(views.title.contains("Widget") && views.symptoms.is_empty());
        assert!(
            agent.explanation.ends_with("The hub reports it too, for 1 of 20 clusters.") && agent.symptoms.len() == 1
        );
    }
}
