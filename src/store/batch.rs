//! Analyses the lines of several logs at once, on all cores.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::state::Store;
use crate::{
    analysis::{Analysis, Analyzer},
    model::{Lines, LogEvent, Observation, StreamRef},
};

/// One log's lines in a batch, each set with its position in the batch.
struct LogBatch<'b> {
    stream: &'b StreamRef,
    analyzer: Box<Analyzer>,
    lines: Vec<(usize, &'b Lines)>,
}

impl LogBatch<'_> {
    fn analyse(&mut self) -> Vec<(usize, Analysis)> {
        self.lines.iter().map(|(index, lines)| (*index, self.analyzer.feed(lines))).collect()
    }
}

/// The analyses, by position in the batch, for [`Store::add_lines`]. The caller observes the other entries as usual.
pub fn analyse_in_parallel(store: &mut Store, batch: &[Observation]) -> HashMap<usize, Analysis> {
    let mut logs = group_by_stream(store, batch);
    // Handing a lone log to another thread would only cost time.
    let analyses = if logs.len() > 1 {
        logs.par_iter_mut().flat_map_iter(LogBatch::analyse).collect()
    } else {
        logs.iter_mut().flat_map(LogBatch::analyse).collect()
    };
    for log in logs {
        store.return_analyzer(log.stream, log.analyzer);
    }
    analyses
}

fn group_by_stream<'b>(store: &mut Store, batch: &'b [Observation]) -> Vec<LogBatch<'b>> {
    let mut logs = HashMap::new();
    // An end resets the stream's analyzer, so later lines of that stream cannot be analysed ahead of time.
    let mut ended = HashSet::new();
    for (index, observation) in batch.iter().enumerate() {
        match observation {
            Observation::Log(stream, LogEvent::Lines(lines)) if store.expects(stream) && !ended.contains(stream) => {
                let new = || LogBatch { stream, analyzer: store.take_analyzer(stream), lines: Vec::new() };
                logs.entry(stream).or_insert_with(new).lines.push((index, lines));
            }
            Observation::Log(stream, LogEvent::End) => {
                ended.insert(stream);
            }
            _ => {}
        }
    }
    logs.into_values().collect()
}
