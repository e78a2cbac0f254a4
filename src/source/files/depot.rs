//! What the threads that read files share: the way out, the spool, and whatever is kept for later requests.

use std::{
    collections::HashMap,
    fs::File,
    io,
    path::PathBuf,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use rustix::fs::{Mode, OFlags};
use wildmatch::WildMatch;

use super::{
    Options,
    input::{self, Format, Input},
    limits::{self, Allowance},
    lock,
    pages::Pages,
    spool::{Slot, Spool},
};
use crate::{
    model::{Gap, LogEvent, Manifest, Name, ObjectRef, Observation, Request},
    source::Outlet,
    text,
};

pub struct Depot {
    pub options: Options,
    pub spool: Spool,
    outlet: Outlet,
    pages: Pages,
    /// Whole objects, under their names.
    manifests: Mutex<HashMap<ObjectRef, Result<Slot, String>>>,
    progress: Mutex<Progress>,
    is_refused: AtomicBool,
}

/// A file in an archive or a folder, which can be read at any time.
pub struct Blob {
    /// As a gap names it.
    pub name: String,
    pub size: u64,
    pub content: Content,
}

pub enum Content {
    OnDisk(PathBuf),
    Spooled(Vec<Slot>),
}

/// The share of the input that has been walked, and the bytes that were found and read.
#[derive(Default)]
pub struct Progress {
    pub walked_percent: u64,
    pub found: u64,
    pub read: u64,
    told: u8,
}

impl Depot {
    pub fn new(outlet: Outlet, options: Options) -> Self {
        Self {
            options,
            outlet,
            spool: Spool::default(),
            pages: Pages::default(),
            manifests: Mutex::default(),
            progress: Mutex::default(),
            is_refused: false.into(),
        }
    }

    /// Says whether to go on.
    pub fn send(&self, observation: Observation) -> bool {
        if let Observation::Log(stream, LogEvent::Lines(lines)) = &observation
            && self.options.is_browsed
        {
            self.pages.keep(&self.spool, stream, lines);
        }
        !self.is_over() && self.outlet.send_blocking(observation)
    }

    pub fn is_over(&self) -> bool {
        self.is_refused.load(Relaxed) || self.outlet.is_closed()
    }

    pub fn gap(&self, cluster: &Name, what: &str, why: String) {
        self.send(Observation::Gap(cluster.clone(), Gap { what: what.to_owned(), why }));
    }

    pub fn refuse(&self, name: &str, why: &str) {
        self.send(Observation::Refused(format!("cannot read {name}: {why}")));
        self.is_refused.store(true, Relaxed);
    }

    pub fn admits(&self, namespace: &str) -> bool {
        let wanted = &self.options.namespaces;
        wanted.is_empty() || namespace.is_empty() || wanted.iter().any(|glob| WildMatch::new(glob).matches(namespace))
    }

    pub fn open(&self, blob: &Blob) -> io::Result<(Format, Input<'_>)> {
        let raw: Input<'_> = match &blob.content {
            // It was a plain file when the folder was walked, and must not have become a link since.
            Content::OnDisk(path) => Box::new(File::from(rustix::fs::open(
                path,
                OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC,
                Mode::empty(),
            )?)),
            Content::Spooled(slots) => Box::new(self.spool.reader(slots.clone())),
        };
        let (format, input) = input::open(raw, input::HEAD)?;
        let allowance = Allowance::new(limits::ALWAYS_ALLOWED.max(blob.size.saturating_mul(50)));
        Ok((
            format,
            Box::new(allowance.guard(input, "it expands to more than the limit for a compressed file in an archive")),
        ))
    }

    pub fn progress(&self, change: impl FnOnce(&mut Progress)) {
        let mut progress = lock(&self.progress);
        change(&mut progress);
        let percent = (progress.walked_percent * progress.read).checked_div(progress.found).unwrap_or(0);
        let percent = u8::try_from(percent).unwrap_or(u8::MAX).min(99);
        if percent > progress.told {
            progress.told = percent;
            self.send(Observation::Progress(percent));
        }
    }

    pub fn keep_manifest(&self, object: &ObjectRef, json: &str) {
        let slot = self.spool.put(json.as_bytes()).map_err(|error| text::reason(&error));
        lock(&self.manifests).insert(object.by_name(), slot);
    }

    pub fn manifest(&self, object: &ObjectRef) -> Manifest {
        let slot = lock(&self.manifests).get(&object.by_name()).cloned();
        let json =
            slot.unwrap_or_else(|| Err("it is not in the archive, or of a kind that is not read from one".to_owned()));
        match json.and_then(|slot| self.spool.get(slot).map_err(|error| text::reason(&error))) {
            Ok(json) => Manifest::Json(String::from_utf8_lossy(&json).into()),
            Err(why) => Manifest::Unreadable(why),
        }
    }

    pub fn answer(&self, request: Request) {
        self.send(match request {
            Request::Manifest(wanted) => Observation::Manifest(wanted.object.clone(), self.manifest(&wanted.object)),
            Request::LogPage(seek) => Observation::LogPage(seek.clone().into(), self.pages.find(&self.spool, &seek)),
            Request::Older(_) | Request::Focus(_) | Request::Playback(_) => return,
        });
    }
}
