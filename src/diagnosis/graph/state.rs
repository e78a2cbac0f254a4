//! How one object is, in a few words.

use crate::{
    diagnosis::{context::ClusterContext, detect, finding::Severity, marks::Marks},
    kinds,
    model::{
        Kind, Lead, LeadState, Node, ObjectRef, Pod, Resource,
        api::{Controller, Service},
    },
    store::Lookup,
    text::counted,
};

#[derive(Clone, PartialEq, Eq)]
pub struct ObjectState {
    pub soundness: Soundness,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Soundness {
    /// It has a loud finding.
    Faulty(Severity),
    /// It is missing or not ready, and no finding says that this matters.
    Doubtful,
    /// Its status says so.
    Well,
    /// It exists, and has no status to judge it by.
    Present,
    Unknown,
}

impl ObjectState {
    pub fn of(cluster: &ClusterContext<'_>, id: &ObjectRef, marks: &Marks) -> Self {
        if let Some(mark) = marks.get(id) {
            return Self::new(Soundness::Faulty(mark.severity), &mark.title);
        }
        let state = cluster.state;
        let found = if id.is_pod() {
            match state.pod_named(id) {
                Some(pod) if state.pods.get(&pod.id).is_some_and(|history| history.is_deleted) => Lookup::Missing,
                Some(pod) => Lookup::Found(Self::of_pod(pod)),
                None if state.coverage.has_read(&Lead::object(id)) => Lookup::Missing,
                None => Lookup::NotRead,
            }
        } else if id.kind == Kind::NODE {
            state.node(&id.name).map(|history| Self::of_node(&history.node))
        } else {
            cluster.look_up(id).map(|resource| Self::of_resource(cluster, resource))
        };
        match found {
            Lookup::Found(found) => found,
            Lookup::Missing => Self::new(Soundness::Doubtful, "does not exist"),
            Lookup::NotRead => Self::new(Soundness::Unknown, why_unknown(cluster, id)),
        }
    }

    fn new(soundness: Soundness, text: impl Into<String>) -> Self {
        Self { soundness, text: text.into() }
    }

    fn well_if(is_well: bool, text: impl Into<String>) -> Self {
        Self::new(if is_well { Soundness::Well } else { Soundness::Doubtful }, text)
    }

    fn of_pod(pod: &Pod) -> Self {
        Self::well_if(pod.is_well(), format!("{}, {} ready", pod.columns.status, pod.columns.ready_text()))
    }

    fn of_node(node: &Node) -> Self {
        if node.ready.is_none() {
            return Self::new(Soundness::Present, "reports no status");
        }
        let mut parts = vec![if node.is_down() { "NotReady" } else { "Ready" }];
        parts.extend(
            node.problems.iter().map(|problem| problem.kind.as_str()).chain(node.cordoned.then_some("cordoned")),
        );
        Self::well_if(!node.is_down() && parts.len() == 1, parts.join(", "))
    }

    fn of_resource(cluster: &ClusterContext<'_>, resource: &Resource) -> Self {
        if resource.deletion.is_some() {
            return Self::new(Soundness::Doubtful, "is being deleted");
        }
        if let Some(failing) = cluster.state.resources.failing(&resource.id) {
            return Self::new(Soundness::Doubtful, failing.condition.to_string());
        }
        if let Some(controller) = resource.body::<Controller>() {
            let wanted = controller.spec.replicas.or(controller.status.desired_number_scheduled).unwrap_or(0);
            return Self::well_if(
                !controller.is_short() && wanted > 0,
                format!("{}/{wanted} ready", controller.ready_pods()),
            );
        }
        if let Some(fault) = detect::suspect(cluster, resource).into_iter().next() {
            return Self::new(Soundness::Doubtful, fault.title);
        }
        if let Some(Service { spec }) = resource.body().filter(|service: &&Service| !service.spec.selector.is_empty()) {
            let is_selected =
                |pod: &&Pod| pod.template.as_ref().is_some_and(|own| spec.selector.selects(&own.metadata.labels));
            let ready = cluster.pods_in(&resource.id.namespace).filter(is_selected).filter(|pod| pod.is_well()).count();
            if ready > 0 {
                return Self::new(Soundness::Well, format!("{} ready", counted(ready, "pod")));
            }
        }
        let good = ["Ready", "Available", "Established"].into_iter().find(|kind| resource.is_true(kind));
        match (good, resource.phase()) {
            (Some(good), _) | (None, good @ ("Bound" | "Succeeded" | "Running" | "Active")) => {
                Self::new(Soundness::Well, good)
            }
            (None, "") => Self::new(Soundness::Present, "exists"),
            (None, phase) => Self::new(Soundness::Present, phase),
        }
    }
}

fn why_unknown(cluster: &ClusterContext<'_>, id: &ObjectRef) -> String {
    let lead = Lead::object(id);
    if id.kind == Kind::SECRET {
        "Secrets are never read".to_owned()
    } else if !kinds::is_diagnosed(&id.kind) {
        "this kind is not judged".to_owned()
    } else if cluster.state.coverage.leads.get(&lead) == Some(&LeadState::Reading) {
        "reading…".to_owned()
    } else {
        cluster.why_unread(&lead).to_string()
    }
}
