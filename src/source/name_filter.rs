//! Chooses pods or containers by name.

use regex::Regex;

#[derive(Clone, Debug, Default)]
pub struct NameFilter {
    pub include: Option<Regex>,
    pub exclude: Vec<Regex>,
}

impl NameFilter {
    pub fn admits(&self, name: &str) -> bool {
        self.include.as_ref().is_none_or(|include| include.is_match(name))
            && !self.exclude.iter().any(|exclude| exclude.is_match(name))
    }
}
