//! A live cluster, read through watches and log streams. There is no way to send anything but a GET.

mod api;
mod budget;
mod discovery;
mod kinds;
mod link;
mod login;
mod logs;
mod objects;
mod scope;
mod supervisor;
mod target;
mod watch;

use std::{sync::Arc, time::Duration};

pub use login::{ConnectError, Login, Prompting, SpokePattern, resolve_logins};
use regex::Regex;
pub use scope::Namespaces;
use serde::Deserialize;

use super::Feed;
use crate::model::{ConnectionState, Observation, Scope};

/// How long to wait before reading a kubeconfig again that could not be used.
const LOGIN_RETRY: Duration = Duration::from_secs(15);

/// What to read.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub namespaces: Namespaces,
    pub selector: Option<String>,
    pub pods: NameFilter,
    pub containers: NameFilter,
    pub window: Window,
    /// Keep reading once everything has been read.
    pub follow: bool,
    /// Read events, nodes and the logs of dead instances too, as findings need.
    pub evidence: bool,
    pub limits: Limits,
}

#[derive(Clone, Debug, Default)]
pub struct NameFilter {
    pub include: Option<Regex>,
    pub exclude: Vec<Regex>,
}

impl NameFilter {
    pub fn admits(&self, name: &str) -> bool {
        self.include.as_ref().is_none_or(|include| include.is_match(name))
            && !self.exclude.iter().any(|exclude| exclude.is_match(name))
    }
}

/// How much of each log is read at first.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub since: Duration,
    /// `None` is every line.
    pub tail: Option<u32>,
}

impl Default for Window {
    fn default() -> Self {
        Self { since: Duration::from_hours(1), tail: Some(1000) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Each follow costs its node an inotify instance, of which it may have only 128.
    pub follows_per_node: usize,
    /// Each is a connection, so the open-file limit may lower this.
    pub follows: usize,
    /// After this long, what has still not been read is reported as a gap.
    #[serde(deserialize_with = "crate::toml_file::duration")]
    pub first_pass: Duration,
    /// How many clusters a scan of several reads at once. The open-file limit may lower this.
    pub clusters_at_once: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { follows_per_node: 50, follows: 500, first_pass: Duration::from_secs(45), clusters_at_once: 16 }
    }
}

/// A cluster that credentials have been loaded for.
pub struct Cluster(Arc<api::Api>);

impl Cluster {
    pub async fn log_in(login: Login, prompting: Prompting) -> Result<Self, ConnectError> {
        Ok(Self(Arc::new(api::Api::new(login.open(prompting).await?))))
    }

    /// Turns a wrong address, an expired login or a malformed selector into a clear message.
    pub async fn check(&self, options: &Options) -> Result<(), ConnectError> {
        let api = &self.0;
        link::probe(api).await.map_err(|failure| {
            let (why, advice) = link::describe(api, &failure);
            ConnectError::new(why, advice)
        })?;
        let Some(selector) = &options.selector else { return Ok(()) };
        let url = objects::Collection::Pods
            .url(Some(&api.session().namespace))
            .with("labelSelector", selector)
            .with("limit", 1);
        match api.fetch(&url, api::JSON).await {
            Err(api::Failure::Status(400, why)) => Err(ConnectError::new(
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

    pub fn name(&self) -> &crate::model::Name {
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
    let (mut feed, _kept_open, _) = Feed::open();
    let mut options = options.clone();
    options.limits.follows = options.limits.follows.div_ceil(logins.len().max(1));
    for login in logins {
        let (Some((outlet, requests)), options) = (feed.branch(), options.clone()) else { break };
        tokio::spawn(async move {
            let (name, since) = (
                login.name.clone().or(login.context.as_deref().map(Into::into)).unwrap_or_default(),
                chrono::Utc::now(),
            );
            outlet.send(Observation::Scope(Scope { cluster: name.clone(), ..Scope::default() })).await;
            loop {
                let ConnectError { why, advice } = match Cluster::log_in(login.clone(), Prompting::Never).await {
                    Ok(cluster) => return supervisor::run(cluster.0, options, outlet, requests).await,
                    Err(error) => error,
                };
                outlet.send(Observation::Tick(name.clone(), chrono::Utc::now())).await;
                let retry_at = chrono::Utc::now() + LOGIN_RETRY;
                outlet
                    .send(Observation::Connection(name.clone(), ConnectionState::Down { since, why, advice, retry_at }))
                    .await;
                if tokio::time::timeout(LOGIN_RETRY, outlet.closed()).await.is_ok() {
                    return;
                }
            }
        });
    }
    feed
}
