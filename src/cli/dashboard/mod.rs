//! The dashboard's loop: keys first, then a frame if one is due, then a batch of observations.

mod connections;
mod keeping;

use std::{process::ExitCode, sync::Arc, time::Duration};

use color_eyre::{Result, eyre::ensure};
use connections::Connections;
use tokio::{
    signal::unix::{SignalKind, signal},
    time::{MissedTickBehavior, interval, sleep_until},
};

use super::{
    args::Args,
    config::Config,
    intake::Intake,
    terminal::{Capabilities, Depth, Screen, TerminalEvent},
};
use crate::{
    model::{Motion, Note},
    recording,
    source::{demo, live::Prompting},
    ui::{App, Choices, Effect, Keymap, Setup, Task, Theme},
};

/// A server that is merely slow is waited for on the dashboard, and not before it.
const FIRST_ANSWER: Duration = Duration::from_millis(1500);
const NOTES_INTERVAL: Duration = Duration::from_millis(250);

struct Dashboard<'a> {
    args: &'a Args,
    config: &'a Config,
    abilities: Capabilities,
    app: App,
    intake: Intake,
    connections: Connections,
    has_bell: bool,
    alarms_rung: u64,
    author: String,
    /// Notes that are in no file.
    unsaved: Vec<Arc<Note>>,
}

/// Why a frame is wanted, the most urgent last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wanted {
    No,
    ForNews,
    ForKey,
}

pub async fn run(args: &Args, config: &Config, is_demo: bool) -> Result<ExitCode> {
    let abilities = Capabilities::of_this_terminal(args.settings.color);
    let (theme, keymap) = (theme(config, &config.theme, abilities)?, Keymap::load(&config.keymap_files()?)?);
    args.cluster.refuse_with(&args.paths)?;
    let is_replay = args.paths.iter().any(|path| recording::is_recording(path) || !path.exists());
    ensure!(
        is_replay || !args.recording.follow,
        "--follow needs a recording\nTo follow a log file: tail -f FILE | ktriage -"
    );
    let triage = config.triage()?.keeping_logs();
    let (intake, clusters) = match args.paths.as_slice() {
        _ if is_demo => (Intake::new(demo::read(), triage), None),
        [] => {
            let mut clusters = args.cluster.clusters(config)?;
            (Intake::new(clusters.read(Prompting::Allowed, FIRST_ANSWER).await?, triage), Some(clusters))
        }
        paths => (Intake::of_paths(args, paths.to_vec(), triage, true)?, None),
    };
    let connections =
        Connections::new(clusters, args.cluster.spoke_kubeconfig.clone().or(config.spoke_kubeconfig.clone()));
    let choices = Choices {
        contexts: connections.contexts(),
        themes: config.theme_names(),
        scopes: config.scopes.keys().cloned().collect(),
    };
    let app = App::new(Setup {
        theme,
        keymap,
        choices,
        can_attach: connections.can_attach(),
        redaction: args.settings.redaction(),
    });
    let mut dashboard = Dashboard {
        args,
        config,
        abilities,
        app,
        intake,
        connections,
        has_bell: config.bell,
        alarms_rung: 0,
        author: config.author(),
        unsaved: Vec::new(),
    };

    let mut screen = Screen::open(abilities, config.screen_rate, config.mouse)?;
    dashboard.intake.record_if_asked(args, config)?;
    let outcome = dashboard.run(&mut screen).await;
    drop(screen);
    dashboard.say_what_is_left();
    outcome
}

fn theme(config: &Config, name: &str, abilities: Capabilities) -> Result<Theme> {
    let theme = match abilities.depth {
        // The one that was asked for is still checked.
        Depth::None => Theme::load(&config.theme_files(name)?).and(Theme::load(&config.theme_files("mono")?))?,
        _ => Theme::load(&config.theme_files(name)?)?,
    };
    Ok(if config.ascii || !abilities.has_unicode { theme.in_ascii() } else { theme })
}

impl Dashboard<'_> {
    async fn run(&mut self, screen: &mut Screen) -> Result<ExitCode> {
        let mut endings = [SignalKind::hangup(), SignalKind::interrupt(), SignalKind::quit(), SignalKind::terminate()]
            .into_iter()
            .map(|kind| Ok((kind, signal(kind)?)))
            .collect::<Result<Vec<_>>>()?;
        let mut signalled = futures::future::select_all(
            endings.iter_mut().map(|(kind, signal)| Box::pin(async { signal.recv().await.map(|()| *kind) })),
        );
        let (mut resized, mut notes_due) = (signal(SignalKind::window_change())?, interval(NOTES_INTERVAL));
        notes_due.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut wanted = Wanted::ForKey;
        loop {
            let due = screen.next_frame(wanted == Wanted::ForKey);
            // Keys that came in a burst share one frame.
            if wanted != Wanted::No && due <= tokio::time::Instant::now() && !screen.has_input() {
                self.draw(screen)?;
                wanted = Wanted::No;
            } else {
                let cause = tokio::select! {
                    biased;
                    (kind, ..) = &mut signalled => return Ok(ended_by(kind.unwrap_or(SignalKind::terminate()))),
                    news = screen.next() => match news {
                        TerminalEvent::Event(event) => {
                            self.app.input(&event, &self.intake.triage);
                            Wanted::ForKey
                        }
                        TerminalEvent::CaughtUp => Wanted::No,
                        TerminalEvent::HungUp => return Ok(ended_by(SignalKind::hangup())),
                    },
                    _ = resized.recv() => {
                        screen.forget();
                        Wanted::ForKey
                    }
                    () = sleep_until(due), if wanted != Wanted::No => Wanted::No,
                    Some(connection) = self.connections.next() => {
                        self.connections.finish(connection, &mut self.intake, &mut self.app);
                        Wanted::ForKey
                    }
                    _ = notes_due.tick(), if self.intake.notebook.is_some() => if self.catch_up() { Wanted::ForNews } else { Wanted::No },
                    Some(observation) = self.intake.next() => if self.intake.take(observation) { Wanted::ForNews } else { Wanted::No },
                };
                wanted = wanted.max(cause);
            }
            // A frame can ask for things too, such as the object that it is to show.
            for effect in self.app.take_effects() {
                match effect {
                    Effect::Quit => {
                        screen.settle().await;
                        return Ok(ExitCode::SUCCESS);
                    }
                    Effect::Suspend => screen.suspend().await?,
                    Effect::Redraw => screen.forget(),
                    Effect::Request(request) => self.intake.feed.request(&request),
                    Effect::Task(errand) => {
                        let notice = self.carry_out(errand, screen)?;
                        self.app.notify(&notice);
                    }
                }
            }
        }
    }

    fn draw(&mut self, screen: &mut Screen) -> Result<()> {
        self.intake.judge()?;
        let triage = &self.intake.triage;
        let is_present = triage.coverage().playback.is_none_or(|playback| playback.motion == Motion::Following);
        if std::mem::replace(&mut self.alarms_rung, triage.alarms()) < triage.alarms() && self.has_bell && is_present {
            Screen::ring()?;
        }
        Ok(screen.draw(|buffer| self.app.draw(buffer, triage))?)
    }

    /// Returns what to tell the user.
    fn carry_out(&mut self, errand: Task, screen: &mut Screen) -> Result<String> {
        let on_or_off = |is_on| if is_on { "on" } else { "off" };
        Ok(match errand {
            Task::ToggleMute(id) => self.toggle_mute(&id),
            Task::ToggleBell => {
                self.has_bell = !self.has_bell;
                format!("The bell for a new critical finding is {}.", on_or_off(self.has_bell))
            }
            Task::ToggleMouse => format!(
                "The mouse is {}. While it is on, hold shift to select text.",
                on_or_off(screen.toggle_mouse()?)
            ),
            Task::SwitchTheme(name) => self.switch_theme(&name),
            Task::Copy { label, text } => screen.copy(&label, &self.args.settings.redaction().text(&text))?,
            Task::SaveTask(keep) => self.keep(keep),
            Task::Connect(connect) => self.connections.begin(connect, self.config, &self.intake.triage),
        })
    }

    fn toggle_mute(&mut self, id: &str) -> String {
        let triage = &mut self.intake.triage;
        triage.toggle_mute(id);
        triage.judge();
        if triage.finding(id).is_some_and(|finding| finding.muted) {
            format!("Muted until you quit. To keep it so, add \"{id}\" to mutes in config.toml.")
        } else {
            "Unmuted.".to_owned()
        }
    }

    fn switch_theme(&mut self, name: &str) -> String {
        match theme(self.config, name, self.abilities) {
            _ if name.is_empty() => format!("Themes: {}", self.config.theme_names().join(", ")),
            Ok(_) if self.abilities.depth == Depth::None => {
                "Colour is off, by NO_COLOR, --color or the type of terminal.".to_owned()
            }
            Ok(theme) => {
                self.app.set_theme(theme);
                format!("To keep this theme, put theme = \"{name}\" in config.toml.")
            }
            Err(error) => error.to_string(),
        }
    }
}

fn ended_by(signal: SignalKind) -> ExitCode {
    ExitCode::from(128 + u8::try_from(signal.as_raw_value()).unwrap_or(0))
}
