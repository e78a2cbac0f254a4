//! The kernel killed a container for lack of memory. Such a kill leaves nothing in the log.

use super::Site;
use crate::{
    model::Termination,
    triage::{Finding, Severity},
};

pub(super) fn check(site: &Site<'_>, end: &Termination) -> Option<Finding> {
    if !end.is_oom_kill() {
        return None;
    }
    let (title, explanation) = match site.status().and_then(|container| container.memory_limit.as_ref()) {
        Some(limit) => (
            format!("OOM killed, memory limit {limit}"),
            format!("It ran out of memory, most likely by reaching its limit of {limit}."),
        ),
        None => (
            "OOM killed, with no memory limit set".to_owned(),
            "It has no memory limit, so the node itself probably ran out of memory.".to_owned(),
        ),
    };
    let mut finding = Finding { explanation, ..site.finding("oom-kill", Severity::Info, title) };
    site.annotate_status(&mut finding, &end.reason, &end.message);
    site.suggest(&mut finding, "kubectl top pod -n {namespace} {pod} --containers");
    Some(finding)
}
