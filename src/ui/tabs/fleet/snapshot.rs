//! The fleet as both of its lists see it: rolled up once for each revision, with only what is new in its groups.

use crate::{
    diagnosis::{Facet, Fleet, Group, ManagedClusterRow},
    ui::pane::{Revision, View},
};

pub type GroupKey = (Facet, String);

#[derive(Default)]
pub struct FleetSnapshot {
    pub fleet: Fleet,
    built_from: Option<Revision>,
}

impl FleetSnapshot {
    /// Brings it up to date, and returns the revision that it is now from.
    pub fn refresh(&mut self, view: View<'_>) -> Revision {
        let revision = view.revision(view.session.store().revisions().fleet);
        if self.built_from != Some(revision) {
            self.built_from = Some(revision);
            self.fleet = Fleet::of(view.session.store());
            let Fleet { members: clusters, groups } = &mut self.fleet;
            if view.since.is_some() {
                for group in groups.iter_mut() {
                    group.members.retain(|&index| is_new(view, &clusters[index]));
                }
            }
            groups.retain(|group| !group.members.is_empty());
        }
        revision
    }
}

pub fn is_new(view: View<'_>, row: &ManagedClusterRow) -> bool {
    std::iter::once(&row.cluster).chain(&row.add_ons).any(|resource| view.is_new(resource.last_change()))
}

pub fn group_key(group: &Group) -> GroupKey {
    (group.facet, group.label.clone())
}
