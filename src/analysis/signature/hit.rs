//! The result of a look-up: the signatures that matched, and what they captured.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    file::{Category, Signature},
    template::fill,
};
use crate::model::Name;

#[derive(Clone, Debug)]
pub struct Hit {
    pub(super) primary: Arc<Signature>,
    /// For a named bug, the general signature that matched too. Also the signature that it names in `after`.
    pub(super) others: Vec<Arc<Signature>>,
    pub(super) captures: Vec<(String, String)>,
}

/// A hit with its signatures named by their ids.
#[derive(Serialize, Deserialize)]
pub struct SavedHit {
    pub(super) signatures: Vec<Name>,
    pub(super) captures: Vec<(String, String)>,
}

impl Hit {
    pub fn save(&self) -> SavedHit {
        SavedHit { signatures: self.signatures().map(|own| own.id.clone()).collect(), captures: self.captures.clone() }
    }

    pub fn primary(&self) -> &Signature {
        &self.primary
    }

    pub fn is_noise(&self) -> bool {
        self.primary.category == Category::Noise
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

    /// The signature's id and the captures in its `key`. Finding ids are made from these.
    pub fn identity(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.primary.id)
            .chain(self.primary.key.iter().map(|name| self.capture(name).unwrap_or_default()))
    }

    /// Whether this includes the signature of `other`, with the same values for its key captures.
    pub fn covers(&self, other: &Self) -> bool {
        let agrees = |name: &String| other.capture(name).is_none_or(|value| self.capture(name) == Some(value));
        self.includes(&other.primary.id) && other.primary.key.iter().all(agrees)
    }

    pub fn title(&self) -> String {
        fill(&self.primary.title, |name| self.capture(name)).unwrap_or_else(|| self.primary.id.replace('-', " "))
    }

    /// The title with only the captures that both have alike.
    pub fn title_shared_with(&self, other: &Self) -> Option<String> {
        fill(&self.primary.title, |name| self.capture(name).filter(|value| other.capture(name) == Some(value)))
    }
}
