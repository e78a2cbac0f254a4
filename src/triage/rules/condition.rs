//! A custom resource that says it is in trouble. In a fleet, all that say the same are one finding.

use std::collections::BTreeMap;

use super::{Site, World, signature, world};
use crate::{
    model::{Kind, Resource, Topic, Weight},
    text::{counted, grouped},
    triage::{
        Finding, Severity, Source, Subject,
        finding::make_id,
        resources::{self, Complaint},
    },
};

/// An outage of this share of a fleet is an emergency. A large one always has a few clusters away.
const CRITICAL_SHARE: usize = 10;
const CLUSTERS_QUOTED: usize = 3;

pub(super) fn check(world: &World<'_>, known: &mut Vec<Finding>) {
    let mut groups = BTreeMap::<_, (Vec<&Complaint>, Vec<&Complaint>)>::new();
    for complaint in world.resources.complaints().filter(|complaint| world.concerns(&complaint.resource.id)) {
        if complaint.resource.kind.topic() != Topic::Fleet {
            known.extend((!is_echo(world, complaint)).then(|| describe(world, complaint)));
            continue;
        }
        // The hub copies a silent cluster's state to everything that it runs.
        let outage = outage_of(world, &complaint.resource);
        let Complaint { resource, cause, .. } = outage.unwrap_or(complaint);
        let add_on = Some(&resource.id.name).filter(|_| resource.kind == Kind::ManagedClusterAddOn);
        let (sufferers, dependents) = groups.entry((resource.kind, add_on, cause)).or_default();
        if outage.is_some() { dependents } else { sufferers }.push(complaint);
    }
    for (sufferers, dependents) in groups.values().filter(|(sufferers, _)| !sufferers.is_empty()) {
        let finding = describe_group(world, sufferers, dependents);
        // An agent's log that shows the same fault is the better witness.
        let shares_cause = |other: &&mut Finding| {
            other.common_id.is_some() && other.common_id == finding.common_id && other.severity > Severity::Info
        };
        match known.iter_mut().find(shares_cause) {
            Some(witness) => {
                witness.explain(&format!("The hub reports it too, for {}.", extent(world, sufferers)));
                witness.absorb(finding);
            }
            None => known.push(Finding { common_id: None, ..finding }),
        }
    }
}

fn outage_of<'w>(world: &World<'w>, resource: &Resource) -> Option<&'w Complaint> {
    let depends_on_agent =
        matches!(resource.kind, Kind::ManagedClusterAddOn | Kind::ManagedClusterView | Kind::ManifestWork);
    let cluster = depends_on_agent.then(|| resource.id.neighbour("ManagedCluster", "", &resource.id.namespace))?;
    world
        .resources
        .complaint(&cluster)
        .filter(|complaint| complaint.resource.availability() == Some(&complaint.condition))
}

/// It only repeats what another object says, or it is about a plan that has been superseded.
fn is_echo(world: &World<'_>, Complaint { resource, condition, .. }: &Complaint) -> bool {
    match resource.kind {
        Kind::InstallPlan => {
            let mut subscriptions = world.resources.on(world.cluster, Kind::Subscription);
            !subscriptions.any(|subscription| subscription.names.contains(&resource.id.by_name()))
        }
        Kind::Subscription if condition.kind == "InstallPlanFailed" || condition.kind == Resource::PHASE => {
            let csv = resource
                .desired
                .iter()
                .map(|name| resource.id.neighbour("ClusterServiceVersion", &resource.id.namespace, name));
            resource.named("InstallPlan").cloned().chain(csv).any(|next| world.resources.complaint(&next).is_some())
        }
        _ => false,
    }
}

fn severity(world: &World<'_>, complaint: &Complaint) -> Severity {
    let age = world.age(complaint.since());
    Severity::warning_if(match complaint.weight {
        _ if world.is_beside_the_point(&complaint.resource.id) => false,
        Weight::Advisory => false,
        Weight::Passing => age > world.thresholds.stuck_pending,
        // With manual approval, an update may be left waiting on purpose.
        Weight::Failure => complaint.condition.status != "RequiresApproval" || age <= world.thresholds.crash_window,
    })
}

fn describe(world: &World<'_>, complaint: &Complaint) -> Finding {
    let Complaint { resource, condition, hit, .. } = complaint;
    let site = world.site_of(resource);
    let mut finding = if let Some(hit) = hit {
        signature::describe(&site, hit, false)
    } else {
        let state = if condition.kind == Resource::PHASE {
            format!("is {}", condition.status)
        } else {
            format!("has {}={}", condition.kind, condition.status)
        };
        let said = [&condition.message, &condition.reason].into_iter().find(|part| !part.is_empty());
        let title = format!(
            "{} {state}{}",
            resource.kind.name(),
            said.map(|said| format!(": {}", world::gist(said))).unwrap_or_default()
        );
        let mut finding = Finding {
            id: site.id("condition", [resource.kind.name(), &condition.kind]),
            ..site.finding("condition", Severity::Info, title)
        };
        finding.explain("This is what the object says of itself. No signature knows more.");
        finding
    };
    (finding.severity, finding.chronic) = (severity(world, complaint), complaint.weight == Weight::Advisory);
    finding.seen(complaint.since());
    for trouble in resource.conditions.iter().filter(|trouble| resource.weigh(trouble).is_some()) {
        finding.quote(
            Source::Status,
            trouble.since,
            format!("{}: {}", resource.id.name, resources::line(resource, trouble)),
        );
    }
    suggest_yaml(&site, resource, &mut finding);
    if condition.status == "RequiresApproval" {
        let approval = site.command(
            &format!(
                r#"oc patch {} -n {{namespace}} {{name}} --type merge -p '{{"spec":{{"approved":true}}}}'"#,
                resource.kind.resource()
            ),
            None,
        );
        finding.title = format!("InstallPlan {} awaits approval", resource.id.name);
        finding.remedy = approval
            .map(|command| format!("If the upgrade is intended, approve it. This changes the cluster: {command}"));
    }
    finding
}

pub(super) fn suggest_yaml(site: &Site<'_>, resource: &Resource, finding: &mut Finding) {
    let namespace = if resource.kind.is_namespaced() { "-n {namespace} " } else { "" };
    site.suggest(finding, &format!("oc get {} {namespace}{{name}} -o yaml", resource.kind.resource()));
}

fn describe_group(world: &World<'_>, sufferers: &[&Complaint], dependents: &[&Complaint]) -> Finding {
    let worst = sufferers.iter().rev().max_by_key(|complaint| severity(world, complaint)).unwrap_or(&sufferers[0]);
    let (resource, mut finding) = (&worst.resource, describe(world, worst));
    let add_on = if resource.kind == Kind::ManagedClusterAddOn { &*resource.id.name } else { "" };
    let label = worst.hit.as_ref().map_or("condition", |hit| &hit.primary().id);
    finding.id = make_id(label, worst.cause.iter().map(String::as_str).chain([resource.kind.name(), add_on]));
    finding.places = vec![match resource.kind {
        Kind::ManagedCluster => "fleet".to_owned(),
        Kind::ManagedClusterAddOn => format!("add-on {add_on}"),
        kind => format!("{}s", kind.name()),
    }];
    let add_ons = dependents.iter().filter(|complaint| complaint.resource.kind == Kind::ManagedClusterAddOn).count();
    let with_add_ons = if add_ons == 0 { String::new() } else { format!(", with {}", counted(add_ons, "add-on")) };
    finding.title = format!("{}: {}{with_add_ons}", finding.title, extent(world, sufferers));
    finding.count = sufferers.len() as u64;
    finding.subjects =
        sufferers.iter().chain(dependents).map(|complaint| Subject::whole(complaint.resource.id.clone())).collect();
    for complaint in sufferers {
        finding.seen(complaint.since());
    }
    for Complaint { resource, condition, .. } in sufferers.iter().take(CLUSTERS_QUOTED) {
        finding.quote(
            Source::Status,
            condition.since,
            format!("{}: {}", resource.id.name, resources::line(resource, condition)),
        );
    }
    let is_outage = resource.kind == Kind::ManagedCluster && resource.availability() == Some(&worst.condition);
    if is_outage && finding.severity == Severity::Warning && sufferers.len() * CRITICAL_SHARE >= fleet_size(world) {
        finding.severity = Severity::Critical;
    }
    finding
}

fn fleet_size(world: &World<'_>) -> usize {
    world.resources.on(world.cluster, Kind::ManagedCluster).count()
}

/// `35 of 3,500 clusters`.
fn extent(world: &World<'_>, sufferers: &[&Complaint]) -> String {
    let kind = sufferers[0].resource.kind;
    let clusters = if kind == Kind::ManagedCluster {
        sufferers.len()
    } else {
        sufferers.chunk_by(|a, b| a.resource.id.namespace == b.resource.id.namespace).count()
    };
    match fleet_size(world) {
        size if size >= clusters && kind != Kind::ClusterGroupUpgrade => {
            format!("{} of {}", grouped(clusters), counted(size, "cluster"))
        }
        _ => counted(sufferers.len(), "object"),
    }
}
