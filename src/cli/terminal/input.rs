//! Reads keys, pastes and clicks. crossterm's own reader spins for ever after a hang-up, and drops status reports.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    os::fd::AsFd,
};

use crossterm::event::{Event, KeyCode};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio::sync::mpsc;

/// Asks for a device status report (DSR). The report shows that all output before the query has arrived.
pub const STATUS_QUERY: &str = "\x1b[5n";
const STATUS_REPORT: &[u8] = b"\x1b[0n";
const ESCAPE: u8 = 0x1b;
/// If nothing follows an escape byte within this time, it was the escape key.
const ESCAPE_TIMEOUT: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

#[derive(Debug, PartialEq, Eq)]
pub enum TerminalInput {
    Event(Event),
    StatusReport,
}

/// The channel closes when the terminal is gone. If standard input is a piped log, keys come from /dev/tty.
pub fn listen() -> io::Result<mpsc::Receiver<TerminalInput>> {
    let mut terminal = if io::stdin().is_terminal() {
        io::stdin().as_fd().try_clone_to_owned()?.into()
    } else {
        File::open("/dev/tty")?
    };
    let (sender, receiver) = mpsc::channel(256);
    std::thread::spawn(move || {
        let mut parser = Parser::default();
        let mut buffer = [0; 4096];
        loop {
            let mut inputs = match terminal.read(&mut buffer) {
                Ok(length @ 1..) => parser.feed(&buffer[..length]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                _ => return,
            };
            if parser.pending == [ESCAPE]
                && poll(&mut [PollFd::new(&terminal, PollFlags::IN)], Some(&ESCAPE_TIMEOUT)) == Ok(0)
            {
                inputs.push(parser.take_escape_key());
            }
            for input in inputs {
                if sender.blocking_send(input).is_err() {
                    return;
                }
            }
        }
    });
    Ok(receiver)
}

#[derive(Default)]
struct Parser {
    pending: Vec<u8>,
}

impl Parser {
    fn feed(&mut self, bytes: &[u8]) -> Vec<TerminalInput> {
        let mut inputs = Vec::new();
        for &byte in bytes {
            if self.pending == [ESCAPE] && byte == ESCAPE {
                inputs.push(self.take_escape_key());
            }
            self.pending.push(byte);
            match terminput::Event::parse_from(&self.pending) {
                _ if self.pending == [ESCAPE] => continue,
                _ if self.pending == STATUS_REPORT => inputs.push(TerminalInput::StatusReport),
                Ok(None) => continue,
                Ok(Some(event)) => {
                    inputs.extend(terminput_crossterm::to_crossterm(event).ok().map(TerminalInput::Event));
                }
                Err(_) => {}
            }
            self.pending.clear();
        }
        inputs
    }

    fn take_escape_key(&mut self) -> TerminalInput {
        self.pending.clear();
        TerminalInput::Event(Event::Key(KeyCode::Esc.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequences_are_read_however_a_slow_link_cuts_them() {
        let bytes = "é\x1b[A\x1b\x1b[0n\x1b[200~a\rb\x1b[201~q".as_bytes();
        let key = |code: KeyCode| TerminalInput::Event(Event::Key(code.into()));
        for size in 1..=bytes.len() {
            let mut parser = Parser::default();
            let inputs: Vec<_> = bytes.chunks(size).flat_map(|chunk| parser.feed(chunk)).collect();
            let paste = TerminalInput::Event(Event::Paste("a\rb".to_owned()));
            assert_eq!(
                inputs,
                [
                    key(KeyCode::Char('é')),
                    key(KeyCode::Up),
                    key(KeyCode::Esc),
                    TerminalInput::StatusReport,
                    paste,
                    key(KeyCode::Char('q'))
                ]
            );
        }
    }
}
