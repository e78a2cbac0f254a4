//! The wording of a failing condition, which is the same for one object and for a fleet of them.

use chrono::TimeDelta;

use super::{cluster::ClusterContext, target::FindingTarget};
use crate::{
    diagnosis::{
        finding::{Finding, RuleId, Severity, Source},
        title,
    },
    kinds::{self, ConditionSeverity, acm, olm},
    model::{Condition, Kind, Resource},
    store::FailingCondition,
    time,
};

/// A finding with no signature has an id that begins with this.
pub const CONDITION: &str = "condition";
/// With manual approval, an update may be left waiting on purpose.
const APPROVAL_EXPECTED_WITHIN: TimeDelta = TimeDelta::hours(24);
/// Even a cloud database or a cluster is made in less.
const LONGEST_WAIT: TimeDelta = TimeDelta::hours(2);
const UNUSED_AFTER: TimeDelta = TimeDelta::days(7);

pub fn condition_severity(cluster: &ClusterContext<'_>, failing: &FailingCondition) -> Severity {
    let age = cluster.age(failing.since());
    let is_fault = match failing.severity {
        ConditionSeverity::Advisory | ConditionSeverity::Waiting => false,
        ConditionSeverity::UnderWay => cluster.age(failing.condition.since) > LONGEST_WAIT,
        ConditionSeverity::Transient => !cluster.may_pass(failing),
        ConditionSeverity::Slow => {
            cluster.age(failing.since().max(acm::last_progress(&failing.resource))) > cluster.thresholds.stuck_upgrade
        }
        ConditionSeverity::Failure => !olm::awaits_approval(&failing.condition) || age <= APPROVAL_EXPECTED_WITHIN,
    };
    Severity::warning_if(
        is_fault && !cluster.was_not_asked_about(&failing.resource.id) && !seems_unused(cluster, failing),
    )
}

/// Products ship objects that are not ready until someone sets them up. Nobody is waiting for one so old.
pub fn seems_unused(
    cluster: &ClusterContext<'_>,
    FailingCondition { resource, condition, hit, .. }: &FailingCondition,
) -> bool {
    let broke_later = time::is_apart(resource.created, condition.since, cluster.thresholds.stuck_pending);
    let last_write = resource.edits.iter().map(|edit| edit.time).chain([condition.since]).max().flatten();
    let is_unknown = hit.is_none() && kinds::find(&resource.id.kind).is_none();
    is_unknown
        && condition.kind == "Ready"
        && !broke_later
        && time::is_apart(last_write, Some(cluster.now), UNUSED_AFTER)
}

pub fn condition_finding(cluster: &ClusterContext<'_>, rule: RuleId, failing: &FailingCondition) -> Finding {
    let FailingCondition { resource, condition, hit, .. } = failing;
    let target = FindingTarget::of_object(cluster, &resource.id);
    let kind = &resource.id.kind;
    let mut finding = match hit {
        Some(hit) => target.signature_finding(rule, hit, &condition.message, false),
        None => Finding {
            id: target.id(CONDITION, [kind.name(), &condition.kind]),
            explanation: format!("{} says so in its status, and no signature knows more.", resource.id.name),
            ..target.finding(rule, Severity::Info, title_of(kind, condition))
        },
    };
    finding.severity = condition_severity(cluster, failing);
    if seems_unused(cluster, failing) {
        finding
            .explain("Nothing shows that it was ever ready, and it has not changed for a week. It may not be in use.");
    }
    finding.seen(failing.since());
    let health = kinds::behaviour(kind).health;
    for condition in resource.conditions.iter().filter(|condition| health(resource, condition).is_some()) {
        quote_condition(&mut finding, resource, condition);
    }
    target.suggest_yaml(&mut finding);
    finding
}

pub fn quote_condition(finding: &mut Finding, resource: &Resource, condition: &Condition) {
    let line = format!("{}: {}", resource.id.name, FailingCondition::line(resource, condition));
    finding.quote(Source::Status, condition.since, line);
}

fn title_of(kind: &Kind, condition: &Condition) -> String {
    let state = if condition.kind == Resource::PHASE {
        format!("is {}", condition.status)
    } else {
        format!("has {}", condition.state())
    };
    match [&condition.message, &condition.reason].into_iter().find(|part| !part.is_empty()) {
        Some(detail) => format!("{kind} {state}: {}", title::excerpt(detail)),
        None => format!("{kind} {state}"),
    }
}
