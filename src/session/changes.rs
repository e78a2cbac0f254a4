//! The timeline entries that one observation amounts to, given what was known before it.

use super::entry::TimelineEntry;
use crate::{
    diagnosis::{Severity, Subject},
    kinds::{self, WatchPolicy},
    model::{
        Change, ConnectionState, ContainerRef, LogEvent, Name, ObjectRef, Observation, Pod, Resource, Termination, Time,
    },
    store::{ImageChange, Store},
};

pub fn of(observation: &Observation, store: &Store) -> Vec<TimelineEntry> {
    let coverage = |cluster: &Name, severity, text| match time_of_change(store, cluster) {
        Some(now) => vec![coverage_entry(cluster, now, severity, text)],
        None => Vec::new(),
    };
    let has_gap =
        |cluster: &str, subject| store.cluster(cluster).is_some_and(|cluster| cluster.coverage.has_gap(subject));
    let was_down = |cluster: &str| store.coverage().connection(cluster).is_some_and(ConnectionState::is_down);
    match observation {
        Observation::Pod(pod) => pod_changes(store, pod),
        Observation::Resource(resource) => resource_changes(store, resource),
        Observation::Connection(cluster, ConnectionState::Down { why, .. }) if !was_down(cluster) => {
            coverage(cluster, Severity::Warning, format!("disconnected: {why}"))
        }
        Observation::Connection(cluster, ConnectionState::Live | ConnectionState::Connecting) if was_down(cluster) => {
            coverage(cluster, Severity::Info, "connected again".to_owned())
        }
        Observation::Gap(cluster, gap) if !has_gap(cluster, &gap.subject) => {
            coverage(cluster, Severity::Warning, format!("cannot see {gap}"))
        }
        Observation::GapClosed(cluster, subject) if has_gap(cluster, subject) => {
            coverage(cluster, Severity::Info, format!("can see {subject} again"))
        }
        Observation::Log(stream, LogEvent::Break(time, why)) if store.expects(stream) => {
            let ContainerRef { pod, name } = &stream.container;
            let text = format!("lines of {} {name} may be missing: {why}", pod.name);
            vec![coverage_entry(&pod.cluster, *time, Severity::Warning, text)]
        }
        Observation::StartOver => {
            let clusters = store.coverage().clusters();
            clusters
                .flat_map(|(scope, _)| coverage(&scope.cluster, Severity::Info, "the scope was switched".to_owned()))
                .collect()
        }
        Observation::PastEntry(past) => {
            vec![TimelineEntry::new(
                past.time,
                past.change,
                Severity::warning_if(past.is_trouble),
                &past.object,
                past.text.clone(),
            )]
        }
        _ => Vec::new(),
    }
}

fn time_of_change(store: &Store, cluster: &str) -> Option<Time> {
    let now = store.now_on(cluster);
    store.cluster(cluster).map_or(Some(now), |cluster| cluster.time_of_change(now))
}

fn coverage_entry(cluster: &Name, time: Time, severity: Severity, text: String) -> TimelineEntry {
    TimelineEntry::new(
        time,
        Change::Gap,
        severity,
        &ObjectRef { cluster: cluster.clone(), ..ObjectRef::default() },
        text,
    )
}

fn pod_changes(store: &Store, pod: &Pod) -> Vec<TimelineEntry> {
    let old = store.pod(&pod.id);
    let now = time_of_change(store, &pod.id.cluster);
    let mut entries = Vec::new();
    if let (Some(old), Some(now)) = (old, now)
        && old.phase != pod.phase
    {
        let text = format!("{} → {}", old.phase, pod.phase);
        entries.push(TimelineEntry::new(now, Change::Phase, Severity::warning_if(pod.has_failed()), &pod.id, text));
    }
    for container in &pod.containers {
        let before = old.and_then(|old| old.container(&container.name));
        if let (Some(before), Some(time)) = (before, now)
            && before.image != container.image
        {
            let change = ImageChange {
                time,
                container: container.name.clone(),
                from: before.image.clone(),
                to: container.image.clone(),
            };
            entries.push(TimelineEntry::new(time, Change::Image, Severity::Info, &pod.id, change.to_string()));
        }
        for end in container.terminations() {
            let is_known =
                before.is_some_and(|before| before.terminations().any(|known| known.finished == end.finished));
            let was_restarted = container.last.as_deref() == Some(end);
            if let Some(time) = end.finished.or(now)
                && !is_known
                && pod.deletion.is_none()
                && (end.is_failure() || was_restarted)
            {
                entries.push(exit_entry(&pod.container_ref(container), end, time));
            }
        }
    }
    entries
}

fn exit_entry(container: &ContainerRef, end: &Termination, time: Time) -> TimelineEntry {
    let text = format!("{}: {}, {}", container.name, end.summary(), end.meaning());
    TimelineEntry {
        subject: Subject { instance: Some(end.instance.clone()), ..Subject::of(container) },
        ..TimelineEntry::new(time, Change::Restart, Severity::warning_if(end.is_failure()), &container.pod, text)
    }
}

fn resource_changes(store: &Store, new: &Resource) -> Vec<TimelineEntry> {
    // A fleet's objects change by the thousand, so they are left to its findings.
    let spec = kinds::find(&new.id.kind).filter(|spec| spec.watch == WatchPolicy::Always);
    let (Some(spec), Some(old), Some(now)) = (spec, store.resource(&new.id), time_of_change(store, &new.id.cluster))
    else {
        return Vec::new();
    };
    let entry = |severity, text| TimelineEntry::new(now, Change::Phase, severity, &new.id, text);
    let mut entries = Vec::new();
    for condition in &new.conditions {
        let is_trouble = (spec.behaviour.health)(new, condition).is_some();
        let text = match old.condition(&condition.kind) {
            Some(before) if before.status != condition.status => format!("{condition} (was {})", before.status),
            None if is_trouble || condition.kind == Resource::PHASE => condition.to_string(),
            _ => continue,
        };
        entries.push(entry(Severity::warning_if(is_trouble), text.trim_start_matches("phase=").to_owned()));
    }
    for (verb, before, after) in [("runs", &old.current, &new.current), ("wants", &old.desired, &new.desired)] {
        if let (Some(before), Some(after)) = (before, after)
            && before != after
        {
            entries.push(entry(Severity::Info, format!("{verb} {after} (was {before})")));
        }
    }
    entries
}
