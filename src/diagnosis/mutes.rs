//! The findings that the user does not want to hear of.

use std::collections::BTreeSet;

use super::finding::Finding;

/// Each is the id of a finding or of a signature.
#[derive(Clone, Default)]
pub struct Mutes(BTreeSet<String>);

impl Mutes {
    pub fn covers(&self, finding: &Finding) -> bool {
        self.0.iter().any(|mute| names(mute, finding))
    }

    pub fn toggle(&mut self, finding: &Finding) {
        if finding.muted {
            self.0.retain(|mute| !names(mute, finding));
        } else {
            // The shared id would also mute a different fault, such as the death of a node that is only cordoned now.
            self.0.insert(finding.exact_id().to_owned());
        }
    }
}

impl FromIterator<String> for Mutes {
    fn from_iter<I: IntoIterator<Item = String>>(ids: I) -> Self {
        Self(ids.into_iter().collect())
    }
}

fn names(mute: &str, finding: &Finding) -> bool {
    finding.is_named(mute)
        || finding.common_id.as_deref() == Some(mute)
        || finding.shared_cause.as_ref().is_some_and(|cause| cause.id == mute)
        || finding.hit.as_ref().is_some_and(|hit| hit.includes(mute))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn muting_a_cordon_does_not_mute_the_death_of_the_node() {
        let mut cluster = Cluster::new();
        cluster.node(&json!({"spec": {"unschedulable": true}})).mute_worst();
        assert!(cluster.worst().muted);
        cluster.node(&node_down(0)).at(2000);
        cluster.expect(&["critical worker: node worker is down: Kubelet stopped posting node status"]);
    }

    #[test]
    fn each_of_two_faults_with_one_id_is_muted_alone_with_the_replicas_that_say_too_little() {
        let mut cluster = Cluster::new();
        cluster.at(900).pod(&pod("web-0", restarted(1, 1, 0, 900)));
        for (name, error) in [("web-1", "cannot open the ledger"), ("web-2", "the licence has run out")] {
            let line = format!("E0102 15:04:05.000000 1 a.go:1] {error}");
            cluster.pod(&pod(name, restarted(1, 1, 0, 900))).last_words(name, 900, &line);
        }
        assert!(cluster.findings().iter().all(|finding| finding.title.starts_with("exit 1: ")));
        for left in [1, 0] {
            cluster.mute_worst();
            assert_eq!(cluster.findings().iter().filter(|finding| !finding.muted).count(), left);
        }
    }
}
