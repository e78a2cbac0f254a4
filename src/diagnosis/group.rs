//! Makes one row of the findings that are the same fault in several pods, workloads or clusters.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use chrono::TimeDelta;

use super::{
    finding::{Facts, Finding, Subject, extend_unique},
    order, title,
};
use crate::{model::Time, time};

/// This many workloads that begin to fail in one way within `AT_ONCE` are an outbreak.
const MANY_WORKLOADS: usize = 4;
const AT_ONCE: TimeDelta = TimeDelta::minutes(5);
/// Findings arrive pod by pod, so a repeated subject is among the last few.
const SUBJECTS_COMPARED: usize = 8;

/// Findings by their id, with one for each variant.
#[derive(Default)]
pub struct Groups(BTreeMap<String, Vec<Finding>>);

impl Groups {
    /// Symptoms are merged at once too, so that a fault on thousands of clusters keeps its evidence only once.
    pub fn add_roots(&mut self, roots: Vec<Finding>) {
        for root in roots {
            merge_symptoms(self.insert(root));
        }
    }

    /// Worst first.
    pub fn into_rows(self) -> Vec<Finding> {
        let mut rows = merge_outbreaks(self.into_findings());
        arrange(&mut rows);
        rows
    }

    /// Returns the finding that now stands for this one. One that has no variant goes with any.
    fn insert(&mut self, finding: Finding) -> &mut Finding {
        let variants = self.0.entry(finding.id.clone()).or_default();
        let agrees = |known: &Finding| match (&known.variant_id, &finding.variant_id) {
            (Some(known), Some(own)) => known == own,
            _ => true,
        };
        match variants.iter().position(agrees) {
            Some(index) => {
                merge(&mut variants[index], finding);
                &mut variants[index]
            }
            None => variants.push_mut(finding),
        }
    }

    fn into_findings(self) -> Vec<Finding> {
        self.0.into_values().flatten().collect()
    }
}

/// Merges the findings that have one id and one variant.
pub fn merge_alike(findings: Vec<Finding>) -> Vec<Finding> {
    let mut groups = Groups::default();
    for finding in findings {
        groups.insert(finding);
    }
    let mut merged = groups.into_findings();
    for finding in &mut merged {
        merge_symptoms(finding);
    }
    merged
}

fn merge_symptoms(finding: &mut Finding) {
    let mut symptoms = std::mem::take(&mut finding.symptoms);
    // The same signature in a pod's log and in its event is one finding, and does not cause itself.
    while let Some(index) = symptoms.iter().position(|symptom| symptom.id == finding.id) {
        let twin = symptoms.remove(index);
        symptoms.extend(twin.symptoms);
    }
    finding.symptoms = merge_alike(symptoms);
}

/// The worse of the two gives the wording, or else the first.
fn merge(all: &mut Finding, mut other: Finding) {
    let rank =
        |finding: &Finding| (finding.severity, !finding.muted, !finding.is_recovered(), finding.is_fatal_crash());
    if rank(&other) > rank(all) {
        std::mem::swap(all, &mut other);
    }
    // One workload's host or inner error must not be given as that of the others.
    if let Some((own, others)) = all.hit.as_ref().zip(other.hit.as_ref())
        && all.is_only_logged()
        && all.root != other.root
        && all.title != other.title
        && let Some(shared) = own.title_shared_with(others).filter(|shared| shared.len() < all.title.len())
    {
        all.title = shared;
    }
    all.count += other.count;
    all.muted &= other.muted;
    all.blocks_upgrade |= other.blocks_upgrade;
    all.seen(other.first_seen);
    all.seen(other.last_seen);
    if let Some(other_exit) = other.exit {
        let exit = all.exit.get_or_insert(other_exit);
        exit.looping_since = time::earliest(exit.looping_since, other_exit.looping_since);
    }
    if let Facts::Crash { recovered, .. } = &mut all.facts {
        *recovered &= !other.is_fatal_crash();
    }
    all.cite(&other);
    for subject in other.subjects {
        let is_same = |known: &Subject| known.object == subject.object && known.container == subject.container;
        if !all.subjects.iter().rev().take(SUBJECTS_COMPARED).chain(all.subjects.first()).any(is_same) {
            all.subjects.push(subject);
        }
    }
    extend_unique(&mut all.places, other.places);
    if all.changes.is_empty() {
        all.changes = other.changes;
    }
    extend_unique(&mut all.former_ids, other.former_ids);
    all.variant_id = all.variant_id.take().or(other.variant_id);
    all.symptoms.extend(other.symptoms);
}

fn merge_outbreaks(findings: Vec<Finding>) -> Vec<Finding> {
    let mut rows = Vec::new();
    let mut by_cause = BTreeMap::<String, Vec<Finding>>::new();
    for finding in findings {
        match finding.common_id.clone() {
            Some(common_id) => by_cause.entry(common_id).or_default().push(finding),
            None => rows.push(finding),
        }
    }
    for (common_id, alike) in by_cause {
        let size = |start| alike.iter().filter(|finding| began_with(start, finding)).count();
        let start = alike.iter().map(|finding| finding.first_seen).max_by_key(|start| size(*start)).flatten();
        if size(start) < MANY_WORKLOADS {
            rows.extend(alike);
            continue;
        }
        let (members, others) = alike.into_iter().partition(|finding| began_with(start, finding));
        rows.extend::<Vec<_>>(others);
        rows.extend(outbreak(common_id, members));
    }
    rows
}

fn began_with(start: Option<Time>, finding: &Finding) -> bool {
    match (start, finding.first_seen) {
        (Some(start), Some(first)) => (TimeDelta::zero()..=AT_ONCE).contains(&(first - start)),
        (start, first) => start == first,
    }
}

fn outbreak(common_id: String, members: Vec<Finding>) -> Option<Finding> {
    let ids: Vec<_> = members.iter().map(|member| member.id.clone()).collect();
    let mut members = members.into_iter();
    let mut all = members.next()?;
    for member in members {
        merge(&mut all, member);
    }
    all.explain(&format!(
        "{} workloads began to report it at about the same time, so they probably share the cause.",
        ids.len()
    ));
    all.id = common_id;
    extend_unique(&mut all.former_ids, ids);
    merge_symptoms(&mut all);
    Some(all)
}

/// Sorts the findings and the symptoms of each, and gives every one an id of its own.
fn arrange(findings: &mut [Finding]) {
    // Of two faults with one id, the worse or else the older keeps the id that it had alone.
    findings.sort_by_cached_key(|finding| {
        (Reverse((finding.severity, finding.breaks())), finding.place(), finding.onset(), finding.variant_id.clone())
    });
    let mut taken = HashSet::new();
    for finding in findings.iter_mut() {
        if !taken.insert(finding.id.clone())
            && let Some(variant_id) = finding.variant_id.clone()
        {
            let shared_id = std::mem::replace(&mut finding.id, variant_id);
            finding.former_ids.push(shared_id);
        }
        finding.title = title::fit(&finding.title, title::LIMIT);
        finding.evidence.sort_by_key(|evidence| evidence.time);
        arrange(&mut finding.symptoms);
    }
    order::sort(findings);
}

#[cfg(test)]
mod tests {
    use crate::{
        diagnosis::{ClusterDiagnosis, Diagnosis},
        testing::*,
    };

    fn sweep(clusters: &[&Cluster]) -> Vec<(String, String)> {
        let all: Vec<ClusterDiagnosis> = clusters.iter().flat_map(|cluster| cluster.0.diagnose_clusters()).collect();
        Diagnosis::combine(all, &crate::diagnosis::Questions::default())
            .findings
            .into_iter()
            .map(|finding| (finding.title, finding.id))
            .collect()
    }

    #[test]
    fn different_last_errors_in_one_workload_are_two_rows_whichever_cluster_answers_first() {
        let a = exits_with("a", "cannot open ledger 1");
        let b = exits_with("b", "the licence has run out");
        let c = exits_with("c", "cannot open ledger 2");
        let rows = sweep(&[&a, &b, &c]);
        assert_eq!(rows, sweep(&[&c, &b, &a]));
        let mut titles: Vec<_> = rows.iter().map(|(title, _)| title).collect();
        titles.sort();
        assert_eq!(titles, ["exit 1: cannot open ledger 1", "exit 1: the licence has run out"]);
        assert!(rows[0].1 == a.worst().id && rows[1].1 != rows[0].1);
    }

    #[test]
    fn a_fault_keeps_its_id_when_a_different_one_joins_it() {
        for [first, second] in [["app:1", "app:2"], ["app:2", "app:1"]] {
            let mut cluster = Cluster::new();
            cluster.pod(&pod_with_image("web-0", first, 0, waiting("ErrImagePull", "")));
            let alone = (cluster.worst().id.clone(), cluster.worst().title.clone());
            cluster.at(60).pod(&pod_with_image("web-1", second, 60, waiting("ErrImagePull", "")));
            assert_eq!((cluster.findings()[1].id.clone(), cluster.findings()[1].title.clone()), alone);
        }
    }

    #[test]
    fn a_dead_node_and_a_cordoned_one_of_the_same_name_are_two_rows() {
        let mut hub = Cluster::new();
        let mut spoke = Cluster::named("spoke");
        hub.node(&node_down(0));
        spoke.node(&json!({"spec": {"unschedulable": true}}));
        let titles: Vec<_> = sweep(&[&hub, &spoke]).into_iter().map(|(title, _)| title).collect();
        assert_eq!(
            titles,
            [
                "node worker is down: Kubelet stopped posting node status",
                "node worker is cordoned, perhaps for a drain"
            ]
        );
    }

    #[test]
    fn a_sweep_finds_an_outbreak_that_no_single_cluster_shows() {
        let denied = |name: &str| {
            let mut cluster = Cluster::named(name);
            let pod = format!("{name}-0");
            cluster.pod(&old_pod(&pod)).log(&pod, "run", 0, &format!("{DENIED}\n").repeat(3));
            cluster
        };
        let [a, b, c, d] = ["a", "b", "c", "d"].map(denied);
        assert_eq!([sweep(&[&a, &b, &c]).len(), sweep(&[&a, &b, &c, &d]).len()], [3, 1]);
    }

    #[test]
    fn an_outbreak_is_muted_by_its_own_id_and_not_by_one_of_its_members() {
        let mut cluster = Cluster::new();
        for name in ["a-0", "b-0", "c-0", "d-0"] {
            cluster.pod(&old_pod(name)).log(name, "run", 0, &format!("{DENIED}\n").repeat(3));
            if name == "a-0" {
                cluster.mute_worst().expect(&[]);
            }
        }
        cluster.expect(&["warning c +3: RBAC forbids it to list pods"]).mute_worst().expect(&[]);
    }

    #[test]
    fn captures_and_workloads_tell_findings_apart_until_many_fail_at_once() {
        let mut cluster = Cluster::new();
        let deny = |cluster: &mut Cluster, name: &str, resource: &str| {
            cluster.pod(&old_pod(name)).log(
                name,
                "run",
                0,
                &format!("{}\n", DENIED.replace("pods", resource)).repeat(3),
            );
            cluster.findings().len()
        };
        let counts =
            [("a-0", "pods"), ("a-1", "pods"), ("a-1", "nodes"), ("b-0", "pods"), ("c-0", "pods"), ("d-0", "pods")]
                .map(|(name, resource)| deny(&mut cluster, name, resource));
        assert_eq!(counts, [1, 1, 2, 3, 4, 2]);
    }
}
