//! A node, and what watching it has shown that its status does not say.

use std::sync::Arc;

use crate::model::{Node, Time};

pub struct NodeHistory {
    pub node: Arc<Node>,
    /// When its boot ID was seen to change.
    pub rebooted: Option<Time>,
    /// From its taint, or else when it was first seen cordoned.
    pub cordoned_since: Option<Time>,
    /// The last time at which it was known to be cordoned or updating.
    pub last_planned: Option<Time>,
}

impl NodeHistory {
    pub(super) fn new(node: Arc<Node>, seen_at: Option<Time>) -> Self {
        let cordoned_since = if node.cordoned { node.cordoned_at.or(seen_at) } else { None };
        Self { node, rebooted: None, cordoned_since, last_planned: None }
    }

    pub(super) fn update(&mut self, node: Arc<Node>, seen_at: Option<Time>) {
        // Two copies in an archive say nothing of when it changed.
        if seen_at.is_none() {
            *self = Self::new(node, None);
            return;
        }
        if node.boot_id != self.node.boot_id && !self.node.boot_id.is_empty() {
            self.rebooted = seen_at;
        }
        if self.is_planned() {
            self.last_planned = seen_at;
        }
        self.cordoned_since = if node.cordoned { self.cordoned_since.or(seen_at) } else { None };
        self.node = node;
    }

    pub fn is_planned(&self) -> bool {
        self.node.cordoned || self.node.updating
    }

    /// When its Ready condition last changed.
    pub fn ready_changed(&self) -> Option<Time> {
        self.node.ready.as_ref()?.since
    }
}
