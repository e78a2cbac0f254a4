//! Lines that are not in memory. A cluster is asked for older ones, and a file is read one part at a time.

use std::sync::Arc;

use regex::Regex;

use super::source::Source;
use crate::{
    model::{LogPage, LogPageRequest, Request, StreamRef, Time},
    triage::{Chunk, Triage},
    ui::{
        effect::Effect,
        pane::{self, Outbox},
    },
};

/// Older lines are fetched for a view of at most this many runs, since each takes a request.
const OLDER_LIMIT: usize = 12;
pub const NONE_OLDER: &str = "There are no older lines to be had.";
/// Parts are searched as text, and the few that pass are analysed.
const LIKELY_FAULT: &str = r"(?im)panic|fatal|error|exception|traceback|^[EF]\d{4} ";

#[derive(Default)]
pub struct Older {
    /// How many answers its streams had had when older lines were asked for.
    awaited: Option<usize>,
    asked_at: Option<Time>,
}

impl Older {
    pub fn ask(&mut self, source: &Source, triage: &Triage, out: &mut Outbox) {
        let mut streams = source.streams(triage);
        streams.retain(|stream| !stream.at_start);
        let notice = match streams.len() {
            _ if triage.coverage().is_from_files() => "This is the start of the log.",
            _ if triage.coverage().playback.is_some() && streams.iter().any(|stream| stream.dropped > 0) => {
                "Earlier lines are in the recording: seek back to see them."
            }
            _ if triage.coverage().playback.is_some() => "Older lines were not captured in the recording.",
            0 => NONE_OLDER,
            // A key that is held down must not become a stream of requests.
            _ if self.asked_at == Some(triage.now()) => return,
            1..=OLDER_LIMIT => {
                out.effects.extend(streams.iter().map(|stream| Effect::Request(Request::Older(stream.older()))));
                *self = Self { awaited: Some(answers(source, triage)), asked_at: Some(triage.now()) };
                "Asking for older lines…"
            }
            _ => "Older lines are fetched for one container or workload at a time.",
        };
        out.notice = Some(notice.to_owned());
    }

    /// Says so once for each answer.
    pub fn has_come(&mut self, source: &Source, triage: &Triage) -> bool {
        self.awaited.as_mut().is_some_and(|before| std::mem::replace(before, answers(source, triage)) < *before)
    }
}

fn answers(source: &Source, triage: &Triage) -> usize {
    source.streams(triage).iter().map(|stream| stream.older_answers).sum()
}

/// What is looked for in the part that comes, from the end that it is entered at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    AnyLine,
    Match,
    Fault,
}

#[derive(Default)]
pub struct Pager {
    /// Which of how many is on screen. With none, what is in memory is.
    pub part: Option<(usize, usize)>,
    awaited: Option<(LogPageRequest, Target, u64)>,
}

pub struct Arrival<'t> {
    pub passage: &'t LogPage<Arc<Chunk>>,
    pub is_forwards: bool,
    pub target: Target,
}

impl Pager {
    pub fn is_needed(&self, source: &Source, triage: &Triage) -> bool {
        self.part.is_some()
            || triage.coverage().is_from_files() && source.streams(triage).iter().any(|stream| stream.dropped > 0)
    }

    pub fn is_waiting(&self) -> bool {
        self.awaited.is_some()
    }

    /// Asks for the next part in this direction that has a match of the pattern.
    pub fn turn(
        &mut self,
        source: &Source,
        triage: &Triage,
        (is_forwards, target): (bool, Target),
        pattern: Option<&Regex>,
    ) -> Effect {
        let flags = |text: &str| format!("(?m{}){text}", if pane::ignores_case(text) { "i" } else { "" });
        let seek = LogPageRequest {
            streams: source.streams(triage).iter().map(|stream| StreamRef::clone(&stream.id)).collect(),
            from: self.part.map(|(part, _)| part),
            is_forwards,
            pattern: if target == Target::Fault {
                Some(LIKELY_FAULT.to_owned())
            } else {
                pattern.map(|pattern| flags(pattern.as_str()))
            },
            goes_round: target != Target::AnyLine,
        };
        self.awaited = Some((seek.clone(), target, triage.revisions().passages));
        Effect::Request(Request::LogPage(seek))
    }

    /// The answer, once. An error is what to tell the user.
    pub fn arrival<'t>(&mut self, triage: &'t Triage) -> Option<Result<Arrival<'t>, String>> {
        let found = self
            .awaited
            .as_ref()
            .filter(|(.., before)| triage.revisions().passages > *before)
            .and_then(|(seek, ..)| triage.passage(seek))?;
        let (seek, target, _) = self.awaited.take()?;
        Some(match (found, target) {
            (Ok(Some(passage)), _) => {
                self.part = Some((passage.part, passage.parts));
                Ok(Arrival { passage, is_forwards: seek.is_forwards, target })
            }
            (Ok(None), Target::AnyLine) => {
                Err(format!("There is nothing {} in the log.", if seek.is_forwards { "later" } else { "earlier" }))
            }
            (Ok(None), _) => Err("There is none in the whole log.".to_owned()),
            (Err(why), _) => Err(format!("The rest of the log could not be kept: {why}")),
        })
    }
}
