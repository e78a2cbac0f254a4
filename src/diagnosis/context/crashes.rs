//! The crashes in one container's log, with each bug's reports together.

use std::{borrow::Cow, cmp::Reverse, sync::Arc};

use chrono::TimeDelta;

use super::target::FindingTarget;
use crate::{
    analysis::{
        Cause,
        crash::{Crash, Language},
        signature::Hit,
    },
    model::{ConnectionState, Container},
    store::{ContainerHistory, Lookup, MatchCounter},
    time,
};

/// The kubelet can take this long to report an exit.
const STATUS_LAG: TimeDelta = TimeDelta::seconds(15);
/// A process that is still there this long after a crash was not ended by it.
pub const DYING_TIME: TimeDelta = TimeDelta::seconds(60);

pub struct CrashReport<'a> {
    pub counter: Cow<'a, MatchCounter>,
    pub crash: Arc<Crash>,
    pub hit: Option<Hit>,
}

/// One bug.
pub struct CrashGroup<'a> {
    /// The one with the most of its stack.
    pub best: CrashReport<'a>,
    pub others: Vec<CrashReport<'a>>,
    /// The process outlived every one of them.
    pub recovered: bool,
}

impl<'a> CrashGroup<'a> {
    pub fn all(target: &FindingTarget<'_>, history: &'a ContainerHistory) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        for report in reports(target, history) {
            let recovered = was_survived(target, history, &report);
            if recovered && report.crash.may_be_caught {
                continue;
            }
            match groups.iter_mut().find(|group| group.is_same_bug(&report.crash)) {
                Some(group) => {
                    group.recovered &= recovered;
                    group.others.push(report);
                }
                None => groups.push(Self { best: report, others: Vec::new(), recovered }),
            }
        }
        groups
    }

    pub fn reports(&self) -> impl Iterator<Item = &CrashReport<'a>> {
        std::iter::once(&self.best).chain(&self.others)
    }

    /// A headline whose frames were cut off is the same bug as one that has them, and so is its echo.
    fn is_same_bug(&self, crash: &Crash) -> bool {
        let known = &self.best.crash;
        crash.fingerprint == known.fingerprint
            || crash.is_echo() && known.language == Language::Python && !known.may_be_caught && !known.recovered
            || crash.culprit.is_none() && crash.has_message_of(known)
    }
}

/// The most complete first, and then the newest.
fn reports<'a>(target: &FindingTarget<'_>, history: &'a ContainerHistory) -> Vec<CrashReport<'a>> {
    let mut counters: Vec<_> = history.counters.iter().map(Cow::Borrowed).collect();
    for run in &history.runs {
        for found in &run.unsettled {
            counters.push(Cow::Owned(MatchCounter::new(found.clone(), &run.instance, target.cluster.thresholds)));
        }
    }
    let mut reports = Vec::new();
    for counter in counters {
        if let Cause::Crash(crash, hit) = &counter.last.cause {
            reports.push(CrashReport { crash: crash.clone(), hit: hit.clone(), counter });
        }
    }
    reports.sort_by_key(|CrashReport { crash, counter, .. }| {
        (crash.is_echo(), crash.culprit.is_none(), crash.frames().is_empty(), Reverse(counter.last.time))
    });
    reports
}

/// Container status overrules the text where it has something to say.
fn was_survived(target: &FindingTarget<'_>, history: &ContainerHistory, report: &CrashReport<'_>) -> bool {
    let CrashReport { counter, crash, .. } = report;
    let Some(time) = counter.last.time else { return crash.recovered };
    if let Some(end) = history.run(&counter.instance).and_then(|run| run.end.as_ref()) {
        return match end.finished.map(|finished| finished - time) {
            Some(lived) if lived > DYING_TIME => true,
            // Go exits with 2 on a panic, so the handler that logged this one did not keep it.
            Some(lived) if lived <= TimeDelta::seconds(2) && end.exit_code == 2 => false,
            _ => crash.recovered,
        };
    }
    let is_running = target.status().and_then(Container::running_instance) == Some(&counter.instance);
    let last_logged = history.run(&counter.instance).and_then(|run| run.last_record.as_ref()?.0);
    let has_logged_on = time::is_apart(Some(time), last_logged, DYING_TIME);
    let is_still_there = is_status_current(target) && target.cluster.now - time > STATUS_LAG;
    crash.recovered || is_running && (has_logged_on || is_still_there)
}

fn is_status_current(target: &FindingTarget<'_>) -> bool {
    let state = target.cluster.state;
    let is_node_up = match target.pod().and_then(|pod| pod.node.as_ref()).map(|name| state.node(name)) {
        Some(Lookup::Found(history)) => !history.node.is_down(),
        Some(Lookup::Missing) => false,
        Some(Lookup::NotRead) | None => true,
    };
    let is_read = matches!(state.coverage.connection, ConnectionState::Live | ConnectionState::Archive { .. });
    is_node_up && is_read && !target.is_deleted()
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_process_that_lives_on_disproves_a_bare_trace_but_not_a_failed_request() {
        let mut cluster = Cluster::new();
        cluster
            .pod(&pod("web-0", running("old", 0)))
            .at(10)
            .log("web-0", "old", 10, "TypeError: boom\n    at load (/app/a.js:1:2)")
            .expect(&["warning web: TypeError: boom, in load"]);
        cluster.at(60).expect(&[]);
        cluster
            .log("web-0", "old", 60, "NOTICE: PHP message: PHP Fatal error:  boom in /app/a.php on line 3")
            .expect(&["warning web: boom, in a.php (recovered)"]);
    }

    #[test]
    fn the_exception_of_gunicorns_master_goes_under_that_of_its_worker() {
        let log = "[2026-01-02 10:00:00 +0000] [7] [ERROR] Exception in worker process\n\
            Traceback (most recent call last):\n  File \"/g/base.py\", line 1, in load_wsgi\n  File \"/app/a.py\", line 3, in load\nKeyError: 'url'\n\
            [2026-01-02 10:00:00 +0000] [7] [INFO] Worker exiting (pid: 7)\n\
            Traceback (most recent call last):\n  File \"/bin/gunicorn\", line 8, in <module>\n\
            gunicorn.errors.HaltServer: <HaltServer 'Worker failed to boot.' 3>";
        let mut cluster = Cluster::new();
        cluster.at(100).pod(&pod("web-0", restarted(4, 1, 90, 100))).last_words("web-0", 100, log);
        cluster.expect(&["critical web: crash loop: KeyError: 'url', in load"]);
        let alone = crate::analysis::tests::crashes(&log[log.rfind("Traceback").unwrap()..]);
        assert!(cluster.findings()[0].former_ids.contains(&format!("crash-{:012x}", alone[0].fingerprint >> 16)));
    }
}
