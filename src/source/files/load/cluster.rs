//! One cluster as it was captured: its clock, what was found of it, and at the end what was not.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::{Arc, Mutex},
};

use chrono::TimeDelta;
use wildmatch::WildMatch;

use super::clock::{CaptureTime, Clock};
use crate::{
    kinds::{self, KindSpec},
    model::{
        ConnectionState, Container, Extent, Gap, GapReason, GapSubject, Kind, Listing, LogPlace, LogState, Name, Node,
        ObjectRef, Observation, Pod, Scope, Time,
    },
    source::files::{
        lock::lock,
        logs::{PodsByName, ReadRanges},
        objects::DecodedObject,
        shared::SharedState,
    },
    text::{self, counted},
};

/// As on a live cluster, it is no gap if the log of an older failure is missing.
const RECENT_FAILURE: TimeDelta = TimeDelta::days(7);

pub struct ArchivedCluster {
    pub name: Name,
    contents: Mutex<ClusterContents>,
}

/// The keys of the maps have no UID.
#[derive(Default)]
struct ClusterContents {
    clock: Clock,
    sent_clock: Option<CaptureTime>,
    newest: HashMap<ObjectRef, NewestCopy>,
    pods: BTreeMap<ObjectRef, Arc<Pod>>,
    nodes: BTreeMap<Name, Arc<Node>>,
    logs: HashMap<ObjectRef, Arc<Mutex<ReadRanges>>>,
    kinds: HashSet<Kind>,
    /// The namespaces for which a file lists every object of a kind. An empty name is the whole cluster.
    lists: BTreeMap<Kind, BTreeSet<Name>>,
}

struct NewestCopy {
    id: ObjectRef,
    resource_version: u64,
}

impl ArchivedCluster {
    pub fn new(name: Name) -> Self {
        Self { name, contents: Mutex::default() }
    }

    pub fn announce(&self, shared: &SharedState) {
        self.send_scope(shared, String::new());
        shared.send(Observation::Connection(self.name.clone(), ConnectionState::Archive { began: Time::UNIX_EPOCH }));
    }

    pub fn pod_key(&self, namespace: &str, name: &str) -> ObjectRef {
        ObjectRef {
            cluster: self.name.clone(),
            namespace: namespace.into(),
            name: name.into(),
            kind: Kind::POD,
            uid: Name::default(),
        }
    }

    pub fn pod(&self, key: &ObjectRef) -> Option<Arc<Pod>> {
        lock(&self.contents).pods.get(key).cloned()
    }

    pub fn has(&self, object: &ObjectRef) -> bool {
        lock(&self.contents).newest.contains_key(&object.by_name())
    }

    pub fn has_kind(&self, kind: &Kind) -> bool {
        lock(&self.contents).kinds.contains(kind)
    }

    pub fn observe_time(&self, time: Time) {
        lock(&self.contents).clock.observe(time, true);
    }

    pub fn pods_by_name(&self) -> PodsByName {
        let mut index = PodsByName::new();
        for pod in lock(&self.contents).pods.values() {
            index.entry(pod.id.name.clone()).or_default().push(pod.clone());
        }
        index
    }

    pub fn nodes(&self) -> Vec<Arc<Node>> {
        lock(&self.contents).nodes.values().cloned().collect()
    }

    /// As far as the objects tell.
    pub fn now(&self) -> Time {
        let mut clock = lock(&self.contents).clock.clone();
        clock.drop_strays();
        clock.capture_time().map_or(Time::UNIX_EPOCH, |time| time.ended)
    }

    pub fn read_ranges(&self, pod: &ObjectRef) -> Arc<Mutex<ReadRanges>> {
        lock(&self.contents).logs.entry(pod.by_name()).or_default().clone()
    }

    /// Sends the object, unless a copy that is at least as new has been sent.
    pub fn add_object(&self, shared: &SharedState, object: DecodedObject) {
        let key = object.id.by_name();
        let mut contents = lock(&self.contents);
        if let Some(time) = object.latest_time() {
            contents.clock.observe(time, object.pulse.is_some());
        }
        if let Some(known) = contents.newest.get(&key) {
            let was_recreated = known.id != object.id;
            if known.resource_version >= object.resource_version {
                // A StatefulSet's earlier pod of the same name still has logs of its own.
                if was_recreated && let Some(earlier) = object.pod() {
                    shared.send(Observation::Pod(earlier.clone()));
                    shared.send(Observation::Deleted(object.id));
                }
                return;
            }
            if was_recreated {
                shared.send(Observation::Deleted(known.id.clone()));
            }
        }
        if let Some(pod) = object.pod() {
            contents.pods.insert(key.clone(), pod.clone());
        }
        if let Some((api_version, slot)) = object.manifest {
            shared.manifests.insert(&key, &api_version, slot);
        }
        contents.kinds.insert(key.kind.clone());
        contents.newest.insert(key, NewestCopy { id: object.id, resource_version: object.resource_version });
        for observation in object.observations {
            if let Observation::Node(node) = &observation {
                contents.nodes.insert(node.id.name.clone(), node.clone());
            }
            shared.send(observation);
        }
    }

    pub fn add_list(&self, kind: &Kind, namespace: &str) {
        lock(&self.contents).lists.entry(kind.clone()).or_default().insert(namespace.into());
    }

    pub fn add_timestamps(&self, shared: &SharedState, times: Vec<Time>) {
        lock(&self.contents).clock.state(times);
        self.send_clock(shared);
    }

    pub fn has_clock(&self) -> bool {
        lock(&self.contents).sent_clock.is_some()
    }

    /// Sends nothing if it has not changed.
    pub fn send_clock(&self, shared: &SharedState) {
        let mut contents = lock(&self.contents);
        let clock = contents.clock.capture_time();
        if let Some(CaptureTime { began, ended }) = clock
            && contents.sent_clock != clock
        {
            contents.sent_clock = clock;
            shared.send(Observation::Tick(self.name.clone(), ended));
            shared.send(Observation::Connection(self.name.clone(), ConnectionState::Archive { began }));
        }
    }

    pub fn finish(&self, shared: &SharedState) {
        self.settle_clock();
        self.send_clock(shared);
        let contents = lock(&self.contents);
        let namespaces: HashSet<_> = contents.pods.keys().map(|pod| &pod.namespace).collect();
        self.send_scope(shared, counted(namespaces.len(), "namespace"));
        for KindSpec { kind, .. } in kinds::all().iter().filter(|spec| spec.is_listed()) {
            let listing = if contents.kinds.contains(kind) { Listing::Known } else { Listing::Absent };
            shared.send(Observation::Listing(self.name.clone(), kind.clone(), listing));
        }
        for (kind, namespaces) in &contents.lists {
            let extent = if namespaces.contains("") { Extent::Cluster } else { Extent::Namespaces(namespaces.clone()) };
            shared.send(Observation::ListedIn(self.name.clone(), kind.clone(), extent));
        }
        self.report_unmatched(shared, &contents);
        self.report_missing_logs(shared, &contents);
    }

    /// A namespace or a container that was asked for and is not there must not pass for healthy.
    fn report_unmatched(&self, shared: &SharedState, contents: &ClusterContents) {
        let held: HashSet<_> =
            contents.newest.keys().chain(contents.logs.keys()).map(|object| &*object.namespace).collect();
        let is_unmatched =
            |glob: &&String| !held.iter().any(|name| !name.is_empty() && WildMatch::new(glob).matches(name));
        let unmatched: Vec<_> = shared.options.namespaces.iter().filter(is_unmatched).cloned().collect();
        if !unmatched.is_empty() {
            shared.send_gap(&self.name, Gap::new(GapSubject::Namespaces(unmatched), GapReason::NotCollected));
        }
        let mut containers = contents.pods.values().flat_map(|pod| &pod.containers);
        if let Some(pattern) = &shared.options.containers.include
            && !containers.any(|container| shared.options.includes_container(&container.name))
            && contents.logs.values().all(|ranges| lock(ranges).containers().next().is_none())
        {
            let subject =
                GapSubject::Selection(text::clean(&format!("pods with a container like {pattern}")).into_owned());
            shared.send_gap(&self.name, Gap::new(subject, "nothing in scope matches"));
        }
    }

    /// Logs are read in no fixed order, so they move the clock only at the end.
    fn settle_clock(&self) {
        let ClusterContents { clock, logs, .. } = &mut *lock(&self.contents);
        for latest_line in logs.values().filter_map(|ranges| lock(ranges).latest()) {
            clock.observe(latest_line, false);
        }
        clock.drop_strays();
    }

    fn report_missing_logs(&self, shared: &SharedState, contents: &ClusterContents) {
        let recent_from = contents.sent_clock.map(|clock| clock.ended - RECENT_FAILURE);
        let has_log = |container: &&Container| {
            let has_run = container.restarts > 0
                || container.running_instance().is_some()
                || container.terminations().next().is_some();
            has_run && shared.options.includes_container(&container.name)
        };
        let mut unread_failures = 0;
        for (key, pod) in &contents.pods {
            let ranges = contents.logs.get(key).cloned().unwrap_or_default();
            let ranges = lock(&ranges);
            for container in pod.containers.iter().filter(has_log) {
                if !ranges.has_container(&container.name) {
                    let state = LogState::Unread { place: LogPlace::Scope, reason: GapReason::NotCollected };
                    shared.send(Observation::LogState(pod.container_ref(container), state));
                } else if let Some(end) = container.terminations().next_back()
                    && end.is_failure()
                    && end.finished >= recent_from
                    && !ranges.has_run(&container.name, &end.instance)
                {
                    unread_failures += 1;
                }
            }
        }
        if unread_failures > 0 {
            let subject = GapSubject::PreviousLogs { containers: unread_failures };
            shared.send_gap(&self.name, Gap::new(subject, "not collected, or empty"));
        }
    }

    fn send_scope(&self, shared: &SharedState, label: String) {
        let narrowed = !shared.options.namespaces.is_empty();
        shared.send(Observation::Scope(Scope { cluster: self.name.clone(), label, narrowed, ..Scope::default() }));
    }
}
