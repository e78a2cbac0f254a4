//! A table of what the store holds of a kind, for a recording, which has no source to ask.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{cluster::ClusterState, table::KindTable};
use crate::{
    decode::TableMaker,
    kinds::admission,
    model::{
        Condition, GapReason, Kind, Manifest, Name, Node, ObjectRef, Pod, Resource, TableCell, TableColumn, TableEvent,
        TablePart, TableRequest, TableRow,
    },
};

impl KindTable {
    pub fn of_held(request: &Arc<TableRequest>, cluster: &ClusterState) -> Self {
        let kind = &request.resource.kind;
        let part = if *kind == Kind::POD { pods(request, cluster) } else { others(request, cluster) };
        let mut table = Self::new(request.clone());
        let has_rows = !part.rows.is_empty();
        table.observe(TableEvent::Rows(part));
        for place in request.places() {
            table.observe(if has_rows || cluster.coverage.has_listed(kind, &place) {
                TableEvent::Listed(place)
            } else {
                TableEvent::Unread(place, GapReason::NotCollected)
            });
        }
        table
    }
}

fn pods(request: &TableRequest, cluster: &ClusterState) -> TablePart {
    let row = |pod: &Arc<Pod>| {
        let texts = [pod.columns.ready_text(), pod.columns.status.clone(), pod.columns.restarts.to_string()];
        let cells =
            texts.iter().map(|text| TableCell::Text(text.as_str().into())).chain(pod.created.map(TableCell::Since));
        Arc::new(TableRow { id: pod.id.clone(), cells: cells.collect() })
    };
    let columns =
        ["READY", "STATUS", "RESTARTS", "AGE"].map(|name| TableColumn { heading: name.into(), is_wide: false });
    let present = cluster.pods.histories().filter_map(|(_, history)| history.present());
    TablePart { columns: Some(columns.into()), rows: present.filter(|pod| request.covers(&pod.id)).map(row).collect() }
}

fn others(request: &TableRequest, cluster: &ClusterState) -> TablePart {
    let kind = &request.resource.kind;
    let whole = |id: &ObjectRef| match cluster.manifests.get(id)? {
        Manifest::Json(json) => serde_json::from_str::<Value>(json).ok(),
        Manifest::NotFound | Manifest::Unreadable(_) => None,
    };
    let name = Name::from(format!("{}.{}", request.resource.plural, kind.group()));
    let definition = cluster.manifests.all().find(|(id, _)| id.kind == admission::CRD && id.name == name);
    let mut maker = TableMaker::new(request, definition.and_then(|(id, _)| whole(id)).as_ref());
    for resource in cluster.resources.all(kind) {
        maker.add(&whole(&resource.id).unwrap_or_else(|| resource_json(resource)));
    }
    for history in cluster.nodes.values().filter(|_| *kind == Kind::NODE) {
        maker.add(&node_json(&history.node));
    }
    maker.finish()
}

/// As much of the object as diagnosis kept. A body has the API's own names and nesting.
fn resource_json(resource: &Resource) -> Value {
    let body = serde_json::to_value(&resource.body).unwrap_or_default();
    let mut object = body.as_object().and_then(|tagged| tagged.values().next()).cloned().unwrap_or_else(|| json!({}));
    let ObjectRef { namespace, name, uid, .. } = &resource.id;
    object["metadata"] =
        json!({"namespace": namespace, "name": name, "uid": uid, "creationTimestamp": resource.created});
    object["status"]["conditions"] = resource.conditions.iter().map(condition_json).collect();
    object["status"]["phase"] = resource.phase().into();
    object
}

fn node_json(node: &Node) -> Value {
    json!({
        "metadata": {"name": node.id.name, "uid": node.id.uid, "labels": node.offer.as_ref().map(|offer| &offer.labels)},
        "spec": {"unschedulable": node.cordoned},
        "status": {
            "conditions": node.ready.iter().map(condition_json).collect::<Value>(),
            "nodeInfo": {"kubeletVersion": node.software.kubelet},
        },
    })
}

fn condition_json(condition: &Condition) -> Value {
    json!({"type": condition.kind, "status": condition.status, "reason": condition.reason, "message": condition.message})
}
