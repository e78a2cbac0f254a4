//! A quota that has no room for what was asked.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    diagnosis::{
        context::{Clue, ClusterContext, FindingTarget, SymptomContext},
        dependencies,
        finding::{Certainty, Finding, RuleId, Severity},
        rule::{Check, Rule},
    },
    kinds::{self, admission::QUOTA},
    model::{
        ObjectRef,
        api::{Quota, quantity},
    },
    static_regex,
    store::Lookup,
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("quota"),
    summary: "A quota that refuses a request, or that has no room for an object which is missing",
    check: Check::Cause(|symptom| refusal(symptom).or_else(|| no_room(symptom)).into_iter().collect()),
};

fn refusal(symptom: &SymptomContext<'_>) -> Option<Clue> {
    static EXCEEDED: LazyLock<Regex> =
        static_regex!(r#"exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: ([^\s"]*[[:alnum:]])"#);
    let cluster = symptom.cluster;
    let (_, [name, requested, used, limited]) = EXCEEDED.captures(symptom.text)?.extract();
    let id = cluster.id(QUOTA, symptom.namespace(), name);
    // An operator's request may have been for another namespace, and a quota may have been changed or deleted since.
    match cluster.fetch(&id) {
        Lookup::Missing => return None,
        Lookup::Found(quota) if quota.body().is_some_and(|quota| has_room(quota, requested)) => return None,
        _ => {}
    }
    let amounts = used
        .split(',')
        .zip(limited.split(','))
        .filter_map(|(used, limit)| Some((used.split_once('=')?, limit.split_once('=')?.1)));
    let mut finding = describe(
        cluster,
        &id,
        &text::listed(amounts.map(|((resource, used), limit)| format!("{resource} {used} of {limit}"))),
    );
    finding.explain(&format!("It refused a request for {requested} more."));
    Some(Clue::fault(finding, Certainty::Certain, format!("quota {name} refuses its request")))
}

/// `requested` is as in a refusal: `limits.cpu=2,pods=1`.
fn has_room(Quota { status }: &Quota, requested: &str) -> bool {
    let fits = |(resource, amount): (&str, &str)| {
        let Some(limit) = status.hard.get(resource) else { return Some(!status.hard.is_empty()) };
        Some(quantity(status.used.get(resource)?)? + quantity(amount)? <= quantity(limit)?)
    };
    requested.split(',').all(|entry| entry.split_once('=').and_then(fits) == Some(true))
}

/// Whoever tried to create the missing object got the refusal, and the cluster keeps no trace of that.
fn no_room(symptom: &SymptomContext<'_>) -> Option<Clue> {
    let cluster = symptom.cluster;
    let missing = dependencies::missing_object(symptom)?;
    let resource = kinds::guess_plural(missing.kind.name());
    cluster.fetch_all(&QUOTA, &missing.namespace)?.into_iter().find_map(|quota| {
        let Quota { status } = quota.body()?;
        let (key, limit) = status.hard.iter().find(|(key, _)| key.trim_start_matches("count/") == resource)?;
        let used = status.used.get(key).filter(|used| quantity(used) >= quantity(limit))?;
        let mut finding = describe(cluster, &quota.id, &format!("{key} {used} of {limit}"));
        finding.explain(&format!("That is probably why {missing} was not created."));
        Some(Clue::fault(finding, Certainty::Likely, format!("it lacks {missing}, for which the quota has no room")))
    })
}

fn describe(cluster: &ClusterContext<'_>, quota: &ObjectRef, amounts: &str) -> Finding {
    let target = FindingTarget::of_object(cluster, quota);
    let mut finding = target.cause(RULE.id, format!("quota has no room: {amounts} used"));
    finding.severity = Severity::Warning;
    finding.explain(&format!("ResourceQuota {} limits what namespace {} may have.", quota.name, quota.namespace));
    finding.remedy = Some("Raise that limit in its spec.hard, or remove something that counts against it.".to_owned());
    finding
}

#[cfg(test)]
mod tests {
    use super::QUOTA;
    use crate::testing::*;

    #[test]
    fn a_quota_is_the_root_of_all_that_it_refuses_and_no_fault_while_it_refuses_nothing() {
        let refusal = "exceeded quota: team, requested: pods=1, used: pods=2, limited: pods=2";
        let mut cluster = Cluster::fully_read();
        cluster
            .resource(&QUOTA, "ns/team", &json!({"status": {"hard": {"pods": "2"}, "used": {"pods": "2"}}}))
            .expect(&[]);
        cluster
            .refused("api", refusal)
            .refused("web", refusal)
            .refused("batch", "no PriorityClass with name gold was found")
            .shows(expect![[r#"
                ResourceQuota/team: quota has no room: pods 2 of 2 used
                  StatefulSet/api (certain): cannot create pods: exceeded quota team, requested pods=1
                  StatefulSet/web (certain): cannot create pods: exceeded quota team, requested pods=1
                StatefulSet/batch: cannot create pods: no PriorityClass with name gold was found
            "#]]);
    }
}
