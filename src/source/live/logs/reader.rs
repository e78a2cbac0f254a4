//! Reads one instance's log from where its cursor stands, in as many requests as that takes.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use chrono::{SecondsFormat, TimeDelta};

use super::{
    cursor::{Cursor, Sought},
    kubelet::{self, Reply, Rest},
    progress::Step,
};
use crate::{
    model::{Lines, LogEvent, Observation, StreamRef},
    source::{
        Outlet,
        live::{
            Window,
            api::{Api, Failure, Url},
        },
    },
};

const EVIDENCE_LINES: u32 = 1000;
const MOST_EVIDENCE_LINES: u32 = 512_000;
/// One goroutine takes at most about 200 lines, so a dump that was cut into shows within these.
const LINES_TO_TELL: usize = 300;

pub struct Reader {
    pub api: Arc<Api>,
    pub outlet: Outlet,
    pub stream: StreamRef,
    pub step: Step,
    pub follow: bool,
    pub start: Start,
    /// Set whenever the node sends anything.
    pub heard: Arc<AtomicBool>,
    /// Called once, when a follow has delivered its backlog.
    pub on_open: Option<Box<dyn FnOnce() + Send + Sync>>,
}

/// Where the first request for an instance begins.
#[derive(Clone, Copy)]
pub enum Start {
    Window(Window),
    /// It started while we were watching, so none of it is old.
    Beginning,
    /// The end of a dead instance's log, back to the head of any dump.
    Evidence {
        at_least: Option<u32>,
    },
}

#[derive(Debug)]
pub enum Outcome {
    /// The instance has ended and all of it has been read.
    Complete,
    /// All that there is for now has been read. For a follow, that is no proof that the container ended.
    CaughtUp,
    Interrupted,
    Failed(Failure),
    /// The kubelet's own words for why it has no log to give.
    Unavailable(String),
}

/// How one request ended.
enum Pass {
    Done { lines: usize, found_anchor: bool },
    AnchorMissing,
    HeadMissing,
    OtherInstance,
    Over(Outcome),
}

impl Reader {
    /// The first request has been paid for. Safe to cancel: the cursor moves only with what is delivered.
    pub async fn run(&mut self, cursor: &mut Cursor) -> Outcome {
        let mut tail = match self.start {
            Start::Window(window) => window.tail,
            Start::Beginning => None,
            Start::Evidence { at_least } => at_least.map(|lines| lines.max(EVIDENCE_LINES)),
        };
        let (previous, has_ended) = (self.step.previous, self.step.end.is_some());
        let mut next = self.pass(cursor, previous, tail).await;
        let mut asks_previous = previous;
        loop {
            match next {
                Pass::HeadMissing => tail = tail.map(|lines| lines.saturating_mul(8)),
                // The kubelet may be ahead of the status, and have started the next instance already.
                Pass::AnchorMissing | Pass::OtherInstance | Pass::Done { lines: 0, found_anchor: false }
                    if !asks_previous && (has_ended || matches!(next, Pass::AnchorMissing)) =>
                {
                    self.api.admit().await;
                    match self.pass(cursor, true, tail).await {
                        Pass::Done { lines, found_anchor } if found_anchor || lines > 0 => return Outcome::Complete,
                        Pass::HeadMissing => asks_previous = true,
                        Pass::Over(Outcome::Failed(failure)) if failure.code() != Some(400) => {
                            return Outcome::Failed(failure);
                        }
                        _ if matches!(next, Pass::AnchorMissing) => self.mark_break(cursor).await,
                        _ => return Self::conclude(next, has_ended),
                    }
                }
                Pass::AnchorMissing => self.mark_break(cursor).await,
                last => return Self::conclude(last, has_ended),
            }
            self.api.admit().await;
            next = self.pass(cursor, asks_previous, tail).await;
        }
    }

    fn conclude(pass: Pass, has_ended: bool) -> Outcome {
        match pass {
            Pass::Over(outcome) => outcome,
            Pass::Done { .. } if has_ended => Outcome::Complete,
            Pass::Done { .. } => Outcome::CaughtUp,
            _ => Outcome::Unavailable("the kubelet has moved on to a later run".to_owned()),
        }
    }

    async fn mark_break(&self, cursor: &mut Cursor) {
        if let Some(time) = cursor.newest {
            self.send(LogEvent::Break(time, "the log was rotated or replaced while it was not being read".to_owned()))
                .await;
        }
        cursor.forget_anchor();
    }

    fn url(&self, cursor: &Cursor, previous: bool, tail: Option<u32>) -> Url {
        let url = kubelet::url(&self.stream.container)
            .with_some("previous", previous.then_some(true))
            .with_some("follow", (self.follow && !previous).then_some(true));
        match (cursor.since(), self.start) {
            // With tailLines too, whatever came meanwhile beyond that many lines would be lost.
            (Some(since), _) => url.with("sinceTime", since.to_rfc3339_opts(SecondsFormat::Secs, true)),
            (None, Start::Window(window)) => {
                url.with("sinceSeconds", window.since.as_secs().max(1)).with_some("tailLines", tail)
            }
            (None, _) => url.with_some("tailLines", tail),
        }
    }

    async fn pass(&mut self, cursor: &mut Cursor, previous: bool, tail: Option<u32>) -> Pass {
        self.try_pass(cursor, previous, tail).await.unwrap_or_else(|failure| Pass::Over(Outcome::Failed(failure)))
    }

    async fn try_pass(&mut self, cursor: &mut Cursor, previous: bool, tail: Option<u32>) -> Result<Pass, Failure> {
        let (api, asked_at) = (self.api.clone(), self.api.now());
        let mut reply = Reply::open(&api, &self.url(cursor, previous, tail)).await?;
        let has_ended = previous || self.step.end.is_some();
        let may_widen = cursor.since().is_none()
            && matches!(self.start, Start::Evidence { .. })
            && tail.is_some_and(|tail| tail < MOST_EVIDENCE_LINES);
        if let (Start::Window(window), None, false) = (self.start, cursor.floor, has_ended) {
            cursor.floor = Some(asked_at - if window.tail == Some(0) { Duration::ZERO } else { window.since });
        }
        let mut seek = cursor.seek();
        let (mut delivered, mut found_anchor, mut held, mut is_last) = (0, false, Lines::default(), false);
        while !is_last {
            let received = self.receive(&mut reply, previous).await?;
            is_last = received.is_none();
            let mut lines = match received.map_or_else(|| reply.rest(), Rest::Line) {
                Rest::Error(error) => return Ok(Pass::Over(Outcome::Unavailable(error))),
                // Only a run that has ended can have a last line with no newline.
                Rest::Line(lines) if has_ended || !is_last => lines,
                Rest::Line(_) | Rest::Nothing => Lines::default(),
            };
            let first_time = lines.iter().next().and_then(|line| line.time);
            if has_ended
                && delivered == 0
                && !found_anchor
                && self.step.end.is_some()
                && first_time.is_some_and(|time| !self.step.spans(time))
            {
                return Ok(Pass::OtherInstance);
            }
            match seek.as_mut().map(|seek| seek.advance(&lines)) {
                Some(Sought::NotYet) => continue,
                Some(Sought::Missing) => return Ok(Pass::AnchorMissing),
                Some(Sought::Found(index)) => {
                    (lines, seek, found_anchor) = (lines.iter().skip(index).collect(), None, true);
                }
                None => {}
            }
            if may_widen && delivered == 0 {
                held.append(&lines);
                if held.len() < LINES_TO_TELL && !is_last {
                    continue;
                }
                if !is_last && begins_inside_dump(&held) {
                    return Ok(Pass::HeadMissing);
                }
                lines = std::mem::take(&mut held);
            }
            delivered += lines.len();
            self.deliver(cursor, lines).await;
        }
        Ok(Pass::Done { lines: delivered, found_anchor })
    }

    async fn receive(&mut self, reply: &mut Reply<'_>, previous: bool) -> Result<Option<Lines>, Failure> {
        let is_following = self.follow && !previous;
        let patience = match &self.on_open {
            _ if !is_following => kubelet::PATIENCE,
            Some(_) => Duration::from_millis(100),
            // Nothing else would notice that the other end of a quiet follow has vanished.
            None => Duration::from_secs(fastrand::u64(300..600)),
        };
        let (received, is_caught_up) = match reply.next(patience).await {
            Err(Failure::TimedOut) if is_following => (self.on_open.is_some().then(Lines::default), true),
            Ok(Some(lines)) => {
                self.heard.store(true, Ordering::Relaxed);
                let is_live = lines
                    .last()
                    .and_then(|line| line.time)
                    .is_some_and(|time| self.api.now() - time < TimeDelta::seconds(1));
                (Some(lines), is_live)
            }
            other => return other,
        };
        if let Some(on_open) = self.on_open.take_if(|_| is_following && is_caught_up) {
            on_open();
        }
        Ok(received)
    }

    async fn deliver(&self, cursor: &mut Cursor, lines: Lines) {
        if !lines.is_empty() {
            let mut moved = cursor.clone();
            moved.commit(&lines);
            self.send(LogEvent::Lines(lines)).await;
            *cursor = moved;
        }
    }

    async fn send(&self, event: LogEvent) {
        self.outlet.send(Observation::Log(self.stream.clone(), event)).await;
    }
}

/// A goroutine comes before any line that could have begun its dump.
fn begins_inside_dump(lines: &Lines) -> bool {
    let is_head = |text: &str| {
        ["panic: ", "fatal error: ", "SIG"].iter().any(|start| text.starts_with(start))
            || text.starts_with('F') && text.contains(".go:")
    };
    let mut texts = lines.iter().take(LINES_TO_TELL).map(|line| line.text);
    texts.find(|text| is_head(text) || text.starts_with("goroutine ")).is_some_and(|text| !is_head(text))
}
