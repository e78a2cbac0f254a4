//! Where a fault is: an object, and in a pod perhaps one container. Findings are made here.

use std::sync::Arc;

use super::cluster::ClusterContext;
use crate::{
    analysis::signature::{self, Hit, Origin, Query},
    diagnosis::{
        finding::{Finding, RuleId, Severity, Source, Standing, Subject, extend_unique, make_id},
        title,
    },
    model::{Container, Event, Kind, Name, ObjectRef, Pod, Role, Workload},
    store::PodHistory,
};

#[derive(Clone)]
pub struct FindingTarget<'a> {
    pub cluster: &'a ClusterContext<'a>,
    pub object: &'a ObjectRef,
    pub workload: Workload,
    /// For a pod or a log file.
    pub history: Option<&'a PodHistory>,
    pub container: Option<Name>,
}

impl<'a> FindingTarget<'a> {
    /// An object that belongs to no workload, such as a node or a custom resource.
    pub fn of_object(cluster: &'a ClusterContext<'a>, object: &'a ObjectRef) -> Self {
        let workload = Workload { kind: object.kind.clone(), name: object.name.clone() };
        Self { cluster, object, workload, history: None, container: None }
    }

    pub fn of_pod(cluster: &'a ClusterContext<'a>, object: &'a ObjectRef, history: &'a PodHistory) -> Self {
        let workload = match &history.pod {
            Some(pod) => pod.workload.clone(),
            None => Workload::guess(&object.kind, &object.name),
        };
        Self { cluster, object, workload, history: Some(history), container: None }
    }

    /// Whatever the event is about.
    pub fn of_event(cluster: &'a ClusterContext<'a>, event: &'a Event) -> Self {
        let object = &event.about.object;
        let whole = match cluster.state.pods.get(object) {
            Some(history) => Self::of_pod(cluster, object, history),
            None => Self { workload: event.workload.clone(), ..Self::of_object(cluster, object) },
        };
        Self { container: event.container.clone(), ..whole }
    }

    /// Its last known status, even if it has been deleted.
    pub fn pod(&self) -> Option<&'a Pod> {
        self.history?.pod.as_deref()
    }

    pub fn status(&self) -> Option<&'a Container> {
        self.pod()?.container(self.container.as_deref().unwrap_or_default())
    }

    pub fn is_deleted(&self) -> bool {
        self.history.is_some_and(|history| history.is_deleted)
    }

    /// Its events with this reason, newest first. One that names no container is about them all.
    pub fn events(&self, reason: &str) -> impl Iterator<Item = &'a Event> {
        let all = self.cluster.state.events.about(self.object).into_iter().map(|event| &**event);
        all.filter(move |event| {
            event.reason == reason
                && (event.container.is_none() || self.container.is_none() || event.container == self.container)
        })
    }

    /// Deleted ones included.
    pub fn workload_pods(&self) -> impl Iterator<Item = &'a Arc<Pod>> + use<'a> {
        self.cluster.state.pods_of(&self.workload.object_for(self.object))
    }

    /// The signature for a reason and message in its status.
    pub fn recognise(&self, reason: &str, message: &str, condition: Option<&str>) -> Option<Hit> {
        let origin =
            Origin { container: self.container.clone(), image: self.status().map(|container| container.image.clone()) };
        let query = Query { origin: &origin, reason: Some(reason), condition, ..Query::text(message) };
        self.cluster.catalogue.find(&query).filter(|hit| !hit.is_noise())
    }
}

/// Making a finding.
impl FindingTarget<'_> {
    /// Its id is made from the rule and the workload.
    pub fn finding(&self, rule: RuleId, severity: Severity, mut title: String) -> Finding {
        // Many titles end with a message, which an object may leave empty.
        title.truncate(title.trim_end_matches(": ").len());
        Finding {
            id: self.id(rule.0, [rule.0]),
            rule,
            severity,
            title,
            count: 1,
            root: self.root(),
            places: vec![self.place()],
            subjects: vec![Subject { object: self.object.clone(), container: self.container.clone(), instance: None }],
            ..Finding::default()
        }
    }

    /// A fault that is reported only as the cause of another. It is as severe as what it breaks.
    pub fn cause(&self, rule: RuleId, title: String) -> Finding {
        let mut finding = Finding { standing: Standing::IfCause, ..self.finding(rule, Severity::Info, title) };
        self.suggest_yaml(&mut finding);
        finding
    }

    /// Its id and its wording come from the signature, which has matched this message.
    pub fn signature_finding(&self, rule: RuleId, hit: &Hit, message: &str, is_frequent: bool) -> Finding {
        let signature = hit.primary();
        let common_id = make_id(&signature.id, hit.identity());
        let id =
            if signature.shared || hit.is_noise() { common_id.clone() } else { self.id(&signature.id, hit.identity()) };
        let severity = Severity::warning_if(is_frequent && !hit.is_noise());
        let mut finding = Finding {
            id,
            common_id: Some(common_id),
            ..self.finding(rule, severity, title::of_signature(hit, message))
        };
        self.add_signature(&mut finding, hit);
        finding
    }

    /// The id of a fault in this workload. Files have no workload, so that a copy gives the same id.
    pub fn id<'k>(&'k self, label: &str, key: impl IntoIterator<Item = &'k str>) -> String {
        let workload = if self.object.kind == Kind::FILE { "" } else { &*self.workload.name };
        make_id(label, key.into_iter().chain([&*self.object.namespace, workload]))
    }

    /// Adds what a signature knows: its ids, cause, commands, remedy and link.
    pub fn add_signature(&self, finding: &mut Finding, hit: &Hit) {
        let signature = hit.primary();
        let fill = |template: &str| signature::fill(template, |name| self.placeholder(name, Some(hit)));
        extend_unique(&mut finding.signatures, hit.signatures().map(|signature| signature.id.clone()));
        finding.explain(&fill(&signature.cause).unwrap_or_default());
        self.suggest_for(finding, hit);
        finding.remedy = signature.remedy.as_deref().and_then(fill);
        finding.fixed_in.clone_from(&signature.fixed_in);
        finding.link.clone_from(&signature.link);
        finding.hit = Some(hit.clone());
    }

    /// The same, if a signature knows this reason and message.
    pub fn add_status_signature(&self, finding: &mut Finding, reason: &str, message: &str) {
        if let Some(hit) = self.recognise(reason, message, None) {
            self.add_signature(finding, &hit);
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

    fn root(&self) -> ObjectRef {
        // By its name alone, a DaemonSet's pod looks like a ReplicaSet's.
        let is_unsure = self.object.is_pod() && self.pod().is_none() && self.workload.kind == Kind::REPLICA_SET;
        if is_unsure { self.object.by_name() } else { self.workload.object_for(self.object) }
    }

    fn place(&self) -> String {
        // Of a file's path, the last part is enough.
        let workload = self.workload.name.rsplit('/').next().unwrap_or_default();
        let containers = self.pod().into_iter().flat_map(|pod| &pod.containers);
        let is_among_others = containers.filter(|container| container.role == Role::Regular).count() > 1;
        match self.status().filter(|container| !container.name.is_empty()) {
            Some(Container { name, role: Role::Regular, .. }) if is_among_others && **name != *workload => {
                format!("{workload}/{name}")
            }
            Some(Container { role: Role::Regular, .. }) | None => workload.to_string(),
            Some(Container { name, role, .. }) => format!("{workload}/{name} ({})", role.word()),
        }
    }
}

pub fn event_text(event: &Event) -> String {
    let repeats = if event.count > 1 { format!(" (x{})", event.count) } else { String::new() };
    format!("{}{repeats}: {}", event.reason, event.message)
}
