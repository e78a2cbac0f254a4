//! `oc adm inspect`, and the must-gathers that are made of it.
//!
//! ```text
//! timestamp
//! cluster-scoped-resources/GROUP/PLURAL.yaml, or GROUP/PLURAL/NAME.yaml
//! namespaces/NAMESPACE/NAMESPACE.yaml
//! namespaces/NAMESPACE/GROUP/PLURAL.yaml, or GROUP/PLURAL/NAME.yaml
//! namespaces/NAMESPACE/pods/POD/POD.yaml
//! namespaces/NAMESPACE/pods/POD/CONTAINER/CONTAINER/logs/{current.log, previous.log, rotated/RESTARTS.log.TIME}
//! ```

use chrono::DateTime;

use super::interface::{FileRole, Layout, LogFile, PodFile};
use crate::{
    model::Time,
    source::{
        files::{
            logs::{LogRun, PodLogs, ReadRanges},
            objects::kinds::ObjectFile,
        },
        stamp::{CriFlags, StampReader},
    },
};

pub struct Inspect;

impl Layout for Inspect {
    fn names(&self) -> &'static [&'static str] {
        &["must-gather", "inspect"]
    }

    fn classify<'a>(&self, path: &[&'a str]) -> Option<(FileRole<'a>, usize)> {
        if let [root @ .., "timestamp"] = path {
            return Some((FileRole::Timestamps, root.len()));
        }
        (0..path.len()).find_map(|root| Some((role_below_root(&path[root..])?, root)))
    }

    fn read_logs(&self, mut files: Vec<LogFile>, logs: &PodLogs<'_>, ranges: &mut ReadRanges) {
        // A failed request leaves an empty file, and its retry writes a second one. The larger of the two is read.
        files.sort_by(|a, b| (&a.container, &a.run).cmp(&(&b.container, &b.run)).then(b.file.size.cmp(&a.file.size)));
        files.dedup_by(|a, b| a.container == b.container && a.run == b.run);
        for LogFile { container, run, file } in files {
            let Some(mut sender) = logs.begin_run(&container, &run, ranges) else { continue };
            // Rotated files are copied from the node, so they are in the runtime's format.
            let has_cri_flags = matches!(run, LogRun::Rotated(..));
            let mut stamps = StampReader::default();
            logs.for_each_line(&file, |line| {
                let Some(stamped) = stamps.split(line) else { return sender.push(None, CriFlags::default(), line) };
                if has_cri_flags && let Some((cri, text)) = CriFlags::split(stamped.text) {
                    sender.push(Some(stamped.time), cri, text);
                } else {
                    sender.push(Some(stamped.time), CriFlags::default(), stamped.text);
                }
            });
            sender.finish(ranges);
        }
    }

    fn parse_timestamps(&self, text: &str) -> Vec<Time> {
        text.lines().filter_map(parse_timestamp).filter(|time| time.timestamp_nanos_opt().is_some()).collect()
    }

    fn owns_root(&self) -> bool {
        true
    }

    /// A must-gather has a root for each of its images.
    fn cluster_folder<'p, 'a>(&self, root: &'p [&'a str]) -> &'p [&'a str] {
        let is_must_gather = |folder: &&str| folder.starts_with("must-gather.local") && !folder.contains(".tar");
        if let Some(must_gather) = root.iter().rposition(is_must_gather) {
            return &root[..=must_gather];
        }
        match root.iter().rposition(|folder| is_image_folder(folder)) {
            Some(image) if image > 0 => &root[..image],
            _ => root,
        }
    }

    fn is_generated_name(&self, folder: &str) -> bool {
        matches!(folder, "must-gather" | "inspect")
            || folder.starts_with("must-gather.local")
            || folder.starts_with("inspect.local")
            || is_image_folder(folder)
    }
}

/// A must-gather names a folder after each image that it ran.
pub fn is_image_folder(folder: &str) -> bool {
    folder.contains("-sha256-") || folder.starts_with("quay-io-") || folder.starts_with("registry-redhat-io-")
}

fn role_below_root<'a>(path: &[&'a str]) -> Option<FileRole<'a>> {
    let (group, plural, lists) = match *path {
        ["namespaces", namespace, "pods", name, ref rest @ ..] => {
            return Some(FileRole::Pod { namespace, name, file: pod_file(name, rest)? });
        }
        ["namespaces", namespace, file] if manifest_stem(file) == Some(namespace) => ("core", "namespaces", None),
        ["namespaces", namespace, group, file] => (group, manifest_stem(file)?, Some(namespace)),
        ["cluster-scoped-resources", group, file] => (group, manifest_stem(file)?, Some("")),
        ["namespaces", _, group, plural, file] | ["cluster-scoped-resources", group, plural, file]
            if manifest_stem(file).is_some() =>
        {
            (group, plural, None)
        }
        _ => return None,
    };
    let group = if group == "core" { "" } else { group };
    Some(ObjectFile::of(Some(group), plural, lists).map_or(FileRole::Ignored, FileRole::Objects))
}

fn pod_file(pod: &str, path: &[&str]) -> Option<PodFile> {
    let (container, run) = match *path {
        [file] if manifest_stem(file) == Some(pod) => return Some(PodFile::Status),
        [container, _, "logs", file] if file.starts_with("current.") => (container, LogRun::Current),
        [container, _, "logs", file] if file.starts_with("previous.") => (container, LogRun::Previous),
        [container, _, "logs", "rotated", file] => {
            let (restarts, time) = file.split_once(".log")?;
            (container, LogRun::Rotated(restarts.parse().ok()?, time.to_owned()))
        }
        _ => return None,
    };
    Some(PodFile::Log { container: container.to_owned(), run })
}

fn manifest_stem(file: &str) -> Option<&str> {
    file.strip_suffix(".yaml").or(file.strip_suffix(".json"))
}

/// As Go prints a time, `2023-02-10 11:46:48.123456789 +0000 UTC m=+0.05`, or in RFC 3339.
fn parse_timestamp(line: &str) -> Option<Time> {
    let line = line.trim_start_matches('\u{feff}').trim();
    let go_time = DateTime::parse_and_remainder(line, "%Y-%m-%d %H:%M:%S%.f %z").map(|(time, _)| time);
    Some(go_time.or_else(|_| DateTime::parse_from_rfc3339(line)).ok()?.to_utc())
}
