//! What a file is, by where `oc adm inspect`, a must-gather or `kubectl cluster-info dump` puts it.

use crate::model::Kind;

/// The kinds that are read besides those of [`Kind`]: the plural, the API version and the name.
pub const BUILT_IN: [(&str, &str, &str); 8] = [
    ("pods", "v1", "Pod"),
    ("events", "v1", "Event"),
    ("nodes", "v1", "Node"),
    ("deployments", "apps/v1", "Deployment"),
    ("statefulsets", "apps/v1", "StatefulSet"),
    ("daemonsets", "apps/v1", "DaemonSet"),
    ("jobs", "batch/v1", "Job"),
    ("cronjobs", "batch/v1", "CronJob"),
];
const LOOSE_ENDINGS: [&str; 12] =
    ["log", "txt", "out", "json", "jsonl", "yaml", "yml", "gz", "tgz", "zst", "xz", "zip"];

/// An API version and a kind.
pub type Type = (&'static str, &'static str);

#[derive(Debug, PartialEq, Eq)]
pub enum Role<'a> {
    /// The times at which a gather began and ended.
    Stamps,
    /// With the type of those that name none.
    Objects(Type),
    /// Objects in a dump.
    Dumped(Type),
    OfPod {
        namespace: &'a str,
        pod: &'a str,
        file: PodFile,
    },
    /// It is read only if it turns out to be in no gather.
    Loose,
    Ignored,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PodFile {
    Status,
    Log { container: String, run: Run },
}

/// In the order in which they were written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Run {
    /// With the restart count of its run, and the time in its name.
    Rotated(u32, String),
    Previous,
    Current,
}

/// The role of a path, and how many of its parts lead to the root of its gather.
pub fn classify<'a>(parts: &[&'a str]) -> (Role<'a>, usize) {
    let Some((name, folders)) = parts.split_last() else { return (Role::Ignored, 0) };
    // macOS adds a hidden twin of every file.
    if name.starts_with('.') || folders.contains(&"__MACOSX") {
        return (Role::Ignored, 0);
    }
    let inspected = (0..parts.len()).find_map(|root| Some((inspected(&parts[root..])?, root)));
    let dumped = || {
        let plural = name.strip_suffix(".json").or(name.strip_suffix(".yaml"))?;
        let depth = match plural {
            _ if folders.iter().any(|folder| is_image(folder)) => return None,
            "nodes" => 1,
            "pods" | "events" | "deployments" | "replicasets" | "daemonsets" => 2,
            _ => return None,
        };
        Some((Role::Dumped(type_of(None, plural)?), parts.len().checked_sub(depth)?))
    };
    inspected.or_else(dumped).unwrap_or_else(|| {
        let is_readable =
            name.split('.').skip(1).any(|ending| ending == "tar" || LOOSE_ENDINGS.contains(&&*ending.to_lowercase()));
        let role = match *name {
            "timestamp" => Role::Stamps,
            _ if is_readable => Role::Loose,
            _ => Role::Ignored,
        };
        (role, folders.len())
    })
}

fn inspected<'a>(parts: &[&'a str]) -> Option<Role<'a>> {
    let yaml = |file: &'a str| file.strip_suffix(".yaml").or(file.strip_suffix(".json"));
    let (group, plural) = match *parts {
        ["namespaces", namespace, "pods", pod, ref rest @ ..] => {
            let log = |container: &str, run| PodFile::Log { container: container.to_owned(), run };
            let file = match *rest {
                [file] if yaml(file) == Some(pod) => PodFile::Status,
                [container, _, "logs", file] if file.starts_with("current.") => log(container, Run::Current),
                [container, _, "logs", file] if file.starts_with("previous.") => log(container, Run::Previous),
                [container, _, "logs", "rotated", file] => {
                    let (count, time) = file.split_once(".log")?;
                    log(container, Run::Rotated(count.parse().ok()?, time.to_owned()))
                }
                _ => return None,
            };
            return Some(Role::OfPod { namespace, pod, file });
        }
        ["namespaces", _, group, file] | ["cluster-scoped-resources", group, file] => (group, yaml(file)?),
        ["namespaces", _, group, plural, file] | ["cluster-scoped-resources", group, plural, file] => {
            (group, yaml(file).and(Some(plural))?)
        }
        _ => return None,
    };
    Some(type_of(Some(if group == "core" { "" } else { group }), plural).map_or(Role::Ignored, Role::Objects))
}

fn type_of(group: Option<&str>, plural: &str) -> Option<Type> {
    let custom = Kind::ALL.iter().map(|kind| (kind.plural(), kind.api_version(), kind.name()));
    let is_it = |(known, version, _): &(&str, &str, &str)| {
        *known == plural && group.is_none_or(|group| group == crate::model::group_of(version))
    };
    BUILT_IN.into_iter().chain(custom).find(is_it).map(|(_, version, kind)| (version, kind))
}

/// A must-gather has a root for each of its images, and they are all of one cluster.
pub fn gather_of<'p, 'a>(root: &'p [&'a str]) -> &'p [&'a str] {
    let wrapper = root
        .iter()
        .rposition(|folder| folder.starts_with("must-gather.local") && !folder.contains(".tar"))
        .map(|at| at + 1);
    let image = root.iter().rposition(|folder| is_image(folder)).filter(|&at| at > 0);
    &root[..wrapper.or(image).unwrap_or(root.len())]
}

fn is_image(folder: &str) -> bool {
    folder.contains("-sha256-") || folder.starts_with("quay-io-") || folder.starts_with("registry-redhat-io-")
}

/// A name that the tools make up, which tells nobody whose gather it is.
pub fn is_generic(folder: &str) -> bool {
    matches!(folder, "must-gather" | "inspect")
        || folder.starts_with("must-gather.local")
        || folder.starts_with("inspect.local")
        || is_image(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_gives_its_role_and_its_gather() {
        let log = |run| Role::OfPod { namespace: "ns", pod: "p", file: PodFile::Log { container: "c".into(), run } };
        for (path, role, gather) in [
            ("top/namespaces/ns/core/pods.yaml", Role::Objects(("v1", "Pod")), "top"),
            ("namespaces/namespaces/ns/pods/p/c/c/logs/previous.insecure.log", log(Run::Previous), "namespaces"),
            (
                "must-gather.local.1/node/img/namespaces/ns/pods/p/c/c/logs/current.log",
                log(Run::Current),
                "must-gather.local.1",
            ),
            (
                "hub/quay-io-x-sha256-1f/namespaces/ns/pods/p/c/c/logs/rotated/2.log.2024.gz",
                log(Run::Rotated(2, ".2024.gz".into())),
                "hub",
            ),
            ("top/namespaces/ns/core/secrets.yaml", Role::Ignored, "top"),
            ("top/namespaces/ns/apps.open-cluster-management.io/subscriptions/s.yaml", Role::Ignored, "top"),
            ("top/namespaces/ns/core/._pods.yaml", Role::Ignored, ""),
            ("dump/ns/events.json", Role::Dumped(("v1", "Event")), "dump"),
            ("dump/ns/p/logs.txt", Role::Loose, "dump/ns/p"),
        ] {
            let parts: Vec<_> = path.split('/').collect();
            let (found, root) = classify(&parts);
            assert_eq!((found, gather_of(&parts[..root]).join("/")), (role, gather.to_owned()), "{path}");
        }
    }
}
