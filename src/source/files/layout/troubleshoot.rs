//! The support bundles of troubleshoot.sh.
//!
//! ```text
//! cluster-resources/KIND.json, or KIND/NAMESPACE.json, and KIND-errors.json
//! cluster-resources/custom-resources/PLURAL.GROUP.yaml, or PLURAL.GROUP/NAMESPACE.yaml
//! cluster-resources/pods/logs/NAMESPACE/POD/CONTAINER.log, and CONTAINER-previous.log
//! COLLECTOR/POD.log, or COLLECTOR/POD/CONTAINER.log      newer versions write these as links to the logs above
//! ```

use super::interface::{FileRole, Layout, manifest_stem};
use crate::source::files::{
    input::path::is_archive_name,
    logs::{LogName, LogRun},
    objects::kinds::ObjectFile,
};

/// The kinds that it does not call by their plurals, with or without hyphens.
const OWN_NAMES: [(&str, &str); 6] = [
    ("pvcs", "persistentvolumeclaims"),
    ("pvs", "persistentvolumes"),
    ("ingress", "ingresses"),
    ("network-policy", "networkpolicies"),
    ("resource-quota", "resourcequotas"),
    ("storage", "storageclasses"),
];

pub struct Troubleshoot;

impl Layout for Troubleshoot {
    fn names(&self) -> &'static [&'static str] {
        &["support bundle"]
    }

    fn classify(&self, path: &[&str]) -> Option<(FileRole, usize)> {
        let root = path.iter().rposition(|folder| *folder == "cluster-resources")?;
        Some((cluster_resource(&path[root + 1..])?, root))
    }

    /// Whoever writes a bundle's spec names its collectors, so a log can be in any folder.
    fn classify_inside(&self, path: &[&str]) -> Option<FileRole> {
        match path {
            [file] if is_archive_name(file) => None,
            ["cluster-resources" | "host-collectors", ..] => Some(FileRole::Ignored),
            _ => Some(LogName::at(path).map_or(FileRole::Ignored, FileRole::NamedLog)),
        }
    }
}

fn cluster_resource(path: &[&str]) -> Option<FileRole> {
    let file = match *path {
        ["pods", "logs", _, _, file] if file.ends_with("-logs-errors.log") => return Some(FileRole::Ignored),
        ["pods", "logs", namespace, pod, file] => {
            let name = file.strip_suffix(".log")?;
            return Some(match name.strip_suffix("-previous") {
                Some(container) => FileRole::log(namespace, pod, container, LogRun::Previous),
                None => FileRole::log(namespace, pod, name, LogRun::Current),
            });
        }
        ["custom-resources", file] => custom(manifest_stem(file)?, "")?,
        ["custom-resources", resource, file] => custom(resource, manifest_stem(file)?)?,
        // It has only the namespaces that the spec asks for.
        ["namespaces.json"] => built_in("namespaces", None)?,
        [file] => {
            let name = file.strip_suffix(".json")?;
            if let Some(kind) = name.strip_suffix("-errors") {
                return built_in(kind, None).map(|_| FileRole::Errors);
            }
            built_in(name, Some(""))?
        }
        [kind, file] => built_in(kind, Some(file.strip_suffix(".json")?))?,
        _ => return None,
    };
    Some(FileRole::Objects(file))
}

fn built_in(name: &str, lists: Option<&str>) -> Option<ObjectFile> {
    let plural = OWN_NAMES.iter().find(|(own, _)| *own == name).map_or(name, |(_, plural)| plural);
    ObjectFile::of(None, &plural.replace('-', ""), lists)
}

fn custom(resource: &str, namespace: &str) -> Option<ObjectFile> {
    let (plural, group) = resource.split_once('.')?;
    ObjectFile::of(Some(group), plural, Some(namespace))
}
