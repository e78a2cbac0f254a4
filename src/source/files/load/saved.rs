//! The jobs that read what someone saved or pasted: objects, perhaps among tables, prose or the logs of a dump.

use std::{
    collections::BTreeSet,
    io::{self, BufReader, Cursor, Read},
    sync::Arc,
};

use super::{
    cluster::ArchivedCluster,
    log_files::{LogOrigin, PastedLog},
    pod_files::PodFiles,
    workers::{Job, Update, Workers},
};
use crate::{
    model::Gap,
    source::{
        files::{
            documents::ObjectType,
            input::sniff::{ByteStream, InputFormat},
            layout::dump,
            limits,
            logs::LogExtractor,
            objects::{self, DecodedObject},
            pasted::{self, Paste},
            store::StoredFile,
        },
        splitter::READ_SIZE,
    },
    text,
};

/// A paste is held whole.
const PASTE_LIMIT: usize = 64 << 20;
/// A larger file that begins with objects is taken to have nothing else, and is read as a stream.
const MIXED_LIMIT: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Saved {
    pub format: InputFormat,
    pub default_type: Option<ObjectType>,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The user expects something of this file.
    Named,
    InFolder,
    /// The dump has the whole objects, so a table beside them is no gap.
    InDump,
}

impl<'s> Workers<'_, 's> {
    /// A pipe has no `size`.
    pub fn read_named_objects(
        self,
        cluster: Arc<ArchivedCluster>,
        name: String,
        size: Option<u64>,
        format: InputFormat,
        input: ByteStream<'s>,
    ) {
        let bytes = size.unwrap_or(0);
        self.count_found(bytes);
        let saved = Saved { format, default_type: None, place: Place::Named };
        if size.is_none() && self.shared.options.is_browsed && format == InputFormat::Objects {
            // The dashboard may be watching a pipe that never ends, which must not hold up the paths after it.
            self.spawn(bytes, move |workers| {
                let job = Job { workers, ticket: None };
                job.conclude(&cluster, &name, saved, job.read_saved_objects(&cluster, &name, input, None));
            });
        } else {
            self.spawn_in_order(bytes, move |job| {
                job.conclude(&cluster, &name, saved, job.read_saved(&cluster, &name, saved, input));
            });
        }
    }

    pub fn read_loose_objects(self, cluster: Arc<ArchivedCluster>, file: StoredFile, saved: Saved) {
        self.count_found(file.size);
        self.spawn_in_order(file.size, move |job| {
            let opened = file.open(&job.workers.shared.spool);
            job.conclude(
                &cluster,
                &file.name,
                saved,
                opened.and_then(|input| job.read_saved(&cluster, &file.name, saved, input)),
            );
        });
    }
}

impl Job<'_, '_> {
    fn conclude(self, cluster: &Arc<ArchivedCluster>, name: &str, saved: Saved, parts_read: io::Result<usize>) {
        match parts_read {
            Ok(0) if saved.place == Place::Named => {
                let error = io::Error::other("it holds no pods, events or other objects that are read");
                self.report_unread(cluster, name.to_owned(), &error);
            }
            Ok(_) => {}
            Err(error) if saved.place == Place::Named && limits::is_exceeded(&error) => {
                self.submit(Update::Refuse { name: name.to_owned(), why: text::reason(&error) });
            }
            Err(error) => self.report_unread(cluster, name.to_owned(), &error),
        }
    }

    /// Returns how many objects and other parts were read.
    fn read_saved(
        self,
        cluster: &Arc<ArchivedCluster>,
        name: &str,
        saved: Saved,
        mut input: ByteStream<'_>,
    ) -> io::Result<usize> {
        let limit = if saved.format == InputFormat::Pasted { PASTE_LIMIT } else { MIXED_LIMIT };
        let mut head = Vec::new();
        let outcome = input.by_ref().take(limit as u64).read_to_end(&mut head);
        if head.len() == limit && saved.format == InputFormat::Pasted {
            return Err(limits::exceeded("it is pasted text, and larger than the limit of 64 MiB for that"));
        }
        if head.len() < limit && !dump::has_logs(&head) {
            let paste = Paste::parse(&String::from_utf8_lossy(&head));
            if saved.format == InputFormat::Pasted || !paste.objects.is_empty() && !paste.has_only_objects() {
                let count = self.read_paste(cluster, name, saved, paste, head);
                return outcome.and(count);
            }
        }
        let count =
            self.read_saved_objects(cluster, name, Box::new(Cursor::new(head).chain(input)), saved.default_type);
        outcome.and(count)
    }

    fn read_paste(
        self,
        cluster: &Arc<ArchivedCluster>,
        name: &str,
        saved: Saved,
        mut paste: Paste,
        whole: Vec<u8>,
    ) -> io::Result<usize> {
        let origin = |is_whole_file| LogOrigin { name: name.to_owned(), is_whole_file };
        if !paste.has_parts() {
            self.submit(Update::PastedLog(PastedLog { origin: origin(true), text: whole }));
            return Ok(1);
        }
        let rest = std::mem::take(&mut paste.rest);
        if pasted::may_be_log(&rest) {
            self.submit(Update::PastedLog(PastedLog { origin: origin(false), text: rest.into_bytes() }));
        }
        let mut count = Ok(paste.tables.len() + paste.descriptions.len());
        for block in std::mem::take(&mut paste.objects) {
            let read = self.read_saved_objects(cluster, name, Box::new(block.as_bytes()), saved.default_type);
            count = count.and_then(|count| Ok(count + read?));
        }
        if let Some(why) = pasted::what_it_lacks(&paste) {
            self.submit(Update::Announce(cluster.clone()));
            if saved.place != Place::InDump {
                self.submit(Update::Gap(cluster.name.clone(), Gap::file(name.to_owned(), why)));
            }
            self.submit(Update::Paste(cluster.clone(), paste));
        }
        count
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
}
