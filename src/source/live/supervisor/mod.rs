//! Keeps the right watches running for one cluster, and passes on what they see.

mod planning;
mod relay;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use relay::Inventory;
use tokio::{
    sync::mpsc,
    task::{AbortHandle, JoinSet},
    time::{Instant, MissedTickBehavior, interval},
};

use super::{
    Namespaces, Options,
    api::{Api, Failure},
    kinds::{self, Kinds},
    link,
    logs::Scheduler,
    objects::{self, Collection, Decoded},
    scope::{Plan, Planner},
    target::{Message, Target},
    watch::Change,
};
use crate::{
    model::{Gap, Kind, Listing, Manifest, Name, ObjectRef, Observation, Request, TypedRef},
    source::Outlet,
};

/// A list that has failed this often no longer holds up the first pass.
const FAILURES_TO_GIVE_UP: u32 = 3;
/// A single pass does not wait out an outage longer than this.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(15);
/// How long logs have the budget to themselves once pods are listed. The sick ones are read first.
const HEAD_START: Duration = Duration::from_millis(1500);

struct Running {
    task: AbortHandle,
    /// It is refused once it has been given up on.
    listing: Listing,
    has_gap: bool,
    /// The inventory's clock when its latest list began.
    listed_from: u64,
}

struct Supervisor {
    api: Arc<Api>,
    options: Options,
    outlet: Outlet,
    /// Dropping this stops everything that was started.
    tasks: JoinSet<()>,
    changes: mpsc::Sender<Message>,
    watches: HashMap<Target, Running>,
    inventory: Inventory,
    planner: Planner,
    plan: Option<Plan>,
    kinds: Kinds,
    /// What was last said of each kind.
    listings: HashMap<Kind, Listing>,
    pods_listed_at: Option<Instant>,
    /// Evidence from a namespace outlives the namespace.
    ever_in_scope: BTreeSet<Name>,
    logs: Scheduler,
    /// Objects that findings depend on, being fetched unasked.
    look_ups: JoinSet<()>,
}

pub(super) async fn run(
    api: Arc<Api>,
    options: Options,
    outlet: Outlet,
    mut requests: mpsc::UnboundedReceiver<Request>,
) {
    let deadline = Instant::now() + options.limits.first_pass;
    if !options.follow {
        api.budget.surge(options.limits.first_pass);
    }
    let ((sender, mut changes), (discoveries, mut discovered)) = (mpsc::channel(256), mpsc::channel(1));
    let mut this = Supervisor {
        planner: Planner::new(options.namespaces.clone(), api.session().namespace.clone()),
        logs: Scheduler::new(api.clone(), &options, outlet.clone()),
        api: api.clone(),
        options,
        outlet: outlet.clone(),
        tasks: JoinSet::new(),
        changes: sender,
        watches: HashMap::new(),
        inventory: Inventory::default(),
        plan: None,
        kinds: Kinds::default(),
        listings: HashMap::new(),
        pods_listed_at: None,
        ever_in_scope: BTreeSet::new(),
        look_ups: JoinSet::new(),
    };
    this.begin().await;
    this.tasks.spawn(kinds::discover(api.clone(), !this.options.follow, discoveries));
    let mut ticks = interval(Duration::from_secs(1));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut is_settled, mut last_up) = (false, Instant::now());
    loop {
        tokio::select! {
            () = outlet.closed() => return,
            Some(request) = requests.recv() => this.serve(request),
            Some((target, change)) = changes.recv() => this.absorb(&target, change).await,
            Some(served) = discovered.recv() => {
                this.kinds.learn(served);
                this.replan().await;
            }
            due = this.logs.next() => this.logs.attend(due).await,
            Some(_) = this.tasks.join_next() => {}
            Some(_) = this.look_ups.join_next() => {}
            _ = ticks.tick() => this.tick().await,
        }
        if api.is_up() {
            last_up = Instant::now();
        }
        if !this.kinds.has_time_to_spare && this.has_first_findings() {
            this.kinds.has_time_to_spare = true;
            this.replan().await;
        }
        let gives_up = Instant::now() >= deadline || !this.options.follow && last_up.elapsed() > OUTAGE_PATIENCE;
        if !is_settled && (gives_up || this.has_read_everything()) {
            is_settled = true;
            this.settle().await;
        }
    }
}

impl Supervisor {
    async fn begin(&mut self) {
        self.tick().await;
        self.announce_scope().await;
        self.tasks.spawn(link::monitor(self.api.clone(), self.outlet.clone()));
        if self.planner.needs_listing() {
            self.start(Target::whole(Collection::Namespaces));
        }
        self.replan().await;
        self.start(Target::whole(Collection::Nodes));
    }

    async fn tick(&self) {
        self.outlet.send(Observation::Tick(self.api.cluster.clone(), self.api.now())).await;
    }

    fn is_pending(&self, concerns: impl Fn(&Collection) -> bool) -> bool {
        self.watches.iter().any(|(target, watch)| watch.listing == Listing::Pending && concerns(&target.collection))
    }

    fn has_first_findings(&mut self) -> bool {
        let has_pods = self.plan.is_some() && !self.is_pending(|collection| *collection == Collection::Pods);
        has_pods
            && (self.logs.has_read_everything()
                || self.pods_listed_at.get_or_insert_with(Instant::now).elapsed() > HEAD_START)
    }

    fn has_read_everything(&self) -> bool {
        let has_asked_for_all = self.kinds.is_discovered() && self.kinds.has_time_to_spare;
        has_asked_for_all && self.logs.has_read_everything() && self.look_ups.is_empty() && !self.is_pending(|_| true)
    }

    async fn settle(&mut self) {
        let is_late = |(target, watch): &(&Target, &Running)| {
            watch.listing == Listing::Pending && !watch.has_gap && target.is_gap(&Failure::TimedOut, &self.options)
        };
        for target in self.watches.iter().filter(is_late).map(|(target, _)| target.clone()).collect::<Vec<_>>() {
            self.open_gap(&target, &Failure::TimedOut).await;
        }
        self.tick().await;
        self.outlet.send(Observation::Settled(self.api.cluster.clone())).await;
    }

    /// A request about another cluster is for another supervisor.
    fn serve(&mut self, request: Request) {
        let (api, outlet) = (self.api.clone(), self.outlet.clone());
        match request {
            Request::Manifest(wanted) if wanted.object.cluster == api.cluster => {
                self.tasks.spawn(async move {
                    outlet
                        .send(Observation::Manifest(wanted.object.clone(), objects::manifest(&api, &wanted).await))
                        .await;
                });
            }
            Request::Older(wanted) if wanted.stream.container.pod.cluster == api.cluster => {
                self.logs.fetch_older(wanted);
            }
            Request::Focus(containers) => self.logs.focus(containers),
            _ => {}
        }
    }

    fn start(&mut self, target: Target) {
        if self.watches.contains_key(&target) {
            return;
        }
        let watch = target.watch(self.api.clone(), &self.options, self.changes.clone());
        let task = self.tasks.spawn(watch.run(self.api.clone()));
        self.watches.insert(target, Running { task, listing: Listing::Pending, has_gap: false, listed_from: 0 });
    }

    async fn stop(&mut self, target: &Target) {
        self.close_gap(target).await;
        self.watches.remove(target).inspect(|watch| watch.task.abort());
    }

    async fn absorb(&mut self, target: &Target, change: Change<Decoded>) {
        let Some(watch) = self.watches.get_mut(target) else { return };
        let is_listed = watch.listing != Listing::Pending;
        let changes_plan = match change {
            Change::Listing => return watch.listed_from = self.inventory.begin_list(),
            Change::Watching => return self.close_gap(target).await,
            Change::Applied(decoded) => self.apply(target, decoded).await && is_listed,
            Change::Deleted(decoded) => {
                let id = decoded.id.clone();
                let changes_plan = self.apply(target, decoded).await;
                self.remove(id).await || changes_plan
            }
            Change::Listed => {
                watch.listing = Listing::Known;
                let from = watch.listed_from;
                self.listed(target, from).await;
                true
            }
            Change::Failed(failure, failures) => {
                if failures >= FAILURES_TO_GIVE_UP || matches!(failure.code(), Some(400 | 403 | 404)) {
                    watch.listing = Listing::Refused;
                }
                self.failed(target, &failure).await;
                true
            }
        };
        if changes_plan {
            self.replan().await;
        }
    }

    async fn listed(&mut self, target: &Target, from: u64) {
        self.remove_all(self.inventory.from(target, from)).await;
        if !self.options.follow {
            self.close_gap(target).await;
        }
        let count = || self.inventory.from(target, u64::MAX).len();
        match (&target.collection, &target.namespace) {
            (Collection::Namespaces | Collection::Projects, _) => self.planner.listing = Listing::Known,
            (Collection::Of(Kind::ManagedCluster, _), _) => self.kinds.managed_clusters = Some(count()),
            (Collection::Of(kind, _), None) => _ = self.kinds.confined.remove(kind),
            (Collection::Pods, namespace) => {
                // A misspelt namespace lists as empty, which must not pass for healthy.
                if let Some(name) = namespace
                    .clone()
                    .filter(|_| matches!(self.options.namespaces, Namespaces::Named(_)) && count() == 0)
                {
                    let namespace = ObjectRef {
                        cluster: self.api.cluster.clone(),
                        name,
                        kind: "Namespace".into(),
                        ..ObjectRef::default()
                    };
                    self.look_up(TypedRef::core(namespace), |id, manifest| match manifest {
                        Manifest::NotFound => Observation::Gap(
                            id.cluster.clone(),
                            Gap { what: id.to_string(), why: "it does not exist".to_owned() },
                        ),
                        _ => Observation::GapClosed(id.cluster.clone(), id.to_string()),
                    });
                }
                self.planner.forbidden.retain(|name| Some(name) != namespace.as_ref());
                if self.options.evidence {
                    self.start(Target { collection: Collection::Events, ..target.clone() });
                }
            }
            _ => {}
        }
    }

    async fn failed(&mut self, target: &Target, failure: &Failure) {
        let is_given_up = self.watches.get(target).is_some_and(|watch| watch.listing != Listing::Pending);
        match (&target.collection, &target.namespace) {
            (Collection::Namespaces, _) if is_given_up => self.start(Target::whole(Collection::Projects)),
            (Collection::Projects, _) if is_given_up && self.planner.listing == Listing::Pending => {
                self.planner.listing = Listing::Refused;
            }
            (Collection::Pods, Some(namespace)) if failure.is_refusal() => {
                _ = self.planner.forbidden.insert(namespace.clone());
            }
            (Collection::Pods, None) if failure.is_refusal() => self.planner.is_confined = true,
            (Collection::Of(kind, _), _) if failure.code() == Some(404) => _ = self.kinds.absent.insert(*kind),
            (Collection::Of(kind, _), None) if failure.is_refusal() => _ = self.kinds.confined.insert(*kind),
            _ => {}
        }
        // In an outage everything fails, and the outage is the one gap.
        if target.is_gap(failure, &self.options) && self.api.is_up() {
            self.open_gap(target, failure).await;
        }
    }

    async fn open_gap(&mut self, target: &Target, failure: &Failure) {
        if let Some(watch) = self.watches.get_mut(target) {
            watch.has_gap = true;
            self.report_gap(target.what(), Some(failure.to_string())).await;
        }
    }

    async fn close_gap(&mut self, target: &Target) {
        if self.watches.get_mut(target).is_some_and(|watch| std::mem::take(&mut watch.has_gap)) {
            self.report_gap(target.what(), None).await;
        }
    }

    /// With no reason, the gap is over.
    async fn report_gap(&self, what: String, why: Option<String>) {
        let cluster = self.api.cluster.clone();
        self.outlet
            .send(match why {
                Some(why) => Observation::Gap(cluster, Gap { what, why }),
                None => Observation::GapClosed(cluster, what),
            })
            .await;
    }

    fn look_up(&mut self, wanted: TypedRef, report: fn(ObjectRef, Manifest) -> Observation) {
        let (api, outlet) = (self.api.clone(), self.outlet.clone());
        self.look_ups.spawn(async move {
            api.admit().await;
            let manifest = objects::manifest(&api, &wanted).await;
            outlet.send(report(wanted.object, manifest)).await;
        });
    }
}
