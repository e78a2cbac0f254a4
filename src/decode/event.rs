//! Events, in the core API's shape, whichever API wrote them.

use serde::Deserialize;

use crate::{
    kinds::{
        self,
        wire::{Metadata, Text, or_default},
    },
    model::{Event, Kind, Name, ObjectRef, Time, TypedRef, Workload},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireEvent {
    metadata: Metadata,
    involved_object: Involved,
    #[serde(rename = "type")]
    kind: Text,
    reason: Text,
    message: Text,
    count: Option<u32>,
    first_timestamp: Option<Time>,
    last_timestamp: Option<Time>,
    event_time: Option<Time>,
    #[serde(deserialize_with = "or_default")]
    series: Series,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Involved {
    api_version: Text,
    kind: Text,
    namespace: Text,
    name: Text,
    uid: Text,
    /// `spec.containers{manager}`
    field_path: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Series {
    count: Option<u32>,
    last_observed_time: Option<Time>,
}

pub fn event(cluster: &Name, json: &str) -> serde_json::Result<Event> {
    let wire: WireEvent = serde_json::from_str(json)?;
    let about = &wire.involved_object;
    let kind = kinds::resolve(Kind::group_of(&about.api_version), &about.kind);
    let workload = Workload::guess(&kind, &about.name);
    let object = ObjectRef {
        cluster: cluster.clone(),
        namespace: about.namespace.name(),
        name: about.name.name(),
        kind,
        uid: about.uid.name(),
    };
    let first_seen = wire.first_timestamp.or(wire.event_time).or(wire.metadata.creation_timestamp);
    Ok(Event {
        id: wire.metadata.id(cluster, Kind::EVENT),
        about: TypedRef { api_version: about.api_version.non_empty().unwrap_or_else(|| "v1".into()), object },
        workload,
        container: about.field_path.split_once('{').and_then(|(_, name)| name.strip_suffix('}')).map(Name::from),
        warning: &*wire.kind == "Warning",
        reason: wire.reason.to_string(),
        message: wire.message.to_string(),
        count: wire.series.count.or(wire.count).unwrap_or(1).max(1),
        first_seen,
        last_seen: wire.series.last_observed_time.or(wire.last_timestamp).or(first_seen),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_series_gives_the_true_count_and_time() {
        let json = r#"{"metadata": {"name": "e"}, "count": null, "lastTimestamp": null, "eventTime": "2026-01-01T00:00:00.5Z",
            "series": {"count": 41, "lastObservedTime": "2026-01-01T00:09:00.000000Z"}, "message": "a\n\u001b[2Jb",
            "involvedObject": {"kind": "Pod", "name": "web-5c474997f9-z24x2", "fieldPath": "spec.containers{app}"}}"#;
        let event = super::event(&"hub".into(), json).unwrap();
        assert_eq!((event.count, event.last_seen.unwrap().to_string()), (41, "2026-01-01 00:09:00 UTC".into()));
        assert_eq!((&*event.workload.name, event.container.as_deref(), &*event.message), ("web", Some("app"), "a b"));
    }
}
