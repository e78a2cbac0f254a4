//! Recordings, pairing, and what may never be in a file.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use rustix::process::Signal;
use tempfile::TempDir;

use crate::{
    api_server::{ApiServer, Reply, log, pod},
    support::{BINARY, Outcome, eventually, ktriage, pty::Terminal},
};

/// Made by `ktriage demo --record`. They are never replaced, since every release must open them.
const VERSION_1: &str = "tests/recordings/version-1.ktr";
const VERSION_2: &str = "tests/recordings/version-2.ktr";
const TOKEN: &str = "Zm9vYmFyLXNlY3JldC10b2tlbg";

fn leaking() -> ApiServer {
    ApiServer::start(vec![pod("web-0")], |request| {
        let lines = log(&[
            (0, "starting"),
            (1, &format!("panic: refused sha256~{TOKEN}")),
            (1, "goroutine 1 [running]:"),
            (1, "main.logIn()"),
        ]);
        request.is_log().then(|| if request.is_follow() { Reply::Open(lines) } else { Reply::Whole(lines) })
    })
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn a_recording_and_notes_of_version_1_still_open() {
    insta::assert_snapshot!(Outcome::of(&mut ktriage(&["scan", "-o", "json", VERSION_1])).stdout);
    assert!(Outcome::of(&mut ktriage(&["scan", "-o", "markdown", VERSION_1])).stdout.contains("A note\nof two lines."));
}

#[test]
fn a_recording_of_version_2_still_opens() {
    insta::assert_snapshot!(Outcome::of(&mut ktriage(&["scan", VERSION_2])).stdout);
}

#[test]
fn a_replay_opens_at_the_end_and_can_be_steered() {
    let mut terminal = Terminal::run(&ktriage(&[VERSION_1]), 120, 36);
    terminal.await_text(&["at the end", "Findings 6"]);
    terminal.press("}").await_text(&["paused", "Findings 1 ", "SafeToSkipApply"]);
    terminal.press("}").await_text(&["paused", "Findings 2 "]);
    terminal.press("{").await_text(&["paused", "Findings 1 "]);
    terminal.press(":seek start\r").await_text(&["paused", "Findings 0"]);
    terminal.press("]").await_text(&["paused", "transitionCSVState"]);
    terminal.press(">=").await_text(&["playing 2×"]);
    terminal.press(">>>>").await_text(&["at the end", "Findings 6"]);
    terminal.press("/multiclusterhub\ry").await_text(&["kind: Pod"]);
    terminal.press("o").await_text(&["it was not captured"]);
}

#[test]
fn keys_pressed_during_a_seek_count_from_where_it_ends() {
    let mut terminal = Terminal::run(&ktriage(&[VERSION_1]), 120, 36);
    terminal.await_text(&["at the end", "Findings 6"]);
    terminal.press("}}").await_text(&["paused", "Findings 2 "]);
    terminal.press(":seek start\r[]]").await_text(&["paused", "09:26:42Z"]);
    terminal.press(":seek end\r{{{{{{{{{{{{}").await_text(&["paused", "Findings 2 "]);
}

#[test]
fn two_people_follow_one_incident_and_exchange_notes() {
    let (server, folder) = (leaking(), TempDir::new().unwrap());
    let mut first = Terminal::run(
        server.ktriage(&["--record", "incident", "--share", "--author", "first"]).current_dir(&folder),
        120,
        36,
    );
    first.await_text(&["in logIn", "● rec"]);
    let mut second =
        Terminal::run(ktriage(&["incident", "--follow"]).env("USER", "second").current_dir(&folder), 120, 36);
    second.await_text(&["in logIn", "following"]);

    first.press("AIs this yours?\rIt began at noon.\x04");
    second.await_text(&["Note from first"]);
    second.press("4/first:\r").await_text(&["Note by first", "\n Is this yours?\n It began at noon."]);
    second.press("3kAYes, from here.\x04").await_text(&["» starting"]);
    first.press("4").await_text(&["second: Yes, from here."]);
    assert_eq!(["incident", "incident.notes"].map(|name| mode(&folder.path().join(name))), [0o640, 0o660]);

    first.signal(Signal::STOP);
    second.await_text(&["writer silent"]);
    first.signal(Signal::KILL);
    second.await_text(&["ends abruptly"]);
}

#[test]
fn a_token_in_a_crash_message_is_in_no_file_that_is_left() {
    let (server, folder) = (leaking(), TempDir::new().unwrap());
    let mut terminal = Terminal::run(server.ktriage(&[]).current_dir(&folder), 120, 36);
    terminal.await_text(&[TOKEN]);
    terminal.press(&format!("Ait is Bearer {TOKEN}\x04")).await_text(&["Noted"]);
    for (keys, done) in [
        (":record incident\r", "Recording."),
        ("R", "to incident-"),
        ("r", "to crash-"),
        ("\rS\x15page\r", "to page"),
        ("lS\x15log\r", "to log"),
    ] {
        terminal.press(keys).await_text(&[done]);
    }
    assert_eq!(terminal.press("\x03").await_exit(), 0);

    let paths: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(paths.len(), 6);
    for path in paths {
        let bytes = fs::read(&path).unwrap();
        let text = String::from_utf8(zstd::decode_all(&bytes[..]).unwrap_or(bytes)).unwrap();
        assert!(
            !text.contains(TOKEN) && text.contains("[REDACTED]") && mode(&path) == 0o600,
            "{}: {text}",
            path.display()
        );
    }
    for format in ["text", "json", "markdown"] {
        let shows = |arguments: &[&str]| {
            Outcome::of(server.ktriage(&["scan", "-o", format]).args(arguments).current_dir(&folder))
                .stdout
                .contains(TOKEN)
        };
        assert_eq!(
            [shows(&[]), shows(&["--no-redact"]), shows(&["incident", "--no-redact"])],
            [false, true, false],
            "{format}"
        );
    }
}

#[test]
fn a_note_with_no_recording_is_on_the_timeline_and_is_printed_at_the_end() {
    let server = leaking();
    let mut terminal = Terminal::run(&server.ktriage(&[]), 120, 36);
    terminal.await_text(&["in logIn"]);
    terminal.press(":author second\rAKeep this.\x044").await_text(&["second: Keep this."]);
    terminal.press("q").await_text(&["a note by second", "Keep this."]);
}

#[test]
fn a_disk_that_fills_up_stops_the_recording_and_nothing_else() {
    let folder = TempDir::new().unwrap();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "ulimit -f 1; exec \"$0\" demo --record incident", BINARY]).current_dir(&folder);
    Terminal::run(&shell, 120, 36).await_text(&["The recording has stopped: file too large", "SafeToSkipApply"]);
    let outcome = Outcome::of(ktriage(&["scan", "incident"]).current_dir(&folder));
    assert!(outcome.code == 3 && outcome.stdout.contains("the recording ends before it"), "{}", outcome.stdout);
}

#[test]
fn a_timed_scan_records_and_never_over_a_file_and_a_newer_version_is_refused() {
    let (server, folder) = (leaking(), TempDir::new().unwrap());
    let scan =
        |arguments: &[&str]| Outcome::of(server.ktriage(&["scan", "-o", "json"]).args(arguments).current_dir(&folder));
    let live = scan(&["--for", "1s", "--record", "incident"]).json();
    assert_eq!(scan(&["incident"]).json(), live);

    let path = folder.path().join("incident");
    let mut bytes = fs::read(&path).unwrap();
    let again = scan(&["--for", "1s", "--record", "incident"]);
    assert!(again.code == 2 && again.stderr.contains("never overwritten") && fs::read(&path).unwrap() == bytes);

    let piped = Outcome::of(ktriage(&["scan", "-"]).stdin(fs::File::open(&path).unwrap()));
    assert!(piped.code == 2 && piped.stderr.contains("it is a recording"), "{}", piped.stderr);
    fs::write(&path, &bytes[..bytes.len() - 5]).unwrap();
    assert_eq!(scan(&["incident"]).json()["gaps"][0]["what"], "whatever came after the recording");

    bytes[8 + "ktriage-recording ".len()] = b'7';
    fs::write(&path, bytes).unwrap();
    let newer = scan(&["incident"]);
    assert!(newer.code == 2 && newer.stderr.contains("format version 7"), "{}", newer.stderr);
}

#[test]
fn a_hang_up_closes_the_recording() {
    let folder = TempDir::new().unwrap();
    let terminal = Terminal::run(ktriage(&["demo", "--record", "incident"]).current_dir(&folder), 120, 36);
    terminal.await_text(&["● rec"]);
    terminal.signal(Signal::HUP);
    eventually(|| {
        let records = zstd::decode_all(&fs::read(folder.path().join("incident")).unwrap()[..]).unwrap_or_default();
        records.ends_with(b"{\"type\":\"end\"}\n").then_some(()).ok_or("it is still open".to_owned())
    });
}
