//! The memory limits that all clusters share. Over a limit, the cluster that holds the most gives some up.

use std::collections::BTreeMap;

use super::{cluster::ClusterState, history::PodHistory, match_counter::MatchCounter};
use crate::model::{Name, ObjectRef};

const EVENT_MEMORY: usize = 16 << 20;
const MANIFEST_MEMORY: usize = 8 << 20;
const SPEC_CHANGE_MEMORY: usize = 8 << 20;
const COUNTER_MEMORY: usize = 32 << 20;
const DELETED_PODS: usize = 300;

type Clusters = BTreeMap<Name, ClusterState>;

pub fn trim_events(clusters: &mut Clusters) {
    if let Some(ClusterState { events, cited, .. }) =
        largest_if_over(clusters, EVENT_MEMORY, |cluster| cluster.events.memory())
    {
        events.trim_to(events.memory() / 4 * 3, |event| cited.contains(&event.about.object));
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

/// Returns the pod that was forgotten: the oldest of those with the least evidence.
pub fn trim_deleted_pods(clusters: &mut Clusters) -> Option<ObjectRef> {
    let cluster = largest_if_over(clusters, DELETED_PODS, |cluster| cluster.pods.deleted().len())?;
    let priority =
        |id: &&ObjectRef| (cluster.cited.contains(*id), cluster.pods.get(id).is_some_and(PodHistory::has_evidence));
    let pod = cluster.pods.deleted().iter().min_by_key(priority)?.clone();
    cluster.forget_pod(&pod);
    Some(pod)
}

/// Noise and unknown errors go first and crashes last, the oldest of each first.
pub fn trim_counters(clusters: &mut Clusters) {
    let counters = || {
        let pods = clusters.values().flat_map(|cluster| cluster.pods.histories());
        pods.flat_map(|(_, pod)| &pod.containers).flat_map(|container| &container.counters)
    };
    let mut excess = counters().map(MatchCounter::memory).sum::<usize>().saturating_sub(COUNTER_MEMORY);
    if excess == 0 {
        return;
    }
    let mut sizes: Vec<_> = counters().map(|counter| (counter.priority(), counter.memory())).collect();
    sizes.sort_unstable();
    for (priority, size) in sizes {
        excess = excess.saturating_sub(size);
        if excess == 0 {
            for container in clusters.values_mut().flat_map(|cluster| cluster.pods.containers_mut()) {
                container.counters.retain(|counter| counter.priority() > priority);
            }
            return;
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
