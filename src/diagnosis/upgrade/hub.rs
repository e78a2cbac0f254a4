//! A hub: ACM's operator, then the `MultiClusterHub`, which waits for the engine and for its own components.

use super::{
    completion::Completion,
    draft::{self, Draft, RECENT, in_sequence, resource_step},
    estimate,
    model::{Progress, Step, UpgradeKind},
    operator::Operator,
    pods::workload_step,
};
use crate::{
    diagnosis::{context::ClusterContext, finding::Finding},
    kinds::acm,
    model::{Component, Condition, Kind, ObjectRef, Resource, Time},
    time,
};

struct Product {
    kind: Kind,
    name: &'static str,
    part: &'static str,
    packages: [&'static str; 2],
}

const HUB: Product = Product {
    kind: acm::HUB,
    name: "Advanced Cluster Management",
    part: "hub components",
    packages: ["advanced-cluster-management", "stolostron"],
};
const ENGINE: Product = Product {
    kind: acm::ENGINE,
    name: "MultiCluster Engine",
    part: "engine components",
    packages: ["multicluster-engine", "stolostron-engine"],
};

pub fn is_hub_package(package: &str) -> bool {
    HUB.packages.contains(&package) || ENGINE.packages.contains(&package)
}

/// Takes the hub's own two operators out of the list. An engine can also run with no hub.
pub fn draft<'a>(
    cluster: &ClusterContext<'a>,
    operators: &mut Vec<Operator<'a>>,
    findings: &[&Finding],
) -> Option<Draft> {
    let mut inner = None;
    for product in [&ENGINE, &HUB] {
        let Some(resource) = cluster.state.resources.all(&product.kind).next() else { continue };
        let position = operators.iter().position(|operator| product.packages.contains(&operator.package()));
        let operator = position.map(|index| operators.remove(index));
        let draft = |operator, engine| Installation { cluster, product, resource, operator, findings }.draft(engine);
        // OLM plans the next version as soon as this one's operator runs, which is before the hub is done with it.
        let installed = operator.as_ref().and_then(|operator| operator.before_approval(cluster));
        let unfinished =
            installed.map(|installed| draft(Some(installed), inner.clone())).filter(|own| own.is_under_way);
        inner = unfinished.or_else(|| Some(draft(operator, inner.take())));
    }
    inner
}

/// A hub or an engine.
struct Installation<'a> {
    cluster: &'a ClusterContext<'a>,
    product: &'a Product,
    resource: &'a Resource,
    operator: Option<Operator<'a>>,
    findings: &'a [&'a Finding],
}

impl Installation<'_> {
    fn draft(&self, engine: Option<Draft>) -> Draft {
        let Self { cluster, resource, findings, .. } = *self;
        let name = self.product.name;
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

        let operator_ended = draft.ended;
        let changed = operator_ended.max(change.map(|change| change.time));
        let engine_ended = engine.as_ref().and_then(|engine| engine.ended);
        let is_rolling_out = is_behind || self.is_rolling_out(changed.max(engine_ended), target);
        let mut own = Step {
            from: draft.from.clone(),
            to: draft.to.clone(),
            last_progress: acm::last_progress(resource).max(changed),
            // Its own times can date from its installation.
            dates_upgrade: draft.steps.is_empty(),
            ..resource_step(cluster, resource, !is_rolling_out && acm::is_running(resource))
        };
        if has_not_noticed && own.progress == Progress::Running {
            own.note = format!(
                "It still says {} at the old version: the new operator has not written its status.",
                resource.phase()
            );
        }
        draft.ended = changed.max(self.completed_after(changed));
        if change.is_some() {
            draft.ended = draft.ended.max(engine_ended);
        }
        draft.ended = draft.ended.filter(|_| acm::is_running(resource));
        draft.is_under_way |= is_rolling_out;
        own.children = self.failing_operator(own.progress);
        if let Some(engine) = engine {
            draft.is_under_way |= engine.is_under_way;
            if engine.is_under_way || !has_not_noticed && !time::is_apart(engine.ended, changed, RECENT) {
                draft.parts = engine.parts;
            }
            own.children.extend(engine.steps);
        }

        let is_held = has_not_noticed || is_behind && own.children.iter().any(|child| child.progress != Progress::Done);
        let components = self.components(target.filter(|_| is_rolling_out), is_held);
        if !components.is_empty() {
            let mut part = draft::part(self.product.part, &components, Step::activity);
            part.remaining = estimate::at_same_pace(part.done, part.total, cluster.age(changed.max(engine_ended)));
            draft.parts.push(part);
            draft.completion = completion(&draft);
        }
        own.children.extend(components);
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

    /// The operator takes the new version as current while the old Deployments are still healthy, and only then
    /// replaces them. Its phase leaves `Running` a moment later.
    fn is_rolling_out(&self, changed: Option<Time>, target: Option<&str>) -> bool {
        let Self { cluster, resource, .. } = *self;
        if acm::is_running(resource) {
            let is_fresh = changed.is_some() && cluster.age(changed) <= cluster.thresholds.stuck_upgrade;
            return is_fresh && acm::components_of(resource).any(|(id, _)| self.is_written(&id, target) == Some(false));
        }
        let updating = resource.condition("Progressing").filter(|own| own.reason == "UpdatingComponentResource");
        let began = changed.max(updating.and_then(|updating| updating.since));
        // One that fell ill long after its last upgrade is not being upgraded.
        let unready_since = self.readiness().filter(|ready| !ready.is_true()).and_then(|ready| ready.since);
        let came_with_it = match unready_since {
            Some(_) => !time::is_apart(began, unready_since, cluster.thresholds.recent_upgrade),
            None => cluster.age(began) <= RECENT,
        };
        began.is_some() && came_with_it && resource.deletion.is_none()
    }

    fn readiness(&self) -> Option<&Condition> {
        self.resource.condition("Complete").or(self.resource.condition("Available"))
    }

    /// When it last became ready, unless that was long after its version changed, and so for another reason.
    fn completed_after(&self, changed: Option<Time>) -> Option<Time> {
        let completed = self.readiness()?.since?;
        if completed - changed? <= RECENT { Some(completed) } else { None }
    }

    /// An operator can be installed, as far as OLM knows, and still keep crashing.
    fn failing_operator(&self, progress: Progress) -> Vec<Step> {
        let is_installed = |operator: &&Operator<'_>| operator.csv.is_some_and(|csv| csv.phase() == "Succeeded");
        let Some(operator) = self.operator.as_ref().filter(is_installed).filter(|_| progress != Progress::Done) else {
            return Vec::new();
        };
        let mut deployments = operator.deployments(self.cluster, self.findings);
        deployments.retain(|deployment| deployment.progress == Progress::Failed);
        deployments
    }

    /// `target` is the release that is being rolled out, if any. With `is_held`, their turn has not come.
    fn components(&self, target: Option<&str>, is_held: bool) -> Vec<Step> {
        let step = |(id, component): (ObjectRef, &Component)| {
            let note = component.condition.message.clone();
            if acm::is_ready(component) {
                let is_done = self.is_written(&id, target).unwrap_or(!is_held);
                let progress = if is_done { Progress::Done } else { Progress::Queued };
                return Step { progress, status: "ready".to_owned(), note, ..Step::new(id) };
            }
            let (status, since) = (component.condition.reason.clone(), component.condition.since);
            let mut step = Step { status, note, since, ..workload_step(self.cluster, &id, self.findings) };
            if is_held && step.progress == Progress::Running {
                step.hold();
            }
            step
        };
        let mut steps: Vec<_> = acm::components_of(self.resource).map(step).collect();
        steps.sort_by_key(|step| (std::cmp::Reverse(step.progress), step.object.name.clone()));
        steps
    }

    /// Whether this release's operator has written the component. `None` if it does not say, or was not read.
    fn is_written(&self, component: &ObjectRef, target: Option<&str>) -> Option<bool> {
        let written_by = self.cluster.state.resources.get(component)?.current.as_deref()?;
        Some(release(written_by) == target?)
    }
}

/// Each step of the operator's upgrade counts as much as a component.
fn completion(draft: &Draft) -> Option<Completion> {
    let steps_done = draft.steps.iter().filter(|step| step.progress == Progress::Done).count();
    let done = steps_done + draft.parts.iter().map(|part| part.done).sum::<usize>();
    let total = draft.steps.len() + draft.parts.iter().map(|part| part.total).sum::<usize>();
    // The hub's own components come last, so only their pace tells when it will end.
    Some(Completion { remaining: draft.parts.last()?.remaining, ..Completion::of(None, done, total)? })
}

/// A CSV's version can have a build number that the product's lacks.
fn release(version: &str) -> &str {
    version.split(['-', '+']).next().unwrap_or(version)
}

#[cfg(test)]
mod tests {
    use crate::{kinds::acm, testing::*};

    /// At 2.7.0, with this component beside one that is ready.
    fn hub(phase: &str, since: i64, component: &Value) -> Value {
        let complete =
            if phase == "Running" { "Complete=True" } else { "Complete=False X: Not all hub components ready." };
        let components = json!({"grc": {"type": "Available", "status": "True"}, "search": component});
        let status =
            json!({"phase": phase, "currentVersion": "2.7.0", "desiredVersion": "2.7.0", "components": components});
        with(conditions_since(since, &[complete]), &json!({"status": status}))
    }

    fn rolling() -> Value {
        json!({"type": "Progressing", "status": "True", "message": "ReplicaSet search-1 is progressing."})
    }

    fn ready() -> Value {
        json!({"type": "Available", "status": "True"})
    }

    #[test]
    fn it_is_upgrading_until_its_phase_says_that_it_is_done_whatever_its_versions_say() {
        let mut cluster = Cluster::new();
        cluster.csv("Succeeded", "", "").at(120).resource(&acm::HUB, "ns/hub", &hub("Pending", 60, &rolling()));
        cluster.expect(&[]).has_come(expect![[r#"
            progressing, 80%, about 2m left
            hub components 1 of 2 1 updating; about 2m left
        "#]]);
        cluster.at(1500).shows(expect![[r#"
            Deployment/search: upgrade has waited 25m for Deployment search: ReplicaSet search-1 is progressing
              MultiClusterHub/hub (likely): MultiClusterHub has Complete=False: Not all hub components ready
        "#]]);
        cluster.resource(&acm::HUB, "ns/hub", &hub("Running", 1500, &ready())).upgrade("complete 2.6.3 → 2.7.0", &[]);
        cluster.at(9000).resource(&acm::HUB, "ns/hub", &hub("Pending", 9000, &rolling())).upgrade("none 2.7.0", &[]);
    }

    #[test]
    fn it_is_not_done_while_a_deployment_is_still_the_old_releases() {
        let written_by = |release| json!({"metadata": {"annotations": {"installer.open-cluster-management.io/release-version": release}}});
        let mut cluster = Cluster::new();
        cluster.csv("Succeeded", "", "").resource(&acm::HUB, "ns/hub", &hub("Running", 0, &ready()));
        cluster
            .resource(&Kind::DEPLOYMENT, "ns/search", &written_by("2.6.3"))
            .upgrade("progressing 2.6.3 → 2.7.0", &[]);
        cluster.resource(&Kind::DEPLOYMENT, "ns/search", &written_by("2.7.0")).upgrade("complete 2.6.3 → 2.7.0", &[]);
    }

    #[test]
    fn a_console_that_the_cluster_lacks_is_not_waited_for() {
        let console = json!({"type": "Available", "status": "False", "reason": "OCP Console missing"});
        let mut cluster = Cluster::new();
        cluster.csv("Succeeded", "", "").resource(&acm::HUB, "ns/hub", &hub("Running", 0, &console));
        assert!(cluster.steps().iter().all(|step| step.ends_with(" done")), "{:?}", cluster.steps());
    }

    #[test]
    fn an_image_that_cannot_be_pulled_leads_the_row() {
        let mut cluster = Cluster::new();
        cluster.csv("Succeeded", "", "").at(1500).resource(&acm::HUB, "ns/hub", &hub("Pending", 60, &rolling()));
        cluster
            .pod(&pod_with_image("search-0", "search:2", 60, waiting("ErrImagePull", "not found")))
            .shows(expect![[r#"
                StatefulSet/search: cannot pull image search:2: the registry has no such image
                  MultiClusterHub/hub (likely): MultiClusterHub has Complete=False: Not all hub components ready
                  Deployment/search (likely): upgrade has waited 25m for Deployment search: ReplicaSet search-1 is progressing
            "#]]);
    }

    #[test]
    fn the_agents_of_the_fleet_are_counted_and_not_waited_for() {
        let mut cluster = fleet(4, 1);
        cluster.csv("Succeeded", "", "").resource(&acm::HUB, "ns/hub", &hub("Running", 0, &ready()));
        cluster.resource(&acm::ADD_ON, "vm1/search", &conditions(&["Available=True", "Progressing=True Upgrading"]));
        cluster.has_come(expect![[r#"
            complete
            hub components 2 of 2
            fleet agents ready 2 of 4 1 rolling out, 1 not available
        "#]]);
    }

    #[test]
    fn a_plan_for_the_next_version_blocks_nothing_until_this_one_is_rolled_out() {
        let mut cluster = Cluster::new();
        cluster.csv("Succeeded", "", "").resource(&acm::HUB, "ns/hub", &hub("Pending", 0, &rolling()));
        let next = json!({"status": {"currentCSV": "advanced-cluster-management.v2.7.1"}});
        cluster.subscription(NEW_CSV, &next).plan("RequiresApproval").upgrade("progressing 2.6.3 → 2.7.0", &[]);
        cluster.resource(&acm::HUB, "ns/hub", &hub("Running", 0, &ready()));
        cluster.upgrade("blocked 2.7.0 → 2.7.1", &["InstallPlan plan awaits approval"]);
    }
}
