//! The dashboard in a real terminal.

use std::{os::unix::fs::PermissionsExt, process::Command};

use rustix::process::Signal;
use tempfile::TempDir;

use crate::support::{BINARY, Outcome, eventually, ktriage, pty::Terminal};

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
            Some(signal) => terminal.signal(signal),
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
    terminal.press("S\x15saved.log\r").await_text(&["Not saved: saved.log exists"]);
    let saved = folder.path().join("saved.log");
    assert_eq!(std::fs::read_to_string(&saved).unwrap(), "panic: from a pipe\n");
    assert_eq!(saved.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    terminal.press("q").await_restored();
}

/// The parameters of every sequence that sets a style.
fn styles(terminal: &Terminal) -> Vec<String> {
    let pattern = regex::Regex::new(r"\x1b\[([0-9;]*)m").unwrap();
    pattern.captures_iter(&terminal.output()).map(|found| found[1].to_owned()).collect()
}

#[test]
fn colours_and_characters_follow_the_terminal() {
    let open = |theme, variable, value| {
        let terminal =
            Terminal::run(ktriage(&["src/source/demo/logs/olm.log", "--theme", theme]).env(variable, value), 80, 24);
        terminal.await_text(&["transitionCSVState", "? help"]);
        terminal
    };
    let plain = styles(&open("dark", "NO_COLOR", "1"));
    assert!(
        plain.iter().flat_map(|style| style.split(';')).all(|code| code.len() < 2)
            && plain.contains(&"0;1;7".to_owned()),
        "{plain:?}"
    );
    for (theme, variable, value, form) in [
        ("dark", "COLORTERM", "truecolor", "38;2;"),
        ("dark", "TERM", "tmux-256color", "38;5;"),
        ("dark", "TERM", "xterm", ""),
        ("default", "COLORTERM", "truecolor", ""),
    ] {
        let all = styles(&open(theme, variable, value)).concat();
        assert!(["38;2;", "38;5;"].iter().all(|other| all.contains(other) == (*other == form)), "{theme} {value}");
    }
    assert!(open("default", "LC_ALL", "C").output().is_ascii());
}

#[test]
fn the_theme_switches_the_window_resizes_and_a_copy_is_redacted() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("log"), "panic: sha256~abc\n").unwrap();
    let mut terminal = Terminal::run(ktriage(&["log"]).current_dir(&folder), 80, 24);
    terminal.await_text(&["sha256~abc"]);
    assert!(!terminal.output().contains("\x1b[?1000h"), "the mouse is off unless it is asked for");
    terminal.press(":theme li\t\r").await_text(&["theme = \"light\""]);
    assert!(terminal.output().contains("48;5;"));
    terminal.resize(40, 10);
    terminal.await_text(&["needs 50x12"]);
    terminal.resize(100, 30);
    terminal.press("3c\r").await_text(&["Sent the line"]);
    assert!(terminal.output().contains("\x1b]52;c;cGFuaWM6IHNoYTI1Nn5bUkVEQUNURURd\x07"));
}

#[test]
fn a_flood_builds_no_backlog_on_a_slow_link() {
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", "while :; do head -c 3000 /dev/urandom | base64 -w 100; sleep 0.05; done | \"$0\" -", BINARY])
        .env("PATH", "/usr/bin:/bin");
    let mut terminal = Terminal::behind_link(&shell, 120, 36, 8000);
    terminal.press("3").await_text(&["following"]);
    eventually(|| (terminal.output().len() > 20_000).then_some(()).ok_or("it stalled".to_owned()));
    let before = terminal.output().len();
    terminal.press("?").await_text(&["Everywhere"]);
    // With ten frames a second, far more would have gone out while the key's frame waited its turn.
    assert!(terminal.output().len() - before < 16_000);
}

#[test]
fn the_manuals_keys_are_the_real_ones_and_a_plugin_knows_its_name() {
    assert_eq!(
        Outcome::of(&mut ktriage(&["keys"])).stdout,
        std::fs::read_to_string("docs/keys.md").unwrap(),
        "run: cargo run -- keys > docs/keys.md"
    );
    assert!(Outcome::of(&mut ktriage(&["man"])).stdout.contains("until\\-upgraded"));
    let folder = TempDir::new().unwrap();
    std::os::unix::fs::symlink(BINARY, folder.path().join("oc-triage")).unwrap();
    assert!(
        Outcome::of(Command::new(folder.path().join("oc-triage")).args(["scan", "--help"]))
            .stdout
            .contains("Usage: oc triage scan")
    );
}
