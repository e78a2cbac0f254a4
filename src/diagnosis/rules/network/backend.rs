//! An object that sends requests to a Service that is missing or down: a webhook, an aggregated API or a route.

use crate::{
    diagnosis::{
        context::{FindingTarget, ObjectContext, Serving, condition_severity, quote_condition, title_excerpt},
        finding::{Dependency, Finding, RuleId, Severity, Standing},
        rule::{Check, Rule},
    },
    kinds::{
        admission::{API_SERVICE, CRD, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS},
        network::{INGRESS, ROUTE},
    },
    model::{
        Kind, ObjectRef,
        api::{Backend, Backends, Service},
    },
    store::Lookup,
};

pub static RULE: Rule = Rule {
    id: RuleId("backend"),
    summary: "A webhook that fails closed, a CRD's conversion, an APIService, an Ingress or a Route whose Service is missing or down",
    check: Check::Objects(&[VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS, CRD, API_SERVICE, INGRESS, ROUTE], check),
};

pub enum Trouble {
    NoService,
    /// With the ports that it has.
    NoPort(String),
    Down,
}

fn check(object: &ObjectContext<'_>) -> Vec<Finding> {
    if object.resource.id.kind == API_SERVICE {
        return api_service(object).into_iter().collect();
    }
    let mut findings = Vec::<Finding>::new();
    for backend in backends(object).filter(|backend| !backend.is_optional) {
        let finding = trouble(object, backend).map(|trouble| describe(&object.target, backend, &trouble));
        findings.extend(finding.filter(|new| findings.iter().all(|known| known.variant_id != new.variant_id)));
    }
    findings
}

fn backends<'a>(object: &ObjectContext<'a>) -> impl Iterator<Item = &'a Backend> {
    let all = object.resource.body::<Backends>().into_iter().flat_map(|body| body.backends.iter());
    all.filter(|backend| !backend.name.is_empty())
}

fn service_of(target: &FindingTarget<'_>, backend: &Backend) -> ObjectRef {
    target.cluster.id(Kind::SERVICE, &backend.namespace, &backend.name)
}

fn trouble(object: &ObjectContext<'_>, backend: &Backend) -> Option<Trouble> {
    let ObjectContext { cluster, is_suspect, .. } = *object;
    let id = service_of(&object.target, backend);
    let service = match if is_suspect { cluster.fetch(&id) } else { cluster.look_up(&id) } {
        Lookup::Found(service) => service,
        Lookup::Missing => return Some(Trouble::NoService),
        Lookup::NotRead => return None,
    };
    let Service { spec } = service.body()?;
    if !backend.port.is_empty() && spec.external_name.is_empty() && spec.port(&backend.port).is_none() {
        return Some(Trouble::NoPort(spec.port_list()));
    }
    match Serving::of(cluster, service, is_suspect) {
        Serving::WrongPort { port, .. } if !is_suspect || port.port != backend.port => None,
        serving if serving.is_broken() => Some(Trouble::Down),
        _ => None,
    }
}

pub fn describe(target: &FindingTarget<'_>, backend: &Backend, trouble: &Trouble) -> Finding {
    let (subject, effect) = wording(target.object, backend);
    let service = service_of(target, backend);
    let path = if service.namespace == target.object.namespace {
        service.name.to_string()
    } else {
        format!("{}/{}", service.namespace, service.name)
    };
    let mut finding = target.finding(RULE.id, Severity::Warning, subject.clone());
    finding.distinguish_by(&format!("{} {path}", target.object.kind));
    finding.explain(effect);
    target.suggest_yaml(&mut finding);
    FindingTarget::of_object(target.cluster, &service).suggest(&mut finding, "oc get services -n {namespace}");
    match trouble {
        Trouble::NoService => {
            finding.title = format!("{subject}: its Service {path} does not exist");
            finding.remedy = Some(format!(
                "Restore that Service and its pods. If they were removed on purpose, correct or delete this {}.",
                target.object.kind
            ));
            finding.lacks = Some(service);
        }
        Trouble::NoPort(ports) => {
            finding.title = format!("{subject}: it names port {}, and Service {path} has {ports}", backend.port);
            finding.remedy =
                Some(format!("Correct the port in this {}, or add it to the Service.", target.object.kind));
        }
        Trouble::Down => {
            finding.severity = Severity::Info;
            finding.standing = Standing::IfLinked;
            finding.needs.push(Dependency::certain(&service, format!("it sends its requests to Service {path}")));
        }
    }
    finding
}

/// The start of the title, and the explanation.
fn wording(object: &ObjectRef, backend: &Backend) -> (String, &'static str) {
    if object.kind == API_SERVICE {
        let effect = "An aggregated API that does not answer fails discovery for every client, and holds up deleting namespaces.";
        ("APIService is unavailable".to_owned(), effect)
    } else if object.kind == CRD {
        (
            "conversion webhook fails".to_owned(),
            "The API server can read or write this kind only in the version in which it is stored.",
        )
    } else if backend.webhook.is_empty() {
        (format!("{} leads nowhere", object.kind), "The requests that it routes to that Service get an error.")
    } else {
        let effect = "Its failure policy is Fail, so the API server refuses every request that the webhook covers.";
        (format!("webhook {} fails closed", backend.webhook), effect)
    }
}

/// The API server probes these itself, so its verdict decides.
fn api_service(api: &ObjectContext<'_>) -> Option<Finding> {
    let failing = api.cluster.state.resources.failing(&api.resource.id)?;
    let backend = backends(api).next()?;
    let trouble = match trouble(api, backend) {
        _ if failing.condition.reason == "ServiceNotFound" => Trouble::NoService,
        trouble => trouble.unwrap_or(Trouble::Down),
    };
    let mut finding = describe(&api.target, backend, &trouble);
    if matches!(trouble, Trouble::Down) {
        finding.title = format!("{}: {}", finding.title, title_excerpt(&failing.condition.message));
        finding.severity = condition_severity(api.cluster, failing);
        finding.standing = if finding.severity.is_loud() { Standing::Always } else { Standing::IfLinked };
    }
    finding.seen(failing.since());
    quote_condition(&mut finding, api.resource, &failing.condition);
    Some(finding)
}
