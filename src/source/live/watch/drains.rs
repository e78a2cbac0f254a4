//! The pods on the nodes that are being drained. They may be outside the scope, so they are kept apart from the others.

use std::collections::HashMap;

use super::{
    collection::{DecodedObject, Payload},
    list_watch::WatchEvent,
};
use crate::model::{Name, ObjectRef, Observation};

#[derive(Default)]
pub struct Drains {
    /// The pods that were passed on for each node. A list that is under way marks each as unconfirmed.
    nodes: HashMap<Name, HashMap<ObjectRef, Confirmed>>,
}

#[derive(PartialEq, Eq)]
enum Confirmed {
    Yes,
    NotYet,
}

impl Drains {
    /// What to pass on for an event of this node's watch.
    pub fn observe(&mut self, node: &Name, event: WatchEvent<DecodedObject>) -> Vec<Observation> {
        let pods = self.nodes.entry(node.clone()).or_default();
        match event {
            WatchEvent::ListStarted => {
                for confirmed in pods.values_mut() {
                    *confirmed = Confirmed::NotYet;
                }
                Vec::new()
            }
            WatchEvent::Listed => {
                let gone = pods.extract_if(|_, confirmed| *confirmed == Confirmed::NotYet);
                gone.map(|(id, _)| Observation::NotEvictable(id)).collect()
            }
            WatchEvent::Applied(DecodedObject { id, payload: Payload::Evictable(pod), .. }) => {
                pods.insert(id, Confirmed::Yes);
                vec![Observation::Evictable(pod)]
            }
            WatchEvent::Deleted(DecodedObject { id, .. }) => {
                pods.remove(&id);
                vec![Observation::NotEvictable(id)]
            }
            WatchEvent::Applied(_) | WatchEvent::Watching | WatchEvent::Failed { .. } => Vec::new(),
        }
    }

    /// What to pass on when this node's watch is stopped.
    pub fn end(&mut self, node: &Name) -> Vec<Observation> {
        self.nodes.remove(node).unwrap_or_default().into_keys().map(Observation::NotEvictable).collect()
    }
}
