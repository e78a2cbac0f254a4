//! A hub: ACM's operator, then the `MultiClusterHub`, which waits for the engine and for its own components.

use super::{
    draft::{Draft, RECENT, in_sequence, resource_step},
    model::{Progress, Step, UpgradeKind},
    operator::Operator,
    pods::workload_step,
};
use crate::{
    diagnosis::{context::ClusterContext, finding::Finding},
    kinds::{self, acm},
    model::{Component, Detail, Kind, Relation, Resource, Time},
};

struct Product {
    kind: Kind,
    name: &'static str,
    packages: [&'static str; 2],
}

const HUB: Product = Product {
    kind: acm::HUB,
    name: "Advanced Cluster Management",
    packages: ["advanced-cluster-management", "stolostron"],
};
const ENGINE: Product =
    Product { kind: acm::ENGINE, name: "MultiCluster Engine", packages: ["multicluster-engine", "stolostron-engine"] };

/// Takes the hub's own two operators out of the list. An engine can also run with no hub.
pub fn draft(cluster: &ClusterContext<'_>, operators: &mut Vec<Operator<'_>>, findings: &[&Finding]) -> Option<Draft> {
    let mut inner = None;
    for product in [ENGINE, HUB] {
        let Some(resource) = cluster.state.resources.all(&product.kind).next() else { continue };
        let position = operators.iter().position(|operator| product.packages.contains(&operator.package()));
        let operator = position.map(|index| operators.remove(index));
        inner = Some(Installation { cluster, resource, operator, findings }.draft(product.name, inner));
    }
    inner
}

/// A hub or an engine.
struct Installation<'a> {
    cluster: &'a ClusterContext<'a>,
    resource: &'a Resource,
    operator: Option<Operator<'a>>,
    findings: &'a [&'a Finding],
}

impl Installation<'_> {
    fn draft(&self, name: &str, engine: Option<Draft>) -> Draft {
        let Self { cluster, resource, findings, .. } = *self;
        let mut draft = match &self.operator {
            Some(operator) => {
                Draft { name: name.to_owned(), kind: UpgradeKind::Hub, ..operator.draft(cluster, findings) }
            }
            None => Draft::at_rest(name, UpgradeKind::Hub),
        };
        // Only a running operator writes the status, so one that cannot start leaves it at the old version.
        draft.to = draft.to.or(resource.desired.as_deref().map(str::to_owned));
        let target = draft.to.as_deref().map(release);
        let is_behind = target != resource.current.as_deref().map(release);
        let has_not_noticed = is_behind && target != resource.desired.as_deref().map(release);
        let change = cluster.state.resources.version_change(&resource.id);
        if is_behind {
            draft.from = resource.current.as_deref().map(str::to_owned);
        } else if let Some(change) = change {
            draft.from = Some(change.from.to_string());
        }

        let is_done = !is_behind && matches!(resource.phase(), "Running" | "Available");
        let mut own =
            Step { from: draft.from.clone(), to: draft.to.clone(), ..resource_step(cluster, resource, is_done) };
        if has_not_noticed && own.progress == Progress::Running {
            own.note = format!(
                "It still says {} at the old version: the new operator has not written its status.",
                resource.phase()
            );
        }
        // Its own times can date from its installation.
        own.dates_upgrade = draft.steps.is_empty();

        let operator_ended = draft.ended;
        draft.ended = operator_ended.max(self.completed_after(operator_ended));
        if let Some(change) = change {
            draft.ended = draft.ended.max(Some(change.time)).max(engine.as_ref().and_then(|engine| engine.ended));
        }
        draft.is_under_way |= is_behind || engine.as_ref().is_some_and(|engine| engine.is_under_way);
        own.children = self.children(engine, own.progress, is_behind);
        if own.progress == Progress::Done && own.children.iter().any(|child| child.progress != Progress::Done) {
            own.progress = Progress::Running;
        }
        if own.progress == Progress::Done {
            own.since = own.since.max(operator_ended);
            own.until = draft.ended;
        }
        draft.steps.push(own);
        in_sequence(&mut draft.steps);
        draft
    }

    /// When it last became ready, unless that was long after its operator's upgrade, and so for another reason.
    fn completed_after(&self, operator_ended: Option<Time>) -> Option<Time> {
        let completed = self.resource.condition("Complete").or(self.resource.condition("Available"))?.since?;
        if completed - operator_ended? <= RECENT { Some(completed) } else { None }
    }

    fn children(&self, engine: Option<Draft>, progress: Progress, is_behind: bool) -> Vec<Step> {
        let mut children = Vec::new();
        // An operator can be installed, as far as OLM knows, and still keep crashing.
        if let Some(operator) = &self.operator
            && progress != Progress::Done
            && operator.csv.is_some_and(|csv| csv.phase() == "Succeeded")
        {
            children = operator.deployments(self.cluster, self.findings);
            children.retain(|deployment| deployment.progress == Progress::Failed);
        }
        if let Some(engine) = engine {
            children.extend(engine.steps);
        }
        let is_held = is_behind && children.iter().any(|child| child.progress != Progress::Done);
        let Detail::Components(components) = &self.resource.detail else { return children };
        // What it says of the engine is unreliable, and the engine's own objects are there to be read.
        let own = components.iter().filter(|component| !component.name.starts_with("multicluster-engine"));
        let mut steps: Vec<_> = own.map(|component| self.component(component)).collect();
        steps.sort_by_key(|step| (step.progress == Progress::Done, step.object.name.clone()));
        if is_held {
            steps.iter_mut().filter(|step| step.progress == Progress::Running).for_each(Step::hold);
        }
        children.extend(steps);
        children
    }

    fn component(&self, Component { name, kind, condition }: &Component) -> Step {
        let namespace = self.resource.targets(Relation::RunsIn).next().map_or("", |namespace| &namespace.name);
        let id = self.resource.id.neighbour(kinds::parse(kind), namespace, name);
        let is_rolling_out =
            condition.kind == "Progressing" && !matches!(condition.message.as_str(), "" | "Deployment is available");
        let note = condition.message.clone();
        if condition.is_true() && !is_rolling_out {
            return Step { progress: Progress::Done, status: "ready".to_owned(), note, ..Step::new(id) };
        }
        Step {
            status: condition.reason.clone(),
            note,
            since: condition.since,
            ..workload_step(self.cluster, &id, self.findings)
        }
    }
}

/// A CSV's version can have a build number that the product's lacks.
fn release(version: &str) -> &str {
    version.split(['-', '+']).next().unwrap_or(version)
}
