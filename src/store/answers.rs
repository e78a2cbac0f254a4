//! The answers to what the dashboard has asked for. They are kept only while they are wanted.

use std::sync::Arc;

use super::{search::Search, table::KindTable};
use crate::model::{SearchEvent, SearchRequest, TableEvent, TableRequest};

#[derive(Default)]
pub struct Answers {
    /// One for each cluster.
    pub tables: Vec<KindTable>,
    pub search: Option<Search>,
}

/// An event may still be on its way when its request is replaced, so each names the very request that it answers.
impl Answers {
    pub(super) fn observe_table(&mut self, request: &Arc<TableRequest>, event: TableEvent) {
        if let Some(table) = self.tables.iter_mut().find(|table| Arc::ptr_eq(&table.request, request)) {
            table.observe(event);
        }
    }

    pub(super) fn observe_search(&mut self, request: &Arc<SearchRequest>, event: SearchEvent) {
        if let Some(search) = self.search.as_mut().filter(|search| Arc::ptr_eq(&search.request, request)) {
            search.observe(event);
        }
    }
}
