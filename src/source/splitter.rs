//! Cuts a stream of bytes into lines, however it arrives and however long a line runs.

use std::{
    io::{self, Read},
    ops::ControlFlow,
};

use super::stamp::CriFlags;
use crate::model::{Lines, Time};

pub const LINE_LIMIT: usize = 64 << 10;
/// The end of an over-long line is kept too, since a crash can be printed right after output with no newline.
const TAIL: usize = 512;
pub const READ_SIZE: usize = 64 << 10;

/// Passes on the input as it arrives, until it ends or `on_chunk` breaks.
pub fn read_chunks(mut input: impl Read, mut on_chunk: impl FnMut(&[u8]) -> ControlFlow<()>) -> io::Result<()> {
    let mut buffer = vec![0; READ_SIZE];
    loop {
        let length = match input.read(&mut buffer) {
            Ok(length) => length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
        if length == 0 || on_chunk(&buffer[..length]).is_break() {
            return Ok(());
        }
    }
}

/// Holds the unfinished line: its head, its tail, and how many bytes were cut between them.
#[derive(Default)]
pub struct Splitter {
    head: Vec<u8>,
    tail: Vec<u8>,
    cut: usize,
}

/// Collects lines, and rejoins those that the container runtime split into several records.
#[derive(Default)]
pub struct Joiner {
    pub lines: Lines,
    /// A line with no stamp gets that of the one before.
    pub last_time: Option<Time>,
    /// For stdout and for stderr.
    partial: [Splitter; 2],
}

impl Joiner {
    pub fn push(&mut self, time: Option<Time>, cri: CriFlags, text: &[u8]) {
        self.last_time = time.or(self.last_time);
        let partial = &mut self.partial[usize::from(cri.is_stderr)];
        if !cri.is_partial && partial.is_empty() {
            return self.lines.push(self.last_time, text);
        }
        partial.append(text);
        if !cri.is_partial {
            self.lines.push(self.last_time, &partial.take_rest());
        }
    }

    pub fn finish(&mut self) {
        for partial in self.partial.iter_mut().filter(|partial| !partial.is_empty()) {
            self.lines.push(self.last_time, &partial.take_rest());
        }
    }
}

impl Splitter {
    pub fn feed(&mut self, bytes: &[u8], mut on_line: impl FnMut(&[u8])) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            let piece = &bytes[start..end];
            if self.head.is_empty() && piece.len() <= LINE_LIMIT {
                on_line(piece);
            } else {
                self.append(piece);
                on_line(&self.take_rest());
            }
            start = end + 1;
        }
        self.append(&bytes[start..]);
    }

    /// What has come since the last newline.
    pub fn take_rest(&mut self) -> Vec<u8> {
        let Self { mut head, tail, cut } = std::mem::take(self);
        if cut > 0 {
            head.extend(format!(" [{cut} bytes cut from an over-long line] ").bytes());
        }
        head.extend(tail);
        head
    }

    fn append(&mut self, piece: &[u8]) {
        let (fits, excess) = piece.split_at(piece.len().min(LINE_LIMIT - self.head.len()));
        self.head.extend(fits);
        let surplus = (self.tail.len() + excess.len()).saturating_sub(TAIL);
        let from_tail = surplus.min(self.tail.len());
        self.tail.drain(..from_tail);
        self.tail.extend(&excess[surplus - from_tail..]);
        self.cut += surplus;
    }

    pub fn is_empty(&self) -> bool {
        self.head.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_over_long_line_keeps_both_ends_and_says_what_was_cut() {
        let input = [b"start".as_slice(), &vec![b'x'; 200_000], b"panic: boom\nnext"].concat();
        for size in [1000, 70_000, input.len()] {
            let mut splitter = Splitter::default();
            let mut lines = Vec::new();
            for chunk in input.chunks(size) {
                splitter.feed(chunk, |line| lines.push(String::from_utf8(line.to_vec()).unwrap()));
            }
            let [line] = lines.as_slice() else { panic!("{} lines", lines.len()) };
            assert!(line.starts_with("startx") && line.ends_with("xpanic: boom"));
            assert!(line.contains(&format!(" [{} bytes cut", 200_016 - LINE_LIMIT - TAIL)));
            assert_eq!(splitter.take_rest(), b"next");
        }
    }
}
