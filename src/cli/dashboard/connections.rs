//! Switches to another scope or cluster, or attaches one more. The old view stays until that has succeeded.

use std::time::Duration;

use tokio::task::JoinSet;

use crate::{
    cli::{
        clusters::{self, Clusters},
        config::Config,
        intake::Intake,
    },
    model::Name,
    model::SpokePattern,
    session::Session,
    source::{
        Feed,
        live::{Cluster, ConnectError, Namespaces, Options, Prompting},
    },
    ui::{App, Connect},
};

/// The most logs that are followed on an attached cluster, since it shares the open-file limit with the hub.
const SPOKE_FOLLOWS: usize = 50;

pub enum NewConnection {
    Switched { feed: Box<Feed>, clusters: Box<Clusters> },
    Attached(Cluster),
}

pub struct Connections {
    /// `None` when the dashboard shows files.
    clusters: Option<Clusters>,
    spoke_pattern: Option<SpokePattern>,
    pending: JoinSet<Result<NewConnection, ConnectError>>,
}

impl Connections {
    pub fn new(clusters: Option<Clusters>, spoke_pattern: Option<SpokePattern>) -> Self {
        Self { clusters, spoke_pattern, pending: JoinSet::new() }
    }

    pub fn contexts(&self) -> Vec<String> {
        self.clusters.iter().flat_map(Clusters::contexts).collect()
    }

    pub fn can_attach(&self) -> bool {
        self.clusters.is_some() && self.spoke_pattern.is_some()
    }

    /// `None` if nothing is under way. Safe to cancel.
    pub async fn next(&mut self) -> Option<Result<NewConnection, ConnectError>> {
        self.pending.join_next().await?.ok()
    }

    /// Returns a notice for the user.
    pub fn begin(&mut self, connect: Connect, config: &Config, session: &Session) -> String {
        let Some(mut clusters) = self.clusters.clone() else {
            return "There is no cluster behind this view to switch.".to_owned();
        };
        let switched = match connect {
            Connect::Attach(name) => {
                return self
                    .attach(&name, &clusters, session)
                    .unwrap_or_else(|error| format!("Not attached: {}", error.why));
            }
            Connect::Contexts(names) if names.is_empty() => {
                return format!("Contexts: {}", clusters.contexts().join(", "));
            }
            Connect::Contexts(names) => {
                clusters.with_contexts(&names.split(',').map(|name| name.trim().to_owned()).collect::<Vec<_>>())
            }
            Connect::Namespaces(names) => {
                let is_all = matches!(names.as_str(), "all" | "-A");
                clusters.options.namespaces =
                    if is_all { Namespaces::All } else { Namespaces::named(names.split([',', ' '])) };
                Ok(clusters)
            }
            Connect::Scope(name) => match config.named_scope(&name) {
                Ok(scope) => {
                    clusters.options.namespaces = Namespaces::named(scope.namespaces.iter().map(String::as_str));
                    clusters.options.selector.clone_from(&scope.selector);
                    if scope.contexts.is_empty() { Ok(clusters) } else { clusters.with_contexts(&scope.contexts) }
                }
                Err(error) => return error.to_string(),
            },
        };
        // Dropping the set cancels any earlier attempt.
        self.pending = JoinSet::new();
        self.pending.spawn(async move {
            let mut clusters = switched?;
            let feed = clusters.read(Prompting::Never, Duration::MAX).await?;
            Ok(NewConnection::Switched { feed: Box::new(feed), clusters: Box::new(clusters) })
        });
        "Switching…".to_owned()
    }

    fn attach(&mut self, name: &Name, clusters: &Clusters, session: &Session) -> Result<String, ConnectError> {
        let Some(pattern) = &self.spoke_pattern else { return Ok(String::new()) };
        if session.store().coverage().scope(name).is_some() {
            return Ok(format!("{name} is attached already."));
        }
        if clusters.logins.len() >= clusters::FOLLOWED_LIMIT {
            return Ok(format!("No more than {} clusters can be followed together.", clusters::FOLLOWED_LIMIT));
        }
        let login = pattern.login(name, clusters.is_insecure())?;
        self.pending.spawn(async move {
            let cluster = Cluster::log_in(login, Prompting::Never).await?;
            cluster.check(&Options::default()).await?;
            Ok(NewConnection::Attached(cluster))
        });
        Ok(format!("Attaching {name}…"))
    }

    pub fn finish(&mut self, connection: Result<NewConnection, ConnectError>, intake: &mut Intake, app: &mut App) {
        match connection {
            Ok(NewConnection::Switched { feed, clusters }) => {
                self.clusters = Some(*clusters);
                intake.switch_to(*feed);
                app.start_over();
            }
            Ok(NewConnection::Attached(cluster)) => self.finish_attaching(cluster, intake, app),
            Err(error) => {
                app.notify(&format!("Not connected: {}. {}", error.why, error.advice));
            }
        }
    }

    fn finish_attaching(&mut self, cluster: Cluster, intake: &mut Intake, app: &mut App) {
        let Some(clusters) = &mut self.clusters else { return };
        if clusters.logins.iter().any(|login| login.name.as_ref() == Some(cluster.name())) {
            return;
        }
        clusters::raise_open_file_limit();
        app.notify(&format!("Attached {}. Its findings and pods are now among the others.", cluster.name()));
        clusters.logins.push(cluster.login());
        // The namespaces and selector that were chosen for the hub would miss a spoke's agents.
        let mut options = Options { namespaces: Namespaces::Usual, selector: None, ..clusters.options.clone() };
        options.limits.follows = options.limits.follows.min(SPOKE_FOLLOWS);
        cluster.join(&mut intake.feed, options);
    }
}
