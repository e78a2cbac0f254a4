//! Managed clusters that fell silent after their agents had said that they could not renew their certificates.

use crate::{
    diagnosis::{
        context::{Clue, FindingTarget, SymptomContext, quote_condition},
        finding::{Certainty, Facts, RuleId},
        rule::{Check, Rule},
        title,
    },
    kinds::acm,
    model::ObjectRef,
};

pub static RULE: Rule = Rule {
    id: RuleId("agent-certificate"),
    summary: "Silent managed clusters whose agents had all failed to renew their client certificates",
    check: Check::Cause(|symptom| check(symptom).into_iter().collect()),
};

fn check(&SymptomContext { cluster, finding, .. }: &SymptomContext<'_>) -> Option<Clue> {
    let Facts::FleetOutage(_) = finding.facts else { return None };
    let failure_of = |id: &ObjectRef| {
        let silent = cluster.state.resources.get(id)?;
        Some((silent, silent.condition("ClusterCertificateRotated").filter(|rotated| rotated.status == "False")?))
    };
    let silent = finding.subjects.iter().map(|subject| &subject.object).filter(|id| id.kind == acm::MANAGED_CLUSTER);
    let failures: Vec<_> = silent.map(failure_of).collect::<Option<_>>()?;
    let &(first, failure) = failures.first()?;
    let target = FindingTarget::of_object(cluster, &first.id);
    let mut cause =
        target.cause(RULE.id, format!("agent cannot renew its certificate: {}", title::excerpt(&failure.message)));
    cause.places = failures.iter().map(|(silent, _)| silent.id.name.to_string()).collect();
    cause.explain("Once its certificate has expired, an agent cannot report to the hub.");
    cause.seen(failure.since);
    quote_condition(&mut cause, first, failure);
    target.add_status_signature(&mut cause, &failure.reason, &failure.message);
    target.suggest(&mut cause, "oc get csr -l open-cluster-management.io/cluster-name={name}");
    Some(Clue::fault(cause, Certainty::Likely, "the agent needs that certificate to renew its lease"))
}
