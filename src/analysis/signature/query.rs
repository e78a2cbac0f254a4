//! What is looked up in the catalogue.

use super::hit::Hit;
use crate::{analysis::crash::Crash, model::Name};

/// The container that the text came from, if that is known.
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
