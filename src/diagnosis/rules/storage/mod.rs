//! Rules about claims and volumes.

pub mod claim;
pub mod volume;
