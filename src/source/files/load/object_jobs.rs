//! The jobs that read the objects of a layout.

use std::{io, sync::Arc};

use super::{
    cluster::ArchivedCluster,
    pod_files::PodFiles,
    workers::{Job, Update, Workers},
};
use crate::{
    decode,
    model::{Gap, Kind, Pod},
    source::files::{
        documents::Object,
        layout::Layout,
        objects::{self, DecodedObject, kinds::ObjectFile},
        store::StoredFile,
    },
    text,
};

const ALERTS_LIMIT: u64 = 64 << 20;

impl Workers<'_, '_> {
    pub fn read_objects(
        self,
        cluster: Arc<ArchivedCluster>,
        file: StoredFile,
        holds: ObjectFile,
        layout: &'static dyn Layout,
    ) {
        self.count_found(file.size);
        self.spawn_in_order(file.size, move |job| {
            if file.size == 0 && holds.lists.is_none() {
                job.report_unread(&cluster, file.name.clone(), &io::Error::other("it is empty"));
            }
            job.read_objects(&cluster, &file, &holds, |object| layout.restore(object));
        });
    }

    /// Alerts only add to findings, so a file that cannot be read is no gap. The tools leave an empty one if they fail.
    pub fn read_alerts(self, cluster: Arc<ArchivedCluster>, file: StoredFile) {
        self.spawn_in_order(0, move |job| {
            let text = file.head(&job.workers.shared.spool, ALERTS_LIMIT);
            if let Ok(answer) = serde_json::from_str(&text) {
                job.submit(Update::Alerts(cluster.name.clone(), decode::alerts(&cluster.name, &answer)));
            }
        });
    }

    pub fn read_pod(self, files: PodFiles) {
        self.count_found(files.log_size());
        self.spawn_in_order(0, move |job| {
            let pod = files
                .status
                .as_ref()
                .and_then(|status| job.read_objects(&files.cluster, status, &ObjectFile::one(&Kind::POD), |_| {}));
            job.submit(Update::PodLogs(files, pod));
        });
    }
}

impl Job<'_, '_> {
    /// Returns the last pod in the file.
    fn read_objects(
        self,
        cluster: &Arc<ArchivedCluster>,
        file: &StoredFile,
        holds: &ObjectFile,
        restore: impl Fn(&mut Object),
    ) -> Option<Arc<Pod>> {
        let shared = self.workers.shared;
        let mut pod = None;
        let mut decoded = Ok(());
        // A file that someone saved under such a name may be in a folder that is no namespace.
        let mut is_in_place = file.size > 0;
        let parsed = file.open(&shared.spool).and_then(|input| {
            objects::read(input, holds.default_type(), |mut object| {
                restore(&mut object);
                match DecodedObject::new(shared, &cluster.name, object) {
                    Ok(Some(object)) => {
                        is_in_place &= holds.lists.as_deref() == Some(&*object.id.namespace)
                            && holds.spec.is_some_and(|spec| spec.kind == object.id.kind);
                        pod = object.pod().cloned().or(pod.take());
                        self.submit(Update::Object(cluster.clone(), object));
                    }
                    Ok(None) => {}
                    Err(error) => decoded = Err(error),
                }
            })
        });
        if let Err(error) = parsed.and(decoded) {
            self.report_unread(cluster, file.name.clone(), &error);
        } else if is_in_place {
            self.add_list(cluster, holds);
        }
        self.submit(Update::SendClock(cluster.clone()));
        pod
    }

    pub fn add_list(self, cluster: &ArchivedCluster, holds: &ObjectFile) {
        if let ObjectFile { spec: Some(spec), lists: Some(namespace) } = holds
            && self.workers.shared.options.includes_namespace(namespace)
            && namespace.is_empty() != spec.is_namespaced()
        {
            cluster.add_list(&spec.kind, namespace);
        }
    }

    pub fn report_unread(self, cluster: &Arc<ArchivedCluster>, file: String, error: &io::Error) {
        self.submit(Update::Announce(cluster.clone()));
        self.submit(Update::Gap(cluster.name.clone(), Gap::file(file, text::reason(error))));
    }
}
