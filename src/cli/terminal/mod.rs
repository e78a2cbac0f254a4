//! Puts the terminal in raw mode, and restores it however the program ends.

mod capabilities;
mod clipboard;
mod frame_limiter;
mod input;
mod output;
mod painter;

use std::{
    io::{self, IsTerminal},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

pub use capabilities::{Capabilities, ColourDepth};
use color_eyre::{
    Result,
    eyre::{ensure, eyre},
};
use crossterm::{event::Event, terminal};
use frame_limiter::{AfterFrame, FrameLimiter};
use input::TerminalInput;
use output::send;
use painter::Painter;
use ratatui::{buffer::Buffer, layout::Rect};
use rustix::process::{Signal, kill_current_process_group};
use tokio::{
    sync::mpsc,
    time::{Instant, timeout},
};

/// The alternate screen, a hidden cursor, no line wrapping, and bracketed paste.
const ENTER: &str = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE: &str = "\x1b[m\x1b[?2004l\x1b[?7h\x1b[?1049l\x1b[?25h";
/// Only buttons and the wheel, since movements would fill a slow link.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
const STATUS_REPORT_TIMEOUT: Duration = Duration::from_secs(2);

static NEEDS_RESTORING: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    capabilities: Capabilities,
    painter: Painter,
    limiter: FrameLimiter,
    input: mpsc::Receiver<TerminalInput>,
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
    pub fn open(capabilities: Capabilities, rate: u32, has_mouse: bool) -> Result<Self> {
        const NO_TERMINAL: &str = "the dashboard needs a terminal, and there is none\nUse ssh -t, or get the findings as text with: ktriage scan";
        ensure!(io::stdout().is_terminal(), NO_TERMINAL);
        let input = input::listen().map_err(|_| eyre!(NO_TERMINAL))?;
        // A multiplexer answers status queries itself, so its reports say nothing about the link to the user.
        let limiter = FrameLimiter::new(rate, capabilities.multiplexer.is_none(), Instant::now());
        let mut screen = Self { capabilities, painter: Painter::new(capabilities.depth), limiter, input, has_mouse };
        screen.enter()?;
        Ok(screen)
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> TerminalEvent {
        match self.input.recv().await {
            Some(TerminalInput::Event(event)) => TerminalEvent::Event(event),
            Some(TerminalInput::StatusReport) => {
                self.limiter.record_status_report(Instant::now());
                TerminalEvent::CaughtUp
            }
            None => TerminalEvent::HungUp,
        }
    }

    /// The earliest time for a frame that a key has asked for.
    pub fn next_frame_for_key(&self) -> Instant {
        self.limiter.next_for_key()
    }

    /// The earliest time for any other frame.
    pub fn next_frame_for_update(&self) -> Instant {
        self.limiter.next_for_update()
    }

    pub fn has_input(&self) -> bool {
        !self.input.is_empty()
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        // Some consoles and `docker exec` report no size at all.
        let (columns, rows) = match terminal::size()? {
            (0, 0) => (80, 24),
            size => size,
        };
        let mut buffer = Buffer::empty(Rect::new(0, 0, columns, rows));
        render(&mut buffer);
        let mut frame = self.painter.paint(buffer);
        if self.limiter.record_frame(frame.len(), Instant::now()) == AfterFrame::QueryStatus {
            frame.push_str(input::STATUS_QUERY);
        }
        send(&frame)
    }

    pub fn ring_bell() -> io::Result<()> {
        send("\x07")
    }

    /// Returns a notice for the user.
    pub fn copy(&self, label: &str, text: &str) -> io::Result<String> {
        clipboard::copy(self.capabilities.multiplexer, label, text)
    }

    pub fn has_mouse(&self) -> bool {
        self.has_mouse
    }

    pub fn toggle_mouse(&mut self) -> io::Result<()> {
        self.has_mouse = !self.has_mouse;
        send(if self.has_mouse { MOUSE_ON } else { MOUSE_OFF })
    }

    /// Makes the next frame a full repaint, for when the terminal's size or contents may have changed.
    pub fn invalidate(&mut self) {
        self.painter.invalidate();
    }

    /// Call this before leaving, since a report that arrives later would show at the shell's prompt.
    pub async fn drain_status_reports(&mut self) {
        let drained = async {
            while self.limiter.expects_status_report() {
                if matches!(self.next().await, TerminalEvent::HungUp) {
                    break;
                }
            }
        };
        let _ = timeout(STATUS_REPORT_TIMEOUT, drained).await;
    }

    /// Returns when the shell resumes the process.
    pub async fn suspend(&mut self) -> io::Result<()> {
        self.drain_status_reports().await;
        restore();
        kill_current_process_group(Signal::TSTP)?;
        self.enter()
    }

    fn enter(&mut self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        NEEDS_RESTORING.store(true, Ordering::SeqCst);
        self.painter.invalidate();
        send(&[ENTER, if self.has_mouse { MOUSE_ON } else { "" }].concat())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

/// Errors are ignored, since the terminal may be gone.
pub fn restore() {
    if NEEDS_RESTORING.swap(false, Ordering::SeqCst) {
        let _ = send(&[MOUSE_OFF, LEAVE].concat());
        let _ = terminal::disable_raw_mode();
    }
}
