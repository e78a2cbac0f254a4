//! Searches for the literals of all signatures in one pass, so that most lines never reach a regular expression.
//! Every byte of every log goes through it, so it is a hot path.

use aho_corasick::{
    Anchored, BuildError, Input,
    automaton::{Automaton, StateID},
    dfa::DFA,
};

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

    /// The same for each line.
    pub fn literals_in_each(&self, lines: &Lines) -> Vec<Vec<usize>> {
        let Ok(start) = self.0.start_state(Anchored::No) else {
            return lines.iter().map(|line| self.literals_in(line.text).collect()).collect();
        };
        let mut all = vec![Vec::new(); lines.len()];
        for (first, found) in (0..).step_by(LANES).zip(all.chunks_mut(LANES)) {
            let texts: [_; LANES] =
                std::array::from_fn(
                    |lane| if lane < found.len() { lines.get(first + lane).text.as_bytes() } else { &[] },
                );
            let mut states = [start; LANES];
            // Shorter lines are padded with newlines, which no literal contains.
            for at in 0..texts.iter().map(|text| text.len()).max().unwrap_or(0) {
                for (lane, text) in texts.iter().enumerate() {
                    states[lane] =
                        self.0.next_state(Anchored::No, states[lane], text.get(at).copied().unwrap_or(b'\n'));
                    if self.0.is_match(states[lane]) {
                        self.add_literals(states[lane], &mut found[lane]);
                    }
                }
            }
        }
        all
    }

    #[cold]
    fn add_literals(&self, state: StateID, literals: &mut Vec<usize>) {
        literals.extend((0..self.0.match_len(state)).map(|index| self.0.match_pattern(state, index).as_usize()));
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
            let expected: Vec<Vec<_>> = texts.iter().map(|text| prefilter.literals_in(text).collect()).collect();
            prop_assert_eq!(prefilter.literals_in_each(&texts.iter().map(|text| Line { time: None, text }).collect()), expected);
        }
    }
}
