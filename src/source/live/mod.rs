//! A live cluster, read through watches and log streams. There is no way to send anything but a GET.

mod api;
mod budget;
mod discovery;
mod link;
mod login;
mod logs;
mod objects;
mod scope;
mod supervisor;
mod target;
mod watch;

use std::{sync::Arc, time::Duration};

pub use login::{ConnectError, Login, Prompting};
use regex::Regex;
pub use scope::Namespaces;
use serde::Deserialize;

use super::Feed;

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
    fn admits(&self, name: &str) -> bool {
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
}

impl Default for Limits {
    fn default() -> Self {
        Self { follows_per_node: 50, follows: 500, first_pass: Duration::from_secs(45) }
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
        let url = objects::Resource::Pods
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

    pub fn read(self, options: Options) -> Feed {
        let (feed, outlet, requests) = Feed::open();
        tokio::spawn(supervisor::run(self.0, options, outlet, requests));
        feed
    }
}
