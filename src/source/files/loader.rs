//! Walks each path, sorts what it finds into gathers, and hands the files to a pool of threads.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use rayon::{ScopeFifo, ThreadPoolBuilder};

use super::{
    depot::{Blob, Content, Depot},
    gather::{self, Gather},
    input::{self, Format, Input},
    jobs::{Crew, PodFiles},
    layout::{self, Role},
    limits::{self, Allowance, Meter},
    lock,
    walk::{self, Body, Entry, Visitor},
};
use crate::{
    model::{Name, Time},
    text,
};

/// Each holds a few buffers, and more than this would only wait for the analysis.
const THREAD_LIMIT: usize = 32;
/// A support case is often a zip file of tar files.
const NESTING_LIMIT: usize = 2;

pub fn load(depot: &Depot, paths: &[PathBuf]) {
    let threads = std::thread::available_parallelism().map_or(2, usize::from).clamp(2, THREAD_LIMIT);
    let pool = match ThreadPoolBuilder::new().num_threads(threads).stack_size(super::documents::STACK_SIZE).build() {
        Ok(pool) => pool,
        Err(error) => return depot.refuse("anything", &text::reason(&error)),
    };
    let crew = Crew {
        depot,
        gathers: Mutex::default(),
        saved: OnceLock::new(),
        log_files: Mutex::default(),
        waiting: Mutex::default(),
    };
    pool.in_place_scope_fifo(|scope| {
        for (index, path) in paths.iter().enumerate() {
            let mut loader = Loader { crew: &crew, scope, turn: (index as u64, paths.len() as u64) };
            if let Err(error) = loader.load(path) {
                depot.refuse(&input::name(path), &text::reason(&error));
            }
        }
    });
    // By now every pod that was collected is known.
    pool.in_place_scope_fifo(|scope| crew.read_waiting(scope));
    crew.finish();
}

struct Loader<'a, 's> {
    crew: &'s Crew<'s>,
    scope: &'a ScopeFifo<'s>,
    /// Which of how many paths it is.
    turn: (u64, u64),
}

/// One folder or archive, while it is walked.
#[derive(Default)]
struct Bundle {
    name: String,
    /// What stands before the path of each entry. For a folder that is its whole path, since it may be inside a gather.
    lead: Vec<String>,
    /// Under the paths of their roots, each with whether it has the layout of `oc adm inspect`.
    gathers: BTreeMap<Vec<String>, (Arc<Gather>, bool)>,
    stamps: HashMap<Vec<String>, Vec<Time>>,
    /// The pod whose files are passing, with the path of its root.
    pod: Option<(Vec<String>, PodFiles)>,
    loose: Vec<(Vec<String>, Blob)>,
    gaps: Vec<(String, String)>,
}

impl<'s> Loader<'_, 's> {
    /// An error is a refusal of the whole input.
    fn load(&mut self, path: &Path) -> io::Result<()> {
        let name = input::name(path);
        let metadata = path.metadata().ok().filter(|_| !input::is_stdin(path));
        if metadata.as_ref().is_some_and(std::fs::Metadata::is_dir) {
            let lead = path
                .canonicalize()?
                .iter()
                .skip(1)
                .map(|part| text::clean(&part.to_string_lossy()).into_owned())
                .collect();
            return self.walk(Bundle { name, lead, ..Bundle::default() }, 0, &mut Meter::new(None), |meter, visit| {
                walk::folder(&path.join("."), meter, visit)
            });
        }
        let size = metadata.filter(std::fs::Metadata::is_file).map(|metadata| metadata.len());
        let raw: Input<'s> = if input::is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let unread = Allowance::new(u64::MAX);
        let (format, input) =
            input::open(Box::new(unread.guard(raw, "")), if size.is_some() { input::HEAD } else { input::MAGIC })?;
        let (depot, (turn, turns)) = (self.crew.depot, self.turn);
        let report = |done: u64, all: u64| {
            depot.progress(|progress| progress.walked_percent = (100 * turn + 100 * done / all.max(1)) / turns);
        };
        let bundle = Bundle { lead: vec![stem(&name)], name, ..Bundle::default() };
        if matches!(format, Format::Objects | Format::Log) {
            let crew = self.crew;
            crew.spawn(self.scope, size.unwrap_or(0), move || crew.read_loose(&bundle.name, format, input, true));
        } else {
            self.walk(bundle, 0, &mut Meter::new(size), |meter, visit| {
                if format == Format::Zip
                    && size.is_some()
                    && walk::zip(File::open(path)?, meter, visit, &|done, all| report(done as u64, all as u64))?
                {
                    return Ok(());
                }
                stream(format, input, meter, &mut |entry| {
                    size.inspect(|&size| report(u64::MAX - unread.left(), size));
                    visit(entry)
                })
            })?;
        }
        Ok(())
    }

    fn walk(
        &mut self,
        mut bundle: Bundle,
        depth: usize,
        meter: &mut Meter,
        entries: impl FnOnce(&mut Meter, Visitor<'_>) -> io::Result<()>,
    ) -> io::Result<()> {
        match entries(meter, &mut |entry| self.sort(&mut bundle, entry)) {
            Err(error) if limits::is_exceeded(&error) => return Err(error),
            Err(error) => bundle
                .gaps
                .push((bundle.name.clone(), format!("it could be read only in part: {}", text::reason(&error)))),
            Ok(()) => {}
        }
        self.dispatch_pod(&mut bundle);
        let (turn, turns) = self.turn;
        self.crew.depot.progress(|progress| progress.walked_percent = 100 * (turn + 1) / turns);
        let mut loose = std::mem::take(&mut bundle.loose);
        loose.retain(|(parts, _)| !bundle.is_inspected(parts));
        if bundle.gathers.is_empty() && loose.is_empty() && depth == 0 {
            let nothing = || "it holds no must-gather, inspect or dump, no saved objects and no log files".to_owned();
            return Err(io::Error::other(bundle.gaps.pop().map_or_else(nothing, |(_, why)| why)));
        }
        for (parts, blob) in loose {
            self.place_loose(&mut bundle, &parts, blob, depth, meter)?;
        }
        let cluster = bundle.gathers.values().next().map(|(gather, _)| gather.cluster.clone()).unwrap_or_default();
        for (what, why) in bundle.gaps {
            self.crew.depot.gap(&cluster, &what, why);
        }
        Ok(())
    }

    fn sort(&mut self, bundle: &mut Bundle, entry: Entry<'_>) -> io::Result<()> {
        let (crew, path) = (self.crew, text::clean(&entry.path).into_owned());
        if crew.depot.is_over() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let whole: Vec<String> = bundle
            .lead
            .iter()
            .cloned()
            .chain(path.split('/').filter(|part| !matches!(*part, "" | "." | "..")).map(String::from))
            .collect();
        let parts: Vec<&str> = whole.iter().map(String::as_str).collect();
        let (role, root) = layout::classify(&parts);
        let key = whole[..layout::gather_of(&parts[..root]).len()].to_vec();
        let is_wanted = match &role {
            // A link may stand for a folder, with anything in it.
            Role::Ignored => {
                matches!(entry.body, Body::Unreadable(_)) && !parts.last().is_some_and(|name| name.contains('.'))
            }
            Role::Loose | Role::Dumped(_) => !bundle.is_inspected(&whole),
            Role::OfPod { namespace, .. } => crew.depot.admits(namespace),
            Role::Stamps | Role::Objects(_) => true,
        };
        let name =
            text::shorten(&format!("{}/{}", bundle.name.trim_end_matches('/'), path.trim_start_matches("./")), 1000);
        let Some(blob) = is_wanted.then(|| bundle.keep(crew.depot, name, entry)).transpose()?.flatten() else {
            return Ok(());
        };
        match role {
            Role::Stamps => bundle.read_stamps(crew.depot, key, &blob),
            Role::Objects(usual) | Role::Dumped(usual) => {
                let gather = self.gather(bundle, key, matches!(role, Role::Objects(_)));
                crew.spawn(self.scope, blob.size, move || drop(crew.read_objects(&gather, &blob, usual)));
            }
            Role::OfPod { namespace, pod, file } => {
                let gather = self.gather(bundle, key, true);
                let id = gather.pod_key(namespace, pod);
                if bundle.pod.as_ref().is_some_and(|(known, files)| files.id != id || *known != whole[..root]) {
                    self.dispatch_pod(bundle);
                }
                bundle.pod.get_or_insert_with(|| (whole[..root].to_vec(), PodFiles::new(gather, id))).1.add(file, blob);
            }
            Role::Loose | Role::Ignored => bundle.loose.push((whole, blob)),
        }
        Ok(())
    }

    fn dispatch_pod(&self, bundle: &mut Bundle) {
        if let Some((_, files)) = bundle.pod.take() {
            let crew = self.crew;
            crew.spawn(self.scope, files.size(), move || crew.read_pod(files));
        }
    }

    fn place_loose(
        &mut self,
        bundle: &mut Bundle,
        parts: &[String],
        blob: Blob,
        depth: usize,
        meter: &mut Meter,
    ) -> io::Result<()> {
        let crew = self.crew;
        if let [root @ .., namespace, pod, file] = parts
            && file == "logs.txt"
            && let Some((gather, _)) = bundle.gathers.get(root)
        {
            let files =
                PodFiles { dumped: Some(blob), ..PodFiles::new(gather.clone(), gather.pod_key(namespace, pod)) };
            lock(&crew.waiting).extend(crew.depot.admits(namespace).then_some(files));
            return Ok(());
        }
        match crew.depot.open(&blob) {
            Ok((format @ (Format::Tar | Format::Zip), input)) if depth < NESTING_LIMIT => {
                let inner = Bundle { lead: vec![stem(&blob.name)], name: blob.name.clone(), ..Bundle::default() };
                self.walk(inner, depth + 1, meter, |meter, visit| stream(format, input, meter, visit))?;
            }
            Ok((Format::Tar | Format::Zip, _)) => {
                bundle.gaps.push((blob.name, "archives this deep in others are not opened".to_owned()));
            }
            // It is opened again in its turn, or thousands would be open at once.
            Ok(_) if blob.size > 0 => crew.spawn(self.scope, blob.size, move || match crew.depot.open(&blob) {
                Ok((format, input)) => crew.read_loose(&blob.name, format, input, false),
                Err(error) => crew.depot.gap(&Name::default(), &blob.name, text::reason(&error)),
            }),
            Ok(_) => {}
            Err(error) => bundle.gaps.push((blob.name, text::reason(&error))),
        }
        Ok(())
    }

    fn gather(&self, bundle: &mut Bundle, key: Vec<String>, is_inspected: bool) -> Arc<Gather> {
        if let Some((gather, was_inspected)) = bundle.gathers.get_mut(&key) {
            *was_inspected |= is_inspected;
            return gather.clone();
        }
        // Among several paths, what the user typed tells them apart best. Within one, the folders do.
        let (own, inner) =
            (bundle.lead.last().map_or("archive", String::as_str), key.get(bundle.lead.len()..).unwrap_or_default());
        let telling = inner.iter().rev().map(String::as_str).filter(|folder| !layout::is_generic(folder));
        let names = (self.turn.1 > 1)
            .then_some(own)
            .into_iter()
            .chain(telling)
            .chain([own])
            .chain(inner.last().map(String::as_str));
        let gather = self.crew.new_gather(names);
        let stamps = bundle.stamps.iter().filter(|(root, _)| key.starts_with(root));
        lock(&gather.contents).stamps.extend(stamps.flat_map(|(_, times)| times));
        gather.tick(self.crew.depot);
        bundle.gathers.insert(key, (gather.clone(), is_inspected));
        gather
    }
}

impl Bundle {
    fn is_inspected(&self, path: &[String]) -> bool {
        self.gathers.iter().any(|(root, (_, is_inspected))| *is_inspected && path.starts_with(root))
    }

    /// `None`, with a gap, if none of it can be read.
    fn keep(&mut self, depot: &Depot, name: String, entry: Entry<'_>) -> io::Result<Option<Blob>> {
        let content = match entry.body {
            Body::OnDisk(path) => Content::OnDisk(path),
            Body::Passing(input) => match depot.spool.put_all(input) {
                (_, Err(error)) if limits::is_exceeded(&error) => return Err(error),
                (slots, outcome) => {
                    self.gaps.extend(outcome.err().map(|error| (name.clone(), text::reason(&error))));
                    Content::Spooled(slots)
                }
            },
            Body::Unreadable(why) => {
                self.gaps.push((name, why));
                return Ok(None);
            }
        };
        Ok(Some(Blob { name, size: entry.size, content }))
    }

    fn read_stamps(&mut self, depot: &Depot, root: Vec<String>, blob: &Blob) {
        let mut bytes = Vec::new();
        // Without them, the clock is set by the latest time in the gather.
        let _ = depot.open(blob).and_then(|(_, input)| input.take(1 << 20).read_to_end(&mut bytes));
        let times: Vec<_> = gather::stamps(&String::from_utf8_lossy(&bytes)).collect();
        for (_, (gather, _)) in self.gathers.iter().filter(|(key, _)| key.starts_with(&root)) {
            lock(&gather.contents).stamps.extend(&times);
            gather.tick(depot);
        }
        self.stamps.entry(root).or_default().extend(times);
    }
}

fn stream(format: Format, input: Input<'_>, meter: &mut Meter, visit: Visitor<'_>) -> io::Result<()> {
    if format == Format::Tar { walk::tar(input, meter, visit) } else { walk::zip_stream(input, meter, visit) }
}

/// `hub`, of `cases/hub.tar.gz`.
fn stem(name: &str) -> String {
    let file = name.rsplit('/').next().unwrap_or(name);
    [".gz", ".xz", ".zst", ".tgz", ".txz", ".tzst", ".tar", ".zip"]
        .iter()
        .fold(file, |file, ending| file.strip_suffix(ending).unwrap_or(file))
        .to_owned()
}
