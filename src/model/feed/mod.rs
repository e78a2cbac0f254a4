//! What a source reports, and what can be asked of it.

mod coverage;
mod gap;
mod observation;
mod playback;
mod request;

pub use coverage::*;
pub use gap::*;
pub use observation::*;
pub use playback::*;
pub use request::*;
