//! Sends the observations of one cluster.

use crate::{
    model::{Gap, GapReason, GapSubject, Name, Observation},
    source::Outlet,
};

#[derive(Clone)]
pub struct Reporter {
    pub cluster: Name,
    outlet: Outlet,
}

impl Reporter {
    pub fn new(cluster: Name, outlet: Outlet) -> Self {
        Self { cluster, outlet }
    }

    pub async fn send(&self, observation: Observation) {
        self.outlet.send(observation).await;
    }

    pub async fn open_gap(&self, subject: GapSubject, reason: impl Into<GapReason>) {
        self.send(Observation::Gap(self.cluster.clone(), Gap::new(subject, reason))).await;
    }

    pub async fn close_gap(&self, subject: GapSubject) {
        self.send(Observation::GapClosed(self.cluster.clone(), subject)).await;
    }
}
