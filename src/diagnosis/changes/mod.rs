//! What changed shortly before a fault began, from what was seen and from what the cluster keeps: revisions and
//! `managedFields`.

mod edits;
mod revisions;
mod template;

use std::cmp::Reverse;

use chrono::TimeDelta;

pub use self::revisions::{WorkloadRevision, history as revisions_of};
use super::{
    context::ClusterContext,
    finding::{Finding, ObjectChange, Standing, extend_unique},
};
use crate::model::{Kind, ObjectRef, Relation};

const SHORTLY_BEFORE: TimeDelta = TimeDelta::hours(1);
/// The kubelet's clock and the API server's differ a little.
const SLACK: TimeDelta = TimeDelta::minutes(5);
const SAME_CHANGE: TimeDelta = TimeDelta::seconds(5);
const CHANGE_LIMIT: usize = 6;
const CONFIG_MAP_LIMIT: usize = 6;

/// The changes to a finding's root and to what that refers to, the latest first.
pub fn before(cluster: &ClusterContext<'_>, finding: &Finding) -> Vec<ObjectChange> {
    let symptoms = finding.all_symptoms();
    let onset = finding.onset().or_else(|| symptoms.iter().filter_map(|symptom| symptom.finding.onset()).min());
    let onset = onset.unwrap_or(cluster.now);
    let latest_onset = finding.latest_onset().unwrap_or(onset);
    let mut objects = vec![finding.root.clone()];
    extend_unique(&mut objects, referred_to(cluster, finding));

    let mut changes = Vec::new();
    for object in objects.iter().filter_map(|id| cluster.look_up(id).found()) {
        let is_root = object.id.by_name() == finding.root;
        let recalled = revisions::latest(cluster, object).into_iter().chain(edits::of(object));
        changes.extend(with_those_seen(cluster, &object.id, recalled));
        // A policy or a quota breaks things by being created. A workload that is new has not changed.
        if is_root
            && finding.standing == Standing::IfCause
            && object.template().is_none()
            && edits::of(object).is_empty()
            && cluster.state.spec_changes.of(&object.id).next().is_none()
        {
            changes.extend(edits::creation(object));
        }
    }
    changes.retain(|change| onset - change.time <= SHORTLY_BEFORE && change.time - latest_onset <= SLACK);
    changes.sort_by_key(|change| Reverse(change.time));
    changes.truncate(CHANGE_LIMIT);
    changes
}

/// A change that was watched has the earlier value too, so it replaces the cluster's own record of it.
fn with_those_seen(
    cluster: &ClusterContext<'_>,
    id: &ObjectRef,
    recalled: impl Iterator<Item = ObjectChange>,
) -> Vec<ObjectChange> {
    let seen = cluster.state.spec_changes.of(id).map(|change| ObjectChange {
        object: id.by_name(),
        time: change.time,
        by: change.by.clone(),
        summary: change.summary.clone(),
    });
    let mut changes: Vec<_> = seen.collect();
    let was_seen = |old: &ObjectChange| changes.iter().any(|seen| (seen.time - old.time).abs() <= SAME_CHANGE);
    let others: Vec<_> = recalled.filter(|old| !was_seen(old)).collect();
    changes.extend(others);
    changes
}

fn referred_to(cluster: &ClusterContext<'_>, finding: &Finding) -> Vec<ObjectRef> {
    let mut objects: Vec<_> = finding.needs.iter().map(|need| need.object.clone()).collect();
    if let Some(root) = cluster.look_up(&finding.root).found() {
        objects.extend(root.targets(Relation::Uses).map(|target| cluster.resolve(target)));
    }
    if let Some(spec) = cluster.state.pods.status(finding.object()).and_then(|pod| pod.spec()) {
        // Every pod mounts the cluster's own certificates.
        let names = spec.config_maps().into_iter().filter(|name| !name.ends_with("-ca.crt"));
        for name in names.take(CONFIG_MAP_LIMIT) {
            let config_map = cluster.id(Kind::CONFIG_MAP, &finding.root.namespace, name);
            cluster.fetch(&config_map);
            objects.push(config_map);
        }
    }
    objects
}

#[cfg(test)]
mod tests {
    use super::{Kind, ObjectChange};
    use crate::kinds::workloads::CONTROLLER_REVISION;
    use crate::testing::*;

    /// The changes of a stateful set that crashes, and whose second revision has these variables.
    fn changes(edited_at: i64, rolled_out: i64, env: &Value) -> Vec<ObjectChange> {
        let mut cluster = Cluster::fully_read();
        let set = json!({"metadata": {"creationTimestamp": at(-90_000)}, "spec": {"selector": {"matchLabels": {"app": "web"}}}});
        cluster.resource(&Kind::STATEFUL_SET, "ns/web", &with(set, &edited("helm", "spec.template", edited_at)));
        let first = json!([{"name": "WORKERS", "value": "8"}, {"name": "DB_PASSWORD", "value": "hunter2"}]);
        for (revision, created, env) in [(1, -90_000, &first), (2, rolled_out, env)] {
            let owners = json!([{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "web"}]);
            let body = json!({
                "metadata": {"creationTimestamp": at(created), "ownerReferences": owners}, "revision": revision,
                "data": {"spec": {"template": {"spec": {"containers": [{"name": "app", "env": env}]}}}},
            });
            cluster.resource(&CONTROLLER_REVISION, &format!("ns/web-{revision}"), &body);
        }
        cluster.dies("web", "ledger 41 is out of balance").worst().changes.clone()
    }

    #[test]
    fn a_recent_revision_says_how_it_differs_and_hides_credentials() {
        let env = json!([{"name": "WORKERS", "value": "0"}, {"name": "DB_PASSWORD", "value": "swordfish"}]);
        let summaries: Vec<_> = changes(600, 600, &env).into_iter().map(|change| change.summary).collect();
        expect!["revision 2: containers[app].env[DB_PASSWORD].value: [REDACTED] → [REDACTED], containers[app].env[WORKERS].value: 8 → 0"].assert_eq(&summaries.join("\n"));
        assert_eq!(changes(-9000, -9000, &env), []);
    }

    #[test]
    fn a_revision_is_not_put_down_to_whoever_wrote_an_earlier_one() {
        let author = |edited_at| changes(edited_at, 600, &json!([]))[0].by.clone();
        assert_eq!(author(598).as_deref(), Some("helm"));
        assert_eq!(author(-9000), None);
    }
}
