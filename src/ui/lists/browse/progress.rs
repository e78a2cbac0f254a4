//! How much of a kind's table has been read, so that no rows is not taken for no objects.

use std::{collections::BTreeSet, sync::Arc};

use crate::{
    model::{Extent, GapReason, LeadState, Name, TableRequest},
    store::{KindTable, ROW_LIMIT},
    text::{counted, grouped, listed},
    ui::{pane::View, widgets::EmptyState},
};

#[derive(Default)]
pub struct Progress {
    /// These count lists, of which there is one for each namespace or each cluster.
    read: usize,
    reading: usize,
    /// With the namespace, or else the cluster.
    unread: Vec<(Name, GapReason)>,
    is_cut: bool,
}

/// Where the requests look, in words.
pub fn place(requests: &[Arc<TableRequest>]) -> String {
    let mut names = BTreeSet::new();
    for request in requests.iter().filter(|request| request.resource.is_namespaced) {
        match &request.extent {
            Extent::Cluster => return "all namespaces".to_owned(),
            Extent::Namespaces(own) => names.extend(own),
        }
    }
    if names.len() > 1 { counted(names.len(), "namespace") } else { listed(names) }
}

impl Progress {
    pub fn of(tables: &[&KindTable]) -> Self {
        let mut progress = Self { is_cut: tables.iter().any(|table| table.is_cut), ..Self::default() };
        for table in tables {
            for (place, state) in &table.places {
                let name = if place.is_empty() { &table.request.cluster } else { place };
                match state {
                    LeadState::Read => progress.read += 1,
                    LeadState::Reading => progress.reading += 1,
                    LeadState::Unread(reason) => progress.unread.push((name.clone(), reason.clone())),
                }
            }
        }
        progress
    }

    pub fn is_complete(&self) -> bool {
        self.read > 0 && self.reading == 0 && self.unread.is_empty()
    }

    /// Why the rows may not be all.
    pub fn caveat(&self) -> Option<String> {
        match self.unread.first() {
            _ if self.is_cut => Some(format!("only the first {}", grouped(ROW_LIMIT))),
            _ if self.reading > 0 => Some("loading…".to_owned()),
            Some((name, reason)) if self.unread.len() == 1 => Some(format!("▲ {name}: {reason}")),
            Some((_, reason)) => {
                Some(format!("▲ {} of {}: {reason}", self.unread.len(), self.unread.len() + self.read))
            }
            None => None,
        }
    }

    pub fn empty_state(&self, view: View<'_>, plural: &str, place: &str) -> EmptyState {
        let what = |place: &str| if place.is_empty() { plural.to_owned() } else { format!("{plural} in {place}") };
        match self.unread.first() {
            _ if self.reading > 0 => EmptyState::loading(view),
            Some((_, reason)) if self.read == 0 => EmptyState::unread(view, &what(place), reason),
            Some((_, reason)) => {
                let places = listed(self.unread.iter().map(|(name, _)| name));
                EmptyState::unread(view, &what(&places), reason).with_detail("There are none in the rest.")
            }
            None if self.read == 0 => EmptyState::loading(view),
            None => EmptyState::plain(view, format!("There are no {}.", what(place))),
        }
    }
}
