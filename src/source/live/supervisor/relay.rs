//! Passes objects on, and remembers which, so that a later list shows what was deleted meanwhile.

use std::collections::{HashMap, HashSet};

use super::Supervisor;
use crate::{
    model::{Kind, Manifest, Name, ObjectRef, Observation},
    source::live::{
        Namespaces, kinds,
        objects::{Decoded, Item},
        target::Target,
    },
};

#[derive(Default)]
pub struct Inventory {
    /// Each with the clock when it was last seen, and the node that its watch was for.
    known: HashMap<ObjectRef, (u64, Option<Name>)>,
    clock: u64,
    undecodable: HashSet<ObjectRef>,
    /// A lease is renewed every few seconds, and only a new holder is news.
    holders: HashMap<ObjectRef, Vec<ObjectRef>>,
}

impl Inventory {
    pub fn begin_list(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// What this watch covers and was last seen before that time on the clock.
    pub fn from(&self, target: &Target, before: u64) -> Vec<ObjectRef> {
        let stale =
            self.known.iter().filter(|(id, (seen, node))| *seen < before && *node == target.node && target.covers(id));
        stale.map(|(id, _)| id.clone()).collect()
    }

    pub fn objects(&self) -> impl Iterator<Item = &ObjectRef> {
        self.known.keys()
    }
}

impl Supervisor {
    /// Says whether it may change what is to be watched.
    pub(super) async fn apply(&mut self, target: &Target, Decoded { id, item, whole }: Decoded) -> bool {
        if self.is_outside_scope(&id) || id.is_pod() && !self.options.pods.admits(&id.name) {
            return false;
        }
        self.forget_undecodable(&id).await;
        let is_new = self.inventory.known.insert(id.clone(), (self.inventory.clock, target.node.clone())).is_none();
        let mut changes_plan = false;
        match item {
            Item::Pod(pod) => {
                changes_plan = is_new && self.kinds.populated.insert(id.namespace.clone());
                if is_new && matches!(&self.options.namespaces, Namespaces::Named(_)) {
                    self.report_gap(format!("namespace {}", id.namespace), None).await;
                }
                self.outlet.send(Observation::Pod(pod.clone())).await;
                self.logs.update(&pod).await;
            }
            Item::Event(event) => {
                // Only the workload itself can say whether it still lacks its pods.
                if event.reason == "FailedCreate" {
                    self.look_up(event.about.clone(), Observation::Manifest);
                }
                self.outlet.send(Observation::Event(event)).await;
            }
            Item::Node(node) => {
                changes_plan = if node.cordoned {
                    self.kinds.draining.insert(id.name.clone())
                } else {
                    self.kinds.draining.remove(&id.name)
                };
                self.outlet.send(Observation::Node(node.clone())).await;
                self.logs.set_node_ready(&node.id.name, !node.is_down()).await;
            }
            Item::Resource(resource) => {
                if kinds::points_at_namespaces(resource.kind) {
                    let namespaces = resource.named("Namespace").map(|namespace| namespace.name.clone()).collect();
                    self.planner.pointers.insert(id.clone(), namespaces);
                    changes_plan = true;
                }
                let is_renewal = resource.kind == Kind::Lease
                    && self
                        .inventory
                        .holders
                        .insert(id.clone(), resource.names.clone())
                        .is_some_and(|holder| holder == resource.names);
                if !is_renewal {
                    self.outlet.send(Observation::Resource(resource)).await;
                }
            }
            Item::Namespace { is_for_add_ons } => {
                changes_plan = self.planner.existing.insert(id.name.clone(), is_for_add_ons) != Some(is_for_add_ons);
            }
            Item::CopiedCsv => {}
            Item::Undecodable(why) => {
                self.report_gap(id.to_string(), Some(why)).await;
                self.inventory.undecodable.insert(id.clone());
            }
        }
        if let Some(json) = whole {
            self.outlet.send(Observation::Manifest(id, Manifest::Json(json))).await;
        }
        changes_plan
    }

    /// Says whether it may change what is to be watched.
    pub(super) async fn remove(&mut self, id: ObjectRef) -> bool {
        if self.inventory.known.remove(&id).is_none() {
            return false;
        }
        self.forget_undecodable(&id).await;
        if matches!(&*id.kind, "Namespace" | "Project") {
            // One of the same name may have been made while the watch was away.
            let has_namesake = self.inventory.objects().any(|other| other.kind == id.kind && other.name == id.name);
            if !has_namesake {
                self.planner.existing.remove(&id.name);
                self.kinds.populated.remove(&id.name);
            }
            return true;
        }
        let was_draining = &*id.kind == "Node" && self.kinds.draining.remove(&id.name);
        self.inventory.holders.remove(&id);
        self.planner.pointers.remove(&id);
        self.logs.remove(&id);
        self.outlet.send(Observation::Deleted(id)).await;
        was_draining
    }

    pub(super) async fn remove_all(&mut self, gone: Vec<ObjectRef>) {
        for id in gone {
            self.remove(id).await;
        }
    }

    async fn forget_undecodable(&mut self, id: &ObjectRef) {
        if !self.inventory.undecodable.is_empty() && self.inventory.undecodable.remove(id) {
            self.report_gap(id.to_string(), None).await;
        }
    }
}
