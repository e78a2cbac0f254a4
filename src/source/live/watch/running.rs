//! The watches that are running: their tasks, how far each has got, and the gap of each one that fails.

use std::{collections::HashMap, sync::Arc};

use tokio::{
    sync::mpsc,
    task::{AbortHandle, JoinSet},
};

use super::{
    collection::Collection,
    inventory::Generation,
    target::{TargetEvent, WatchTarget},
};
use crate::{
    model::{Listing, Name},
    source::live::{
        client::{Api, Failure},
        options::Options,
        reporter::Reporter,
    },
};

/// A list that has failed this often no longer holds up the first pass.
pub const FAILURES_TO_GIVE_UP: u32 = 3;
const EVENT_BACKLOG: usize = 256;

pub struct RunningWatches {
    api: Arc<Api>,
    options: Options,
    reporter: Reporter,
    watches: HashMap<WatchTarget, WatchState>,
    tasks: JoinSet<()>,
    sender: mpsc::Sender<TargetEvent>,
    events: mpsc::Receiver<TargetEvent>,
}

struct WatchState {
    task: AbortHandle,
    /// `Refused` also stands for a list that keeps failing.
    listing: Listing,
    has_gap: bool,
    /// That of its latest list.
    generation: Generation,
}

impl RunningWatches {
    pub fn new(api: Arc<Api>, options: Options, reporter: Reporter) -> Self {
        let (sender, events) = mpsc::channel(EVENT_BACKLOG);
        Self { api, options, reporter, watches: HashMap::new(), tasks: JoinSet::new(), sender, events }
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Option<TargetEvent> {
        self.events.recv().await
    }

    /// Does nothing if it is running already.
    pub fn start(&mut self, target: WatchTarget) {
        if self.watches.contains_key(&target) {
            return;
        }
        // A task that has ended stays in the set until it is joined.
        while self.tasks.try_join_next().is_some() {}
        let list_watch = target.list_watch(self.api.clone(), &self.options, self.sender.clone());
        let task = self.tasks.spawn(list_watch.run(self.api.clone()));
        self.watches.insert(
            target,
            WatchState { task, listing: Listing::Pending, has_gap: false, generation: Generation::default() },
        );
    }

    pub async fn stop(&mut self, target: &WatchTarget) {
        self.close_gap(target).await;
        if let Some(watch) = self.watches.remove(target) {
            watch.task.abort();
        }
    }

    pub fn matching(&self, matches: impl Fn(&WatchTarget) -> bool) -> Vec<WatchTarget> {
        self.watches.keys().filter(|target| matches(target)).cloned().collect()
    }

    /// `None` if it is not running.
    pub fn listing(&self, target: &WatchTarget) -> Option<Listing> {
        self.watches.get(target).map(|watch| watch.listing)
    }

    pub fn listings(&self) -> impl Iterator<Item = (&WatchTarget, Listing)> {
        self.watches.iter().map(|(target, watch)| (target, watch.listing))
    }

    /// The targets whose list is in this state.
    pub fn with_listing(&self, listing: Listing) -> impl Iterator<Item = &WatchTarget> {
        self.watches.iter().filter(move |(_, watch)| watch.listing == listing).map(|(target, _)| target)
    }

    /// Whether the first list of any such collection is still awaited.
    pub fn is_pending(&self, matches: impl Fn(&Collection) -> bool) -> bool {
        self.with_listing(Listing::Pending).any(|target| matches(&target.collection))
    }

    /// Where pods have been listed. `None` is the whole cluster.
    pub fn listed_pod_namespaces(&self) -> Vec<Option<Name>> {
        self.with_listing(Listing::Known)
            .filter(|target| target.collection == Collection::Pods)
            .map(|target| target.namespace.clone())
            .collect()
    }

    pub fn mark_list_started(&mut self, target: &WatchTarget, generation: Generation) {
        if let Some(watch) = self.watches.get_mut(target) {
            watch.generation = generation;
        }
    }

    /// Returns the generation in which the list began.
    pub fn mark_listed(&mut self, target: &WatchTarget) -> Generation {
        let Some(watch) = self.watches.get_mut(target) else { return Generation::default() };
        watch.listing = Listing::Known;
        watch.generation
    }

    /// Returns the state of its list after this failure.
    pub async fn mark_failed(&mut self, target: &WatchTarget, failure: &Failure, in_a_row: u32) -> Listing {
        let Some(watch) = self.watches.get_mut(target) else { return Listing::Pending };
        if in_a_row >= FAILURES_TO_GIVE_UP || matches!(failure.code(), Some(400 | 403 | 404)) {
            watch.listing = Listing::Refused;
        }
        let listing = watch.listing;
        // In an outage everything fails, and the outage is the one gap.
        if target.is_gap(failure, &self.options) && self.api.is_up() {
            watch.has_gap = true;
            self.reporter.open_gap(target.gap_subject(), failure.to_gap_reason()).await;
        }
        listing
    }

    /// Opens a gap for each list that is still awaited at the end of the first pass.
    pub async fn report_late_lists(&mut self) {
        for (target, watch) in &mut self.watches {
            if watch.listing == Listing::Pending && !watch.has_gap && target.is_gap(&Failure::TimedOut, &self.options) {
                watch.has_gap = true;
                self.reporter.open_gap(target.gap_subject(), Failure::TimedOut.to_gap_reason()).await;
            }
        }
    }

    pub async fn close_gap(&mut self, target: &WatchTarget) {
        if let Some(watch) = self.watches.get_mut(target)
            && watch.has_gap
        {
            watch.has_gap = false;
            self.reporter.close_gap(target.gap_subject()).await;
        }
    }
}
