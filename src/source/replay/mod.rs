//! Plays a recording. It opens at the end, since the findings are what is wanted first.

mod search;
#[cfg(test)]
mod tests;

use std::{io, path::Path, time::Duration};

use chrono::TimeDelta;
use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{Instant, sleep_until},
};

use self::search::Searches;
use super::feed::{Feed, Outlet};
use crate::{
    model::{Control, Ending, Gap, GapSubject, Manifest, Motion, Name, Observation, Playback, Request, Time},
    recording::{Entry, Reader},
    text,
};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// A longer pause in the recording is shortened to this.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// A writer adds a tick every second, so after this long it has stalled.
const STALLED_AFTER: Duration = Duration::from_secs(5);
const SPEEDS: [u32; 7] = [1, 2, 5, 10, 30, 60, 300];
const BACKLOG: usize = 64;

/// What the player is doing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PlayerState {
    Stopped(Motion),
    /// The next tick is not due before this.
    Play(Option<Instant>),
    SeekTime(Time),
    /// Until this many findings have opened.
    SeekFinding(usize),
    SeekEnd,
    Follow,
}

/// Which checkpoints a replay may begin at. Beginning at one skips the lines before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checkpoints {
    /// The settings are those of the session, whose counts would differ under others.
    MadeWith(u64),
    Ignored,
}

struct Player {
    reader: Reader,
    checkpoints: Checkpoints,
    outlet: Outlet,
    searches: Searches,
    state: PlayerState,
    follows: bool,
    /// A position in `SPEEDS`.
    speed: usize,
    /// A tick that was read, and whose time has not come.
    held: Option<Observation>,
    position: Option<Time>,
    span: Option<(Time, Time)>,
    /// When each finding opened, as far as the recording has ever been read.
    findings: Vec<Option<Time>>,
    /// How many of them opened up to the position.
    findings_passed: usize,
    last_emitted: Instant,
    sent_playback: Option<Playback>,
}

pub fn read(path: &Path, follows: bool, checkpoints: Checkpoints) -> io::Result<Feed> {
    let reader = Reader::open(path)?;
    let (feed, outlet, requests) = Feed::with_backlog(BACKLOG);
    let mut player = Player {
        reader,
        checkpoints,
        searches: Searches::new(path, outlet.clone()),
        outlet: outlet.in_order(),
        state: PlayerState::SeekEnd,
        follows,
        speed: 0,
        held: None,
        position: None,
        span: None,
        findings: Vec::new(),
        findings_passed: 0,
        last_emitted: Instant::now(),
        sent_playback: None,
    };
    tokio::spawn(async move {
        if let Err(error) = player.run(requests).await {
            let why = format!("cannot read the recording: {}", text::reason(&error));
            player.outlet.send(Observation::Refused(why)).await;
        }
    });
    Ok(feed)
}

fn damage_at(offset: u64) -> Gap {
    Gap::new(GapSubject::PartOfRecording, format!("the file is damaged near byte {offset}"))
}

impl Player {
    async fn run(&mut self, mut requests: UnboundedReceiver<Request>) -> io::Result<()> {
        self.seek(PlayerState::SeekEnd, false).await?;
        while !self.outlet.is_closed() {
            self.send_playback().await;
            let request = match self.advance().await? {
                None => requests.try_recv().ok(),
                Some(until) => {
                    self.send_playback().await;
                    tokio::select! {
                        Some(request) = requests.recv() => Some(request),
                        () = sleep_until(until) => None,
                    }
                }
            };
            match request {
                Some(Request::Playback(control)) => self.apply_control(control).await?,
                Some(Request::Search(request)) => self.searches.replace(request),
                Some(Request::Manifest(wanted)) => {
                    let missing = Manifest::Unreadable("it was not captured in the recording".to_owned());
                    self.outlet.send(Observation::Manifest(wanted.object, missing)).await;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Sends one observation, or returns the instant until which there is nothing to do.
    async fn advance(&mut self) -> io::Result<Option<Instant>> {
        let idle = Ok(Some(Instant::now() + POLL_INTERVAL));
        if let PlayerState::Stopped(_) = self.state {
            return idle;
        }
        let Some(observation) = self.next()? else {
            self.reach_end()?;
            return idle;
        };
        match (self.state, self.clock_step(&observation)) {
            (PlayerState::SeekTime(target), Some((time, _))) if time > target => {
                self.state = PlayerState::Stopped(Motion::Paused);
            }
            (PlayerState::Play(None), Some((_, step))) => {
                let wait = (step.to_std().unwrap_or_default() / SPEEDS[self.speed]).min(LONGEST_WAIT);
                self.state = PlayerState::Play(Some(Instant::now() + wait));
            }
            (PlayerState::Play(Some(due)), Some(_)) if Instant::now() < due => {}
            _ => {
                self.emit(observation).await;
                return Ok(None);
            }
        }
        self.held = Some(observation);
        if let PlayerState::Play(due) = self.state { Ok(due) } else { idle }
    }

    /// For a tick that moves the clock on: its time, and how far that is from the position.
    fn clock_step(&self, observation: &Observation) -> Option<(Time, TimeDelta)> {
        let Observation::Tick(_, time) = *observation else { return None };
        let step = time - self.position?;
        if step.num_milliseconds() > 0 { Some((time, step)) } else { None }
    }

    fn next(&mut self) -> io::Result<Option<Observation>> {
        if self.held.is_some() {
            return Ok(self.held.take());
        }
        Ok(self.reader.next()?.map(|entry| match entry {
            Entry::Observation(observation) => observation,
            Entry::Damage(offset) => Observation::Gap(Name::default(), damage_at(offset)),
        }))
    }

    async fn emit(&mut self, observation: Observation) {
        self.last_emitted = Instant::now();
        match &observation {
            Observation::Tick(_, time) => {
                self.position = self.position.max(Some(*time));
                self.span = Some(self.span.map_or((*time, *time), |(from, to)| (from, to.max(*time))));
                if let PlayerState::Play(due) = &mut self.state {
                    *due = None;
                }
            }
            Observation::FindingsChanged { opened: true } => {
                self.findings_passed += 1;
                if self.findings_passed > self.findings.len() {
                    self.findings.push(self.position);
                }
                if self.state == PlayerState::SeekFinding(self.findings_passed) {
                    self.state = PlayerState::Stopped(Motion::Paused);
                }
            }
            _ => {}
        }
        self.outlet.send(observation).await;
    }

    fn reach_end(&mut self) -> io::Result<()> {
        let ending = self.reader.ending();
        // The writer may have added its last entries since the previous read.
        self.held = self.next()?;
        if self.held.is_none() {
            self.state = if self.follows && ending == Ending::StillWritten {
                PlayerState::Follow
            } else {
                PlayerState::Stopped(Motion::AtEnd(ending))
            };
        }
        Ok(())
    }

    async fn apply_control(&mut self, control: Control) -> io::Result<()> {
        let (position, passed) = self.destination();
        match control {
            Control::Faster => self.speed = (self.speed + 1).min(SPEEDS.len() - 1),
            Control::Slower => self.speed = self.speed.saturating_sub(1),
            Control::PlayOrPause => match self.state {
                PlayerState::Stopped(Motion::AtEnd(_)) => self.seek(PlayerState::Play(None), true).await?,
                PlayerState::Stopped(_) => self.state = PlayerState::Play(None),
                _ => self.state = PlayerState::Stopped(Motion::Paused),
            },
            Control::Seek(time) => self.seek_time(time).await?,
            Control::Skip(step) => {
                if let Some(position) = position {
                    self.seek_time(position + step).await?;
                }
            }
            Control::NextFinding | Control::PreviousFinding if self.findings.is_empty() => {}
            Control::NextFinding if passed < self.findings.len() => self.seek_finding(passed + 1).await?,
            Control::NextFinding => self.seek_finding(1).await?,
            Control::PreviousFinding => {
                let is_on_one = self.findings[..passed].last() == Some(&position);
                let previous = if is_on_one { passed - 1 } else { passed };
                self.seek_finding(previous.max(1)).await?;
            }
        }
        Ok(())
    }

    /// The position and the number of findings passed once any seek has ended. A key pressed during a seek counts from there.
    fn destination(&self) -> (Option<Time>, usize) {
        match self.state {
            PlayerState::SeekTime(time) => (Some(time), self.findings.partition_point(|opened| *opened <= Some(time))),
            PlayerState::SeekFinding(number) => (self.findings[number - 1], number),
            PlayerState::SeekEnd => (self.span.map(|(_, to)| to), self.findings.len()),
            PlayerState::Stopped(_) | PlayerState::Play(_) | PlayerState::Follow => {
                (self.position, self.findings_passed)
            }
        }
    }

    async fn seek_time(&mut self, time: Time) -> io::Result<()> {
        let Some((from, to)) = self.span else { return Ok(()) };
        let time = time.max(from);
        if time >= to {
            self.seek(PlayerState::SeekEnd, false).await
        } else {
            self.seek(PlayerState::SeekTime(time), Some(time) < self.position).await
        }
    }

    async fn seek_finding(&mut self, number: usize) -> io::Result<()> {
        self.seek(PlayerState::SeekFinding(number), number <= self.findings_passed).await
    }

    /// Records can only be read forwards, so it starts from the last checkpoint before its target, or from the start.
    async fn seek(&mut self, state: PlayerState, is_back: bool) -> io::Result<()> {
        self.state = state;
        // This goes first, or the emptied screen would say "paused".
        self.send_playback().await;
        let mut marks = self.reader.marks();
        while let Some(mark) = marks.last().filter(|mark| is_back || mark.resume > self.reader.offset()) {
            let openings = || marks.iter().flat_map(|mark| &mark.openings);
            let is_before_target = match state {
                PlayerState::SeekTime(target) => mark.span.is_some_and(|(_, time)| time <= target),
                PlayerState::SeekFinding(number) => {
                    marks.iter().map(|mark| mark.openings.len()).sum::<usize>() < number
                }
                _ => state == PlayerState::SeekEnd,
            };
            if is_before_target
                && self.checkpoints == Checkpoints::MadeWith(mark.settings)
                && let Some(checkpoint) = self.reader.jump_to(mark)?
            {
                self.findings.extend(openings().skip(self.findings.len()));
                self.span = self.span.max(mark.span);
                self.start_over(mark.span.map(|(_, time)| time), openings().count(), checkpoint).await;
                return Ok(());
            }
            marks.pop();
        }
        if is_back {
            self.reader.rewind()?;
            self.start_over(None, 0, Vec::new()).await;
        }
        Ok(())
    }

    async fn start_over(&mut self, position: Option<Time>, findings_passed: usize, state: Vec<Observation>) {
        (self.held, self.position, self.findings_passed) = (None, position, findings_passed);
        for observation in [Observation::Rewound].into_iter().chain(state) {
            self.outlet.send(observation).await;
        }
    }

    async fn send_playback(&mut self) {
        let motion = match self.state {
            PlayerState::Stopped(motion) => motion,
            PlayerState::Play(_) => Motion::Playing,
            PlayerState::Follow if self.last_emitted.elapsed() > STALLED_AFTER => Motion::Stalled,
            PlayerState::Follow => Motion::Following,
            PlayerState::SeekTime(_) | PlayerState::SeekFinding(_) | PlayerState::SeekEnd => Motion::Seeking,
        };
        let playback = Playback { motion, speed: SPEEDS[self.speed], span: self.span };
        if self.sent_playback != Some(playback) {
            self.sent_playback = Some(playback);
            self.outlet.send(Observation::Playback(playback)).await;
        }
    }
}
