//! Reading the records of several streams, merged by time.

use std::{collections::BinaryHeap, sync::Arc};

use super::{
    filter::LogFilter,
    record::{Record, newest_first},
};
use crate::{
    model::{LogPage, StreamRef, Time},
    store::{Chunk, Stream},
};

/// The lines of some streams as they were at one time. They stay even if the store drops them.
#[derive(Default)]
pub struct LogSnapshot(Vec<(Arc<StreamRef>, Vec<Arc<Chunk>>)>);

impl LogSnapshot {
    pub fn of(streams: &[&Stream]) -> Self {
        Self(streams.iter().map(|stream| (stream.id.clone(), stream.chunks().collect())).collect())
    }

    pub fn of_page(page: &LogPage<Arc<Chunk>>) -> Self {
        Self(page.streams.iter().map(|(id, chunk)| (Arc::new(id.clone()), vec![chunk.clone()])).collect())
    }

    /// The newest `limit` records that pass the filter, oldest first.
    pub fn records(&self, filter: &LogFilter, limit: usize) -> Vec<Record> {
        merge(
            self.0.iter().map(|(id, chunks)| {
                newest_first(id, chunks.iter().cloned())
                    .take_while(|record| filter.is_new(record))
                    .filter(|record| filter.matches(record))
            }),
            limit,
        )
    }
}

/// The newest `limit` records, oldest first, without a snapshot of the rest.
pub fn latest(streams: &[&Stream], limit: usize) -> Vec<Record> {
    merge(streams.iter().map(|stream| newest_first(&stream.id, stream.chunks())), limit)
}

fn merge(sources: impl Iterator<Item = impl Iterator<Item = Record>>, limit: usize) -> Vec<Record> {
    let mut sources: Vec<_> = sources.map(Iterator::peekable).collect();
    let mut queue: BinaryHeap<(Option<Time>, usize)> = sources
        .iter_mut()
        .enumerate()
        .filter_map(|(index, source)| Some((source.peek()?.first().time, index)))
        .collect();
    let mut merged = Vec::new();
    while merged.len() < limit
        && let Some((_, index)) = queue.pop()
    {
        merged.extend(sources[index].next());
        queue.extend(sources[index].peek().map(|next| (next.first().time, index)));
    }
    merged.reverse();
    merged
}

#[cfg(test)]
mod tests {
    use crate::{
        testing::{pod, running},
        ui::tests::harness::{Screen, body},
    };

    #[test]
    fn logs_merge_by_time_and_keep_a_record_whole_across_batches() {
        let mut screen = Screen::with_log(&["first", "panic: boom", "goroutine 1 [running]:", "last"]);
        screen.cluster.pod(&pod("db-0", running("run", 0))).log("db-0", "run", 2, "between");
        let words: Vec<_> =
            body(&screen.press("3z")).iter().map(|row| row.split_whitespace().last().unwrap().to_owned()).collect();
        assert_eq!(words, ["first", "boom", "[running]:", "between", "last"]);
    }

    #[test]
    fn a_trace_that_other_output_cuts_into_is_not_folded_under_that() {
        let mut screen = Screen::with_log(&["panic: boom", "INFO meanwhile", "goroutine 1 [running]:", "main.f()"]);
        assert_eq!(body(&screen.press("3")), ["✖ panic: boom", "INFO meanwhile", "✖ goroutine 1 [running]: [+1 line]"]);
    }
}
