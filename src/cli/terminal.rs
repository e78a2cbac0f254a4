//! Takes the terminal over, and gives it back on every way out.

use std::{
    io::{self, BufWriter, IsTerminal, Stdout},
    sync::atomic::{AtomicBool, Ordering},
};

use color_eyre::{Result, eyre::eyre};
use crossterm::{
    cursor::Show,
    event::{self, DisableBracketedPaste, EnableBracketedPaste, Event},
    execute,
    terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen},
};
use ratatui::{Terminal, backend::CrosstermBackend, buffer::Buffer};
use rustix::process::{Signal, kill_current_process_group};
use tokio::sync::mpsc;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    /// Never dropped, since ratatui would report a dead terminal with a message that panics on one.
    terminal: std::mem::ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
}

impl Screen {
    pub fn open() -> Result<Self> {
        let no_terminal = || {
            eyre!(
                "the dashboard needs a terminal, and there is none\nUse ssh -t, or get the findings as text with: ktriage scan"
            )
        };
        if !io::stdout().is_terminal() {
            return Err(no_terminal());
        }
        // A whole frame goes out in one write, which matters over ssh.
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))
            .map_err(|_| no_terminal())?;
        let screen = Self { terminal: std::mem::ManuallyDrop::new(terminal) };
        take().map_err(|_| no_terminal())?;
        Ok(screen)
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        self.terminal.draw(|frame| render(frame.buffer_mut())).map(drop)
    }

    pub fn ring(&mut self) -> io::Result<()> {
        execute!(self.terminal.backend_mut(), crossterm::style::Print('\x07'))
    }

    /// Returns when the shell resumes the process.
    pub fn suspend(&mut self) -> io::Result<()> {
        restore();
        kill_current_process_group(Signal::TSTP)?;
        take()?;
        // The screen is blank now, and so must be ratatui's memory of it.
        self.terminal.swap_buffers();
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn take() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    IS_TAKEN.store(true, Ordering::SeqCst);
    execute!(io::stdout(), EnterAlternateScreen, Clear(ClearType::All), EnableBracketedPaste)
}

/// Errors are ignored, since the terminal may be gone.
pub fn restore() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(io::stdout(), DisableBracketedPaste, LeaveAlternateScreen, Show);
        let _ = terminal::disable_raw_mode();
    }
}

/// The thread is never joined: after a hang-up, crossterm's read does not return.
pub fn events() -> mpsc::Receiver<Event> {
    let (sender, receiver) = mpsc::channel(256);
    std::thread::spawn(move || while event::read().is_ok_and(|event| sender.blocking_send(event).is_ok()) {});
    receiver
}
