//! Turns YAML as kubectl prints it straight into JSON. Most of a must-gather is that, and a full parser takes several
//! times as long over it.
//!
//! It knows block mappings and sequences, and scalars that are plain, quoted or literal. It declines all else, and
//! whatever it is unsure of, and the full parser then decides.

mod scalar;
#[cfg(test)]
mod tests;

/// Below the full parser's limit, so that it is the one to refuse.
const DEPTH_LIMIT: usize = 64;
/// The same for the number of values, each of which takes two bytes or more.
const SIZE_LIMIT: usize = 1 << 20;
/// Keys that are out of order are compared with all before them, up to this many.
const UNSORTED_LIMIT: usize = 256;

pub fn to_json(yaml: &str) -> Option<String> {
    let mut converter = Converter::new(yaml)?;
    converter.mapping(0)?;
    converter.finish()
}

/// For a sequence of one item, that item.
pub fn item_to_json(yaml: &str) -> Option<String> {
    let mut converter = Converter::new(yaml)?;
    converter.item(0)?;
    converter.finish()
}

#[derive(Clone, Copy)]
struct Line<'y> {
    indent: usize,
    text: &'y str,
}

struct Converter<'y> {
    /// What is left of the current line. `None` at the end.
    line: Option<Line<'y>>,
    /// The lines after it.
    rest: &'y str,
    /// The keys of the mappings that are open.
    keys: Vec<&'y str>,
    json: String,
}

impl<'y> Converter<'y> {
    fn new(yaml: &'y str) -> Option<Self> {
        let is_odd = |byte: u8| byte < b' ' && byte != b'\n' && byte != b'\t' || byte == 0x7f;
        let has_odd_bytes = yaml.bytes().fold(false, |found, byte| found | is_odd(byte));
        let is_special = |c: char| {
            c.is_control() && !c.is_ascii()
                || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
        };
        let has_odd_characters = !yaml.is_ascii() && yaml.contains(is_special);
        if yaml.len() > SIZE_LIMIT
            || has_odd_bytes
            || has_odd_characters
            || !yaml.ends_with('\n')
            || yaml.contains("***")
        {
            return None;
        }
        let mut converter = Self { line: None, rest: yaml, keys: Vec::new(), json: String::with_capacity(yaml.len()) };
        converter.advance();
        Some(converter)
    }

    fn finish(self) -> Option<String> {
        self.line.is_none().then_some(self.json)
    }

    fn advance(&mut self) {
        self.line = memchr::memchr(b'\n', self.rest.as_bytes()).map(|end| {
            let indent = self.rest.bytes().take_while(|&byte| byte == b' ').count();
            let text = &self.rest[indent..end];
            self.rest = &self.rest[end + 1..];
            Line { indent, text }
        });
    }

    fn mapping(&mut self, depth: usize) -> Option<()> {
        let (indent, first_key) = (self.line?.indent, self.keys.len());
        let mut is_sorted = true;
        self.json.push('{');
        while let Some(line) = self.line.filter(|line| line.indent == indent) {
            let (key, value) = scalar::split_key(line.text)?;
            if let Some(last) = self.keys[first_key..].last() {
                is_sorted &= *last < key;
                if !is_sorted && (self.keys.len() - first_key > UNSORTED_LIMIT || self.keys[first_key..].contains(&key))
                {
                    return None;
                }
                self.json.push(',');
            }
            self.keys.push(key);
            self.string(key);
            self.json.push(':');
            if value.is_empty() {
                self.advance();
                self.nested(indent, depth)?;
            } else {
                self.scalar(value, indent)?;
            }
        }
        self.keys.truncate(first_key);
        self.json.push('}');
        self.line.is_none_or(|next| next.indent < indent).then_some(())
    }

    /// What is on the lines under a key.
    fn nested(&mut self, indent: usize, depth: usize) -> Option<()> {
        match self.line {
            _ if depth == DEPTH_LIMIT => None,
            Some(line) if line.indent >= indent && line.text.starts_with("- ") => self.sequence(depth + 1),
            Some(line) if line.indent > indent => self.mapping(depth + 1),
            _ => {
                self.json.push_str("null");
                Some(())
            }
        }
    }

    fn sequence(&mut self, depth: usize) -> Option<()> {
        let indent = self.line?.indent;
        let mut separator = '[';
        while self.line.is_some_and(|line| line.indent == indent && line.text.starts_with("- ")) {
            self.json.push(std::mem::replace(&mut separator, ','));
            self.item(depth)?;
        }
        self.json.push(']');
        self.line.is_none_or(|next| next.indent <= indent).then_some(())
    }

    fn item(&mut self, depth: usize) -> Option<()> {
        let line = self.line.filter(|_| depth < DEPTH_LIMIT)?;
        let text = line.text.strip_prefix("- ")?;
        self.line = Some(Line { indent: line.indent + 2, text });
        if text.starts_with("- ") {
            self.sequence(depth + 1)
        } else if scalar::split_key(text).is_some() {
            self.mapping(depth + 1)
        } else {
            self.scalar(text, line.indent)
        }
    }

    fn string(&mut self, text: &str) {
        self.json.push('"');
        self.escaped(text);
        self.json.push('"');
    }

    /// The text has no control characters but tabs.
    fn escaped(&mut self, mut text: &str) {
        while let Some(at) = memchr::memchr3(b'"', b'\\', b'\t', text.as_bytes()) {
            self.json.extend([&text[..at], "\\", if text.as_bytes()[at] == b'\t' { "t" } else { &text[at..=at] }]);
            text = &text[at + 1..];
        }
        self.json.push_str(text);
    }
}
