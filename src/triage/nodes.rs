//! A node, and what watching it has shown that its status does not say.

use std::sync::Arc;

use crate::model::{Node, Time};

pub struct NodeHistory {
    pub node: Arc<Node>,
    /// When its boot ID was seen to change.
    pub rebooted: Option<Time>,
    /// When it was first seen cordoned, this time round.
    pub cordoned_since: Option<Time>,
    /// The last moment at which it was known to be cordoned or updating.
    pub last_planned: Option<Time>,
}

impl NodeHistory {
    pub fn new(node: Arc<Node>, now: Time) -> Self {
        let cordoned_since = node.cordoned.then(|| node.cordoned_at.unwrap_or(now));
        Self { node, rebooted: None, cordoned_since, last_planned: None }
    }

    pub fn update(&mut self, node: Arc<Node>, now: Time) {
        if node.boot_id != self.node.boot_id && !self.node.boot_id.is_empty() {
            self.rebooted = Some(now);
        }
        if self.is_planned() {
            self.last_planned = Some(now);
        }
        self.cordoned_since = node.cordoned.then(|| self.cordoned_since.unwrap_or(now));
        self.node = node;
    }

    pub fn is_planned(&self) -> bool {
        self.node.cordoned || self.node.updating
    }
}
