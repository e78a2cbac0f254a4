//! The usage of nodes and of the pods in scope, from the metrics API.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::{PAUSE_AFTER_FAILURE, TIME_LIMIT};
use crate::{
    decode,
    model::{Kind, Name, Observation},
    source::live::{
        client::{Api, Failure, JSON, Url},
        reporter::Reporter,
    },
};

/// metrics-server takes a sample every 15 to 60 s.
const INTERVAL: Duration = Duration::from_secs(30);

pub struct Poller {
    pub api: Arc<Api>,
    pub reporter: Reporter,
    pub api_version: String,
}

impl Poller {
    pub async fn run(self, namespaces: watch::Receiver<Vec<Option<Name>>>, once: bool) {
        loop {
            let places = namespaces.borrow().clone();
            let has_worked = self.round(places).await;
            if once {
                return;
            }
            sleep(if has_worked { INTERVAL } else { PAUSE_AFTER_FAILURE }).await;
        }
    }

    /// Returns whether anything could be read.
    async fn round(&self, namespaces: Vec<Option<Name>>) -> bool {
        let pods = namespaces.into_iter().map(|namespace| (Kind::POD, "pods", namespace));
        let mut has_worked = false;
        for (kind, plural, namespace) in pods.chain([(Kind::NODE, "nodes", None)]) {
            match self.read(&kind, &Url::collection(&self.api_version, namespace.as_deref(), plural)).await {
                Ok(()) => has_worked = true,
                // Rights differ from one namespace to the next.
                Err(failure) if failure.code() == Some(403) => {}
                Err(_) => break,
            }
        }
        has_worked
    }

    async fn read(&self, kind: &Kind, url: &Url) -> Result<(), Failure> {
        self.api.admit().await;
        let body = timeout(TIME_LIMIT, self.api.fetch(url, JSON)).await.unwrap_or(Err(Failure::TimedOut))?;
        let usage = decode::usage(&self.api.cluster, kind, &body).map_err(|error| Failure::from_error(&error))?;
        self.reporter.send(Observation::Usage(usage)).await;
        Ok(())
    }
}
