//! The jobs of the thread pool: one file of objects, one pod's logs or one loose file each.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    io,
    sync::{Arc, Mutex},
};

use rayon::ScopeFifo;

use super::{
    cluster::ArchivedCluster,
    clusters::ClusterSet,
    log_files::LogFileReader,
    pod_files::PodFiles,
    sequencer::{Sequencer, Ticket, Weight},
};
use crate::{
    model::{Gap, GapReason, GapSubject, Kind, Name, ObjectRef, Pod, Time},
    source::files::{
        input::sniff::{ByteStream, InputFormat},
        limits,
        lock::lock,
        logs::PodLogs,
        objects::{self, DecodedObject, kinds::ObjectFile},
        shared::SharedState,
        store::StoredFile,
    },
    text,
};

#[derive(Default)]
pub struct LoadState {
    pub clusters: ClusterSet,
    sequencer: Sequencer<Update>,
    log_files: LogFileReader,
    /// For each pod, the captures whose logs are still to be read, in order.
    queued_logs: Mutex<HashMap<ObjectRef, VecDeque<QueuedLogs>>>,
    logs_without_status: Mutex<Vec<PodFiles>>,
}

type QueuedLogs = (PodFiles, Option<Arc<Pod>>);

/// Whatever must happen in the order of the walk.
enum Update {
    Announce(Arc<ArchivedCluster>),
    AnnounceLogFile(String),
    Timestamps(Arc<ArchivedCluster>, Vec<Time>),
    Object(Arc<ArchivedCluster>, DecodedObject),
    SendClock(Arc<ArchivedCluster>),
    PodLogs(PodFiles, Option<Arc<Pod>>),
    Gap(Name, Gap),
    Refuse { name: String, why: String },
}

impl Weight for Update {}

/// The walker calls the public methods, which return as soon as the job is queued.
#[derive(Clone, Copy)]
pub struct Workers<'a, 's> {
    pub shared: &'s SharedState,
    pub state: &'s LoadState,
    pub scope: &'a ScopeFifo<'s>,
}

impl<'s> Workers<'_, 's> {
    pub fn add_cluster(self, names: &[&str]) -> Arc<ArchivedCluster> {
        let cluster = self.state.clusters.create(names);
        self.submit_next(Update::Announce(cluster.clone()));
        cluster
    }

    pub fn add_timestamps(self, cluster: Arc<ArchivedCluster>, times: Vec<Time>) {
        self.submit_next(Update::Timestamps(cluster, times));
    }

    pub fn refuse(self, name: String, why: String) {
        self.submit_next(Update::Refuse { name, why });
    }

    pub fn read_objects(self, cluster: Arc<ArchivedCluster>, file: StoredFile, holds: ObjectFile) {
        self.count_found(file.size);
        self.spawn_in_order(file.size, move |job| {
            job.read_objects(&cluster, &file, &holds);
        });
    }

    pub fn read_pod(self, files: PodFiles) {
        self.count_found(files.log_size());
        self.spawn_in_order(0, move |job| {
            let pod = files
                .status
                .as_ref()
                .and_then(|status| job.read_objects(&files.cluster, status, &ObjectFile::one(&Kind::POD)));
            job.submit(Update::PodLogs(files, pod));
        });
    }

    /// A file that is named on the command line. A pipe has no `size`.
    pub fn read_named(self, name: String, size: Option<u64>, format: InputFormat, input: ByteStream<'s>) {
        let bytes = size.unwrap_or(0);
        self.count_found(bytes);
        if format == InputFormat::Log {
            return self.spawn_log_file(name, size, move || Ok(input));
        }
        let cluster = self.state.clusters.saved();
        let read = move |job: Job<'_, 's>| job.read_named_objects(&cluster, name, input);
        if size.is_none() && self.shared.options.is_browsed {
            // The dashboard may be watching a pipe that never ends, which must not hold up the paths after it.
            self.spawn(bytes, move |workers| read(Job { workers, ticket: None }));
        } else {
            self.spawn_in_order(bytes, read);
        }
    }

    /// A file of no layout, in a folder or an archive. The job opens it, or thousands would be open at once.
    pub fn read_loose(self, file: StoredFile, format: InputFormat) {
        self.count_found(file.size);
        if format == InputFormat::Log {
            let spool = &self.shared.spool;
            self.spawn_log_file(file.name.clone(), Some(file.size), move || Ok(file.open(spool)?.1));
        } else {
            let cluster = self.state.clusters.saved();
            self.spawn_in_order(file.size, move |job| job.read_loose_objects(&cluster, file));
        }
    }

    /// A pod's logs can be far from its status in an archive, or the status can be only in a list of pods.
    pub fn read_logs_without_status(self) {
        let mut by_pod = BTreeMap::<ObjectRef, PodFiles>::new();
        for files in std::mem::take(&mut *lock(&self.state.logs_without_status)) {
            if let Some(known) = by_pod.get_mut(&files.id) {
                known.logs.extend(files.logs);
            } else {
                by_pod.insert(files.id.clone(), files);
            }
        }
        for (id, files) in by_pod {
            let pod = files.cluster.pod(&id);
            if pod.is_none() && files.log_size() > 0 {
                self.shared.send_gap(&id.cluster, Gap::new(GapSubject::PodStatus(id.clone()), GapReason::NotCollected));
            }
            self.queue_logs(files, pod);
        }
    }

    fn count_found(self, bytes: u64) {
        self.shared.update_progress(|progress| progress.bytes_found += bytes);
    }

    fn spawn(self, bytes: u64, work: impl FnOnce(Workers<'_, 's>) + Send + 's) {
        let Self { shared, state, .. } = self;
        self.scope.spawn_fifo(move |scope| Workers { shared, state, scope }.run(bytes, work));
    }

    fn spawn_in_order(self, bytes: u64, work: impl FnOnce(Job<'_, 's>) + Send + 's) {
        let Self { shared, state, .. } = self;
        let ticket = state.sequencer.ticket();
        self.scope.spawn_fifo(move |scope| {
            let workers = Workers { shared, state, scope };
            workers.run(bytes, |workers| work(Job { workers, ticket: Some(ticket) }));
            state.sequencer.finish(ticket, |update| workers.apply(update));
        });
    }

    fn spawn_log_file(
        self,
        name: String,
        size: Option<u64>,
        open: impl FnOnce() -> io::Result<ByteStream<'s>> + Send + 's,
    ) {
        let Self { shared, state, .. } = self;
        self.submit_next(Update::AnnounceLogFile(name.clone()));
        // A pipe may never end, so it must not hold up the files after it.
        let ticket = if size.is_some() { Some(state.log_files.ticket()) } else { None };
        self.scope.spawn_fifo(move |scope| {
            Workers { shared, state, scope }.run(size.unwrap_or(0), |_| match open() {
                Ok(input) => state.log_files.read(shared, ticket, &name, input),
                Err(error) => shared.send_gap(&Name::default(), Gap::file(name, text::reason(&error))),
            });
            if let Some(ticket) = ticket {
                state.log_files.finish(shared, ticket);
            }
        });
    }

    fn run(self, bytes: u64, work: impl FnOnce(Self)) {
        if !self.shared.is_stopped() {
            work(self);
            self.shared.update_progress(|progress| progress.bytes_read += bytes);
        }
    }

    /// Applies the update after those of every job that has been queued.
    fn submit_next(self, update: Update) {
        let ticket = self.state.sequencer.ticket();
        self.state.sequencer.submit(ticket, update, |update| self.apply(update));
        self.state.sequencer.finish(ticket, |update| self.apply(update));
    }

    fn apply(self, update: Update) {
        let Self { shared, state, .. } = self;
        match update {
            Update::Announce(cluster) => state.clusters.announce(shared, cluster),
            Update::AnnounceLogFile(name) => state.clusters.announce_log_file(shared, name),
            Update::Timestamps(cluster, times) => cluster.add_timestamps(shared, times),
            Update::Object(cluster, object) => cluster.add_object(shared, object),
            Update::SendClock(cluster) => cluster.send_clock(shared),
            Update::PodLogs(files, None) => lock(&state.logs_without_status).push(files),
            Update::PodLogs(files, pod) => self.queue_logs(files, pod),
            Update::Gap(cluster, gap) => shared.send_gap(&cluster, gap),
            Update::Refuse { name, why } => shared.refuse(&name, &why),
        }
    }

    /// Two captures of one pod are read one after the other, since the second leaves out the lines of the first.
    fn queue_logs(self, files: PodFiles, pod: Option<Arc<Pod>>) {
        let id = pod.as_ref().map_or(&files.id, |pod| &pod.id).by_name();
        let ranges = files.cluster.read_ranges(&id);
        let bytes = files.log_size();
        lock(&self.state.queued_logs)
            .entry(id.clone())
            .or_insert_with(|| VecDeque::with_capacity(1))
            .push_back((files, pod));
        self.spawn(bytes, move |workers| {
            // Whichever job gets the lock first reads the first capture.
            let mut ranges = lock(&ranges);
            let Some((files, pod)) = workers.next_queued_logs(&id) else { return };
            let logs = PodLogs::new(workers.shared, &files.id, pod.as_deref());
            files.layout.read_logs(files.logs, &logs, &mut ranges);
            logs.finish(&ranges);
        });
    }

    fn next_queued_logs(self, pod: &ObjectRef) -> Option<QueuedLogs> {
        let mut queued = lock(&self.state.queued_logs);
        let captures = queued.get_mut(pod)?;
        let next = captures.pop_front();
        if captures.is_empty() {
            queued.remove(pod);
        }
        next
    }
}

/// A job that reads objects.
#[derive(Clone, Copy)]
struct Job<'a, 's> {
    workers: Workers<'a, 's>,
    /// With none, its updates are applied at once.
    ticket: Option<Ticket>,
}

impl Job<'_, '_> {
    fn submit(self, update: Update) {
        match self.ticket {
            Some(ticket) => self.workers.state.sequencer.submit(ticket, update, |update| self.workers.apply(update)),
            None => self.workers.apply(update),
        }
    }

    /// Returns the last pod in the file.
    fn read_objects(self, cluster: &Arc<ArchivedCluster>, file: &StoredFile, holds: &ObjectFile) -> Option<Arc<Pod>> {
        let shared = self.workers.shared;
        let mut pod = None;
        let mut decoded = Ok(());
        // A file that someone saved under such a name may be in a folder that is no namespace.
        let mut is_in_place = file.size > 0;
        let parsed = file.open(&shared.spool).and_then(|(_, input)| {
            objects::read(input, holds.default_type(), |json| match DecodedObject::new(shared, &cluster.name, json) {
                Ok(Some(object)) => {
                    is_in_place &= holds.lists.as_deref() == Some(&*object.id.namespace);
                    pod = object.pod().cloned().or(pod.take());
                    self.submit(Update::Object(cluster.clone(), object));
                }
                Ok(None) => {}
                Err(error) => decoded = Err(error),
            })
        });
        if let Err(error) = parsed.and(decoded) {
            self.report_unread(cluster, file.name.clone(), &error);
        } else if let ObjectFile { spec: Some(spec), lists: Some(namespace) } = holds
            && is_in_place
            && shared.options.includes_namespace(namespace)
            && namespace.is_empty() != spec.is_namespaced()
        {
            cluster.add_list(&spec.kind, namespace);
        }
        self.submit(Update::SendClock(cluster.clone()));
        pod
    }

    fn read_named_objects(self, cluster: &Arc<ArchivedCluster>, name: String, input: ByteStream<'_>) {
        match self.read_saved_objects(cluster, input) {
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

    fn read_loose_objects(self, cluster: &Arc<ArchivedCluster>, file: StoredFile) {
        let opened = file.open(&self.workers.shared.spool);
        if let Err(error) = opened.and_then(|(_, input)| self.read_saved_objects(cluster, input)) {
            self.report_unread(cluster, file.name, &error);
        }
    }

    /// Returns how many objects are of a kind that is read. Until there is one, the cluster is not announced.
    fn read_saved_objects(self, cluster: &Arc<ArchivedCluster>, input: ByteStream<'_>) -> io::Result<usize> {
        let mut count = 0;
        let mut first_error = None;
        objects::read(input, None, |json| {
            if count == 0 {
                self.submit(Update::Announce(cluster.clone()));
            }
            count += 1;
            match DecodedObject::new(self.workers.shared, &cluster.name, json) {
                Ok(Some(object)) => self.submit(Update::Object(cluster.clone(), object)),
                Ok(None) => {}
                Err(error) => first_error = first_error.take().or(Some(error)),
            }
        })?;
        first_error.map_or(Ok(count), Err)
    }

    fn report_unread(self, cluster: &Arc<ArchivedCluster>, file: String, error: &io::Error) {
        self.submit(Update::Announce(cluster.clone()));
        self.submit(Update::Gap(cluster.name.clone(), Gap::file(file, text::reason(error))));
    }
}
