//! A workload's rollouts, from its ReplicaSets or its `ControllerRevision`s.

use chrono::TimeDelta;

use super::template;
use crate::{
    diagnosis::{context::ClusterContext, finding::ObjectChange},
    kinds::workloads::CONTROLLER_REVISION,
    model::{
        Detail, Kind, Lead, ObjectRef, Relation, Resource, Time,
        api::{Controller, ControllerRevision, Template},
    },
    text,
    time::is_apart,
};

/// How long a controller may take to make a revision of an edit.
const CONTROLLER_DELAY: TimeDelta = TimeDelta::minutes(1);

/// A revision's number, its object and its template.
type Numbered<'a> = (u32, &'a Resource, &'a Template);

#[derive(Clone, PartialEq, Eq)]
pub struct WorkloadRevision {
    /// Its ReplicaSet or `ControllerRevision`.
    pub object: ObjectRef,
    pub number: u32,
    pub created: Option<Time>,
    /// How it differs from the one before, or for the first its images.
    pub summary: String,
    /// The fields that diagnosis keeps.
    pub template: Template,
}

pub fn latest(cluster: &ClusterContext<'_>, workload: &Resource) -> Option<ObjectChange> {
    workload.body::<Controller>()?;
    let edit = workload.last_edit("spec.template");
    if edit.is_some() {
        follow(cluster, workload);
    }
    let revisions = held(cluster, workload);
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

/// Every revision that the cluster keeps, oldest first.
pub fn history(cluster: &ClusterContext<'_>, workload: &Resource) -> Vec<WorkloadRevision> {
    follow(cluster, workload);
    let revisions = held(cluster, workload);
    let earlier = std::iter::once(None).chain(revisions.iter().map(Some));
    let describe = |(&(number, revision, new), earlier): (&Numbered<'_>, Option<&Numbered<'_>>)| WorkloadRevision {
        object: revision.id.clone(),
        number,
        created: revision.created,
        summary: match earlier {
            Some((_, _, old)) => template::difference(old, new),
            None => text::listed(new.spec.containers.iter().map(|container| &container.image)),
        },
        template: new.clone(),
    };
    revisions.iter().zip(earlier).map(describe).collect()
}

fn kind_for(workload: &Resource) -> Kind {
    if workload.id.kind == Kind::DEPLOYMENT { Kind::REPLICA_SET } else { CONTROLLER_REVISION }
}

fn follow(cluster: &ClusterContext<'_>, workload: &Resource) {
    if let Some(selector) = workload.body::<Controller>().and_then(|controller| controller.spec.selector.as_ref()) {
        cluster.follow(Lead::labelled(kind_for(workload), &workload.id.namespace, selector));
    }
}

/// Oldest first.
fn held<'a>(cluster: &ClusterContext<'a>, workload: &Resource) -> Vec<Numbered<'a>> {
    let kind = kind_for(workload);
    let owned = cluster.state.references.sources(Relation::OwnedBy, &workload.id).filter(|id| id.kind == kind);
    let mut revisions: Vec<_> = owned.filter_map(|id| numbered(cluster.state.resources.get(id)?)).collect();
    revisions.sort_by_key(|(number, revision, _)| (*number, revision.created));
    revisions
}

fn numbered(revision: &Resource) -> Option<Numbered<'_>> {
    if let Detail::Template { revision: number, .. } = revision.detail {
        return Some((number, revision, revision.template()?));
    }
    let stored = revision.body::<ControllerRevision>()?;
    Some((stored.revision, revision, stored.data.spec.template.as_deref()?))
}
