//! The kinds that are read from files. Secrets are not among them, and so are never even decoded.

use serde_json::Value;

use crate::{
    model::{Kind, group_of},
    source::files::documents::ObjectType,
};

/// The kinds that are read besides those of [`Kind`]: the plural, the API version and the name.
const BUILT_IN: [(&str, &str, &str); 8] = [
    ("pods", "v1", "Pod"),
    ("events", "v1", "Event"),
    ("nodes", "v1", "Node"),
    ("deployments", "apps/v1", "Deployment"),
    ("statefulsets", "apps/v1", "StatefulSet"),
    ("daemonsets", "apps/v1", "DaemonSet"),
    ("jobs", "batch/v1", "Job"),
    ("cronjobs", "batch/v1", "CronJob"),
];

pub fn is_read(object: &Value) -> bool {
    let (version, kind) = type_of(object);
    Kind::of(version, kind).is_some()
        || BUILT_IN.iter().any(|(_, known, name)| *name == kind && group_of(known) == group_of(version))
}

pub fn type_of(object: &Value) -> (&str, &str) {
    (object["apiVersion"].as_str().unwrap_or("v1"), object["kind"].as_str().unwrap_or_default())
}

/// The type that a resource name such as `pods` stands for. With no `group`, any group will do.
pub fn by_plural(group: Option<&str>, plural: &str) -> Option<ObjectType> {
    let custom = Kind::ALL.iter().map(|kind| (kind.plural(), kind.api_version(), kind.name()));
    let (_, version, kind) = BUILT_IN
        .into_iter()
        .chain(custom)
        .find(|(known, version, _)| *known == plural && group.is_none_or(|group| group == group_of(version)))?;
    Some((version, kind))
}
