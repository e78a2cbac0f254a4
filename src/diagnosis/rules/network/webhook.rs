//! A webhook that cannot be called, for a reason that only the callers' errors show.

use super::backend::{self, Trouble};
use crate::{
    analysis::call::CallFailure,
    diagnosis::{
        context::{Clue, FindingTarget, Serving, SymptomContext, failed_webhook},
        finding::{Certainty, Dependency, Finding, RuleId, Standing},
        rule::{Check, Rule},
        title,
    },
    model::{
        Kind, Relation,
        api::{Backend, PodSpec},
    },
    store::Lookup,
};

pub static RULE: Rule = Rule {
    id: RuleId("webhook"),
    summary: "A webhook whose calls fail though its Service is not seen to be down, as with a certificate that the API server does not trust",
    check: Check::Cause(|symptom| check(symptom).into_iter().collect()),
};

fn check(symptom: &SymptomContext<'_>) -> Option<Clue> {
    let cluster = symptom.cluster;
    let webhook = failed_webhook(symptom)?;
    let backend = webhook.backend?;
    let target = FindingTarget::of_object(cluster, &webhook.object);
    let id = cluster.id(Kind::SERVICE, &backend.namespace, &backend.name);
    let serving = match cluster.look_up(&id) {
        Lookup::Found(service) => Serving::of(cluster, service, true),
        Lookup::NotRead if symptom.text.contains(&format!("service \"{}\" not found", backend.name)) => {
            let finding =
                Finding { standing: Standing::IfCause, ..backend::describe(&target, backend, &Trouble::NoService) };
            return Some(Clue::fault(finding, Certainty::Certain, webhook.via()));
        }
        Lookup::Missing if !backend.name.is_empty() => return None,
        Lookup::Missing | Lookup::NotRead => Serving::Unknown,
    };
    // An error from before the webhook came back says nothing of it now.
    let is_over = symptom.text.contains("no endpoints available")
        || !symptom.finding.severity.is_loud()
        || matches!(&serving, Serving::Ready(pods) if symptom.has_ended_before(pods));
    if serving.is_broken() || is_over && !matches!(serving, Serving::Unknown) {
        return None;
    }
    let mut finding = describe(symptom, &target, backend);
    if let Serving::Ready(pods) = serving {
        finding.explain(&format!("Its Service {} has ready pods.", backend.name));
        let secrets = pods[0].spec().into_iter().flat_map(PodSpec::secrets);
        for secret in secrets.map(|name| cluster.id(Kind::SECRET, &id.namespace, name)) {
            let writers = cluster.state.references.sources(Relation::Writes, &secret);
            finding.needs.extend(
                writers.map(|writer| Dependency::likely(writer, format!("its server mounts Secret {}", secret.name))),
            );
        }
    }
    Some(Clue::fault(finding, Certainty::Certain, webhook.via()))
}

fn describe(symptom: &SymptomContext<'_>, target: &FindingTarget<'_>, backend: &Backend) -> Finding {
    let line = symptom.text.lines().find(|line| line.contains("webhook")).unwrap_or_default();
    let is_tls = symptom.calls.iter().any(|call| call.failure == CallFailure::Tls);
    let reason = line.find("x509: ").map_or_else(|| line.rsplit("\": ").next().unwrap_or(line), |start| &line[start..]);
    let name = if backend.webhook.is_empty() {
        "conversion webhook".to_owned()
    } else {
        format!("webhook {}", backend.webhook)
    };
    let mut finding = target
        .cause(RULE.id, format!("{name} cannot be called: {}", title::excerpt(reason.trim_end_matches(['"', '}']))));
    finding.explain(if backend.is_optional {
        "Its failure policy is Ignore, so requests go on without it."
    } else {
        "The API server refuses every request that the webhook covers."
    });
    finding.remedy = Some(if is_tls {
        "Renew the server's certificate, and make clientConfig.caBundle hold the authority that signed it.".to_owned()
    } else {
        "Check that the API server can reach the address in its clientConfig.".to_owned()
    });
    finding
}
