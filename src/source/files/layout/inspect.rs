//! `oc adm inspect`, and the must-gathers that are made of it.
//!
//! ```text
//! timestamp
//! cluster-scoped-resources/GROUP/PLURAL.yaml, or GROUP/PLURAL/NAME.yaml
//! namespaces/NAMESPACE/NAMESPACE.yaml
//! namespaces/NAMESPACE/GROUP/PLURAL.yaml, or GROUP/PLURAL/NAME.yaml
//! namespaces/NAMESPACE/pods/POD/POD.yaml
//! namespaces/NAMESPACE/pods/POD/CONTAINER/CONTAINER/logs/{current.log, previous.log, rotated/RESTARTS.log.TIME}
//! host_service_logs/ROLE/{kubelet,crio}_service.log
//! nodes/NODE/NODE_logs_kubelet.gz
//! monitoring/prometheus/rules.json, or in older ones monitoring/alerts.json
//! ```

use chrono::DateTime;

use super::interface::{ClusterFolder, FileRole, Layout, PodFile, Standing, manifest_stem};
use crate::{
    model::Time,
    source::files::{
        logs::{Journal, LogRun, Unit},
        objects::kinds::{ObjectFile, holds_credentials},
    },
};

/// Any other API group has a dot in its name.
const PLAIN_GROUPS: [&str; 5] = ["core", "apps", "batch", "autoscaling", "policy"];

pub struct Inspect;

impl Layout for Inspect {
    fn names(&self) -> &'static [&'static str] {
        &["must-gather", "inspect"]
    }

    fn classify(&self, path: &[&str]) -> Option<(FileRole, usize)> {
        if let [root @ .., "timestamp"] = path {
            return Some((FileRole::Timestamps, root.len()));
        }
        (0..path.len()).find_map(|root| Some((role_below_root(&path[root..])?, root)))
    }

    fn classify_inside(&self, path: &[&str]) -> Option<FileRole> {
        Some(match *path {
            ["monitoring", "alerts.json"] | ["monitoring", "prometheus", "rules.json" | "alerts.json"] => {
                FileRole::Alerts
            }
            _ => FileRole::Ignored,
        })
    }

    /// A must-gather has a root for each of its images.
    fn cluster_folder(&self, root: &[&str]) -> ClusterFolder {
        let is_must_gather = |folder: &&str| folder.starts_with("must-gather.local") && !folder.contains(".tar");
        if let Some(must_gather) = root.iter().rposition(is_must_gather) {
            return ClusterFolder { depth: must_gather + 1, standing: Standing::Whole };
        }
        let depth = match root.iter().rposition(|folder| is_image_folder(folder)) {
            Some(image) if image > 0 => image,
            _ => root.len(),
        };
        ClusterFolder { depth, standing: Standing::MayBePart }
    }

    fn parse_timestamps(&self, text: &str) -> Vec<Time> {
        text.lines().filter_map(parse_timestamp).collect()
    }

    fn is_generated_name(&self, folder: &str) -> bool {
        matches!(folder, "must-gather" | "inspect" | "namespaces")
            || folder.starts_with("must-gather.local")
            || folder.starts_with("inspect.local")
            || is_image_folder(folder)
    }
}

/// A must-gather names a folder after each image that it ran.
fn is_image_folder(folder: &str) -> bool {
    folder.contains("-sha256-") || folder.starts_with("quay-io-") || folder.starts_with("registry-redhat-io-")
}

fn role_below_root(path: &[&str]) -> Option<FileRole> {
    let (group, plural, lists) = match *path {
        ["namespaces", namespace, "pods", name, ref rest @ ..] => return pod_file(namespace, name, rest),
        ["namespaces", namespace, file] if manifest_stem(file) == Some(namespace) => ("core", "namespaces", None),
        ["namespaces", namespace, group, file] => (group, manifest_stem(file)?, Some(namespace)),
        ["cluster-scoped-resources", group, file] => (group, manifest_stem(file)?, Some("")),
        ["namespaces", _, group, plural, file] | ["cluster-scoped-resources", group, plural, file]
            if manifest_stem(file).is_some() =>
        {
            (group, plural, None)
        }
        _ => return journal(path).map(FileRole::Journal),
    };
    if !group.contains('.') && !PLAIN_GROUPS.contains(&group) {
        return None;
    }
    let group = if group == "core" { "" } else { group };
    Some(match ObjectFile::of(Some(group), plural, lists) {
        Some(file) => FileRole::Objects(file),
        None if holds_credentials(group, plural) => FileRole::Ignored,
        None => FileRole::OtherObjects,
    })
}

fn pod_file(namespace: &str, pod: &str, path: &[&str]) -> Option<FileRole> {
    let (container, run) = match *path {
        [file] if manifest_stem(file) == Some(pod) => {
            return Some(FileRole::Pod {
                namespace: namespace.to_owned(),
                name: pod.to_owned(),
                file: PodFile::Status,
            });
        }
        [container, _, "logs", file] if file.starts_with("current.") => (container, LogRun::Current),
        [container, _, "logs", file] if file.starts_with("previous.") => (container, LogRun::Previous),
        [container, _, "logs", "rotated", file] => {
            let (restarts, time) = file.split_once(".log")?;
            (container, LogRun::Rotated(restarts.parse().ok()?, time.to_owned()))
        }
        _ => return None,
    };
    Some(FileRole::log(namespace, pod, container, run))
}

fn journal(path: &[&str]) -> Option<Journal> {
    let (unit, node) = match *path {
        ["host_service_logs", _, file] if file.starts_with("kubelet_service.log") => (Unit::Kubelet, None),
        ["host_service_logs", _, file] if file.starts_with("crio_service.log") => (Unit::Crio, None),
        ["nodes", node, file] if file.contains("_logs_kubelet") => (Unit::Kubelet, Some(node.to_owned())),
        _ => return None,
    };
    Some(Journal { unit: Some(unit), node })
}

/// As Go prints a time, `2023-02-10 11:46:48.123456789 +0000 UTC m=+0.05`, or in RFC 3339.
fn parse_timestamp(line: &str) -> Option<Time> {
    let line = line.trim_start_matches('\u{feff}').trim();
    let go_time = DateTime::parse_and_remainder(line, "%Y-%m-%d %H:%M:%S%.f %z").map(|(time, _)| time);
    Some(go_time.or_else(|_| DateTime::parse_from_rfc3339(line)).ok()?.to_utc())
}
