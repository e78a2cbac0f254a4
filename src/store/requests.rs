//! What the store does before a request goes to the source.

use std::sync::Arc;

use super::{search::Search, state::Store, stream::Stream, table::KindTable};
use crate::{
    grep::Grep,
    model::{Request, SearchEvent, SearchRequest, StreamRef},
};

impl Store {
    /// Makes room for the answers to a request, before it is sent.
    pub fn prepare_for(&mut self, request: &Request) {
        match request {
            Request::Table(requests) => self.answers.tables = requests.iter().cloned().map(KindTable::new).collect(),
            Request::Search(request) => self.answers.search = request.clone().map(|request| self.begin_search(request)),
            _ => return,
        }
        self.revisions.answers += 1;
    }

    /// Searches at once the logs that only the store still has: those of deleted pods, and of runs before the last two.
    fn begin_search(&self, request: Arc<SearchRequest>) -> Search {
        let mut search = Search::new(request);
        let Some(grep) = Grep::new(&search.request.query).ok().filter(|_| self.coverage().is_live()) else {
            return search;
        };
        for stream in self.streams().filter(|stream| !self.is_still_served(stream)) {
            let mut grep = grep.clone();
            let found: Vec<_> =
                stream.chunks().filter(|chunk| !chunk.is_marker()).flat_map(|chunk| grep.feed(&chunk.lines)).collect();
            if !found.is_empty() {
                search.observe(SearchEvent::Found(StreamRef::clone(&stream.id), found));
            }
        }
        search
    }

    fn is_still_served(&self, stream: &Stream) -> bool {
        let StreamRef { container, instance } = &*stream.id;
        let status = self.pod_history(&container.pod).and_then(|history| history.present()?.container(&container.name));
        status.is_some_and(|status| status.served_runs().any(|run| run.instance == *instance))
    }
}
