//! Extracts the literals that a regular expression requires, for the prefilter.

use regex_syntax::hir::{Hir, HirKind};

/// A shorter literal would occur in most lines, and so filter nothing.
const MIN_LENGTH: usize = 3;

/// Every match contains one of these. Empty if there is no such set.
pub(super) fn required(pattern: &Hir) -> Vec<String> {
    match pattern.kind() {
        HirKind::Literal(literal) => {
            // Lines are searched before their escapes are undone, so avoid what a logger may escape.
            let text = String::from_utf8_lossy(&literal.0);
            let longest =
                text.split(['"', '\'', '<', '>', '&', '\\', '\n', '\t', '\u{fffd}']).max_by_key(|piece| piece.len());
            longest.filter(|piece| piece.len() >= MIN_LENGTH).map(str::to_ascii_lowercase).into_iter().collect()
        }
        HirKind::Capture(capture) => required(&capture.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => required(&repetition.sub),
        HirKind::Concat(parts) => {
            parts.iter().map(required).max_by_key(|set| set.iter().map(String::len).min()).unwrap_or_default()
        }
        HirKind::Alternation(choices) => {
            let sets: Vec<_> = choices.iter().map(required).collect();
            if sets.iter().any(Vec::is_empty) { Vec::new() } else { sets.concat() }
        }
        _ => Vec::new(),
    }
}

pub(super) fn capture_names(pattern: &Hir) -> Vec<String> {
    let own = match pattern.kind() {
        HirKind::Capture(capture) => capture.name.as_deref().map(str::to_owned),
        _ => None,
    };
    own.into_iter().chain(pattern.kind().subs().iter().flat_map(capture_names)).collect()
}

#[cfg(test)]
mod tests {
    fn required(pattern: &str) -> Vec<String> {
        super::required(&regex_syntax::parse(pattern).unwrap())
    }

    #[test]
    fn the_longest_literal_is_chosen() {
        assert_eq!(required(r"failed to \w+ Caches To Sync"), [" caches to sync"]);
        assert_eq!(required(r#"no type "(?<kind>\w+)""#), ["no type "]);
        assert_eq!(required("x(?:disk full|no space)"), ["disk full", "no space"]);
    }

    #[test]
    fn optional_text_is_never_required() {
        assert!(required("(?:a long optional part)?x").is_empty());
        assert!(required(r"long enough|\d+").is_empty());
    }
}
