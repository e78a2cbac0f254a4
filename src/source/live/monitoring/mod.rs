//! Polls a cluster's metrics and alerts, if it has any. They only add to findings, so a failure here is no gap.

mod alerts;
mod metrics;

use std::{sync::Arc, time::Duration};

use tokio::{sync::watch, task::JoinSet};

use super::{client::Api, reporter::Reporter};
use crate::model::{ApiResource, Name};

/// A broken aggregated API may never answer.
const TIME_LIMIT: Duration = Duration::from_secs(5);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_mins(2);

pub struct Monitoring {
    api: Arc<Api>,
    reporter: Reporter,
    once: bool,
    /// Where there are pods in scope. `None` is the whole cluster.
    namespaces: watch::Sender<Vec<Option<Name>>>,
    has_metrics: bool,
    has_alerts: bool,
    tasks: JoinSet<()>,
}

impl Monitoring {
    pub fn new(api: Arc<Api>, reporter: Reporter, once: bool) -> Self {
        let (namespaces, has_metrics, has_alerts, tasks) = Default::default();
        Self { api, reporter, once, namespaces, has_metrics, has_alerts, tasks }
    }

    pub fn set_namespaces(&self, namespaces: Vec<Option<Name>>) {
        self.namespaces.send_replace(namespaces);
    }

    /// Starts what the cluster turns out to have.
    pub fn set_served(&mut self, served: &[ApiResource]) {
        let find = |kind: &str| served.iter().find(|resource| resource.kind.qualified() == kind);
        let (api, reporter) = (self.api.clone(), self.reporter.clone());
        if let Some(resource) = find("PodMetrics.metrics.k8s.io").filter(|_| !self.has_metrics) {
            self.has_metrics = true;
            let poller = metrics::Poller {
                api: api.clone(),
                reporter: reporter.clone(),
                api_version: resource.api_version.clone(),
            };
            self.tasks.spawn(poller.run(self.namespaces.subscribe(), self.once));
        }
        if find("Prometheus.monitoring.coreos.com").is_some() && !self.has_alerts {
            self.has_alerts = true;
            self.tasks.spawn(alerts::poll(api, reporter, self.once));
        }
    }

    /// A single pass waits for its one round.
    pub fn is_reading(&self) -> bool {
        self.once && !self.tasks.is_empty()
    }

    /// `None` if no task is running. Safe to cancel.
    pub async fn join_next(&mut self) -> Option<()> {
        self.tasks.join_next().await.map(drop)
    }
}
