//! Queues the jobs of the thread pool, and applies their results in order.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    io,
    sync::{Arc, Mutex},
};

use rayon::ScopeFifo;

use super::{
    cluster::ArchivedCluster,
    clusters::ClusterSet,
    late_file::LateFile,
    log_files::{LogFileReader, LogOrigin, PastedLog},
    pod_files::PodFiles,
    sequencer::{Sequencer, Ticket, Weight},
};
use crate::{
    model::{Alert, Gap, Name, ObjectRef, Observation, Pod, Time},
    source::files::{
        input::{path, sniff::ByteStream},
        lock::lock,
        logs::{self, PodLogs},
        objects::DecodedObject,
        pasted::Paste,
        shared::SharedState,
        store::StoredFile,
    },
    text,
};

#[derive(Default)]
pub struct LoadState {
    pub clusters: ClusterSet,
    pub sequencer: Sequencer<Update>,
    pub logs_without_status: Mutex<Vec<PodFiles>>,
    pub late_files: Mutex<ByCluster<(LateFile, StoredFile)>>,
    pub pastes: Mutex<ByCluster<Paste>>,
    pub pasted_logs: Mutex<Vec<PastedLog>>,
    /// With the name of the cluster of each.
    pub for_browsing: Mutex<Vec<(Name, StoredFile)>>,
    log_files: LogFileReader,
    /// For each pod, the captures whose logs are still to be read, in order.
    queued_logs: Mutex<HashMap<ObjectRef, VecDeque<QueuedLogs>>>,
}

type ByCluster<T> = BTreeMap<Name, (Arc<ArchivedCluster>, Vec<T>)>;
type QueuedLogs = (PodFiles, Option<Arc<Pod>>);

/// Whatever must happen in the order of the walk.
pub enum Update {
    Announce(Arc<ArchivedCluster>),
    AnnounceLogFile(String),
    Timestamps(Arc<ArchivedCluster>, Vec<Time>),
    Object(Arc<ArchivedCluster>, DecodedObject),
    SendClock(Arc<ArchivedCluster>),
    PodLogs(PodFiles, Option<Arc<Pod>>),
    Paste(Arc<ArchivedCluster>, Paste),
    PastedLog(PastedLog),
    Alerts(Name, Vec<Alert>),
    Gap(Name, Gap),
    Refuse { name: String, why: String },
}

impl Weight for Update {}

/// Each method that reads returns as soon as its job is queued.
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

    /// For a file that holds a whole dump.
    pub fn add_dump(self, file: &str) -> Arc<ArchivedCluster> {
        let name = path::stem(file);
        self.add_cluster(&[name.rsplit_once('.').map_or(&name, |(stem, _)| stem), &name])
    }

    pub fn add_gap(self, cluster: &ArchivedCluster, gap: Gap) {
        self.submit_next(Update::Gap(cluster.name.clone(), gap));
    }

    pub fn add_timestamps(self, cluster: Arc<ArchivedCluster>, times: Vec<Time>) {
        self.submit_next(Update::Timestamps(cluster, times));
    }

    pub fn refuse(self, name: String, why: String) {
        self.submit_next(Update::Refuse { name, why });
    }

    pub fn read_late(self, cluster: Arc<ArchivedCluster>, late: LateFile, file: StoredFile) {
        let mut late_files = lock(&self.state.late_files);
        late_files.entry(cluster.name.clone()).or_insert((cluster, Vec::new())).1.push((late, file));
    }

    /// It is read once the findings are out.
    pub fn read_for_browsing(self, cluster: &ArchivedCluster, file: StoredFile) {
        lock(&self.state.for_browsing).push((cluster.name.clone(), file));
    }

    /// A file that is named on the command line. A pipe has no `size`.
    pub fn read_named_log(self, name: String, size: Option<u64>, input: ByteStream<'s>) {
        self.count_found(size.unwrap_or(0));
        self.spawn_log_file(LogOrigin { name, is_whole_file: true }, size, move || Ok(input));
    }

    /// A file of no layout, in a folder or an archive. The job opens it, or thousands would be open at once.
    pub fn read_loose_log(self, file: StoredFile) {
        self.count_found(file.size);
        let spool = &self.shared.spool;
        let origin = LogOrigin { name: file.name.clone(), is_whole_file: true };
        self.spawn_log_file(origin, Some(file.size), move || file.open(spool));
    }

    pub fn read_pasted_log(self, PastedLog { origin, text }: PastedLog) {
        self.count_found(text.len() as u64);
        self.spawn_log_file(origin, Some(text.len() as u64), move || Ok(Box::new(io::Cursor::new(text))));
    }

    pub fn count_found(self, bytes: u64) {
        self.shared.update_progress(|progress| progress.bytes_found += bytes);
    }

    pub fn spawn(self, bytes: u64, work: impl FnOnce(Workers<'_, 's>) + Send + 's) {
        let Self { shared, state, .. } = self;
        self.scope.spawn_fifo(move |scope| Workers { shared, state, scope }.run(bytes, work));
    }

    pub fn spawn_in_order(self, bytes: u64, work: impl FnOnce(Job<'_, 's>) + Send + 's) {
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
        origin: LogOrigin,
        size: Option<u64>,
        open: impl FnOnce() -> io::Result<ByteStream<'s>> + Send + 's,
    ) {
        let Self { shared, state, .. } = self;
        self.submit_next(Update::AnnounceLogFile(origin.name.clone()));
        // A pipe may never end, so it must not hold up the files after it.
        let ticket = if size.is_some() { Some(state.log_files.ticket()) } else { None };
        self.scope.spawn_fifo(move |scope| {
            Workers { shared, state, scope }.run(size.unwrap_or(0), |_| match open() {
                Ok(input) => state.log_files.read(shared, ticket, &origin, input),
                Err(error) => shared.send_gap(&Name::default(), Gap::file(origin.name, text::reason(&error))),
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

    pub fn apply(self, update: Update) {
        let Self { shared, state, .. } = self;
        match update {
            Update::Announce(cluster) => state.clusters.announce(shared, cluster),
            Update::AnnounceLogFile(name) => state.clusters.announce_log_file(shared, name),
            Update::Timestamps(cluster, times) => cluster.add_timestamps(shared, times),
            Update::Object(cluster, object) => cluster.add_object(shared, object),
            Update::SendClock(cluster) => cluster.send_clock(shared),
            Update::PodLogs(files, None) => lock(&state.logs_without_status).push(files),
            Update::PodLogs(files, pod) => self.queue_logs(files, pod),
            Update::Paste(cluster, paste) => {
                lock(&state.pastes).entry(cluster.name.clone()).or_insert((cluster, Vec::new())).1.push(paste);
            }
            Update::PastedLog(log) => lock(&state.pasted_logs).push(log),
            Update::Alerts(cluster, alerts) => shared.send(Observation::Alerts(cluster, alerts)),
            Update::Gap(cluster, gap) => shared.send_gap(&cluster, gap),
            Update::Refuse { name, why } => shared.refuse(&name, &why),
        }
    }

    /// Two captures of one pod are read one after the other, since the second leaves out the lines of the first.
    pub fn queue_logs(self, files: PodFiles, pod: Option<Arc<Pod>>) {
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
            logs::read_files(files.logs, &logs, &mut ranges);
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

/// A job whose results are applied in the order of the walk.
#[derive(Clone, Copy)]
pub struct Job<'a, 's> {
    pub workers: Workers<'a, 's>,
    /// With none, its updates are applied at once.
    pub ticket: Option<Ticket>,
}

impl Job<'_, '_> {
    pub fn submit(self, update: Update) {
        match self.ticket {
            Some(ticket) => self.workers.state.sequencer.submit(ticket, update, |update| self.workers.apply(update)),
            None => self.workers.apply(update),
        }
    }
}
