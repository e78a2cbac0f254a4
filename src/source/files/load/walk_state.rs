//! What has been found so far in one folder or archive.

use std::{collections::BTreeMap, io, sync::Arc};

use super::{cluster::ArchivedCluster, pod_files::PodFiles};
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

pub type PathParts = Vec<String>;

#[derive(Default)]
pub struct WalkState {
    pub name: String,
    /// What stands before the path of each entry. A folder has its whole path here, as it may be part of a capture.
    prefix: PathParts,
    /// By their folders.
    pub clusters: BTreeMap<PathParts, Arc<ArchivedCluster>>,
    /// The folders in which only the files of their own layout are read.
    owned_folders: Vec<PathParts>,
    /// Each list holds for the clusters at or below its folder.
    pub timestamps: Vec<(PathParts, Vec<Time>)>,
    /// The pod whose files are being walked, with its root.
    pub current_pod: Option<(PathParts, PodFiles)>,
    /// They wait for the end of the walk, which shows whether they are inside a capture.
    pub loose: Vec<(PathParts, StoredFile)>,
    pub gaps: Vec<Gap>,
}

impl WalkState {
    pub fn of_folder(name: String, prefix: PathParts) -> Self {
        Self { name, prefix, ..Self::default() }
    }

    pub fn of_archive(name: String) -> Self {
        Self { prefix: vec![path::stem(&name)], name, ..Self::default() }
    }

    pub fn full_path(&self, entry: &str) -> PathParts {
        let parts = entry.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
        self.prefix.iter().cloned().chain(parts.map(String::from)).collect()
    }

    pub fn mark_owned(&mut self, folder: &PathParts) {
        if !self.owned_folders.contains(folder) {
            self.owned_folders.push(folder.clone());
        }
    }

    pub fn is_in_owned_folder(&self, path: &[String]) -> bool {
        self.owned_folders.iter().any(|folder| path.starts_with(folder))
    }

    /// Names for the cluster in this folder, best first.
    pub fn cluster_names<'a>(&'a self, folder: &'a [String], is_one_of_several_paths: bool) -> Vec<&'a str> {
        let own_name = self.prefix.last().map_or("archive", String::as_str);
        let inner = folder.get(self.prefix.len()..).unwrap_or_default();
        let mut names = Vec::new();
        // Among several paths, what the user typed tells them apart best. Within one, the folders do.
        if is_one_of_several_paths {
            names.push(own_name);
        }
        names.extend(inner.iter().rev().map(String::as_str).filter(|folder| !layout::is_generated_name(folder)));
        names.push(own_name);
        names.extend(inner.last().map(String::as_str));
        names
    }

    /// Makes the entry readable later. `None`, with a gap, if none of it can be read.
    pub fn store(&mut self, spool: &Spool, entry: WalkEntry<'_>) -> io::Result<Option<StoredFile>> {
        let path = text::clean(&entry.path);
        let name = format!("{}/{}", self.name.trim_end_matches('/'), path.trim_start_matches("./"));
        let name = text::shorten(&name, NAME_LIMIT);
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
            EntryBody::Unreadable(why) => {
                self.gaps.push(Gap::file(name, why));
                return Ok(None);
            }
        };
        Ok(Some(StoredFile { name, size: entry.size, location }))
    }
}
