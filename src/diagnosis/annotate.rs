//! Context that applies to a finding of any rule.

use std::cmp::Reverse;

use chrono::TimeDelta;

use super::{
    context::{ClusterContext, event_text},
    finding::{Finding, Source, extend_unique},
};
use crate::{analysis::signature::Query, model::ObjectRef, store::ImageChange, time};

const EVENTS_QUOTED: usize = 3;
/// A fault that began within this time of a new image may well have come with it.
const SOON_AFTER: TimeDelta = TimeDelta::hours(1);

/// Quotes a pod's latest warnings on the worst of its findings. Those that ended well before it are history.
pub fn warning_events(cluster: &ClusterContext<'_>, pod: &ObjectRef, findings: &mut [Finding]) {
    let loud = findings.iter_mut().filter(|finding| finding.severity.is_loud());
    let Some(worst) = loud.min_by_key(|finding| Reverse((finding.severity, finding.exit.is_some()))) else { return };
    let last_seen = worst.last_seen;
    let events = cluster.state.events.about(pod).into_iter();
    let current = events
        .filter(|event| event.warning && !time::is_apart(event.last_seen, last_seen, cluster.thresholds.silent_after));
    for event in current.take(EVENTS_QUOTED) {
        worst.quote(Source::Event, event.last_seen, event_text(event));
        let query = Query { reason: Some(&event.reason), ..Query::text(&event.message) };
        if let Some(hit) = cluster.catalogue.find(&query)
            && !hit.is_noise()
        {
            extend_unique(&mut worst.signatures, hit.signatures().map(|signature| signature.id.clone()));
        }
    }
}

/// For a finding that has been merged across its pods, so that its onset is the earliest.
pub fn new_image(cluster: &ClusterContext<'_>, finding: &mut Finding) {
    if let Some(change) = image_change(cluster, finding)
        && !finding.is_noise()
    {
        finding.explain(&format!("It began soon after the image changed from {} to {}.", change.from, change.to));
        finding.image_change = Some(change);
    }
}

fn image_change(cluster: &ClusterContext<'_>, finding: &Finding) -> Option<ImageChange> {
    let onset = finding.onset()?;
    let subject = finding.subjects.first()?;
    let changes = cluster.state.rollouts.leading_to(cluster.state.pods.status(&subject.object)?);
    changes.into_iter().find(|change| {
        subject.container.as_ref().is_none_or(|name| *name == change.container)
            && (TimeDelta::zero()..=SOON_AFTER).contains(&(onset - change.time))
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_fault_that_the_old_image_had_too_is_not_blamed_on_the_new_one() {
        let mut cluster = Cluster::new();
        cluster
            .at(130)
            .pod(&pod_with_image("web-1", "app:2", 100, restarted(1, 2, 100, 130)))
            .last_words("web-1", 130, PANIC);
        cluster.pod(&pod_with_image("web-2", "app:1", -9000, restarted(1, 2, 0, 50))).last_words("web-2", 50, PANIC);
        assert_eq!(cluster.worst().image_change, None);
    }

    #[test]
    fn an_old_loop_is_dated_by_its_restarts_and_not_by_its_last_exit() {
        let mut cluster = Cluster::new();
        cluster.pod(&pod_with_image("web-0", "app:1", -9000, running("run", -9000)));
        cluster.at(20_000).pod(&pod_with_image("web-1", "app:2", 100, restarted(70, 1, 19_990, 20_000)));
        let finding = cluster.worst();
        assert_eq!((finding.onset(), finding.image_change.is_some()), (Some(at(100)), true));
    }
}
