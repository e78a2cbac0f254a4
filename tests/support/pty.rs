//! A program in a terminal, and the screen that it draws.

use std::{
    io::{Read, Write},
    process::Command,
    sync::{Arc, Mutex},
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::eventually;

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    parser: Arc<Mutex<vt100::Parser>>,
}

impl Terminal {
    pub fn run(command: &Command, columns: u16, rows: u16) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().map_or_else(|| std::env::current_dir().unwrap(), Into::into));
        builder.env_clear();
        command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap_or_default()));

        let pair = native_pty_system().openpty(PtySize { rows, cols: columns, ..PtySize::default() }).unwrap();
        let child = pair.slave.spawn_command(builder).unwrap();
        let parser = Arc::new(Mutex::new(vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0)));
        let (mut output, shared) = (pair.master.try_clone_reader().unwrap(), parser.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                shared.lock().unwrap().process(&buffer[..length]);
            }
        });
        Self { child, keyboard: pair.master.take_writer().unwrap(), master: pair.master, parser }
    }

    pub fn screen(&self) -> String {
        let parser = self.parser.lock().unwrap();
        parser.screen().rows(0, u16::MAX).map(|row| row.trim_end().to_owned()).collect::<Vec<_>>().join("\n")
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Returns the screen on which all of these first show together.
    #[track_caller]
    pub fn await_text(&self, texts: &[&str]) -> String {
        self.await_screen(|screen| texts.iter().all(|text| screen.contains(text)))
    }

    #[track_caller]
    pub fn await_screen(&self, is_wanted: impl Fn(&str) -> bool) -> String {
        eventually(|| {
            Some(self.screen()).filter(|screen| is_wanted(screen)).ok_or_else(|| format!("\n{}", self.screen()))
        })
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    #[track_caller]
    pub fn await_exit(&mut self) -> u32 {
        eventually(|| self.child.try_wait().unwrap().map(|status| status.exit_code()).ok_or("still running".to_owned()))
    }

    /// Back on the normal screen, with a cursor, and reading whole lines again.
    #[track_caller]
    pub fn await_restored(&self) {
        eventually(|| {
            let parser = self.parser.lock().unwrap();
            let screen = parser.screen();
            let modes = format!("{:?}", self.master.get_termios().unwrap().local_flags);
            let is_restored = !screen.alternate_screen()
                && !screen.hide_cursor()
                && !screen.bracketed_paste()
                && modes.contains("ICANON");
            is_restored.then_some(()).ok_or(modes)
        });
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
