//! Keeps the right watches running for the scope, and passes on what they see.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use tokio::{
    sync::mpsc,
    task::{AbortHandle, JoinSet},
    time::{Instant, MissedTickBehavior, interval},
};

use super::{
    Namespaces, Options,
    api::{Api, Failure},
    discovery, link,
    logs::Scheduler,
    objects::{self, Item, Resource},
    scope::{Listing, Plan, Planner},
    target::{Message, Target},
    watch::Change,
};
use crate::{
    model::{Gap, Manifest, Name, ObjectRef, Observation, Request, Scope, TypedRef, text},
    source::Outlet,
};

/// A list that has failed this often no longer holds up the first pass.
const FAILURES_TO_GIVE_UP: u32 = 3;
/// A single pass does not wait out an outage longer than this.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(15);

struct Running {
    task: AbortHandle,
    /// It has neither been listed nor given up on.
    is_pending: bool,
    has_gap: bool,
    /// The value of the clock when its latest list began.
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
    /// Every object passed on, with the clock at the time. A list that does not refresh one shows it to be gone.
    known: HashMap<ObjectRef, u64>,
    clock: u64,
    undecodable: HashSet<ObjectRef>,
    planner: Planner,
    plan: Option<Plan>,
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
    let (sender, mut changes) = mpsc::channel(256);
    let mut this = Supervisor {
        planner: Planner::new(options.namespaces.clone(), api.session().namespace.clone()),
        logs: Scheduler::new(api.clone(), &options, outlet.clone()),
        api: api.clone(),
        options,
        outlet: outlet.clone(),
        tasks: JoinSet::new(),
        changes: sender,
        watches: HashMap::new(),
        known: HashMap::new(),
        clock: 0,
        undecodable: HashSet::new(),
        plan: None,
        ever_in_scope: BTreeSet::new(),
        look_ups: JoinSet::new(),
    };
    this.begin().await;

    let mut ticks = interval(Duration::from_secs(1));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut is_settled, mut last_up) = (false, Instant::now());
    loop {
        tokio::select! {
            () = outlet.closed() => return,
            Some(request) = requests.recv() => this.serve(request),
            Some((target, change)) = changes.recv() => this.absorb(&target, change).await,
            due = this.logs.next() => this.logs.attend(due).await,
            Some(_) = this.tasks.join_next() => {}
            Some(_) = this.look_ups.join_next() => {}
            _ = ticks.tick() => outlet.send(Observation::Tick(api.now())).await,
        }
        if api.is_up() {
            last_up = Instant::now();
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
        self.outlet.send(Observation::Tick(self.api.now())).await;
        self.announce_scope().await;
        self.tasks.spawn(link::monitor(self.api.clone(), self.outlet.clone()));
        if self.planner.needs_listing() {
            self.start(Target::whole(Resource::Namespaces));
        }
        self.replan().await;
        self.start(Target::whole(Resource::Nodes));
        if self.options.namespaces == Namespaces::Usual {
            for pointer in &discovery::POINTERS {
                self.start(Target::whole(Resource::Pointer(pointer)));
            }
        }
    }

    fn has_read_everything(&self) -> bool {
        self.logs.has_read_everything()
            && self.plan.is_some()
            && self.look_ups.is_empty()
            && !self.watches.values().any(|watch| watch.is_pending)
    }

    async fn settle(&mut self) {
        let late: Vec<_> = self
            .watches
            .iter()
            .filter(|(_, watch)| watch.is_pending && !watch.has_gap)
            .map(|(target, _)| target.clone())
            .collect();
        for target in late {
            self.open_gap(&target, &Failure::TimedOut).await;
        }
        self.outlet.send(Observation::Tick(self.api.now())).await;
        self.outlet.send(Observation::Settled).await;
    }

    fn serve(&mut self, request: Request) {
        let (api, outlet) = (self.api.clone(), self.outlet.clone());
        match request {
            Request::Manifest(wanted) => {
                self.tasks.spawn(async move {
                    outlet
                        .send(Observation::Manifest(wanted.object.clone(), objects::manifest(&api, &wanted).await))
                        .await;
                });
            }
            Request::Older(wanted) => self.logs.fetch_older(wanted),
            Request::Focus(containers) => self.logs.focus(containers),
        }
    }

    fn start(&mut self, target: Target) {
        if self.watches.contains_key(&target) {
            return;
        }
        let watch = target.watch(self.api.clone(), &self.options, self.changes.clone());
        let task = self.tasks.spawn(watch.run(self.api.clone()));
        self.watches.insert(target, Running { task, is_pending: true, has_gap: false, listed_from: 0 });
    }

    async fn absorb(&mut self, target: &Target, change: Change<(ObjectRef, Item)>) {
        let Some(watch) = self.watches.get_mut(target) else { return };
        let was_pending = watch.is_pending;
        let is_object = matches!(change, Change::Applied(_) | Change::Deleted(_));
        match change {
            Change::Listing => {
                self.clock += 1;
                watch.listed_from = self.clock;
                return;
            }
            Change::Applied((id, item)) => self.apply(id, item).await,
            Change::Deleted((id, item)) => {
                self.apply(id.clone(), item).await;
                self.remove(id).await;
            }
            Change::Listed => {
                watch.is_pending = false;
                let from = watch.listed_from;
                self.listed(target, from).await;
            }
            Change::Watching => return self.close_gap(target).await,
            Change::Failed(failure, failures) => {
                watch.is_pending &= failures < FAILURES_TO_GIVE_UP && !matches!(failure.code(), Some(400 | 403 | 404));
                self.failed(target, &failure).await;
            }
        }
        let shapes_scope = !matches!(target.resource, Resource::Pods | Resource::Events | Resource::Nodes);
        if !is_object || shapes_scope && !was_pending {
            self.replan().await;
        }
    }

    async fn apply(&mut self, id: ObjectRef, item: Item) {
        let is_filtered = matches!(&*id.kind, "Pod" | "Event") && !self.admits(&id.namespace)
            || id.is_pod() && !self.options.pods.admits(&id.name);
        if is_filtered {
            return;
        }
        if !self.undecodable.is_empty() && self.undecodable.remove(&id) {
            self.outlet.send(Observation::GapClosed(id.to_string())).await;
        }
        let is_new = self.known.insert(id.clone(), self.clock).is_none();
        match item {
            Item::Pod(pod, whole) => {
                if is_new && matches!(&self.options.namespaces, Namespaces::Named(_)) {
                    self.outlet.send(Observation::GapClosed(format!("namespace {}", id.namespace))).await;
                }
                self.outlet.send(Observation::Pod(pod.clone())).await;
                if let Some(json) = whole {
                    self.outlet.send(Observation::Manifest(id, Manifest::Json(json))).await;
                }
                self.logs.update(&pod).await;
            }
            Item::Event(event) => {
                // Only the workload itself can say whether it still lacks its pods.
                if event.reason == "FailedCreate" {
                    self.look_up(event.about.clone(), Observation::Manifest);
                }
                self.outlet.send(Observation::Event(event)).await;
            }
            Item::Node(node) => {
                self.outlet.send(Observation::Node(node.clone())).await;
                self.logs.set_node_ready(&node.id.name, !node.is_down()).await;
            }
            Item::Namespace { is_for_add_ons } => drop(self.planner.existing.insert(id.name, is_for_add_ons)),
            Item::Pointer(namespaces) => drop(self.planner.pointers.insert(id, namespaces)),
            Item::Undecodable(why) => {
                self.outlet.send(Observation::Gap(Gap { what: id.to_string(), why })).await;
                self.undecodable.insert(id);
            }
        }
    }

    async fn remove(&mut self, id: ObjectRef) {
        if self.known.remove(&id).is_none() {
            return;
        }
        if self.undecodable.remove(&id) {
            self.outlet.send(Observation::GapClosed(id.to_string())).await;
        }
        match &*id.kind {
            "Namespace" | "Project" => {
                // One of the same name may have been made while the watch was away.
                if !self.known.keys().any(|other| other.kind == id.kind && other.name == id.name) {
                    self.planner.existing.remove(&id.name);
                }
            }
            "Pod" | "Event" | "Node" => {
                self.logs.remove(&id);
                self.outlet.send(Observation::Deleted(id)).await;
            }
            _ => drop(self.planner.pointers.remove(&id)),
        }
    }

    async fn remove_all(&mut self, is_gone: impl Fn(&Self, &ObjectRef, u64) -> bool) {
        let gone: Vec<_> =
            self.known.iter().filter(|(id, seen)| is_gone(self, id, **seen)).map(|(id, _)| id.clone()).collect();
        for id in gone {
            self.remove(id).await;
        }
    }

    async fn listed(&mut self, target: &Target, from: u64) {
        let covers = |id: &ObjectRef| target.covers(id);
        self.remove_all(|_, id, seen| seen < from && covers(id)).await;
        if !self.options.follow {
            self.close_gap(target).await;
        }
        match (target.resource, &target.namespace) {
            (Resource::Namespaces | Resource::Projects, _) => self.planner.listing = Listing::Known,
            (Resource::Pods, namespace) => {
                self.planner.forbidden.retain(|name| Some(name) != namespace.as_ref());
                if self.options.evidence {
                    self.start(Target { resource: Resource::Events, namespace: namespace.clone() });
                }
                // A misspelt namespace lists as empty, which must not pass for healthy.
                if let Some(name) = namespace.clone().filter(|_| {
                    matches!(self.options.namespaces, Namespaces::Named(_)) && !self.known.keys().any(covers)
                }) {
                    let namespace = ObjectRef { name, kind: "Namespace".into(), ..ObjectRef::default() };
                    self.look_up(TypedRef::core(namespace), |id, manifest| match manifest {
                        Manifest::NotFound => {
                            Observation::Gap(Gap { what: id.to_string(), why: "it does not exist".to_owned() })
                        }
                        _ => Observation::GapClosed(id.to_string()),
                    });
                }
            }
            _ => {}
        }
    }

    async fn failed(&mut self, target: &Target, failure: &Failure) {
        let is_given_up = self.watches.get(target).is_some_and(|watch| !watch.is_pending);
        match target.resource {
            Resource::Namespaces if is_given_up => self.start(Target::whole(Resource::Projects)),
            Resource::Projects if is_given_up && self.planner.listing == Listing::Pending => {
                self.planner.listing = Listing::Refused;
            }
            Resource::Pods if failure.is_refusal() => match &target.namespace {
                Some(namespace) => self.planner.forbidden.extend([namespace.clone()]),
                None => self.planner.is_confined = true,
            },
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
            self.outlet.send(Observation::Gap(Gap { what: target.what(), why: failure.to_string() })).await;
        }
    }

    async fn close_gap(&mut self, target: &Target) {
        if self.watches.get_mut(target).is_some_and(|watch| std::mem::take(&mut watch.has_gap)) {
            self.outlet.send(Observation::GapClosed(target.what())).await;
        }
    }

    fn look_up(&mut self, wanted: TypedRef, report: fn(ObjectRef, Manifest) -> Observation) {
        let (api, outlet) = (self.api.clone(), self.outlet.clone());
        self.look_ups.spawn(async move {
            api.admit().await;
            let manifest = objects::manifest(&api, &wanted).await;
            outlet.send(report(wanted.object, manifest)).await;
        });
    }

    fn admits(&self, namespace: &str) -> bool {
        self.plan.as_ref().is_some_and(|plan| {
            plan.namespaces.as_ref().is_none_or(|names| {
                names.contains(namespace) || plan.watches_whole_cluster && self.planner.names(namespace)
            })
        })
    }

    async fn replan(&mut self) {
        self.planner.is_discovering &= self.plan.is_none()
            && (self.planner.listing == Listing::Pending
                || self
                    .watches
                    .iter()
                    .any(|(target, watch)| watch.is_pending && matches!(target.resource, Resource::Pointer(_))));
        let Some(plan) = self.planner.plan().filter(|plan| Some(plan) != self.plan.as_ref()) else { return };
        let names = plan.namespaces.iter().flatten();
        let places: Vec<Option<Name>> =
            if plan.watches_whole_cluster { vec![None] } else { names.clone().cloned().map(Some).collect() };
        // A watch on the whole cluster has already passed over the pods of a namespace that is only now discovered.
        let has_missed_some = plan.watches_whole_cluster && names.clone().any(|name| !self.admits(name));
        let is_obsolete = |target: &&Target| {
            matches!(target.resource, Resource::Pods | Resource::Events)
                && (has_missed_some || !places.contains(&target.namespace))
        };
        for target in self.watches.keys().filter(is_obsolete).cloned().collect::<Vec<_>>() {
            self.close_gap(&target).await;
            self.watches.remove(&target).inspect(|watch| watch.task.abort());
        }
        for namespace in places {
            self.start(Target { resource: Resource::Pods, namespace });
        }
        self.ever_in_scope.extend(names.cloned());
        self.plan = Some(plan);
        self.remove_all(|this, id, _| matches!(&*id.kind, "Pod" | "Event") && !this.admits(&id.namespace)).await;
        self.announce_scope().await;
        for (glob, has_match) in self.planner.globs() {
            let gap =
                Gap { what: format!("namespaces like {glob}"), why: "there are none that can be listed".to_owned() };
            self.outlet.send(if has_match { Observation::GapClosed(gap.what) } else { Observation::Gap(gap) }).await;
        }
    }

    async fn announce_scope(&self) {
        let is_openshift = self
            .planner
            .existing
            .keys()
            .chain(&self.ever_in_scope)
            .any(|name| name.starts_with("openshift-") && self.planner.listing != Listing::Refused);
        let client = if is_openshift { "oc" } else { "kubectl" };
        let scope = Scope {
            cluster: self.api.cluster.clone(),
            label: self
                .plan
                .iter()
                .map(|plan| text::clean(&plan.label))
                .chain(self.options.selector.as_deref().map(text::clean))
                .collect::<Vec<_>>()
                .join(", "),
            namespaces: self
                .plan
                .as_ref()
                .is_none_or(|plan| plan.namespaces.is_some())
                .then(|| self.ever_in_scope.clone()),
            narrowed: matches!(self.options.namespaces, Namespaces::Named(_)) || self.options.selector.is_some(),
            command: std::iter::once(client.to_owned()).chain(self.api.session().login.flags()).collect(),
        };
        self.outlet.send(Observation::Scope(scope)).await;
    }
}
