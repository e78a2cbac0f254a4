//! A policy that refuses requests. A workload that breaks a settled policy is itself the thing to fix, so the policy
//! is the cause only if it is newer than the workload, or refuses several.

use std::sync::LazyLock;

use chrono::TimeDelta;
use regex::Regex;

use crate::{
    diagnosis::{
        context::{Clue, FindingTarget, SymptomContext},
        finding::{Certainty, Finding, RuleId},
        rule::{Check, Rule},
        title,
    },
    kinds::admission::{ADMISSION_POLICY, LIMIT_RANGE, QUOTA},
    model::{Kind, Resource, Time},
    static_regex,
};

pub static RULE: Rule = Rule {
    id: RuleId("admission"),
    summary: "A limit range, pod security level, admission policy or webhook that refuses several workloads, or one that it is newer than",
    check: Check::Cause(|symptom| check(symptom).into_iter().collect()),
};

const CHANGED_LATELY: TimeDelta = TimeDelta::hours(24);

struct Refusal<'a> {
    policy: &'a Resource,
    /// The part of the error that every refusal by this policy has.
    phrase: &'a str,
    /// Its field that holds the rule.
    field: &'static str,
    title: String,
}

fn check(symptom: &SymptomContext<'_>) -> Option<Clue> {
    let SymptomContext { cluster, finding, .. } = *symptom;
    let Refusal { policy, phrase, field, title } =
        [limit_range, pod_security, named].iter().find_map(|find| find(symptom))?;
    let changed = changed_at(policy, field);
    let created = cluster.look_up(&finding.root).found().and_then(|workload| workload.created);
    let is_newer = created.is_some() && changed > created && cluster.age(changed) < CHANGED_LATELY;
    let is_refused_too = |other: &Finding| {
        let is_covered =
            policy.id.namespace.is_empty() && policy.id.kind != Kind::NAMESPACE || other.root.is_beside(&finding.root);
        is_covered
            && other.root != finding.root
            && other.severity.is_loud()
            && other.evidence.iter().any(|evidence| evidence.text.contains(phrase))
    };
    if !is_newer && !symptom.all.iter().any(is_refused_too) {
        return Some(Clue::Note(format!("The rule that it breaks is in {field} of {}.", policy.id)));
    }
    let mut cause = FindingTarget::of_object(cluster, &policy.id).cause(RULE.id, title);
    cause.explain(if is_newer {
        "It was set after the workload that it refuses was created."
    } else {
        "It refuses several workloads."
    });
    cause.remedy = Some(format!("Relax its {field}, or change the workloads to meet it."));
    Some(Clue::fault(cause, Certainty::Certain, format!("{} refuses its request", policy.id)))
}

fn changed_at(policy: &Resource, field: &str) -> Option<Time> {
    policy.last_edit(field).map_or(policy.created, |edit| edit.time)
}

fn limit_range<'a>(symptom: &SymptomContext<'a>) -> Option<Refusal<'a>> {
    static LIMIT: LazyLock<Regex> = static_regex!(
        r"(?-u)((?:(?:maximum|minimum) [\w./-]+ usage|[\w./-]+ max limit to request ratio) per \w+ is [\w.]*\w)"
    );
    let phrase = LIMIT.find(symptom.text)?.as_str();
    let ranges = symptom.cluster.fetch_all(&LIMIT_RANGE, symptom.namespace())?;
    let policy = ranges.into_iter().max_by_key(|range| changed_at(range, "spec.limits"))?;
    Some(Refusal { policy, phrase, field: "spec.limits", title: format!("LimitRange refuses pods: {phrase}") })
}

fn pod_security<'a>(symptom: &SymptomContext<'a>) -> Option<Refusal<'a>> {
    static VIOLATION: LazyLock<Regex> = static_regex!(r#"(?-u)violates PodSecurity "(\w+)"#);
    let (phrase, [level]) = VIOLATION.captures(symptom.text)?.extract();
    let policy = symptom.cluster.fetch(&symptom.cluster.id(Kind::NAMESPACE, "", symptom.namespace())).found()?;
    let title = format!("namespace enforces PodSecurity level {level}, which refuses pods");
    Some(Refusal { policy, phrase, field: "metadata.labels.pod-security.kubernetes.io/enforce", title })
}

/// The errors that give the policy's name.
fn named<'a>(symptom: &SymptomContext<'a>) -> Option<Refusal<'a>> {
    static DENIAL: LazyLock<Regex> = static_regex!(
        r#"(admission webhook|ValidatingAdmissionPolicy|failed quota:) ["']?((?-u)[\w.-]+)(?:["'] [^:]*denied[^:]*)?: (.*)"#
    );
    let cluster = symptom.cluster;
    let (_, [kind, name, reason]) = DENIAL.captures(symptom.text)?.extract();
    let (policy, field, label) = match kind {
        "admission webhook" => (cluster.webhook_named(name)?.0, "webhooks", format!("webhook {name}")),
        "failed quota:" => {
            (cluster.fetch(&cluster.id(QUOTA, symptom.namespace(), name)).found()?, "spec.hard", "quota".to_owned())
        }
        _ => (
            cluster.fetch(&cluster.id(ADMISSION_POLICY, "", name)).found()?,
            "spec.validations",
            "admission policy".to_owned(),
        ),
    };
    Some(Refusal { policy, phrase: name, field, title: format!("{label} denies requests: {}", title::excerpt(reason)) })
}

#[cfg(test)]
mod tests {
    use super::LIMIT_RANGE;
    use crate::testing::*;

    const REFUSAL: &str = "maximum memory usage per Container is 32Mi, but limit is 64Mi";

    #[test]
    fn a_settled_policy_leaves_the_blame_with_the_one_workload_that_breaks_it() {
        let mut cluster = Cluster::fully_read();
        cluster.resource(&LIMIT_RANGE, "ns/caps", &json!({})).refused("web", REFUSAL).shows(expect![[r#"
            StatefulSet/web: cannot create pods: maximum memory usage per Container is 32Mi, but limit is 64Mi
        "#]]);
        cluster.explains("spec.limits of limitrange ns/caps").refused("api", REFUSAL).shows(expect![[r#"
            LimitRange/caps: LimitRange refuses pods: maximum memory usage per Container is 32Mi
              StatefulSet/api (certain): cannot create pods: maximum memory usage per Container is 32Mi, but limit is 64Mi
              StatefulSet/web (certain): cannot create pods: maximum memory usage per Container is 32Mi, but limit is 64Mi
        "#]]);
    }

    #[test]
    fn a_policy_that_was_tightened_takes_the_blame() {
        let mut cluster = Cluster::fully_read();
        cluster
            .resource(&LIMIT_RANGE, "ns/caps", &edited("kubectl-edit", "spec.limits", 800))
            .refused("web", REFUSAL)
            .shows(expect![[r#"
                LimitRange/caps: LimitRange refuses pods: maximum memory usage per Container is 32Mi
                  StatefulSet/web (certain): cannot create pods: maximum memory usage per Container is 32Mi, but limit is 64Mi
            "#]]);
    }
}
