//! A container that the kubelet cannot create, most often for a missing Secret, ConfigMap or key.

use crate::{
    analysis::pattern,
    diagnosis::{
        context::ContainerContext,
        finding::{Finding, RuleId, Severity, Source},
        rule::{Check, Rule},
        title,
    },
    model::StartFailure,
};

pub static RULE: Rule = Rule {
    id: RuleId("config-error"),
    summary: "A container that the kubelet cannot create as it is specified",
    check: Check::Container(|container| check(container).into_iter().collect()),
};

fn check(container: &ContainerContext<'_>) -> Option<Finding> {
    let target = &container.target;
    let status = container.wanted_status()?;
    let (reason, message) = status.waiting()?;
    // The runtime's messages have the ids of containers in them. The kubelet's name only what is missing.
    let (label, variant) = match status.start_failure()? {
        StartFailure::Config => {
            ("container config error", message.replace(&*target.object.name, "").replace(&*target.object.uid, ""))
        }
        StartFailure::Runtime => ("cannot start the container", pattern::mask(message)),
        StartFailure::ImagePull => return None,
    };
    let title = format!("{label}: {}", title::excerpt(if message.is_empty() { reason } else { message }));
    let mut finding = target.finding(RULE.id, Severity::Critical, title);
    finding.distinguish_by(&variant);
    finding.explain("The kubelet cannot create the container as it is specified, so it has no log.");
    finding.explain("It keeps trying, and succeeds once what is named here is put right.");
    finding.seen(target.pod()?.created);
    finding.seen(target.events("Failed").next().and_then(|event| event.last_seen));
    finding.quote(Source::Status, None, format!("{reason}: {message}"));
    target.suggest_describe(&mut finding);
    target.add_status_signature(&mut finding, reason, message);
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_config_error_names_what_is_missing_and_ends_with_the_pod() {
        let mut cluster = Cluster::new();
        cluster
            .pod(&pending_pod(waiting("CreateContainerConfigError", "secret \"db\" not found")))
            .expect(&["critical web: container config error: secret \"db\" not found"]);
        cluster.observe(Observation::Deleted(pod_id("web-0"))).expect(&[]);
    }
}
