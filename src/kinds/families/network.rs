//! Services, what routes to them, and the policies between pods.

use serde_json::Value;

use crate::{
    kinds::{
        generic::{NEVER_AT_FAULT, add_reference, custom, decode_built_in, state, with_body},
        spec::{
            Behaviour, ConditionSeverity,
            KindScope::Namespace,
            KindSpec,
            WatchPolicy::{InScope, OnRequest},
        },
        wire::{RawObject, Text, condition, items},
    },
    model::{
        Condition, Kind, Relation, Resource,
        api::{Backend, Backends, Body, Endpoints, NetworkPolicy, Service},
    },
};

pub const ENDPOINT_SLICE: Kind = Kind::from_static("EndpointSlice.discovery.k8s.io");
pub const INGRESS: Kind = Kind::from_static("Ingress.networking.k8s.io");
pub const ROUTE: Kind = Kind::from_static("Route.route.openshift.io");
pub const NETWORK_POLICY: Kind = Kind::from_static("NetworkPolicy.networking.k8s.io");
pub const ENDPOINTS: Kind = Kind::from_static("Endpoints");
pub const SERVICE_LABEL: &str = "kubernetes.io/service-name";

pub fn kinds() -> Vec<KindSpec> {
    let spec = |kind, plural, watch, behaviour| KindSpec::new(kind, "v1", plural, Namespace, behaviour).watched(watch);
    let endpoints = Behaviour { decode: decode_endpoints, body: count_endpoints, ..NEVER_AT_FAULT };
    vec![
        spec(Kind::SERVICE, "services", InScope, with_body::<Service>()).known_as(&["svc"]),
        spec(ENDPOINT_SLICE, "endpointslices", OnRequest, endpoints),
        spec(ENDPOINTS, "endpoints", OnRequest, endpoints).known_as(&["ep"]),
        spec(INGRESS, "ingresses", InScope, Behaviour { decode: decode_ingress, ..NEVER_AT_FAULT }).known_as(&["ing"]),
        spec(ROUTE, "routes", InScope, custom(decode_route, route_health)),
        spec(NETWORK_POLICY, "networkpolicies", OnRequest, with_body::<NetworkPolicy>()).known_as(&["netpol"]),
    ]
}

/// A reference to a Service by `name`, and perhaps `namespace` and `port`. `None` if it names none.
pub(super) fn backend(service: &Value, default_namespace: &str) -> Option<Backend> {
    let text = |value: &Value| serde_json::from_value::<Text>(value.clone()).ok().filter(|text| !text.is_empty());
    let port = &service["port"];
    Some(Backend {
        name: text(&service["name"])?,
        namespace: text(&service["namespace"]).unwrap_or_else(|| default_namespace.into()),
        port: [port, &port["number"], &port["name"]].into_iter().find_map(text).unwrap_or_default(),
        ..Backend::default()
    })
}

pub(super) fn backends(all: impl IntoIterator<Item = Backend>) -> Body {
    let mut all: Vec<_> = all.into_iter().collect();
    all.dedup();
    Backends { backends: Some(all).into() }.into()
}

fn decode_endpoints(RawObject { metadata, .. }: &RawObject, endpoints: &mut Resource) {
    let service = metadata.labels.get(SERVICE_LABEL).unwrap_or(&metadata.name);
    add_reference(endpoints, Relation::Serves, Kind::SERVICE, &metadata.namespace, service.non_empty());
}

fn count_endpoints(json: &str) -> serde_json::Result<Body> {
    let object: Value = serde_json::from_str(json)?;
    let in_slice = items(&object["endpoints"]).filter(|endpoint| endpoint["conditions"]["ready"] != false);
    let in_subsets = items(&object["subsets"]).flat_map(|subset| items(&subset["addresses"]));
    Ok(Endpoints { ready: in_slice.chain(in_subsets).count() }.into())
}

fn decode_ingress(raw: &RawObject, ingress: &mut Resource) {
    decode_built_in(raw, ingress);
    let paths = items(&raw.spec["rules"]).flat_map(|rule| items(&rule["http"]["paths"])).map(|path| &path["backend"]);
    let services =
        paths.chain([&raw.spec["defaultBackend"]]).filter_map(|to| backend(&to["service"], &raw.metadata.namespace));
    // The AWS load balancer controller takes this port to mean an action, and no Service.
    ingress.body = backends(services.filter(|backend| backend.port != "use-annotation"));
}

fn decode_route(raw: &RawObject, route: &mut Resource) {
    decode_built_in(raw, route);
    let services = [&raw.spec["to"]].into_iter().chain(items(&raw.spec["alternateBackends"]));
    // A number is a port of the pods, and only a name is one of the Service.
    let port = Text::from(
        raw.spec["port"]["targetPort"].as_str().filter(|port| port.parse::<u16>().is_err()).unwrap_or_default(),
    );
    let with_port = |to| Some(Backend { port: port.clone(), ..backend(to, &raw.metadata.namespace)? });
    route.body = backends(services.filter_map(with_port));
    let verdicts = items(&raw.status["ingress"]).flat_map(|router| items(&router["conditions"]));
    route.conditions.extend(verdicts.filter_map(condition));
}

/// One router that admits it is enough.
fn route_health(route: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    let is_admitted = route.conditions.iter().any(|other| state(other) == ("Admitted", "True"));
    if state(condition) == ("Admitted", "False") && !is_admitted { Some(ConditionSeverity::Failure) } else { None }
}
