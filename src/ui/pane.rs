//! What every screen is given, and what it may ask for.

use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
};
use regex::{Regex, RegexBuilder};

use super::{
    action::{Action, Context},
    clips::Clip,
    command::Choices,
    effect::{Effect, Task},
    keymap::Keymap,
    mark::Mark,
    status::Recording,
    theme::Theme,
};
use crate::{
    model::{Anchor, ContainerRef, Time},
    redact::Redaction,
    triage::{Finding, Subject, Triage},
};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub triage: &'a Triage,
    pub theme: &'a Theme,
    pub keymap: &'a Keymap,
    pub mark: Mark,
    /// Whatever is older is not to be shown.
    pub since: Option<Time>,
    pub can_attach: bool,
    pub choices: &'a Choices,
    pub redaction: Redaction,
    pub recording: Option<&'a Recording>,
}

impl View<'_> {
    /// Status has whole seconds, so the mark's own second counts.
    pub fn is_new(&self, time: Option<Time>) -> bool {
        self.since.is_none_or(|since| time.is_some_and(|time| time.timestamp() >= since.timestamp()))
    }
    pub fn band_if(&self, is_focused: bool) -> ratatui::style::Style {
        if is_focused { self.theme.band } else { ratatui::style::Style::new() }
    }

    /// The key for an action in a list, for use in a sentence.
    pub fn key(&self, action: Action) -> String {
        Context::ALL
            .iter()
            .find_map(|&context| self.keymap.key(context, action))
            .map_or_else(|| format!("<{}>", action.name()), |key| key.to_string())
    }
}

/// What the user is asked to type. Each has a history of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    Command,
    Filter,
    Search,
    Include,
    Exclude,
    FileName,
    Mark,
}

#[derive(Default)]
pub struct Outbox {
    pub effects: Vec<Effect>,
    pub open: Option<Box<dyn Pane>>,
    /// With the text to start from.
    pub ask: Option<(Question, String)>,
    pub notice: Option<String>,
}

impl Outbox {
    pub fn send(&mut self, errand: Task) {
        self.effects.push(Effect::Task(errand));
    }
}

pub trait Pane {
    fn context(&self) -> Context;

    /// The most useful first.
    fn hints(&self) -> Vec<Action>;

    /// Catches up with the state. It is called before every action and every frame.
    fn refresh(&mut self, view: View<'_>, out: &mut Outbox);

    /// Says whether the action meant anything here.
    fn act(&mut self, action: Action, view: View<'_>, out: &mut Outbox) -> bool;

    fn answer(&mut self, _question: Question, _text: &str, _view: View<'_>, _out: &mut Outbox) -> Result<(), String> {
        Ok(())
    }

    /// What logs, events, YAML and describe would be about.
    fn subject(&self, triage: &Triage) -> Option<Subject>;

    /// What a report, a note or a copied command would be about.
    fn finding<'a>(&'a self, _triage: &'a Triage) -> Option<&'a Finding> {
        None
    }

    /// The log line that a note would be about.
    fn line(&self) -> Option<Anchor> {
        None
    }

    /// What it has to copy, besides what its finding and its subject give.
    fn clips(&self, _view: View<'_>) -> Vec<Clip> {
        Vec::new()
    }

    /// How many rows below the selection the click is, if it is on one.
    fn click(&mut self, _at: Position) -> Option<isize> {
        None
    }

    /// The containers whose logs are on screen.
    fn watching(&self, _triage: &Triage) -> Vec<ContainerRef> {
        Vec::new()
    }

    fn is_full_screen(&self) -> bool {
        false
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>);
}

/// What the user typed, as an expression that ignores case unless it has a capital. Nothing typed is `None`.
pub fn pattern(text: &str) -> Result<Option<Regex>, String> {
    let built =
        (!text.is_empty()).then(|| RegexBuilder::new(text).case_insensitive(ignores_case(text)).build()).transpose();
    built.map_err(|error| {
        format!("not a regex: {}", error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}

pub fn ignores_case(pattern: &str) -> bool {
    !pattern
        .chars()
        .zip(std::iter::once(' ').chain(pattern.chars()))
        .any(|(character, before)| character.is_uppercase() && before != '\\')
}

/// A list's filter. A leading `!` inverts it.
#[derive(Default)]
pub struct Filter {
    pub text: String,
    regex: Option<Regex>,
}

impl Filter {
    pub fn parse(text: &str) -> Result<Self, String> {
        Ok(Self { text: text.to_owned(), regex: pattern(text.strip_prefix('!').unwrap_or(text))? })
    }

    pub fn admits(&self, fields: &[&str]) -> bool {
        self.regex
            .as_ref()
            .is_none_or(|regex| fields.iter().any(|field| regex.is_match(field)) != self.text.starts_with('!'))
    }

    /// Handles the keys that set and clear it.
    pub fn act(&mut self, action: Action, out: &mut Outbox) -> bool {
        match action {
            Action::Search => out.ask = Some((Question::Filter, String::new())),
            Action::Back if !self.text.is_empty() => *self = Self::default(),
            _ => return false,
        }
        true
    }

    /// For a title: `15`, or `3 / 15 · /text`.
    pub fn tally(&self, shown: usize, total: usize) -> String {
        let count = if shown == total { total.to_string() } else { format!("{shown} / {total}") };
        if self.text.is_empty() { count } else { format!("{count} · /{}", self.text) }
    }
}

/// A name to offer for a saved file, safe whatever the cluster calls things.
pub fn file_name(subject: &str, ending: &str, triage: &Triage) -> String {
    let words: Vec<_> = subject
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(10)
        .collect();
    format!("{}-{}.{ending}", words.join("-"), triage.now().format("%H%M%S"))
}
