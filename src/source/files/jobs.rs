//! The work that the pool does: one file of objects, one pod's logs or one loose file at a time.

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, Mutex, OnceLock},
};

use rayon::ScopeFifo;
use serde_json::Value;

use super::{
    depot::{Blob, Depot},
    documents,
    gather::Gather,
    input::{Format, Input},
    layout::{PodFile, Run, Type},
    limits, lock, objects,
    pod_logs::PodLogs,
};
use crate::{
    model::{ConnectionState, Name, ObjectRef, Observation, Pod, Scope},
    source::text as log_file,
    text,
};

pub struct Crew<'a> {
    pub depot: &'a Depot,
    pub gathers: Mutex<Vec<Arc<Gather>>>,
    /// For objects that are in no gather. Those of all files are taken to be of one cluster.
    pub saved: OnceLock<Arc<Gather>>,
    /// How many log files are in no gather.
    pub log_files: Mutex<usize>,
    /// Logs that came without the status of their pod.
    pub waiting: Mutex<Vec<PodFiles>>,
}

pub struct PodFiles {
    pub gather: Arc<Gather>,
    pub id: ObjectRef,
    pub status: Option<Blob>,
    pub logs: Vec<(String, Run, Blob)>,
    pub dumped: Option<Blob>,
}

impl PodFiles {
    pub fn new(gather: Arc<Gather>, id: ObjectRef) -> Self {
        Self { gather, id, status: None, logs: Vec::new(), dumped: None }
    }

    pub fn add(&mut self, file: PodFile, blob: Blob) {
        match file {
            PodFile::Status => self.status = Some(blob),
            PodFile::Log { container, run } => self.logs.push((container, run, blob)),
        }
    }

    pub fn size(&self) -> u64 {
        self.logs.iter().map(|(.., blob)| blob).chain(&self.dumped).map(|blob| blob.size).sum()
    }
}

impl Crew<'_> {
    pub fn spawn<'s>(&'s self, scope: &ScopeFifo<'s>, size: u64, job: impl FnOnce() + Send + 's) {
        self.depot.progress(|progress| progress.found += size);
        scope.spawn_fifo(move |_| {
            if !self.depot.is_over() {
                job();
                self.depot.progress(|progress| progress.read += size);
            }
        });
    }

    /// It gets the first of these names that is free.
    pub fn new_gather<'n>(&self, names: impl Iterator<Item = &'n str>) -> Arc<Gather> {
        let mut gathers = lock(&self.gathers);
        let names: Vec<_> = names.filter(|name| !name.is_empty()).map(str::to_owned).collect();
        let numbered = (2..=gathers.len() + 2)
            .map(|number| format!("{}-{number}", names.first().map_or("archive", String::as_str)));
        let name =
            names.iter().cloned().chain(numbered).find(|name| gathers.iter().all(|gather| *gather.cluster != *name));
        let gather = Gather::begin(self.depot, name.unwrap_or_default().into());
        gathers.push(gather.clone());
        gather
    }

    /// Returns the last pod in it.
    pub fn read_objects(&self, gather: &Arc<Gather>, blob: &Blob, usual: Type) -> Option<Arc<Pod>> {
        let (mut pod, mut outcome) = (None, Ok(()));
        let mut take = |object: Value| match objects::take(self.depot, gather, &object) {
            Ok(found) => pod = found.or(pod.take()),
            Err(error) => outcome = Err(error),
        };
        let read = self.depot.open(blob).and_then(|(_, input)| documents::read(input, Some(usual), &mut take));
        if let Err(error) = read.and(outcome) {
            self.depot.gap(&gather.cluster, &blob.name, text::reason(&error));
        }
        gather.tick(self.depot);
        pod
    }

    pub fn read_pod(&self, files: PodFiles) {
        match files.status.as_ref().and_then(|status| self.read_objects(&files.gather, status, ("v1", "Pod"))) {
            Some(pod) => self.read_logs(files, Some(&pod)),
            None => lock(&self.waiting).push(files),
        }
    }

    pub fn read_waiting<'s>(&'s self, scope: &ScopeFifo<'s>) {
        let mut by_pod = BTreeMap::<ObjectRef, PodFiles>::new();
        for files in std::mem::take(&mut *lock(&self.waiting)) {
            match by_pod.get_mut(&files.id) {
                Some(known) => known.logs.extend(files.logs),
                None => drop(by_pod.insert(files.id.clone(), files)),
            }
        }
        for (id, files) in by_pod {
            let pod = lock(&files.gather.contents).pods.get(&id).cloned();
            if pod.is_none() && files.size() > 0 {
                self.depot.gap(&id.cluster, &format!("the status of {id}"), "not collected".to_owned());
            }
            self.spawn(scope, files.size(), move || self.read_logs(files, pod.as_deref()));
        }
    }

    fn read_logs(&self, files: PodFiles, pod: Option<&Pod>) {
        let logs =
            PodLogs { depot: self.depot, gather: &files.gather, id: pod.map_or(files.id, |pod| pod.id.clone()), pod };
        match &files.dumped {
            Some(blob) => logs.read_dumped(blob),
            None => logs.read_inspected(files.logs),
        }
        files.gather.tick(self.depot);
    }

    /// A file that the user `is_named` must not turn out to hold nothing without a word.
    pub fn read_loose(&self, name: &str, format: Format, input: Input<'_>, is_named: bool) {
        if format == Format::Log {
            self.announce_log_file(name);
            return log_file::read(name, input, &mut |observation| self.depot.send(observation));
        }
        let saved = || self.saved.get_or_init(|| self.new_gather(["saved"].into_iter()));
        let nothing = || Err(io::Error::other("it holds no pods, events or other objects that are read"));
        let mut outcome: Option<io::Result<()>> = None;
        let read = documents::read(input, None, &mut |object| {
            if objects::is_read(&object) {
                let taken = objects::take(self.depot, saved(), &object).map(drop);
                outcome = Some(outcome.take().unwrap_or(Ok(())).and(taken));
            }
        });
        match read.and(outcome.unwrap_or_else(|| if is_named { nothing() } else { Ok(()) })) {
            Err(error) if is_named && limits::is_exceeded(&error) => self.depot.refuse(name, &text::reason(&error)),
            Err(error) => self.depot.gap(&saved().cluster, name, text::reason(&error)),
            Ok(()) => {}
        }
    }

    fn announce_log_file(&self, name: &str) {
        let mut count = lock(&self.log_files);
        *count += 1;
        let label = if *count == 1 { name.to_owned() } else { text::counted(*count, "file") };
        self.depot.send(Observation::Tick(Name::default(), chrono::Utc::now()));
        self.depot.send(Observation::Scope(Scope { label, ..Scope::default() }));
        self.depot.send(Observation::Connection(Name::default(), ConnectionState::Offline));
    }

    pub fn finish(&self) {
        let gathers = lock(&self.gathers);
        gathers.iter().for_each(|gather| gather.finish(self.depot));
        let loose = (*lock(&self.log_files) > 0).then(Name::default);
        if gathers.is_empty() && loose.is_none() {
            self.depot.refuse("the input", "it holds no objects that are read, and no log lines");
        }
        for cluster in gathers.iter().map(|gather| gather.cluster.clone()).chain(loose) {
            self.depot.send(Observation::Settled(cluster));
        }
    }
}
