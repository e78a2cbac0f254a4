//! The agents on the managed clusters, which a hub updates once it is done itself. It does not wait for them.
//!
//! The hub does not record which version an agent runs, only whether it is available and being rolled out.

use super::{
    completion::Part,
    draft,
    model::{Progress, Step},
};
use crate::{diagnosis::context::ClusterContext, kinds::acm, model::Resource};

const CLUSTERS_LISTED: usize = 50;

/// The counts, and a step for each of the first clusters whose agents are not ready. `None` with no fleet.
pub fn across_fleet(cluster: &ClusterContext<'_>) -> Option<(Part, Vec<Step>)> {
    let managed = cluster.state.resources.all(&acm::MANAGED_CLUSTER);
    let mut steps: Vec<_> = managed.map(|managed| cluster_step(cluster, managed)).collect();
    if steps.is_empty() {
        return None;
    }
    let part = draft::part("fleet agents ready", &steps, |step| &step.status);
    steps.retain(|step| step.progress != Progress::Done);
    steps.sort_by_key(|step| std::cmp::Reverse(step.progress));
    steps.truncate(CLUSTERS_LISTED);
    Some((part, steps))
}

fn cluster_step(cluster: &ClusterContext<'_>, managed: &Resource) -> Step {
    let add_ons = || cluster.held(&acm::ADD_ON, &managed.id.name);
    let step = |progress, status: &str| Step { progress, status: status.to_owned(), ..Step::new(managed.id.clone()) };
    if !acm::is_available(managed) {
        step(Progress::Queued, "not available")
    } else if let Some((add_on, rollout)) = add_ons().find_map(|add_on| Some((add_on, acm::rollout(add_on)?))) {
        let note = format!("{}: {}", add_on.id.name, rollout.message);
        Step { note, since: rollout.since, ..step(Progress::Running, "rolling out") }
    } else if let Some(failing) = add_ons().find_map(|add_on| cluster.state.resources.failing(&add_on.id)) {
        let note = format!("{}: {}", failing.resource.id.name, failing.condition);
        Step { note, since: failing.since(), ..step(Progress::Failed, "failing") }
    } else {
        step(Progress::Done, "ready")
    }
}
