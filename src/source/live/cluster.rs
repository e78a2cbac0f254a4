//! Starts reading one cluster, or several side by side.

use std::{sync::Arc, time::Duration};

use chrono::Utc;
use futures::{StreamExt, stream::FuturesUnordered};
use tokio::{sync::mpsc::UnboundedReceiver, time::timeout};

use super::{
    client::{Api, ConnectError, Failure, JSON, Login, Prompting, Session, probe},
    options::Options,
    supervisor,
    watch::Collection,
};
use crate::{
    model::{ConnectionState, Name, Observation, Request, Scope, Time},
    source::{Feed, Outlet},
};

/// How long to wait before reading a kubeconfig again that could not be used.
const LOGIN_RETRY: Duration = Duration::from_secs(15);

/// A cluster that credentials have been loaded for.
pub struct Cluster(Arc<Api>);

impl Cluster {
    pub async fn log_in(login: Login, prompting: Prompting) -> Result<Self, ConnectError> {
        Ok(Self(Arc::new(Api::new(Session::open(login, prompting).await?))))
    }

    /// Turns a wrong address, an expired login or a malformed selector into a clear message.
    pub async fn check(&self, options: &Options) -> Result<(), ConnectError> {
        let api = &self.0;
        probe::check(api).await.map_err(|failure| {
            let (why, advice) = probe::describe(api, &failure);
            ConnectError::new(why, advice)
        })?;
        let Some(selector) = &options.selector else { return Ok(()) };
        let url = Collection::Pods.url(Some(&api.session().namespace)).with("labelSelector", selector).with("limit", 1);
        match api.fetch(&url, JSON).await {
            Err(Failure::Status(400, why)) => Err(ConnectError::new(
                format!("the selector is not valid: {why}"),
                "Write it as in kubectl, such as -l app=web,tier!=db",
            )),
            _ => Ok(()),
        }
    }

    /// The login, with its context pinned.
    pub fn login(&self) -> Login {
        self.0.session().login.clone()
    }

    pub fn name(&self) -> &Name {
        &self.0.cluster
    }

    pub fn read(self, options: Options) -> Feed {
        let (feed, outlet, requests) = Feed::open();
        tokio::spawn(supervisor::run(self.0, options, outlet, requests));
        feed
    }

    /// Adds it to what is being read already.
    pub fn join(self, feed: &mut Feed, options: Options) {
        if let Some((outlet, requests)) = feed.branch() {
            tokio::spawn(supervisor::run(self.0, options, outlet, requests));
        }
    }
}

/// Reads them side by side. Each logs in by itself, so that none waits for another.
pub fn read_all(logins: Vec<Login>, options: &Options) -> Feed {
    let (mut feed, _keeps_feed_open, _) = Feed::open();
    let mut options = options.clone();
    options.limits.follows = options.limits.follows.div_ceil(logins.len().max(1));
    let mut clusters = Vec::new();
    for login in logins {
        let Some((outlet, requests)) = feed.branch() else { break };
        clusters.push(PendingCluster {
            name: login.cluster_name(),
            login,
            options: options.clone(),
            outlet,
            requests,
            since: Utc::now(),
        });
    }
    tokio::spawn(start_all(clusters));
    feed
}

async fn start_all(clusters: Vec<PendingCluster>) {
    // All are announced first. Otherwise the first to settle would look like the only one, and end a scan early.
    for pending in &clusters {
        pending.outlet.send(Observation::Scope(Scope { cluster: pending.name.clone(), ..Scope::default() })).await;
    }
    let mut attempts: FuturesUnordered<_> =
        clusters.into_iter().map(|pending| async move { (pending.try_login().await, pending) }).collect();
    let mut failed = Vec::new();
    while let Some((cluster, pending)) = attempts.next().await {
        match cluster {
            Some(cluster) => {
                tokio::spawn(pending.read(cluster));
            }
            None => failed.push(pending),
        }
    }
    // These have no supervisor to end their first pass, and a scan would wait for that for ever. It is ended only now,
    // so that every failure has been reported by the time that the scan stops.
    for pending in failed {
        pending.outlet.send(Observation::Settled(pending.name.clone())).await;
        tokio::spawn(pending.retry_login());
    }
}

/// One of several clusters, before it has logged in.
struct PendingCluster {
    name: Name,
    login: Login,
    options: Options,
    outlet: Outlet,
    requests: UnboundedReceiver<Request>,
    since: Time,
}

impl PendingCluster {
    /// A failure is reported as an outage.
    async fn try_login(&self) -> Option<Cluster> {
        let ConnectError { why, advice } = match Cluster::log_in(self.login.clone(), Prompting::Never).await {
            Ok(cluster) => return Some(cluster),
            Err(error) => error,
        };
        self.outlet.send(Observation::Tick(self.name.clone(), Utc::now())).await;
        let down = ConnectionState::Down { since: self.since, why, advice, retry_at: Utc::now() + LOGIN_RETRY };
        self.outlet.send(Observation::Connection(self.name.clone(), down)).await;
        None
    }

    /// Keeps trying until the login works, or the reader of the observations has gone.
    async fn retry_login(self) {
        while timeout(LOGIN_RETRY, self.outlet.closed()).await.is_err() {
            if let Some(cluster) = self.try_login().await {
                // This takes back its `Settled`, since its first pass only begins now.
                self.outlet.send(Observation::Connection(self.name.clone(), ConnectionState::Connecting)).await;
                self.read(cluster).await;
                return;
            }
        }
    }

    async fn read(self, cluster: Cluster) {
        supervisor::run(cluster.0, self.options, self.outlet, self.requests).await;
    }
}
