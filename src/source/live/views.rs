//! What is read only for a view that is open: the table of one kind, and a search.

use std::{sync::Arc, time::Duration};

use tokio::task::JoinSet;

use super::{client::Api, logs, reporter::Reporter, table};
use crate::{
    model::{SearchRequest, TableRequest},
    source::NameFilter,
};

/// Long enough for a list in each namespace in scope.
const HURRY: Duration = Duration::from_secs(2);

/// Replacing a set of tasks ends them.
pub struct Views {
    api: Arc<Api>,
    reporter: Reporter,
    table: JoinSet<()>,
    search: JoinSet<()>,
}

impl Views {
    pub fn new(api: Arc<Api>, reporter: Reporter) -> Self {
        Self { api, reporter, table: JoinSet::new(), search: JoinSet::new() }
    }

    /// Allows the higher rate of requests for a moment, since someone is waiting.
    pub fn hurry(&self) {
        self.api.budget.surge(HURRY);
    }

    pub fn set_table(&mut self, requests: Vec<Arc<TableRequest>>) {
        self.table = JoinSet::new();
        if let Some(request) = requests.into_iter().find(|request| request.cluster == self.api.cluster) {
            self.hurry();
            self.table.spawn(table::watch(self.api.clone(), self.reporter.clone(), request));
        }
    }

    pub fn set_search(&mut self, request: Option<Arc<SearchRequest>>, containers: &NameFilter) {
        self.search = JoinSet::new();
        if let Some(request) = request {
            self.search.spawn(logs::search(self.api.clone(), self.reporter.clone(), request, containers.clone()));
        }
    }
}
