//! Walks one path, and the archives inside it.

use std::{
    fs::{File, Metadata},
    io,
    path::Path,
};

use super::{
    loose::{self, LooseFile},
    sorter::Sorter,
    walk_state::{HeldFile, Origin, WalkState},
    workers::Workers,
};
use crate::{
    model::{Gap, GapSubject, Name},
    source::files::{
        input::{
            self,
            sniff::{self, ByteStream, InputFormat},
            walk::{self, Visit},
        },
        layout::{self, dump},
        limits::{self, ArchiveLimits, ByteLimit},
    },
    text,
};

/// A support case is often a zip file of tar files.
const NESTING_LIMIT: usize = 2;
const TOO_DEEP: &str = "archives this deep in others are not opened";

pub struct Walker<'a, 's> {
    pub workers: Workers<'a, 's>,
    pub path_index: u64,
    pub path_count: u64,
    /// What could not be taken out of a folder or an archive, each with its cluster.
    pub gaps: &'a mut Vec<(Name, Gap)>,
}

impl<'s> Walker<'_, 's> {
    /// An error refuses the whole input.
    pub fn walk_path(&mut self, path: &Path) -> io::Result<()> {
        if input::path::is_stdin(path) {
            return self.walk_file(path, Box::new(io::stdin()), None);
        }
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => self.walk_folder(path),
            metadata => {
                let size = metadata.ok().filter(Metadata::is_file).map(|metadata| metadata.len());
                self.walk_file(path, Box::new(File::open(path)?), size)
            }
        }
    }

    fn walk_folder(&mut self, path: &Path) -> io::Result<()> {
        let absolute = path.canonicalize()?;
        let prefix = absolute.iter().skip(1).map(|part| text::clean(&part.to_string_lossy()).into_owned()).collect();
        let origin = Origin { name: input::path::name(path), prefix };
        self.walk(&origin, 0, &mut ArchiveLimits::new(None), |limits, visit| {
            walk::folder(&path.join("."), limits, visit)
        })
    }

    /// A pipe has no `size`.
    fn walk_file(&mut self, path: &Path, raw: ByteStream<'s>, size: Option<u64>) -> io::Result<()> {
        let name = input::path::name(path);
        // This limit is never reached. It only counts the bytes before decompression, for the progress.
        let counter = ByteLimit::new(u64::MAX);
        let min_bytes = if size.is_some() { sniff::HEAD } else { sniff::MAGIC };
        let (format, input) = sniff::open(Box::new(counter.guard(raw, "")), min_bytes)?;
        if format == InputFormat::Log {
            self.workers.read_named_log(name, size, input);
            return Ok(());
        }
        if format.may_hold_objects() {
            // A pipe cannot be read twice.
            let is_dump =
                size.is_some() && dump::is_in_one_file(sniff::open(Box::new(File::open(path)?), min_bytes)?.1);
            let cluster = if is_dump { self.workers.add_dump(&name) } else { self.workers.state.clusters.saved() };
            self.workers.read_named_objects(cluster, name, size, format, input);
            return Ok(());
        }
        let report_progress = self.progress_reporter();
        self.walk(&Origin::of_archive(name), 0, &mut ArchiveLimits::new(size), |limits, visit| {
            if format == InputFormat::Zip
                && size.is_some()
                && let Some(archive) = walk::zip_index(File::open(path)?)
            {
                return walk::zip(archive, limits, visit, &report_progress);
            }
            walk_stream(format, input, limits, &mut |entry| {
                if let Some(size) = size {
                    report_progress(u64::MAX - counter.left(), size);
                }
                visit(entry)
            })
        })
    }

    /// It is told how much of this path has been walked, out of how much.
    fn progress_reporter(&self) -> impl Fn(u64, u64) + use<'s> {
        let Self { workers: Workers { shared, .. }, path_index, path_count, .. } = *self;
        move |done, total| {
            let percent = (100 * path_index + 100 * done / total.max(1)) / path_count;
            shared.update_progress(|progress| progress.walked_percent = percent);
        }
    }

    fn walk(
        &mut self,
        origin: &Origin,
        depth: usize,
        limits: &mut ArchiveLimits,
        visit_entries: impl FnOnce(&mut ArchiveLimits, Visit<'_>) -> io::Result<()>,
    ) -> io::Result<()> {
        let state = WalkState { origin: origin.clone(), ..WalkState::default() };
        let mut sorter = Sorter { workers: self.workers, state, is_one_of_several_paths: self.path_count > 1 };
        add_entries(&mut sorter, origin, |visit| visit_entries(limits, visit))?;
        add_packed_copies(&mut sorter, depth, limits)?;
        let loose = sorter.finish();
        self.progress_reporter()(1, 1);
        if sorter.state.clusters.is_empty() && loose.is_empty() && depth == 0 {
            let namespaces = &self.workers.shared.options.namespaces;
            return Err(io::Error::other(match sorter.state.gaps.pop() {
                Some(gap) => gap.reason.to_string(),
                None if !namespaces.is_empty() => {
                    format!("it holds nothing of {}", GapSubject::Namespaces(namespaces.clone()))
                }
                None => format!("it holds no {}, no saved objects and no log files", layout::all_names()),
            }));
        }
        let files = self.open_archives(loose, depth, limits, &mut sorter.state.gaps)?;
        loose::sort(&mut sorter, files);
        let cluster = sorter.state.clusters.values().next().map(|cluster| cluster.name.clone()).unwrap_or_default();
        self.gaps.extend(sorter.state.gaps.into_iter().map(|gap| (cluster.clone(), gap)));
        Ok(())
    }

    /// Walks the archives among the files, and returns the others.
    fn open_archives(
        &mut self,
        files: Vec<HeldFile>,
        depth: usize,
        limits: &mut ArchiveLimits,
        gaps: &mut Vec<Gap>,
    ) -> io::Result<Vec<LooseFile>> {
        let mut others = Vec::new();
        for held in files.into_iter().filter(|held| held.file.size > 0) {
            match held.file.sniff(&self.workers.shared.spool) {
                Ok((format @ (InputFormat::Tar | InputFormat::Zip), input)) if depth < NESTING_LIMIT => {
                    let inner = Origin::of_archive(held.file.name);
                    self.walk(&inner, depth + 1, limits, |limits, visit| walk_stream(format, input, limits, visit))?;
                }
                Ok((InputFormat::Tar | InputFormat::Zip, _)) => gaps.push(Gap::file(held.file.name, TOO_DEEP)),
                Ok((format, _)) => others.push(LooseFile::new(held, format)),
                Err(error) => gaps.push(Gap::file(held.file.name, text::reason(&error))),
            }
        }
        Ok(others)
    }
}

fn add_entries(
    sorter: &mut Sorter<'_, '_>,
    origin: &Origin,
    visit_entries: impl FnOnce(Visit<'_>) -> io::Result<()>,
) -> io::Result<()> {
    match visit_entries(&mut |entry| sorter.add_entry(origin, entry)) {
        Err(error) if !limits::is_exceeded(&error) => {
            let why = format!("it could be read only in part: {}", text::reason(&error));
            sorter.state.gaps.push(Gap::file(origin.name.clone(), why));
            Ok(())
        }
        outcome => outcome,
    }
}

/// Where the files of a packed copy are not there themselves, it is read as if it had been unpacked in its place.
fn add_packed_copies(sorter: &mut Sorter<'_, '_>, depth: usize, limits: &mut ArchiveLimits) -> io::Result<()> {
    let spool = &sorter.workers.shared.spool;
    for held in std::mem::take(&mut sorter.state.packed_copies) {
        let mut prefix = held.path();
        prefix.pop();
        if sorter.state.captures.is_unpacked(&prefix) {
            continue;
        }
        if depth >= NESTING_LIMIT {
            sorter.state.gaps.push(Gap::file(held.file.name, TOO_DEEP));
            continue;
        }
        add_entries(sorter, &Origin { name: held.file.name.clone(), prefix }, |visit| {
            let (format, input) = held.file.sniff(spool)?;
            walk_stream(format, input, limits, visit)
        })?;
    }
    Ok(())
}

fn walk_stream(
    format: InputFormat,
    input: ByteStream<'_>,
    limits: &mut ArchiveLimits,
    visit: Visit<'_>,
) -> io::Result<()> {
    if format == InputFormat::Tar { walk::tar(input, limits, visit) } else { walk::zip_stream(input, limits, visit) }
}
