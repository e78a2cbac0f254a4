//! Pages of text that scroll and can be searched. Each kind of content has a file of its own.

mod coverage;
mod describe;
mod finding;
mod help;
mod object;
mod page;
mod patterns;
mod stack;
mod yaml;

pub use coverage::CoveragePage;
pub use finding::FindingPage;
pub use help::{HelpPage, key_reference};
pub use object::ObjectPage;
pub use page::Page;
use page::{Content, Writer};
pub use patterns::PatternsPage;
