//! A hub: ACM's operator, then the `MultiClusterHub`, which waits for the engine and for its own components.

use super::{Draft, World, in_sequence, operator::Operator, step, workload};
use crate::{
    model::{Component, Detail, Kind, Resource},
    triage::{
        Finding,
        upgrade::{Progress, Step, UpgradeKind},
    },
};

const HUB_PACKAGES: [&str; 2] = ["advanced-cluster-management", "stolostron"];
const ENGINE_PACKAGES: [&str; 2] = ["multicluster-engine", "stolostron-engine"];

/// Takes the hub's own two operators out of the list.
pub(super) fn draft(world: &World<'_>, operators: &mut Vec<Operator<'_>>, findings: &[Finding]) -> Option<Draft> {
    let mut product = |kind, packages: [&str; 2], inner: Option<Draft>| {
        let Some(resource) = world.resources.on(world.cluster, kind).next() else { return inner };
        let operator = operators
            .iter()
            .position(|operator| packages.contains(&operator.package()))
            .map(|index| operators.remove(index));
        Some(Product { world, resource, operator, findings }.draft(inner))
    };
    let engine = product(Kind::MultiClusterEngine, ENGINE_PACKAGES, None);
    product(Kind::MultiClusterHub, HUB_PACKAGES, engine)
}

struct Product<'a> {
    world: &'a World<'a>,
    resource: &'a Resource,
    operator: Option<Operator<'a>>,
    findings: &'a [Finding],
}

impl Product<'_> {
    fn draft(&self, engine: Option<Draft>) -> Draft {
        let Self { world, resource, .. } = *self;
        let name =
            if resource.kind == Kind::MultiClusterHub { "Advanced Cluster Management" } else { "MultiCluster Engine" }
                .to_owned();
        let mut draft = self.operator.as_ref().map_or_else(
            || Draft {
                name: String::new(),
                lead: UpgradeKind::Hub,
                from: None,
                to: None,
                is_under_way: false,
                ended: None,
                steps: Vec::new(),
            },
            |operator| operator.draft(world, self.findings),
        );
        // Only a running operator writes the status, so one that cannot start leaves it at the old version.
        let [current, desired] =
            [&resource.current, &resource.desired].map(|version| version.as_deref().map(str::to_owned));
        let to = draft.to.take().or(desired.clone());
        let is_behind = to.as_deref().map(release) != current.as_deref().map(release);
        let has_not_noticed = is_behind && to.as_deref().map(release) != desired.as_deref().map(release);
        let moved = world.resources.last_move(&resource.id);
        let from = if is_behind { current } else { moved.map(|(old, _)| old.to_string()).or(draft.from.take()) };

        let mut own = Step {
            from: from.clone(),
            to: to.clone(),
            ..step(world, resource, !is_behind && matches!(resource.phase(), "Running" | "Available"))
        };
        if has_not_noticed && own.progress == Progress::Running {
            own.note = format!(
                "It still says {} at the old version: the new operator has not written its status.",
                resource.phase()
            );
        }
        // Its own times can date from its installation.
        own.marks_start = draft.steps.is_empty();
        let completed =
            resource.condition("Complete").or(resource.condition("Available")).and_then(|complete| complete.since);
        let completed =
            completed.filter(|&at| draft.ended.is_some_and(|ended| at - ended <= world.thresholds.crash_window));
        let mut ended = draft.ended.max(moved.map(|(_, at)| *at)).max(completed);
        let engine_is_under_way = engine.as_ref().is_some_and(|engine| engine.is_under_way);
        ended = ended.max(engine.as_ref().and_then(|engine| engine.ended).filter(|_| moved.is_some()));
        own.children = self.children(engine, own.progress, is_behind);
        if own.progress == Progress::Done && own.children.iter().any(|child| child.progress != Progress::Done) {
            own.progress = Progress::Running;
        }
        own.until = ended.filter(|_| own.progress == Progress::Done);
        own.since = own.since.max(draft.ended.filter(|_| own.progress == Progress::Done));
        draft.steps.push(own);
        in_sequence(&mut draft.steps);
        Draft {
            name,
            lead: UpgradeKind::Hub,
            from,
            to,
            is_under_way: draft.is_under_way || is_behind || engine_is_under_way,
            ended,
            steps: draft.steps,
        }
    }

    fn children(&self, engine: Option<Draft>, progress: Progress, is_behind: bool) -> Vec<Step> {
        let is_installed = |operator: &&Operator<'_>| {
            progress != Progress::Done && operator.csv.is_some_and(|csv| csv.phase() == "Succeeded")
        };
        let deployments = self
            .operator
            .iter()
            .filter(is_installed)
            .flat_map(|operator| operator.deployments(self.world, self.findings));
        let mut children: Vec<_> = deployments.filter(|deployment| deployment.progress == Progress::Failed).collect();
        children.extend(engine.into_iter().flat_map(|engine| engine.steps));
        let is_held = children.iter().any(|child| child.progress != Progress::Done);
        let Detail::Components(components) = &self.resource.detail else { return children };
        // What it says of the engine is unreliable, and the engine's own objects are there to be read.
        let own = components.iter().filter(|component| !component.name.starts_with("multicluster-engine"));
        let mut steps: Vec<_> = own.map(|component| self.component(component)).collect();
        steps.sort_by_key(|step| (step.progress == Progress::Done, step.object.name.clone()));
        if is_held && is_behind {
            steps.iter_mut().filter(|step| step.progress == Progress::Running).for_each(Step::hold);
        }
        children.extend(steps);
        children
    }

    fn component(&self, Component { name, kind, condition }: &Component) -> Step {
        let namespace = self.resource.named("Namespace").next().map_or("", |namespace| &namespace.name);
        let id = self.resource.id.neighbour(kind, namespace, name);
        let is_ready = condition.status == "True"
            && (condition.kind != "Progressing"
                || matches!(condition.message.as_str(), "" | "Deployment is available"));
        let step = if is_ready {
            Step { progress: Progress::Done, ..Step::new(id) }
        } else {
            workload::step(self.world, &id, self.findings)
        };
        let status = if is_ready { "ready" } else { &condition.reason }.to_owned();
        Step { status, note: condition.message.clone(), since: condition.since.filter(|_| !is_ready), ..step }
    }
}

/// A CSV's version can have a build number that the product's lacks.
fn release(version: &str) -> &str {
    version.split(['-', '+']).next().unwrap_or(version)
}
