//! The bundles of Rancher's support-bundle-kit, which Harvester and Longhorn use.
//!
//! ```text
//! metadata.yaml
//! yamls/cluster/[GROUP/]VERSION/PLURAL.yaml
//! yamls/namespaced/NAMESPACE/[GROUP/]VERSION/PLURAL.yaml      the first versions have `kubernetes/PLURAL.yaml`
//! logs/NAMESPACE/POD/CONTAINER.log, and CONTAINER.log.1 for the previous run
//! ```

use serde_json::Value;

use super::interface::{FileRole, Layout};
use crate::{
    model::Time,
    source::files::{documents::Object, logs::LogRun, objects::kinds::ObjectFile},
};

/// In these, a key with an empty value is not the same as no key.
const MAPS: [&str; 6] = ["labels", "annotations", "matchLabels", "nodeSelector", "selector", "data"];

pub struct Rancher;

impl Layout for Rancher {
    fn names(&self) -> &'static [&'static str] {
        &["support bundle"]
    }

    fn classify(&self, path: &[&str]) -> Option<(FileRole, usize)> {
        let root = path.iter().rposition(|folder| *folder == "yamls")?;
        let (namespace, api, file) = match path[root + 1..] {
            ["cluster", ref api @ .., file] => ("", api, file),
            ["namespaced", namespace, ref api @ .., file] => (namespace, api, file),
            _ => return None,
        };
        let plural = file.strip_suffix(".yaml")?;
        let file = match *api {
            ["v1"] => ObjectFile::of(Some(""), plural, Some(namespace)),
            [group, _] => ObjectFile::of(Some(group), plural, Some(namespace)),
            ["kubernetes"] => ObjectFile::of(None, plural, Some(namespace)),
            [_] if plural != "secrets" => Some(ObjectFile::default()),
            _ => return None,
        };
        Some((FileRole::objects(file), root))
    }

    fn classify_inside(&self, path: &[&str]) -> Option<FileRole> {
        match *path {
            ["metadata.yaml"] => Some(FileRole::Timestamps),
            ["logs", namespace, pod, file] => Some(match file.rsplit_once(".log") {
                Some((container, "")) => FileRole::log(namespace, pod, container, LogRun::Current),
                Some((container, ".1")) => FileRole::log(namespace, pod, container, LogRun::Previous),
                _ => FileRole::Ignored,
            }),
            ["yamls" | "logs" | "nodes" | "external", ..]
            | ["bundleGenerationError.log" | "prometheus-alerts.json"] => Some(FileRole::Ignored),
            _ => None,
        }
    }

    fn parse_timestamps(&self, text: &str) -> Vec<Time> {
        let fields = text.lines().filter_map(|line| line.split_once(':'));
        let values = fields.filter(|(key, _)| key.trim().eq_ignore_ascii_case("bundleCreatedAt"));
        values.filter_map(|(_, value)| value.trim().trim_matches(['"', '\'']).parse().ok()).collect()
    }

    /// The kit writes the text `null` for every null and every empty string.
    fn restore(&self, object: &mut Object) {
        object.edit(|value| restore_nulls(value, false));
    }
}

fn restore_nulls(value: &mut Value, is_map: bool) {
    match value {
        Value::String(text) if text == "null" => text.clear(),
        Value::Array(items) => items.iter_mut().for_each(|item| restore_nulls(item, false)),
        Value::Object(fields) => {
            // Which of the two it was is not known, and leaving it out suits both. An empty class asks for no default.
            fields.retain(|key, value| is_map || key == "storageClassName" || *value != "null");
            for (key, value) in fields {
                restore_nulls(value, MAPS.contains(&key.as_str()));
            }
        }
        _ => {}
    }
}
