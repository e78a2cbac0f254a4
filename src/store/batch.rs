//! Analyses the lines of several logs at once, on all cores.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::state::Store;
use crate::{
    analysis::{Analysis, Analyzer},
    model::{Lines, LogEvent, Observation, StreamRef},
};

/// One log's share of a batch. Each set of lines has its position in the batch.
struct Work<'b> {
    stream: &'b StreamRef,
    analyzer: Box<Analyzer>,
    lines: Vec<(usize, &'b Lines)>,
}

impl Work<'_> {
    fn analyse(&mut self) -> Vec<(usize, Analysis)> {
        self.lines.iter().map(|(index, lines)| (*index, self.analyzer.feed(lines))).collect()
    }
}

/// The analyses, by their position in the batch, for [`Store::add_lines`]. Any other entry is to be observed as usual.
pub fn analyse_in_parallel(store: &mut Store, batch: &[Observation]) -> HashMap<usize, Analysis> {
    let mut shares = share_out(store, batch);
    // Handing a lone log to another thread would only cost time.
    let analyses = if shares.len() > 1 {
        shares.par_iter_mut().flat_map_iter(Work::analyse).collect()
    } else {
        shares.iter_mut().flat_map(Work::analyse).collect()
    };
    for work in shares {
        store.return_analyzer(work.stream, work.analyzer);
    }
    analyses
}

fn share_out<'b>(store: &mut Store, batch: &'b [Observation]) -> Vec<Work<'b>> {
    let mut shares = HashMap::new();
    // Lines after a stream's end need a fresh analyzer, so they are left to the serial pass.
    let mut ended = HashSet::new();
    for (index, observation) in batch.iter().enumerate() {
        match observation {
            Observation::Log(stream, LogEvent::Lines(lines)) if store.expects(stream) && !ended.contains(stream) => {
                let new = || Work { stream, analyzer: store.take_analyzer(stream), lines: Vec::new() };
                shares.entry(stream).or_insert_with(new).lines.push((index, lines));
            }
            Observation::Log(stream, LogEvent::End) => {
                ended.insert(stream);
            }
            _ => {}
        }
    }
    shares.into_values().collect()
}
