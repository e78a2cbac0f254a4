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
    cursor::{LogCursor, ResumePoint},
    read_state::LogRun,
    response::{self, LogResponse, Trailing},
};
use crate::{
    model::{Lines, LogEvent, Observation, StreamRef},
    source::{
        Outlet,
        live::{
            client::{Api, Failure, Url},
            options::Window,
        },
    },
};

const EVIDENCE_LINES: u32 = 1000;
const EVIDENCE_LINES_LIMIT: u32 = 512_000;
/// One goroutine takes at most about 200 lines, so this many are enough to see whether a log starts inside a dump.
const DUMP_CHECK_LINES: usize = 300;
/// A follow that pauses for this long has delivered its backlog.
const BACKLOG_PAUSE: Duration = Duration::from_millis(100);

pub struct LogReader {
    pub api: Arc<Api>,
    pub outlet: Outlet,
    pub stream: StreamRef,
    pub run: LogRun,
    pub follow: bool,
    pub start: StartAt,
    /// Set whenever the node sends anything.
    pub has_sent_data: Arc<AtomicBool>,
    /// Called once, when a follow has delivered its backlog.
    pub on_caught_up: Option<Box<dyn FnOnce() + Send + Sync>>,
}

/// Where the first request for an instance begins.
#[derive(Clone, Copy)]
pub enum StartAt {
    Window(Window),
    /// It started while we were watching, so none of it is old.
    Beginning,
    /// The end of a dead instance's log, back to the head of any dump.
    Evidence {
        at_least: Option<u32>,
    },
}

#[derive(Debug)]
pub enum ReadOutcome {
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
enum RequestEnd {
    Done {
        lines: usize,
        found_anchor: bool,
    },
    /// The line that was read last is no longer in the log.
    AnchorMissing,
    /// The lines start inside a goroutine dump, so more of them are needed.
    HeadMissing,
    /// The lines' times show that they belong to another run.
    OtherInstance,
    Final(ReadOutcome),
}

impl LogReader {
    /// The caller has taken the first request from the budget. Safe to cancel: the cursor moves only with
    /// what is delivered.
    pub async fn read(&mut self, cursor: &mut LogCursor) -> ReadOutcome {
        let mut tail = match self.start {
            StartAt::Window(window) => window.tail,
            StartAt::Beginning => None,
            StartAt::Evidence { at_least } => at_least.map(|lines| lines.max(EVIDENCE_LINES)),
        };
        let has_ended = self.run.end.is_some();
        let mut asks_previous = self.run.previous;
        loop {
            let end = self.request(cursor, asks_previous, tail).await;
            match end {
                RequestEnd::HeadMissing => tail = tail.map(|lines| lines.saturating_mul(8)),
                // The kubelet may be ahead of the status, and have started the next instance already.
                RequestEnd::AnchorMissing
                | RequestEnd::OtherInstance
                | RequestEnd::Done { lines: 0, found_anchor: false }
                    if !asks_previous && (has_ended || matches!(end, RequestEnd::AnchorMissing)) =>
                {
                    self.api.admit().await;
                    match self.request(cursor, true, tail).await {
                        RequestEnd::Done { lines, found_anchor } if found_anchor || lines > 0 => {
                            return ReadOutcome::Complete;
                        }
                        RequestEnd::HeadMissing => asks_previous = true,
                        RequestEnd::Final(ReadOutcome::Failed(failure)) if failure.code() != Some(400) => {
                            return ReadOutcome::Failed(failure);
                        }
                        _ if matches!(end, RequestEnd::AnchorMissing) => self.mark_break(cursor).await,
                        _ => return Self::outcome_of(end, has_ended),
                    }
                }
                RequestEnd::AnchorMissing => self.mark_break(cursor).await,
                _ => return Self::outcome_of(end, has_ended),
            }
            self.api.admit().await;
        }
    }

    fn outcome_of(end: RequestEnd, has_ended: bool) -> ReadOutcome {
        match end {
            RequestEnd::Final(outcome) => outcome,
            RequestEnd::Done { .. } if has_ended => ReadOutcome::Complete,
            RequestEnd::Done { .. } => ReadOutcome::CaughtUp,
            _ => ReadOutcome::Unavailable("the kubelet has moved on to a later run".to_owned()),
        }
    }

    async fn mark_break(&self, cursor: &mut LogCursor) {
        if let Some(time) = cursor.newest {
            self.send(LogEvent::Break(time, "the log was rotated or replaced while it was not being read".to_owned()))
                .await;
        }
        cursor.forget_anchor();
    }

    fn url(&self, cursor: &LogCursor, previous: bool, tail: Option<u32>) -> Url {
        let url = response::url(&self.stream.container)
            .with_flag("previous", previous)
            .with_flag("follow", self.follow && !previous);
        match (cursor.since(), self.start) {
            // With tailLines too, whatever came meanwhile beyond that many lines would be lost.
            (Some(since), _) => url.with("sinceTime", since.to_rfc3339_opts(SecondsFormat::Secs, true)),
            (None, StartAt::Window(window)) => {
                url.with("sinceSeconds", window.since.as_secs().max(1)).with_some("tailLines", tail)
            }
            (None, _) => url.with_some("tailLines", tail),
        }
    }

    async fn request(&mut self, cursor: &mut LogCursor, previous: bool, tail: Option<u32>) -> RequestEnd {
        self.try_request(cursor, previous, tail)
            .await
            .unwrap_or_else(|failure| RequestEnd::Final(ReadOutcome::Failed(failure)))
    }

    async fn try_request(
        &mut self,
        cursor: &mut LogCursor,
        previous: bool,
        tail: Option<u32>,
    ) -> Result<RequestEnd, Failure> {
        let api = self.api.clone();
        let asked_at = api.now();
        let mut response = LogResponse::open(&api, &self.url(cursor, previous, tail)).await?;
        let has_ended = previous || self.run.end.is_some();
        let may_lengthen_tail = cursor.since().is_none()
            && matches!(self.start, StartAt::Evidence { .. })
            && tail.is_some_and(|tail| tail < EVIDENCE_LINES_LIMIT);
        if let StartAt::Window(window) = self.start
            && cursor.initial_since.is_none()
            && !has_ended
        {
            cursor.initial_since = Some(asked_at - if window.tail == Some(0) { Duration::ZERO } else { window.since });
        }
        let mut replay = cursor.replay_filter();
        let mut delivered = 0;
        let mut found_anchor = false;
        // The first lines are held back until it is clear that the request need not be repeated with a longer tail.
        let mut held = Lines::default();
        let mut is_last = false;
        while !is_last {
            let received = self.receive(&mut response, previous).await?;
            is_last = received.is_none();
            let mut lines = match received {
                Some(lines) => lines,
                None => match response.trailing() {
                    Trailing::Error(error) => return Ok(RequestEnd::Final(ReadOutcome::Unavailable(error))),
                    // Only a run that has ended can have a last line with no newline.
                    Trailing::Line(line) if has_ended => line,
                    Trailing::Line(_) | Trailing::Nothing => Lines::default(),
                },
            };
            if delivered == 0 && !found_anchor && self.is_from_other_run(&lines) {
                return Ok(RequestEnd::OtherInstance);
            }
            match replay.as_mut().map(|replay| replay.advance(&lines)) {
                Some(ResumePoint::NotYet) => continue,
                Some(ResumePoint::Missing) => return Ok(RequestEnd::AnchorMissing),
                Some(ResumePoint::Found(index)) => {
                    lines = lines.iter().skip(index).collect();
                    replay = None;
                    found_anchor = true;
                }
                None => {}
            }
            if may_lengthen_tail && delivered == 0 {
                held.append(&lines);
                if held.len() < DUMP_CHECK_LINES && !is_last {
                    continue;
                }
                if !is_last && begins_inside_dump(&held) {
                    return Ok(RequestEnd::HeadMissing);
                }
                lines = std::mem::take(&mut held);
            }
            delivered += lines.len();
            self.deliver(cursor, lines).await;
        }
        Ok(RequestEnd::Done { lines: delivered, found_anchor })
    }

    fn is_from_other_run(&self, lines: &Lines) -> bool {
        let first_time = lines.iter().next().and_then(|line| line.time);
        self.run.end.is_some() && first_time.is_some_and(|time| !self.run.spans(time))
    }

    /// The next lines, or `None` when the request is over.
    async fn receive(&mut self, response: &mut LogResponse<'_>, previous: bool) -> Result<Option<Lines>, Failure> {
        let is_following = self.follow && !previous;
        let is_in_backlog = is_following && self.on_caught_up.is_some();
        let time_limit = if is_in_backlog {
            BACKLOG_PAUSE
        } else if is_following {
            // Nothing else would notice that the other end of a quiet follow has vanished.
            Duration::from_secs(fastrand::u64(300..600))
        } else {
            self.api.time_limit(response::READ_TIMEOUT)
        };
        match response.next(time_limit).await {
            Ok(Some(lines)) => {
                self.has_sent_data.store(true, Ordering::Relaxed);
                if is_in_backlog && self.ends_with_fresh_line(&lines) {
                    self.end_backlog();
                }
                Ok(Some(lines))
            }
            Err(Failure::TimedOut) if is_in_backlog => {
                self.end_backlog();
                Ok(Some(Lines::default()))
            }
            Err(Failure::TimedOut) if is_following => Ok(None),
            other => other,
        }
    }

    fn ends_with_fresh_line(&self, lines: &Lines) -> bool {
        lines.last().and_then(|line| line.time).is_some_and(|time| self.api.now() - time < TimeDelta::seconds(1))
    }

    fn end_backlog(&mut self) {
        if let Some(on_caught_up) = self.on_caught_up.take() {
            on_caught_up();
        }
    }

    async fn deliver(&self, cursor: &mut LogCursor, lines: Lines) {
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

/// Whether a goroutine's stack comes before any line that could be the head of its dump.
fn begins_inside_dump(lines: &Lines) -> bool {
    let is_head = |text: &str| {
        ["panic: ", "fatal error: ", "SIG"].iter().any(|start| text.starts_with(start))
            || (text.starts_with('F') && text.contains(".go:"))
    };
    let mut texts = lines.iter().take(DUMP_CHECK_LINES).map(|line| line.text);
    texts.find(|text| is_head(text) || text.starts_with("goroutine ")).is_some_and(|text| !is_head(text))
}
