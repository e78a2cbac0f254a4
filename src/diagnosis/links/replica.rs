//! When thousands of pods fail, one log of each workload is read first. It speaks for the replicas that end in the same way.

use std::collections::HashMap;

use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::{Facts, Finding},
        link::{Effect, Link},
    },
    model::{Name, ObjectRef},
};

pub fn links(_: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    let is_unread = |finding: &Finding| matches!(finding.facts, Facts::UnreadExit);
    let mut explained = HashMap::new();
    for (index, finding) in findings.iter().enumerate() {
        if !is_unread(finding)
            && finding.is_failing()
            && let Some(exit) = exit_of(finding)
        {
            explained.entry(exit).or_insert(index);
        }
    }
    let link = |(symptom, unread): (usize, &Finding)| {
        let cause = *explained.get(&exit_of(unread)?)?;
        let via = "it is a replica, and ends with the same exit code";
        // Those with one id are merged without a link.
        (findings[cause].id != unread.id).then(|| Link::likely(cause, Effect::Breaks, symptom, via))
    };
    findings.iter().enumerate().filter(|(_, finding)| is_unread(finding)).filter_map(link).collect()
}

fn exit_of(finding: &Finding) -> Option<(&ObjectRef, &Option<Name>, i32)> {
    Some((&finding.root, &finding.subjects.first()?.container, finding.exit?.code))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_replica_whose_log_is_unread_goes_under_one_that_ends_alike_and_under_no_other() {
        let mut cluster = Cluster::new();
        for (name, code) in [("web-0", 2), ("web-1", 2), ("worker-0", 2)] {
            cluster.pod(&pod(name, restarted(5, code, -10, -5)));
        }
        cluster.last_words("web-0", -5, PANIC);
        cluster.expect(&[
            "critical web: crash loop: boom in explode",
            "critical worker: crash loop: exit 2 after 5s, log not read",
        ]);
        cluster.expect_symptoms(&["web: crash loop: exit 2 after 5s, log not read"]);
        cluster.pod(&pod("web-2", restarted(5, 1, -10, -5)));
        assert_eq!(cluster.findings().len(), 3);
    }
}
