//! The kernel killed a container for lack of memory. Such a kill leaves nothing in the log.

use crate::diagnosis::{
    context::{ContainerContext, Exit, ExitCause},
    finding::{Finding, RuleId, Severity, SharedCause},
    rule::{Check, Rule},
};

pub static RULE: Rule = Rule {
    id: RuleId("oom-kill"),
    summary: "A kill for lack of memory, with the limit",
    check: Check::Container(check),
};

fn check(container: &ContainerContext<'_>) -> Vec<Finding> {
    let kills = container.exits.iter().filter(|exit| matches!(exit.cause, ExitCause::OutOfMemory));
    kills.map(|exit| describe(container, exit)).collect()
}

fn describe(container: &ContainerContext<'_>, exit: &Exit<'_>) -> Finding {
    let target = &container.target;
    let limit = target.status().and_then(|status| status.memory_limit.as_deref());
    let (title, explanation) = match limit {
        Some(limit) => (
            format!("OOM killed, memory limit {limit}"),
            "The kernel ended it, most likely for reaching that limit and not because its node was short.".to_owned(),
        ),
        None => (
            "OOM killed, with no memory limit set".to_owned(),
            "The node itself probably ran out of memory.".to_owned(),
        ),
    };
    let mut finding = Finding { explanation, ..target.finding(RULE.id, Severity::Info, title) };
    finding.distinguish_by(target.container.as_deref().unwrap_or_default());
    if limit.is_some() {
        finding.remedy =
            Some("Raise its resources.limits.memory, or find out why it needs more than it did.".to_owned());
    } else {
        finding.share_cause(SharedCause::likely(RULE.id.0, ["no limit"], finding.title.clone()));
    }
    target.add_status_signature(&mut finding, &exit.end.reason, &exit.end.message);
    target.suggest(&mut finding, "kubectl top pod -n {namespace} {pod} --containers");
    container.add_exit(&mut finding, exit);
    finding
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn an_oom_kill_shows_the_limit() {
        let status = with(restarted(1, 137, 0, 900), &json!({"lastState": {"terminated": {"reason": "OOMKilled"}}}));
        Cluster::new().at(900).pod(&pod("web-0", status)).expect(&["warning web: OOM killed, memory limit 64Mi"]);
    }

    #[test]
    fn replicas_with_different_limits_are_one_row() {
        let status = with(restarted(1, 137, 0, 900), &json!({"lastState": {"terminated": {"reason": "OOMKilled"}}}));
        let mut cluster = Cluster::new();
        for (name, limit) in [("web-0", "260M"), ("web-1", "261M")] {
            let mut pod = pod(name, status.clone());
            pod["spec"]["containers"][0]["resources"]["limits"]["memory"] = json!(limit);
            cluster.at(900).pod(&pod);
        }
        cluster.expect(&["warning web: OOM killed, memory limit 260M"]);
    }
}
