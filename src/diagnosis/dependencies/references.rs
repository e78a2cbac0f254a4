//! What a failing custom resource refers to, and what it owns.

use crate::{
    diagnosis::{
        context::{Clue, ClusterContext, SymptomContext},
        finding::{Dependency, Facts},
    },
    kinds::{self, acm, olm, openshift},
    model::{Kind, ObjectRef, Relation, Resource, api::Controller},
    store::Lookup,
    text,
};

pub fn find(symptom: &SymptomContext<'_>) -> Vec<Clue> {
    let SymptomContext { cluster, finding, .. } = *symptom;
    let (Facts::Condition { .. } | Facts::OverdueStep) = finding.facts else { return Vec::new() };
    let Some(resource) = cluster.state.resources.get(finding.object()) else { return Vec::new() };
    if resource.id.kind == openshift::CLUSTER_OPERATOR {
        return operands(cluster, resource).into_iter().chain(router(symptom, resource)).collect();
    }
    if resource.id.kind == olm::CSV {
        return plans(cluster, resource);
    }
    let unready = acm::unready_components(resource);
    let mut clues: Vec<_> = unready.map(|id| Dependency::likely(&id, format!("it waits for {id}")).into()).collect();
    for target in resource.targets(Relation::Uses).map(|target| cluster.resolve(target)) {
        clues.extend(used(symptom, resource, &target));
    }
    // The steps of an upgrade say what the kinds in the table wait for.
    if kinds::find(&resource.id.kind).is_none() {
        clues.extend(
            owned(cluster, resource).iter().map(|child| Dependency::likely(child, format!("it owns {child}")).into()),
        );
    }
    clues
}

fn used(symptom: &SymptomContext<'_>, resource: &Resource, target: &ObjectRef) -> Vec<Clue> {
    let cluster = symptom.cluster;
    if target.kind == Kind::SECRET {
        let writers = cluster.state.references.sources(Relation::Writes, target);
        return writers
            .map(|writer| Dependency::likely(writer, format!("it refers to {target}, which that object writes")).into())
            .collect();
    }
    // A reference back to its owner says whose it is, and not what it needs.
    let is_owner =
        resource.targets(Relation::OwnedBy).any(|owner| owner.kind == target.kind && owner.name == target.name);
    let is_readable = kinds::find(&target.kind).is_some() || kinds::is_custom(&target.kind);
    if is_owner || !is_readable || target.is_pod() {
        return Vec::new();
    }
    let via = format!("it refers to {target}");
    match cluster.look_up(target) {
        Lookup::Missing if target.kind != Kind::NODE => {
            vec![Clue::Note(format!("It refers to {target}, which does not exist.")), Clue::Lacks(target.clone())]
        }
        _ if target.name != resource.id.name && text::has_name(symptom.text, &target.name) => {
            vec![Dependency::certain(target, via).into()]
        }
        _ => vec![Dependency::likely(target, via).into()],
    }
}

/// Those that say that they are not well.
fn owned(cluster: &ClusterContext<'_>, owner: &Resource) -> Vec<ObjectRef> {
    let ObjectRef { kind, name, namespace, .. } = &owner.id;
    let is_its = |child: &Resource| {
        let is_there = namespace.is_empty() || child.id.namespace == *namespace;
        is_there && child.targets(Relation::OwnedBy).any(|owner| owner.kind == *kind && owner.name == *name)
    };
    let failing = cluster.state.resources.all_failing().map(|failing| &*failing.resource);
    let claims = cluster.held(&kinds::storage::CLAIM, namespace).filter(|claim| claim.phase() != "Bound");
    let children = failing.chain(cluster.workloads().filter(|workload| is_short(workload))).chain(claims);
    let mut unwell: Vec<_> = children.filter(|child| is_its(child)).map(|child| child.id.by_name()).collect();
    if cluster.state.pods_of(&owner.id).next().is_some() {
        unwell.push(owner.id.by_name());
    }
    unwell
}

/// A plan that fails halfway leaves its CSV waiting for the rest.
fn plans(cluster: &ClusterContext<'_>, csv: &Resource) -> Vec<Clue> {
    let subscriptions = cluster.held(&olm::SUBSCRIPTION, &csv.id.namespace);
    let own = subscriptions
        .filter(|subscription| subscription.desired.as_ref() == Some(&csv.id.name) && csv.phase() == "Pending");
    let plans = own.flat_map(|subscription| subscription.targets(Relation::InstallsWith));
    plans.map(|plan| Dependency::likely(plan, "that plan creates what it requires").into()).collect()
}

fn operands(cluster: &ClusterContext<'_>, operator: &Resource) -> Vec<Clue> {
    let workloads = operator.targets(Relation::RunsIn).flat_map(|namespace| cluster.workloads_in(&namespace.name));
    let dependency = |workload: &Resource| {
        Dependency::likely(&workload.id, format!("its related objects include {}", workload.id.namespace))
    };
    workloads.filter(|workload| is_short(workload)).map(|workload| dependency(workload).into()).collect()
}

/// The console and the login check their own routes, so they fail when the router does.
fn router(symptom: &SymptomContext<'_>, operator: &Resource) -> Option<Clue> {
    let ingress = symptom.cluster.id(openshift::CLUSTER_OPERATOR, "", "ingress");
    let blames_route = operator.conditions.iter().any(|condition| condition.reason.contains("Route"));
    (blames_route && operator.id.name != ingress.name)
        .then(|| Dependency::likely(&ingress, "it cannot reach its own route").into())
}

fn is_short(workload: &Resource) -> bool {
    workload.body().is_some_and(Controller::is_short)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_custom_resource_leads_to_what_it_refers_to_only_if_that_is_at_fault() {
        let (store, user) = (Kind::new("example.io", "Store"), Kind::new("example.io", "Sync"));
        let refers = |name: &str| {
            with(
                conditions(&["Ready=False SyncFailed: cannot read"]),
                &json!({"spec": {"storeRef": {"kind": "Store", "name": name}}}),
            )
        };
        let mut cluster = Cluster::fully_read();
        cluster.resource(&store, "ns/good", &conditions(&["Ready=True"])).resource(
            &store,
            "ns/bad",
            &conditions(&["Ready=False LoginFailed: sealed"]),
        );
        cluster.resource(&user, "ns/one", &refers("good")).shows(expect![[r#"
            Store/bad: Store has Ready=False: sealed
            Sync/one: Sync has Ready=False: cannot read
        "#]]);
        cluster.resource(&user, "ns/one", &refers("bad")).shows(expect![[r#"
            Store/bad: Store has Ready=False: sealed
              Sync/one (likely): Sync has Ready=False: cannot read
        "#]]);
    }

    #[test]
    fn operators_that_cannot_reach_their_routes_fold_under_the_ingress_operator() {
        let mut cluster = Cluster::fully_read();
        for (name, reason) in [("console", "RouteHealth_FailedGet"), ("dns", "NoPods"), ("ingress", "Canary")] {
            let degraded = conditions(&[&format!("Degraded=True {reason}: it fails")]);
            cluster.resource(&crate::kinds::openshift::CLUSTER_OPERATOR, name, &degraded);
        }
        cluster.shows(expect![[r#"
            ClusterOperator/ingress: ClusterOperator has Degraded=True: it fails
              ClusterOperator/console (likely): ClusterOperator has Degraded=True: it fails
            ClusterOperator/dns: ClusterOperator has Degraded=True: it fails
        "#]]);
    }
}
