//! What is kept on disk to be read later: the entries of archives, log lines and whole objects.

mod file;
mod log_pages;
mod manifests;
mod spool;

pub use file::{FileLocation, StoredFile};
pub use log_pages::LogPages;
pub use manifests::{HeldKind, ManifestStore};
pub use spool::{Slot, Spool};
