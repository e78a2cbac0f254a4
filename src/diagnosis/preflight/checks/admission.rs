//! Webhooks and aggregated APIs, which the API server needs while their pods are being moved.

use crate::{
    diagnosis::{
        context::{ClusterContext, Serving},
        finding::RuleId,
        preflight::inspection::{Check, Inspection},
    },
    kinds::{
        admission::{API_SERVICE, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS},
        openshift,
    },
    model::{
        Gap, GapSubject, Kind, Lead, ObjectRef, Relation, Resource,
        api::{Backend, Backends},
    },
    store::Lookup,
};

pub static WEBHOOKS: Check = Check {
    id: RuleId("preflight-webhook"),
    name: "webhooks",
    summary: "A webhook that fails closed and has no endpoints, or only one. OpenShift's own may have one",
    passed: "no drain can cut one off",
    skipped: "",
    run: webhooks,
};

pub static API_SERVICES: Check = Check {
    id: RuleId("preflight-api-service"),
    name: "aggregated APIs",
    summary: "An APIService that is not available",
    passed: "all are available",
    skipped: "",
    run: api_services,
};

fn webhooks(inspection: &mut Inspection<'_>) {
    for configuration in
        [VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS].iter().flat_map(|kind| inspection.all(kind)).collect::<Vec<_>>()
    {
        let backends = configuration.body::<Backends>().into_iter().flat_map(|body| body.backends.iter());
        let mut backends: Vec<_> =
            backends.filter(|backend| !backend.is_optional && !backend.name.is_empty()).collect();
        backends.sort_by_key(|backend| (&backend.namespace, &backend.name));
        backends.dedup_by_key(|backend| (&backend.namespace, &backend.name));
        for backend in backends {
            webhook(inspection, configuration, backend);
        }
    }
}

fn webhook(inspection: &mut Inspection<'_>, configuration: &Resource, backend: &Backend) {
    let cluster = inspection.cluster;
    let id = cluster.id(Kind::SERVICE, &backend.namespace, &backend.name);
    let replicas = match cluster.fetch(&id) {
        Lookup::Found(service) => Serving::replicas(cluster, service),
        Lookup::Missing => Some(0),
        Lookup::NotRead => None,
    };
    let (lack, when, remedy) = match replicas {
        None => {
            let reason = cluster.why_unread(&Lead::object(&id));
            return inspection.lacks_part(Gap::new(GapSubject::Object(id), reason));
        }
        Some(0) => (
            "no endpoints",
            "now",
            "Restore its Service and pods, or delete the configuration if they are gone for good.",
        ),
        Some(1) if !cluster.is_never_drained() && !is_of_platform(cluster, &id) => (
            "one replica",
            "while that pod is being moved, which may keep it from starting again",
            "Run two replicas on different nodes, or set its failurePolicy to Ignore for the upgrade.",
        ),
        Some(_) => return,
    };
    let why = format!(
        "The {} {} sends requests to {id}. The API server refuses all that it covers {when}.",
        configuration.id.kind, configuration.id.name
    );
    // All the webhooks of one Service have one fix.
    let shared_id = inspection.id_for(&id.to_string());
    let finding = inspection.hazard(&configuration.id, "", &why, remedy);
    finding.title = format!("webhook {} fails closed and has {lack}", backend.webhook);
    finding.id = shared_id;
}

/// OpenShift sets the replicas of these itself, and is tested with them.
fn is_of_platform(cluster: &ClusterContext<'_>, service: &ObjectRef) -> bool {
    let namespace = cluster.id(Kind::NAMESPACE, "", &service.namespace);
    let mut users = cluster.state.references.sources(Relation::RunsIn, &namespace);
    // OLM installs other operators in this one.
    &*service.namespace != "openshift-operators" && users.any(|user| user.kind == openshift::CLUSTER_OPERATOR)
}

fn api_services(inspection: &mut Inspection<'_>) {
    for api in inspection.all(&API_SERVICE) {
        if let Some(failing) = inspection.cluster.state.resources.failing(&api.id) {
            let why = "Discovery fails for every client, which stalls operators and the deletion of namespaces.";
            let remedy = "Restore the Service behind it, or delete the APIService if that is gone for good.";
            inspection.reported(api, &failing.condition, "is unavailable", why, remedy);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        kinds::admission::{API_SERVICE, VALIDATING_WEBHOOKS},
        testing::*,
    };

    fn with_webhook(mut cluster: Cluster, policy: &str) -> Cluster {
        let service = json!({"service": {"namespace": "ns", "name": "guard", "port": 80}});
        let webhooks =
            json!({"webhooks": [{"name": "pods.example.com", "failurePolicy": policy, "clientConfig": service}]});
        cluster.resource(&VALIDATING_WEBHOOKS, "guard", &webhooks);
        cluster
    }

    #[test]
    fn a_webhook_that_fails_closed_needs_two_replicas_unless_it_is_the_platforms() {
        with_webhook(Cluster::fully_read(), "Ignore").preflight("webhook", &["passed"]);
        with_webhook(Cluster::new(), "Fail").preflight("webhook", &["not checked"]);
        let mut cluster = with_webhook(Cluster::fully_read(), "Fail");
        let none = ["webhook pods.example.com fails closed and has no endpoints"];
        cluster.preflight("webhook", &none).service("guard", &json!({})).preflight("webhook", &none);
        cluster
            .pod(&server("guard"))
            .preflight("webhook", &["webhook pods.example.com fails closed and has one replica"]);
        let related = json!({"status": {"relatedObjects": [{"resource": "namespaces", "name": "ns"}]}});
        cluster.cluster_operator("dns", "4.17.5", &related).preflight("webhook", &["passed"]);

        let second = with(server("guard"), &json!({"metadata": {"name": "guard-1", "uid": "guard-1"}}));
        let mut cluster = with_webhook(Cluster::fully_read(), "Fail");
        cluster.service("guard", &json!({})).pod(&server("guard")).pod(&second).preflight("webhook", &["passed"]);
    }

    #[test]
    fn a_hazard_names_its_cause() {
        let mut cluster = with_webhook(Cluster::fully_read(), "Fail");
        cluster.service("guard", &json!({})).dies("guard", "the ledger is out of balance");
        cluster.preflight("webhook", &["webhook pods.example.com fails closed and has no endpoints"]);
        let hazard = &cluster.0.diagnosis().preflight.as_ref().unwrap().hazards[0];
        assert!(
            hazard.explanation.contains("The cause seems to be in statefulset ns/guard: crash loop"),
            "{}",
            hazard.explanation
        );
    }

    #[test]
    fn an_aggregated_api_gets_no_grace() {
        let down = conditions_since(900, &["Available=False MissingEndpoints: it has no addresses"]);
        let mut cluster = Cluster::fully_read();
        cluster.resource(&API_SERVICE, "v1.example.com", &down);
        cluster.preflight("api-service", &["APIService v1.example.com is unavailable: it has no addresses"]);
    }
}
