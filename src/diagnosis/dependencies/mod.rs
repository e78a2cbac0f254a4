//! The ways to find what a symptom depends on: by a declared reference, by a name in a message, or by a role.
//! Each is one file. None decides whether that object is at fault.

mod calls;
mod controllers;
mod missing;
mod names;
mod operators;
mod references;
mod roles;
mod signature;
mod volumes;

pub use controllers::{drivers, finalizing};
pub use missing::missing_object;

use super::context::{Clue, SymptomContext};

type FindDependencies = fn(&SymptomContext<'_>) -> Vec<Clue>;

/// Between dependencies that are equally certain, the earlier one wins.
const FINDERS: &[FindDependencies] = &[
    signature::find,
    names::find,
    calls::find,
    volumes::find,
    missing::find,
    references::find,
    operators::find,
    roles::find,
];

pub fn all(symptom: &SymptomContext<'_>) -> Vec<Clue> {
    FINDERS.iter().flat_map(|find| find(symptom)).collect()
}
