//! A container that the kubelet cannot create, most often for a missing Secret, `ConfigMap` or key.

use super::{Site, world};
use crate::{
    model::Container,
    triage::{Finding, Severity, Source},
};

const REASONS: [&str; 6] = [
    "CreateContainerConfigError",
    "CreateContainerError",
    "RunContainerError",
    "PreCreateHookError",
    "PreStartHookError",
    "PostStartHookError",
];

pub(super) fn check(site: &Site<'_>, container: &Container) -> Option<Finding> {
    let (reason, message) = container.waiting().filter(|(reason, _)| REASONS.contains(reason))?;
    // A failure to start is also recorded as an exit, and the two would take turns on screen.
    if reason == "RunContainerError" && container.last.is_some() {
        return None;
    }
    let label =
        if reason == "CreateContainerConfigError" { "container config error" } else { "cannot start the container" };
    let mut finding = site.finding(
        "config-error",
        Severity::Critical,
        format!("{label}: {}", world::gist(if message.is_empty() { reason } else { message })),
    );
    finding.explain("The kubelet cannot create the container as it is specified, so it has no log. It keeps trying, and succeeds once what is named here is put right.");
    finding.seen(site.pod()?.created);
    finding.seen(site.events("Failed").next().and_then(|event| event.last_seen));
    finding.quote(Source::Status, None, format!("{reason}: {message}"));
    site.suggest_describe(&mut finding);
    site.annotate_status(&mut finding, reason, message);
    Some(finding)
}
