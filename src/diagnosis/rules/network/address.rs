//! A workload that is set up to call a Service, or a port of one, that does not exist.

use crate::{
    analysis::call::Address,
    diagnosis::{
        context::{ClusterContext, FindingTarget, ObjectContext, configured_addresses},
        finding::{Facts, Finding, RuleId, Severity, Source, Standing},
        rule::{Check, Rule},
    },
    model::{
        Kind, ObjectRef, Resource,
        api::{Controller, Service},
    },
    store::Lookup,
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("address"),
    summary: "An address in a workload's `env` or `args` that names a missing Service, or a port that the Service lacks",
    check: Check::Objects(&Kind::CONTROLLERS, check),
};

struct WrongAddress<'a> {
    workload: &'a Resource,
    setting: &'a str,
    address: Address<'a>,
    target: ObjectRef,
    /// Set if it exists, and only the port is wrong.
    service: Option<&'a Service>,
}

fn check(workload: &ObjectContext<'_>) -> Vec<Finding> {
    let wrong = wrong_addresses(workload.cluster, workload.resource);
    wrong.iter().map(|wrong| describe(workload.cluster, wrong)).collect()
}

fn wrong_addresses<'a>(cluster: &ClusterContext<'a>, workload: &'a Resource) -> Vec<WrongAddress<'a>> {
    let is_running = workload.body::<Controller>().is_some_and(|controller| !controller.wants_no_pods());
    let Some(spec) = workload.template().map(|template| &template.spec).filter(|_| is_running) else {
        return Vec::new();
    };
    let is_alias = |host: &str| spec.host_aliases.iter().any(|alias| alias.hostnames.iter().any(|name| *name == host));
    let wrong = |(setting, address): (&'a str, Address<'a>)| {
        let target = cluster.service_at(address.host, &workload.id.namespace).filter(|_| !is_alias(address.host))?;
        let service = match cluster.look_up(&target) {
            Lookup::Missing if cluster.state.node(address.host).found().is_none() => None,
            Lookup::Found(found) => {
                let port = address.port?;
                Some(
                    found
                        .body::<Service>()
                        .filter(|own| !own.spec.is_only_a_name() && own.spec.port(port).is_none())?,
                )
            }
            Lookup::Missing | Lookup::NotRead => return None,
        };
        Some(WrongAddress { workload, setting, address, target, service })
    };
    spec.all_containers().flat_map(configured_addresses).filter_map(wrong).collect()
}

fn describe(cluster: &ClusterContext<'_>, wrong: &WrongAddress<'_>) -> Finding {
    let WrongAddress { workload, setting, address, target: id, .. } = wrong;
    let target = FindingTarget::of_object(cluster, &workload.id);
    let label = if setting.starts_with('-') || *setting == "argument" {
        (*setting).to_owned()
    } else {
        format!("variable {setting}")
    };
    let port = wrong.service.and(address.port).map(str::to_owned);
    let mut finding = Finding {
        severity: Severity::Warning,
        facts: Facts::WrongAddress { service: id.clone(), port },
        ..target.cause(RULE.id, String::new())
    };
    finding.distinguish_by(&address.to_string());
    finding.quote(Source::Status, None, format!("{}: {setting} names {address}", workload.id));
    finding.remedy = Some(format!("Correct {label} in its spec.template."));
    FindingTarget::of_object(cluster, id).suggest(&mut finding, "oc get services -n {namespace}");
    if let Some(Service { spec }) = wrong.service {
        finding.title = format!("{label} names {address}, and that Service has only port {}", spec.port_list());
        finding.explain("A call to a port that a Service lacks gets no answer.");
        finding.standing = Standing::Always;
        return finding;
    }
    finding.title = format!("{label} names {address}, and there is no such Service");
    finding.explain(&format!("No Service {} exists in {}, so that name does not resolve.", id.name, id.namespace));
    finding.lacks = Some(id.clone());
    // Programs are often given the address of an optional part that is not installed. That alone is no fault.
    if let Some(meant) = similar_service(cluster, wrong) {
        finding.explain(&format!("It may be meant for Service {}.", meant.id.name));
        finding.standing = Standing::Always;
    } else if let Some(server) =
        cluster.workloads_in(&id.namespace).iter().find(|server| server.id.name == id.name && server.id != workload.id)
    {
        finding.explain(&format!("There is a {} of that name.", server.id.kind));
        finding.remedy = Some(format!("Create Service {}, or correct {label}.", id.name));
        finding.standing = Standing::Always;
    }
    finding
}

fn similar_service<'a>(cluster: &ClusterContext<'a>, wrong: &WrongAddress<'_>) -> Option<&'a Resource> {
    cluster.held(&Kind::SERVICE, &wrong.target.namespace).find(|service| {
        let has_port = |own: &Service| wrong.address.port.is_some_and(|port| own.spec.port(port).is_some());
        text::is_near(&service.id.name, &wrong.target.name) && service.body().is_some_and(has_port)
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn calls(address: &str) -> Value {
        json!({"env": [{"name": "API_ADDR", "value": address}]})
    }

    #[test]
    fn a_wrong_port_or_a_misspelled_name_stands_alone() {
        let mut cluster = Cluster::fully_read();
        cluster.pod(&server("orders")).service("orders", &json!({}));
        cluster.workload("web", 1, &calls("orders:80")).expect(&[]);
        cluster.workload("web", 1, &calls("http://orders.ns.svc:81/v1")).shows(expect![[r#"
            StatefulSet/web: variable API_ADDR names orders.ns.svc:81, and that Service has only port 80
        "#]]);
        cluster
            .workload("web", 1, &calls("ordres:80"))
            .shows(expect![[r#"
            StatefulSet/web: variable API_ADDR names ordres:80, and there is no such Service
        "#]])
            .explains("meant for Service orders");
    }

    #[test]
    fn the_address_of_a_part_that_is_not_installed_matters_once_a_call_fails() {
        let mut cluster = Cluster::fully_read();
        cluster
            .workload("web", 1, &calls("example.com:443"))
            .expect(&[])
            .workload("web", 1, &calls("tracing:4317"))
            .expect(&[]);
        cluster.dies("web", "dial tcp: lookup tracing on 10.0.0.10:53: no such host").shows(expect![[r#"
            StatefulSet/web: variable API_ADDR names tracing:4317, and there is no such Service
              StatefulSet/web (certain): crash loop: DNS lookup of tracing fails
        "#]]);
    }
}
