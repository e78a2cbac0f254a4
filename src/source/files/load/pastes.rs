//! Adds to a cluster the objects that its pastes show, unless it has them whole.

use std::sync::Arc;

use super::cluster::ArchivedCluster;
use crate::{
    model::{Kind, Observation, Workload},
    source::files::{
        documents::Object,
        objects::DecodedObject,
        pasted::{self, Paste, PastedObject},
        shared::SharedState,
    },
};

pub fn add(shared: &SharedState, cluster: &ArchivedCluster, pastes: &[Paste]) {
    let pastes: Vec<_> = pastes.iter().collect();
    // Where nothing has a date, the clock stays at the epoch, and the times before it show as unknown.
    let now = pasted::latest_time(&pastes).unwrap_or_default().max(cluster.now());
    cluster.observe_time(now);
    let pods: Vec<_> = cluster.pods_by_name().into_values().flatten().map(|pod| pod.id.clone()).collect();
    let has_events = cluster.has_kind(&Kind::EVENT);
    for object in pasted::objects_of(&pastes, now, &pods) {
        if let Some(object) = decode(shared, cluster, object)
            && !cluster.has(&object.id)
            && !(has_events && object.id.kind == Kind::EVENT)
        {
            cluster.add_object(shared, object);
        }
    }
}

/// What cannot be decoded is within the gap that each paste has.
fn decode(
    shared: &SharedState,
    cluster: &ArchivedCluster,
    PastedObject { json, columns }: PastedObject,
) -> Option<DecodedObject> {
    let mut object = DecodedObject::new(shared, &cluster.name, Object::from(&json)).ok()??;
    // The JSON was made here, so it must not be shown as the object's own.
    let api_version = object.manifest.take().map(|(api_version, _)| api_version).unwrap_or_default();
    object.manifest = Some((api_version, Err("only a table or a description of it was pasted".to_owned())));
    object.observations.retain(|observation| !matches!(observation, Observation::Manifest(..)));
    for observation in &mut object.observations {
        let Observation::Pod(pod) = observation else { continue };
        let pod = Arc::make_mut(pod);
        if let Some(columns) = &columns {
            pod.columns = columns.clone();
        }
        // Only the names of a Deployment's pods show what owns them.
        let guess = Workload::guess(&Kind::POD, &pod.id.name);
        if pod.workload.kind == Kind::POD && columns.is_some() && guess.kind == Kind::DEPLOYMENT {
            pod.workload = guess;
        }
    }
    Some(object)
}
