//! The objects that the pastes of one cluster show, in the API's own shape.

mod described;
mod events;
mod listed;
mod times;

use std::{cmp::Reverse, collections::BTreeMap};

use events::PastedEvent;
use serde_json::{Value, json};

use super::{
    kinds::{judged_kind, kind_of},
    text::{Description, Field, Paste, Table},
};
use crate::{
    kinds,
    model::{Columns, Kind, Name, ObjectRef, Time},
};

pub struct PastedObject {
    pub json: Value,
    /// For a pod whose containers are not known, so that these cannot be worked out.
    pub columns: Option<Columns>,
}

/// The earliest that the pastes can have been made. `None` if they have only ages, as tables do.
pub fn latest_time(pastes: &[&Paste]) -> Option<Time> {
    pastes.iter().flat_map(|paste| &paste.descriptions).filter_map(time_of_description).max()
}

fn time_of_description(description: &Description) -> Option<Time> {
    let fields = &description.fields;
    // What a kubelet says of a pod is no older than the pod's start.
    let of_kubelet = description.events.iter().filter(|event| event.get("REASON") != "FailedScheduling");
    let oldest = of_kubelet.filter_map(|event| times::age(event.get("LAST SEEN").rsplit(' ').next()?)).max();
    let after_start =
        times::time(fields.value("Start Time")).zip(oldest).and_then(|(at, age)| at.checked_add_signed(age));
    let conditions = fields.below("Conditions").iter().filter_map(described::node_condition);
    let of_node = conditions.flat_map(|condition| {
        ["lastHeartbeatTime", "lastTransitionTime"].map(|key| times::time(condition[key].as_str()?))
    });
    of_node.chain([after_start, latest_field(fields)]).max()?
}

/// Other fields can hold times in the future, such as when a certificate ends.
fn latest_field(field: &Field) -> Option<Time> {
    const PAST: [&str; 7] = [
        "Start Time",
        "Started",
        "Finished",
        "RenewTime",
        "CreationTimestamp",
        "Creation Timestamp",
        "Last Transition Time",
    ];
    let own = if PAST.contains(&&*field.key) { times::time(&field.text) } else { None };
    field.children.iter().map(latest_field).max().flatten().max(own)
}

/// Ages count back from `now`. `known` are the pods that have been read from whole objects.
pub fn objects_of(pastes: &[&Paste], now: Time, known: &[ObjectRef]) -> Vec<PastedObject> {
    let mut found = Found { now, objects: BTreeMap::new(), events: Vec::new(), namespaces: BTreeMap::new() };
    for pod in known {
        found.namespaces.insert(pod.name.clone(), pod.namespace.clone());
    }
    // A description says more than a row, so it goes first. So do the tables that say where their objects are.
    for description in pastes.iter().flat_map(|paste| &paste.descriptions) {
        found.add_description(description);
    }
    let mut tables: Vec<_> = pastes.iter().flat_map(|paste| &paste.tables).collect();
    tables.sort_by_key(|table| !table.has("NAMESPACE") && table.prompt.namespace.is_none());
    for table in &tables {
        found.add_table(table);
    }
    // A pod that is missing from a list of them is gone.
    let has_pod_list = !known.is_empty() || tables.iter().any(|table| judged_kind(table) == Some(Kind::POD));
    found.finish(has_pod_list)
}

struct Found<'a> {
    now: Time,
    objects: BTreeMap<ObjectRef, PastedObject>,
    events: Vec<PastedEvent<'a>>,
    /// By the names of pods, for the tables that do not show it.
    namespaces: BTreeMap<Name, Name>,
}

impl<'a> Found<'a> {
    fn add_description(&mut self, description: &'a Description) {
        let Description { fields, events } = description;
        let id = if let Some((kind, version)) = kind_of(description) {
            let id = self.id(kind, fields.value("Namespace"), fields.value("Name"));
            if id.is_pod() && !(fields.below("Containers").is_empty() && fields.below("Init Containers").is_empty()) {
                self.add(&id, &version, described::pod(fields, self.now), None);
            } else if id.kind == Kind::NODE {
                self.add(&id, &version, described::node(fields), None);
            } else if fields.child("API Version").is_some() {
                self.add(&id, &version, described::custom_resource(fields), None);
            }
            id
        } else {
            let Some(pod) = events.iter().find_map(|row| events::pod_named_in(row.get("MESSAGE"))) else { return };
            pod
        };
        self.events.extend(events.iter().map(|row| PastedEvent::new(row, id.clone(), self.now)));
    }

    fn add_table(&mut self, table: &'a Table) {
        let Some(spec) = judged_kind(table).and_then(|kind| kinds::find(&kind)) else { return };
        // `get --watch` prints a new row for each change.
        for row in table.rows.iter().rev() {
            let namespace = table.prompt.namespace.as_deref().filter(|_| !table.has("NAMESPACE"));
            let namespace = if spec.is_namespaced() { namespace.unwrap_or(row.get("NAMESPACE")) } else { "" };
            if spec.kind == Kind::EVENT {
                if let Some(about) = events::object_of(row, namespace) {
                    let about = self.id(about.kind, &about.namespace, &about.name);
                    self.events.push(PastedEvent::new(row, about, self.now));
                }
                continue;
            }
            let id = self.id(spec.kind.clone(), namespace, row.name());
            let (json, columns) = if id.is_pod() {
                let (json, columns) = listed::pod(row, self.now);
                (json, Some(columns))
            } else if id.kind == Kind::NODE {
                (listed::node(row, self.now), None)
            } else {
                (listed::with_conditions(row, self.now), None)
            };
            self.add(&id, &spec.api_version, json, columns);
        }
    }

    fn id(&mut self, kind: Kind, namespace: &str, name: &str) -> ObjectRef {
        let mut id = ObjectRef::default().neighbour(kind, namespace, name);
        if id.is_pod() {
            let known = self.namespaces.entry(id.name.clone()).or_insert(id.namespace.clone());
            if namespace.is_empty() {
                id.namespace = known.clone();
            }
        }
        id
    }

    /// The first copy of an object counts.
    fn add(&mut self, id: &ObjectRef, version: &str, mut json: Value, columns: Option<Columns>) {
        json["apiVersion"] = version.into();
        json["kind"] = id.kind.name().into();
        json["metadata"]["name"] = json!(id.name);
        json["metadata"]["namespace"] = json!(id.namespace);
        self.objects.entry(id.clone()).or_insert(PastedObject { json, columns });
    }

    fn finish(mut self, has_pod_list: bool) -> Vec<PastedObject> {
        let events = std::mem::take(&mut self.events);
        let mut by_pod = BTreeMap::<_, Vec<_>>::new();
        for event in events.iter().filter(|event| event.about.is_pod()) {
            by_pod.entry(&event.about).or_default().push(event);
        }
        for (id, mut events) in by_pod {
            events.sort_by_key(|event| Reverse(event.last));
            if !has_pod_list && let Some(pod) = listed::pod_of_events(&events) {
                self.add(id, "v1", pod, Some(Columns::default()));
            }
            if let Some(pod) = self.objects.get_mut(id) {
                complete_pod(pod, &events);
            }
        }
        let events = events.iter().map(|event| PastedObject { json: event.to_json(), columns: None });
        self.objects.into_values().chain(events).collect()
    }
}

/// Adds what the pod's own status would say, and in a paste only its events do. They are newest first.
fn complete_pod(PastedObject { json: pod, columns }: &mut PastedObject, events: &[&PastedEvent<'_>]) {
    if columns.is_some()
        && let Some(image) = listed::failed_image(events)
    {
        for containers in ["/spec/containers/0", "/spec/initContainers/0"] {
            if let Some(container) = pod.pointer_mut(containers) {
                container["image"] = image.into();
            }
        }
    }
    let is_placed = pod["spec"]["nodeName"].as_str().is_some_and(|node| !node.is_empty())
        || columns.as_ref().is_some_and(|columns| !matches!(&*columns.status, "Pending" | ""));
    if !is_placed
        && let Some(failure) = events.iter().find(|event| event.is_warning)
        && failure.reason == "FailedScheduling"
    {
        let since = events.iter().filter(|event| event.reason == failure.reason).filter_map(|event| event.first).min();
        pod["status"]["phase"] = "Pending".into();
        pod["status"]["conditions"] = json!([{
            "type": "PodScheduled", "status": "False", "reason": "Unschedulable",
            "message": failure.message, "lastTransitionTime": since,
        }]);
    }
}
