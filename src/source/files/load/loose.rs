//! Finds the clusters of the files that prove no layout: dumps, and any other folders of objects and logs.
//!
//! All of them in one folder or archive are one cluster, unless a list is there twice, which shows two captures.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{
    captures::PathParts,
    cluster::ArchivedCluster,
    late_file::LateFile,
    saved::{Place, Saved},
    sorter::Sorter,
    walk_state::{HeldFile, WalkState, as_parts},
};
use crate::source::files::{
    input::sniff::InputFormat,
    layout::{self, Claim, FileRole, PathClass, Standing, dump},
    logs::LogName,
    objects::kinds::ObjectFile,
    pasted::{self, SAMPLE_SIZE},
    store::{Spool, StoredFile},
};

/// Enough for the first object of a list.
const FIRST_OBJECT: u64 = 256 << 10;

pub struct LooseFile {
    path: PathParts,
    /// What its path suggests.
    claim: Option<Claim>,
    format: InputFormat,
    file: StoredFile,
}

impl LooseFile {
    pub fn new(held: HeldFile, format: InputFormat) -> Self {
        let path = held.path();
        let claim = match layout::classify(&as_parts(&path)) {
            PathClass::Known(claim) => Some(claim),
            PathClass::Loose | PathClass::Ignored => None,
        };
        Self { path, claim, format, file: held.file }
    }

    /// If it lies where a dump has a list: the root of that dump, and what the list is of.
    fn as_list(&self) -> Option<(&[String], &'static str, &str)> {
        let claim = self.claim.as_ref()?;
        let FileRole::Objects(ObjectFile { spec: Some(spec), lists: Some(namespace) }) = &claim.role else {
            return None;
        };
        Some((&self.path[..claim.root], spec.plural, namespace))
    }
}

pub fn sort(sorter: &mut Sorter<'_, '_>, files: Vec<LooseFile>) {
    let workers = sorter.workers;
    let spool = &workers.shared.spool;
    let roots: BTreeSet<_> = files.iter().filter_map(|file| Some(file.as_list()?.0.to_vec())).collect();
    let mut folders = separate_captures(&files, spool);
    let WalkState { clusters, captures, .. } = &sorter.state;
    folders.extend(clusters.keys().filter(|folder| !captures.is_proved(folder)).cloned());
    let homes = Homes::new(folders, &roots, &files);
    let has_objects = files.iter().any(|file| file.format.may_hold_objects());
    for LooseFile { path, claim, format, file } in files {
        let home = homes.of(&path, sorter.state.origin.prefix.len());
        let mut default_type = None;
        if let Some(claim) = claim {
            let is_of_dump = match &claim.role {
                FileRole::Ignored => continue,
                FileRole::Objects(holds) => {
                    default_type = holds.default_type();
                    holds.lists.is_some()
                }
                _ => roots.contains(&path[..claim.root]),
            };
            if is_of_dump && let Some(home) = home {
                sorter.dispatch_in(home, &path, claim, file);
                continue;
            }
        }
        if format.may_hold_objects() {
            let is_dump = file.open(spool).is_ok_and(dump::is_in_one_file);
            let cluster = if is_dump { workers.add_dump(&file.name) } else { cluster_of(sorter, home) };
            let place = if home.is_some() { Place::InDump } else { Place::InFolder };
            workers.read_loose_objects(cluster, file, Saved { format, default_type, place });
        } else if home.is_some()
            && pasted::why_it_is_no_log(&file.name, file.head(spool, SAMPLE_SIZE as u64).as_bytes()).is_some()
        {
            // The scripts that write dumps add all sorts of files of their own.
        } else if has_objects && let Some(name) = LogName::at(&as_parts(&path)) {
            workers.read_late(cluster_of(sorter, home), LateFile::LooseLog(name), file);
        } else {
            workers.read_loose_log(file);
        }
    }
    sorter.dispatch_pod();
}

fn cluster_of(sorter: &mut Sorter<'_, '_>, home: Option<&[String]>) -> Arc<ArchivedCluster> {
    match home {
        Some(folder) => sorter.cluster_in(folder, Standing::Whole),
        None => sorter.workers.state.clusters.saved(),
    }
}

struct Homes {
    folders: BTreeSet<PathParts>,
    /// If a dump is in none of those, every other file is taken to be of it. This folder holds them all.
    rest: Option<PathParts>,
}

impl Homes {
    fn new(folders: BTreeSet<PathParts>, roots: &BTreeSet<PathParts>, files: &[LooseFile]) -> Self {
        let is_outside = |path: &&[String]| !folders.iter().any(|folder| path.starts_with(folder));
        let dump = roots.iter().map(Vec::as_slice).filter(is_outside).reduce(common_folder);
        let objects = files.iter().filter(|file| file.format.may_hold_objects()).map(|file| file.path.as_slice());
        let rest = dump.map(|dump| objects.filter(is_outside).fold(dump, common_folder).to_vec());
        Self { folders, rest }
    }

    /// The folder of the file's cluster. With none, the file is among the saved objects.
    fn of<'a>(&'a self, path: &'a [String], top: usize) -> Option<&'a [String]> {
        let innermost = (0..path.len()).rev().map(|depth| &path[..depth]).find(|folder| self.folders.contains(*folder));
        innermost.or(self.rest.as_deref().map(|rest| if rest.len() < top { &path[..top] } else { rest }))
    }
}

/// The folders at which the paths of two copies of one list part ways.
fn separate_captures(files: &[LooseFile], spool: &Spool) -> BTreeSet<PathParts> {
    let mut copies = BTreeMap::<_, BTreeMap<_, _>>::new();
    for file in files {
        if let Some((root, plural, namespace)) = file.as_list() {
            copies.entry((plural, namespace)).or_default().insert(root, &file.file);
        }
    }
    let mut folders = BTreeSet::new();
    for ((_, namespace), roots) in copies.iter().filter(|(_, roots)| roots.len() > 1) {
        let is_real = |file: &StoredFile| dump::is_list_of(namespace, &file.head(spool, FIRST_OBJECT));
        let roots: Vec<_> = roots.iter().filter(|(_, file)| is_real(file)).map(|(root, _)| *root).collect();
        for pair in roots.windows(2) {
            let depth = common_folder(pair[0], pair[1]).len() + 1;
            folders.extend(pair.iter().map(|root| root[..depth.min(root.len())].to_vec()));
        }
    }
    folders
}

fn common_folder<'a>(a: &'a [String], b: &'a [String]) -> &'a [String] {
    &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]
}
