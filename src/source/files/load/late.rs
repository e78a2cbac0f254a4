//! What can be read only once all the objects have been: pastes, and the logs that lie apart from their pods.

use std::{collections::BTreeMap, sync::Arc};

use super::{cluster::ArchivedCluster, late_file::LateFile, pastes, pod_files::PodFiles, workers::Workers};
use crate::{
    model::{Gap, GapReason, GapSubject, ObjectRef},
    source::files::{
        layout::PodFile,
        lock::lock,
        logs::{self, LogContent, LogName, LogRun, PodsByName},
        store::StoredFile,
    },
};

pub fn read(workers: Workers<'_, '_>) {
    for (cluster, pastes) in std::mem::take(&mut *lock(&workers.state.pastes)).into_values() {
        pastes::add(workers.shared, &cluster, &pastes);
    }
    for log in std::mem::take(&mut *lock(&workers.state.pasted_logs)) {
        workers.read_pasted_log(log);
    }
    // A pod's logs can be far from its status in an archive, or the status can be only in a list of pods.
    let mut pod_files = std::mem::take(&mut *lock(&workers.state.logs_without_status));
    let late_files = std::mem::take(&mut *lock(&workers.state.late_files));
    for (cluster, files) in late_files.into_values() {
        let pods = cluster.pods_by_name();
        let mut journals = Vec::new();
        for (late, file) in files {
            match late {
                LateFile::Journal(journal) => journals.push((journal, file)),
                LateFile::LooseLog(name) if name.owners(&pods).len() != 1 => workers.read_loose_log(file),
                LateFile::NamedLog(name) | LateFile::LooseLog(name) => {
                    pod_files.extend(place(workers, &cluster, &pods, &name, file));
                }
            }
        }
        if !journals.is_empty() {
            workers.spawn(0, move |workers| {
                logs::read_journals(workers.shared, journals, &cluster.nodes(), cluster.now());
            });
        }
    }
    read_pods(workers, pod_files);
}

fn place(
    workers: Workers<'_, '_>,
    cluster: &Arc<ArchivedCluster>,
    pods: &PodsByName,
    name: &LogName,
    file: StoredFile,
) -> Option<PodFiles> {
    let (id, content) = match name.owners(pods).as_slice() {
        [(pod, content)] => (pod.id.by_name(), content.clone()),
        [] => {
            let content = LogContent::Run { container: String::new(), run: LogRun::Current };
            (cluster.pod_key(name.namespace.as_deref()?, &name.stem), content)
        }
        _ => {
            workers.add_gap(cluster, Gap::file(file.name, "pods in several namespaces have its name"));
            return None;
        }
    };
    workers.count_found(file.size);
    let mut files = PodFiles::new(cluster.clone(), id);
    files.add(PodFile::Log(content), file);
    Some(files)
}

fn read_pods(workers: Workers<'_, '_>, pod_files: Vec<PodFiles>) {
    let mut by_pod = BTreeMap::<ObjectRef, PodFiles>::new();
    for files in pod_files {
        if let Some(known) = by_pod.get_mut(&files.id) {
            known.logs.extend(files.logs);
        } else {
            by_pod.insert(files.id.clone(), files);
        }
    }
    for (id, files) in by_pod {
        let pod = files.cluster.pod(&id);
        if pod.is_none() && files.log_size() > 0 {
            workers.shared.send_gap(&id.cluster, Gap::new(GapSubject::PodStatus(id.clone()), GapReason::NotCollected));
        }
        workers.queue_logs(files, pod);
    }
}
