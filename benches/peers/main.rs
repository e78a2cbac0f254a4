//! ktriage beside k9s, sofka and stern, in one run on the test cluster. Start it with `tests/lab/run bench`.
#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints, and fails by panicking")]

#[path = "../../tests/lab/admin.rs"]
mod admin;
mod faults;
mod fleet;
mod floods;
mod programs;
#[path = "../../tests/lab/scenes.rs"]
mod scenes;
#[path = "../../tests/support/mod.rs"]
mod support;

use admin::Lab;

fn main() {
    let lab = Lab::connect();
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts = [
        ("start", faults::start as fn(&Lab)),
        ("crash", faults::crash),
        ("outage", faults::outage),
        ("terminal", floods::terminal),
        ("flood", floods::flood),
        ("replay", floods::replay),
        ("fleet", fleet::fleet),
        ("failing", fleet::failing),
        ("soak", floods::soak),
    ];
    // The soak takes 20 minutes, so it runs only when it is named.
    for (name, part) in
        parts.iter().filter(|(name, _)| chosen.iter().any(|word| word == name) || chosen.is_empty() && *name != "soak")
    {
        println!("== {name}");
        part(&lab);
    }
}
