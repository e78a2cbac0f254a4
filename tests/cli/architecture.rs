//! Keeps each module ignorant of what docs/architecture.md says that it does not know.

use std::path::{Path, PathBuf};

const OUTSIDE_WORLD: [&str; 11] = [
    "tokio",
    "kube::",
    "std::net",
    "std::fs",
    "std::env",
    "std::thread",
    "std::process",
    "::now()",
    "Instant",
    "SystemTime",
    "println!",
];
const TERMINAL: [&str; 2] = ["ratatui", "crossterm"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.file_stem().unwrap() != "tests");
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

fn mentions(module: &str, forbidden: &[&str]) -> Vec<String> {
    let files = sources(&Path::new("src").join(module));
    assert!(!files.is_empty());
    let mut found = Vec::new();
    for path in files {
        let text = std::fs::read_to_string(&path).unwrap();
        let code: String = text
            .split("#[cfg(test)]\nmod tests {")
            .take(1)
            .flat_map(str::lines)
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        // A name in quotes is data, such as the start of a frame.
        let code = code.replace("\"tokio::\"", "");
        found.extend(
            forbidden.iter().filter(|word| code.contains(**word)).map(|word| format!("{}: {word}", path.display())),
        );
    }
    found
}

#[test]
fn the_core_knows_no_terminal_network_or_clock() {
    for module in ["model", "analysis", "triage", "redact"] {
        assert_eq!(
            mentions(
                module,
                &[&OUTSIDE_WORLD[..], &TERMINAL, &[" source::", "{source::", "::source::", " ui::", "::ui::", "cli::"]]
                    .concat()
            ),
            [""; 0]
        );
    }
}

#[test]
fn views_do_no_io_and_sources_know_no_rules() {
    assert_eq!(mentions("ui", &OUTSIDE_WORLD), [""; 0]);
    assert_eq!(mentions("report", &["source::", "recording::"]), [""; 0]);
    for module in ["source", "recording"] {
        assert_eq!(mentions(module, &[&TERMINAL[..], &["triage::", "analysis::"]].concat()), [""; 0]);
    }
}

#[test]
fn the_check_sees_what_it_looks_for() {
    assert!(!mentions("cli", &TERMINAL).is_empty() && !mentions("source", &OUTSIDE_WORLD).is_empty());
}
