//! Events, from their own table or from the end of a description.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::times::ago;
use crate::{
    kinds,
    model::{Kind, ObjectRef, Time},
    source::files::pasted::text::Row,
    static_regex, text,
};

pub struct PastedEvent<'a> {
    pub about: ObjectRef,
    pub is_warning: bool,
    pub reason: &'a str,
    pub message: &'a str,
    pub first: Option<Time>,
    pub last: Option<Time>,
    count: Option<u32>,
    field_path: &'a str,
}

impl<'a> PastedEvent<'a> {
    pub fn new(row: &'a Row, about: ObjectRef, now: Time) -> Self {
        // `2m (x700 over 3h)`
        let seen = row.get("LAST SEEN");
        let repeats = seen.split_once("(x").and_then(|(_, repeats)| repeats.split_once(" over "));
        let (count, first) = repeats.unwrap_or((row.get("COUNT"), row.get("FIRST SEEN")));
        let last = ago(now, seen.split(' ').next().unwrap_or_default());
        Self {
            about,
            is_warning: row.get("TYPE") == "Warning",
            reason: row.get("REASON"),
            message: row.get("MESSAGE"),
            first: ago(now, first).or(last),
            last,
            count: count.parse().ok(),
            field_path: row.get("SUBOBJECT"),
        }
    }

    /// The same event has the same name, whichever command printed it.
    pub fn to_json(&self) -> Value {
        let ObjectRef { namespace, name, kind, .. } = &self.about;
        let own_name = format!("{name}.{:x}", text::stable_hash([kind.name(), self.reason, self.message]));
        let version =
            kinds::find(kind).map_or_else(|| format!("{}/v1", kind.group()), |spec| spec.api_version.to_string());
        json!({
            "apiVersion": "v1", "kind": "Event", "metadata": {"namespace": namespace, "name": own_name},
            "involvedObject": {
                "apiVersion": version.trim_start_matches('/'), "kind": kind.name(),
                "namespace": namespace, "name": name, "fieldPath": self.field_path,
            },
            "type": if self.is_warning { "Warning" } else { "Normal" }, "reason": self.reason, "message": self.message,
            "count": self.count, "firstTimestamp": self.first, "lastTimestamp": self.last,
        })
    }
}

/// Of a row's `pod/web-0`. `namespace` is that of the event.
pub fn object_of(row: &Row, namespace: &str) -> Option<ObjectRef> {
    let (written, name) = row.get("OBJECT").split_once('/')?;
    let spec = kinds::all().iter().find(|spec| spec.kind.name().eq_ignore_ascii_case(written));
    let kind = spec.map_or_else(|| Kind::new("", written), |spec| spec.kind.clone());
    let namespace = if spec.is_none_or(kinds::KindSpec::is_namespaced) { namespace } else { "" };
    Some(ObjectRef::default().neighbour(kind, namespace, name))
}

/// The pod that a message of the scheduler or the kubelet names.
pub fn pod_named_in(message: &str) -> Option<ObjectRef> {
    static ASSIGNED: LazyLock<Regex> = static_regex!(r"assigned (?<namespace>[a-z0-9-]+)/(?<pod>[a-z0-9.-]+) to");
    static IN_POD: LazyLock<Regex> = static_regex!(r"in pod (?<pod>[a-z0-9.-]+)_(?<namespace>[a-z0-9-]+)\(");
    let found = ASSIGNED.captures(message).or_else(|| IN_POD.captures(message))?;
    Some(ObjectRef::default().neighbour(Kind::POD, &found["namespace"], &found["pod"]))
}
