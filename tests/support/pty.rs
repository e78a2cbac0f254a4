//! A program in a terminal, and the screen that it draws.

use std::{
    io::{Read, Write},
    process::Command,
    sync::{Arc, Mutex, mpsc},
    time::Duration,
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::eventually;

/// Every terminal answers these, and a program may wait for that: its status, and what kind it is.
const QUERIES: [(&[u8], &[u8]); 2] = [(b"\x1b[5n", b"\x1b[0n"), (b"\x1b[c", b"\x1b[?62c")];

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Arc<Mutex<Box<dyn Write + Send>>>,
    parser: Arc<Mutex<vt100::Parser>>,
    output: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    pub fn run(command: &Command, columns: u16, rows: u16) -> Self {
        Self::behind_link(command, columns, rows, u32::MAX)
    }

    /// Output reaches the screen at this many bytes a second, from a buffer that never fills, as sshd's does not.
    pub fn behind_link(command: &Command, columns: u16, rows: u16, rate: u32) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().map_or_else(|| std::env::current_dir().unwrap(), Into::into));
        builder.env_clear();
        command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap_or_default()));

        let pair = native_pty_system().openpty(PtySize { rows, cols: columns, ..PtySize::default() }).unwrap();
        let child = pair.slave.spawn_command(builder).unwrap();
        let parser = Arc::new(Mutex::new(vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0)));
        let (keyboard, output) =
            (Arc::new(Mutex::new(pair.master.take_writer().unwrap())), Arc::<Mutex<Vec<u8>>>::default());
        let (mut reader, written, (link, arrivals)) =
            (pair.master.try_clone_reader().unwrap(), output.clone(), mpsc::channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 1024];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                written.lock().unwrap().extend(&buffer[..length]);
                let _ = link.send(buffer[..length].to_vec());
            }
        });
        let (screen, answers) = (parser.clone(), keyboard.clone());
        std::thread::spawn(move || {
            let mut last = [0; 4];
            for bytes in arrivals {
                std::thread::sleep(Duration::from_secs(bytes.len() as u64) / rate);
                screen.lock().unwrap().process(&bytes);
                for byte in bytes {
                    last = [last[1], last[2], last[3], byte];
                    if let Some((_, answer)) = QUERIES.iter().find(|(query, _)| last.ends_with(query)) {
                        let _ = answers.lock().unwrap().write_all(answer);
                    }
                }
            }
        });
        Self { child, keyboard, master: pair.master, parser, output }
    }

    /// All that the program has written.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned()
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        self.parser.lock().unwrap().screen_mut().set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        self.master.resize(PtySize { rows, cols: columns, ..PtySize::default() }).unwrap();
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_raw(self.pid().cast_signed()).unwrap(), signal)
            .unwrap();
    }

    pub fn screen(&self) -> String {
        let parser = self.parser.lock().unwrap();
        parser.screen().rows(0, u16::MAX).map(|row| row.trim_end().to_owned()).collect::<Vec<_>>().join("\n")
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.lock().unwrap().write_all(keys.as_bytes()).unwrap();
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
