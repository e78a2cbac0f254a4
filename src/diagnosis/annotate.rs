//! Context that applies to a finding of any rule.

use std::{cmp::Reverse, collections::HashSet};

use chrono::TimeDelta;

use super::{
    context::{ClusterContext, event_text},
    finding::{Evidence, Finding, Source, extend_unique},
};
use crate::{
    analysis::signature::Query,
    model::{Alert, ObjectRef},
    store::ImageChange,
    time,
};

const EVENTS_QUOTED: usize = 3;
const ALERTS_QUOTED: usize = 3;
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

/// Quotes the firing alerts that name an object of the finding or of its symptoms.
pub fn alerts(cluster: &ClusterContext<'_>, finding: &mut Finding) {
    if cluster.state.alerts.is_empty() {
        return;
    }
    let owners = finding.affected().filter_map(|subject| Some(cluster.state.pods.status(&subject.object)?.owner()));
    let roots = finding.and_symptoms().map(|own| own.root.clone());
    let objects: HashSet<_> =
        finding.affected().map(|subject| subject.object.by_name()).chain(owners).chain(roots).collect();
    let mut named: Vec<_> = cluster.state.alerts.iter().filter(|alert| objects.contains(&alert.object)).collect();
    named.sort_by_key(|alert| (&*alert.severity != "critical", &alert.name, &alert.object));
    named.dedup_by_key(|alert| &alert.name);
    for Alert { object, name, severity, message, since } in named.into_iter().take(ALERTS_QUOTED).rev() {
        let severity = if severity.is_empty() { String::new() } else { format!(" ({severity})") };
        let text = format!("{name}{severity} on {object}: {message}").trim_end_matches(": ").to_owned();
        finding.quote_early(Evidence { source: Source::Alert, time: *since, text });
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

    #[test]
    fn an_alert_is_evidence_only_on_the_finding_whose_object_it_names() {
        let mut cluster = exits_with("hub", "ledger is out of balance");
        let firing = |name: &str, set: &str| {
            let labels = json!({"alertname": name, "namespace": "ns", "statefulset": set, "severity": "warning"});
            json!({"labels": labels, "annotations": {"description": "It lacks replicas."}})
        };
        let alerts = crate::decode::alerts(&"hub".into(), &json!([firing("Short", "web"), firing("Other", "db")]));
        cluster.observe(Observation::Alerts("hub".into(), alerts));
        let quoted = cluster.worst().evidence.iter().filter(|evidence| evidence.source == super::Source::Alert);
        assert_eq!(
            quoted.map(|evidence| &evidence.text).collect::<Vec<_>>(),
            ["Short (warning) on statefulset ns/web: It lacks replicas."]
        );
    }
}
