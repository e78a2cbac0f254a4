//! Which records a log view shows.

use regex::Regex;

use super::record::Record;
use crate::{
    analysis::{Highlight, Level},
    model::Time,
};

#[derive(Default)]
pub struct LogFilter {
    pub include: Option<Regex>,
    pub exclude: Option<Regex>,
    pub level: Option<Level>,
    pub since: Option<Time>,
}

impl LogFilter {
    pub fn is_new(&self, record: &Record) -> bool {
        record.first().time.is_none_or(|time| Some(time) >= self.since)
    }

    pub fn matches(&self, record: &Record) -> bool {
        let matches = |regex: &Regex| record.lines().any(|line| regex.is_match(line.text));
        let is_severe = record.highlight >= Highlight::Marker || record.level.or(Some(Level::Info)) >= self.level;
        is_severe && self.include.as_ref().is_none_or(matches) && !self.exclude.as_ref().is_some_and(matches)
    }

    /// A word or two for each part that is set, for the title.
    pub fn describe(&self) -> Vec<String> {
        let include = self.include.as_ref().map(|regex| format!("+/{regex}"));
        let exclude = self.exclude.as_ref().map(|regex| format!("-/{regex}"));
        let level = self.level.map(|level| format!("{} and above", level.word()));
        [include, exclude, level].into_iter().flatten().collect()
    }

    /// The user has set a pattern or a level.
    pub fn is_set(&self) -> bool {
        self.include.is_some() || self.exclude.is_some() || self.level.is_some()
    }
}
