//! A search through whole logs.

use std::sync::Arc;

use super::gap::Gap;
use crate::{
    model::{Name, Pod, StreamRef},
    time::Time,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SearchQuery {
    /// A valid regular expression, with any flags inside it.
    pub pattern: String,
    pub is_inverted: bool,
    /// Lines of context.
    pub before: usize,
    pub after: usize,
    pub since: Option<Time>,
    pub is_redacted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SearchRequest {
    pub query: SearchQuery,
    /// Those to search on a live cluster. Files and recordings are searched whole.
    pub pods: Vec<Arc<Pod>>,
}

#[derive(Clone, Debug)]
pub enum SearchEvent {
    Found(StreamRef, Vec<FoundLine>),
    Unread(Gap),
    /// Why the files that a kubelet has rotated cannot be read. It is not known whether there are any.
    NoRotatedLogs(String),
    /// The search of this cluster is over when all of its logs are done.
    Progress {
        cluster: Name,
        done: usize,
        total: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoundLine {
    /// Counts from 1 among the lines of its run that were read.
    pub number: u64,
    pub time: Option<Time>,
    pub text: String,
    /// Otherwise it is context.
    pub is_match: bool,
}
