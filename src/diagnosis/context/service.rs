//! Which Service a host means, and whether that Service leads to a pod that can answer.

use super::cluster::ClusterContext;
use crate::{
    analysis::call,
    kinds::network::{ENDPOINT_SLICE, SERVICE_LABEL},
    model::{
        Kind, Lead, ObjectRef, Pod, Relation, Resource,
        api::{ContainerSpec, Controller, Endpoints, PodSpec, Probe, Service, ServicePort, ServiceSpec},
    },
    thresholds::Thresholds,
};

pub enum Serving<'a> {
    /// It has no selector, or its pods were not read.
    Unknown,
    Ready(Vec<&'a Pod>),
    /// It selects these pods, or those that these workloads should have, and none of them can answer.
    Down {
        pods: Vec<&'a Pod>,
        workloads: Vec<&'a Resource>,
    },
    SelectsNothing,
    /// Its pods are ready, and nothing shows that they listen where this port of it leads.
    WrongPort {
        port: &'a ServicePort,
        pod: &'a Pod,
    },
}

impl<'a> Serving<'a> {
    /// Pods outside the scope are read only if `is_suspect`, or if their workload says that it has none ready.
    pub fn of(cluster: &'a ClusterContext<'a>, service: &'a Resource, is_suspect: bool) -> Self {
        let Some(Service { spec }) = service.body() else { return Self::Unknown };
        if spec.selector.is_empty() || !spec.external_name.is_empty() {
            return Self::Unknown;
        }
        let namespace = &service.id.namespace;
        let workloads = cluster.workloads_with(namespace, &spec.selector);
        let lead = Lead::labelled(Kind::POD, namespace, &spec.selector);
        let seems_down = !workloads.is_empty() && workloads.iter().all(|workload| has_none_ready(workload));
        let is_read =
            if is_suspect || seems_down { cluster.follow(lead) } else { cluster.state.coverage.has_read(&lead) };

        let is_selected =
            |pod: &&Pod| pod.template.as_ref().is_some_and(|own| spec.selector.selects(&own.metadata.labels));
        let mut pods: Vec<_> = cluster.pods_in(namespace).filter(is_selected).collect();
        pods.sort_by_key(|pod| &pod.id);
        let can_answer = |pod: &&Pod| {
            (pod.is_well() || spec.publish_not_ready_addresses && &*pod.phase == "Running")
                && !keeps_restarting(cluster, pod)
        };
        let ready: Vec<_> = pods.iter().copied().filter(can_answer).collect();
        if let Some(pod) = ready.first() {
            let is_wrong =
                |port: &&ServicePort| ready.iter().all(|pod| pod.spec().is_some_and(|own| misses(spec, port, own)));
            return match spec.ports.iter().find(is_wrong) {
                Some(port) => Self::WrongPort { port, pod },
                None => Self::Ready(ready),
            };
        }
        let endpoints = ready_endpoints(cluster, service);
        if pods.is_empty() && endpoints > Some(0) || !is_read && !seems_down && endpoints != Some(0) {
            Self::Unknown
        } else if is_read && pods.is_empty() && workloads.is_empty() {
            Self::SelectsNothing
        } else {
            Self::Down { pods, workloads }
        }
    }

    /// How many can answer. The workloads' own counts spare reading their pods. `None` if it cannot be told.
    pub fn replicas(cluster: &'a ClusterContext<'a>, service: &'a Resource) -> Option<usize> {
        let Service { spec } = service.body()?;
        let namespace = &service.id.namespace;
        if spec.selector.is_empty() {
            let slices = Lead::labelled(ENDPOINT_SLICE, namespace, &format!("{SERVICE_LABEL}={}", service.id.name));
            let is_read = cluster.follow(slices);
            // One address may stand for any number of servers, as the API server's own and an external name do.
            let is_indirect =
                !spec.external_name.is_empty() || (&**namespace, &*service.id.name) == ("default", "kubernetes");
            return if is_indirect {
                Some(usize::MAX)
            } else {
                ready_endpoints(cluster, service).or(is_read.then_some(0))
            };
        }
        let workloads = cluster.workloads_with(namespace, &spec.selector);
        let ready: u32 = workloads.iter().filter_map(|workload| workload.body().map(Controller::ready_pods)).sum();
        if ready > 0 {
            return Some(ready as usize);
        }
        match Self::of(cluster, service, true) {
            Self::Unknown => ready_endpoints(cluster, service),
            Self::Ready(pods) => Some(pods.len()),
            Self::Down { .. } | Self::SelectsNothing | Self::WrongPort { .. } => Some(0),
        }
    }

    pub fn is_broken(&self) -> bool {
        !matches!(self, Self::Unknown | Self::Ready(_))
    }
}

fn has_none_ready(workload: &Resource) -> bool {
    workload.body::<Controller>().is_some_and(|controller| {
        let status = &controller.status;
        status.ready_replicas == 0
            && status.desired_number_scheduled.is_none_or(|desired| status.number_unavailable >= desired)
    })
}

/// With no readiness probe, a pod in a crash loop counts as ready for a moment after each start.
fn keeps_restarting(cluster: &ClusterContext<'_>, pod: &Pod) -> bool {
    let Thresholds { loop_exits, loop_cleared_after, .. } = *cluster.thresholds;
    let is_recent = pod.columns.last_restart.is_some_and(|last| cluster.now - last < loop_cleared_after);
    is_recent
        && pod.containers.iter().any(|container| container.restarts >= loop_exits && !cluster.is_well_again(container))
}

fn ready_endpoints(cluster: &ClusterContext<'_>, service: &Resource) -> Option<usize> {
    let lists = cluster.state.references.sources(Relation::Serves, &service.id);
    lists.filter_map(|id| Some(cluster.state.resources.get(id)?.body::<Endpoints>()?.ready)).max()
}

/// A container need not declare its ports, so a number that it does not declare is only a hint.
fn misses(service: &ServiceSpec, port: &ServicePort, pod: &PodSpec) -> bool {
    let target = port.target();
    if let Some(declared) = pod.ports().find(|declared| declared.is(target)) {
        let is_declared = |port: &ServicePort| {
            pod.ports().any(|own| {
                own.container_port == declared.container_port && own.protocol.or("TCP") == port.protocol.or("TCP")
            })
        };
        return !service.ports.iter().any(|sibling| sibling.target() == target && is_declared(sibling));
    }
    if service.is_only_a_name() {
        return false;
    }
    let is_probed = pod
        .all_containers()
        .flat_map(ContainerSpec::probes)
        .filter_map(Probe::target)
        .any(|probed| probed.port == target);
    let is_mentioned = is_probed || pod.mentions(target);
    target.parse::<u16>().is_err() || pod.ports().next().is_some() && !is_mentioned
}

impl ClusterContext<'_> {
    /// The Service that a pod in `namespace` reaches by this host, or would reach if it existed.
    pub fn service_at(&self, host: &str, namespace: &str) -> Option<ObjectRef> {
        if call::is_ip(host) {
            let has_it = |service: &Resource| service.body::<Service>().is_some_and(|own| own.spec.cluster_ip == host);
            return self
                .state
                .resources
                .all(&Kind::SERVICE)
                .find(|service| has_it(service))
                .map(|service| service.id.by_name());
        }
        let service = |namespace, name| Some(self.id(Kind::SERVICE, namespace, name));
        match host.split('.').collect::<Vec<_>>()[..] {
            ["localhost"] => None,
            [name] if !namespace.is_empty() => service(namespace, name),
            // The longer form is one pod of a headless Service.
            [name, namespace, "svc", ..] | [_, name, namespace, "svc", ..] => service(namespace, name),
            [name, namespace] if self.held(&Kind::SERVICE, namespace).next().is_some() => service(namespace, name),
            [_, name] => service(namespace, name).filter(|id| self.state.resources.get(id).is_some()),
            _ => None,
        }
    }
}
