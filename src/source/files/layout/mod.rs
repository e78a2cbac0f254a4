//! The layouts of the archives that tools write. To add one, implement [`Layout`] in a new file and list it here.

pub mod dump;
mod folder;
mod hypershift;
mod insights;
mod inspect;
mod interface;
mod rancher;
mod troubleshoot;

pub use interface::{ClusterFolder, FileRole, Layout, PodFile, Standing};

use super::input::path::ARCHIVE_EXTENSIONS;

/// A file belongs to the first of these that knows its path. The first two have paths that end like an inspect's.
const LAYOUTS: &[&dyn Layout] = &[
    &insights::Insights,
    &hypershift::Hypershift,
    &inspect::Inspect,
    &troubleshoot::Troubleshoot,
    &rancher::Rancher,
    &dump::Dump,
    &folder::Folder,
];

const TEXT_EXTENSIONS: [&str; 7] = [".log", ".txt", ".out", ".json", ".jsonl", ".yaml", ".yml"];

/// What a layout says of a file.
pub struct Claim {
    pub layout: &'static dyn Layout,
    pub role: FileRole,
    /// How many parts of the path lead to the layout's root.
    pub root: usize,
    pub cluster: ClusterFolder,
}

pub enum PathClass {
    Known(Claim),
    /// Of no layout so far, but perhaps a log, saved objects or another archive.
    Loose,
    Ignored,
}

pub fn classify(path: &[&str]) -> PathClass {
    let Some((name, folders)) = path.split_last() else { return PathClass::Ignored };
    // macOS adds a hidden file of metadata for every file.
    if name.starts_with('.') || folders.contains(&"__MACOSX") {
        return PathClass::Ignored;
    }
    for &layout in LAYOUTS {
        if let Some((role, root)) = layout.classify(path) {
            return PathClass::Known(Claim { layout, role, root, cluster: layout.cluster_folder(&path[..root]) });
        }
    }
    if name.split('.').skip(1).any(is_readable_extension) { PathClass::Loose } else { PathClass::Ignored }
}

fn is_readable_extension(extension: &str) -> bool {
    TEXT_EXTENSIONS.iter().chain(&ARCHIVE_EXTENSIONS).any(|known| known[1..].eq_ignore_ascii_case(extension))
}

pub fn is_generated_name(folder: &str) -> bool {
    LAYOUTS.iter().any(|layout| layout.is_generated_name(folder))
}

/// The names of all layouts, as in "a, b or c".
pub fn all_names() -> String {
    let mut names: Vec<_> = LAYOUTS.iter().flat_map(|layout| layout.names()).copied().collect();
    names.sort_by_key(|name| *name != "must-gather");
    names.dedup();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds,
        model::Kind,
        source::files::{logs::LogRun, objects::kinds::ObjectFile},
    };

    #[test]
    fn a_path_gives_its_role_and_its_cluster() {
        let log = |run| FileRole::log("ns", "p", "c", run);
        let list_of = |kind| FileRole::Objects(ObjectFile { spec: kinds::find(kind), lists: Some("ns".into()) });
        for (path, role, cluster) in [
            ("top/namespaces/ns/core/pods.yaml", list_of(&Kind::POD), "top"),
            ("namespaces/namespaces/ns/pods/p/c/c/logs/previous.insecure.log", log(LogRun::Previous), "namespaces"),
            (
                "must-gather.local.1/node/img/namespaces/ns/pods/p/c/c/logs/current.log",
                log(LogRun::Current),
                "must-gather.local.1",
            ),
            (
                "hub/quay-io-x-sha256-1f/namespaces/ns/pods/p/c/c/logs/rotated/2.log.2024.gz",
                log(LogRun::Rotated(2, ".2024.gz".into())),
                "hub",
            ),
            ("top/namespaces/ns/core/secrets.yaml", FileRole::Ignored, "top"),
            (
                "top/namespaces/ns/apps.open-cluster-management.io/subscriptions/s.yaml",
                FileRole::Objects(ObjectFile { spec: None, lists: None }),
                "top",
            ),
            ("dump/ns/events.json", list_of(&Kind::EVENT), "dump"),
            ("hostedcluster-bug/hub/namespaces/ns/core/pods.yaml", list_of(&Kind::POD), "hostedcluster-bug/hub"),
            ("top/yamls/namespaced/ns/v1/secrets.yaml", FileRole::Ignored, "top"),
            ("top/yamls/namespaced/ns/kubernetes/jobs.yaml", list_of(&Kind::JOB), "top"),
            ("top/cluster-resources/pods/logs/ns/p/c-logs-errors.log", FileRole::Ignored, "top"),
            (
                "top/conditional/namespaces/ns/pods/p/containers/c/logs-previous/last-50-lines.log",
                log(LogRun::Previous),
                "top",
            ),
        ] {
            let parts: Vec<_> = path.split('/').collect();
            let PathClass::Known(claim) = classify(&parts) else { panic!("{path}") };
            assert_eq!((claim.role, parts[..claim.cluster.depth].join("/")), (role, cluster.to_owned()), "{path}");
        }
        assert!(matches!(classify(&["top", "namespaces", "ns", "core", "._pods.yaml"]), PathClass::Ignored));
        assert!(matches!(classify(&["case", "app.LOG.1"]), PathClass::Loose));
    }
}
