//! The archives of OpenShift's Insights operator. They hold a choice of objects, so no kind is listed in full.
//!
//! ```text
//! config/version.json, config/KIND/[NAMESPACE/]NAME.json      most of them name no kind
//! config/pod/NAMESPACE/logs/POD/CONTAINER_{current,previous}.log, and errors.log or the like, with chosen lines
//! config/node/logs/NODE.log
//! config/alerts.json
//! conditional/namespaces/NAMESPACE/pods/POD/POD.json
//! conditional/namespaces/NAMESPACE/pods/POD/containers/CONTAINER/{logs,logs-previous}/last-N-lines.log
//! namespaces/NAMESPACE/pods/POD/CONTAINER/{current,previous}.log
//! events/NAMESPACE.json
//! ```

use serde_json::{Value, json};

use super::interface::{FileRole, Layout};
use crate::{
    model::Kind,
    source::files::{
        documents::Object,
        logs::{Journal, LogRun, Unit},
        objects::kinds::ObjectFile,
    },
    text,
};

/// The folders of `config` that are not named by a plural.
const OWN_NAMES: [(&str, &str); 4] = [
    ("node", "nodes"),
    ("crd", "customresourcedefinitions"),
    ("pdbs", "poddisruptionbudgets"),
    ("clusterrolebinding", "clusterrolebindings"),
];

pub struct Insights;

impl Layout for Insights {
    fn names(&self) -> &'static [&'static str] {
        &["Insights archive"]
    }

    fn classify(&self, path: &[&str]) -> Option<(FileRole, usize)> {
        (0..path.len()).find_map(|root| Some((telling_file(&path[root..])?, root)))
    }

    fn classify_inside(&self, path: &[&str]) -> Option<FileRole> {
        let is_json = path.last().is_some_and(|file| file.strip_suffix(".json").is_some());
        Some(match *path {
            // Its certificate requests are summaries, and not objects.
            ["config", "secrets" | "configmaps" | "certificatesigningrequests", ..]
            | ["aggregated" | "insights-operator", ..] => FileRole::Ignored,
            ["config", "node", "logs", file] => {
                let node = file.strip_suffix(".log").map(str::to_owned);
                FileRole::Journal(Journal { unit: Some(Unit::Kubelet), node })
            }
            ["namespaces", namespace, "pods", pod, "virt-launcher.json"] => {
                FileRole::log(namespace, pod, "compute", LogRun::Excerpt("virt-launcher".to_owned()))
            }
            ["namespaces", namespace, "pods", pod, container, file] => {
                let run = if file.starts_with("previous") { LogRun::Previous } else { LogRun::Current };
                FileRole::log(namespace, pod, container, run)
            }
            ["config", "alerts.json"] => FileRole::Alerts,
            ["config", "version.json"] => holding("clusterversions"),
            ["events", _] if is_json => holding("events"),
            ["config", "storage", "storageclasses", _] => holding("storageclasses"),
            ["config", kind, _, ..] if is_json => {
                holding(OWN_NAMES.iter().find(|(own, _)| *own == kind).map_or(kind, |(_, plural)| plural))
            }
            ["customresources" | "machinesets" | "namespaces", _, ..] if is_json => {
                FileRole::Objects(ObjectFile::default())
            }
            ["config" | "conditional" | "namespaces" | "cluster-scoped-resources", ..] => FileRole::Ignored,
            _ => return None,
        })
    }

    /// An event has only its namespace, time, type, reason and message.
    fn restore(&self, object: &mut Object) {
        if object.head["kind"] == Kind::EVENT.name() && object.head["metadata"]["name"].is_null() {
            object.edit(restore_event);
        }
    }
}

fn restore_event(event: &mut Value) {
    let field = |key: &str| event[key].as_str().unwrap_or_default().to_owned();
    let namespace = field("namespace");
    let name = format!("{namespace}.{:x}", text::stable_hash([&*field("lastTimestamp"), &*field("message")]));
    event["metadata"] = json!({"namespace": namespace, "name": name});
    event["involvedObject"] = json!({"kind": Kind::NAMESPACE.name(), "name": namespace});
}

/// The paths that no other tool writes.
fn telling_file(path: &[&str]) -> Option<FileRole> {
    Some(match *path {
        ["config", "clusteroperator", _] => holding("clusteroperators"),
        ["config", "clusteroperator", _, _, ..] => FileRole::Objects(ObjectFile::default()),
        ["config", "pod", _, _] | ["conditional", "namespaces", _, "pods", _, _] => holding("pods"),
        ["config", "pod", namespace, "logs", pod, file] => {
            let name = file.strip_suffix(".log").unwrap_or(file);
            match name.rsplit_once('_') {
                Some((container, "current")) => FileRole::log(namespace, pod, container, LogRun::Current),
                Some((container, "previous")) => FileRole::log(namespace, pod, container, LogRun::Previous),
                _ => FileRole::log(namespace, pod, "", LogRun::Excerpt(name.to_owned())),
            }
        }
        ["conditional", "namespaces", namespace, "pods", pod, "containers", container, folder, _] => {
            let run = if folder == "logs-previous" { LogRun::Previous } else { LogRun::Current };
            FileRole::log(namespace, pod, container, run)
        }
        ["conditional", "namespaces", _, _, ..] => FileRole::Ignored,
        _ => return None,
    })
}

/// Objects of any other kind than those in the table name their own.
fn holding(plural: &str) -> FileRole {
    FileRole::Objects(ObjectFile::of(None, plural, None).unwrap_or_default())
}
