//! An error that no signature knows and that keeps repeating. Operators log errors all day,
//! so it is loud only if it is new or has become more frequent.

use chrono::TimeDelta;

use super::{Site, crash, world};
use crate::{
    analysis::{Cause, message},
    model::State,
    time,
    triage::{Finding, Severity, case::History, finding::make_id, tally::Tally},
};

const NEW_FOR: TimeDelta = TimeDelta::minutes(30);
const RISE_FACTOR: i64 = 3;

pub(super) fn check(site: &Site<'_>, history: &History) -> Vec<Finding> {
    history.tallies.iter().filter_map(|tally| describe(site, history, tally)).collect()
}

fn describe(site: &Site<'_>, history: &History, tally: &Tally) -> Option<Finding> {
    let Cause::Pattern(pattern) = &tally.last.cause else { return None };
    let frequent_at = tally.frequent_at?;
    let thresholds = site.world.thresholds;
    let trend = if is_new(site, history, tally) {
        Some("It is new.")
    } else {
        has_risen(tally, thresholds.rate_window).then_some("Its rate has risen.")
    };
    let is_current = site.world.is_within(Some(frequent_at), thresholds.silent_after);
    let title = format!("repeated error: {}", world::gist(&message::message_of(&tally.last.line)));
    let mut finding = Finding {
        id: site.id("error", [pattern.as_str()]),
        common_id: Some(make_id("error", [pattern.as_str()])),
        count: tally.count,
        chronic: trend.is_none(),
        ..site.finding("error", Severity::warning_if(is_current && trend.is_some()), title)
    };
    finding.subjects[0].instance = Some(tally.instance.clone());
    finding.explain(&match tally.last.time {
        Some(_) => format!(
            "No signature knows this error, which came {} times in its last {}.",
            tally.recent_count,
            time::brief(thresholds.rate_window)
        ),
        None => format!("No signature knows this error, which is in the log {} times.", tally.count),
    });
    finding.explain(trend.unwrap_or("Nothing that was read shows it to be new or rising."));
    finding.seen(tally.first_time);
    finding.seen(tally.last.time);
    finding.quote(crash::log_source(history, &tally.instance), tally.last.time, &tally.last.line);
    site.suggest_logs(&mut finding, &tally.instance);
    Some(finding)
}

/// It began lately, and the log shows a time without it, or the container itself is that young.
fn is_new(site: &Site<'_>, history: &History, tally: &Tally) -> bool {
    let (Some(first), Some(read_from)) = (tally.first_time, history.read_from) else { return false };
    let usual_pause = tally
        .last
        .time
        .map_or(TimeDelta::zero(), |last| (last - first) / i32::try_from(tally.count).unwrap_or(i32::MAX));
    let quiet_before = first - read_from > (usual_pause * 10).max(TimeDelta::seconds(10));
    let young = site.status().is_some_and(|container| matches!(container.state, State::Running { started: Some(started), .. } if site.world.now - started < NEW_FOR));
    site.world.is_within(Some(first), NEW_FOR) && (quiet_before || young)
}

fn has_risen(tally: &Tally, window: TimeDelta) -> bool {
    let Some((first, last)) = tally.first_time.zip(tally.last.time) else { return false };
    let before = last - first - window;
    let earlier_count = i64::try_from(tally.count).unwrap_or(i64::MAX) - i64::from(tally.recent_count);
    before >= window
        && i64::from(tally.recent_count) * before.num_seconds()
            >= earlier_count.saturating_mul(RISE_FACTOR * window.num_seconds())
}
