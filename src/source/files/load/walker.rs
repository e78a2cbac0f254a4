//! Walks one path, groups the files in it by cluster and pod, and hands them to the workers.

use std::{
    fs::{File, Metadata},
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use super::{
    cluster::ArchivedCluster,
    pod_files::PodFiles,
    walk_state::{PathParts, WalkState},
    workers::Workers,
};
use crate::{
    model::{Gap, Name},
    source::files::{
        input::{
            self,
            sniff::{self, ByteStream, InputFormat},
            walk::{self, EntryBody, Visit, WalkEntry},
        },
        layout::{self, FileRole, Layout, PathClass, PodFile},
        limits::{self, ArchiveLimits, ByteLimit},
        logs::LogRun,
        store::StoredFile,
    },
    text,
};

/// A support case is often a zip file of tar files.
const NESTING_LIMIT: usize = 2;
const TIMESTAMP_FILE_LIMIT: u64 = 1 << 20;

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
        let state = WalkState::of_folder(input::path::name(path), prefix);
        self.walk(state, 0, &mut ArchiveLimits::new(None), |limits, visit| walk::folder(&path.join("."), limits, visit))
    }

    /// A pipe has no `size`.
    fn walk_file(&mut self, path: &Path, raw: ByteStream<'s>, size: Option<u64>) -> io::Result<()> {
        let name = input::path::name(path);
        // This limit is never reached. It only counts the bytes before decompression, for the progress.
        let counter = ByteLimit::new(u64::MAX);
        let min_bytes = if size.is_some() { sniff::HEAD } else { sniff::MAGIC };
        let (format, input) = sniff::open(Box::new(counter.guard(raw, "")), min_bytes)?;
        if matches!(format, InputFormat::Objects | InputFormat::Log) {
            self.workers.read_named(name, size, format, input);
            return Ok(());
        }
        let report_progress = self.progress_reporter();
        self.walk(WalkState::of_archive(name), 0, &mut ArchiveLimits::new(size), |limits, visit| {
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
        mut state: WalkState,
        depth: usize,
        limits: &mut ArchiveLimits,
        visit_entries: impl FnOnce(&mut ArchiveLimits, Visit<'_>) -> io::Result<()>,
    ) -> io::Result<()> {
        match visit_entries(limits, &mut |entry| self.add_entry(&mut state, entry)) {
            Ok(()) => {}
            Err(error) if limits::is_exceeded(&error) => return Err(error),
            Err(error) => {
                let why = format!("it could be read only in part: {}", text::reason(&error));
                state.gaps.push(Gap::file(state.name.clone(), why));
            }
        }
        self.dispatch_pod(&mut state);
        self.progress_reporter()(1, 1);
        let mut loose = std::mem::take(&mut state.loose);
        loose.retain(|(path, _)| !state.is_in_owned_folder(path));
        if state.clusters.is_empty() && loose.is_empty() && depth == 0 {
            return Err(io::Error::other(match state.gaps.pop() {
                Some(gap) => gap.reason.to_string(),
                None => format!("it holds no {}, no saved objects and no log files", layout::all_names()),
            }));
        }
        for (path, file) in loose {
            if let Some(mut files) = owner_of_log(&state, &path) {
                if self.workers.shared.options.includes_namespace(&files.id.namespace) {
                    files.add(PodFile::Log { container: String::new(), run: LogRun::Current }, file);
                    self.workers.read_pod(files);
                }
            } else {
                self.add_loose_file(&mut state, file, depth, limits)?;
            }
        }
        let cluster = state.clusters.values().next().map(|cluster| cluster.name.clone()).unwrap_or_default();
        self.gaps.extend(state.gaps.into_iter().map(|gap| (cluster.clone(), gap)));
        Ok(())
    }

    fn add_entry(&self, state: &mut WalkState, entry: WalkEntry<'_>) -> io::Result<()> {
        let shared = self.workers.shared;
        if shared.is_stopped() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let path = state.full_path(&text::clean(&entry.path));
        let parts: Vec<&str> = path.iter().map(String::as_str).collect();
        let class = layout::classify(&parts);
        if !self.is_wanted(state, &path, &class, &entry) {
            return Ok(());
        }
        let Some(file) = state.store(&shared.spool, entry)? else { return Ok(()) };
        let PathClass::Known { layout, role, root } = class else {
            state.loose.push((path, file));
            return Ok(());
        };
        let folder = path[..layout::cluster_folder(&parts[..root]).len()].to_vec();
        if layout.owns_root() && role.proves_layout() {
            state.mark_owned(&folder);
        }
        match role {
            FileRole::Timestamps => self.add_timestamps(state, layout, folder, &file),
            FileRole::Objects(holds) => {
                let cluster = self.cluster_in(state, folder);
                self.workers.read_objects(cluster, file, holds);
            }
            FileRole::Pod { namespace, name, file: pod_file } => {
                let cluster = self.cluster_in(state, folder);
                let id = cluster.pod_key(namespace, name);
                let root = &path[..root];
                if state.current_pod.as_ref().is_some_and(|(known_root, files)| files.id != id || known_root != root) {
                    self.dispatch_pod(state);
                }
                let (_, files) =
                    state.current_pod.get_or_insert_with(|| (root.to_vec(), PodFiles::new(layout, cluster, id)));
                files.add(pod_file, file);
            }
            FileRole::PossibleLog { .. } | FileRole::Ignored => state.loose.push((path, file)),
        }
        Ok(())
    }

    fn is_wanted(&self, state: &WalkState, path: &[String], class: &PathClass<'_>, entry: &WalkEntry<'_>) -> bool {
        match class {
            // A link with no extension may stand for a whole folder, so it is worth a gap.
            PathClass::Ignored | PathClass::Known { role: FileRole::Ignored, .. } => {
                matches!(entry.body, EntryBody::Unreadable(_)) && !path.last().is_some_and(|name| name.contains('.'))
            }
            PathClass::Known { role: FileRole::Pod { namespace, .. }, .. }
                if !self.workers.shared.options.includes_namespace(namespace) =>
            {
                false
            }
            PathClass::Known { layout, .. } if layout.owns_root() => true,
            PathClass::Known { .. } | PathClass::Loose => !state.is_in_owned_folder(path),
        }
    }

    fn dispatch_pod(&self, state: &mut WalkState) {
        if let Some((_, files)) = state.current_pod.take() {
            self.workers.read_pod(files);
        }
    }

    fn add_loose_file(
        &mut self,
        state: &mut WalkState,
        file: StoredFile,
        depth: usize,
        limits: &mut ArchiveLimits,
    ) -> io::Result<()> {
        match file.open(&self.workers.shared.spool) {
            Ok((format @ (InputFormat::Tar | InputFormat::Zip), input)) if depth < NESTING_LIMIT => {
                let inner = WalkState::of_archive(file.name);
                self.walk(inner, depth + 1, limits, |limits, visit| walk_stream(format, input, limits, visit))?;
            }
            Ok((InputFormat::Tar | InputFormat::Zip, _)) => {
                state.gaps.push(Gap::file(file.name, "archives this deep in others are not opened"));
            }
            Ok((format, _)) if file.size > 0 => self.workers.read_loose(file, format),
            Ok(_) => {}
            Err(error) => state.gaps.push(Gap::file(file.name, text::reason(&error))),
        }
        Ok(())
    }

    /// Creates the cluster if this is its first file.
    fn cluster_in(&self, state: &mut WalkState, folder: PathParts) -> Arc<ArchivedCluster> {
        if let Some(cluster) = state.clusters.get(&folder) {
            return cluster.clone();
        }
        let cluster = self.workers.add_cluster(&state.cluster_names(&folder, self.path_count > 1));
        let above = state.timestamps.iter().filter(|(parent, _)| folder.starts_with(parent));
        self.workers.add_timestamps(cluster.clone(), above.flat_map(|(_, times)| times).copied().collect());
        state.clusters.insert(folder, cluster.clone());
        cluster
    }

    fn add_timestamps(&self, state: &mut WalkState, layout: &dyn Layout, folder: PathParts, file: &StoredFile) {
        let mut bytes = Vec::new();
        // An error is no gap, since the latest time in the capture then sets the clock.
        let _ = file
            .open(&self.workers.shared.spool)
            .and_then(|(_, input)| input.take(TIMESTAMP_FILE_LIMIT).read_to_end(&mut bytes));
        let times = layout.parse_timestamps(&String::from_utf8_lossy(&bytes));
        for (_, cluster) in state.clusters.iter().filter(|(inner, _)| inner.starts_with(&folder)) {
            self.workers.add_timestamps(cluster.clone(), times.clone());
        }
        state.timestamps.push((folder, times));
    }
}

/// The pod whose log a loose file has turned out to be, as yet with no files.
fn owner_of_log(state: &WalkState, path: &[String]) -> Option<PodFiles> {
    let parts: Vec<&str> = path.iter().map(String::as_str).collect();
    let PathClass::Known { layout, role: FileRole::PossibleLog { namespace, pod }, root } = layout::classify(&parts)
    else {
        return None;
    };
    let cluster = state.clusters.get(&path[..root])?;
    Some(PodFiles::new(layout, cluster.clone(), cluster.pod_key(namespace, pod)))
}

fn walk_stream(
    format: InputFormat,
    input: ByteStream<'_>,
    limits: &mut ArchiveLimits,
    visit: Visit<'_>,
) -> io::Result<()> {
    if format == InputFormat::Tar { walk::tar(input, limits, visit) } else { walk::zip_stream(input, limits, visit) }
}
