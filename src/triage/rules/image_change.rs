//! A fault that began soon after its workload's image changed may well have come with the image.

use chrono::TimeDelta;

use super::World;
use crate::triage::Finding;

const SOON_AFTER: TimeDelta = TimeDelta::hours(1);

pub fn annotate(world: &World<'_>, finding: &mut Finding) {
    let (Some(began), Some(subject)) = (finding.onset(), finding.subjects.first()) else { return };
    let Some(pod) = world.cases.get(&subject.object).and_then(|case| case.pod.as_ref()) else { return };
    let mut changes = world.rollouts.leading_to(pod).into_iter();
    let change = changes.find(|change| {
        subject.container.as_ref().is_none_or(|name| *name == change.container)
            && (TimeDelta::zero()..=SOON_AFTER).contains(&(began - change.time))
    });
    if let Some(change) = change.filter(|_| !finding.is_noise()) {
        finding.explain(&format!("It began soon after the image changed from {} to {}.", change.from, change.to));
        finding.image_change = Some(change);
    }
}
