//! Lines that are not in memory. A cluster is asked for older ones, and a file is read one page at a time.

use std::sync::Arc;

use regex::Regex;

use super::source::LogSource;
use crate::{
    model::{LogPage, LogPageRequest, Request, StreamRef, Time},
    session::Session,
    store::Chunk,
    ui::{effect::Effect, input::pattern, pane::PaneOutput},
};

/// Older lines are fetched for a view of at most this many runs, since each takes a request.
const OLDER_LIMIT: usize = 12;
pub const NONE_OLDER: &str = "There are no older lines to be had.";
/// Pages are first searched for this as plain text, so that only the few that match are analysed.
const LIKELY_FAULT: &str = r"(?im)panic|fatal|error|exception|traceback|^[EF]\d{4} ";

#[derive(Default)]
pub struct OlderLines {
    /// The count of answers in the streams when older lines were last asked for or taken.
    answers_seen: Option<usize>,
    asked_at: Option<Time>,
}

impl OlderLines {
    pub fn ask(&mut self, source: &LogSource, session: &Session, out: &mut PaneOutput) {
        let mut streams = source.streams(session);
        streams.retain(|stream| !stream.at_start);
        let notice = match streams.len() {
            _ if session.store().coverage().is_from_files() => "This is the start of the log.",
            _ if session.store().coverage().playback().is_some() && streams.iter().any(|stream| stream.dropped > 0) => {
                "Earlier lines are in the recording: seek back to see them."
            }
            _ if session.store().coverage().playback().is_some() => "Older lines were not captured in the recording.",
            0 => NONE_OLDER,
            // A key that is held down must not become a stream of requests.
            _ if self.asked_at == Some(session.store().now()) => return,
            1..=OLDER_LIMIT => {
                out.effects.extend(streams.iter().map(|stream| Effect::Request(Request::Older(stream.older()))));
                *self = Self { answers_seen: Some(answers(source, session)), asked_at: Some(session.store().now()) };
                "Asking for older lines…"
            }
            _ => "Older lines are fetched for one container or workload at a time.",
        };
        out.notice = Some(notice.to_owned());
    }

    /// The number of answers that have arrived since the last call.
    pub fn take_answers(&mut self, source: &LogSource, session: &Session) -> usize {
        let Some(before) = self.answers_seen else { return 0 };
        let now = answers(source, session);
        self.answers_seen = Some(now);
        now.saturating_sub(before)
    }
}

fn answers(source: &LogSource, session: &Session) -> usize {
    source.streams(session).iter().map(|stream| stream.older_answers).sum()
}

/// The line to put the cursor on, in the lines that are held or in the page that is loaded next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JumpTarget {
    AnyLine,
    Match,
    Fault,
}

#[derive(Default)]
pub struct Pager {
    /// The index of the page on screen, and the number of pages. `None` while the lines in memory are shown.
    pub part: Option<(usize, usize)>,
    pending: Option<PendingPage>,
}

struct PendingPage {
    request: LogPageRequest,
    target: JumpTarget,
    /// The revision of the pages when it was asked for. An answer that is no newer is to an earlier request.
    revision: u64,
}

pub struct LoadedPage<'t> {
    pub page: &'t LogPage<Arc<Chunk>>,
    pub is_forwards: bool,
    pub target: JumpTarget,
}

impl Pager {
    pub fn is_needed(&self, source: &LogSource, session: &Session) -> bool {
        self.part.is_some()
            || session.store().coverage().is_from_files()
                && source.streams(session).iter().any(|stream| stream.dropped > 0)
    }

    pub fn is_waiting(&self) -> bool {
        self.pending.is_some()
    }

    /// Asks for the next page in this direction that matches the pattern.
    pub fn request(
        &mut self,
        source: &LogSource,
        session: &Session,
        is_forwards: bool,
        target: JumpTarget,
        pattern: Option<&Regex>,
    ) -> Effect {
        let flags = |text: &str| format!("(?m{}){text}", if pattern::ignores_case(text) { "i" } else { "" });
        let request = LogPageRequest {
            streams: source.streams(session).iter().map(|stream| StreamRef::clone(&stream.id)).collect(),
            from: self.part.map(|(part, _)| part),
            is_forwards,
            pattern: if target == JumpTarget::Fault {
                Some(LIKELY_FAULT.to_owned())
            } else {
                pattern.map(|pattern| flags(pattern.as_str()))
            },
            wraps_around: target != JumpTarget::AnyLine,
        };
        self.pending =
            Some(PendingPage { request: request.clone(), target, revision: session.store().revisions().pages });
        Effect::Request(Request::LogPage(request))
    }

    /// Takes the page that was asked for, if it has arrived. An error is a notice for the user.
    pub fn take_page<'t>(&mut self, session: &'t Session) -> Option<Result<LoadedPage<'t>, String>> {
        let pending = self.pending.as_ref()?;
        if session.store().revisions().pages <= pending.revision {
            return None;
        }
        let found = session.store().page(&pending.request)?;
        let PendingPage { request, target, .. } = self.pending.take()?;
        Some(match (found, target) {
            (Ok(Some(page)), _) => {
                self.part = Some((page.part, page.parts));
                Ok(LoadedPage { page, is_forwards: request.is_forwards, target })
            }
            (Ok(None), JumpTarget::AnyLine) => {
                Err(format!("There is nothing {} in the log.", if request.is_forwards { "later" } else { "earlier" }))
            }
            (Ok(None), _) => Err("There is none in the whole log.".to_owned()),
            (Err(why), _) => Err(format!("The rest of the log could not be kept: {why}")),
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        model::{Line, LogEvent, Request},
        testing::at,
        ui::{
            effect::Effect,
            tests::harness::{Screen, body},
        },
    };

    #[test]
    fn scrolling_past_the_top_fetches_older_lines() {
        let mut screen = Screen::with_log(&["newer"]);
        screen.press("3k");
        let Some(Effect::Request(Request::Older(request))) = screen.effects.pop() else {
            panic!("nothing was asked for")
        };
        assert_eq!((request.held, request.first), (1, Some((at(0), 1))));
        let answer =
            LogEvent::Older(request.into(), [Line { time: Some(at(-5)), text: "older" }].into_iter().collect());
        screen.cluster.stream("web-0", "run", answer.clone()).stream("web-0", "run", answer);
        assert_eq!(body(&screen.press("k")), ["▸  older", "newer"]);
    }
}
