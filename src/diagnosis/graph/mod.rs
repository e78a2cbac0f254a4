//! What one object depends on, and what depends on it.

mod declared;
mod search;
mod state;
mod tie;

pub use search::{Neighbour, Neighbourhood, Side, neighbourhood};
pub use state::{ObjectState, Soundness};
