//! Signatures: known failures and known noise, read from TOML and matched against any text.

mod catalogue;
mod check;
mod file;
mod literal;
mod screen;
mod template;

use std::sync::Arc;

pub use catalogue::Catalogue;
pub use check::check;
pub use file::{Category, Signature};
pub use template::{fill, fill_command};

use super::crash::Crash;
use crate::model::Name;

/// Whose text it is, as far as is known.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub container: Option<Name>,
    pub image: Option<Name>,
}

/// A log line, crash, event or condition to look up.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub text: &'a str,
    pub origin: &'a Origin,
    /// Matches that came before it in the same log.
    pub earlier: &'a [Hit],
    pub crash: Option<&'a Crash>,
    /// Of an event, a condition or a container's state.
    pub reason: Option<&'a str>,
    /// As `Type=Status`.
    pub condition: Option<&'a str>,
}

impl<'a> Query<'a> {
    pub fn text(text: &'a str) -> Self {
        static UNKNOWN: Origin = Origin { container: None, image: None };
        Self { text, origin: &UNKNOWN, earlier: &[], crash: None, reason: None, condition: None }
    }
}

#[derive(Clone, Debug)]
pub struct Hit {
    primary: Arc<Signature>,
    /// The general signature under a named bug, and whatever it had to come after.
    others: Vec<Arc<Signature>>,
    captures: Vec<(String, String)>,
}

impl Hit {
    pub fn primary(&self) -> &Signature {
        &self.primary
    }

    /// The most specific first.
    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        std::iter::once(&self.primary).chain(&self.others).map(|signature| &**signature)
    }

    pub fn includes(&self, id: &str) -> bool {
        self.signatures().any(|signature| &*signature.id == id)
    }

    pub fn capture(&self, name: &str) -> Option<&str> {
        self.captures.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// The signature and the captures that it names: what tells this cause from another.
    pub fn identity(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.primary.id)
            .chain(self.primary.key.iter().map(|name| self.capture(name).unwrap_or_default()))
    }

    /// Whether `other` says nothing that this one does not.
    pub fn covers(&self, other: &Self) -> bool {
        let agrees = |name: &String| other.capture(name).is_none_or(|value| self.capture(name) == Some(value));
        self.includes(&other.primary.id) && other.primary.key.iter().all(agrees)
    }

    pub fn title(&self) -> String {
        fill(&self.primary.title, |name| self.capture(name)).unwrap_or_else(|| self.primary.id.replace('-', " "))
    }
}
