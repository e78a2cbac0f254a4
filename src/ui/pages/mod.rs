//! Pages of text that scroll and can be searched. Each kind of content has a file of its own.

mod baseline;
mod brief;
mod content;
mod coverage;
mod describe;
mod diff;
mod finding;
mod help;
mod object;
mod page;
mod stack;
mod why;
mod yaml;

pub use baseline::BaselinePage;
pub use brief::BriefPage;
pub use content::{Content, PageWriter};
pub use coverage::CoveragePage;
pub use diff::DiffPage;
pub use finding::FindingPage;
pub use help::{HelpPage, key_reference};
pub use object::ObjectPage;
pub use page::Page;
pub use why::WhyPage;
