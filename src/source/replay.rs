//! Plays a recording. It opens at the end, since the findings are what is wanted first.

use std::{io, path::Path, time::Duration};

use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{Instant, sleep_until},
};

use super::{Feed, Outlet};
use crate::{
    model::{Control, Ending, Gap, Manifest, Motion, Name, Observation, Playback, Request, Time},
    recording::{Entry, Reader},
    text,
};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// A longer silence in the recording is not sat through.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// A writer adds a tick every second.
const SILENCE: Duration = Duration::from_secs(5);
const SPEEDS: [u32; 7] = [1, 2, 5, 10, 30, 60, 300];
const BACKLOG: usize = 64;

/// Where it is going.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Stay(Motion),
    /// The next tick is not due before this.
    Play(Option<Instant>),
    Time(Time),
    /// Until this many findings have opened.
    Opening(usize),
    End,
    Follow,
}

struct Player {
    reader: Reader,
    outlet: Outlet,
    goal: Goal,
    follows: bool,
    /// A position in `SPEEDS`.
    speed: usize,
    /// A tick that was read, and whose time has not come.
    held: Option<Observation>,
    position: Option<Time>,
    span: Option<(Time, Time)>,
    /// When each opening that has been passed came, and how many there are in all.
    openings: (Vec<Option<Time>>, usize),

    last_news: Instant,
    told: Option<Playback>,
}

pub fn read(path: &Path, follows: bool) -> io::Result<Feed> {
    let reader = Reader::open(path)?;
    let (feed, outlet, requests) = Feed::with_backlog(BACKLOG);
    let mut player = Player {
        reader,
        outlet: outlet.in_order(),
        goal: Goal::End,
        follows,
        speed: 0,
        held: None,
        position: None,
        span: None,
        openings: (Vec::new(), 0),

        last_news: Instant::now(),
        told: None,
    };
    tokio::spawn(async move {
        if let Err(error) = player.run(requests).await {
            player
                .outlet
                .send(Observation::Refused(format!("cannot read the recording: {}", text::reason(&error))))
                .await;
        }
    });
    Ok(feed)
}

impl Player {
    async fn run(&mut self, mut requests: UnboundedReceiver<Request>) -> io::Result<()> {
        while !self.outlet.is_closed() {
            self.announce().await;
            let request = match self.advance().await? {
                None => requests.try_recv().ok(),
                Some(until) => {
                    self.announce().await;
                    tokio::select! {
                        Some(request) = requests.recv() => Some(request),
                        () = sleep_until(until) => None,
                    }
                }
            };
            match request {
                Some(Request::Playback(control)) => self.obey(control).await?,
                Some(Request::Manifest(wanted)) => {
                    let missing = Manifest::Unreadable("it was not captured in the recording".to_owned());
                    self.outlet.send(Observation::Manifest(wanted.object, missing)).await;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Sends one observation, or says until when there is nothing to do.
    async fn advance(&mut self) -> io::Result<Option<Instant>> {
        let idle = Ok(Some(Instant::now() + POLL_INTERVAL));
        if let Goal::Stay(_) = self.goal {
            return idle;
        }
        let Some(observation) = self.next()? else {
            self.reach_end()?;
            return idle;
        };
        let step = if let Observation::Tick(_, time) = observation {
            self.position.map(|position| (time, time - position))
        } else {
            None
        };
        match (self.goal, step.filter(|(_, step)| step.num_milliseconds() > 0)) {
            (Goal::Time(goal), Some((time, _))) if time > goal => self.goal = Goal::Stay(Motion::Paused),
            (Goal::Play(None), Some((_, step))) => {
                let wait = (step.to_std().unwrap_or_default() / SPEEDS[self.speed]).min(LONGEST_WAIT);
                self.goal = Goal::Play(Some(Instant::now() + wait));
            }
            (Goal::Play(Some(due)), Some(_)) if Instant::now() < due => {}
            _ => {
                self.pass(observation).await;
                return Ok(None);
            }
        }
        self.held = Some(observation);
        if let Goal::Play(due) = self.goal { Ok(due) } else { idle }
    }

    fn next(&mut self) -> io::Result<Option<Observation>> {
        if self.held.is_some() {
            return Ok(self.held.take());
        }
        Ok(self.reader.next()?.map(|entry| match entry {
            Entry::Observation(observation) => observation,
            Entry::Damage(offset) => {
                let why = format!("the file is damaged near byte {offset}");
                Observation::Gap(Name::default(), Gap { what: "a part of the recording".to_owned(), why })
            }
        }))
    }

    async fn pass(&mut self, observation: Observation) {
        self.last_news = Instant::now();
        match &observation {
            Observation::Tick(_, time) => {
                self.position = self.position.max(Some(*time));
                self.span = Some(self.span.map_or((*time, *time), |(from, to)| (from, to.max(*time))));
                if let Goal::Play(due) = &mut self.goal {
                    *due = None;
                }
            }
            Observation::FindingsChanged(true) => {
                let (passed, all) = &mut self.openings;
                passed.push(self.position);
                *all = passed.len().max(*all);
                if self.goal == Goal::Opening(passed.len()) {
                    self.goal = Goal::Stay(Motion::Paused);
                }
            }

            _ => {}
        }
        self.outlet.send(observation).await;
    }

    fn reach_end(&mut self) -> io::Result<()> {
        let ending = self.reader.ending();
        // The writer may have added its last words between the two looks.
        self.held = self.next()?;
        if self.held.is_none() {
            self.goal = if self.follows && ending == Ending::StillWritten {
                Goal::Follow
            } else {
                Goal::Stay(Motion::AtEnd(ending))
            };
        }
        Ok(())
    }

    async fn obey(&mut self, control: Control) -> io::Result<()> {
        let is_at_end = matches!(self.goal, Goal::Stay(Motion::AtEnd(_)));
        let (passed, all) = (self.openings.0.len(), self.openings.1);
        let (goal, rewinds) = match (control, self.goal) {
            (Control::Faster | Control::Slower, goal) => {
                self.speed = if control == Control::Faster {
                    (self.speed + 1).min(SPEEDS.len() - 1)
                } else {
                    self.speed.saturating_sub(1)
                };
                (goal, false)
            }
            (Control::PlayOrPause, Goal::Stay(_)) => (Goal::Play(None), is_at_end),
            (Control::PlayOrPause, _) => (Goal::Stay(Motion::Paused), false),
            (Control::Seek(time), _) if self.span.is_some_and(|(_, to)| time >= to) => (Goal::End, false),
            (Control::Seek(time), _) => (Goal::Time(time), Some(time) < self.position),
            (_, goal) if all == 0 => (goal, false),
            (Control::NextFinding, _) if passed < all => (Goal::Opening(passed + 1), false),
            (Control::NextFinding, _) => (Goal::Opening(1), true),
            (Control::PreviousFinding, _) => {
                let is_on_one = self.openings.0.last() == Some(&self.position);
                (Goal::Opening((passed - usize::from(is_on_one)).max(1)), true)
            }
        };
        self.goal = goal;
        if rewinds {
            self.reader.rewind()?;
            (self.held, self.position, self.openings.0) = (None, None, Vec::new());
            self.outlet.send(Observation::Rewound).await;
        }
        Ok(())
    }

    async fn announce(&mut self) {
        let motion = match self.goal {
            Goal::Stay(motion) => motion,
            Goal::Play(_) => Motion::Playing,
            Goal::Follow if self.last_news.elapsed() > SILENCE => Motion::Stalled,
            Goal::Follow => Motion::Following,
            Goal::Time(_) | Goal::Opening(_) | Goal::End => Motion::Seeking,
        };
        let playback = Playback { motion, speed: SPEEDS[self.speed], span: self.span };
        if self.told.replace(playback) != Some(playback) {
            self.outlet.send(Observation::Playback(playback)).await;
        }
    }
}
