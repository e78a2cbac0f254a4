//! Keys and values. Each method begins with the rest of the current line, and ends at the next line that is not its own.

use super::Converter;

/// The key without its quotes, and what follows it.
pub fn split_key(text: &str) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let (key, after) = if let quote @ (b'"' | b'\'') = *bytes.first()? {
        let (key, after) = text[1..].split_once(char::from(quote))?;
        (Some(key).filter(|key| !key.contains('\\'))?, after.strip_prefix(':')?)
    } else {
        let colon = memchr::memchr_iter(b':', bytes).find(|at| bytes.get(at + 1).is_none_or(|next| *next == b' '))?;
        let key = &text[..colon];
        (Some(key).filter(|key| begins_plainly(key) && is_plain(key) && !may_be_typed(key))?, &text[colon + 1..])
    };
    // YAML allows no longer key, and gives `<<` a meaning.
    if key.len() > 1000 || key == "<<" {
        return None;
    }
    if after.is_empty() { Some((key, after)) } else { Some((key, after.strip_prefix(' ')?)) }
}

fn begins_plainly(text: &str) -> bool {
    match text.as_bytes() {
        [b'-', b' ', ..] | [b'-'] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] | [] => false,
        [first, ..] => !b" ?:,[]{}#&*!|>'\"%@`".contains(first),
    }
}

/// Whether all of it can be part of a plain scalar.
fn is_plain(text: &str) -> bool {
    let bytes = text.as_bytes();
    let ends_it = |at: usize| match bytes[at] {
        b':' => bytes.get(at + 1).is_none_or(|next| *next == b' '),
        b'#' => at == 0 || bytes[at - 1] == b' ',
        _ => true,
    };
    !text.ends_with(' ') && !memchr::memchr3_iter(b':', b'#', b'\t', bytes).any(ends_it)
}

/// Whether some version of YAML takes it for a number, a boolean or null.
fn may_be_typed(text: &str) -> bool {
    let digits = text.trim_start_matches(['+', '-']);
    if digits.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == '_') {
        let has_base = matches!(digits.as_bytes(), [b'0', b'x' | b'o' | b'b' | b'X' | b'O' | b'B', ..]);
        let is_decimal = digits.bytes().all(|byte| byte.is_ascii_digit() || b"._eE+-".contains(&byte))
            && digits.replace('_', "").parse::<f64>().is_ok();
        return has_base || is_decimal || [".inf", ".nan"].iter().any(|word| digits.eq_ignore_ascii_case(word));
    }
    let words = ["true", "false", "null", "~", "inf", "nan", "infinity"];
    digits.len() <= 8 && words.iter().any(|word| digits.eq_ignore_ascii_case(word))
}

fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    text == "0"
        || (1..19).contains(&digits.len())
            && !digits.starts_with('0')
            && digits.bytes().all(|byte| byte.is_ascii_digit())
}

impl<'y> Converter<'y> {
    /// `parent` is the indentation of its key or its dash.
    pub(super) fn scalar(&mut self, text: &'y str, parent: usize) -> Option<()> {
        self.advance();
        let goes_on = self.line.is_some_and(|next| next.indent > parent);
        match text.as_bytes().first()? {
            b'\'' => self.single_quoted(&text[1..], parent),
            b'"' => self.double_quoted(&text[1..], parent),
            b'|' => self.literal(&text[1..], parent),
            _ if !goes_on && (matches!(text, "{}" | "[]" | "true" | "false" | "null") || is_integer(text)) => {
                self.json.push_str(text);
                Some(())
            }
            _ if begins_plainly(text) && (goes_on || !may_be_typed(text)) => self.plain(text, parent),
            _ => None,
        }
    }

    fn plain(&mut self, mut text: &'y str, parent: usize) -> Option<()> {
        self.json.push('"');
        loop {
            if text.is_empty() || !is_plain(text) {
                return None;
            }
            self.escaped(text);
            let Some(next) = self.line.filter(|next| next.indent > parent) else { break };
            self.json.push(' ');
            text = next.text;
            self.advance();
        }
        self.json.push('"');
        Some(())
    }

    fn single_quoted(&mut self, mut text: &'y str, parent: usize) -> Option<()> {
        self.json.push('"');
        loop {
            let Some((before, after)) = text.split_once('\'') else {
                text = self.fold(text, parent)?;
                continue;
            };
            self.escaped(before);
            if after.is_empty() {
                self.json.push('"');
                return Some(());
            }
            text = after.strip_prefix('\'')?;
            self.json.push('\'');
        }
    }

    fn double_quoted(&mut self, mut text: &'y str, parent: usize) -> Option<()> {
        self.json.push('"');
        loop {
            let Some(at) = memchr::memchr2(b'"', b'\\', text.as_bytes()) else {
                text = self.fold(text, parent)?;
                continue;
            };
            self.escaped(&text[..at]);
            text = match &text.as_bytes()[at..] {
                b"\"" => {
                    self.json.push('"');
                    return Some(());
                }
                // The line break is no part of the text.
                b"\\" => self.continuation(parent).filter(|next| !next.is_empty())?,
                // JSON has these too.
                [b'\\', b'"' | b'\\' | b'n' | b't' | b'r', ..] => {
                    self.json.push_str(&text[at..at + 2]);
                    &text[at + 2..]
                }
                [b'\\', b' ', ..] => {
                    self.json.push(' ');
                    &text[at + 2..]
                }
                _ => return None,
            };
        }
    }

    /// Ends a line within quotes, and returns the next. One line break is a space, and each further one a newline.
    fn fold(&mut self, text: &str, parent: usize) -> Option<&'y str> {
        self.escaped(text.trim_end_matches([' ', '\t']));
        let mut next = self.continuation(parent)?;
        if !next.is_empty() {
            self.json.push(' ');
        }
        while next.is_empty() {
            self.json.push_str("\\n");
            next = self.continuation(parent)?;
        }
        Some(next)
    }

    fn continuation(&mut self, parent: usize) -> Option<&'y str> {
        let line =
            self.line.filter(|line| line.text.is_empty() || line.indent > parent && !line.text.starts_with('\t'))?;
        self.advance();
        Some(line.text)
    }

    fn literal(&mut self, header: &str, parent: usize) -> Option<()> {
        let (is_explicit, ending) = header.strip_prefix('2').map_or((false, header), |ending| (true, ending));
        let first = self.line.filter(|first| first.indent > parent && !first.text.is_empty())?;
        let indent =
            if is_explicit { Some(parent + 2).filter(|&indent| indent <= first.indent)? } else { first.indent };
        let mut breaks = 0;
        self.json.push('"');
        while let Some(line) = self.line.filter(|line| line.indent >= indent || line.text.is_empty()) {
            if line.indent > indent || !line.text.is_empty() {
                self.json.extend(std::iter::repeat_n("\\n", std::mem::take(&mut breaks)));
                self.json.extend(std::iter::repeat_n(' ', line.indent - indent));
                self.escaped(line.text);
            }
            breaks += 1;
            self.advance();
        }
        let kept = match ending {
            "-" => 0,
            "" => 1,
            "+" => breaks,
            _ => return None,
        };
        self.json.extend(std::iter::repeat_n("\\n", kept));
        self.json.push('"');
        Some(())
    }
}
