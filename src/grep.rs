//! Finds the lines of one log that match a search, with their context.

use std::collections::VecDeque;

use regex::{Regex, RegexBuilder};

use crate::{
    model::{FoundLine, Line, Lines, SearchQuery},
    redact::Redactor,
};

/// It keeps its place in one log. Clone a fresh one for each.
#[derive(Clone)]
pub struct Grep {
    query: SearchQuery,
    regex: Regex,
    /// A batch in which the pattern matches nowhere has no line that matches. With `\A` or `\z` that does not hold.
    can_skip_batches: bool,
    lines_read: u64,
    /// The latest lines that were not passed on.
    before: VecDeque<FoundLine>,
    after_left: usize,
    redactor: Redactor,
}

impl Grep {
    pub fn new(query: &SearchQuery) -> Result<Self, regex::Error> {
        let regex = RegexBuilder::new(&query.pattern).multi_line(true).build()?;
        let syntax = regex_syntax::ParserBuilder::new().multi_line(true).build().parse(&query.pattern);
        let is_anchored = syntax.map_or(true, |syntax| syntax.properties().look_set().contains_anchor_haystack());
        Ok(Self {
            query: query.clone(),
            regex,
            can_skip_batches: !is_anchored && !query.is_inverted && !query.is_redacted,
            lines_read: 0,
            before: VecDeque::new(),
            after_left: 0,
            redactor: Redactor::default(),
        })
    }

    pub fn regex(&self) -> &Regex {
        &self.regex
    }

    /// Takes the next lines of the log.
    pub fn feed(&mut self, lines: &Lines) -> Vec<FoundLine> {
        let mut found = Vec::new();
        let mut skipped = 0;
        if self.can_skip_batches && self.after_left == 0 && !self.regex.is_match(lines.text()) {
            skipped = lines.len().saturating_sub(self.query.before);
        }
        self.lines_read += skipped as u64;
        for index in skipped..lines.len() {
            self.take(lines.get(index), &mut found);
        }
        found
    }

    fn take(&mut self, line: Line<'_>, found: &mut Vec<FoundLine>) {
        self.lines_read += 1;
        let is_too_old = line.time.is_some() && line.time < self.query.since;
        let is_match = !is_too_old && self.regex.is_match(line.text) != self.query.is_inverted;
        if is_too_old || !is_match && self.after_left == 0 && self.query.before == 0 {
            if self.query.is_redacted {
                self.redactor.advance(line.text);
            }
            return;
        }
        let text = if self.query.is_redacted { self.redactor.line(line.text) } else { line.text.into() };
        let line = FoundLine { number: self.lines_read, time: line.time, text: text.into_owned(), is_match };
        if is_match {
            found.extend(self.before.drain(..).chain([line]));
            self.after_left = self.query.after;
        } else if self.after_left > 0 {
            found.push(line);
            self.after_left -= 1;
        } else {
            self.before.push_back(line);
            self.before.drain(..self.before.len().saturating_sub(self.query.before));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Grep;
    use crate::model::{Line, Lines, SearchQuery};

    fn batch(texts: &[String]) -> Lines {
        texts.iter().map(|text| Line { time: None, text }).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn finds_what_grep_would_however_the_log_is_cut(
            texts in prop::collection::vec("[ab]{0,3}", 0..40),
            pattern in prop::sample::select(vec!["aaa", "^ab$", r"\Abb", r"a[^b]a", "^$"]),
            (before, after, size) in (0..4_usize, 0..4_usize, 1..9_usize),
            is_inverted: bool,
        ) {
            let query = SearchQuery { pattern: pattern.to_owned(), is_inverted, before, after, ..SearchQuery::default() };
            let mut grep = Grep::new(&query).unwrap();
            let found = texts.chunks(size).flat_map(|part| grep.feed(&batch(part)));
            let found: Vec<_> = found.map(|line| (line.number, line.text, line.is_match)).collect();

            let regex = regex::Regex::new(pattern).unwrap();
            let matches: Vec<_> = texts.iter().map(|text| regex.is_match(text) != is_inverted).collect();
            let is_shown = |at: &usize| matches[at.saturating_sub(after)..texts.len().min(at + before + 1)].contains(&true);
            let expected: Vec<_> = (0..texts.len()).filter(is_shown).map(|at| (at as u64 + 1, texts[at].clone(), matches[at])).collect();
            prop_assert_eq!(found, expected);
        }
    }

    #[test]
    fn a_key_is_redacted_though_its_first_line_does_not_match() {
        let texts =
            ["-----BEGIN RSA PRIVATE KEY-----", "MIIEowIBAAKCAQEAu1SU1LfVLPHCozMxH2Mo4lgOEePzNm0tRgeLezV6ffAt0gun"];
        let query = SearchQuery { pattern: "MIIE".to_owned(), is_redacted: true, ..SearchQuery::default() };
        assert_eq!(Grep::new(&query).unwrap().feed(&batch(&texts.map(String::from)))[0].text, "[REDACTED]");
    }
}
