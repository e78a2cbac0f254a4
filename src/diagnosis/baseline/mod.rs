//! Compares the findings with those of an earlier scan.

mod compare;
mod earlier;
mod matcher;
mod pairing;
mod sight;

pub use compare::Comparison;
pub use earlier::Baseline;
pub use matcher::Compared;
pub use sight::Sight;
