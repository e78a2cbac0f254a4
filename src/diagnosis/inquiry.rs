//! What a view wants to know of one object. It is worked out beside the findings, and never changes them.

use super::{
    changes::{self, WorkloadRevision},
    context::ClusterContext,
    graph::{self, Neighbourhood},
    marks::Marks,
    mutes::Mutes,
    passes::{ClusterDiagnosis, Diagnosis, Questions},
};
use crate::{
    model::{
        ConnectionState, Filter, GapReason, Kind, Lead, LeadState, ObjectRef,
        api::{Controller, Service},
    },
    store::Store,
};

/// Where the events of an object with no namespace are.
const DEFAULT_NAMESPACE: &str = "default";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inquiry {
    pub object: ObjectRef,
    pub topic: Topic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Events,
    /// Its pods and their logs, or for a node the pods on it.
    Pods,
    Related,
    Revisions,
    Why,
}

pub struct Reply {
    pub inquiry: Inquiry,
    pub body: ReplyBody,
    /// What must be read for it.
    pub leads: Vec<Lead>,
    /// Some of that is still on its way.
    pub is_reading: bool,
    pub unread: Vec<(Lead, GapReason)>,
}

pub enum ReplyBody {
    /// The view needs only what the leads bring into the store.
    None,
    Related(Neighbourhood),
    Revisions(Vec<WorkloadRevision>),
    /// A diagnosis in which the object was examined.
    Why(Box<Diagnosis>),
}

impl Inquiry {
    pub fn new(topic: Topic, object: &ObjectRef) -> Self {
        Self { object: object.clone(), topic }
    }

    /// `None` if its cluster is not being read.
    pub fn answer(&self, store: &Store, diagnosis: &Diagnosis, mutes: &Mutes) -> Option<Reply> {
        let cluster = ClusterContext::new(store, store.cluster(&self.object.cluster)?)?;
        let object = &self.object;
        cluster.follow_object(object);
        let body = match self.topic {
            Topic::Events => {
                follow_events(&cluster, object);
                ReplyBody::None
            }
            Topic::Pods => {
                follow_pods(&cluster, object);
                follow_events(&cluster, object);
                ReplyBody::None
            }
            Topic::Related => {
                follow_pods(&cluster, object);
                let marks = Marks::of(&diagnosis.findings, store);
                ReplyBody::Related(graph::neighbourhood(&cluster, object, &diagnosis.findings, &marks))
            }
            Topic::Revisions => {
                let workload = cluster.look_up(object).found();
                ReplyBody::Revisions(workload.map(|own| changes::revisions_of(&cluster, own)).unwrap_or_default())
            }
            Topic::Why => {
                let workload = cluster.state.pod_named(object).map_or_else(|| object.by_name(), |pod| pod.owner());
                let questions = Questions { object: Some(workload), ..Questions::default() };
                let own = ClusterDiagnosis::of(&cluster, mutes, &questions, None);
                ReplyBody::Why(Diagnosis::combine(vec![own], &questions).into())
            }
        };
        let leads = cluster.leads_since(0);
        let coverage = &cluster.state.coverage;
        let can_read = coverage.connection == ConnectionState::Live && store.coverage().playback().is_none();
        let is_reading = can_read && leads.iter().any(|lead| coverage.awaits(lead));
        let unread = |lead: &Lead| match coverage.leads.get(lead)? {
            LeadState::Unread(reason) => Some((lead.clone(), reason.clone())),
            LeadState::Reading | LeadState::Read => None,
        };
        Some(Reply {
            inquiry: self.clone(),
            body,
            is_reading,
            unread: leads.iter().filter_map(unread).collect(),
            leads,
        })
    }
}

fn follow_events(cluster: &ClusterContext<'_>, object: &ObjectRef) {
    let namespace = if object.namespace.is_empty() { DEFAULT_NAMESPACE } else { &object.namespace };
    cluster.follow(Lead { filter: Filter::About(object.name.clone()), ..Lead::all(Kind::EVENT, namespace) });
}

fn follow_pods(cluster: &ClusterContext<'_>, object: &ObjectRef) {
    if object.kind == Kind::NODE {
        cluster.follow(Lead::pods_on(&object.name));
    }
    let Some(resource) = cluster.look_up(object).found() else { return };
    if let Some(selector) = resource.body::<Controller>().and_then(|controller| controller.spec.selector.as_ref()) {
        cluster.follow(Lead::labelled(Kind::POD, &object.namespace, selector));
    } else if let Some(Service { spec }) =
        resource.body().filter(|service: &&Service| !service.spec.selector.is_empty())
    {
        cluster.follow(Lead::labelled(Kind::POD, &object.namespace, &spec.selector));
    } else if [Kind::JOB, Kind::CRON_JOB].contains(&object.kind) {
        cluster.follow(Lead::labelled(Kind::POD, &object.namespace, &"job-name"));
    }
}
