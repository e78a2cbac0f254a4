//! `hypershift dump cluster`. It is an inspect of the management cluster, with these files besides. ACM's must-gather
//! writes it into its own root.
//!
//! ```text
//! namespaces/NAMESPACE/core/pods/logs/POD-CONTAINER.log, and POD-CONTAINER-previous.log
//! hostedcluster-NAME/                        an inspect of the hosted cluster, with worker.nodes.log
//! external-infra-clusters/nodepool-UID/      an inspect of a cluster that runs its virtual machines
//! hypershift-dump.tar.gz                     all of the above again
//! ```

use super::{
    inspect::Inspect,
    interface::{ClusterFolder, FileRole, Layout, Standing},
};
use crate::{
    model::Time,
    source::files::logs::{Journal, LogName},
};

pub struct Hypershift;

impl Layout for Hypershift {
    fn names(&self) -> &'static [&'static str] {
        &["hosted cluster dump"]
    }

    fn classify(&self, path: &[&str]) -> Option<(FileRole, usize)> {
        match *path {
            [ref root @ .., "namespaces", namespace, "core", "pods", "logs", file] => {
                Some((FileRole::NamedLog(LogName::in_namespace(namespace, file)?), root.len()))
            }
            [ref root @ .., "hypershift-dump.tar.gz"] => Some((FileRole::PackedCopy, root.len())),
            [ref root @ .., "worker.nodes.log"] if is_guest(root) => {
                Some((FileRole::Journal(Journal { unit: None, node: None }), root.len()))
            }
            _ if (1..path.len()).any(|root| is_guest(&path[..root])) => {
                Inspect.classify(path).filter(|(_, root)| is_guest(&path[..*root]))
            }
            _ => None,
        }
    }

    fn cluster_folder(&self, root: &[&str]) -> ClusterFolder {
        if is_guest(root) {
            ClusterFolder { depth: root.len(), standing: Standing::Guest }
        } else {
            Inspect.cluster_folder(root)
        }
    }

    fn parse_timestamps(&self, text: &str) -> Vec<Time> {
        Inspect.parse_timestamps(text)
    }
}

fn is_guest(root: &[&str]) -> bool {
    match root {
        [.., "external-infra-clusters", _] => true,
        [.., folder] => folder.starts_with("hostedcluster-"),
        [] => false,
    }
}
