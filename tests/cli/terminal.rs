//! The dashboard in a real terminal.

use std::{os::unix::fs::PermissionsExt, process::Command};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::support::{BINARY, ktriage, pty::Terminal};

#[test]
fn the_demo_finds_its_first_fault_with_no_key_pressed() {
    let mut terminal = Terminal::run(&ktriage(&["demo"]), 80, 24);
    terminal.await_text(&["demo-hub", "concurrent map read and map write"]);
    terminal.press("\r").await_text(&["fixed in ocm v1.0.0"]);
    assert_eq!(terminal.press("qq").await_exit(), 0);
    terminal.await_restored();
}

#[test]
fn the_terminal_is_restored_on_every_way_out() {
    for (signal, code) in [(None, 0), (Some(Signal::TERM), 143), (Some(Signal::HUP), 129), (Some(Signal::INT), 130)] {
        let mut terminal = Terminal::run(&ktriage(&["demo"]), 80, 24);
        terminal.await_text(&["Findings"]);
        match signal {
            Some(signal) => kill_process(Pid::from_raw(terminal.pid().cast_signed()).unwrap(), signal).unwrap(),
            None => drop(terminal.press("\x03")),
        }
        assert_eq!(terminal.await_exit(), code);
        terminal.await_restored();
    }
}

#[test]
fn keys_work_while_a_pipe_is_being_read_and_a_log_is_saved_for_its_owner_only() {
    let folder = TempDir::new().unwrap();
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", "(echo 'panic: from a pipe'; exec sleep 600) | \"$0\" - --ascii", BINARY])
        .env("PATH", "/usr/bin:/bin")
        .current_dir(folder.path());
    let mut terminal = Terminal::run(&shell, 80, 24);
    assert!(terminal.await_text(&["1 warning", "from a pipe"]).is_ascii());
    terminal.press("3S\x15saved.log\r").await_text(&["Saved 1 line to saved.log"]);
    terminal.press("S\x15saved.log\r").await_text(&["Not saved: saved.log: File exists"]);
    let saved = folder.path().join("saved.log");
    assert_eq!(std::fs::read_to_string(&saved).unwrap(), "panic: from a pipe\n");
    assert_eq!(saved.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    terminal.press("q").await_restored();
}
