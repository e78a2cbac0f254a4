//! Searches for the literals of all signatures in one pass, so that most lines never reach a regular expression.
//! Every byte of every log goes through it, so it is a hot path.

use aho_corasick::{Anchored, BuildError, Input, automaton::Automaton, dfa::DFA};

use crate::model::Lines;

/// Each DFA step depends on the previous one. Interleaving this many lines hides that latency.
const LANES: usize = 4;

pub struct Prefilter(DFA);

impl Prefilter {
    pub fn new(literals: &[&str]) -> Result<Self, BuildError> {
        DFA::builder().ascii_case_insensitive(true).build(literals).map(Self)
    }

    /// The index of each literal that occurs.
    pub fn literals_in(&self, text: &str) -> impl Iterator<Item = usize> {
        self.0.try_find_overlapping_iter(Input::new(text)).into_iter().flatten().map(|found| found.pattern().as_usize())
    }

    /// For each line, whether any literal occurs in it.
    pub fn candidates(&self, lines: &Lines) -> Vec<bool> {
        let Ok(start) = self.0.start_state(Anchored::No) else { return vec![true; lines.len()] };
        let mut all = Vec::with_capacity(lines.len() + LANES);
        for first in (0..lines.len()).step_by(LANES) {
            let texts: [_; LANES] =
                std::array::from_fn(|lane| lines.get((first + lane).min(lines.len() - 1)).text.as_bytes());
            let mut states = [start; LANES];
            let mut found = [false; LANES];
            let mut step = |lane: usize, byte: u8| {
                states[lane] = self.0.next_state(Anchored::No, states[lane], byte);
                found[lane] |= self.0.is_match(states[lane]);
            };
            // Shorter lines are padded with newlines, which no literal contains.
            for at in 0..texts.iter().map(|text| text.len()).max().unwrap_or(0) {
                for (lane, text) in texts.iter().enumerate() {
                    step(lane, text.get(at).copied().unwrap_or(b'\n'));
                }
            }
            all.extend(found);
        }
        all.truncate(lines.len());
        all
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Line;

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn interleaving_agrees_with_searching_each_line(texts in prop::collection::vec("[abcAB]{0,12}", 0..11)) {
            let prefilter = Prefilter::new(&["abca", "bcb"]).unwrap();
            let expected: Vec<_> = texts.iter().map(|text| prefilter.literals_in(text).next().is_some()).collect();
            prop_assert_eq!(prefilter.candidates(&texts.iter().map(|text| Line { time: None, text }).collect()), expected);
        }
    }
}
