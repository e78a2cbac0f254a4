//! The errors that a container logged on its way down belong to its exit.

use chrono::TimeDelta;

use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::{ExitFacts, Facts, Finding, Outcome},
        link::{Effect, Link, by_container},
        title,
    },
    time,
};

/// An error this long before a single exit has nothing to do with it.
const LEAD_UP: TimeDelta = TimeDelta::minutes(3);

pub fn links(_: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    let mut links = Vec::new();
    for container in by_container(findings) {
        let Some(&(cause, exit)) = container.iter().find(|(_, finding)| finding.exit.is_some()) else { continue };
        for &(symptom, error) in container.iter().filter(|(index, error)| *index != cause && led_up_to(error, exit)) {
            let is_other_signature = error.signatures.first().is_some_and(|id| !exit.signatures.contains(id));
            let remark = if is_other_signature {
                Some(format!("It also logged: {}.", title::fit(&error.title, title::LIMIT)))
            } else {
                None
            };
            links.push(Link {
                remark,
                ..Link::likely(cause, Effect::Expected, symptom, "the container logged it before it exited")
            });
        }
    }
    links
}

fn led_up_to(error: &Finding, exit: &Finding) -> bool {
    let Some(ExitFacts { outcome, finished, .. }) = exit.exit else { return false };
    // A known failure beside a crash is a fault of its own.
    let is_separate_fault = exit.crash().is_some() && error.hit.is_some();
    if !matches!(error.facts, Facts::LoggedError) || error.is_noise() || is_separate_fault {
        return false;
    }
    outcome == Outcome::Looping
        || error.instance() == exit.instance() && !time::is_apart(error.last_seen, finished, LEAD_UP)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn muting_a_repeated_error_does_not_mute_the_panic_that_follows_it() {
        let mut cluster = Cluster::new();
        cluster.pod(&pod("web-0", running("old", 0))).log("web-0", "old", 10, &format!("{UNKNOWN_ERROR}\n").repeat(30));
        cluster.expect(&["warning web: repeated error: ledger 41 is out of balance"]);
        let error_id = cluster.worst().id.clone();
        cluster.mute_worst().expect(&[]);

        cluster.at(100).pod(&pod("web-0", restarted(4, 2, 90, 100))).last_words("web-0", 100, PANIC);
        cluster
            .expect(&["critical web: crash loop: boom in explode"])
            .expect_symptoms(&["web: repeated error: ledger 41 is out of balance"]);
        assert!(cluster.worst().aliases().contains(&error_id.as_str()) && cluster.worst().symptoms[0].muted);
    }

    #[test]
    fn an_error_of_the_next_run_keeps_its_row() {
        let mut cluster = Cluster::new();
        cluster.at(900).pod(&pod("web-0", restarted(1, 2, 0, 900))).last_words("web-0", 900, PANIC);
        cluster.at(990).log("web-0", "new", 990, &format!("{UNKNOWN_ERROR}\n").repeat(30));
        cluster.expect(&["warning web: repeated error: ledger 41 is out of balance", "warning web: boom in explode"]);
    }
}
