//! The dashboard's loop: keys first, then a frame if one is due, then a batch of observations.

mod connections;
mod diagnoser;
mod saving;

use std::{io, path::PathBuf, pin::pin, process::ExitCode, time::Duration};

use color_eyre::{Result, eyre::ensure};
use connections::Connections;
use diagnoser::Diagnoser;
use saving::Saver;
use tokio::{
    signal::unix::{SignalKind, signal},
    time::{MissedTickBehavior, interval, sleep_until},
};

use super::{
    args::{Args, Command},
    baseline,
    config::Config,
    intake::{Intake, Taken},
    terminal::{Capabilities, ColourDepth, Screen, TerminalEvent},
};
use crate::{
    diagnosis::Finding,
    model::Motion,
    recording,
    session::Staleness,
    source::{demo, live::Prompting},
    text,
    ui::{App, Choices, Effect, Keymap, Recording, Setup, Task, Theme},
};

/// After this long the dashboard opens anyway, and waits for a slow server there.
const CONNECT_WAIT: Duration = Duration::from_millis(1500);
const NOTES_INTERVAL: Duration = Duration::from_millis(250);

struct Dashboard<'a> {
    args: &'a Args,
    config: &'a Config,
    capabilities: Capabilities,
    app: App,
    intake: Intake,
    connections: Connections,
    diagnoser: Diagnoser,
    has_bell: bool,
    /// The count of alarms at the last frame.
    alarms_seen: u64,
    saver: Saver,
}

/// Whether a new frame is needed, from least to most urgent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Repaint {
    No,
    ForUpdate,
    ForKey,
}

pub async fn run(args: &Args, config: &Config) -> Result<ExitCode> {
    let capabilities = Capabilities::of_this_terminal(args.settings.color);
    let theme = load_theme(config, &config.theme, capabilities)?;
    let keymap = Keymap::load(&config.keymap_files()?)?;
    args.cluster.refuse_with(&args.paths)?;
    ensure!(
        !args.recording.follow || can_follow(&args.paths),
        "--follow needs a recording\nTo follow a log file: tail -f FILE | ktriage -"
    );
    let mut session = config.session()?.keeping_logs();
    session.reuse_findings();
    if let Some(path) = &args.baseline {
        baseline::apply(path, args, &mut session).await?;
    }
    let (intake, clusters) = match args.paths.as_slice() {
        _ if matches!(args.command, Some(Command::Demo)) => (Intake::new(demo::read(), session), None),
        [] => {
            let mut clusters = args.cluster.clusters(config)?;
            (Intake::new(clusters.read(Prompting::Allowed, CONNECT_WAIT).await?, session), Some(clusters))
        }
        paths => (Intake::of_paths(args, paths.to_vec(), session, || args.cluster.file_options(true))?, None),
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
        capabilities,
        app,
        intake,
        connections,
        diagnoser: Diagnoser::new(),
        has_bell: config.bell,
        alarms_seen: 0,
        saver: Saver::new(config.recording(args), config.author()),
    };

    let mut screen = Screen::open(capabilities, config.screen_rate, config.mouse)?;
    dashboard.intake.record_if_asked(args, config)?;
    let outcome = dashboard.run(&mut screen).await;
    drop(screen);
    dashboard.saver.finish(&mut dashboard.intake);
    outcome
}

/// Only a recording can be followed. A missing file passes here, so that the error is that it is missing.
fn can_follow(paths: &[PathBuf]) -> bool {
    paths.iter().filter(|path| path.as_os_str() != "-").any(|path| recording::is_recording(path) || !path.exists())
}

fn load_theme(config: &Config, name: &str, capabilities: Capabilities) -> Result<Theme> {
    // It is loaded even when colour is off, so that a mistake in it is reported.
    let mut theme = Theme::load(&config.theme_files(name)?)?;
    if capabilities.depth == ColourDepth::None {
        theme = Theme::load(&config.theme_files("mono")?)?;
    }
    Ok(if config.ascii || !capabilities.has_unicode { theme.in_ascii() } else { theme })
}

impl Dashboard<'_> {
    async fn run(&mut self, screen: &mut Screen) -> Result<ExitCode> {
        let mut exit_signal = pin!(exit_signal()?);
        let mut resized = signal(SignalKind::window_change())?;
        let mut notes_due = interval(NOTES_INTERVAL);
        notes_due.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut repaint = Repaint::ForKey;
        loop {
            let due =
                if repaint == Repaint::ForKey { screen.next_frame_for_key() } else { screen.next_frame_for_update() };
            // Keys that came in a burst share one frame.
            if repaint != Repaint::No && due <= tokio::time::Instant::now() && !screen.has_input() {
                self.draw(screen, repaint)?;
                repaint = match self.intake.session.staleness() {
                    Staleness::Current | Staleness::Time => Repaint::No,
                    Staleness::NewObservations | Staleness::NewQuestion => Repaint::ForUpdate,
                };
            } else {
                let cause = tokio::select! {
                    biased;
                    kind = &mut exit_signal => return Ok(exit_code_for(kind)),
                    event = screen.next() => match event {
                        TerminalEvent::Event(event) => {
                            self.app.input(&event, &self.intake.session);
                            Repaint::ForKey
                        }
                        TerminalEvent::CaughtUp => Repaint::No,
                        TerminalEvent::HungUp => return Ok(exit_code_for(SignalKind::hangup())),
                    },
                    _ = resized.recv() => {
                        screen.invalidate();
                        Repaint::ForKey
                    }
                    () = sleep_until(due), if repaint != Repaint::No => Repaint::No,
                    Some(connection) = self.connections.next() => {
                        self.connections.finish(connection, &mut self.intake, &mut self.app);
                        Repaint::ForKey
                    }
                    _ = notes_due.tick(), if self.intake.notebook.is_some() => self.poll_recording_and_notes(),
                    Some(observation) = self.intake.next() => {
                        if self.intake.take(observation) == Taken::Visible { Repaint::ForUpdate } else { Repaint::No }
                    }
                };
                repaint = repaint.max(cause);
            }
            // Drawing can produce effects too, such as a request for the object that a page shows.
            for effect in self.app.take_effects() {
                match effect {
                    Effect::Quit => {
                        screen.drain_status_reports().await;
                        return Ok(ExitCode::SUCCESS);
                    }
                    Effect::Suspend => screen.suspend().await?,
                    Effect::Redraw => screen.invalidate(),
                    Effect::Request(request) => self.intake.request(&request),
                    Effect::Task(task) => {
                        let notice = self.run_task(task, screen)?;
                        self.app.notify(&notice);
                    }
                }
            }
        }
    }

    fn poll_recording_and_notes(&mut self) -> Repaint {
        let known = self.intake.session.notes().count();
        let has_new_notes = self.intake.read_notes() == Taken::Visible;
        if let Some(note) = self.intake.session.notes().skip(known).last() {
            self.app.notify(&format!("Note from {}: {}", note.author, text::shorten(&note.text, 200)));
        }
        let recording = self.intake.recorder.as_ref().map(|recorder| match recorder.stopped() {
            Some(why) => Recording::Stopped(why.to_owned()),
            None => Recording::Running { size: recorder.size() },
        });
        let recording_has_changed = self.app.set_recording(recording);
        if recording_has_changed || has_new_notes { Repaint::ForUpdate } else { Repaint::No }
    }

    fn draw(&mut self, screen: &mut Screen, cause: Repaint) -> Result<()> {
        self.intake.fail_if_refused()?;
        self.ask_questions();
        if self.diagnoser.is_due(&self.intake.session) {
            self.diagnoser.run(&mut self.intake.session, &mut self.app, screen, cause == Repaint::ForKey)?;
            self.intake.act_on_diagnosis()?;
            // A key may have opened another view meanwhile.
            self.ask_questions();
        }
        let session = &self.intake.session;
        let is_live = session.store().coverage().playback().is_none_or(|playback| playback.motion == Motion::Following);
        if self.has_bell && is_live && session.change_counts().alarms > self.alarms_seen {
            Screen::ring_bell()?;
        }
        self.alarms_seen = session.change_counts().alarms;
        Ok(screen.draw(|buffer| self.app.draw(buffer, session))?)
    }

    fn ask_questions(&mut self) {
        self.intake.session.set_preflight(self.app.wants_preflight(&self.intake.session));
        self.intake.inquire(self.app.inquiry(&self.intake.session));
    }

    /// Returns a notice for the user.
    fn run_task(&mut self, task: Task, screen: &mut Screen) -> Result<String> {
        let on_or_off = |is_on| if is_on { "on" } else { "off" };
        Ok(match task {
            Task::ToggleMute(id) => self.toggle_mute(&id),
            Task::ToggleBell => {
                self.has_bell = !self.has_bell;
                format!("The bell for a new critical finding is {}.", on_or_off(self.has_bell))
            }
            Task::ToggleMouse => {
                screen.toggle_mouse()?;
                format!("The mouse is {}. While it is on, hold shift to select text.", on_or_off(screen.has_mouse()))
            }
            Task::SwitchTheme(name) => self.switch_theme(&name),
            Task::Copy { label, text } => screen.copy(&label, &self.args.settings.redaction().text(&text))?,
            Task::SaveTask(task) => self.saver.run(task, &mut self.intake),
            Task::Connect(connect) => self.connections.begin(connect, self.config, &self.intake.session),
        })
    }

    fn toggle_mute(&mut self, id: &str) -> String {
        let session = &mut self.intake.session;
        // Muting may reorder the faults that share an id, and so move the id to another.
        let exact_id = session.diagnosis().finding(id).map_or(id, Finding::exact_id).to_owned();
        session.toggle_mute(id);
        session.diagnose();
        match session.diagnosis().finding(&exact_id) {
            Some(finding) if finding.muted => {
                format!("Muted until you quit. To keep it so, add \"{exact_id}\" to mutes in config.toml.")
            }
            _ => "Unmuted.".to_owned(),
        }
    }

    fn switch_theme(&mut self, name: &str) -> String {
        if name.is_empty() {
            return format!("Themes: {}", self.config.theme_names().join(", "));
        }
        match load_theme(self.config, name, self.capabilities) {
            Ok(_) if self.capabilities.depth == ColourDepth::None => {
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

/// Handles, from now on, the signals that end the program. The future gives the first to arrive.
fn exit_signal() -> io::Result<impl Future<Output = SignalKind>> {
    let mut hangup = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut quit = signal(SignalKind::quit())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            biased;
            _ = hangup.recv() => SignalKind::hangup(),
            _ = interrupt.recv() => SignalKind::interrupt(),
            _ = quit.recv() => SignalKind::quit(),
            _ = terminate.recv() => SignalKind::terminate(),
        }
    })
}

/// As a shell reports a process that the signal killed.
fn exit_code_for(signal: SignalKind) -> ExitCode {
    ExitCode::from(128 + u8::try_from(signal.as_raw_value()).unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_recording_can_be_followed() {
        assert!(can_follow(&["tests/recordings/version-1.ktr".into()]));
        assert!(!can_follow(&["-".into()]));
        assert!(!can_follow(&["README.md".into()]));
        assert!(!can_follow(&[]));
    }
}
