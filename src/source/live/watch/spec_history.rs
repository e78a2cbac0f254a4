//! Keeps the last spec of each watched object, to tell how the next version differs.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    decode::settings,
    model::{ObjectRef, SpecChange, Time},
    text,
};

const OBJECT_LIMIT: usize = 256 << 10;
const MEMORY_LIMIT: usize = 16 << 20;
const NOTHING: &str = "{}";

#[derive(Default)]
pub struct SpecHistory {
    versions: HashMap<ObjectRef, Snapshot>,
    memory: usize,
}

struct Snapshot {
    /// `None` past a limit. The hash still tells that it has changed.
    json: Option<Box<str>>,
    hash: u64,
    resource_version: u64,
    written: Option<Time>,
}

/// How an object came to be seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sighting {
    /// It may have been there for long.
    InFirstList,
    Later,
}

impl SpecHistory {
    /// Takes the whole object.
    pub fn observe(&mut self, id: &ObjectRef, object: &str, sighting: Sighting, now: Time) -> Option<SpecChange> {
        let new = settings::settings(object).ok()?;
        // Two watches may have the object, and one may be behind the other.
        if self.versions.get(id).is_some_and(|old| new.resource_version < old.resource_version) {
            return None;
        }
        let old = self.forget_version(id);
        let hash = text::stable_hash([&*new.json]);
        let has_room = new.json.len() <= OBJECT_LIMIT && self.memory + new.json.len() <= MEMORY_LIMIT;
        let json: Option<Box<str>> = has_room.then(|| new.json.as_str().into());
        self.memory += json.as_deref().map_or(0, str::len);
        let version =
            Snapshot { json: json.clone(), hash, resource_version: new.resource_version, written: new.written };
        self.versions.insert(id.clone(), version);

        let is_new = old.is_none();
        let (before, written) = match old {
            Some(old) if old.hash == hash => return None,
            Some(old) => (old.json, old.written),
            None if sighting == Sighting::InFirstList => return None,
            None => (Some(NOTHING.into()), None),
        };
        let parse = |json: &str| serde_json::from_str::<Value>(json).unwrap_or_default();
        let (old_value, new_value) = (before.as_deref().map(parse).unwrap_or_default(), parse(&new.json));
        let summary = match before.as_deref() {
            _ if is_new => "created".to_owned(),
            Some(_) => settings::summary(&old_value, &new_value)?,
            None => "changed, and the earlier version was not kept".to_owned(),
        };
        let by = settings::author(object, &old_value, &new_value, written);
        Some(SpecChange { object: id.clone(), time: now, by, summary, versions: before.zip(json).map(Into::into) })
    }

    pub fn observe_deletion(&mut self, id: &ObjectRef, now: Time) -> Option<SpecChange> {
        let versions = self.forget_version(id)?.json.map(|before| [before, NOTHING.into()]);
        Some(SpecChange { object: id.clone(), time: now, by: None, summary: "deleted".to_owned(), versions })
    }

    /// For an object that is no longer watched.
    pub fn forget(&mut self, id: &ObjectRef) {
        self.forget_version(id);
    }

    fn forget_version(&mut self, id: &ObjectRef) -> Option<Snapshot> {
        let version = self.versions.remove(id)?;
        self.memory -= version.json.as_deref().map_or(0, str::len);
        Some(version)
    }
}

#[cfg(test)]
mod tests {
    use super::{OBJECT_LIMIT, Sighting, SpecHistory};
    use crate::testing::*;

    fn write(manager: &str, second: i64, fields: &Value) -> Value {
        json!({"manager": manager, "time": at(second), "fieldsV1": fields})
    }

    /// What is said of each version in turn.
    fn changes(versions: &[Value]) -> Vec<String> {
        let mut history = SpecHistory::default();
        let seen = versions
            .iter()
            .filter_map(|json| history.observe(&pod_id("x"), &json.to_string(), Sighting::InFirstList, at(0)));
        seen.map(|change| format!("{}: {}", change.by.as_deref().unwrap_or("?"), change.summary)).collect()
    }

    #[test]
    fn a_change_is_put_down_to_the_manager_that_wrote_the_field() {
        let containers = json!({"f:spec": {"f:containers": {"k:{}": {}}}});
        let helm = write("helm", 0, &containers);
        let scale =
            json!({"manager": "kubectl-scale", "subresource": "scale", "fieldsV1": {"f:spec": {"f:replicas": {}}}});
        let status = with(write("controller", 99, &json!({"f:status": {}})), &json!({"subresource": "status"}));
        let version = |replicas: u32, container: Value, writes: Value| json!({"metadata": {"managedFields": writes}, "spec": {"replicas": replicas, "containers": [container]}, "status": {"n": replicas}});
        let set = write("kubectl-set", 5, &containers);
        let versions = [
            version(1, json!({"name": "a", "image": "1", "tty": true}), json!([helm])),
            with(
                version(1, json!({"name": "a", "image": "1", "tty": true}), json!([helm, status])),
                &json!({"status": {"n": 7}}),
            ),
            version(1, json!({"name": "a", "image": "2", "tty": true}), json!([helm, set, status])),
            version(0, json!({"name": "a", "image": "2", "tty": true}), json!([helm, set, scale])),
            version(0, json!({"name": "a", "image": "2"}), json!([helm, set, scale])),
        ];
        assert_eq!(
            changes(&versions),
            [
                "kubectl-set: spec.containers[a].image: 1 → 2",
                "kubectl-scale: spec.replicas: 1 → 0",
                "?: spec.containers[a].tty: true → none"
            ]
        );
    }

    #[test]
    fn an_older_version_from_another_watch_is_no_change() {
        let version = |number: &str| json!({"metadata": {"resourceVersion": number}, "data": {"a": number}});
        assert_eq!(changes(&["1", "3", "2", "3"].map(version)), ["?: data.a: 1 → 3"]);
    }

    #[test]
    fn a_change_to_an_object_that_is_too_large_is_still_seen() {
        let version = |letter: &str| json!({"data": {"a": letter.repeat(OBJECT_LIMIT)}});
        assert_eq!(changes(&["a", "a", "b"].map(version)), ["?: changed, and the earlier version was not kept"]);
    }
}
