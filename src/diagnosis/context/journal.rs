//! What the kubelet and the runtime of a sick node log. Most of their errors are about one pod, or are always there.

use chrono::TimeDelta;

use super::target::FindingTarget;
use crate::{
    analysis::{Cause, Level, message},
    diagnosis::{
        finding::{Finding, Source},
        title,
    },
    model::Time,
    store::MatchCounter,
    time,
};

/// A kubelet may fail for this long before the node's status shows it.
const LEAD_TIME: TimeDelta = TimeDelta::minutes(15);
const QUOTED: usize = 3;

pub struct JournalError<'a> {
    /// `kubelet` or `crio`.
    unit: &'a str,
    counter: &'a MatchCounter,
}

impl JournalError<'_> {
    /// The program exited on it.
    pub fn is_fatal(&self) -> bool {
        let line = &self.counter.last.line;
        match &self.counter.last.cause {
            Cause::Crash(crash, _) => !crash.recovered,
            Cause::Signature(hit) if hit.includes("kubelet-cannot-start") => true,
            _ => message::level(line) == Some(Level::Fatal),
        }
    }

    /// `kubelet logs: ERROR`
    pub fn summary(&self) -> String {
        let error = match &self.counter.last.cause {
            Cause::Crash(crash, _) => crash.message.clone(),
            _ => message::message_of(&self.counter.last.line),
        };
        format!("{} logs: {}", self.unit, title::excerpt(&error))
    }

    fn came_with(&self, trouble: Time) -> bool {
        let MatchCounter { first_time, last, .. } = self.counter;
        let is_new = match &last.cause {
            Cause::Signature(hit) if hit.is_noise() => return false,
            // Its counter also has the times when the node started, and the API server was not up yet.
            Cause::Signature(_) => true,
            _ => !time::is_apart(*first_time, Some(trouble), LEAD_TIME),
        };
        let has_gone_on = last.time >= Some(trouble) && self.counter.frequent_at >= Some(trouble - LEAD_TIME);
        let is_about_pod = ["pod", "containerID"].iter().any(|key| message::field(&last.line, key).is_some());
        if self.is_fatal() {
            !time::is_apart(last.time, Some(trouble), LEAD_TIME)
        } else {
            is_new && has_gone_on && !is_about_pod && !last.is_minor
        }
    }
}

impl<'a> FindingTarget<'a> {
    /// Quotes the errors that came with this node's trouble, and returns the likeliest cause among them.
    pub fn cite_journal(&self, finding: &mut Finding, trouble: Option<Time>) -> Option<JournalError<'a>> {
        let trouble = trouble?;
        let units = &self.cluster.state.pods.get(&self.object.by_name())?.containers;
        let mut errors: Vec<_> = units
            .iter()
            .flat_map(|unit| unit.counters.iter().map(|counter| JournalError { unit: &unit.name, counter }))
            .filter(|error| error.came_with(trouble))
            .collect();
        errors.sort_by_key(|error| {
            let is_vague = title::is_vague(&message::message_of(&error.counter.last.line));
            std::cmp::Reverse((error.is_fatal(), !is_vague, error.counter.recent_count))
        });
        for JournalError { unit, counter } in errors.iter().take(QUOTED) {
            finding.quote(Source::Log, counter.last.time, format!("{unit}: {}", counter.last.line));
        }
        errors.into_iter().next()
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        model::{ContainerRef, Line, LogEvent, StreamRef},
        testing::*,
    };

    fn log(cluster: &mut Cluster, unit: &str, seconds: std::ops::Range<i64>, text: &str) {
        let node = cluster.state().node("worker").found().unwrap().node.id.by_name();
        let stream = StreamRef { container: ContainerRef { pod: node, name: unit.into() }, instance: "now".into() };
        let lines = seconds.step_by(5).map(|second| Line { time: Some(at(second)), text }).collect();
        cluster.observe(Observation::Log(stream, LogEvent::Lines(lines)));
    }

    fn error(text: &str) -> String {
        format!("E0102 15:04:05.000000 1 kubelet.go:1] {text}")
    }

    #[test]
    fn a_silent_node_is_explained_by_the_error_that_came_with_its_trouble() {
        let mut cluster = Cluster::new();
        cluster.node(&node_down(5000)).at(6000);
        log(&mut cluster, "kubelet", 0..6000, &error("cannot read the stats of a cgroup"));
        log(&mut cluster, "kubelet", 4900..6000, &error(r#""Error syncing pod" err="no sandbox" pod="ns/web-0""#));
        cluster.expect(&["critical worker: node worker is down: Kubelet stopped posting node status"]);
        assert_eq!(cluster.findings().len(), 1);

        log(
            &mut cluster,
            "kubelet",
            4950..6000,
            &error(r#""Unable to register node" err="its client certificate is gone""#),
        );
        cluster.expect(&["critical worker: node worker is down, and kubelet logs: its client certificate is gone"]);
        log(&mut cluster, "crio", 4990..4991, r#"time="2024-01-02 15:04:05" level=fatal msg="the storage is corrupt""#);
        cluster.expect(&["critical worker: node worker is down, and crio logs: the storage is corrupt"]);
    }

    #[test]
    fn a_node_that_says_what_is_wrong_has_the_journal_as_evidence() {
        let line = error("cannot free the space of any image");
        let mut cluster = Cluster::fully_read();
        cluster.node(&conditions(&["Ready=True", "DiskPressure=True Full: kubelet has disk pressure"]));
        log(&mut cluster, "kubelet", 0..600, &line);
        cluster.expect(&["warning worker: node worker has DiskPressure: kubelet has disk pressure"]);
        assert_eq!(cluster.worst().evidence[1].text, format!("kubelet: {line}"));
    }
}
