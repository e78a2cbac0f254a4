//! Recognises and repairs objects that were copied from a terminal, a chat or a ticket.

use std::{
    io::{self, BufRead, Cursor, Read},
    sync::LazyLock,
};

use regex::bytes::Regex;

use super::collector::OBJECT_LIMIT;
use crate::static_regex;

/// How the lines begin that get saved along with objects: a comment, a code fence, a prompt, and kubectl's warnings.
const STRAY_LINE_START: &str = r"\#|//|```|\$\x20|\[\S+@[^\]]*\][$\#]\x20|Warning:\x20|[EWI]\d{4}\x20[\d:.\x20]+(?:memcache|request|warnings|round_trippers)\.go:";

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
pub struct PasteRepair<R> {
    input: R,
    line: Cursor<Vec<u8>>,
}

impl<R> PasteRepair<R> {
    pub fn new(input: R) -> Self {
        Self { input, line: Cursor::default() }
    }
}

impl<R: BufRead> Read for PasteRepair<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            let mut line = Vec::new();
            self.input.by_ref().take(OBJECT_LIMIT as u64).read_until(b'\n', &mut line)?;
            self.line = Cursor::new(if may_need_repair(&line) { repair(&line) } else { line });
        }
        self.line.read(buffer)
    }
}

/// A cheap test that spares most lines the regex. The first bytes are those of [`STRAY_LINE_START`].
fn may_need_repair(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'#' | b'/' | b'`' | b'$' | b'[' | b'E' | b'W' | b'I'))
        || memchr::memchr2(b'\r', 0xa0, line).is_some()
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
