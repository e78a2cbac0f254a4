//! `kubectl cluster-info dump`. Without `--output-directory`, it prints all of these one after another.
//!
//! ```text
//! nodes.json
//! NAMESPACE/PLURAL.json
//! NAMESPACE/POD/logs.txt
//! ```

use std::{
    io::{BufRead, BufReader, Cursor, Read},
    sync::LazyLock,
};

use regex::Regex;

use super::interface::{ClusterFolder, FileRole, Layout, PodFile, Standing, manifest_stem};
use crate::{
    source::files::{logs::LogContent, objects::kinds::ObjectFile},
    static_regex,
};

/// Enough for the nodes of a large cluster.
const NODE_LIST_LIMIT: u64 = 64 << 20;
/// What it lists of each namespace.
const NAMESPACED: [&str; 6] = ["events", "services", "daemonsets", "deployments", "replicasets", "pods"];

pub struct Dump;

impl Layout for Dump {
    fn names(&self) -> &'static [&'static str] {
        &["dump"]
    }

    fn classify(&self, path: &[&str]) -> Option<(FileRole, usize)> {
        if let [ref root @ .., namespace, pod, "logs.txt"] = *path {
            let file = PodFile::Log(LogContent::Marked);
            return Some((FileRole::Pod { namespace: namespace.to_owned(), name: pod.to_owned(), file }, root.len()));
        }
        let (name, folders) = path.split_last()?;
        let plural = manifest_stem(name)?;
        let root = match plural {
            "nodes" => folders.len(),
            _ if NAMESPACED.contains(&plural) => folders.len().checked_sub(1)?,
            _ => return None,
        };
        let namespace = folders.get(root).copied().unwrap_or_default();
        Some((FileRole::Objects(ObjectFile::of(None, plural, Some(namespace))?), root))
    }

    fn cluster_folder(&self, root: &[&str]) -> ClusterFolder {
        ClusterFolder { depth: root.len(), standing: Standing::Unproved }
    }
}

/// Whether the text is a dump's standard output: the nodes, whose items name no kind, and then a namespace's events.
pub fn is_in_one_file(mut input: impl Read) -> bool {
    static NODES: LazyLock<Regex> = static_regex!(r#""kind": "NodeList"|items:\s+- metadata:|kind: NodeList"#);
    let mut text = Vec::new();
    // What cannot be read is reported when the objects are.
    let _ = input.by_ref().take(1024).read_to_end(&mut text);
    if !NODES.is_match(&String::from_utf8_lossy(&text)) {
        return false;
    }
    let mut lines =
        BufReader::new(Cursor::new(text).chain(input).take(NODE_LIST_LIMIT)).split(b'\n').map_while(Result::ok);
    let mut has = |kind: &str| lines.any(|line| memchr::memmem::find(&line, kind.as_bytes()).is_some());
    has("NodeList") && has("EventList")
}

pub fn has_logs(text: &[u8]) -> bool {
    memchr::memmem::find(text, b"==== START logs for container ").is_some()
}

/// The lists that are complete once a log of this namespace has been printed.
pub fn lists_before_logs(namespace: &str) -> impl Iterator<Item = ObjectFile> {
    let lists = NAMESPACED.iter().map(move |plural| ObjectFile::of(None, plural, Some(namespace)));
    lists.chain([ObjectFile::of(None, "nodes", Some(""))]).flatten()
}

/// Whether a list begins as its path says: with objects of this namespace, or with nodes if there is none.
pub fn is_list_of(namespace: &str, head: &str) -> bool {
    static NAMESPACE: LazyLock<Regex> = static_regex!(r#"namespace"?: *"?([a-z0-9-]+)"#);
    static NODE: LazyLock<Regex> = static_regex!(r#"kind"?: *"?Node(?:List)?\b"#);
    if namespace.is_empty() {
        // Storage systems and metrics have kinds of the same name.
        return head.contains("kubeletVersion") || NODE.is_match(head) && !NAMESPACE.is_match(head);
    }
    NAMESPACE.captures_iter(head).any(|found| &found[1] == namespace)
}
