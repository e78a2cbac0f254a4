//! Masks the parts of a message that vary, so that repeats of it compare equal.

/// Only this many words of a message are compared.
const WORD_LIMIT: usize = 40;
const MASK: &str = "*";

/// Finding ids are made from the result, so it must never change.
pub fn mask(message: &str) -> String {
    let mut pattern = String::with_capacity(message.len().min(256));
    let mut in_quotes = false;
    for word in message.split_whitespace().take(WORD_LIMIT) {
        let quoted = in_quotes || word.contains('"');
        in_quotes ^= word.matches('"').count() % 2 == 1;
        let varies = quoted
            || word.contains(crate::text::REDACTED)
            || word.contains(|c: char| c.is_ascii_digit() || c == '/' || c == '@');
        if varies && pattern.ends_with(MASK) {
            continue;
        }
        if !pattern.is_empty() {
            pattern.push(' ');
        }
        match word.split_once('=') {
            Some((key, _)) if key.chars().all(|c| c.is_ascii_alphabetic() || c == '_') => {
                pattern.extend([key, "=", MASK]);
            }
            _ if varies => pattern.push_str(MASK),
            _ => pattern.push_str(word),
        }
        if varies && word.ends_with(':') && !in_quotes {
            pattern.push(':');
        }
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn names_numbers_and_addresses_are_masked() {
        assert_eq!(
            mask(r#"sync of ns-a/web failed after 30s: no pod "a b c" at 10.0.0.1:443 id=abc"#),
            "sync of * failed after *: no pod * at * id=*"
        );
        assert_eq!(mask("retry user=alice"), mask("retry user=bob"));
        assert_ne!(mask("cannot read"), mask("cannot write"));
    }
}
