//! What can refuse a request to the API server, and what extends it.

use serde::Deserialize;
use serde_json::Value;

use super::network::{backend, backends};
use crate::{
    kinds::{
        generic::{NEVER_AT_FAULT, custom, state, with_body},
        spec::{
            Behaviour,
            ConditionSeverity::{self, Failure, Transient},
            KindScope::{Cluster, Namespace},
            KindSpec,
            WatchPolicy::{InScope, OnRequest},
        },
        wire::{RawObject, items},
    },
    model::{
        Condition, Kind, Resource,
        api::{Admission, Backend, Body, Quota, SigningRequest},
    },
};

pub const VALIDATING_WEBHOOKS: Kind = Kind::from_static("ValidatingWebhookConfiguration.admissionregistration.k8s.io");
pub const MUTATING_WEBHOOKS: Kind = Kind::from_static("MutatingWebhookConfiguration.admissionregistration.k8s.io");
pub const ADMISSION_POLICY: Kind = Kind::from_static("ValidatingAdmissionPolicy.admissionregistration.k8s.io");
pub const API_SERVICE: Kind = Kind::from_static("APIService.apiregistration.k8s.io");
pub const CRD: Kind = Kind::from_static("CustomResourceDefinition.apiextensions.k8s.io");
pub const SIGNING_REQUEST: Kind = Kind::from_static("CertificateSigningRequest.certificates.k8s.io");
pub const QUOTA: Kind = Kind::from_static("ResourceQuota");
pub const LIMIT_RANGE: Kind = Kind::from_static("LimitRange");

pub fn kinds() -> Vec<KindSpec> {
    let spec =
        |kind, plural, scope, watch, behaviour| KindSpec::new(kind, "v1", plural, scope, behaviour).watched(watch);
    let webhooks = Behaviour { body: read_webhooks, ..NEVER_AT_FAULT };
    vec![
        spec(VALIDATING_WEBHOOKS, "validatingwebhookconfigurations", Cluster, InScope, webhooks),
        spec(MUTATING_WEBHOOKS, "mutatingwebhookconfigurations", Cluster, InScope, webhooks),
        spec(ADMISSION_POLICY, "validatingadmissionpolicies", Cluster, OnRequest, NEVER_AT_FAULT),
        spec(API_SERVICE, "apiservices", Cluster, InScope, custom(decode_api_service, api_service_health)),
        spec(CRD, "customresourcedefinitions", Cluster, OnRequest, custom(decode_definition, definition_health))
            .abbreviated("CRD")
            .known_as(&["crd", "crds"]),
        spec(SIGNING_REQUEST, "certificatesigningrequests", Cluster, OnRequest, with_body::<SigningRequest>())
            .abbreviated("CSR")
            .known_as(&["csr"]),
        spec(QUOTA, "resourcequotas", Namespace, OnRequest, with_body::<Quota>()).known_as(&["quota"]),
        spec(LIMIT_RANGE, "limitranges", Namespace, OnRequest, NEVER_AT_FAULT).known_as(&["limits"]),
    ]
}

/// A webhook that is reached by its URL is kept too, with no Service, so that its name can be looked up.
fn read_webhooks(json: &str) -> serde_json::Result<Body> {
    let configuration: Value = serde_json::from_str(json)?;
    Ok(backends(items(&configuration["webhooks"]).map(|webhook| Backend {
        webhook: webhook["name"].as_str().unwrap_or_default().into(),
        is_optional: webhook["failurePolicy"] == "Ignore",
        admits: Admission::deserialize(webhook).ok().map(Box::new),
        ..https_backend(&webhook["clientConfig"]["service"]).unwrap_or_default()
    })))
}

fn https_backend(service: &Value) -> Option<Backend> {
    let backend = backend(service, "")?;
    Some(Backend { port: backend.port.or("443").into(), ..backend })
}

fn decode_api_service(RawObject { spec, .. }: &RawObject, api: &mut Resource) {
    api.body = backends(https_backend(&spec["service"]));
}

fn api_service_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        ("Available", "False") if condition.reason == "ServiceNotFound" => Some(Failure),
        ("Available", "False") => Some(Transient),
        _ => None,
    }
}

fn decode_definition(RawObject { spec, .. }: &RawObject, definition: &mut Resource) {
    definition.body = backends(https_backend(&spec["conversion"]["webhook"]["clientConfig"]["service"]));
}

fn definition_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        ("NamesAccepted", "False") => Some(Failure),
        ("Established", "False") => Some(Transient),
        _ => None,
    }
}
