//! An error that no signature knows and that keeps repeating. Operators log errors all day,
//! so it is loud only if it is new or has become more frequent.

use chrono::TimeDelta;

use crate::{
    analysis::{Cause, call, message},
    diagnosis::{
        context::{ContainerContext, FindingTarget},
        finding::{Facts, FaultState, Finding, RuleId, Severity, Standing, make_id},
        rule::{Check, Rule},
        title,
    },
    model::State,
    store::MatchCounter,
    thresholds::Thresholds,
    time,
};

pub static RULE: Rule = Rule {
    id: RuleId("error"),
    summary: "An error that no signature knows, repeating or halting the program. It is new if it began in the last 30 min, after a quiet stretch or with its container. It is rising at three times its earlier rate",
    check: Check::Container(check),
};

const NEW_FOR: TimeDelta = TimeDelta::minutes(30);
const RISE_FACTOR: i64 = 3;

fn check(container: &ContainerContext<'_>) -> Vec<Finding> {
    container.counters().filter_map(|counter| describe(container, counter)).collect()
}

fn describe(container: &ContainerContext<'_>, counter: &MatchCounter) -> Option<Finding> {
    let Cause::Pattern(pattern) = &counter.last.cause else { return None };
    let target = &container.target;
    if !counter.last.is_minor && counter.frequent_at.is_none() && target.is_end_of_file(counter) {
        // Command-line programs print this as they exit.
        let is_verdict = counter.last.line.starts_with("Error: ");
        let severity = Severity::warning_if(is_verdict || target.has_halted_on(counter));
        let mut finding = Finding { severity, ..logged(container, counter, pattern, "last error") };
        finding.explain("The log ends with it. A file does not show whether the program exited.");
        return Some(finding);
    }
    if !counter.last.is_minor && target.status().is_some() && target.has_halted_on(counter) {
        let mut finding =
            Finding { severity: Severity::Warning, ..logged(container, counter, pattern, "seems to have halted") };
        finding.explain("It is still running, and has logged nothing since.");
        return Some(finding);
    }
    let Some(frequent_at) = counter.frequent_at.filter(|_| !counter.last.is_minor) else {
        return failed_call(container, counter, pattern);
    };
    let Thresholds { rate_window, silent_after, .. } = *target.cluster.thresholds;
    let trend = if is_new(container, counter) {
        Some("It is new.")
    } else if has_risen(counter, rate_window) {
        Some("Its rate has risen.")
    } else {
        None
    };
    let has_stopped = target.has_stopped_logging(counter) || container.has_finished_well();
    let is_current = target.cluster.is_within(Some(frequent_at), silent_after) && !has_stopped;
    let mut finding = Finding {
        severity: Severity::warning_if(is_current && trend.is_some()),
        state: FaultState::recovered_if(has_stopped),
        ..logged(container, counter, pattern, "repeated error")
    };
    let how_often = match counter.last.time {
        Some(_) => format!("came {} times in its last {}", counter.recent_count, time::brief(rate_window)),
        None => format!("is in the log {} times", counter.count),
    };
    finding.explain(&format!("No signature knows this error, which {how_often}."));
    finding.explain(trend.unwrap_or("Nothing that was read shows it to be new or rising."));
    Some(finding)
}

/// A few failed calls are no fault. They are reported if the peer turns out to be at fault.
fn failed_call(container: &ContainerContext<'_>, counter: &MatchCounter, pattern: &str) -> Option<Finding> {
    let FindingTarget { cluster, history, .. } = container.target;
    let is_current =
        cluster.is_within(counter.last.time, cluster.thresholds.rate_window) && history?.present().is_some();
    // The last words of a container that keeps exiting are a part of that finding.
    if !is_current
        || container.pod_has_container_down
        || container.has_finished_well()
        || call::failure(&counter.last.line).is_none()
    {
        return None;
    }
    let mut finding = Finding { standing: Standing::IfLinked, ..logged(container, counter, pattern, "a call fails") };
    // However the errors are worded, the calls to one peer are one symptom.
    if let Some(peer) = call::addresses(&counter.last.line).last() {
        finding.id = container.target.id(RULE.id.0, [peer.host]);
    }
    finding.common_id = None;
    finding.explain("Its log tells of a network call that failed.");
    Some(finding)
}

fn logged(container: &ContainerContext<'_>, counter: &MatchCounter, pattern: &str, label: &str) -> Finding {
    let target = &container.target;
    let title = format!("{label}: {}", title::excerpt(&message::message_of(&counter.last.line)));
    let mut finding = Finding {
        id: target.id(RULE.id.0, [pattern]),
        common_id: Some(make_id(RULE.id.0, [pattern])),
        facts: Facts::LoggedError,
        count: counter.count,
        ..target.finding(RULE.id, Severity::Info, title)
    };
    finding.set_instance(&counter.instance);
    container.cite_log(&mut finding, counter);
    target.suggest_logs(&mut finding, &counter.instance);
    finding
}

/// It began lately, and the log shows a time without it, or the container itself is that young.
fn is_new(container: &ContainerContext<'_>, counter: &MatchCounter) -> bool {
    let read_from = container.history.and_then(|history| history.read_from);
    let (Some(first), Some(read_from)) = (counter.first_time, read_from) else { return false };
    let cluster = container.target.cluster;
    let usual_pause = (counter.last.time.unwrap_or(first) - first) / i32::try_from(counter.count).unwrap_or(i32::MAX);
    let was_quiet_before = first - read_from > (usual_pause * 10).max(TimeDelta::seconds(10));
    let is_young = match container.target.status().map(|status| &status.state) {
        Some(State::Running { started: Some(started), .. }) => cluster.now - *started < NEW_FOR,
        _ => false,
    };
    cluster.is_within(Some(first), NEW_FOR) && (was_quiet_before || is_young)
}

fn has_risen(counter: &MatchCounter, window: TimeDelta) -> bool {
    let Some((first, last)) = counter.first_time.zip(counter.last.time) else { return false };
    let recent_count = i64::from(counter.recent_count);
    let earlier_count = i64::try_from(counter.count).unwrap_or(i64::MAX) - recent_count;
    let earlier_span = last - first - window;
    // The two rates are compared by cross-multiplying.
    earlier_span >= window
        && recent_count * earlier_span.num_seconds() >= earlier_count.saturating_mul(RISE_FACTOR * window.num_seconds())
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn an_unknown_error_is_loud_only_if_it_is_new_or_rising() {
        let loud = ["warning web: repeated error: ledger 41 is out of balance"];
        let mut chronic = Cluster::new();
        chronic.pod(&old_pod("web-0"));
        for second in (0..3000).step_by(10) {
            chronic.log("web-0", "run", second, UNKNOWN_ERROR);
        }
        chronic.at(3000).expect(&[]);
        assert!(chronic.worst().explanation.contains("31 times in its last 5m"));
        chronic.log("web-0", "run", 3000, &format!("{UNKNOWN_ERROR}\n").repeat(100)).expect(&loud);

        let mut fresh = Cluster::new();
        fresh.pod(&old_pod("web-0")).log("web-0", "run", 0, "all is well").at(3000);
        fresh
            .log("web-0", "run", 3000, &format!("{UNKNOWN_ERROR}\n").repeat(19))
            .expect(&[])
            .log("web-0", "run", 3000, UNKNOWN_ERROR)
            .expect(&loud);
    }
}
