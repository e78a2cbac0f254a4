//! The thing that people deploy, and the revisions of its pod template.

use super::{
    id::{Name, ObjectRef},
    kind::Kind,
    reference::Relation,
    resource::{Detail, Resource},
};
use crate::time::Time;

/// A Deployment, not its ReplicaSet. A pod with no owner is its own workload.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Workload {
    pub kind: Kind,
    pub name: Name,
}

impl Workload {
    /// Removes the suffixes that controllers add, for when only an object's name is known.
    pub fn guess(kind: &Kind, name: &str) -> Self {
        // Generated suffixes have no vowels, so that they never spell a word.
        let is_generated = |suffix: &str| suffix.bytes().all(|byte| b"bcdfghjklmnpqrstvwxz2456789".contains(&byte));
        if let Some((owner, suffix)) = name.rsplit_once('-') {
            if *kind == Kind::POD && suffix.len() == 5 && is_generated(suffix) {
                return Self::guess(&Kind::REPLICA_SET, owner);
            }
            if *kind == Kind::REPLICA_SET && (6..=10).contains(&suffix.len()) && is_generated(suffix) {
                return Self { kind: Kind::DEPLOYMENT, name: owner.into() };
            }
            // A CronJob names each Job after the minute for which it was scheduled.
            if *kind == Kind::JOB && suffix.len() >= 8 && suffix.bytes().all(|byte| byte.is_ascii_digit()) {
                return Self { kind: Kind::CRON_JOB, name: owner.into() };
            }
        }
        Self { kind: kind.clone(), name: name.into() }
    }

    pub fn is_job(&self) -> bool {
        self.kind == Kind::JOB || self.kind == Kind::CRON_JOB
    }

    /// The key of this workload, given an object that belongs to it.
    pub fn object_for(&self, owned: &ObjectRef) -> ObjectRef {
        // A static pod's workload is its name without the node's, and no object has that name.
        if self.kind == owned.kind {
            return owned.by_name();
        }
        ObjectRef { kind: self.kind.clone(), name: self.name.clone(), ..owned.by_name() }
    }
}

/// One pod template that a workload has run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    pub hash: Name,
    /// Zero if only its pods were seen.
    pub number: u32,
    pub since: Time,
    /// Each container's name and image.
    pub images: Vec<(Name, Name)>,
}

impl Revision {
    /// The Deployment that owns a ReplicaSet, and the revision that the set runs.
    pub fn of_replica_set(set: &Resource) -> Option<(ObjectRef, Self)> {
        let Detail::Template { revision, images } = &set.detail else { return None };
        let owner = set.targets(Relation::OwnedBy).next()?;
        let hash = set.id.name.strip_prefix(&format!("{}-", owner.name)).unwrap_or(&set.id.name).into();
        Some((owner.clone(), Self { hash, number: *revision, since: set.created?, images: images.clone() }))
    }
}
