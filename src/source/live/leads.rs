//! Follows the leads of findings: one small watch for each, for as long as a finding wants it.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use tokio::{
    sync::mpsc,
    task::{AbortHandle, JoinSet},
    time::Instant,
};

use super::{
    changes::Changes,
    client::Api,
    logs::Scheduler,
    reporter::Reporter,
    watch::{
        Collection, DecodedObject, FAILURES_TO_GIVE_UP, Form, Inventory, ListWatch, Payload, Sighting, WatchEvent,
    },
};
use crate::{
    kinds,
    model::{ApiResource, Filter, Kind, Lead, LeadState, Manifest, ObjectRef, Observation, Pod},
};

const LEAD_LIMIT: usize = 64;
const OBJECT_LIMIT: usize = 20_000;
/// For each lead, the logs of this many pods that are well are read, and of as many that are not.
const LOGGED_PODS: usize = 3;
/// A finding may blink, and its lead should not be read anew each time.
const LINGER: Duration = Duration::from_mins(1);
const EVENT_BACKLOG: usize = 256;

pub type LeadEvent = (Lead, WatchEvent<DecodedObject>);

pub struct Leads {
    api: Arc<Api>,
    reporter: Reporter,
    once: bool,
    wanted: Vec<Lead>,
    /// `None` until discovery has answered.
    served: Option<Arc<[ApiResource]>>,
    followed: BTreeMap<Lead, Followed>,
    tasks: JoinSet<()>,
    sender: mpsc::Sender<LeadEvent>,
    events: mpsc::Receiver<LeadEvent>,
}

struct Followed {
    /// `None` if it could not be followed.
    task: Option<AbortHandle>,
    state: LeadState,
    wanted_at: Instant,
    objects: HashSet<ObjectRef>,
    /// Those that a list which is under way has not shown yet.
    unconfirmed: HashSet<ObjectRef>,
    /// The pods whose logs are read, and whether each was well when it was chosen.
    logged: HashMap<ObjectRef, bool>,
}

/// What the watches of the scope have. An object may be both theirs and a lead's.
pub struct Shared<'a> {
    pub inventory: &'a Inventory,
    pub logs: &'a mut Scheduler,
    pub changes: &'a mut Changes,
}

impl Shared<'_> {
    /// The scope's watch of namespaces reads only their names, and reports none of them.
    fn reports(&self, id: &ObjectRef) -> bool {
        id.kind != Kind::NAMESPACE && self.inventory.contains(id)
    }
}

impl Leads {
    pub fn new(api: Arc<Api>, reporter: Reporter, once: bool) -> Self {
        let (sender, events) = mpsc::channel(EVENT_BACKLOG);
        let (wanted, followed, tasks) = Default::default();
        Self { api, reporter, once, wanted, served: None, followed, tasks, sender, events }
    }

    pub fn set_wanted(&mut self, wanted: Vec<Lead>) {
        self.wanted = wanted;
    }

    pub fn set_served(&mut self, served: Arc<[ApiResource]>) {
        self.served = Some(served);
    }

    pub fn is_reading(&self) -> bool {
        self.followed.values().any(|followed| followed.state == LeadState::Reading)
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Option<LeadEvent> {
        self.events.recv().await
    }

    /// Starts the leads that are wanted, except those that a watch of the scope is about to answer, and ends the others.
    pub async fn sync(&mut self, is_awaited: impl Fn(&Lead) -> bool, shared: &mut Shared<'_>) {
        let now = Instant::now();
        // A namespace that is stuck is in no other list.
        let terminating = Lead { filter: Filter::Terminating, ..Lead::all(Kind::NAMESPACE, "") };
        let mut new = Vec::new();
        for lead in [terminating].into_iter().chain(self.wanted.clone()) {
            match self.followed.get_mut(&lead) {
                Some(followed) => followed.wanted_at = now,
                None if is_awaited(&lead) || new.contains(&lead) => {}
                None => new.push(lead),
            }
        }
        let linger = if self.followed.len() + new.len() > LEAD_LIMIT { Duration::ZERO } else { LINGER };
        let unwanted = self.followed.extract_if(.., |_, followed| !self.once && now - followed.wanted_at > linger);
        for (lead, followed) in unwanted.collect::<Vec<_>>() {
            followed.task.iter().for_each(AbortHandle::abort);
            // This comes before the objects are removed, or they would seem not to exist.
            self.report(lead, None).await;
            self.release(followed.objects, shared).await;
        }
        for lead in new {
            self.start(lead).await;
        }
    }

    async fn start(&mut self, lead: Lead) {
        // A task that has ended stays in the set until it is joined.
        while self.tasks.try_join_next().is_some() {}
        let running = self.followed.values().filter(|followed| followed.task.is_some()).count();
        let (task, state) = match self.collection(&lead.kind) {
            None if self.served.is_none() => return,
            None => (None, LeadState::Unread("that kind is not served, or is never read".into())),
            Some(_) if running >= LEAD_LIMIT => {
                (None, LeadState::Unread(format!("the limit is {LEAD_LIMIT} leads").into()))
            }
            Some(collection) => (Some(self.spawn(&lead, collection)), LeadState::Reading),
        };
        self.report(lead.clone(), Some(state.clone())).await;
        let (objects, unconfirmed, logged) = Default::default();
        self.followed.insert(lead, Followed { task, state, wanted_at: Instant::now(), objects, unconfirmed, logged });
    }

    fn collection(&self, kind: &Kind) -> Option<Collection> {
        if *kind == Kind::POD {
            return Some(Collection::Pods);
        } else if *kind == Kind::EVENT {
            return Some(Collection::Events);
        }
        let discovered =
            || self.served.as_ref()?.iter().find(|served| served.kind == *kind && kinds::is_custom(kind)).cloned();
        let resource = kinds::find(kind).map(kinds::KindSpec::api_resource).or_else(discovered)?;
        Some(Collection::Other(resource.into()))
    }

    fn spawn(&mut self, lead: &Lead, collection: Collection) -> AbortHandle {
        let url = collection.url(Some(&lead.namespace));
        let url = match &lead.filter {
            Filter::All => url,
            Filter::Name(name) => url.with("fieldSelector", format!("metadata.name={name}")),
            Filter::Labels(labels, node) => url
                .with("labelSelector", labels)
                .with_some("fieldSelector", node.as_ref().map(|node| format!("spec.nodeName={node}"))),
            Filter::About(name) => url.with("fieldSelector", format!("involvedObject.name={name}")),
            Filter::Terminating => url.with("fieldSelector", "status.phase=Terminating"),
        };
        let api = self.api.clone();
        let list_watch = ListWatch {
            key: lead.clone(),
            url,
            form: Form::Whole,
            // Even a single pass follows pods, since a container may restart while its log is being read.
            once: self.once && collection != Collection::Pods,
            depends_on_release: false,
            decode: Box::new(move |json, is_deleted| collection.decode(&api, json, is_deleted)),
            events: self.sender.clone(),
        };
        self.tasks.spawn(list_watch.run(self.api.clone()))
    }

    pub async fn handle(&mut self, (lead, event): LeadEvent, shared: &mut Shared<'_>) {
        // An event can still be in the channel after its watch has been stopped.
        let Some(followed) = self.followed.get_mut(&lead).filter(|followed| followed.task.is_some()) else { return };
        match event {
            WatchEvent::ListStarted => followed.unconfirmed.clone_from(&followed.objects),
            WatchEvent::Listed => {
                let gone = std::mem::take(&mut followed.unconfirmed);
                followed.objects.retain(|id| !gone.contains(id));
                followed.logged.retain(|id, _| !gone.contains(id));
                self.release(gone, shared).await;
                self.set_state(lead, LeadState::Read).await;
            }
            WatchEvent::Applied(_) if followed.objects.len() > OBJECT_LIMIT => {
                followed.task.take().iter().for_each(AbortHandle::abort);
                self.set_state(lead, LeadState::Unread(format!("there are more than {OBJECT_LIMIT}").into())).await;
            }
            WatchEvent::Applied(object) => {
                followed.objects.insert(object.id.clone());
                followed.unconfirmed.remove(&object.id);
                if !shared.reports(&object.id) {
                    shared.changes.observe(&object, Sighting::InFirstList).await;
                    followed.pass_on(object, &self.reporter, shared.logs).await;
                }
            }
            WatchEvent::Deleted(object) => {
                followed.objects.remove(&object.id);
                followed.logged.remove(&object.id);
                // It may only have lost the labels that the lead selects.
                if !matches!(lead.filter, Filter::Labels(..)) {
                    shared.changes.observe_deletion(&object.id).await;
                }
                self.release([object.id], shared).await;
            }
            // Someone who may list but not watch has read it all the same.
            WatchEvent::Failed { failure, in_a_row } => {
                if followed.state == LeadState::Reading && (failure.is_refusal() || in_a_row >= FAILURES_TO_GIVE_UP) {
                    self.set_state(lead, LeadState::Unread(failure.to_gap_reason())).await;
                }
            }
            WatchEvent::Watching => {}
        }
    }

    /// Passes on that the objects are gone, except those that are still watched in another way.
    async fn release(&self, objects: impl IntoIterator<Item = ObjectRef>, shared: &mut Shared<'_>) {
        for id in objects {
            if !shared.reports(&id) && !self.followed.values().any(|other| other.objects.contains(&id)) {
                shared.logs.remove(&id);
                shared.changes.forget(&id);
                self.reporter.send(Observation::Deleted(id)).await;
            }
        }
    }

    async fn set_state(&mut self, lead: Lead, state: LeadState) {
        if let Some(followed) = self.followed.get_mut(&lead).filter(|followed| followed.state != state) {
            followed.state = state.clone();
            self.report(lead, Some(state)).await;
        }
    }

    async fn report(&self, lead: Lead, state: Option<LeadState>) {
        self.reporter.send(Observation::Lead(self.api.cluster.clone(), lead, state)).await;
    }
}

impl Followed {
    async fn pass_on(
        &mut self,
        DecodedObject { id, payload, json, .. }: DecodedObject,
        reporter: &Reporter,
        logs: &mut Scheduler,
    ) {
        match payload {
            Payload::Pod(pod) => {
                reporter.send(Observation::Pod(pod.clone())).await;
                if self.reads_logs_of(&pod) {
                    logs.update(&pod).await;
                }
            }
            Payload::Event(event) => reporter.send(Observation::Event(event)).await,
            Payload::Resource(resource) => reporter.send(Observation::Resource(resource)).await,
            _ => {}
        }
        if let Some(json) = json {
            reporter.send(Observation::Manifest(id, Manifest::Json(json))).await;
        }
    }

    fn reads_logs_of(&mut self, pod: &Pod) -> bool {
        let is_well = pod.is_well_and_never_restarted();
        if self.logged.values().filter(|was_well| **was_well == is_well).count() < LOGGED_PODS {
            self.logged.entry(pod.id.clone()).or_insert(is_well);
        }
        self.logged.contains_key(&pod.id)
    }
}
