//! Takes the terminal over, and gives it back on every way out.

mod abilities;
mod clipboard;
mod input;
mod pace;
mod painter;

use std::{
    io::{self, IsTerminal, Write},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

pub use abilities::{Capabilities, Depth};
use color_eyre::{Result, eyre::eyre};
use crossterm::{event::Event, terminal};
use input::Input;
use pace::Pace;
use painter::Painter;
use ratatui::{buffer::Buffer, layout::Rect};
use rustix::process::{Signal, kill_current_process_group};
use tokio::{
    sync::mpsc,
    time::{Instant, timeout},
};

/// The other screen, no cursor, no wrapping at the edge, and pasted text in brackets.
const TAKE: &str = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const GIVE_BACK: &str = "\x1b[m\x1b[?2004l\x1b[?7h\x1b[?1049l\x1b[?25h";
/// Only buttons and the wheel, since movements would fill a slow link.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
const RECEIPT_PATIENCE: Duration = Duration::from_secs(2);

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    abilities: Capabilities,
    painter: Painter,
    pace: Pace,
    input: mpsc::Receiver<Input>,
    has_mouse: bool,
}

pub enum TerminalEvent {
    Event(Event),
    /// The terminal has caught up, so a frame may be due sooner.
    CaughtUp,
    HungUp,
}

impl Screen {
    /// `rate` is in bytes a second.
    pub fn open(abilities: Capabilities, rate: u32, has_mouse: bool) -> Result<Self> {
        let input = io::stdout().is_terminal().then(input::listen).and_then(Result::ok);
        let input = input.ok_or_else(|| eyre!("the dashboard needs a terminal, and there is none\nUse ssh -t, or get the findings as text with: ktriage scan"))?;
        // A multiplexer answers for itself, whatever is still on its way to the user.
        let pace = Pace::new(rate, abilities.multiplexer.is_none(), Instant::now());
        let mut screen = Self { abilities, painter: Painter::new(abilities.depth), pace, input, has_mouse };
        screen.take()?;
        Ok(screen)
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> TerminalEvent {
        match self.input.recv().await {
            Some(Input::Event(event)) => TerminalEvent::Event(event),
            Some(Input::Receipt) => {
                self.pace.confirm(Instant::now());
                TerminalEvent::CaughtUp
            }
            None => TerminalEvent::HungUp,
        }
    }

    /// The earliest time for a frame that a key has asked for, or for any other.
    pub fn next_frame(&self, is_for_key: bool) -> Instant {
        if is_for_key { self.pace.next_for_key() } else { self.pace.next_unasked() }
    }

    pub fn has_input(&self) -> bool {
        !self.input.is_empty()
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        // Some consoles and `docker exec` report no size at all.
        let (columns, rows) = Some(terminal::size()?).filter(|size| *size != (0, 0)).unwrap_or((80, 24));
        let mut buffer = Buffer::empty(Rect::new(0, 0, columns, rows));
        render(&mut buffer);
        let mut frame = self.painter.paint(buffer);
        if self.pace.spend(frame.len(), Instant::now()) {
            frame.push_str(input::QUERY);
        }
        send(&frame)
    }

    pub fn ring() -> io::Result<()> {
        send("\x07")
    }

    /// Returns what to tell the user.
    pub fn copy(&self, label: &str, text: &str) -> io::Result<String> {
        clipboard::copy(self.abilities.multiplexer, label, text)
    }

    /// Returns whether it is on now.
    pub fn toggle_mouse(&mut self) -> io::Result<bool> {
        self.has_mouse = !self.has_mouse;
        send(if self.has_mouse { MOUSE_ON } else { MOUSE_OFF }).map(|()| self.has_mouse)
    }

    /// For when its size or its contents may have changed behind our back.
    pub fn forget(&mut self) {
        self.painter.forget();
    }

    /// An answer that came after the shell had the terminal back would show at its prompt.
    pub async fn settle(&mut self) {
        let answered =
            async { while self.pace.awaits_receipt() && !matches!(self.next().await, TerminalEvent::HungUp) {} };
        let _ = timeout(RECEIPT_PATIENCE, answered).await;
    }

    /// Returns when the shell resumes the process.
    pub async fn suspend(&mut self) -> io::Result<()> {
        self.settle().await;
        restore();
        kill_current_process_group(Signal::TSTP)?;
        self.take()
    }

    fn take(&mut self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        IS_TAKEN.store(true, Ordering::SeqCst);
        self.painter.forget();
        send(&[TAKE, if self.has_mouse { MOUSE_ON } else { "" }].concat())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn send(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.flush()
}

/// Errors are ignored, since the terminal may be gone.
pub fn restore() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = send(&[MOUSE_OFF, GIVE_BACK].concat());
        let _ = terminal::disable_raw_mode();
    }
}
