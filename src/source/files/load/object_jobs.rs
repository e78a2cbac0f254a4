//! The jobs that read objects.

use std::{
    collections::BTreeSet,
    io::{self, BufReader},
    sync::Arc,
};

use serde_json::Value;

use super::{
    cluster::ArchivedCluster,
    pod_files::PodFiles,
    workers::{Job, Update, Workers},
};
use crate::{
    model::{Gap, Kind, Pod},
    source::{
        files::{
            documents::ObjectType,
            input::sniff::ByteStream,
            layout::{Layout, dump},
            limits,
            logs::LogExtractor,
            objects::{self, DecodedObject, kinds::ObjectFile},
            store::StoredFile,
        },
        splitter::READ_SIZE,
    },
    text,
};

impl<'s> Workers<'_, 's> {
    pub fn read_objects(
        self,
        cluster: Arc<ArchivedCluster>,
        file: StoredFile,
        holds: ObjectFile,
        layout: &'static dyn Layout,
    ) {
        self.count_found(file.size);
        self.spawn_in_order(file.size, move |job| {
            job.read_objects(&cluster, &file, &holds, |object| layout.restore(object));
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

    pub fn read_named_objects(
        self,
        cluster: Arc<ArchivedCluster>,
        name: String,
        size: Option<u64>,
        input: ByteStream<'s>,
    ) {
        let bytes = size.unwrap_or(0);
        self.count_found(bytes);
        let read = move |job: Job<'_, 's>| job.read_named_objects(&cluster, name, input);
        if size.is_none() && self.shared.options.is_browsed {
            // The dashboard may be watching a pipe that never ends, which must not hold up the paths after it.
            self.spawn(bytes, move |workers| read(Job { workers, ticket: None }));
        } else {
            self.spawn_in_order(bytes, read);
        }
    }

    pub fn read_loose_objects(self, cluster: Arc<ArchivedCluster>, file: StoredFile, default_type: Option<ObjectType>) {
        self.count_found(file.size);
        self.spawn_in_order(file.size, move |job| job.read_loose_objects(&cluster, file, default_type));
    }
}

impl Job<'_, '_> {
    /// Returns the last pod in the file.
    fn read_objects(
        self,
        cluster: &Arc<ArchivedCluster>,
        file: &StoredFile,
        holds: &ObjectFile,
        restore: impl Fn(&mut Value),
    ) -> Option<Arc<Pod>> {
        let shared = self.workers.shared;
        let mut pod = None;
        let mut decoded = Ok(());
        // A file that someone saved under such a name may be in a folder that is no namespace.
        let mut is_in_place = file.size > 0;
        let parsed = file.open(&shared.spool).and_then(|(_, input)| {
            objects::read(input, holds.default_type(), |json| {
                restore(json);
                match DecodedObject::new(shared, &cluster.name, json) {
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

    fn read_named_objects(self, cluster: &Arc<ArchivedCluster>, name: String, input: ByteStream<'_>) {
        match self.read_saved_objects(cluster, &name, input, None) {
            // The user expects something of this file, unlike one that merely lies in a folder.
            Ok(0) => {
                let error = io::Error::other("it holds no pods, events or other objects that are read");
                self.report_unread(cluster, name, &error);
            }
            Ok(_) => {}
            Err(error) if limits::is_exceeded(&error) => {
                self.submit(Update::Refuse { name, why: text::reason(&error) });
            }
            Err(error) => self.report_unread(cluster, name, &error),
        }
    }

    fn read_loose_objects(self, cluster: &Arc<ArchivedCluster>, file: StoredFile, default_type: Option<ObjectType>) {
        let opened = file.open(&self.workers.shared.spool);
        if let Err(error) =
            opened.and_then(|(_, input)| self.read_saved_objects(cluster, &file.name, input, default_type))
        {
            self.report_unread(cluster, file.name, &error);
        }
    }

    /// Returns how many objects are of a kind that is read. Until there is one, the cluster is not announced.
    fn read_saved_objects(
        self,
        cluster: &Arc<ArchivedCluster>,
        name: &str,
        input: ByteStream<'_>,
        default_type: Option<ObjectType>,
    ) -> io::Result<usize> {
        let shared = self.workers.shared;
        let mut input = LogExtractor::new(BufReader::with_capacity(READ_SIZE, input), &shared.spool, name);
        let mut count = 0;
        let mut decoded = Ok(());
        let parsed = objects::read(&mut input, default_type, |json| {
            if count == 0 {
                self.submit(Update::Announce(cluster.clone()));
            }
            count += 1;
            match DecodedObject::new(shared, &cluster.name, json) {
                Ok(Some(object)) => self.submit(Update::Object(cluster.clone(), object)),
                Err(error) if decoded.is_ok() => decoded = Err(error),
                Ok(None) | Err(_) => {}
            }
        });
        let mut dumped = BTreeSet::new();
        for (namespace, pod, log) in input.logs {
            if shared.options.includes_namespace(&namespace) {
                self.workers.count_found(log.file.size);
                let mut files = PodFiles::new(cluster.clone(), cluster.pod_key(&namespace, &pod));
                files.logs.push(log);
                self.submit(Update::PodLogs(files, None));
                dumped.insert(namespace);
            }
        }
        parsed.and(decoded)?;
        // A dump writes the lists of a namespace before its logs.
        for list in dumped.iter().flat_map(|namespace| dump::lists_before_logs(namespace)) {
            self.add_list(cluster, &list);
        }
        Ok(count)
    }

    fn add_list(self, cluster: &ArchivedCluster, holds: &ObjectFile) {
        if let ObjectFile { spec: Some(spec), lists: Some(namespace) } = holds
            && self.workers.shared.options.includes_namespace(namespace)
            && namespace.is_empty() != spec.is_namespaced()
        {
            cluster.add_list(&spec.kind, namespace);
        }
    }

    fn report_unread(self, cluster: &Arc<ArchivedCluster>, file: String, error: &io::Error) {
        self.submit(Update::Announce(cluster.clone()));
        self.submit(Update::Gap(cluster.name.clone(), Gap::file(file, text::reason(error))));
    }
}
