//! What rules can see, and the wording and commands that they share.

use std::collections::HashMap;

use chrono::TimeDelta;

use crate::{
    analysis::signature::{self, Catalogue, Category, Hit, Origin, Query},
    model::{ConnectionState, Container, Event, Name, ObjectRef, Pod, Resource, Role, State, Time, Workload},
    triage::{
        Coverage, Finding, Severity, Source, Subject, Thresholds,
        case::Case,
        command,
        events::Events,
        finding::{extend_unique, make_id},
        manifests::Manifests,
        nodes::NodeHistory,
        resources::Resources,
        rollouts::Rollouts,
    },
};

/// One cluster, by its own clock. The stores that it refers to hold the others too.
pub struct World<'a> {
    pub cluster: &'a Name,
    pub now: Time,
    pub resources: &'a Resources,
    pub rollouts: &'a Rollouts,
    pub thresholds: &'a Thresholds,
    pub catalogue: &'a Catalogue,
    pub cases: &'a HashMap<ObjectRef, Case>,
    pub nodes: &'a HashMap<ObjectRef, NodeHistory>,
    pub events: &'a Events,
    pub manifests: &'a Manifests,
    pub coverage: &'a Coverage,
}

impl World<'_> {
    /// The pods and files that some rule may have a word about, in a stable order.
    pub(super) fn patients(&self) -> Vec<Patient<'_>> {
        let suspects = self.cases.iter().filter(|(id, case)| !case.is_quiet() && self.in_scope(id));
        let mut patients: Vec<_> = suspects.map(|(id, case)| Patient { world: self, id, case }).collect();
        patients.sort_by_key(|patient| (patient.case.deleted.is_some(), patient.id));
        patients
    }

    pub(super) fn in_scope(&self, object: &ObjectRef) -> bool {
        object.cluster == *self.cluster
            && self
                .coverage
                .scope(self.cluster)
                .is_some_and(|scope| object.namespace.is_empty() || scope.contains(&object.namespace))
    }

    /// Custom resources matter wherever they are, unless the user has chosen namespaces.
    pub(super) fn concerns(&self, resource: &ObjectRef) -> bool {
        resource.cluster == *self.cluster && (!self.is_narrowed() || self.in_scope(resource))
    }

    /// It belongs to the whole cluster, and the user asked about a part.
    pub(super) fn is_beside_the_point(&self, object: &ObjectRef) -> bool {
        self.is_narrowed() && (object.namespace.is_empty() || !self.in_scope(object))
    }

    pub(super) fn is_narrowed(&self) -> bool {
        self.coverage.scope(self.cluster).is_some_and(|scope| scope.narrowed)
    }

    pub(super) fn site_of<'s>(&'s self, resource: &'s Resource) -> Site<'s> {
        self.site(&resource.id, Workload { kind: resource.id.kind.clone(), name: resource.id.name.clone() })
    }

    /// A log file does not age, and neither does anything with no time.
    pub fn is_within(&self, time: Option<Time>, window: TimeDelta) -> bool {
        let seen_until = match self.coverage.connection(self.cluster) {
            Some(ConnectionState::Offline) => return true,
            // What seems to have fallen silent may only have been collected early.
            Some(ConnectionState::Archive { began }) => *began,
            _ => self.now,
        };
        time.filter(|&time| time != Time::UNIX_EPOCH).is_none_or(|time| seen_until - time <= window)
    }

    pub(super) fn age(&self, time: Option<Time>) -> TimeDelta {
        time.map_or(TimeDelta::zero(), |time| self.now - time)
    }

    pub(super) fn lookup(&self, text: &str, reason: &str) -> Option<Hit> {
        self.catalogue.find(&Query { reason: Some(reason), ..Query::text(text) })
    }

    pub(super) fn node_of(&self, pod: &Pod) -> Option<&NodeHistory> {
        let name = pod.node.clone()?;
        self.nodes.get(&ObjectRef {
            cluster: pod.id.cluster.clone(),
            kind: "Node".into(),
            name,
            ..ObjectRef::default()
        })
    }

    /// A site that is no pod: a node, or whatever an event is about.
    pub(super) fn site<'s>(&'s self, object: &'s ObjectRef, workload: Workload) -> Site<'s> {
        Site { world: self, object, workload, case: None, container: None }
    }
}

pub(super) struct Patient<'a> {
    pub world: &'a World<'a>,
    pub id: &'a ObjectRef,
    pub case: &'a Case,
}

impl<'a> Patient<'a> {
    /// The pod, unless it has been deleted.
    pub fn present(&self) -> Option<&'a Pod> {
        self.case.pod.as_deref().filter(|_| self.case.deleted.is_none())
    }

    pub fn whole(&self) -> Site<'a> {
        let workload = self
            .case
            .pod
            .as_ref()
            .map_or_else(|| Workload::guess(&self.id.kind, &self.id.name), |pod| pod.workload.clone());
        Site { world: self.world, object: self.id, workload, case: Some(self.case), container: None }
    }

    pub fn site(&self, container: &Name) -> Site<'a> {
        Site { container: Some(container.clone()).filter(|name| !name.is_empty()), ..self.whole() }
    }
}

/// Where a fault is: an object, and in a pod perhaps one container.
pub(super) struct Site<'a> {
    pub world: &'a World<'a>,
    pub object: &'a ObjectRef,
    pub workload: Workload,
    pub case: Option<&'a Case>,
    pub container: Option<Name>,
}

impl Site<'_> {
    /// Its last known status, even if it has been deleted.
    pub fn pod(&self) -> Option<&Pod> {
        self.case?.pod.as_deref()
    }

    pub fn status(&self) -> Option<&Container> {
        self.pod()?.container(self.container.as_ref()?)
    }

    pub fn is_deleted(&self) -> bool {
        self.case.is_some_and(|case| case.deleted.is_some())
    }

    /// Whether the status can be trusted to be current.
    pub fn is_watched(&self) -> bool {
        let node_is_up =
            self.pod().and_then(|pod| self.world.node_of(pod)).is_none_or(|history| !history.node.is_down());
        !self.is_deleted()
            && node_is_up
            && matches!(
                self.world.coverage.connection(&self.object.cluster),
                Some(ConnectionState::Live | ConnectionState::Archive { .. })
            )
    }

    /// A finished job, an init container that passed at once, or someone's debugging shell.
    pub fn has_finished_well(&self) -> bool {
        let passed = |container: &Container| {
            container.role == Role::Init
                && container.restarts == 0
                && matches!(&container.state, State::Terminated(end) if !end.is_failure())
        };
        self.pod().is_some_and(Pod::has_succeeded)
            || self.status().is_some_and(|container| passed(container) || container.role == Role::Ephemeral)
    }

    /// The id of a cause in this workload. Files have no workload, so that a copy gives the same id.
    pub fn id<'k>(&'k self, label: &str, key: impl IntoIterator<Item = &'k str>) -> String {
        let workload = if &*self.object.kind == ObjectRef::FILE { "" } else { &*self.workload.name };
        make_id(label, key.into_iter().chain([&*self.object.namespace, workload]))
    }

    /// A finding of a rule on state, whose key is the rule and the workload.
    pub fn finding(&self, rule: &str, severity: Severity, title: String) -> Finding {
        Finding {
            id: self.id(rule, [rule]),
            severity,
            title,
            count: 1,
            places: vec![self.place()],
            subjects: vec![Subject { object: self.object.clone(), container: self.container.clone(), instance: None }],
            ..Finding::default()
        }
    }

    fn place(&self) -> String {
        // Of a file's path, the last part is enough.
        let workload = self.workload.name.rsplit('/').next().unwrap_or_default();
        let among_others = self
            .pod()
            .is_some_and(|pod| pod.containers.iter().filter(|container| container.role == Role::Regular).count() > 1);
        match self.status() {
            Some(Container { name, role: Role::Regular, .. }) if among_others && **name != *workload => {
                format!("{workload}/{name}")
            }
            Some(Container { role: Role::Regular, .. }) | None => workload.to_string(),
            Some(Container { name, role, .. }) => format!("{workload}/{name} ({})", role.word()),
        }
    }

    /// Adds a command, unless it needs a name that is not known here.
    pub fn suggest(&self, finding: &mut Finding, template: &str) {
        self.suggest_with(finding, template, None);
    }

    pub fn suggest_logs(&self, finding: &mut Finding, instance: &str) {
        if self.is_deleted() || self.case.is_some_and(|case| case.pod.is_none()) {
            return;
        }
        let is_previous =
            self.status().and_then(|container| container.last.as_ref()).is_some_and(|last| &*last.instance == instance);
        let is_looping =
            self.status().is_some_and(|container| container.restarts > 0 && container.running_instance().is_none());
        self.suggest(
            finding,
            if is_previous || is_looping {
                "oc logs -n {namespace} {pod} -c {container} --previous"
            } else {
                "oc logs -n {namespace} {pod} -c {container}"
            },
        );
    }

    pub fn suggest_describe(&self, finding: &mut Finding) {
        self.suggest(
            finding,
            if self.is_deleted() { "oc get pods -n {namespace}" } else { "oc describe pod -n {namespace} {pod}" },
        );
    }

    fn suggest_with(&self, finding: &mut Finding, template: &str, hit: Option<&Hit>) {
        extend_unique(&mut finding.next, self.command(template, hit));
    }

    pub fn command(&self, template: &str, hit: Option<&Hit>) -> Option<String> {
        let words = signature::fill_command(template, |name| self.value(name, hit))?;
        command::spell(self.world.coverage.scope(&self.object.cluster), &words)
    }

    fn value<'v>(&'v self, name: &str, hit: Option<&'v Hit>) -> Option<&'v str> {
        let own = || match name {
            "namespace" => Some(&*self.object.namespace),
            "pod" => Some(&*self.object.name).filter(|_| self.object.is_pod() && !self.is_deleted()),
            "name" => Some(&*self.object.name),
            "kind" if hit.is_none() => Some(&*self.object.kind),
            "container" => self.container.as_deref(),
            "node" => self.pod()?.node.as_deref(),
            "image" => self.status().map(|container| &*container.image),
            _ => None,
        };
        hit.and_then(|hit| hit.capture(name)).or_else(own).filter(|value| !value.is_empty())
    }

    /// Adds what a signature knows: its ids, cause, commands, remedy and link.
    pub fn annotate(&self, finding: &mut Finding, hit: &Hit) {
        let signature = hit.primary();
        let fill = |template: &str| signature::fill(template, |name| self.value(name, Some(hit)));
        extend_unique(&mut finding.signatures, hit.signatures().map(|signature| signature.id.clone()));
        finding.explain(&fill(&signature.cause).unwrap_or_default());
        for template in &signature.next {
            self.suggest_with(finding, template, Some(hit));
        }
        finding.remedy = signature.remedy.as_deref().and_then(fill);
        finding.fixed_in.clone_from(&signature.fixed_in);
        finding.link.clone_from(&signature.link);
        finding.hit = Some(hit.clone());
    }

    /// The signature for a reason and message in its status.
    pub fn recognise(&self, reason: &str, message: &str, condition: Option<&str>) -> Option<Hit> {
        let origin =
            Origin { container: self.container.clone(), image: self.status().map(|container| container.image.clone()) };
        let probe = Query { origin: &origin, reason: Some(reason), condition, ..Query::text(message) };
        self.world.catalogue.find(&probe).filter(|hit| hit.primary().kind != Category::Noise)
    }

    pub fn annotate_status(&self, finding: &mut Finding, reason: &str, message: &str) {
        if let Some(hit) = self.recognise(reason, message, None) {
            self.annotate(finding, &hit);
        }
    }

    /// Makes an event the finding's evidence, with its count and its times.
    pub fn cite_event(&self, finding: &mut Finding, event: &Event) {
        finding.count = event.count.into();
        finding.seen(event.first_seen);
        finding.seen(event.last_seen);
        finding.quote(Source::Event, event.last_seen, event_text(event));
        self.suggest(finding, "oc get events -n {namespace} --field-selector involvedObject.name={name}");
    }

    /// A pod of the same job, created no earlier than this, has finished well.
    pub fn has_succeeded_since(&self, time: Option<Time>) -> bool {
        let is_later_run =
            |pod: &Pod| pod.workload == self.workload && pod.id.is_beside(self.object) && pod.created >= time;
        let mut pods = self.world.cases.values().filter_map(|case| case.pod.as_deref());
        self.workload.is_job() && pods.any(|pod| pod.has_succeeded() && is_later_run(pod))
    }

    /// Its events with this reason, newest first. One that names no container is about them all.
    pub fn events<'s>(&'s self, reason: &'s str) -> impl Iterator<Item = &'s Event> {
        let concerns = move |event: &&Event| {
            event.reason == reason
                && (event.container.is_none() || self.container.is_none() || event.container == self.container)
        };
        self.world.events.about(self.object).into_iter().map(|event| &**event).filter(concerns)
    }
}

pub(super) fn event_text(event: &Event) -> String {
    let repeats = if event.count > 1 { format!(" (x{})", event.count) } else { String::new() };
    format!("{}{repeats}: {}", event.reason, event.message)
}

/// The part of a message that fits in a title.
pub(super) fn gist(message: &str) -> String {
    crate::text::shorten(message.trim().trim_end_matches('.'), 160)
}
