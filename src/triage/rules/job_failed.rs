//! A Job that gave up. Its controller often deletes the pods, which leaves only an event to show for it.

use super::{World, world};
use crate::{
    model::Event,
    triage::{Finding, Severity},
};

pub(super) fn check(world: &World<'_>, known: &[Finding]) -> Vec<Finding> {
    let gave_up = |event: &&Event| {
        &*event.about.object.kind == "Job"
            && matches!(event.reason.as_str(), "BackoffLimitExceeded" | "DeadlineExceeded")
    };
    let is_explained = |event: &Event| {
        let subjects =
            known.iter().filter(|finding| finding.severity > Severity::Info).flat_map(|finding| &finding.subjects);
        let mut pods = subjects.filter_map(|subject| world.cases.get(&subject.object)?.pod.as_ref());
        pods.any(|pod| pod.workload == event.workload && pod.id.is_beside(&event.id))
    };
    let mut events: Vec<_> = world.events.warnings().map(|(event, _)| event).filter(gave_up).collect();
    events.retain(|event| world.in_scope(&event.about.object) && !is_explained(event));
    events.sort_by_key(|event| &event.id);
    events.into_iter().map(|event| describe(world, event)).collect()
}

fn describe(world: &World<'_>, event: &Event) -> Finding {
    let site = world.site(&event.about.object, event.workload.clone());
    let severity = Severity::warning_if(!site.has_succeeded_since(event.last_seen));
    let mut finding = site.finding("job-failed", severity, format!("job failed: {}", world::gist(&event.message)));
    finding.explain("The Job will start no more pods, and none that it ran is left to say why.");
    site.cite_event(&mut finding, event);
    site.suggest(&mut finding, "oc describe -n {namespace} job/{name}");
    finding
}
