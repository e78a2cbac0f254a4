//! Reports the changes to the specs and ConfigMaps of one cluster.

use std::{collections::HashSet, sync::Arc};

use super::{
    client::Api,
    options::Options,
    reporter::Reporter,
    watch::{DecodedObject, Sighting, SpecHistory, WatchEvent},
};
use crate::model::{ObjectRef, Observation, SpecChange};

pub struct Changes {
    api: Arc<Api>,
    reporter: Reporter,
    /// `None` in a run that is too short to see any.
    history: Option<SpecHistory>,
    /// Those that the scope's watch of ConfigMaps has. It goes on after a lead to one of them has ended.
    config_maps: HashSet<ObjectRef>,
}

impl Changes {
    pub fn new(api: Arc<Api>, options: &Options, reporter: Reporter) -> Self {
        let history = (options.follow && options.evidence).then(SpecHistory::default);
        Self { api, reporter, history, config_maps: HashSet::new() }
    }

    pub fn are_wanted(&self) -> bool {
        self.history.is_some()
    }

    pub async fn observe(&mut self, object: &DecodedObject, sighting: Sighting) {
        let (Some(history), Some(json)) = (&mut self.history, &object.version) else { return };
        let change = history.observe(&object.id, json, sighting, self.api.now());
        self.report(change).await;
    }

    pub async fn observe_deletion(&mut self, id: &ObjectRef) {
        let change = self.history.as_mut().and_then(|history| history.observe_deletion(id, self.api.now()));
        self.report(change).await;
    }

    pub async fn observe_config_map(&mut self, event: WatchEvent<DecodedObject>, sighting: Sighting) {
        match event {
            WatchEvent::Applied(object) => {
                self.observe(&object, sighting).await;
                self.config_maps.insert(object.id);
            }
            WatchEvent::Deleted(object) => {
                self.observe_deletion(&object.id).await;
                self.config_maps.remove(&object.id);
            }
            _ => {}
        }
    }

    /// For an object that is no longer watched.
    pub fn forget(&mut self, id: &ObjectRef) {
        if let Some(history) = self.history.as_mut().filter(|_| !self.config_maps.contains(id)) {
            history.forget(id);
        }
    }

    async fn report(&self, change: Option<SpecChange>) {
        if let Some(change) = change {
            self.reporter.send(Observation::SpecChange(change.into())).await;
        }
    }
}
