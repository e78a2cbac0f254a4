//! Compares the findings with those of an earlier scan.

mod compare;
mod earlier;
mod pairing;
mod sight;

pub use compare::{Compared, Comparison};
pub use earlier::Baseline;
pub use sight::Sight;
