//! Recognises and repairs objects that were copied from a terminal, a chat or a ticket.

use std::{
    io::{self, BufRead, Cursor, Read},
    sync::LazyLock,
};

use regex::bytes::Regex;

use super::collector::OBJECT_LIMIT;
use crate::{source::splitter::READ_SIZE, static_regex};

/// How the lines begin that get saved along with objects: a comment, a code fence, a prompt, and kubectl's warnings.
const STRAY_LINE_START: &str = r"\#|//|```|\$\x20|\[\S+@[^\]\n]*\][$\#]\x20|Warning:\x20|[EWI]\d{4}\x20[\d:.\x20]+(?:memcache|request|warnings|round_trippers)\.go:";

/// Whether the first bytes of a file are those of objects, perhaps after stray lines, and not of a log.
pub fn holds_objects(head: &[u8]) -> bool {
    static START: LazyLock<Regex> = static_regex!(&format!(
        r#"(?x-u) ^(?: [\ \t]* (?:(?:---|{STRAY_LINE_START})[^\r\n]*)? [\r\n] )* (?:\s|\xc2\xa0)*
          (?: (?:-\ )? (?:apiVersion|kind|items|metadata|object):
            | (?:\[\s*)? \{{ (?:\s|\xc2\xa0)*
              (?: "(?:apiVersion|kind|items|metadata)"\s*: | "(?:spec|status)"\s*:\s*\{{ | "type":\s*"ADDED" ) )"#
    ));
    let has = |word: &str| memchr::memmem::find(head, word.as_bytes()).is_some();
    // An audit log's lines are objects too, and some programs log a kind first.
    START.is_match(head) && ["apiVersion", "items", "creationTimestamp"].into_iter().any(has) && !has("\"audit.k8s.io/")
}

/// Undoes what pasting adds: other line endings, non-breaking spaces, and stray lines.
///
/// Its buffer always ends at the end of a line, and is blank only at the end of the input.
pub struct PasteRepair<R> {
    input: R,
    lines: Cursor<Vec<u8>>,
}

impl<R> PasteRepair<R> {
    pub fn new(input: R) -> Self {
        Self { input, lines: Cursor::default() }
    }
}

impl<R: BufRead> BufRead for PasteRepair<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.lines.fill_buf()?.is_empty() {
            let mut all = Vec::new();
            while all.trim_ascii_start().is_empty() && all.len() < READ_SIZE {
                let waiting = self.input.fill_buf()?;
                let mut lines = waiting[..memchr::memrchr(b'\n', waiting).map_or(0, |last| last + 1)].to_vec();
                self.input.consume(lines.len());
                if lines.is_empty() && self.input.by_ref().take(OBJECT_LIMIT as u64).read_until(b'\n', &mut lines)? == 0
                {
                    break;
                }
                let lines = if may_need_repair(&lines) { repair(&lines) } else { lines };
                all = if all.is_empty() { lines } else { [all, lines].concat() };
            }
            self.lines = Cursor::new(all);
        }
        self.lines.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.lines.consume(amount);
    }
}

impl<R: BufRead> Read for PasteRepair<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.lines.read(buffer)
    }
}

/// A cheap test that spares most files the regex. The first bytes are those of [`STRAY_LINE_START`].
fn may_need_repair(lines: &[u8]) -> bool {
    let may_be_stray = |start: usize| lines.get(start).is_some_and(|first| b"#/`$[EWI".contains(first));
    may_be_stray(0)
        || memchr::memchr2(b'\r', 0xa0, lines).is_some()
        || memchr::memchr_iter(b'\n', lines).any(|end| may_be_stray(end + 1))
}

/// A stray line is blanked and not removed, so that errors give the right line number.
fn repair(line: &[u8]) -> Vec<u8> {
    static STRAY_LINE: LazyLock<Regex> = static_regex!(&format!("(?m)^(?:{STRAY_LINE_START}).*"));
    let text = String::from_utf8_lossy(line).replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    STRAY_LINE.replace_all(text.as_bytes(), b" ").into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_object_may_have_its_keys_in_any_order_and_a_log_may_begin_with_a_status() {
        assert!(super::holds_objects(br#"{"status": {"phase": "Running"}, "kind": "Pod", "apiVersion": "v1"}"#));
        assert!(!super::holds_objects(br#"{"status": 200, "msg": "listed 3 items"}"#));
    }
}
