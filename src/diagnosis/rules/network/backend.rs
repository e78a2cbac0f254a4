//! An object that sends requests to a Service that is missing or down: a webhook, an aggregated API or a route.

use crate::{
    diagnosis::{
        context::{FindingTarget, ObjectContext, Serving, condition_severity, quote_condition},
        finding::{Dependency, Finding, RuleId, Severity, Standing},
        rule::{Check, Rule},
        title,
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
    // Nothing depends on webhooks that all fail open, so they are suspect only when the user asks.
    let is_asked = object.is_suspect && backends(object).all(|backend| backend.is_optional);
    for backend in backends(object).filter(|backend| is_asked || !backend.is_optional) {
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
    } else if backend.is_optional {
        let effect = "Its failure policy is Ignore, so requests go on without it.";
        (format!("webhook {} is being skipped", backend.webhook), effect)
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
        finding.title = format!("{}: {}", finding.title, title::excerpt(&failing.condition.message));
        finding.severity = condition_severity(api.cluster, failing);
        finding.standing = if finding.severity.is_loud() { Standing::Always } else { Standing::IfLinked };
    }
    finding.seen(failing.since());
    quote_condition(&mut finding, api.resource, &failing.condition);
    Some(finding)
}

#[cfg(test)]
mod tests {
    use super::{INGRESS, ROUTE, VALIDATING_WEBHOOKS};
    use crate::testing::*;

    fn webhook(cluster: &mut Cluster, policy: &str, port: u16) {
        let client = json!({"service": {"namespace": "ns", "name": "guard", "port": port}});
        let body = json!({"webhooks": [{"name": "pods.example.io", "failurePolicy": policy, "clientConfig": client}]});
        cluster.resource(&VALIDATING_WEBHOOKS, "guard", &body);
    }

    #[test]
    fn a_webhook_without_its_service_is_a_fault_only_if_it_fails_closed() {
        let mut cluster = Cluster::fully_read();
        webhook(&mut cluster, "Ignore", 80);
        cluster.expect(&[]);
        webhook(&mut cluster, "Fail", 80);
        cluster.shows(expect![[r#"
            ValidatingWebhookConfiguration/guard: webhook pods.example.io fails closed: its Service ns/guard does not exist
        "#]]).pod(&server("guard")).service("guard", &json!({})).expect(&[]);
        webhook(&mut cluster, "Fail", 443);
        cluster.shows(expect![[r#"
            ValidatingWebhookConfiguration/guard: webhook pods.example.io fails closed: it names port 443, and Service ns/guard has 80
        "#]]);
    }

    #[test]
    fn refused_pods_lead_to_the_webhooks_server_and_another_crash_stays_apart() {
        let mut cluster = Cluster::fully_read();
        webhook(&mut cluster, "Fail", 80);
        cluster.service("guard", &json!({})).pod(&looping("guard")).last_words("guard-0", 895, PANIC);
        cluster
            .refused("web", "failed calling webhook \"pods.example.io\": no endpoints available for service \"guard\"");
        cluster.dies("ledger", "ledger 41 is out of balance").shows(expect![[r#"
            StatefulSet/guard: crash loop: boom in explode
              Service/guard (certain): Service has no ready endpoints
                ValidatingWebhookConfiguration/guard (certain): webhook pods.example.io fails closed
                  StatefulSet/web (certain): cannot create pods: no endpoints available for service "guard"
            StatefulSet/ledger: crash loop: exit 1: ledger 41 is out of balance
        "#]]);
    }

    #[test]
    fn a_webhook_whose_pods_are_ready_is_blamed_by_its_callers_error() {
        let mut cluster = Cluster::fully_read();
        webhook(&mut cluster, "Fail", 80);
        cluster.service("guard", &json!({})).pod(&server("guard"));
        cluster.refused("web", "failed calling webhook \"pods.example.io\": Post \"https://guard.ns.svc:80/\": x509: certificate has expired or is not yet valid").shows(expect![[r#"
            ValidatingWebhookConfiguration/guard: webhook pods.example.io cannot be called: x509: certificate has expired or is not yet valid
              StatefulSet/web (certain): cannot create pods: x509: certificate has expired or is not yet valid
        "#]]);
    }

    #[test]
    fn an_ingress_or_a_route_to_a_missing_service() {
        let path = json!({"backend": {"service": {"name": "api", "port": {"number": 80}}}});
        let mut cluster = Cluster::fully_read();
        cluster.resource(&INGRESS, "ns/front", &json!({"spec": {"rules": [{"http": {"paths": [path]}}]}}));
        cluster.resource(&ROUTE, "ns/front", &json!({"spec": {"to": {"kind": "Service", "name": "api"}}})).shows(
            expect![[r#"
                Route/front: Route leads nowhere: its Service api does not exist
                Ingress/front: Ingress leads nowhere: its Service api does not exist
            "#]],
        );
        cluster.pod(&server("api")).service("api", &json!({})).expect(&[]);
    }
}
