//! Signatures: known failures and known noise, read from TOML and matched against any text.

mod catalogue;
mod file;
mod hit;
mod literal;
mod prefilter;
mod query;
mod template;

pub use catalogue::Catalogue;
pub use file::{Category, Example, Signature};
pub use hit::{Hit, SavedHit};
pub use query::{Origin, Query};
pub use template::{fill, fill_command};
