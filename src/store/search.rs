//! What the search on screen has found so far.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use crate::model::{FoundLine, Gap, Name, SearchEvent, SearchRequest, StreamRef};

const MATCH_LIMIT: usize = 10_000;
const MEMORY_LIMIT: usize = 32 << 20;

pub struct Search {
    pub request: Arc<SearchRequest>,
    /// The matches of each log, with their context.
    pub logs: Vec<(StreamRef, Vec<FoundLine>)>,
    pub matches: usize,
    pub unread: Vec<Gap>,
    pub no_rotated_logs: Option<String>,
    positions: HashMap<StreamRef, usize>,
    /// For each cluster, how many logs are done, and of how many.
    progress: BTreeMap<Name, (usize, usize)>,
    memory: usize,
}

impl Search {
    pub(super) fn new(request: Arc<SearchRequest>) -> Self {
        let (logs, unread, positions, progress) = Default::default();
        Self { request, logs, matches: 0, unread, no_rotated_logs: None, positions, progress, memory: 0 }
    }

    /// It takes no more matches.
    pub fn is_full(&self) -> bool {
        self.matches >= MATCH_LIMIT || self.memory >= MEMORY_LIMIT
    }

    /// How many logs are done, and of how many. `None` until a source has begun.
    pub fn progress(&self) -> Option<(usize, usize)> {
        self.progress.values().copied().reduce(|sum, own| (sum.0 + own.0, sum.1 + own.1))
    }

    pub(super) fn observe(&mut self, event: SearchEvent) {
        match event {
            _ if self.is_full() => {}
            SearchEvent::Found(stream, lines) => {
                self.matches += lines.iter().filter(|line| line.is_match).count();
                self.memory += lines.iter().map(|line| size_of::<FoundLine>() + line.text.len()).sum::<usize>();
                let position = *self.positions.entry(stream.clone()).or_insert(self.logs.len());
                match self.logs.get_mut(position) {
                    Some((_, known)) => known.extend(lines),
                    None => self.logs.push((stream, lines)),
                }
            }
            SearchEvent::Unread(gap) => self.unread.push(gap),
            SearchEvent::NoRotatedLogs(why) => self.no_rotated_logs = Some(why),
            SearchEvent::Progress { cluster, done, total } => {
                self.progress.insert(cluster, (done, total));
            }
        }
    }
}
