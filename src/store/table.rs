//! The table of one kind that is on screen, as far as one cluster has answered.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use crate::model::{LeadState, Name, ObjectRef, TableColumn, TableEvent, TableRequest, TableRow};

pub const ROW_LIMIT: usize = 100_000;

pub struct KindTable {
    pub request: Arc<TableRequest>,
    pub columns: Vec<TableColumn>,
    /// How far the list in each of the request's places has got.
    pub places: BTreeMap<Name, LeadState>,
    /// Rows were left out for the limit.
    pub is_cut: bool,
    rows: HashMap<ObjectRef, Arc<TableRow>>,
    /// Those that a list which is under way has not shown yet.
    unconfirmed: HashSet<ObjectRef>,
}

impl KindTable {
    pub fn new(request: Arc<TableRequest>) -> Self {
        let places = request.places().into_iter().map(|place| (place, LeadState::Reading)).collect();
        Self { request, columns: Vec::new(), places, is_cut: false, rows: HashMap::new(), unconfirmed: HashSet::new() }
    }

    /// In no order.
    pub fn rows(&self) -> impl Iterator<Item = &Arc<TableRow>> {
        self.rows.values()
    }

    pub(super) fn observe(&mut self, event: TableEvent) {
        let is_in = |place: &Name, id: &ObjectRef| place.is_empty() || id.namespace == *place;
        match event {
            TableEvent::ListStarted(place) => {
                self.unconfirmed.extend(self.rows.keys().filter(|id| is_in(&place, id)).cloned());
            }
            TableEvent::Rows(part) => {
                if let Some(columns) = part.columns {
                    self.columns = columns;
                }
                for row in part.rows {
                    self.unconfirmed.remove(&row.id);
                    if self.rows.len() < ROW_LIMIT || self.rows.contains_key(&row.id) {
                        self.rows.insert(row.id.clone(), row);
                    } else {
                        self.is_cut = true;
                    }
                }
            }
            TableEvent::Removed(part) => {
                for row in part.rows {
                    self.rows.remove(&row.id);
                }
            }
            TableEvent::Listed(place) => {
                for gone in self.unconfirmed.extract_if(|id| is_in(&place, id)) {
                    self.rows.remove(&gone);
                }
                self.set_state(&place, &LeadState::Read);
            }
            TableEvent::Unread(place, reason) => self.set_state(&place, &LeadState::Unread(reason)),
        }
    }

    fn set_state(&mut self, place: &str, new: &LeadState) {
        for (_, state) in self.places.iter_mut().filter(|(own, _)| place.is_empty() || ***own == *place) {
            state.clone_from(new);
        }
    }
}
