//! The objects of one kind, as the rows of a table.

use std::sync::Arc;

use super::{coverage::Extent, gap::GapReason};
use crate::{
    model::{ApiResource, Name, ObjectRef, api::Text},
    time::Time,
};

/// With more namespaces than this, one list across the cluster costs less than one in each.
const SEPARATE_LIST_LIMIT: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableRequest {
    pub cluster: Name,
    pub resource: ApiResource,
    pub extent: Extent,
}

impl TableRequest {
    /// The namespace of each list that it takes. An empty name is the whole cluster.
    pub fn places(&self) -> Vec<Name> {
        match &self.extent {
            Extent::Namespaces(names) if self.resource.is_namespaced && names.len() <= SEPARATE_LIST_LIMIT => {
                names.iter().cloned().collect()
            }
            _ => vec![Name::default()],
        }
    }

    pub fn covers(&self, object: &ObjectRef) -> bool {
        object.cluster == self.cluster
            && object.kind == self.resource.kind
            && (object.namespace.is_empty() || self.extent.contains(&object.namespace))
    }
}

/// Each name is one of the request's places.
#[derive(Clone, Debug)]
pub enum TableEvent {
    /// Any row that does not come again between this and `Listed` is gone.
    ListStarted(Name),
    Rows(TablePart),
    Removed(TablePart),
    Listed(Name),
    Unread(Name, GapReason),
}

#[derive(Clone, Debug, Default)]
pub struct TablePart {
    /// Without the name. A watch sends them only once.
    pub columns: Option<Vec<TableColumn>>,
    pub rows: Vec<Arc<TableRow>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableColumn {
    /// In capitals.
    pub heading: Name,
    /// kubectl shows it only with `-o wide`.
    pub is_wide: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableRow {
    pub id: ObjectRef,
    pub cells: Box<[TableCell]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TableCell {
    Text(Text),
    /// Shown as an age, which goes on growing.
    Since(Time),
}
