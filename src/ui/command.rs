//! The commands that are typed after a colon.

use std::collections::BTreeSet;

use super::{
    action::Action,
    effect::{Connect, SaveTask, Task},
    pane::View,
};

pub enum Command {
    Act(Action),
    Do(Task),
    Mark(String),
    Seek(String),
}

/// Names that the dashboard cannot learn by looking, for completion.
#[derive(Default)]
pub struct Choices {
    pub contexts: Vec<String>,
    pub themes: Vec<String>,
    pub scopes: Vec<String>,
}

pub struct Definition {
    /// The first is the one that help shows.
    pub names: &'static [&'static str],
    pub argument: &'static str,
    pub description: &'static str,
    make: fn(String) -> Command,
}

const fn define(
    names: &'static [&'static str],
    argument: &'static str,
    description: &'static str,
    make: fn(String) -> Command,
) -> Definition {
    Definition { names, argument, description, make }
}

fn connect(connect: Connect) -> Command {
    Command::Do(Task::Connect(connect))
}

fn keep(keep: SaveTask) -> Command {
    Command::Do(Task::SaveTask(keep))
}

#[rustfmt::skip]
pub static COMMANDS: &[Definition] = &[
    define(&["ns", "namespace"], "A,B", "Read these namespaces or globs, or all; with none, the usual ones",
        |names| connect(Connect::Namespaces(names))),
    define(&["ctx", "context"], "A,B", "Read these contexts; with none, list them",
        |names| connect(Connect::Contexts(names))),
    define(&["scope"], "NAME", "Read a scope that is named in config.toml", |name| connect(Connect::Scope(name))),
    define(&["triage", "findings"], "", "Go to the findings", |_| Command::Act(Action::TabTriage)),
    define(&["pods", "pod", "po"], "", "Go to the pods", |_| Command::Act(Action::TabPods)),
    define(&["logs"], "", "Go to the logs", |_| Command::Act(Action::TabLogs)),
    define(&["events", "ev"], "", "Go to the events", |_| Command::Act(Action::TabEvents)),
    define(&["upgrade"], "", "Go to the upgrade", |_| Command::Act(Action::TabUpgrade)),
    define(&["fleet", "clusters"], "", "Go to the fleet", |_| Command::Act(Action::TabFleet)),
    define(&["coverage", "gaps"], "", "What is being read, and what is not", |_| Command::Act(Action::Coverage)),
    define(&["mark"], "TIME", "Show only what is new since now, 10m, 14:05 or upgrade", Command::Mark),
    define(&["report"], "", "Write a report of the whole incident", |_| Command::Act(Action::Report)),
    define(&["record"], "FILE", "Start a recording", |path| keep(SaveTask::Record(path))),
    define(&["stop"], "", "Close the recording", |_| keep(SaveTask::StopRecording)),
    define(&["seek"], "TIME", "In a replay, go to start, end, 14:05, or 10m before the end", Command::Seek),
    define(&["author"], "NAME", "Sign the next notes with this name", |name| keep(SaveTask::Author(name))),
    define(&["theme"], "NAME", "Switch the theme; with none, list them", |name| Command::Do(Task::SwitchTheme(name))),
    define(&["mouse"], "", "Use the wheel and clicks, or stop that", |_| Command::Do(Task::ToggleMouse)),
    define(&["bell"], "", "Ring for a new critical finding, or stop that", |_| Command::Do(Task::ToggleBell)),
    define(&["help"], "", "The keys and commands", |_| Command::Act(Action::Help)),
    define(&["quit", "q", "q!"], "", "Quit", |_| Command::Act(Action::Quit)),
];

pub fn parse(text: &str) -> Result<Command, String> {
    let (name, argument) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let definition = COMMANDS.iter().find(|definition| definition.names.contains(&name));
    Ok((definition.ok_or("no such command; tab completes")?.make)(argument.trim().to_owned()))
}

fn split(text: &str) -> (&str, &str) {
    text.split_at(text.rfind([' ', ',']).map_or(0, |at| at + 1))
}

/// What the last word could become.
pub fn candidates(text: &str, view: View<'_>) -> Vec<String> {
    let (before, word) = split(text);
    let words = |words: &[&str]| words.iter().map(ToString::to_string).collect();
    let mut all: Vec<String> = match parse(before) {
        Ok(Command::Do(Task::Connect(Connect::Namespaces(_)))) => {
            let namespaces: BTreeSet<_> = view.triage.pods().map(|pod| &*pod.id.namespace).chain(["all"]).collect();
            words(&Vec::from_iter(namespaces))
        }
        Ok(Command::Do(Task::Connect(Connect::Contexts(_)))) => view.choices.contexts.clone(),
        Ok(Command::Do(Task::Connect(Connect::Scope(_)))) => view.choices.scopes.clone(),
        Ok(Command::Do(Task::SwitchTheme(_))) => view.choices.themes.clone(),
        Ok(Command::Mark(_)) => words(&["now", "upgrade"]),
        Ok(Command::Seek(_)) => words(&["start", "end"]),
        _ if before.is_empty() => COMMANDS.iter().map(|definition| definition.names[0].to_owned()).collect(),
        _ => Vec::new(),
    };
    all.retain(|candidate| candidate.starts_with(word));
    all
}

/// Extends the last word as far as all of its candidates agree, and past a command that takes an argument.
pub fn complete(text: &str, candidates: &[String]) -> String {
    let (before, word) = split(text);
    let shared = candidates.iter().map(String::as_str).reduce(|shared, next| {
        &shared[..shared
            .chars()
            .zip(next.chars())
            .take_while(|(a, b)| a == b)
            .map(|(character, _)| character.len_utf8())
            .sum()]
    });
    let goes_on = before.is_empty()
        && COMMANDS.iter().any(|definition| candidates == [definition.names[0]] && !definition.argument.is_empty());
    format!("{before}{}{}", shared.unwrap_or(word), if goes_on { " " } else { "" })
}
