//! A workload's latest rollout, from its ReplicaSets or its `ControllerRevision`s.

use chrono::TimeDelta;

use super::template;
use crate::{
    diagnosis::{context::ClusterContext, finding::ObjectChange},
    kinds::workloads::CONTROLLER_REVISION,
    model::{
        Detail, Kind, Lead, Relation, Resource,
        api::{Controller, ControllerRevision, Template},
    },
    time::is_apart,
};

/// How long a controller may take to make a revision of an edit.
const CONTROLLER_DELAY: TimeDelta = TimeDelta::minutes(1);

pub fn latest(cluster: &ClusterContext<'_>, workload: &Resource) -> Option<ObjectChange> {
    let selector = workload.body::<Controller>()?.spec.selector.as_ref();
    let kind = if workload.id.kind == Kind::DEPLOYMENT { Kind::REPLICA_SET } else { CONTROLLER_REVISION };
    let edit = workload.last_edit("spec.template");
    if let Some(selector) = selector.filter(|_| edit.is_some()) {
        cluster.follow(Lead::labelled(kind.clone(), &workload.id.namespace, selector));
    }
    let owned = cluster.state.references.sources(Relation::OwnedBy, &workload.id).filter(|id| id.kind == kind);
    let mut revisions: Vec<_> = owned.filter_map(|id| numbered(cluster.state.resources.get(id)?)).collect();
    revisions.sort_by_key(|(number, revision, _)| (*number, revision.created));
    let (time, summary) = match revisions[..] {
        [.., (_, before, old), (number, revision, new)] => {
            // A rollback reuses an older object, so only the edit dates it.
            let time = if revision.created < before.created { edit?.time } else { revision.created };
            (time, format!("revision {number}: {}", template::difference(old, new)))
        }
        _ => (edit?.time, "set one or more fields of its spec".to_owned()),
    };
    // Removing a field leaves no entry in `managedFields`, so the last entry may be of an earlier rollout.
    let edit = edit.filter(|edit| !is_apart(edit.time, time, CONTROLLER_DELAY));
    Some(ObjectChange {
        object: workload.id.by_name(),
        time: time?,
        by: edit.map(|edit| edit.manager.clone()),
        summary,
    })
}

fn numbered(revision: &Resource) -> Option<(u32, &Resource, &Template)> {
    if let Detail::Template { revision: number, .. } = revision.detail {
        return Some((number, revision, revision.template()?));
    }
    let stored = revision.body::<ControllerRevision>()?;
    Some((stored.revision, revision, stored.data.spec.template.as_deref()?))
}
