//! Runs the real binary, for the tests and the benchmarks.
#![allow(dead_code, reason = "each program that includes this uses a part of it")]

pub mod pty;
pub mod usage;

use std::{
    io::{BufRead, BufReader, Read},
    process::{Child, Command, Output, Stdio},
    sync::{Arc, Mutex, mpsc},
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_ktriage");
/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);
/// For a whole command. On a busy machine, a sweep of 53 clusters alone can take most of a minute.
const RUN_LIMIT: Duration = Duration::from_mins(4);

/// With nothing from the environment of whoever runs the tests.
pub fn ktriage(arguments: &[&str]) -> Command {
    let mut command = Command::new(BINARY);
    command.args(arguments).env_clear().env("HOME", "/nonexistent").env("PATH", "/usr/bin:/bin");
    command.env("TERM", "xterm-256color").env("LANG", "C.UTF-8").stdin(Stdio::null());
    command
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Runs it to its end. One that takes too long is killed, and fails the test.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let pid = Pid::from_child(&child);
        let (sender, finished) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait_with_output()));
        let Ok(output) = finished.recv_timeout(RUN_LIMIT) else {
            let _ = kill_process(pid, Signal::KILL);
            panic!("still running after {RUN_LIMIT:?}: {command:?}");
        };
        let Output { status, stdout, stderr } = output.unwrap();
        Self {
            code: status.code().unwrap(),
            stdout: String::from_utf8(stdout).unwrap(),
            stderr: String::from_utf8(stderr).unwrap(),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }
}

/// The findings of a report that are above info.
pub fn loud(report: &Value) -> Vec<&Value> {
    report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "info").collect()
}

pub fn titles(report: &Value) -> Vec<&str> {
    loud(report).iter().map(|finding| finding["title"].as_str().unwrap()).collect()
}

/// Tries until it succeeds. The error is what was seen last.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(seen) => assert!(began.elapsed() < PATIENCE, "gave up waiting: {seen}"),
        }
        std::thread::sleep((began.elapsed() / 50).clamp(Duration::from_millis(1), Duration::from_millis(200)));
    }
}

/// A process whose output is collected while it runs. It is killed when dropped.
pub struct Running {
    pub child: Child,
    pub stdout: Arc<Mutex<Vec<String>>>,
    pub stderr: Arc<Mutex<Vec<String>>>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        fn collect(pipe: impl Read + Send + 'static) -> Arc<Mutex<Vec<String>>> {
            let lines = Arc::<Mutex<Vec<String>>>::default();
            let shared = lines.clone();
            std::thread::spawn(move || {
                BufReader::new(pipe).lines().map_while(Result::ok).for_each(|line| shared.lock().unwrap().push(line));
            });
            lines
        }
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { stdout: collect(child.stdout.take().unwrap()), stderr: collect(child.stderr.take().unwrap()), child }
    }

    /// Returns all of standard output so far.
    #[track_caller]
    pub fn await_output(&self, text: &str) -> Vec<String> {
        self.await_in(&self.stdout, text)
    }

    #[track_caller]
    pub fn await_complaint(&self, text: &str) -> Vec<String> {
        self.await_in(&self.stderr, text)
    }

    #[track_caller]
    pub fn await_exit(&mut self) -> Option<i32> {
        eventually(|| self.child.try_wait().unwrap().ok_or("still running".to_owned())).code()
    }

    #[track_caller]
    fn await_in(&self, lines: &Mutex<Vec<String>>, text: &str) -> Vec<String> {
        eventually(|| {
            let lines = lines.lock().unwrap().clone();
            if lines.iter().any(|line| line.contains(text)) {
                Ok(lines)
            } else {
                Err(format!("no {text:?} after {:?}; stderr: {:?}", lines.last(), self.stderr.lock().unwrap()))
            }
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
