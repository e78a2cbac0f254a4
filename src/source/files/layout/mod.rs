//! The layouts of the archives that tools write. To add one, implement [`Layout`] in a new file and list it here.

mod dump;
mod inspect;
mod interface;

pub use interface::{FileRole, Layout, LogFile, PodFile};

use super::input::path::ARCHIVE_EXTENSIONS;

/// A file belongs to the first of these that knows its path.
const LAYOUTS: &[&dyn Layout] = &[&inspect::Inspect, &dump::Dump];

const TEXT_EXTENSIONS: [&str; 7] = [".log", ".txt", ".out", ".json", ".jsonl", ".yaml", ".yml"];

pub enum PathClass<'a> {
    Known {
        layout: &'static dyn Layout,
        role: FileRole<'a>,
        /// How many parts of the path lead to the layout's root.
        root: usize,
    },
    /// Of no layout, but perhaps a log, saved objects or another archive.
    Loose,
    Ignored,
}

pub fn classify<'a>(path: &[&'a str]) -> PathClass<'a> {
    let Some((name, folders)) = path.split_last() else { return PathClass::Ignored };
    // macOS adds a hidden file of metadata for every file.
    if name.starts_with('.') || folders.contains(&"__MACOSX") {
        return PathClass::Ignored;
    }
    for &layout in LAYOUTS {
        if let Some((role, root)) = layout.classify(path) {
            return PathClass::Known { layout, role, root };
        }
    }
    if name.split('.').skip(1).any(is_readable_extension) { PathClass::Loose } else { PathClass::Ignored }
}

fn is_readable_extension(extension: &str) -> bool {
    TEXT_EXTENSIONS.iter().chain(&ARCHIVE_EXTENSIONS).any(|known| known[1..].eq_ignore_ascii_case(extension))
}

/// The folder that stands for the cluster of this root. Every layout is asked, since one can be inside another.
pub fn cluster_folder<'p, 'a>(root: &'p [&'a str]) -> &'p [&'a str] {
    LAYOUTS.iter().fold(root, |folder, layout| layout.cluster_folder(folder))
}

pub fn is_generated_name(folder: &str) -> bool {
    LAYOUTS.iter().any(|layout| layout.is_generated_name(folder))
}

/// The names of all layouts, as in "a, b or c".
pub fn all_names() -> String {
    let mut names: Vec<_> = LAYOUTS.iter().flat_map(|layout| layout.names()).copied().collect();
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
        let log = |run| FileRole::Pod { namespace: "ns", name: "p", file: PodFile::Log { container: "c".into(), run } };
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
            ("dump/ns/p/logs.txt", FileRole::PossibleLog { namespace: "ns", pod: "p" }, "dump"),
        ] {
            let parts: Vec<_> = path.split('/').collect();
            let PathClass::Known { role: found, root, .. } = classify(&parts) else { panic!("{path}") };
            assert_eq!((found, cluster_folder(&parts[..root]).join("/")), (role, cluster.to_owned()), "{path}");
        }
        assert!(matches!(classify(&["top", "namespaces", "ns", "core", "._pods.yaml"]), PathClass::Ignored));
        assert!(matches!(classify(&["case", "app.LOG.1"]), PathClass::Loose));
    }
}
