//! Keys, pastes and clicks. crossterm's own reader spins for ever after a hang-up, and hides the terminal's answers.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    os::fd::AsFd,
};

use crossterm::event::{Event, KeyCode};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio::sync::mpsc;

/// Asks for the terminal's status. The answer shows that all before it has arrived.
pub const QUERY: &str = "\x1b[5n";
const RECEIPT: &[u8] = b"\x1b[0n";
const ESCAPE: u8 = 0x1b;
/// How long the rest of a sequence may take, before its first byte is the escape key.
const SEQUENCE_PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

#[derive(Debug, PartialEq, Eq)]
pub enum Input {
    Event(Event),
    Receipt,
}

/// The channel closes when the terminal is gone. Standard input may be a pipe with a log in it.
pub fn listen() -> io::Result<mpsc::Receiver<Input>> {
    let mut terminal = if io::stdin().is_terminal() {
        io::stdin().as_fd().try_clone_to_owned()?.into()
    } else {
        File::open("/dev/tty")?
    };
    let (sender, receiver) = mpsc::channel(256);
    std::thread::spawn(move || {
        let (mut parser, mut buffer) = (Parser::default(), [0; 4096]);
        loop {
            let mut inputs = match terminal.read(&mut buffer) {
                Ok(length @ 1..) => parser.feed(&buffer[..length]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                _ => return,
            };
            if parser.pending == [ESCAPE]
                && poll(&mut [PollFd::new(&terminal, PollFlags::IN)], Some(&SEQUENCE_PATIENCE)) == Ok(0)
            {
                inputs.push(parser.escape());
            }
            if !inputs.into_iter().all(|input| sender.blocking_send(input).is_ok()) {
                return;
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
    fn feed(&mut self, bytes: &[u8]) -> Vec<Input> {
        let mut inputs = Vec::new();
        for &byte in bytes {
            if self.pending == [ESCAPE] && byte == ESCAPE {
                inputs.push(self.escape());
            }
            self.pending.push(byte);
            match terminput::Event::parse_from(&self.pending) {
                _ if self.pending == [ESCAPE] => continue,
                _ if self.pending == RECEIPT => inputs.push(Input::Receipt),
                Ok(None) => continue,
                Ok(Some(event)) => inputs.extend(terminput_crossterm::to_crossterm(event).ok().map(Input::Event)),
                Err(_) => {}
            }
            self.pending.clear();
        }
        inputs
    }

    fn escape(&mut self) -> Input {
        self.pending.clear();
        Input::Event(Event::Key(KeyCode::Esc.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequences_are_read_however_a_slow_link_cuts_them() {
        let bytes = "é\x1b[A\x1b\x1b[0n\x1b[200~a\rb\x1b[201~q".as_bytes();
        let key = |code: KeyCode| Input::Event(Event::Key(code.into()));
        for size in 1..=bytes.len() {
            let mut parser = Parser::default();
            let inputs: Vec<_> = bytes.chunks(size).flat_map(|chunk| parser.feed(chunk)).collect();
            let paste = Input::Event(Event::Paste("a\rb".to_owned()));
            assert_eq!(
                inputs,
                [
                    key(KeyCode::Char('é')),
                    key(KeyCode::Up),
                    key(KeyCode::Esc),
                    Input::Receipt,
                    paste,
                    key(KeyCode::Char('q'))
                ]
            );
        }
    }
}
