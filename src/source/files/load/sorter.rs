//! Groups the files of one folder or archive by cluster and pod, and hands them to the workers.

use std::{io, sync::Arc};

use serde_json::Value;

use super::{
    cluster::ArchivedCluster,
    late_file::LateFile,
    pod_files::PodFiles,
    walk_state::{HeldFile, Origin, WalkState, as_parts},
    workers::Workers,
};
use crate::{
    kinds::admission,
    model::Gap,
    source::files::{
        input::walk::{EntryBody, WalkEntry},
        layout::{self, Claim, FileRole, PathClass, Standing},
        store::StoredFile,
    },
    text,
};

/// For the files that are read whole, while the walk waits.
const SMALL_FILE_LIMIT: u64 = 1 << 20;

pub struct Sorter<'a, 's> {
    pub workers: Workers<'a, 's>,
    pub state: WalkState,
    /// Among several paths, what the user typed tells them apart best. Within one, the folders do.
    pub is_one_of_several_paths: bool,
}

impl Sorter<'_, '_> {
    pub fn add_entry(&mut self, origin: &Origin, entry: WalkEntry<'_>) -> io::Result<()> {
        let shared = self.workers.shared;
        if shared.is_stopped() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let path = origin.full_path(&text::clean(&entry.path));
        let parts = as_parts(&path);
        let class = match layout::classify(&parts) {
            PathClass::Known(claim) if claim.cluster.standing == Standing::Unproved => PathClass::Loose,
            class => class,
        };
        let is_wanted = match &class {
            PathClass::Known(claim) => self.is_wanted(&claim.role),
            PathClass::Loose => {
                self.state.captures.claim_inside(&parts).is_none_or(|claim| self.is_wanted(&claim.role))
            }
            // A link with no extension may stand for a whole folder, so it is worth a gap.
            PathClass::Ignored => {
                matches!(entry.body, EntryBody::Unreadable(_)) && !path.last().is_some_and(|name| name.contains('.'))
            }
        };
        if !is_wanted {
            return Ok(());
        }
        match (self.state.store(&shared.spool, origin.name_of(&entry.path), entry)?, class) {
            (Ok(file), PathClass::Known(claim)) => self.add_claimed(&path, claim, file),
            (Ok(file), _) => self.state.loose.push(HeldFile::new(&path, file)),
            (Err(gap), PathClass::Loose) => self.state.loose_gaps.push((path, gap)),
            (Err(gap), _) => self.state.gaps.push(gap),
        }
        Ok(())
    }

    /// Sorts what had to wait for the end of the walk. Returns the files that are of no capture.
    pub fn finish(&mut self) -> Vec<HeldFile> {
        for held in std::mem::take(&mut self.state.further_parts) {
            let path = held.path();
            if let PathClass::Known(claim) = layout::classify(&as_parts(&path)) {
                self.join_whole(&path[..claim.cluster.depth]);
                self.dispatch(&path, claim, held.file);
            }
        }
        let mut loose = Vec::new();
        for held in std::mem::take(&mut self.state.loose) {
            let path = held.path();
            match self.state.captures.claim_inside(&as_parts(&path)) {
                Some(claim) => self.dispatch(&path, claim, held.file),
                None => loose.push(held),
            }
        }
        self.dispatch_pod();
        for (path, gap) in std::mem::take(&mut self.state.loose_gaps) {
            // A support bundle has a second name for most logs, which is a link.
            let claim = self.state.captures.claim_inside(&as_parts(&path));
            if !claim.is_some_and(|claim| matches!(claim.role, FileRole::Ignored | FileRole::NamedLog(_))) {
                self.state.gaps.push(gap);
            }
        }
        loose
    }

    fn is_wanted(&self, role: &FileRole) -> bool {
        let options = &self.workers.shared.options;
        match role {
            FileRole::Ignored => false,
            FileRole::Pod { namespace, .. } => options.includes_namespace(namespace),
            FileRole::NamedLog(name) => options.includes_namespace(name.namespace.as_deref().unwrap_or_default()),
            FileRole::Objects(holds) => holds.spec.is_none_or(|spec| options.includes_kind(&spec.kind)),
            FileRole::OtherObjects => options.is_browsed,
            _ => true,
        }
    }

    fn add_claimed(&mut self, path: &[String], claim: Claim, file: StoredFile) {
        self.state.captures.note(path, &claim);
        let folder = &path[..claim.cluster.depth];
        let needs_cluster = !matches!(claim.role, FileRole::Timestamps | FileRole::PackedCopy);
        if needs_cluster
            && claim.cluster.standing == Standing::MayBePart
            && self.state.first_part.get_or_insert_with(|| folder.to_vec()) != folder
        {
            self.state.further_parts.push(HeldFile::new(path, file));
        } else {
            self.dispatch(path, claim, file);
        }
    }

    /// Gives the folder the cluster of the other parts of its capture.
    fn join_whole(&mut self, folder: &[String]) {
        let WalkState { captures, clusters, first_part, .. } = &self.state;
        if clusters.contains_key(folder) {
            return;
        }
        let whole = captures.whole(folder);
        let first = first_part.as_deref().filter(|first| captures.whole(first) == whole);
        let known = first.unwrap_or(whole).to_vec();
        let cluster = self.cluster_in(&known, Standing::Whole);
        self.add_folder(folder, cluster);
    }

    fn dispatch(&mut self, path: &[String], claim: Claim, file: StoredFile) {
        self.dispatch_in(&path[..claim.cluster.depth], path, claim, file);
    }

    /// `folder` is that of the file's cluster.
    pub fn dispatch_in(&mut self, folder: &[String], path: &[String], claim: Claim, file: StoredFile) {
        if !self.is_wanted(&claim.role) {
            return;
        }
        let Claim { layout, role, root, cluster: place } = claim;
        match role {
            FileRole::Timestamps => {
                let times = layout.parse_timestamps(&file.head(&self.workers.shared.spool, SMALL_FILE_LIMIT));
                for (_, cluster) in self.state.clusters.iter().filter(|(inner, _)| inner.starts_with(folder)) {
                    self.workers.add_timestamps(cluster.clone(), times.clone());
                }
                self.state.timestamps.push((folder.to_vec(), times));
            }
            FileRole::Objects(holds) => {
                let cluster = self.cluster_in(folder, place.standing);
                // Large definitions are skipped there, and a table needs their names and columns.
                if self.workers.shared.options.is_browsed && holds.spec.is_some_and(|spec| spec.kind == admission::CRD)
                {
                    self.workers.read_for_browsing(&cluster, file.clone());
                }
                self.workers.read_objects(cluster, file, holds, layout);
            }
            FileRole::OtherObjects => {
                let cluster = self.cluster_in(folder, place.standing);
                self.workers.read_for_browsing(&cluster, file);
            }
            FileRole::Alerts => {
                let cluster = self.cluster_in(folder, place.standing);
                self.workers.read_alerts(cluster, file);
            }
            FileRole::Pod { namespace, name, file: pod_file } => {
                let cluster = self.cluster_in(folder, place.standing);
                let id = cluster.pod_key(&namespace, &name);
                let root = &path[..root];
                if self.state.current_pod.as_ref().is_some_and(|(known, files)| files.id != id || known != root) {
                    self.dispatch_pod();
                }
                let (_, files) =
                    self.state.current_pod.get_or_insert_with(|| (root.to_vec(), PodFiles::new(cluster, id)));
                files.add(pod_file, file);
            }
            FileRole::NamedLog(name) => {
                let cluster = self.cluster_in(folder, place.standing);
                self.workers.read_late(cluster, LateFile::NamedLog(name), file);
            }
            FileRole::Journal(journal) => {
                let cluster = self.cluster_in(folder, place.standing);
                self.workers.read_late(cluster, LateFile::Journal(journal), file);
            }
            FileRole::Errors => {
                if let Some(error) = first_error(&file.head(&self.workers.shared.spool, SMALL_FILE_LIMIT)) {
                    let cluster = self.cluster_in(folder, place.standing);
                    self.workers
                        .add_gap(&cluster, Gap::file(file.name, format!("not collected: {}", text::reason(&error))));
                }
            }
            FileRole::PackedCopy => self.state.packed_copies.push(HeldFile::new(path, file)),
            FileRole::Ignored => {}
        }
    }

    pub fn dispatch_pod(&mut self) {
        if let Some((_, files)) = self.state.current_pod.take() {
            self.workers.read_pod(files);
        }
    }

    /// Creates the cluster if this is its first file.
    pub fn cluster_in(&mut self, folder: &[String], standing: Standing) -> Arc<ArchivedCluster> {
        if let Some(cluster) = self.state.clusters.get(folder) {
            return cluster.clone();
        }
        let prefers_own_name = self.is_one_of_several_paths && standing != Standing::Guest;
        let cluster = self.workers.add_cluster(&self.state.origin.cluster_names(folder, prefers_own_name));
        self.add_folder(folder, cluster.clone());
        cluster
    }

    fn add_folder(&mut self, folder: &[String], cluster: Arc<ArchivedCluster>) {
        let above = self.state.timestamps.iter().filter(|(parent, _)| folder.starts_with(parent));
        self.workers.add_timestamps(cluster.clone(), above.flat_map(|(_, times)| times).copied().collect());
        self.state.clusters.insert(folder.to_vec(), cluster);
    }
}

/// The errors are a list, or a map by namespace. A kind that the cluster does not serve is no gap.
fn first_error(json: &str) -> Option<String> {
    let errors = match serde_json::from_str(json).ok()? {
        Value::Array(errors) => errors,
        Value::Object(errors) => errors.into_values().collect(),
        _ => return None,
    };
    let mut errors = errors.iter().filter_map(Value::as_str);
    errors.find(|error| !error.contains("could not find the requested resource")).map(str::to_owned)
}
