//! The memory limits that all clusters share. Over a limit, the cluster that holds the most gives some up.
//! The evidence of a loud finding is never given up, and whatever else a rule might have used becomes a gap.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{cluster::ClusterState, match_counter::MatchCounter};
use crate::model::{Dropped, Name, ObjectRef};

const EVENT_MEMORY: usize = 32 << 20;
const MANIFEST_MEMORY: usize = 8 << 20;
const SPEC_CHANGE_MEMORY: usize = 8 << 20;
const COUNTER_MEMORY: usize = 32 << 20;
const DELETED_PODS: usize = 300;

type Clusters = BTreeMap<Name, ClusterState>;

pub fn trim_events(clusters: &mut Clusters) {
    if let Some(ClusterState { events, cited, pods, coverage, .. }) =
        largest_if_over(clusters, EVENT_MEMORY, |cluster| cluster.events.memory())
    {
        // A scan cites nothing until it has read everything.
        let is_failing =
            |object: &ObjectRef| cited.contains(object) || pods.status(object).is_some_and(|pod| !pod.is_well());
        coverage.note_dropped(Dropped::Events, events.trim_to(events.memory() / 4 * 3, is_failing));
    }
}

pub fn trim_manifests(clusters: &mut Clusters) {
    let largest = largest_if_over(clusters, MANIFEST_MEMORY, |cluster| cluster.manifests.memory());
    if let Some(ClusterState { manifests, cited, .. }) = largest {
        manifests.trim_to(manifests.memory() / 4 * 3, |object| cited.contains(object));
    }
}

pub fn trim_spec_changes(clusters: &mut Clusters) {
    let total: usize = clusters.values().map(|cluster| cluster.spec_changes.memory()).sum();
    if let Some(largest) = largest_if_over(clusters, SPEC_CHANGE_MEMORY, |cluster| cluster.spec_changes.memory()) {
        largest.spec_changes.trim_to(largest.spec_changes.memory().saturating_sub(total - SPEC_CHANGE_MEMORY));
    }
}

/// Returns the pods that were forgotten: the oldest of those with the least evidence.
pub fn trim_deleted_pods(clusters: &mut Clusters) -> Vec<ObjectRef> {
    let Some(cluster) = largest_if_over(clusters, DELETED_PODS, |cluster| cluster.pods.deleted_beyond_evidence())
    else {
        return Vec::new();
    };
    let mut seen = HashSet::new();
    let mut candidates = Vec::new();
    for (id, history) in cluster.pods.deleted().iter().rev().filter_map(|id| Some((id, cluster.pods.get(id)?))) {
        let errors: BTreeSet<_> =
            history.counters().filter(|counter| counter.is_telling()).map(|counter| counter.key).collect();
        let has_errors = !errors.is_empty();
        // One pod is enough to show a fault that its whole workload had.
        let is_last_witness =
            seen.insert((history.pod.as_ref().map(|pod| pod.owner()), errors, history.has_evidence()));
        if !(is_last_witness && cluster.cited.contains(id)) {
            candidates.push((is_last_witness && has_errors, history.has_evidence(), id.clone()));
        }
    }
    cluster.pods.deleted_as_evidence = cluster.pods.deleted().len() - candidates.len();
    candidates.reverse();
    candidates.sort_by_key(|(is_loss, has_evidence, _)| (*is_loss, *has_evidence));
    // Several go at once, since choosing them takes a look at all.
    candidates.truncate(candidates.len().div_ceil(10));
    cluster.coverage.note_dropped(Dropped::DeletedPods, candidates.iter().filter(|(is_loss, ..)| *is_loss).count());
    let forgotten: Vec<_> = candidates.into_iter().map(|(_, _, id)| id).collect();
    for pod in &forgotten {
        cluster.forget_pod(pod);
    }
    forgotten
}

/// Noise and unknown errors go first and crashes last, the oldest of each first.
pub fn trim_counters(clusters: &mut Clusters) {
    let mut sizes = Vec::new();
    for ClusterState { pods, cited, .. } in clusters.values() {
        for (id, history) in pods.troubled() {
            let spare = history.counters().filter(|counter| !counter.is_telling() || !cited.contains(id));
            sizes.extend(spare.map(|counter| (counter.priority(), counter.memory())));
        }
    }
    if sizes.iter().map(|(_, size)| size).sum::<usize>() <= COUNTER_MEMORY {
        return;
    }
    sizes.sort_unstable();
    let mut kept = 0;
    let Some((highest_dropped, _)) = sizes.into_iter().rev().find(|(_, size)| {
        kept += size;
        kept > COUNTER_MEMORY
    }) else {
        return;
    };
    for ClusterState { pods, cited, coverage, .. } in clusters.values_mut() {
        for (id, container) in pods.containers_mut() {
            let is_dropped = |counter: &mut MatchCounter| {
                counter.priority() <= highest_dropped && !(counter.is_telling() && cited.contains(id))
            };
            let dropped = container.counters.extract_if(.., is_dropped);
            coverage.note_dropped(Dropped::Errors, dropped.filter(MatchCounter::is_telling).count());
        }
    }
}

fn largest_if_over(
    clusters: &mut Clusters,
    limit: usize,
    size: fn(&ClusterState) -> usize,
) -> Option<&mut ClusterState> {
    if clusters.values().map(size).sum::<usize>() <= limit {
        return None;
    }
    clusters.values_mut().max_by_key(|cluster| size(cluster))
}
