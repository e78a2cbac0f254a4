//! Judges a custom resource by the words that controllers commonly use in conditions and phases.

use heck::ToSnakeCase;
use serde_json::Value;

use super::{
    spec::ConditionSeverity::{self, Failure, Transient, UnderWay, Waiting},
    wire::{timestamp, word},
};
use crate::model::{Condition, Reconciling, Resource};

/// Whole words of a type, a reason or a phase, in lower case.
const FAILING: &[&str] = &[
    "aborted",
    "broken",
    "crash",
    "degraded",
    "denied",
    "err",
    "error",
    "errored",
    "errors",
    "exceeded",
    "expired",
    "fail",
    "failed",
    "failing",
    "failure",
    "forbidden",
    "invalid",
    "misconfigured",
    "refused",
    "rejected",
    "stalled",
    "timeout",
    "unable",
    "unauthorized",
    "unhealthy",
    "unreachable",
];
const UNDER_WAY: &[&str] = &[
    "awaiting",
    "creating",
    "deleting",
    "deploying",
    "init",
    "initializing",
    "installing",
    "issuing",
    "migrating",
    "pending",
    "preparing",
    "progress",
    "progressing",
    "provisioning",
    "reconciling",
    "restoring",
    "scaling",
    "scheduling",
    "starting",
    "syncing",
    "terminating",
    "updating",
    "upgrading",
    "wait",
    "waiting",
];
const SWITCHED_OFF: &[&str] =
    &["disabled", "halted", "hibernated", "hibernating", "idle", "paused", "stopped", "suspended"];
/// The types that speak for the whole object, and are good when true.
const SUMMARIES: &[&str] = &[
    "Accepted",
    "Admitted",
    "Available",
    "Established",
    "Healthy",
    "Programmed",
    "Ready",
    "ResolvedRefs",
    "Succeeded",
    "Synced",
    "Valid",
];
/// A type that ends with one of these is good when true, as `FailureDomainsReady` is.
const GOOD_ENDINGS: &[&str] = &["available", "configured", "enabled", "free", "handled", "ready", "resolved", "synced"];
/// The last word of a field that holds a phase.
const PHASE_FIELDS: &[&str] = &["health", "phase", "state", "status"];
const MESSAGE_FIELDS: [&str; 6] = ["failureMessage", "errorMessage", "message", "error", "reason", "description"];

pub fn health(resource: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    let severity = if condition.kind == Resource::PHASE {
        of_phase(&condition.status)
    } else {
        of_condition(resource, condition)
    }?;
    let is_switched_off = has_any(resource.phase(), SWITCHED_OFF) || has_any(&condition.reason, SWITCHED_OFF);
    let is_excused = resource.reconciling != Reconciling::Current || is_switched_off;
    Some(if is_excused { Waiting } else { severity })
}

fn of_phase(phase: &str) -> Option<ConditionSeverity> {
    if says_failure(phase) || matches!(phase, "red" | "Unavailable") { Some(Failure) } else { None }
}

fn of_condition(resource: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    let Condition { kind, status, reason, message, .. } = condition;
    if says_failure(kind) && !ends_with_any(kind, GOOD_ENDINGS) {
        // Argo CD lists only the conditions that hold, and gives them no status.
        return if matches!(status.as_str(), "True" | "") { Some(Failure) } else { None };
    }
    if status == "Unknown" {
        return None;
    }
    if status != "False" || !SUMMARIES.contains(&kind.as_str()) {
        // Many types are false all their lives, and `Complete` is true after a failure too. The reason tells.
        let is_overruled = resource.is_true("Ready");
        return if says_failure(reason) && !is_overruled { Some(Transient) } else { None };
    }
    let is_at_work = |other: &Condition| other.is_true() && has_any(&other.kind, UNDER_WAY);
    let is_under_way = [reason, message, resource.phase()].iter().any(|text| has_any(text, UNDER_WAY))
        || resource.conditions.iter().any(is_at_work);
    // With nothing said, it cannot be told from an object that is still starting.
    let is_unexplained = reason.is_empty() && message.is_empty();
    if says_failure(reason) {
        Some(Failure)
    } else if says_failure(message) {
        Some(Transient)
    } else if is_under_way {
        Some(UnderWay)
    } else if is_unexplained {
        Some(Waiting)
    } else {
        Some(Transient)
    }
}

/// The status's phase, under whatever name. Of several, one that tells of a failure.
pub fn phase(status: &Value) -> Option<Condition> {
    let parts = status.as_object()?.values().filter(|part| part.is_object());
    let phases = std::iter::once(status).chain(parts).flat_map(|part| phases_in(part).map(move |phase| (phase, part)));
    let (phase, part) = match phases.into_iter().find(|(phase, _)| of_phase(phase).is_some()) {
        Some(failed) => failed,
        None if word(&status["failureMessage"]).is_some() => ("Failed", status),
        None if word(&status["error"]["message"]).is_some() => ("Error", &status["error"]),
        None if status["healthy"] == false => ("Unhealthy", status),
        None => (status["phase"].as_str().or_else(|| phases_in(status).next())?, status),
    };
    let fields = [part, status].into_iter().flat_map(|part| MESSAGE_FIELDS.map(|field| &part[field]));
    let message = fields.chain([&status["validationErrors"][0], &status["errors"][0]]).find_map(word);
    Some(Condition {
        kind: Resource::PHASE.to_owned(),
        status: word(&phase.into())?.to_string(),
        reason: String::new(),
        message: message.unwrap_or_default().to_string(),
        since: ["finishedAt", "completionTime", "completionTimestamp"]
            .iter()
            .find_map(|field| timestamp(&status[field])),
    })
}

fn phases_in(part: &Value) -> impl Iterator<Item = &str> {
    part.as_object()
        .into_iter()
        .flatten()
        .filter(|(field, _)| ends_with_any(field, PHASE_FIELDS))
        .filter_map(|(_, value)| value.as_str())
}

/// `NoErrors` and `NotDegraded` say the opposite.
fn says_failure(text: &str) -> bool {
    let words = words(text);
    let is_negated = |index: usize| index > 0 && matches!(words[index - 1].as_str(), "no" | "not" | "without");
    words.iter().enumerate().any(|(index, word)| FAILING.contains(&word.as_str()) && !is_negated(index))
}

fn has_any(text: &str, wanted: &[&str]) -> bool {
    words(text).iter().any(|word| wanted.contains(&word.as_str()))
}

fn ends_with_any(text: &str, wanted: &[&str]) -> bool {
    words(text).last().is_some_and(|last| wanted.contains(&last.as_str()))
}

/// The words of `CamelCase`, `SNAKE_CASE` or prose, in lower case.
fn words(text: &str) -> Vec<String> {
    text.to_snake_case().split('_').map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn is_loud(body: &Value, second: i64) -> bool {
        let mut cluster = Cluster::new();
        cluster.at(second).resource(&Kind::new("example.io", "Widget"), "ns/one", body);
        cluster.findings().iter().any(|finding| finding.severity.is_loud())
    }

    #[test]
    fn a_failure_is_loud_at_once() {
        let by_condition =
            ["Degraded=True", "Ready=False ReconcileError", "InvalidSpec=True"].map(|line| conditions(&[line]));
        let of_parent = conditions(&["ResolvedRefs=False RefNotFoundError"])["status"].take();
        let by_field = [
            json!({"phase": "Failed"}),
            json!({"error": {"message": "no class"}}),
            json!({"parents": [of_parent]}),
            json!({"db": {"health": "red"}}),
            json!({"healthy": false}),
        ]
        .map(|status| json!({"status": status}));
        for body in by_condition.iter().chain(&by_field) {
            assert!(is_loud(body, 10), "{body}");
        }
    }

    #[test]
    fn what_may_heal_gets_five_minutes() {
        for line in ["Ready=False NoReplicas", "Deployed=False InstallFailed", "Complete=True JobFailed"] {
            assert_eq!([10, 400].map(|second| is_loud(&conditions(&[line]), second)), [false, true], "{line}");
        }
    }

    #[test]
    fn what_is_well_starting_switched_off_or_out_of_date_is_never_loud() {
        let lines = [
            "Degraded=False",
            "NoErrors=True",
            "ErrorFree=True",
            "FailureDomainsReady=True",
            "Paused=False",
            "Ready=Unknown",
            "Ready=False",
            "Ready=False Provisioning",
            "Ready=False Suspended",
        ];
        let excuses = [
            json!({"spec": {"suspend": true}}),
            json!({"status": {"printableStatus": "Stopped"}}),
            json!({"metadata": {"generation": 2}, "status": {"observedGeneration": 1}}),
        ];
        let not_ready = excuses.map(|excuse| with(conditions(&["Ready=False SyncFailed"]), &excuse));
        for body in lines.map(|line| conditions(&[line])).iter().chain(&not_ready) {
            assert!(!is_loud(body, 4000), "{body}");
        }
    }
}
