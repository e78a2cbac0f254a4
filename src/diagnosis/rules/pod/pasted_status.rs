//! A pod of which only the row of a table, or only the events, are known. The other rules need more.

use crate::{
    diagnosis::{
        context::PodContext,
        finding::{Finding, RuleId, Severity, Source},
        rule::{Check, Rule},
        title,
    },
    model::{Container, State},
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("pasted-status"),
    summary: "A pod that a pasted table or its events show to be failing, with no exit or log to say why",
    check: Check::Pod(check),
};

fn check(context @ &PodContext { target, pod, .. }: &PodContext<'_>) -> Option<Finding> {
    // Such a pod has one container with no name, which stands for them all.
    let [container] = pod.containers.as_slice() else { return None };
    if !container.name.is_empty() || container.start_failure().is_some() || &*pod.phase == "Pending" {
        return None;
    }
    let (severity, variant, title) = judge(context, container)?;
    let mut finding = target.finding(RULE.id, severity, title);
    finding.distinguish_by(variant);
    finding.explain("The pasted text has neither its exits nor its log.");
    finding.count = container.restarts.max(1).into();
    finding.seen(pod.columns.last_restart);
    if !pod.columns.status.is_empty() {
        let restarts = text::counted(container.restarts as usize, "restart");
        let row = format!("{}, {} ready, {restarts}", pod.columns.status, pod.columns.ready_text());
        finding.quote(Source::Status, None, row);
    }
    let namespace = if pod.id.namespace.is_empty() { "" } else { " -n {namespace}" };
    target.suggest(&mut finding, &format!("oc describe pod{namespace} {{pod}}"));
    if container.restarts > 0 {
        target.suggest(&mut finding, &format!("oc logs{namespace} {{pod}} --all-containers --previous"));
    }
    Some(finding)
}

/// The severity, what tells it from other faults, and the title.
fn judge<'a>(
    &PodContext { target, pod, .. }: &PodContext<'_>,
    container: &'a Container,
) -> Option<(Severity, &'a str, String)> {
    let cluster = target.cluster;
    let has_restarted_often = container.restarts >= cluster.thresholds.loop_exits;
    let last_restart = pod.columns.last_restart;
    let has_restarted_lately =
        last_restart.is_some() && cluster.is_within(last_restart, cluster.thresholds.loop_window);
    Some(match &container.state {
        State::Waiting { reason, message } => match reason.as_str() {
            "OOMKilled" if has_restarted_often => (Severity::Critical, "memory", "crash loop: OOM killed".to_owned()),
            "OOMKilled" => (Severity::Warning, "memory", "OOM killed".to_owned()),
            "CrashLoopBackOff" => (Severity::Critical, "loop", "crash loop, exit not known".to_owned()),
            "Error" if has_restarted_often => (Severity::Critical, "loop", "crash loop, exit not known".to_owned()),
            "" => (Severity::Warning, message, title::excerpt(message)),
            _ => (Severity::Warning, reason, format!("its status is {reason}")),
        },
        State::Running { .. } if has_restarted_often && has_restarted_lately => {
            (Severity::Warning, "restarts", "running, but restarted often and just now".to_owned())
        }
        State::Running { .. } if !container.ready => {
            let is_old = cluster.age(pod.created) > cluster.thresholds.stuck_pending;
            (Severity::warning_if(is_old), "unready", "running but not ready".to_owned())
        }
        _ => return None,
    })
}
