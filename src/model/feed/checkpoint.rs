//! The state of a session at one moment, from which a replay can go on without reading what came before.

use super::observation::Observation;

/// The end of each log belongs between its two parts.
pub struct Checkpoint {
    /// It is of use only to a session that has the same.
    pub settings: u64,
    pub before_lines: Vec<Observation>,
    pub after_lines: Vec<Observation>,
}
