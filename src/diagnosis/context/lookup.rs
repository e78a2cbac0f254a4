//! Finds the objects that a rule asks about. Those that have not been read become leads for the source to follow.

use std::collections::HashSet;

use super::cluster::{ClusterContext, PodIndex};
use crate::{
    kinds,
    model::{
        GapReason, Kind, Lead, LeadState, Listing, Name, ObjectRef, Pod, Resource,
        api::{Controller, Map},
    },
    store::Lookup,
};

/// Reading more.
impl<'a> ClusterContext<'a> {
    /// Asks for these objects to be read and watched. Returns whether they are all held.
    pub fn follow(&self, lead: Lead) -> bool {
        let coverage = &self.state.coverage;
        let is_read = coverage.has_read(&lead);
        if !coverage.has_listed(&lead.kind, &lead.namespace) && lead.kind != Kind::SECRET {
            self.leads.borrow_mut().push(lead);
        }
        is_read
    }

    /// For an object of any kind. Nodes are always watched, and some kinds are never read.
    pub fn follow_object(&self, id: &ObjectRef) {
        if kinds::is_diagnosed(&id.kind) && id.kind != Kind::NODE {
            self.follow(Lead::object(id));
        }
    }

    pub fn fetch(&self, id: &ObjectRef) -> Lookup<&'a Resource> {
        self.follow(Lead::object(id));
        self.look_up(id)
    }

    /// `None` unless all of them are held. A kind that belongs to no namespace takes an empty one.
    pub fn fetch_all(&self, kind: &Kind, namespace: &str) -> Option<Vec<&'a Resource>> {
        if self.follow(Lead::all(kind.clone(), namespace)) { Some(self.held(kind, namespace).collect()) } else { None }
    }

    /// Whether the cluster has this kind. Files do not tell, and a recording only of the kinds in the table.
    pub fn serves(&self, kind: &Kind) -> Option<bool> {
        let coverage = &self.state.coverage;
        match coverage.listing(kind) {
            _ if !self.is_live() => None,
            Some(listing @ (Listing::Known | Listing::Refused | Listing::Absent)) => Some(listing != Listing::Absent),
            _ if coverage.served.is_empty() => None,
            _ => Some(kind.group().is_empty() || coverage.served.iter().any(|served| served.kind == *kind)),
        }
    }

    /// For a lead that has been asked for, and is not read.
    pub fn why_unread(&self, lead: &Lead) -> GapReason {
        let coverage = &self.state.coverage;
        match (coverage.leads.get(lead), coverage.gap_about(&lead.kind)) {
            (Some(LeadState::Unread(reason)), _) => reason.clone(),
            (_, Some(gap)) => gap.reason,
            _ if !self.is_live() => GapReason::NotCollected,
            _ => "not read".into(),
        }
    }

    pub fn ask_for(&self, leads: &[Lead]) {
        self.leads.borrow_mut().extend_from_slice(leads);
    }

    pub fn lead_count(&self) -> usize {
        self.leads.borrow().len()
    }

    /// Moves those asked for after the first `count` to the front.
    pub fn put_leads_first(&self, count: usize) {
        self.leads.borrow_mut().rotate_left(count);
    }

    /// Those asked for after the first `count`, without repeats.
    pub fn leads_since(&self, count: usize) -> Vec<Lead> {
        let mut seen = HashSet::new();
        self.leads.borrow().iter().skip(count).filter(|lead| seen.insert(*lead)).cloned().collect()
    }
}

/// Looking among what is held.
impl<'a> ClusterContext<'a> {
    pub fn id(&self, kind: Kind, namespace: &str, name: &str) -> ObjectRef {
        ObjectRef {
            cluster: self.state.name.clone(),
            namespace: namespace.into(),
            name: name.into(),
            kind,
            uid: Name::default(),
        }
    }

    pub fn look_up(&self, id: &ObjectRef) -> Lookup<&'a Resource> {
        let has_read = |lead| self.state.coverage.has_read(&lead);
        match self.state.resources.get(id) {
            Some(resource) => Lookup::Found(resource),
            None if has_read(Lead::object(id)) || has_read(Lead::all(id.kind.clone(), &id.namespace)) => {
                Lookup::Missing
            }
            None => Lookup::NotRead,
        }
    }

    pub fn held(&self, kind: &Kind, namespace: &str) -> impl Iterator<Item = &'a Resource> + use<'a> {
        self.state.resources.in_namespace(kind, &namespace.into()).map(AsRef::as_ref)
    }

    /// Deployments, StatefulSets and `DaemonSet`s.
    pub fn workloads(&self) -> impl Iterator<Item = &'a Resource> + use<'a> {
        let resources = &self.state.resources;
        Kind::CONTROLLERS.into_iter().flat_map(|kind| resources.all(&kind)).map(AsRef::as_ref)
    }

    pub fn workloads_in(&self, namespace: &str) -> Vec<&'a Resource> {
        Kind::CONTROLLERS.iter().flat_map(|kind| self.held(kind, namespace)).collect()
    }

    /// The workloads whose pods would have these labels.
    pub fn workloads_with(&self, namespace: &str, labels: &Map) -> Vec<&'a Resource> {
        let mut workloads = self.workloads_in(namespace);
        workloads
            .retain(|workload| workload.template().is_some_and(|template| labels.selects(&template.metadata.labels)));
        workloads
    }

    /// Those that have neither finished nor been deleted, in no order.
    pub fn pods_in(&self, namespace: &str) -> impl Iterator<Item = &Pod> + use<'_> {
        self.pods_by_namespace().get(namespace).into_iter().flatten().map(AsRef::as_ref)
    }

    /// Those that have finished well, in no order.
    pub fn succeeded_pods_in(&self, namespace: &str) -> impl Iterator<Item = &Pod> + use<'_> {
        let index = self.succeeded_by_namespace.get_or_init(|| self.index_pods(Pod::has_succeeded));
        index.get(namespace).into_iter().flatten().map(AsRef::as_ref)
    }

    /// `None` for an address that several pods share, as those on a node's network do.
    pub fn pod_at(&self, ip: &str) -> Option<&Pod> {
        let mut pods = self.pods_by_namespace().values().flatten().filter(|pod| pod.ip.as_deref() == Some(ip));
        let first = pods.next()?;
        if pods.next().is_none() { Some(first) } else { None }
    }

    /// Completes a reference that may give no group, or a namespace for a kind that has none.
    pub fn resolve(&self, reference: &ObjectRef) -> ObjectRef {
        let ObjectRef { kind: written, namespace, name, .. } = reference;
        let is_meant = |kind: &Kind| kind.name() == written.name() && (written.group().is_empty() || kind == written);
        let served = self.state.coverage.served.iter().find(|served| is_meant(&served.kind));
        let known = kinds::all().iter().find(|spec| is_meant(&spec.kind));
        let (kind, is_namespaced) = match (known, served) {
            (Some(spec), _) => (&spec.kind, spec.is_namespaced()),
            (None, Some(served)) => (&served.kind, served.is_namespaced),
            (None, None) => {
                let kind = self.state.resources.kinds().find(|kind| is_meant(kind)).unwrap_or(written);
                (kind, self.held(kind, "").next().is_none())
            }
        };
        self.id(kind.clone(), if is_namespaced { namespace } else { "" }, name)
    }

    /// Asks for the pods of a workload, and for the events that say why they do not run.
    pub fn follow_pods_of(&self, workload: &Resource) {
        let namespace = &workload.id.namespace;
        let Some(controller) = workload.body::<Controller>() else { return };
        if let Some(selector) = &controller.spec.selector {
            self.follow(Lead::labelled(Kind::POD, namespace, selector));
        }
        if controller.is_short() {
            self.follow(Lead::all(Kind::EVENT, namespace));
        }
    }

    fn pods_by_namespace(&self) -> &PodIndex {
        self.pods_by_namespace.get_or_init(|| self.index_pods(|pod| !pod.has_succeeded() && !pod.has_failed()))
    }

    fn index_pods(&self, is_wanted: fn(&Pod) -> bool) -> PodIndex {
        let mut index = PodIndex::new();
        let present = self.state.pods.histories().filter_map(|(_, history)| history.present());
        for pod in present.filter(|pod| is_wanted(pod)) {
            index.entry(pod.id.namespace.clone()).or_default().push(pod.clone());
        }
        index
    }
}
