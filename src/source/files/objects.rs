//! Turns the objects of a file into observations. One that was captured twice counts in its newest form.

use std::{io, sync::Arc};

use serde_json::Value;

use super::{depot::Depot, gather::Gather, layout::BUILT_IN, lock};
use crate::{
    model::{Kind, Manifest, Name, Observation, Pod, State, Time, group_of},
    source::decode,
};

/// Secrets are not, and so are never even decoded.
pub fn is_read(object: &Value) -> bool {
    let (version, kind) = type_of(object);
    Kind::of(version, kind).is_some()
        || BUILT_IN.iter().any(|(_, known, name)| *name == kind && group_of(known) == group_of(version))
}

fn type_of(object: &Value) -> (&str, &str) {
    (object["apiVersion"].as_str().unwrap_or("v1"), object["kind"].as_str().unwrap_or_default())
}

/// Returns it if it is a pod, as this file has it.
pub fn take(depot: &Depot, gather: &Gather, object: &Value) -> io::Result<Option<Arc<Pod>>> {
    let (cluster, (version, kind), json) = (&gather.cluster, type_of(object), object.to_string());
    let id = decode::identify(cluster, kind, &object["metadata"]);
    if !is_read(object) || !depot.admits(&id.namespace) {
        return Ok(None);
    }
    if id.name.is_empty() || id.is_pod() && object.get("status").is_none() {
        return Err(io::Error::other(format!("{} lacks its name or its status", id.to_string().trim_end())));
    }
    let observations = decoded(cluster, object, &json).map_err(|error| {
        io::Error::other(format!(
            "{id} cannot be decoded: {}",
            error.to_string().split(" at line ").next().unwrap_or_default()
        ))
    })?;
    let pod = observations
        .iter()
        .find_map(|observation| if let Observation::Pod(pod) = observation { Some(pod.clone()) } else { None });
    let revision = object["metadata"]["resourceVersion"].as_str().and_then(|text| text.parse().ok()).unwrap_or(0);

    // It is held to the end, so that an older copy cannot be sent after a newer one.
    let mut contents = lock(&gather.contents);
    let known = contents.versions.get(&id.by_name()).cloned();
    if let Some((_, newer)) = known.as_ref().filter(|(newest, _)| *newest >= revision) {
        // A StatefulSet's earlier pod of the same name still has logs of its own.
        if let Some(earlier) = pod.clone().filter(|_| *newer != id) {
            depot.send(Observation::Pod(earlier));
            depot.send(Observation::Deleted(id));
        }
        return Ok(pod);
    }
    if let Some((_, earlier)) = known.filter(|(_, earlier)| *earlier != id) {
        depot.send(Observation::Deleted(earlier));
    }
    contents.versions.insert(id.by_name(), (revision, id.clone()));
    contents.kinds.extend(Kind::of(version, kind));
    contents.pods.extend(pod.clone().map(|pod| (id.by_name(), pod)));
    if depot.options.is_browsed || matches!(group_of(version), "apps" | "batch") {
        depot.keep_manifest(&id, &json);
    }
    for observation in observations {
        contents.latest = contents.latest.max(latest_time(&observation));
        if let Observation::Event(event) = &observation
            && event.reason == "FailedCreate"
        {
            contents.refused.insert(event.about.object.clone());
        }
        depot.send(observation);
    }
    // So that a recording of this has the objects that its findings are about.
    if pod.as_ref().is_some_and(|pod| !pod.is_spotless()) {
        depot.send(Observation::Manifest(id, Manifest::Json(json.into())));
    }
    Ok(pod)
}

fn decoded(cluster: &Name, object: &Value, json: &str) -> serde_json::Result<Vec<Observation>> {
    let (version, kind) = type_of(object);
    let resource = |kind| {
        let found = decode::resource(cluster, kind, &crate::text::clean(version).into(), json)?;
        serde_json::Result::Ok(Vec::from_iter(found.map(|resource| Observation::Resource(Arc::new(resource)))))
    };
    Ok(match kind {
        "Pod" => {
            let pod = decode::pod(cluster, json, decode::Release::LATEST)?;
            // It is not known yet whether its node is being drained.
            let resident = if &*pod.phase == "Running" { resource(Kind::Resident)? } else { Vec::new() };
            [vec![Observation::Pod(Arc::new(pod))], resident].concat()
        }
        "Event" => vec![Observation::Event(Arc::new(decode::event(cluster, json)?))],
        "Node" => vec![Observation::Node(Arc::new(decode::node(cluster, json)?))],
        _ => Kind::of(version, kind).map(resource).transpose()?.unwrap_or_default(),
    })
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
        Observation::Event(event) => event.last_seen,
        Observation::Node(node) => node.ready.as_ref()?.since,
        Observation::Resource(resource) => resource.last_change(),
        _ => None,
    }
}
