//! The loop of one cluster. It hands each event to the parts that it concerns, and starts and stops the watches that
//! the two planners ask for.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{MissedTickBehavior, interval},
};

use super::{
    client::{Api, Failure, probe},
    first_pass::{FirstPass, TIME_FOR_LEADS},
    leads::{Leads, Shared},
    logs::Scheduler,
    options::Options,
    reporter::Reporter,
    watch::{
        Collection, DecodedObject, Drains, Extents, Inventory, KindPlanner, Lookups, PROJECT, Payload, Replan,
        RunningWatches, ScopePlan, ScopePlanner, SurveyEvent, WatchEvent, WatchTarget, discover, survey,
    },
};
use crate::{
    kinds::admission,
    model::{GapSubject, Kind, Lead, Listing, Manifest, Name, ObjectRef, Observation, Request},
    source::Outlet,
};

struct Supervisor {
    api: Arc<Api>,
    options: Options,
    reporter: Reporter,
    scope: ScopePlanner,
    kinds: KindPlanner,
    watches: RunningWatches,
    inventory: Inventory,
    drains: Drains,
    extents: Extents,
    lookups: Lookups,
    leads: Leads,
    logs: Scheduler,
    first_pass: FirstPass,
    /// Taken when the survey of custom kinds begins.
    survey_events: Option<mpsc::Sender<SurveyEvent>>,
    has_surveyed: bool,
    background: JoinSet<()>,
}

/// Runs until the reader of the observations has gone. Every task is in a `JoinSet`, so it stops then too.
pub async fn run(api: Arc<Api>, options: Options, outlet: Outlet, mut requests: mpsc::UnboundedReceiver<Request>) {
    if !options.follow {
        api.budget.surge(options.limits.first_pass);
    }
    let reporter = Reporter::new(api.cluster.clone(), outlet.clone());
    let (survey_events, mut surveyed) = mpsc::channel(1);
    let mut supervisor = Supervisor {
        scope: ScopePlanner::new(options.namespaces.clone(), api.session().namespace.clone())
            .with_extra(options.extra_namespace.clone()),
        kinds: KindPlanner::default(),
        watches: RunningWatches::new(api.clone(), options.clone(), reporter.clone()),
        inventory: Inventory::default(),
        drains: Drains::default(),
        extents: Extents::default(),
        lookups: Lookups::new(api.clone(), reporter.clone()),
        leads: Leads::new(api.clone(), reporter.clone(), !options.follow),
        survey_events: Some(survey_events),
        has_surveyed: false,
        background: JoinSet::new(),
        logs: Scheduler::new(api.clone(), &options, outlet.clone()),
        first_pass: FirstPass::begin(&options),
        api: api.clone(),
        options,
        reporter,
    };
    supervisor.send_tick().await;
    supervisor.announce_scope().await;

    supervisor.background.spawn(probe::monitor(api.clone(), outlet.clone()));
    supervisor.start_first_watches().await;
    let (discovery_sender, mut discoveries) = mpsc::channel(1);
    supervisor.background.spawn(discover(api, !supervisor.options.follow, discovery_sender));

    let mut ticks = interval(Duration::from_secs(1));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            () = outlet.closed() => return,
            Some(request) = requests.recv() => supervisor.handle_request(request).await,
            Some((target, event)) = supervisor.watches.next() => supervisor.handle_watch_event(&target, event).await,
            Some(served) = discoveries.recv() => {
                supervisor.kinds.set_served(served);
                supervisor.replan().await;
            }
            Some(event) = surveyed.recv() => supervisor.handle_survey_event(event).await,
            Some(event) = supervisor.leads.next() => {
                let mut shared = Shared { inventory: &supervisor.inventory, logs: &mut supervisor.logs };
                supervisor.leads.handle(event, &mut shared).await;
            }
            event = supervisor.logs.next() => supervisor.logs.handle(event).await,
            Some(()) = supervisor.lookups.join_next() => {}
            _ = ticks.tick() => {
                supervisor.send_tick().await;
                supervisor.sync_leads().await;
            }
        }
        supervisor.advance_first_pass().await;
    }
}

impl Supervisor {
    async fn start_first_watches(&mut self) {
        if self.scope.needs_listing() {
            self.watches.start(WatchTarget::cluster_wide(Collection::Namespaces));
        }
        self.replan().await;
        self.watches.start(WatchTarget::cluster_wide(Collection::Nodes));
    }

    async fn send_tick(&self) {
        self.reporter.send(Observation::Tick(self.api.cluster.clone(), self.api.now())).await;
    }

    async fn announce_scope(&self) {
        let scope = self.scope.describe(&self.api, &self.options);
        self.reporter.send(Observation::Scope(scope)).await;
    }

    async fn advance_first_pass(&mut self) {
        if self.api.is_up() {
            self.first_pass.mark_server_up();
        }
        if !self.kinds.are_deferred_kinds_started() && self.are_pods_listed() {
            self.first_pass.mark_pods_listed();
            if self.logs.has_read_everything() || self.first_pass.logs_have_had_head_start() {
                self.kinds.start_deferred_kinds();
                self.replan().await;
                self.start_survey();
                self.sync_leads().await;
            }
        }
        if !self.first_pass.is_over() && (self.first_pass.is_out_of_time() || self.has_read_everything()) {
            self.first_pass.end();
            self.watches.report_late_lists().await;
            self.send_tick().await;
            self.reporter.send(Observation::Settled(self.api.cluster.clone())).await;
        }
    }

    fn are_pods_listed(&self) -> bool {
        self.scope.has_plan() && !self.watches.is_pending(|collection| *collection == Collection::Pods)
    }

    fn has_read_everything(&self) -> bool {
        // The survey of a hub takes minutes at the rate of a run that follows.
        let awaits_survey = !self.has_surveyed && !self.options.follow && self.options.evidence;
        self.kinds.is_discovered()
            && self.kinds.are_deferred_kinds_started()
            && self.logs.has_read_everything()
            && self.lookups.has_all_evidence()
            && !self.leads.is_reading()
            && !awaits_survey
            && !self.watches.is_pending(|_| true)
    }

    /// Every supervisor gets every request, and ignores those about another cluster.
    async fn handle_request(&mut self, request: Request) {
        match request {
            Request::Manifest(wanted) if wanted.object.cluster == self.api.cluster => {
                self.lookups.fetch_for_user(wanted);
            }
            Request::Older(wanted) if wanted.stream.container.pod.cluster == self.api.cluster => {
                self.logs.fetch_older(wanted);
            }
            Request::Focus(containers) => self.logs.focus(containers),
            Request::Follow(cluster, leads) if cluster == self.api.cluster => {
                if !self.options.follow {
                    self.first_pass.resume();
                    self.api.budget.surge(TIME_FOR_LEADS);
                }
                self.leads.set_wanted(leads);
                self.sync_leads().await;
            }
            _ => {}
        }
    }

    /// Leads wait for the first findings, as the bulky kinds do.
    async fn sync_leads(&mut self) {
        if !self.options.evidence || !self.kinds.are_deferred_kinds_started() {
            return;
        }
        let is_awaited = |lead: &Lead| {
            let sample =
                ObjectRef { kind: lead.kind.clone(), namespace: lead.namespace.clone(), ..ObjectRef::default() };
            self.watches.with_listing(Listing::Pending).any(|target| target.covers(&sample))
        };
        self.leads.sync(is_awaited, &mut Shared { inventory: &self.inventory, logs: &mut self.logs }).await;
    }

    fn start_survey(&mut self) {
        if let Some(events) = self.survey_events.take().filter(|_| self.options.evidence) {
            self.background.spawn(survey(self.api.clone(), !self.options.follow, events));
        }
    }

    async fn handle_survey_event(&mut self, event: SurveyEvent) {
        let cluster = self.api.cluster.clone();
        match event {
            SurveyEvent::Served(served) => {
                self.kinds.retain_custom_kinds(&served);
                self.leads.set_served(served.clone());
                self.reporter.send(Observation::Served(cluster, served)).await;
            }
            SurveyEvent::Counted(resource, count) => self.kinds.set_count(resource, count),
            SurveyEvent::Refused => {
                self.reporter.send(Observation::Listing(cluster, admission::CRD, Listing::Refused)).await;
            }
            SurveyEvent::RoundEnded => {
                self.has_surveyed = true;
                return;
            }
        }
        self.replan().await;
    }

    async fn handle_watch_event(&mut self, target: &WatchTarget, event: WatchEvent<DecodedObject>) {
        // An event can still be in the channel after its watch has been stopped.
        let Some(listing) = self.watches.listing(target) else { return };
        if let Some(node) = &target.node {
            self.handle_drain_event(target, node, event).await;
            return;
        }
        let replan = match event {
            WatchEvent::ListStarted => {
                self.watches.mark_list_started(target, self.inventory.next_generation());
                Replan::NotNeeded
            }
            WatchEvent::Listed => {
                self.handle_listed(target).await;
                Replan::Needed
            }
            WatchEvent::Watching => {
                self.watches.close_gap(target).await;
                Replan::NotNeeded
            }
            WatchEvent::Applied(object) => {
                let replan = self.apply(object).await;
                // During the first list, planning waits for the end of it.
                if listing == Listing::Pending { Replan::NotNeeded } else { replan }
            }
            WatchEvent::Deleted(object) => {
                let id = object.id.clone();
                // Its final state is passed on first.
                let replan = self.apply(object).await;
                replan.or(self.remove(id).await)
            }
            WatchEvent::Failed { failure, in_a_row } => {
                self.handle_failure(target, &failure, in_a_row).await;
                Replan::Needed
            }
        };
        if replan == Replan::Needed {
            self.replan().await;
        }
    }

    async fn handle_drain_event(&mut self, target: &WatchTarget, node: &Name, event: WatchEvent<DecodedObject>) {
        match &event {
            WatchEvent::Listed => {
                self.watches.mark_listed(target);
            }
            WatchEvent::Failed { failure, in_a_row } => {
                self.watches.mark_failed(target, failure, *in_a_row).await;
            }
            _ => {}
        }
        for observation in self.drains.observe(node, event) {
            self.reporter.send(observation).await;
        }
    }

    async fn handle_listed(&mut self, target: &WatchTarget) {
        let generation = self.watches.mark_listed(target);
        self.remove_all(self.inventory.not_seen_since(target, generation)).await;
        // Without a watch to follow, a complete list is what ends a gap.
        if !self.options.follow {
            self.watches.close_gap(target).await;
        }
        self.scope.observe_listed(target);
        self.kinds.observe_listed(target, &self.inventory);
        if target.collection != Collection::Pods {
            return;
        }
        // A misspelt namespace lists as empty, which must not pass for healthy.
        if let Some(namespace) = &target.namespace
            && self.options.namespaces.are_named()
            && self.inventory.covered_by(target).next().is_none()
        {
            self.lookups.check_namespace_exists(namespace.clone());
        }
        if self.options.evidence {
            self.watches.start(WatchTarget { collection: Collection::Events, ..target.clone() });
        }
    }

    async fn handle_failure(&mut self, target: &WatchTarget, failure: &Failure, in_a_row: u32) {
        let listing = self.watches.mark_failed(target, failure, in_a_row).await;
        if target.collection == Collection::Namespaces && listing != Listing::Pending {
            self.watches.start(WatchTarget::cluster_wide(Collection::Projects));
        }
        self.scope.observe_failure(target, failure, listing);
        self.kinds.observe_failure(target, failure);
    }

    /// Passes on an object that was added or changed.
    async fn apply(&mut self, object: DecodedObject) -> Replan {
        let DecodedObject { id, payload, json } = object;
        if self.scope.excludes(&id) || (id.is_pod() && !self.options.pods.admits(&id.name)) {
            return Replan::NotNeeded;
        }
        let previous = self.inventory.insert(&id, &payload);
        if previous.was_undecodable {
            self.reporter.close_gap(GapSubject::Object(id.clone())).await;
        }
        let replan = self.scope.observe(&id, &payload).or(self.kinds.observe(&id, &payload, previous.is_new));
        match payload {
            Payload::Pod(pod) => {
                if previous.is_new && self.options.namespaces.are_named() {
                    self.reporter.close_gap(GapSubject::Object(id.neighbour(Kind::NAMESPACE, "", &id.namespace))).await;
                }
                self.reporter.send(Observation::Pod(pod.clone())).await;
                self.logs.update(&pod).await;
            }
            Payload::Event(event) => {
                // Only the workload itself can say whether it still lacks its pods.
                if event.reason == "FailedCreate" {
                    self.lookups.fetch_evidence(event.about.clone());
                }
                self.reporter.send(Observation::Event(event)).await;
            }
            Payload::Node(node) => {
                self.reporter.send(Observation::Node(node.clone())).await;
                self.logs.set_node_ready(&node.id.name, !node.is_down()).await;
            }
            Payload::Resource(resource) => {
                if !previous.is_lease_renewal {
                    self.reporter.send(Observation::Resource(resource)).await;
                }
            }
            Payload::Undecodable(why) => self.reporter.open_gap(GapSubject::Object(id.clone()), why).await,
            Payload::Namespace { .. } | Payload::Evictable(_) | Payload::Ignored => {}
        }
        if let Some(json) = json {
            self.reporter.send(Observation::Manifest(id, Manifest::Json(json))).await;
        }
        replan
    }

    /// Passes on that an object is gone, from the cluster or from the scope.
    async fn remove(&mut self, id: ObjectRef) -> Replan {
        let Some(removed) = self.inventory.remove(&id) else { return Replan::NotNeeded };
        if removed.was_undecodable {
            self.reporter.close_gap(GapSubject::Object(id.clone())).await;
        }
        if id.kind == Kind::NAMESPACE || id.kind == PROJECT {
            // One of the same name may have been made while the watch was disconnected.
            if !self.inventory.objects().any(|other| other.kind == id.kind && other.name == id.name) {
                self.scope.forget_namespace(&id.name);
                self.kinds.forget_namespace(&id.name);
            }
            return Replan::Needed;
        }
        self.scope.forget(&id);
        let replan = self.kinds.forget(&id);
        self.logs.remove(&id);
        self.reporter.send(Observation::Deleted(id)).await;
        replan
    }

    async fn remove_all(&mut self, objects: Vec<ObjectRef>) {
        for id in objects {
            self.remove(id).await;
        }
    }

    async fn replan(&mut self) {
        // Kinds come first, since the scope waits for those that name namespaces.
        self.sync_kind_watches().await;
        let awaits_pointers = self.kinds.awaits_namespace_pointers(&self.watches);
        if let Some(plan) = self.scope.changed_plan(awaits_pointers) {
            self.switch_scope(plan).await;
            self.sync_kind_watches().await;
        }
    }

    async fn sync_kind_watches(&mut self) {
        let wanted = self.kinds.targets(&self.options, &self.watches.listed_pod_namespaces());
        let is_planned_here = |target: &WatchTarget| {
            matches!(
                target.collection,
                Collection::Of(..) | Collection::Other(_) | Collection::EvictablePods | Collection::NodeEvents
            )
        };
        let obsolete = self.watches.matching(|target| is_planned_here(target) && !wanted.contains(target));
        for target in &obsolete {
            self.watches.stop(target).await;
        }
        // This comes before the objects are removed, or they would seem not to exist.
        for (kind, extent) in self.extents.changed(&self.watches, &self.scope, &self.options) {
            self.reporter.send(Observation::ListedIn(self.api.cluster.clone(), kind, extent)).await;
        }
        // The events of nodes stay, since the watch of their whole namespace takes them over.
        for target in obsolete.into_iter().filter(|target| target.collection != Collection::NodeEvents) {
            if let Some(node) = &target.node {
                for observation in self.drains.end(node) {
                    self.reporter.send(observation).await;
                }
                continue;
            }
            let is_still_watched = |id: &ObjectRef| wanted.iter().any(|other| other.covers(id));
            let orphans = self.inventory.covered_by(&target).filter(|id| !is_still_watched(id)).cloned().collect();
            self.remove_all(orphans).await;
        }
        for target in wanted {
            self.watches.start(target);
        }
        for (kind, listing) in self.kinds.changed_listings(&self.watches) {
            self.reporter.send(Observation::Listing(self.api.cluster.clone(), kind, listing)).await;
        }
    }

    async fn switch_scope(&mut self, plan: ScopePlan) {
        let namespaces = plan.watched_namespaces();
        let must_relist = self.scope.must_relist_for(&plan);
        let obsolete = self.watches.matching(|target| {
            matches!(target.collection, Collection::Pods | Collection::Events)
                && (must_relist || !namespaces.contains(&target.namespace))
        });
        for target in obsolete {
            self.watches.stop(&target).await;
        }
        for namespace in namespaces {
            self.watches.start(WatchTarget { namespace, ..WatchTarget::cluster_wide(Collection::Pods) });
        }

        self.scope.adopt(plan);
        self.remove_all(self.inventory.objects().filter(|id| self.scope.excludes(id)).cloned().collect()).await;
        self.announce_scope().await;
        for (glob, has_match) in self.scope.globs() {
            let subject = GapSubject::NamespacesLike(glob.to_owned());
            if has_match {
                self.reporter.close_gap(subject).await;
            } else {
                self.reporter.open_gap(subject, "there are none that can be listed").await;
            }
        }
    }
}
