//! Logs that do not fit in memory are read one part at a time.

use super::lines::Lines;
use crate::model::object::StreamRef;

/// Asks for the part next to one that is on screen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogPageRequest {
    /// The streams are merged by time before they are cut into parts.
    pub streams: Vec<StreamRef>,
    /// With none, the search starts at the first part, or the last if it goes backwards.
    pub from: Option<usize>,
    pub is_forwards: bool,
    /// Parts with no match of this regex are passed over.
    pub pattern: Option<String>,
    /// On reaching one end, the search continues from the other.
    pub wraps_around: bool,
}

#[derive(Clone, Debug)]
pub struct LogPage<T = Lines> {
    pub part: usize,
    pub parts: usize,
    pub streams: Vec<(StreamRef, T)>,
}

/// `None` if there is no such part, and an error if the log could not be stored for paging.
pub type LogPageResult<T = Lines> = Result<Option<LogPage<T>>, String>;
