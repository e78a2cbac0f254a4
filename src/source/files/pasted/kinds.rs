//! Tells the kind of a table by its columns, and that of a description by its fields.

use super::text::{Description, Table};
use crate::{
    kinds::{self, KindSpec, openshift},
    model::Kind,
};

/// The tables that are judged.
const TABLES: [(Kind, &[&str]); 5] = [
    (Kind::POD, &["NAME", "READY", "STATUS", "RESTARTS"]),
    (Kind::NODE, &["NAME", "STATUS", "ROLES"]),
    (Kind::EVENT, &["TYPE", "REASON", "OBJECT", "MESSAGE"]),
    (openshift::CLUSTER_OPERATOR, &["NAME", "AVAILABLE", "PROGRESSING", "DEGRADED"]),
    (openshift::MACHINE_CONFIG_POOL, &["NAME", "UPDATED", "UPDATING", "DEGRADED"]),
];

/// A column or a field that only one kind has, for those that are only named.
const HALLMARKS: [(&str, &str); 13] = [
    ("CLUSTER-IP", "services"),
    ("NODE SELECTOR", "daemonsets"),
    ("UP-TO-DATE", "deployments"),
    ("RECLAIM POLICY", "persistentvolumes"),
    ("STORAGECLASS", "persistentvolumeclaims"),
    ("COMPLETIONS", "jobs"),
    ("StrategyType", "deployments"),
    ("Desired Number of Nodes Scheduled", "daemonsets"),
    ("Update Strategy", "statefulsets"),
    ("Parallelism", "jobs"),
    ("Reclaim Policy", "persistentvolumes"),
    ("StorageClass", "persistentvolumeclaims"),
    ("Session Affinity", "services"),
];

/// `None` for a table that is not judged.
pub fn judged_kind(table: &Table) -> Option<Kind> {
    let found = TABLES.into_iter().find(|(_, columns)| columns.iter().all(|column| table.has(column)));
    found.map(|(kind, _)| kind)
}

/// As a command spells it.
pub fn resource_of(table: &Table) -> Option<String> {
    let prefix = table.rows.first().and_then(|row| row.get("NAME").split_once('/')).map(|(kind, _)| kind.to_owned());
    prefix.or(table.prompt.resource.clone()).or_else(|| Some(by_hallmark(|column| table.has(column))?.resource()))
}

/// With its API version.
pub fn kind_of(description: &Description) -> Option<(Kind, String)> {
    let fields = &description.fields;
    let has = |key: &str| fields.child(key).is_some();
    if has("API Version") && has("Kind") {
        let version = fields.value("API Version");
        return Some((Kind::new(Kind::group_of(version), fields.value("Kind")), version.to_owned()));
    }
    let spec = if has("Roles") || has("Taints") {
        kinds::find(&Kind::NODE)
    } else if has("Node") || has("Containers") || has("Init Containers") {
        kinds::find(&Kind::POD)
    } else {
        by_hallmark(has)
    };
    spec.map(|spec| (spec.kind.clone(), spec.api_version.to_string()))
}

fn by_hallmark(has: impl Fn(&str) -> bool) -> Option<&'static KindSpec> {
    let (_, plural) = HALLMARKS.into_iter().find(|(hallmark, _)| has(hallmark))?;
    kinds::all().iter().find(|spec| spec.plural == plural)
}
