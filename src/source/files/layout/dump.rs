//! `kubectl cluster-info dump --output-directory`.
//!
//! ```text
//! nodes.json
//! NAMESPACE/PLURAL.json
//! NAMESPACE/POD/logs.txt
//! ```

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::{
    inspect::is_image_folder,
    interface::{FileRole, Layout, LogFile},
};
use crate::{
    model::Gap,
    source::{
        files::{
            logs::{LineSender, LogRun, PodLogs, ReadRanges},
            objects::kinds::ObjectFile,
            store::StoredFile,
        },
        stamp::CriFlags,
    },
    static_regex,
};

pub struct Dump;

impl Layout for Dump {
    fn names(&self) -> &'static [&'static str] {
        &["dump"]
    }

    fn classify<'a>(&self, path: &[&'a str]) -> Option<(FileRole<'a>, usize)> {
        if let [ref root @ .., namespace, pod, "logs.txt"] = *path {
            return Some((FileRole::PossibleLog { namespace, pod }, root.len()));
        }
        let (name, folders) = path.split_last()?;
        // The scripts of a must-gather write files with the same names.
        if folders.iter().any(|folder| is_image_folder(folder)) {
            return None;
        }
        let plural = name.strip_suffix(".json").or(name.strip_suffix(".yaml"))?;
        let root = match plural {
            "nodes" => folders.len(),
            "pods" | "events" | "deployments" | "replicasets" | "daemonsets" | "services" => {
                folders.len().checked_sub(1)?
            }
            _ => return None,
        };
        let namespace = folders.get(root).copied().unwrap_or_default();
        Some((FileRole::Objects(ObjectFile::of(None, plural, Some(namespace))?), root))
    }

    /// A pod has one file. Any other is a duplicate, and its lines have no times by which to tell that.
    fn read_logs(&self, files: Vec<LogFile>, logs: &PodLogs<'_>, ranges: &mut ReadRanges) {
        if let Some(LogFile { file, .. }) = files.first() {
            read_containers(file, logs, ranges);
        }
    }
}

/// The file holds the log of each container between two marker lines.
fn read_containers(file: &StoredFile, logs: &PodLogs<'_>, ranges: &mut ReadRanges) {
    let mut current: Option<LineSender<'_>> = None;
    logs.for_each_line(file, |line| {
        let Some(marker) = find_marker(line) else {
            if let Some(sender) = &mut current {
                sender.push(None, CriFlags::default(), line);
            }
            return;
        };
        if let Some(mut sender) = current.take() {
            // If the log has no final newline, the marker shares its last line.
            let last_line = &line[..marker.get_match().start()];
            if !last_line.is_empty() {
                sender.push(None, CriFlags::default(), last_line);
            }
            sender.finish(ranges);
        }
        if &marker[1] == b"START" {
            current = logs.begin_run(&String::from_utf8_lossy(&marker[2]), &LogRun::Current, ranges);
        }
    });
    if let Some(sender) = current {
        sender.finish(ranges);
        logs.send_gap(Gap::file(file.name.clone(), "it is cut short"));
    }
}

fn find_marker(line: &[u8]) -> Option<Captures<'_>> {
    static MARKER: LazyLock<Regex> = static_regex!(r"==== (START|END) logs for container (\S+) of pod \S+ ====\r?$");
    if line.trim_ascii_end().ends_with(b"====") { MARKER.captures(line) } else { None }
}
