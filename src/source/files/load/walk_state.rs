//! What has been found so far in one folder or archive.

use std::{collections::BTreeMap, io, sync::Arc};

use super::{
    captures::{Captures, PathParts},
    cluster::ArchivedCluster,
    pod_files::PodFiles,
};
use crate::{
    model::{Gap, Time},
    source::files::{
        input::{
            path,
            walk::{EntryBody, WalkEntry},
        },
        layout, limits,
        store::{FileLocation, Spool, StoredFile},
    },
    text,
};

const NAME_LIMIT: usize = 1000;

/// A folder or an archive whose entries are walked.
#[derive(Clone, Default)]
pub struct Origin {
    pub name: String,
    /// What stands before the path of each entry. A folder has its whole path here, as it may be part of a capture.
    pub prefix: PathParts,
}

impl Origin {
    pub fn of_archive(name: String) -> Self {
        Self { prefix: vec![path::stem(&name)], name }
    }

    pub fn full_path(&self, entry: &str) -> PathParts {
        let parts = entry.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
        self.prefix.iter().cloned().chain(parts.map(String::from)).collect()
    }

    /// As a gap names it.
    pub fn name_of(&self, entry: &str) -> String {
        let name = format!("{}/{}", self.name.trim_end_matches('/'), text::clean(entry).trim_start_matches("./"));
        text::shorten(&name, NAME_LIMIT)
    }

    /// Names for the cluster in this folder, best first.
    pub fn cluster_names<'a>(&'a self, folder: &'a [String], prefers_own_name: bool) -> Vec<&'a str> {
        let own_name = self.prefix.last().map_or("archive", String::as_str);
        let inner = folder.get(self.prefix.len()..).unwrap_or_default();
        let mut names = Vec::new();
        if prefers_own_name {
            names.push(own_name);
        }
        names.extend(inner.iter().rev().map(String::as_str).filter(|folder| !layout::is_generated_name(folder)));
        names.push(own_name);
        names.extend(inner.last().map(String::as_str));
        names
    }
}

/// A file that waits for the end of the walk.
pub struct HeldFile {
    /// In one piece, which takes less room.
    path: String,
    pub file: StoredFile,
}

impl HeldFile {
    pub fn new(path: &[String], file: StoredFile) -> Self {
        Self { path: path.join("/"), file }
    }

    pub fn path(&self) -> PathParts {
        self.path.split('/').map(String::from).collect()
    }
}

pub fn as_parts(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}

#[derive(Default)]
pub struct WalkState {
    pub origin: Origin,
    pub captures: Captures,
    /// By their folders. A cluster can have several.
    pub clusters: BTreeMap<PathParts, Arc<ArchivedCluster>>,
    /// The first folder that may be only a part of its capture. It is read at once, since most often it is the only one.
    pub first_part: Option<PathParts>,
    /// The files of any further such folders.
    pub further_parts: Vec<HeldFile>,
    /// Each list holds for the clusters at or below its folder.
    pub timestamps: Vec<(PathParts, Vec<Time>)>,
    /// The pod whose files are being walked, with its root.
    pub current_pod: Option<(PathParts, PodFiles)>,
    pub packed_copies: Vec<HeldFile>,
    /// Only the end of the walk shows whether they are inside a capture.
    pub loose: Vec<HeldFile>,
    /// The loose files that cannot be read.
    pub loose_gaps: Vec<(PathParts, Gap)>,
    pub gaps: Vec<Gap>,
}

impl WalkState {
    /// Makes the entry readable later. The inner error is the gap of one that cannot be read at all.
    pub fn store(&mut self, spool: &Spool, name: String, entry: WalkEntry<'_>) -> io::Result<Result<StoredFile, Gap>> {
        let location = match entry.body {
            EntryBody::OnDisk(path) => FileLocation::OnDisk(path),
            EntryBody::Streamed(input) => {
                let (slots, outcome) = spool.put_all(input);
                match outcome {
                    Ok(()) => {}
                    Err(error) if limits::is_exceeded(&error) => return Err(error),
                    Err(error) => self.gaps.push(Gap::file(name.clone(), text::reason(&error))),
                }
                FileLocation::Spooled(slots)
            }
            EntryBody::Unreadable(why) => return Ok(Err(Gap::file(name, why))),
        };
        Ok(Ok(StoredFile { name, size: entry.size, location }))
    }
}
