//! Sends the observations of one cluster.

use crate::{
    model::{Gap, Name, Observation},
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

    pub async fn open_gap(&self, what: String, why: String) {
        self.send(Observation::Gap(self.cluster.clone(), Gap { what, why })).await;
    }

    pub async fn close_gap(&self, what: String) {
        self.send(Observation::GapClosed(self.cluster.clone(), what)).await;
    }
}
