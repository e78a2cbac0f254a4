//! The orders that pods can be sorted in.

use std::cmp::Reverse;

use super::row::PodRow;
use crate::diagnosis::Severity;

#[derive(Clone, Copy, Default)]
pub enum Order {
    #[default]
    Worst,
    Name,
    Namespace,
    Status,
    Restarts,
    Age,
    Node,
}

impl Order {
    pub fn next(self) -> Self {
        match self {
            Self::Worst => Self::Name,
            Self::Name => Self::Namespace,
            Self::Namespace => Self::Status,
            Self::Status => Self::Restarts,
            Self::Restarts => Self::Age,
            Self::Age => Self::Node,
            Self::Node => Self::Worst,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Worst => "worst first",
            Self::Name => "by name",
            Self::Namespace => "by namespace",
            Self::Status => "by status",
            Self::Restarts => "by restarts",
            Self::Age => "by age",
            Self::Node => "by node",
        }
    }

    /// Rows that are equal in this order keep the one that they have.
    pub fn sort(self, rows: &mut [PodRow]) {
        match self {
            Self::Worst => rows.sort_by_cached_key(|row| Reverse(badness(row))),
            Self::Name => rows.sort_by(|a, b| a.pod.id.name.cmp(&b.pod.id.name)),
            Self::Namespace => rows.sort_by(|a, b| a.pod.id.namespace.cmp(&b.pod.id.namespace)),
            Self::Status => rows.sort_by(|a, b| status(a).cmp(&status(b))),
            Self::Restarts => rows.sort_by_key(|row| Reverse(row.pod.columns.restarts)),
            Self::Age => rows.sort_by_cached_key(|row| Reverse(row.pod.created)),
            Self::Node => rows.sort_by(|a, b| a.pod.node.cmp(&b.pod.node)),
        }
    }
}

fn status(row: &PodRow) -> (bool, &str) {
    (row.pod.is_well(), &row.pod.columns.status)
}

fn badness(row: &PodRow) -> impl Ord + use<> {
    (
        !row.is_deleted && row.severity.is_some(),
        row.severity,
        // A crash loop is ready for a moment now and then, and must not change places for that.
        row.severity == Some(Severity::Critical) || !row.pod.is_well(),
        row.pod.columns.restarts > 0,
        !row.pod.has_succeeded(),
    )
}
