//! The loop of one cluster. It hands each event to the parts that it concerns.

mod objects;
mod planning;

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{MissedTickBehavior, interval},
};

use super::{
    changes::Changes,
    client::{Api, probe},
    first_pass::{FirstPass, TIME_FOR_LEADS},
    leads::{Leads, Shared},
    logs::Scheduler,
    monitoring::Monitoring,
    options::Options,
    reporter::Reporter,
    selection::Selection,
    views::Views,
    watch::{
        Collection, Drains, Extents, Inventory, KindPlanner, Lookups, RunningWatches, ScopePlanner, SurveyEvent,
        WatchTarget, discover, survey,
    },
};
use crate::{
    kinds::admission,
    model::{Lead, Listing, ObjectRef, Observation, Request},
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
    changes: Changes,
    monitoring: Monitoring,
    selection: Selection,
    views: Views,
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
        changes: Changes::new(api.clone(), &options, reporter.clone()),
        monitoring: Monitoring::new(api.clone(), reporter.clone(), !options.follow),
        selection: Selection::new(&options, reporter.clone()),
        views: Views::new(api.clone(), reporter.clone()),
        first_pass: FirstPass::begin(&options),
        api: api.clone(),
        options,
        reporter,
    };
    supervisor.send_tick().await;
    supervisor.announce_scope().await;

    supervisor.background.spawn(probe::monitor(api.clone(), outlet.clone()));
    supervisor.background.spawn(api.clone().track_release());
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
                let Supervisor { leads, inventory, logs, changes, .. } = &mut supervisor;
                leads.handle(event, &mut Shared { inventory, logs, changes }).await;
            }
            event = supervisor.logs.next() => supervisor.logs.handle(event).await,
            Some(()) = supervisor.lookups.join_next() => {}
            Some(()) = supervisor.monitoring.join_next() => {}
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
            if !self.watches.listed_pod_namespaces().is_empty() {
                self.selection.report().await;
            }
            self.send_tick().await;
            self.reporter.send(Observation::Settled(self.api.cluster.clone())).await;
            if self.changes.are_wanted() {
                self.kinds.start_config_maps();
                self.replan().await;
            }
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
            && !self.monitoring.is_reading()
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
            Request::Table(requests) => self.views.set_table(requests),
            Request::Search(request) => self.views.set_search(request, &self.options.containers),
            Request::Hurry(cluster) if cluster == self.api.cluster => self.views.hurry(),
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
            let mut pending = self.watches.with_listing(Listing::Pending);
            pending.any(|target| target.collection != Collection::ConfigMaps && target.covers(&sample))
        };
        let mut shared = Shared { inventory: &self.inventory, logs: &mut self.logs, changes: &mut self.changes };
        self.leads.sync(is_awaited, &mut shared).await;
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
                self.monitoring.set_served(&served);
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
}
