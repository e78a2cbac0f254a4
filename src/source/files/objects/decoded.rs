//! Turns one object into observations. This is the costly part, so it is done on any thread and in any order.

use std::{io, sync::Arc};

use serde_json::Value;

use super::kinds::{api_version, kind_of};
use crate::{
    decode,
    kinds::wire::{items, timestamp},
    model::{Kind, Manifest, Name, ObjectRef, Observation, Pod, State, Time},
    source::files::{documents::Object, shared::SharedState, store::Slot},
    text,
};

pub struct DecodedObject {
    pub id: ObjectRef,
    /// 0 if it has none.
    pub resource_version: u64,
    pub observations: Vec<Observation>,
    /// When it was last renewed, if it is of a kind that is renewed or deleted all the time.
    pub pulse: Option<Time>,
    /// Its API version and where its JSON is in the spool, if that may be asked for.
    pub manifest: Option<(String, Result<Slot, String>)>,
}

impl DecodedObject {
    /// `None` if its kind or its namespace is not read.
    pub fn new(shared: &SharedState, cluster: &Name, object: Object) -> io::Result<Option<Self>> {
        let Object { head, has_status, json } = object;
        let Some(kind) = kind_of(&head) else { return Ok(None) };
        let id = decode::identify(cluster, kind.clone(), &head["metadata"]);
        if !shared.options.includes_namespace(&id.namespace) {
            return Ok(None);
        }
        if id.name.is_empty() || id.is_pod() && !has_status {
            return Err(io::Error::other(format!("{} lacks its name or its status", id.to_string().trim_end())));
        }
        let observations = observations(cluster, api_version(&head), &kind, &json).map_err(|error| {
            // The position is in the JSON that was made here, so it would mean nothing to the user.
            let message = error.to_string();
            let problem = message.split(" at line ").next().unwrap_or_default();
            io::Error::other(format!("{id} cannot be decoded: {problem}"))
        })?;
        let resource_version =
            head["metadata"]["resourceVersion"].as_str().and_then(|text| text.parse().ok()).unwrap_or(0);
        let pulse = pulse(&observations, &json);
        let mut decoded = Self { id, resource_version, observations, pulse, manifest: None };
        if shared.options.is_browsed {
            let slot = shared.spool.put(json.as_bytes()).map_err(|error| text::reason(&error));
            decoded.manifest = Some((api_version(&head).to_owned(), slot));
        }
        // A recording of this must have the pods that its findings are about.
        if decoded.pod().is_some_and(|pod| !pod.is_well_and_never_restarted()) {
            decoded.observations.push(Observation::Manifest(decoded.id.clone(), Manifest::Json(json.into())));
        }
        Ok(Some(decoded))
    }

    pub fn pod(&self) -> Option<&Arc<Pod>> {
        self.observations.iter().find_map(|observation| match observation {
            Observation::Pod(pod) => Some(pod),
            _ => None,
        })
    }

    pub fn latest_time(&self) -> Option<Time> {
        self.observations.iter().filter_map(latest_time).max().max(self.pulse)
    }
}

fn observations(cluster: &Name, version: &str, kind: &Kind, json: &str) -> serde_json::Result<Vec<Observation>> {
    let mut observations = Vec::new();
    if *kind == Kind::POD {
        let pod = decode::pod(cluster, json, decode::Release::LATEST)?;
        // Its labels matter if its node is being drained, which is not known yet.
        if &*pod.phase == "Running"
            && let Some(evictable) = decode::evictable_pod(cluster, json)?
        {
            observations.push(Observation::Evictable(Arc::new(evictable)));
        }
        observations.push(Observation::Pod(Arc::new(pod)));
    } else if *kind == Kind::EVENT {
        observations.push(Observation::Event(Arc::new(decode::event(cluster, json)?)));
    } else if *kind == Kind::NODE {
        observations.push(Observation::Node(Arc::new(decode::node(cluster, json)?)));
    } else if let Some(resource) = decode::resource(cluster, kind, &text::clean(version).into(), json)? {
        observations.push(Observation::Resource(Arc::new(resource)));
    }
    Ok(observations)
}

fn pulse(observations: &[Observation], json: &str) -> Option<Time> {
    match observations.first()? {
        Observation::Event(event) => event.last_seen,
        Observation::Node(node) if !node.is_down() => {
            let object: Value = serde_json::from_str(json).ok()?;
            items(&object["status"]["conditions"])
                .filter_map(|condition| timestamp(&condition["lastHeartbeatTime"]))
                .max()
        }
        _ => None,
    }
}

fn latest_time(observation: &Observation) -> Option<Time> {
    match observation {
        Observation::Pod(pod) => {
            let starts = pod
                .containers
                .iter()
                .map(|container| if let State::Running { started, .. } = container.state { started } else { None });
            let ends = pod.containers.iter().flat_map(|container| container.terminations().map(|end| end.finished));
            let conditions = pod.conditions.iter().map(|condition| condition.since);
            starts.chain(ends).chain(conditions).chain([pod.created, pod.deletion.map(|(asked, _)| asked)]).max()?
        }
        Observation::Node(node) => node.ready.as_ref()?.since,
        Observation::Resource(resource) => resource.last_change(),
        _ => None,
    }
}
