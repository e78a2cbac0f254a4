//! The commands that are typed after a colon.

use std::collections::BTreeSet;

use super::{Action, keymap::Keymap};
use crate::{
    diagnosis::extend_unique,
    model::{ApiResource, Kind},
    session::Session,
    store::Store,
    ui::effect::{Connect, SaveTask, Task},
};

pub enum Command {
    Action(Action),
    Task(Task),
    Baseline,
    /// A kind as it was typed, and a namespace, `all` or nothing.
    Browse {
        kind: String,
        place: String,
    },
    Search(String),
    Mark(String),
    Seek(String),
}

/// Completions that come from the configuration, not from the cluster.
#[derive(Default)]
pub struct Choices {
    pub contexts: Vec<String>,
    pub themes: Vec<String>,
    pub scopes: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct CommandSpec {
    /// Help shows the first.
    pub names: &'static [&'static str],
    pub argument: &'static str,
    pub description: &'static str,
    meaning: Meaning,
}

#[derive(Clone, Copy)]
enum Meaning {
    Action(Action),
    FromArgument(fn(String) -> Command),
}

const fn define(
    names: &'static [&'static str],
    argument: &'static str,
    description: &'static str,
    make: fn(String) -> Command,
) -> CommandSpec {
    CommandSpec { names, argument, description, meaning: Meaning::FromArgument(make) }
}

/// A command that does the same as a key.
const fn alias(names: &'static [&'static str], description: &'static str, action: Action) -> CommandSpec {
    CommandSpec { names, argument: "", description, meaning: Meaning::Action(action) }
}

fn connect(connect: Connect) -> Command {
    Command::Task(Task::Connect(connect))
}

fn save(task: SaveTask) -> Command {
    Command::Task(Task::SaveTask(task))
}

#[rustfmt::skip]
const BEFORE_TABS: &[CommandSpec] = &[
    define(&["ns", "namespace"], "A,B", "Read these namespaces or globs, or all; with none, the usual ones",
        |names| connect(Connect::Namespaces(names))),
    define(&["ctx", "context"], "A,B", "Read these contexts; with none, list them",
        |names| connect(Connect::Contexts(names))),
    define(&["scope"], "NAME", "Read a scope that is named in config.toml", |name| connect(Connect::Scope(name))),
];

#[rustfmt::skip]
const AFTER_TABS: &[CommandSpec] = &[
    alias(&["coverage", "gaps"], "What is being read, and what is not", Action::Coverage),
    alias(&["related"], "What the selection depends on, and what depends on it", Action::Related),
    alias(&["why"], "Why the selection fails, or what was ruled out", Action::Why),
    alias(&["history"], "The selection's revisions and the changes that were seen", Action::History),
    alias(&["top", "usage"], "CPU and memory of nodes and containers", Action::Usage),
    define(&["search", "grep"], "REGEX", "Search the whole of every log in scope", Command::Search),
    alias(&["brief"], "The causes in brief, to copy into a chat", Action::Brief),
    define(&["baseline"], "", "What is new, worse and fixed since the scan that --baseline names", |_| Command::Baseline),
    define(&["mark"], "TIME", "Show only what is new since now, 10m, 14:05 or upgrade", Command::Mark),
    alias(&["report"], "Write a report of the whole incident", Action::Report),
    define(&["record"], "FILE", "Start a recording", |path| save(SaveTask::Record(path))),
    define(&["stop"], "", "Close the recording", |_| save(SaveTask::StopRecording)),
    define(&["seek"], "TIME", "In a replay, go to start, end, 14:05, or 10m before the end", Command::Seek),
    define(&["author"], "NAME", "Sign the next notes with this name", |name| save(SaveTask::Author(name))),
    define(&["theme"], "NAME", "Switch the theme; with none, list them", |name| Command::Task(Task::SwitchTheme(name))),
    define(&["mouse"], "", "Use the wheel and clicks, or stop that", |_| Command::Task(Task::ToggleMouse)),
    define(&["bell"], "", "Ring for a new critical finding, or stop that", |_| Command::Task(Task::ToggleBell)),
    alias(&["help"], "The keys and commands", Action::Help),
    alias(&["quit", "q", "q!"], "Quit", Action::Quit),
];

/// Every command, in the order of help.
pub fn all(keymap: &Keymap) -> impl Iterator<Item = CommandSpec> {
    let tabs = keymap.tabs().iter().enumerate();
    let tabs = tabs.map(|(position, tab)| alias(tab.commands, tab.command_help, Action::Tab(position, tab)));
    BEFORE_TABS.iter().copied().chain(tabs).chain(AFTER_TABS.iter().copied())
}

/// Help lists it with the commands.
pub const BROWSE: (&str, &str) =
    ("KIND NAMESPACE", "List any kind, such as svc, nodes or mch: in the scope, or in a namespace or all");

/// A word that is no command is taken for a kind. So are `pods` and `events`, if a namespace follows.
pub fn parse(text: &str, keymap: &Keymap, store: &Store) -> Command {
    let (name, argument) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let argument = argument.trim().to_owned();
    match all(keymap).find(|spec| spec.names.contains(&name)).map(|spec| spec.meaning) {
        Some(Meaning::FromArgument(make)) => make(argument),
        Some(Meaning::Action(action)) if argument.is_empty() || store.kind_spelled(name).is_none() => {
            Command::Action(action)
        }
        _ => Command::Browse { kind: name.to_owned(), place: argument },
    }
}

fn split_last_word(text: &str) -> (&str, &str) {
    text.split_at(text.rfind([' ', ',']).map_or(0, |at| at + 1))
}

/// What the last word could become.
pub fn candidates(text: &str, keymap: &Keymap, choices: &Choices, session: &Session) -> Vec<String> {
    let (before, word) = split_last_word(text);
    let words = |words: &[&str]| words.iter().map(ToString::to_string).collect();
    let store = session.store();
    // The last word is not part of `before`, so something stands in for it.
    let mut candidates: Vec<String> = match parse(&format!("{before}-"), keymap, store) {
        _ if before.is_empty() => first_words(word, keymap, store),
        Command::Task(Task::Connect(Connect::Namespaces(_))) | Command::Browse { .. } => {
            let in_scope = store.coverage().clusters().flat_map(|(scope, _)| scope.namespaces.iter().flatten());
            let known = store.clusters().flat_map(|cluster| cluster.resources.all(&Kind::NAMESPACE));
            let names = in_scope.chain(known.map(|own| &own.id.name)).chain(store.pods().map(|pod| &pod.id.namespace));
            words(&Vec::from_iter(names.map(|name| &**name).chain(["all"]).collect::<BTreeSet<_>>()))
        }
        Command::Task(Task::Connect(Connect::Contexts(_))) => choices.contexts.clone(),
        Command::Task(Task::Connect(Connect::Scope(_))) => choices.scopes.clone(),
        Command::Task(Task::SwitchTheme(_)) => choices.themes.clone(),
        Command::Mark(_) => words(&["now", "upgrade"]),
        Command::Seek(_) => words(&["start", "end"]),
        _ => Vec::new(),
    };
    candidates.retain(|candidate| candidate.starts_with(word));
    candidates
}

/// The commands, and once something is typed the kinds: the plural of each, or else a short name that fits.
fn first_words(word: &str, keymap: &Keymap, store: &Store) -> Vec<String> {
    let mut words: Vec<_> = all(keymap).map(|spec| spec.names[0].to_owned()).collect();
    if !word.is_empty() {
        let fitting =
            |api: ApiResource| [api.plural].into_iter().chain(api.short_names).find(|own| own.starts_with(word));
        extend_unique(&mut words, store.kinds().filter_map(fitting).collect::<BTreeSet<_>>());
    }
    words
}

/// Extends the last word as far as its candidates agree. A command that takes an argument gets a space after it.
pub fn complete(text: &str, candidates: &[String], keymap: &Keymap) -> String {
    let (before, word) = split_last_word(text);
    let completed = candidates.iter().map(String::as_str).reduce(common_prefix).unwrap_or(word);
    let takes_argument =
        before.is_empty() && all(keymap).any(|spec| candidates == [spec.names[0]] && !spec.argument.is_empty());
    format!("{before}{completed}{}", if takes_argument { " " } else { "" })
}

fn common_prefix<'a>(first: &'a str, second: &'a str) -> &'a str {
    let shared = first.chars().zip(second.chars()).take_while(|(a, b)| a == b);
    &first[..shared.map(|(character, _)| character.len_utf8()).sum()]
}

#[cfg(test)]
mod tests {
    use crate::ui::tests::harness::Screen;

    #[test]
    fn commands_and_their_arguments_complete() {
        let last = |keys: &str| {
            Screen::demo(80, 24).press(keys).lines().last().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
        };
        assert_eq!(last(":re"), ":re related report record replicasets resourcequotas");
        assert_eq!(last(":th\t"), ":theme dark default");
        assert_eq!(last(":ns all,multi\t"), ":ns all,multicluster-engine multicluster-engine");
    }
}
