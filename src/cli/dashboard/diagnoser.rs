//! Decides when to diagnose, and does it beside the keys, which must not wait for thousands of failing pods.

use std::{io, time::Duration};

use tokio::{
    runtime::Handle,
    sync::oneshot,
    task::block_in_place,
    time::{Instant, sleep_until},
};

use crate::{
    cli::terminal::{Screen, TerminalEvent},
    model::Motion,
    session::{Session, Staleness},
    ui::App,
};

/// After a diagnosis, the next waits this many times as long as that took. So they use a tenth of a core at most.
const REST: u32 = 9;
/// The same while nothing but the time changes, which seldom changes a finding.
const IDLE_REST: u32 = 1000;
const LONGEST_IDLE_REST: Duration = Duration::from_secs(5);
/// A key's frame waits this long for findings, so that a quick answer does not flash "Loading" first.
const KEY_PATIENCE: Duration = Duration::from_millis(10);

pub struct Diagnoser {
    finished: Instant,
    took: Duration,
    /// Whether all had been read, and how a replay was moving, at the last diagnosis.
    stage: (bool, Option<Motion>),
}

impl Diagnoser {
    pub fn new() -> Self {
        Self { finished: Instant::now(), took: Duration::ZERO, stage: (false, None) }
    }

    pub fn is_due(&self, session: &Session) -> bool {
        let stage = stage_of(session);
        match session.staleness() {
            Staleness::Current => false,
            // What a seek has brought so far is not the state at any time.
            _ if stage.1 == Some(Motion::Seeking) => false,
            Staleness::NewQuestion => true,
            Staleness::NewObservations => stage != self.stage || self.finished.elapsed() >= self.took * REST,
            Staleness::Time => self.finished.elapsed() >= LONGEST_IDLE_REST.min(self.took * IDLE_REST),
        }
    }

    /// Returns when it is done. Until then, keys are served from the last findings, and their effects wait.
    pub fn run(
        &mut self,
        session: &mut Session,
        app: &mut App,
        screen: &mut Screen,
        is_for_key: bool,
    ) -> io::Result<()> {
        let began = Instant::now();
        let memory = session.begin_diagnosis();
        let shared = &*session;
        let (sender, result) = oneshot::channel();
        let diagnosed = block_in_place(|| {
            std::thread::scope(|scope| {
                scope.spawn(move || drop(sender.send(shared.work_out(memory))));
                let frame_due = is_for_key.then(|| began + KEY_PATIENCE);
                Handle::current().block_on(serve_keys(result, frame_due, shared, app, screen))
            })
        })?;
        session.finish_diagnosis(diagnosed);
        self.stage = stage_of(session);
        (self.finished, self.took) = (Instant::now(), began.elapsed());
        Ok(())
    }
}

fn stage_of(session: &Session) -> (bool, Option<Motion>) {
    let coverage = session.store().coverage();
    (coverage.is_settled(), coverage.playback().map(|playback| playback.motion))
}

async fn serve_keys<T>(
    mut result: oneshot::Receiver<T>,
    mut frame_due: Option<Instant>,
    session: &Session,
    app: &mut App,
    screen: &mut Screen,
) -> io::Result<T> {
    // Keys after one that has an effect, such as a mute, must find it done.
    let takes_keys = |app: &App| !app.has_tasks();
    let mut has_hung_up = false;
    loop {
        let due = frame_due.map(|due| due.max(screen.next_frame_for_key()));
        tokio::select! {
            biased;
            result = &mut result => return result.map_err(io::Error::other),
            event = screen.next(), if !has_hung_up && takes_keys(app) => match event {
                TerminalEvent::Event(event) => {
                    app.input(&event, session);
                    frame_due = Some(Instant::now());
                }
                TerminalEvent::CaughtUp => {}
                TerminalEvent::HungUp => has_hung_up = true,
            },
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                screen.draw(|buffer| app.draw(buffer, session))?;
                frame_due = None;
            }
        }
    }
}
