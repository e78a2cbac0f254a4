//! What a source reports, and what can be asked of it.

mod checkpoint;
mod coverage;
mod gap;
mod lead;
mod observation;
mod playback;
mod request;
mod search;
mod spoke;
mod table;

pub use checkpoint::*;
pub use coverage::*;
pub use gap::*;
pub use lead::*;
pub use observation::*;
pub use playback::*;
pub use request::*;
pub use search::*;
pub use spoke::*;
pub use table::*;
