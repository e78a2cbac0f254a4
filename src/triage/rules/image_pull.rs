//! A container whose image cannot be pulled.

use super::{Site, world};
use crate::{
    model::Container,
    triage::{Finding, Severity, Source},
};

const REASONS: [&str; 7] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
];

/// What registries and runtimes say, and what it means.
const CAUSES: [(&[&str], &str); 8] = [
    (&["pull policy of never"], "it is not on the node, and its pull policy is Never"),
    (&["toomanyrequests", "rate limit"], "the registry is rate-limiting"),
    (&["unauthorized", "authentication required", "denied", "403 forbidden"], "the registry refuses access"),
    (&["no match for platform", "no image found in", "no matching manifest"], "it has no build for this node's CPU"),
    (&["manifest unknown", "not found", "name unknown"], "the registry has no such image"),
    (&["x509"], "the registry's certificate is not trusted"),
    (&["lookup ", "dial tcp", "i/o timeout"], "the registry cannot be reached"),
    (&["invalid reference", "couldn't parse image"], "its name is not valid"),
];

pub(super) fn check(site: &Site<'_>, container: &Container) -> Option<Finding> {
    let (reason, message) = container.waiting().filter(|(reason, _)| REASONS.contains(reason))?;
    // During back-off the status may have lost the registry's answer, which an event still has.
    let failure = site.events("Failed").find(|event| event.message.starts_with("Failed to pull"));
    let detail = failure.map_or(message, |event| &event.message);
    let lower = detail.replace(&*container.image, "").to_lowercase();
    let cause =
        CAUSES.iter().find(|(phrases, _)| phrases.iter().any(|phrase| lower.contains(phrase))).map(|(_, cause)| *cause);
    let image = container.image.split('@').next().unwrap_or_default();
    let title = format!(
        "cannot pull image {}{}",
        world::gist(image),
        cause.map(|cause| format!(": {cause}")).unwrap_or_default()
    );

    let mut finding = site.finding("image-pull", Severity::Critical, title);
    finding.explain(&format!("The container cannot start without {}.", container.image));
    finding.count = failure.map_or(1, |event| event.count.into());
    finding.seen(site.pod()?.created);
    finding.seen(failure.and_then(|event| event.last_seen));
    finding.quote(Source::Status, None, format!("{reason}: {message}"));
    site.suggest_describe(&mut finding);
    site.suggest(&mut finding, "oc image info {image}");
    site.annotate_status(&mut finding, reason, detail);
    Some(finding)
}
