//! A container whose image cannot be pulled.

use chrono::TimeDelta;

use crate::{
    diagnosis::{
        context::ContainerContext,
        finding::{Facts, Finding, RuleId, Severity, SharedCause, Source},
        rule::{Check, Rule},
        title,
    },
    model::StartFailure,
};

pub static RULE: Rule = Rule {
    id: RuleId("image-pull"),
    summary: "A container whose image cannot be pulled, with the registry's answer",
    check: Check::Container(|container| check(container).into_iter().collect()),
};

/// Which other pulls fail for the same reason.
#[derive(Clone, Copy)]
enum Reach {
    Image,
    /// Those that use the same credentials, which cannot be seen.
    Login,
    Registry,
}

/// What registries and runtimes say, and what it means.
const CAUSES: [(&[&str], &str, Reach); 9] = [
    (&["pull policy of never"], "it is not on the node, and its pull policy is Never", Reach::Image),
    (&["toomanyrequests", "rate limit"], "the registry is rate-limiting", Reach::Registry),
    (
        &["unauthorized", "authentication required", "denied", "403 forbidden"],
        "the registry refuses access",
        Reach::Login,
    ),
    (
        &["no match for platform", "no image found in", "no matching manifest"],
        "it has no build for this node's CPU",
        Reach::Image,
    ),
    (&["manifest unknown", "not found", "name unknown"], "the registry has no such image", Reach::Image),
    (&["x509"], "the registry's certificate is not trusted", Reach::Registry),
    (&["lookup ", "dial tcp", "i/o timeout", "handshake timeout"], "the registry cannot be reached", Reach::Registry),
    (
        &["500 internal", "502 bad gateway", "503 service", "504 gateway"],
        "the registry answers with a server error",
        Reach::Registry,
    ),
    (&["invalid reference", "couldn't parse image"], "its name is not valid", Reach::Image),
];

/// Answers that the kubelet's next few tries may not get.
const PASSING: [&str; 7] =
    ["QPS exceeded", "timeout", "connection reset", "unexpected EOF", "502 Bad", "503 Service", "504 Gateway"];
const RETRIES: TimeDelta = TimeDelta::minutes(2);

fn check(container: &ContainerContext<'_>) -> Option<Finding> {
    let target = &container.target;
    let status = container.wanted_status().filter(|status| status.start_failure() == Some(StartFailure::ImagePull))?;
    let (reason, message) = status.waiting()?;
    // During back-off the status may have lost the registry's answer, which an event still has.
    let failure = target.events("Failed").find(|event| event.message.starts_with("Failed to pull"));
    let answer = failure.map_or(message, |event| &event.message);
    let image = status.image.split('@').next().unwrap_or_default();
    let cause = cause(answer, &status.image);
    let title = match cause {
        Some((cause, _)) => format!("cannot pull image {image}: {cause}"),
        None if image.is_empty() => "cannot pull its image".to_owned(),
        None if failure.is_some() => format!("cannot pull image {image}: {}", title::excerpt(answer)),
        None => format!("cannot pull image {image}"),
    };

    let may_heal = PASSING.iter().any(|phrase| answer.contains(phrase)) && !answer.contains("lookup ");
    let is_early = may_heal && target.cluster.is_in_grace(target.pod()?.created, RETRIES);
    let mut finding = target.finding(RULE.id, if is_early { Severity::Info } else { Severity::Critical }, title);
    finding.distinguish_by(image);
    finding.facts = Facts::ImagePull;
    if !image.is_empty() {
        finding.share_cause(shared_cause(&status.image, cause, &finding.title));
    }
    let needed = if image.is_empty() { "it" } else { &status.image };
    finding.explain(&format!("The container cannot start without {needed}."));
    finding.count = failure.map_or(1, |event| event.count.into());
    finding.seen(target.pod()?.created);
    finding.seen(failure.and_then(|event| event.last_seen));
    finding.quote(Source::Status, None, format!("{reason}: {message}"));
    target.suggest_describe(&mut finding);
    target.suggest(&mut finding, "oc image info {image}");
    target.add_status_signature(&mut finding, reason, answer);
    Some(finding)
}

fn cause(answer: &str, image: &str) -> Option<(&'static str, Reach)> {
    // The image's own name could hold one of the phrases.
    let answer = answer.replace(image, "").to_lowercase();
    let (_, cause, reach) = CAUSES.iter().find(|(phrases, ..)| phrases.iter().any(|phrase| answer.contains(phrase)))?;
    Some((cause, *reach))
}

fn shared_cause(image: &str, cause: Option<(&str, Reach)>, own_title: &str) -> SharedCause {
    let registry = registry_of(image);
    let title = format!("cannot pull images from {registry}");
    match cause {
        Some((cause, Reach::Image)) => SharedCause::certain(RULE.id.0, [image, cause], own_title.to_owned()),
        Some((cause, Reach::Login)) => SharedCause::likely(RULE.id.0, [registry, cause], format!("{title}: {cause}")),
        Some((cause, Reach::Registry)) => {
            SharedCause::certain(RULE.id.0, [registry, cause], format!("{title}: {cause}"))
        }
        None => SharedCause::likely(RULE.id.0, [registry], title),
    }
}

/// By Docker's rule, which all runtimes follow.
fn registry_of(image: &str) -> &str {
    let host = image.split_once('/').map(|(first, _)| first);
    host.filter(|host| host.contains(['.', ':']) || *host == "localhost").unwrap_or("docker.io")
}

#[cfg(test)]
mod tests {
    use crate::{
        diagnosis::{ClusterDiagnosis, Diagnosis},
        testing::*,
    };

    #[test]
    fn an_image_pull_keeps_the_registrys_answer_during_back_off() {
        let mut cluster = Cluster::new();
        cluster.pod(&pending_pod(waiting("ImagePullBackOff", "Back-off pulling image")));
        cluster.event("Pod/web-0", "Failed", "Failed to pull image: manifest unknown", 4, 0).at(1000);
        cluster.expect(&["critical web: cannot pull image registry.example.com/app:1: the registry has no such image"]);
    }

    #[test]
    fn two_bad_images_in_one_pod_are_two_rows_and_a_mute_on_the_shared_id_covers_both() {
        let failing = |name: &str| with(waiting("ErrImagePull", "manifest unknown"), &json!({"name": name}));
        let patch = json!({
            "spec": {"containers": [{"name": "app", "image": "app:9"}, {"name": "proxy", "image": "proxy:7"}]},
            "status": {"containerStatuses": [failing("app"), failing("proxy")]},
        });
        let mut cluster = Cluster::new();
        cluster.pod(&with(pending_pod(json!({})), &patch)).expect(&[
            "critical web/app: cannot pull image app:9: the registry has no such image",
            "critical web/proxy: cannot pull image proxy:7: the registry has no such image",
        ]);
        let [first, second] = [0, 1].map(|row| cluster.findings()[row].id.clone());
        assert_eq!(cluster.findings()[1].aliases(), [&first]);
        cluster
            .toggle_mute(&second)
            .expect(&["critical web/app: cannot pull image app:9: the registry has no such image"]);
        let configured = std::iter::once(first).collect();
        let roots = ClusterDiagnosis::of_all(cluster.0.store(), &configured, cluster.0.questions(), None);
        assert!(Diagnosis::combine(roots, cluster.0.questions()).findings.iter().all(|finding| finding.muted));
    }

    #[test]
    fn a_registry_that_times_out_gets_two_minutes() {
        let mut cluster = Cluster::new();
        cluster.pod(&pod_with_image(
            "web-0",
            "app:1",
            0,
            waiting("ErrImagePull", "dial tcp 192.0.2.9:443: i/o timeout"),
        ));
        cluster
            .at(110)
            .expect(&[])
            .at(130)
            .expect(&["critical web: cannot pull image app:1: the registry cannot be reached"]);
    }
}
