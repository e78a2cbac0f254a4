//! Makes one row of the findings that are the same fault in several pods, workloads or clusters.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use chrono::TimeDelta;

use super::{
    finding::{Certainty, Facts, Finding, Subject},
    order, title,
};
use crate::{
    model::{Kind, Time},
    text, time,
};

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
        let mut rows = merge_shared(self.into_findings());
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
        let mut findings: Vec<_> = self.0.into_values().flatten().collect();
        findings.iter_mut().for_each(drop_repeats);
        findings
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
    for (list, more) in [(&mut all.places, other.places), (&mut all.former_ids, other.former_ids)] {
        if !list.ends_with(&more) {
            list.extend(more);
        }
    }
    if all.changes.is_empty() {
        all.changes = other.changes;
    }
    match (&all.shared_cause, other.shared_cause) {
        (Some(own), Some(others)) if own.id != others.id => all.shared_cause = None,
        // The log of only one pod may have been read.
        (None, others) if all.variant_id.is_none() => all.shared_cause = others,
        _ => {}
    }
    all.variant_id = all.variant_id.take().or(other.variant_id);
    all.symptoms.extend(other.symptoms);
}

/// One row for the workloads that have one cause, and then one for those that begin to fail in one way at one time.
fn merge_shared(findings: Vec<Finding>) -> Vec<Finding> {
    let rows = merge_by(findings, |finding| {
        // What is over does not have a cause in common with what goes on.
        let cause = finding.shared_cause.as_ref().filter(|_| !finding.is_recovered())?;
        Some((cause.id.clone(), cause.certainty))
    });
    merge_by(rows, |finding| {
        let is_explained =
            finding.shared_cause.as_ref().is_some_and(|cause| cause.is_conclusive || cause.id == finding.id);
        Some((finding.common_id.clone().filter(|_| !is_explained)?, Certainty::Likely))
    })
}

fn merge_by(findings: Vec<Finding>, cause_of: fn(&Finding) -> Option<(String, Certainty)>) -> Vec<Finding> {
    let mut rows = Vec::new();
    let mut by_cause = BTreeMap::<_, Vec<Finding>>::new();
    for finding in findings {
        match cause_of(&finding) {
            Some(cause) => by_cause.entry(cause).or_default().push(finding),
            None => rows.push(finding),
        }
    }
    for ((id, certainty), mut alike) in by_cause {
        let members = match certainty {
            Certainty::Certain if alike.iter().any(|finding| finding.root != alike[0].root) => {
                std::mem::take(&mut alike)
            }
            Certainty::Certain => Vec::new(),
            Certainty::Likely => take_outbreak(&mut alike),
        };
        rows.extend(alike);
        rows.extend(shared_row(id, certainty, members));
    }
    rows
}

/// The most that began within `AT_ONCE` of each other, if they are enough.
fn take_outbreak(alike: &mut Vec<Finding>) -> Vec<Finding> {
    let mut starts: Vec<_> = alike.iter().map(|finding| finding.first_seen).collect();
    starts.sort_unstable();
    let size = |index: usize| starts[index..].partition_point(|&other| began_with(starts[index], other));
    let Some(best) = (0..starts.len()).max_by_key(|&index| size(index)).filter(|&best| size(best) >= MANY_WORKLOADS)
    else {
        return Vec::new();
    };
    alike.extract_if(.., |finding| began_with(starts[best], finding.first_seen)).collect()
}

fn began_with(start: Option<Time>, first_seen: Option<Time>) -> bool {
    match (start, first_seen) {
        (Some(start), Some(first)) => (TimeDelta::zero()..=AT_ONCE).contains(&(first - start)),
        (start, first) => start == first,
    }
}

fn shared_row(id: String, certainty: Certainty, mut members: Vec<Finding>) -> Option<Finding> {
    // The first gives the wording.
    members.sort_by_cached_key(Finding::place);
    let ids: Vec<_> = members.iter().map(|member| member.id.clone()).collect();
    let have_one_title = members.iter().all(|member| member.title == members[0].title);
    let mut members = members.into_iter();
    let mut all = members.next()?;
    for member in members {
        merge(&mut all, member);
    }
    if let Some(cause) = all.shared_cause.as_ref().filter(|cause| cause.id == id && !have_one_title) {
        all.title.clone_from(&cause.title);
    }
    let many = text::counted(ids.len(), if all.root.kind == Kind::NODE { "node" } else { "workload" });
    let shared = match certainty {
        Certainty::Certain => format!("{many} fail for this one reason."),
        Certainty::Likely => {
            format!("{many} began to report it at about the same time, so they probably share the cause.")
        }
    };
    all.explanation = format!("{shared} For {}: {}", all.places.first().map_or("one", String::as_str), all.explanation);
    all.former_ids.extend(ids.into_iter().chain(all.common_id.clone()).filter(|former| *former != id));
    all.former_ids.extend(all.variant_id.take());
    all.id = id;
    drop_repeats(&mut all);
    merge_symptoms(&mut all);
    Some(all)
}

/// `merge` leaves this to its callers, since a search at each step would be slow for thousands of workloads.
fn drop_repeats(finding: &mut Finding) {
    for list in [&mut finding.places, &mut finding.former_ids] {
        if list.len() > 1 {
            let mut seen = HashSet::new();
            list.retain(|item| seen.insert(item.clone()));
        }
    }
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
        cluster.expect(&["warning b +3: RBAC forbids it to list pods"]).mute_worst().expect(&[]);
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
