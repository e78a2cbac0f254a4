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
    source::{
        Feed,
        live::{Cluster, ConnectError, Namespaces, Options, Prompting, SpokePattern},
    },
    triage::Triage,
    ui::{App, Connect},
};

/// An attached cluster shares the open files with the hub.
const SPOKE_FOLLOWS: usize = 50;

pub enum Connection {
    Switched(Box<(Feed, Clusters)>),
    Attached(Cluster),
}

pub struct Connections {
    /// What is being read, unless that is files.
    clusters: Option<Clusters>,
    spokes: Option<SpokePattern>,
    under_way: JoinSet<Result<Connection, ConnectError>>,
}

impl Connections {
    pub fn new(clusters: Option<Clusters>, spokes: Option<SpokePattern>) -> Self {
        Self { clusters, spokes, under_way: JoinSet::new() }
    }

    pub fn contexts(&self) -> Vec<String> {
        self.clusters.iter().flat_map(Clusters::contexts).collect()
    }

    pub fn can_attach(&self) -> bool {
        self.clusters.is_some() && self.spokes.is_some()
    }

    /// `None` if nothing is under way. Safe to cancel.
    pub async fn next(&mut self) -> Option<Result<Connection, ConnectError>> {
        self.under_way.join_next().await?.ok()
    }

    /// Returns what to tell the user.
    pub fn begin(&mut self, connect: Connect, config: &Config, triage: &Triage) -> String {
        let Some(mut clusters) = self.clusters.clone() else {
            return "There is no cluster behind this view to switch.".to_owned();
        };
        let switched = match connect {
            Connect::Attach(name) => {
                return self
                    .attach(&name, &clusters, triage)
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
        self.under_way = JoinSet::new();
        self.under_way.spawn(async move {
            let mut clusters = switched?;
            Ok(Connection::Switched(Box::new((clusters.read(Prompting::Never, Duration::MAX).await?, clusters))))
        });
        "Switching…".to_owned()
    }

    fn attach(&mut self, name: &Name, clusters: &Clusters, triage: &Triage) -> Result<String, ConnectError> {
        let Some(pattern) = &self.spokes else { return Ok(String::new()) };
        if triage.coverage().scope(name).is_some() {
            return Ok(format!("{name} is attached already."));
        }
        if clusters.logins.len() >= clusters::FOLLOWED_LIMIT {
            return Ok(format!("No more than {} clusters can be followed together.", clusters::FOLLOWED_LIMIT));
        }
        let login = pattern.login(name, clusters.is_insecure())?;
        self.under_way.spawn(async move {
            let cluster = Cluster::log_in(login, Prompting::Never).await?;
            cluster.check(&Options::default()).await?;
            Ok(Connection::Attached(cluster))
        });
        Ok(format!("Attaching {name}…"))
    }

    pub fn finish(&mut self, connection: Result<Connection, ConnectError>, intake: &mut Intake, app: &mut App) {
        match (connection, &mut self.clusters) {
            (Ok(Connection::Switched(switched)), _) => {
                self.clusters = Some(switched.1);
                intake.switch_to(switched.0);
                app.start_over();
            }
            (Ok(Connection::Attached(cluster)), Some(clusters))
                if clusters.logins.iter().all(|login| login.name.as_ref() != Some(cluster.name())) =>
            {
                clusters::raise_open_file_limit();
                app.notify(&format!("Attached {}. Its findings and pods are now among the others.", cluster.name()));
                clusters.logins.push(cluster.login());
                // What was asked of the hub by name says nothing of where a spoke's agents are.
                let mut options = Options { namespaces: Namespaces::Usual, selector: None, ..clusters.options.clone() };
                options.limits.follows = options.limits.follows.min(SPOKE_FOLLOWS);
                cluster.join(&mut intake.feed, options);
            }
            (Ok(Connection::Attached(_)), _) => {}
            (Err(error), _) => {
                app.notify(&format!("Not connected: {}. {}", error.why, error.advice.replace("--context", ":ctx")));
            }
        }
    }
}
