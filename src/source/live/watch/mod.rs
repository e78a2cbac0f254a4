//! A cluster's objects: which to watch, the watches themselves, and what they have seen.

mod collection;
mod discovery;
mod drains;
mod extents;
mod inventory;
mod kinds;
mod list_watch;
mod lookups;
mod replan;
mod running;
mod scope;
mod served;
mod spec_history;
mod survey;
mod target;

pub use collection::{Collection, DecodedObject, PROJECT, Payload};
pub use discovery::discover;
pub use drains::Drains;
pub use extents::Extents;
pub use inventory::Inventory;
pub use kinds::KindPlanner;
pub use list_watch::{Form, ListWatch, WatchEvent};
pub use lookups::Lookups;
pub use replan::Replan;
pub use running::{FAILURES_TO_GIVE_UP, RunningWatches};
pub use scope::{ScopePlan, ScopePlanner};
pub use served::get;
pub use spec_history::{Sighting, SpecHistory};
pub use survey::{SurveyEvent, survey};
pub use target::WatchTarget;
