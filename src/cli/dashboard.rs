//! The dashboard's loop: keys first, then a frame if one is due, then a batch of observations.

use std::{
    fs::OpenOptions,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use color_eyre::Result;
use tokio::{
    signal::unix::{SignalKind, signal},
    task::JoinSet,
    time::{Instant, sleep_until},
};

use super::{
    args::{Args, When},
    clusters::{self, Clusters},
    config::Config,
    terminal::{self, Screen},
};
use crate::{
    model::{Name, Observation, text::counted},
    source::{
        Feed, demo,
        live::{Cluster, ConnectError, Namespaces, Options, Prompting, SpokePattern},
        text,
    },
    triage::Triage,
    ui::{App, Effect, Keymap, Theme},
};

/// The least time between two frames that no key asked for.
const FRAME: Duration = Duration::from_millis(100);
/// How long observations are taken in before the keys get a look.
const BATCH: Duration = Duration::from_millis(4);
/// A server that is merely slow is waited for on the dashboard, and not before it.
const FIRST_ANSWER: Duration = Duration::from_millis(1500);

/// An attached cluster shares the open files with the hub.
const SPOKE_FOLLOWS: usize = 50;

enum Connection {
    Switched(Box<(Feed, Clusters)>),
    Attached(Cluster),
}

#[derive(Clone, Copy)]
pub enum Subject {
    Cluster,
    Files,
    Demo,
}

struct Dashboard {
    app: App,
    triage: Triage,
    feed: Feed,
    is_feeding: bool,
    /// What is being read, unless that is files.
    clusters: Option<Clusters>,
    spokes: Option<SpokePattern>,
    /// A switch or an attachment that is under way. The old view stays until it succeeds.
    connecting: JoinSet<Result<Connection, ConnectError>>,
    has_bell: bool,
    alarms_rung: u64,
}

pub async fn run(args: &Args, config: &Config, subject: Subject) -> Result<ExitCode> {
    let (theme, keymap) = (theme(args, config)?, Keymap::load(config.keymap()?.as_ref())?);
    args.cluster.refuse_with(&args.paths)?;
    let (feed, clusters) = match subject {
        Subject::Demo => (demo::read(), None),
        Subject::Files => (text::read(args.paths.clone())?, None),
        Subject::Cluster => {
            let mut clusters = args.cluster.clusters(config)?;
            (clusters.read(Prompting::Allowed, FIRST_ANSWER).await?, Some(clusters))
        }
    };
    let spokes =
        args.cluster.spoke_kubeconfig.clone().or(config.spoke_kubeconfig.clone()).filter(|_| clusters.is_some());
    let app =
        App::new(theme, keymap, clusters.iter().flat_map(Clusters::contexts).collect()).attaching(spokes.is_some());
    let dashboard = Dashboard {
        app,
        triage: config.triage()?.keeping_logs(),
        feed,
        is_feeding: true,
        clusters,
        spokes,
        connecting: JoinSet::new(),
        has_bell: config.bell,
        alarms_rung: 0,
    };
    dashboard.run().await
}

fn theme(args: &Args, config: &Config) -> Result<Theme> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let mut theme = Theme::load(config.theme()?.as_ref())?;
    let has_colour = match args.settings.color {
        When::Auto => variable("NO_COLOR").is_none(),
        when => when == When::Always,
    };
    crossterm::style::force_color_output(true);
    if !has_colour {
        theme = theme.without_colour();
    }
    // With no locale set at all, the terminal is still almost surely UTF-8.
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable);
    if args.settings.ascii || locale.is_some_and(|locale| !locale.to_lowercase().replace('-', "").contains("utf8")) {
        theme = theme.in_ascii();
    }
    Ok(theme)
}

impl Dashboard {
    async fn run(mut self) -> Result<ExitCode> {
        let [mut hang_up, mut interrupt, mut quit, mut terminate] = [
            signal(SignalKind::hangup())?,
            signal(SignalKind::interrupt())?,
            signal(SignalKind::quit())?,
            signal(SignalKind::terminate())?,
        ];
        let signalled = async {
            tokio::select! {
                _ = hang_up.recv() => SignalKind::hangup(),
                _ = interrupt.recv() => SignalKind::interrupt(),
                _ = quit.recv() => SignalKind::quit(),
                _ = terminate.recv() => SignalKind::terminate(),
            }
        };
        tokio::pin!(signalled);
        let mut screen = Screen::open()?;
        let mut keys = terminal::events();
        // When the next frame is due, if anything has changed since the last.
        let (mut due, mut last_frame) = (Some(Instant::now()), Instant::now());
        loop {
            let mut draws_now = false;
            tokio::select! {
                biased;
                signal = &mut signalled => return Ok(ExitCode::from(128 + u8::try_from(signal.as_raw_value()).unwrap_or(0))),
                event = keys.recv() => {
                    let Some(event) = event else { return Ok(ExitCode::SUCCESS) };
                    self.app.input(&event, &self.triage);
                    // Keys that came in a burst share one frame.
                    (draws_now, due) = (keys.is_empty(), Some(Instant::now()));
                }
                () = sleep_until(due.unwrap_or(last_frame)), if due.is_some() => draws_now = true,
                Some(Ok(connection)) = self.connecting.join_next() => {
                    self.finish_connecting(connection);
                    draws_now = true;
                }
                observation = self.feed.next(), if self.is_feeding => {
                    let is_news = self.take_in(observation);
                    due = due.or(is_news.then(|| last_frame + FRAME));
                }
            }
            // A frame can ask for things too, such as the object that it is to show.
            loop {
                for effect in self.app.take_effects() {
                    match effect {
                        Effect::Quit => return Ok(ExitCode::SUCCESS),
                        Effect::Suspend => screen.suspend()?,
                        other => self.carry_out(other),
                    }
                }
                if !std::mem::take(&mut draws_now) {
                    break;
                }
                self.triage.judge();
                if std::mem::replace(&mut self.alarms_rung, self.triage.alarms()) < self.triage.alarms()
                    && self.has_bell
                {
                    screen.ring()?;
                }
                screen.draw(|buffer| self.app.draw(buffer, &self.triage))?;
                (due, last_frame) = (None, Instant::now());
            }
        }
    }

    /// Says whether any of it is worth a frame. How a log is being read can wait for the next tick.
    fn take_in(&mut self, first: Option<Observation>) -> bool {
        self.is_feeding = first.is_some();
        let mut is_news = false;
        let (end, mut next) = (Instant::now() + BATCH, first);
        while let Some(observation) = next {
            is_news |= !matches!(observation, Observation::LogState(..));
            self.triage.observe(observation);
            next = (Instant::now() < end).then(|| self.feed.ready()).flatten();
        }
        is_news
    }

    fn carry_out(&mut self, effect: Effect) {
        let notice = match (effect, self.clusters.clone()) {
            (Effect::Request(request), _) => return self.feed.request(&request),
            (Effect::ToggleMute(id), _) => {
                self.triage.toggle_mute(&id);
                self.triage.judge();
                let is_muted = self.triage.finding(&id).is_some_and(|finding| finding.muted);
                if is_muted {
                    format!("Muted until you quit. To keep it so, add \"{id}\" to mutes in config.toml.")
                } else {
                    "Unmuted.".to_owned()
                }
            }
            (Effect::Save { path, text, remark }, _) => match save(&path, &text) {
                Ok(()) => format!("Saved {} to {path}{remark}", counted(text.lines().count(), "line")),
                Err(error) => format!("Not saved: {path}: {error}"),
            },
            (Effect::ToggleBell, _) => {
                self.has_bell = !self.has_bell;
                format!("The bell for a new critical finding is {}.", if self.has_bell { "on" } else { "off" })
            }
            (Effect::Attach(name), Some(clusters)) => {
                self.begin_attach(&name, &clusters).unwrap_or_else(|error| format!("Not attached: {}", error.why))
            }
            (Effect::SwitchContext(names), Some(clusters)) if names.is_empty() => {
                format!("Contexts: {}", clusters.contexts().join(", "))
            }
            (Effect::SwitchContext(names), Some(clusters)) => {
                let names: Vec<_> = names.split(',').map(|name| name.trim().to_owned()).collect();
                self.begin_switch(clusters.with_contexts(&names))
            }
            (Effect::SwitchNamespaces(names), Some(mut clusters)) => {
                clusters.options.namespaces = if matches!(names.as_str(), "all" | "-A") {
                    Namespaces::All
                } else {
                    Namespaces::named(names.split([',', ' ']))
                };
                self.begin_switch(Ok(clusters))
            }
            _ => "There is no cluster behind this view to switch.".to_owned(),
        };
        self.app.notify(&notice);
    }

    fn begin_switch(&mut self, clusters: Result<Clusters, ConnectError>) -> String {
        self.connecting = JoinSet::new();
        self.connecting.spawn(async move {
            let mut clusters = clusters?;
            Ok(Connection::Switched(Box::new((clusters.read(Prompting::Never, Duration::MAX).await?, clusters))))
        });
        "Switching…".to_owned()
    }

    fn begin_attach(&mut self, name: &Name, clusters: &Clusters) -> Result<String, ConnectError> {
        let Some(pattern) = &self.spokes else { return Ok(String::new()) };
        if self.triage.coverage().scope(name).is_some() {
            return Ok(format!("{name} is attached already."));
        }
        if clusters.logins.len() >= clusters::FOLLOWED_LIMIT {
            return Ok(format!("No more than {} clusters can be followed together.", clusters::FOLLOWED_LIMIT));
        }
        let login = pattern.login(name, clusters.is_insecure())?;
        self.connecting.spawn(async move {
            let cluster = Cluster::log_in(login, Prompting::Never).await?;
            cluster.check(&Options::default()).await?;
            Ok(Connection::Attached(cluster))
        });
        Ok(format!("Attaching {name}…"))
    }

    fn finish_connecting(&mut self, connection: Result<Connection, ConnectError>) {
        match (connection, &mut self.clusters) {
            (Ok(Connection::Switched(switched)), _) => {
                (self.feed, self.clusters, self.is_feeding) = (switched.0, Some(switched.1), true);
                self.triage.start_over();
                self.app.start_over();
            }
            (Ok(Connection::Attached(cluster)), Some(clusters))
                if clusters.logins.iter().all(|login| login.name.as_ref() != Some(cluster.name())) =>
            {
                clusters::make_room();
                self.app
                    .notify(&format!("Attached {}. Its findings and pods are now among the others.", cluster.name()));
                clusters.logins.push(cluster.login());
                // What was asked of the hub by name says nothing of where a spoke's agents are.
                let mut options = Options { namespaces: Namespaces::Usual, selector: None, ..clusters.options.clone() };
                options.limits.follows = options.limits.follows.min(SPOKE_FOLLOWS);
                cluster.join(&mut self.feed, options);
            }
            (Ok(Connection::Attached(_)), _) => {}
            (Err(error), _) => self.app.notify(&format!("Not connected: {}. {}", error.why, error.advice)),
        }
    }
}

/// For the owner only, and never over a file that exists.
fn save(path: &str, text: &str) -> std::io::Result<()> {
    let in_home = path.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    let path: PathBuf = in_home.unwrap_or_else(|| Path::new(path).to_owned());
    OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?.write_all(text.as_bytes())
}
