//! The regular expressions that the user types to search and filter.

use regex::{Regex, RegexBuilder};

use crate::text;

/// Compiles a pattern with smart case. An empty text gives `None`.
pub fn parse(text: &str) -> Result<Option<Regex>, String> {
    if text.is_empty() {
        return Ok(None);
    }
    let regex = RegexBuilder::new(text).case_insensitive(ignores_case(text)).build();
    regex.map(Some).map_err(|error| format!("not a regex: {}", text::regex_problem(&error)))
}

/// Smart case: a pattern ignores case unless it has a capital outside an escape such as `\S`.
pub fn ignores_case(pattern: &str) -> bool {
    let preceding = std::iter::once(' ').chain(pattern.chars());
    !pattern.chars().zip(preceding).any(|(character, before)| character.is_uppercase() && before != '\\')
}
