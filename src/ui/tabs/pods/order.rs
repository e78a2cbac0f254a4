//! The orders that pods can be sorted in.

use std::cmp::Ordering;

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

    pub fn compare(self, a: &PodRow, b: &PodRow) -> Ordering {
        let ordering = match self {
            Self::Worst => badness(b).cmp(&badness(a)),
            Self::Name => a.pod.id.name.cmp(&b.pod.id.name),
            Self::Namespace => a.pod.id.namespace.cmp(&b.pod.id.namespace),
            Self::Status => (a.pod.is_well(), &a.pod.columns.status).cmp(&(b.pod.is_well(), &b.pod.columns.status)),
            Self::Restarts => b.pod.columns.restarts.cmp(&a.pod.columns.restarts),
            Self::Age => b.pod.created.cmp(&a.pod.created),
            Self::Node => a.pod.node.cmp(&b.pod.node),
        };
        ordering.then_with(|| a.pod.id.cmp(&b.pod.id))
    }
}

fn badness(row: &PodRow) -> impl Ord {
    (
        !row.is_deleted && row.severity.is_some(),
        row.severity,
        // A crash loop is ready for a moment now and then, and must not change places for that.
        row.severity == Some(Severity::Critical) || !row.pod.is_well(),
        row.pod.columns.restarts > 0,
        !row.pod.has_succeeded(),
    )
}
