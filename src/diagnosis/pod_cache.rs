//! What the rules last found in each pod, so that with thousands failing the work follows what has changed.
//!
//! A pod is looked at again when its status, its log or its events change. Rules also go by the time and by other
//! objects, so every pod is looked at again after 10 to 20 s.

use std::collections::HashMap;

use chrono::TimeDelta;

use super::{context::ClusterContext, finding::Finding};
use crate::{
    model::{ConnectionState, Lead, ObjectRef, Time},
    store::PodHistory,
};

/// With fewer troubled pods, looking at all of them is quick.
pub const MANY_PODS: usize = 1000;
const LEAST_SECONDS: i64 = 10;

#[derive(Default)]
pub struct PodCache(HashMap<ObjectRef, Checked>);

struct Checked {
    revision: u64,
    valid: std::ops::Range<Time>,
    findings: Vec<Finding>,
    leads: Vec<Lead>,
    /// The ids of the findings whose errors point to no other object.
    dead_ends: Vec<String>,
}

impl PodCache {
    /// The findings of these pods, in order. `check` is called for each that has none which still hold.
    pub(super) fn findings<'p>(
        &mut self,
        cluster: &ClusterContext<'_>,
        pods: &[(&'p ObjectRef, &'p PodHistory)],
        check: impl Fn(&'p ObjectRef, &'p PodHistory) -> Vec<Finding>,
    ) -> Vec<Finding> {
        // Only the clock of a live cluster is sure to move on.
        if pods.len() < MANY_PODS || cluster.state.coverage.connection != ConnectionState::Live {
            *self = Self::default();
            return pods.iter().flat_map(|(id, history)| check(id, history)).collect();
        }
        self.0.retain(|_, checked| checked.valid.contains(&cluster.now));
        let mut findings = Vec::with_capacity(pods.len());
        for (&(id, history), spread) in pods.iter().zip((0..LEAST_SECONDS).cycle()) {
            if let Some(checked) = self.0.get(id).filter(|checked| checked.revision == history.revision) {
                cluster.ask_for(&checked.leads);
                findings.extend_from_slice(&checked.findings);
                continue;
            }
            let (lead_count, own) = (cluster.lead_count(), check(id, history));
            findings.extend_from_slice(&own);
            let checked = Checked {
                revision: history.revision,
                valid: cluster.now..cluster.now + TimeDelta::seconds(LEAST_SECONDS + spread),
                findings: own,
                leads: cluster.leads_since(lead_count),
                dead_ends: Vec::new(),
            };
            self.0.insert(id.clone(), checked);
        }
        findings
    }

    pub(super) fn is_dead_end(&self, finding: &Finding) -> bool {
        self.0.get(finding.object()).is_some_and(|checked| checked.dead_ends.contains(&finding.id))
    }

    pub(super) fn mark_dead_end(&mut self, finding: &Finding) {
        if let Some(checked) = self.0.get_mut(finding.object()) {
            checked.dead_ends.push(finding.id.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::MANY_PODS;
    use crate::testing::*;

    #[test]
    fn a_change_to_a_pod_shows_at_once_and_the_passing_of_time_within_20_seconds() {
        let mut cluster = Cluster::new();
        cluster.0.reuse_findings();
        for index in 0..MANY_PODS {
            let pod = pod(&format!("web-{index}"), waiting("ErrImagePull", "i/o timeout"));
            let pod = crate::decode::pod(&"hub".into(), &pod.to_string(), crate::decode::Release::LATEST).unwrap();
            cluster.0.observe(Observation::Pod(pod.into()));
        }
        // Its grace period ends after 120 s.
        cluster.at(115).expect(&[]).at(124).expect(&[]);
        cluster.event("Pod/web-7", "Failed", "Failed to pull: timeout", 1, 124);
        assert!(cluster.worst().severity.is_loud());
        assert_eq!(&*cluster.worst().object().name, "web-7");
        assert_eq!(&*cluster.at(135).worst().object().name, "web-0");
    }
}
