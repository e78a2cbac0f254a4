//! Starts ktriage and its peers, and times what they show.

use std::{
    path::Path,
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

use chrono::{DateTime, TimeDelta, Utc};

use crate::{
    admin::Lab,
    support::{ktriage, pty::Terminal, usage::Usage},
};

pub const RUNS: usize = 3;

pub fn peer(lab: &Lab, name: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(Path::new(&std::env::var_os("LAB_TOOLS").unwrap()).join("bin").join(name));
    command.args(arguments).env("KUBECONFIG", lab.folder.join("sre.kubeconfig")).env("HOME", lab.folder.join("home"));
    command.env("TERM", "xterm-256color").env("LANG", "C.UTF-8").env("USER", "sre");
    command
}

pub fn k9s(lab: &Lab) -> Command {
    peer(lab, "k9s", &["-A", "-c", "pods", "--readonly", "--splashless"])
}

pub fn sofka(lab: &Lab) -> Command {
    let folder = lab.folder.join("home/.config/sofka");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("config.toml"), "update_check = false").unwrap();
    peer(lab, "sofka", &["-A", "--readonly"])
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

/// Opens it at 120x36, and says how long it took to show these.
pub fn open(command: &Command, texts: &[&str]) -> (Terminal, f64) {
    let terminal = Terminal::run(command, 120, 36);
    let took = seconds(|| {
        drop(terminal.await_screen(|screen| texts.iter().all(|text| screen.replace(',', "").contains(text))));
    });
    (terminal, took)
}

/// Over the next 30 s.
pub fn percent_of_a_core(terminal: &Terminal) -> f64 {
    let cpu_seconds = || Usage::of(terminal.pid()).unwrap().cpu_seconds;
    let before = cpu_seconds();
    sleep(Duration::from_secs(30));
    (cpu_seconds() - before) / 30.0 * 100.0
}

pub fn peak_mib(terminal: &Terminal) -> f64 {
    Usage::of(terminal.pid()).unwrap().peak_mib
}

/// Each step is a key, and a text that shows once it has had its effect.
pub fn key_to_frame(terminal: &mut Terminal, name: &str, steps: &[(&str, &str)]) {
    let mut times = Vec::new();
    for (key, text) in steps.iter().cycle().take(400) {
        sleep(Duration::from_millis(30));
        times.push(1000.0 * seconds(|| drop(terminal.press(key).await_text(&[text]))));
    }
    times.sort_by(f64::total_cmp);
    println!("key to frame {name}: median {:.1} ms, 99th percentile {:.1} ms", times[199], times[395]);
}

/// Opens a recording, and goes back from its end a few seconds at a time.
pub fn open_and_seek(path: &Path) {
    let (mut terminal, opened) = open(ktriage(&[]).arg(path), &["at the end", "critical"]);
    let end: DateTime<Utc> = path.metadata().unwrap().modified().unwrap().into();
    let seeks = [2, 4, 6, 8, 10].map(|back| {
        let time = (end - TimeDelta::seconds(back)).format("%H:%M:%S").to_string();
        terminal.press(":seek start\r").await_text(&["paused", " ●─"]);
        seconds(|| drop(terminal.press(&format!(":seek {time}\r")).await_text(&["paused", "━●", "critical"])))
    });
    let megabytes = path.metadata().unwrap().len() / 1_000_000;
    println!("{megabytes} MB: open in {opened:.2} s, seeks in {seeks:.2?} s, peak {:.0} MiB", peak_mib(&terminal));
}
