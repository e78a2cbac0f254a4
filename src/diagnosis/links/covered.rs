//! A crash or a named bug accounts for the more general matches in the same container's log.

use crate::diagnosis::{
    context::ClusterContext,
    finding::{Facts, Finding, Source},
    link::{Effect, Link, by_container},
};

pub fn links(_: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    let mut links = Vec::new();
    for container in by_container(findings) {
        for &(symptom, general) in container.iter().filter(|(_, finding)| matches!(finding.facts, Facts::LoggedError)) {
            let mut others = container.iter().filter(|(index, _)| *index != symptom);
            let Some((cause, via)) = others.find_map(|&(index, specific)| Some((index, covers(specific, general)?)))
            else {
                continue;
            };
            // If the container exited with it, it is more than another report of the same thing.
            let effect = if general.exit.is_some() { Effect::Breaks } else { Effect::Repeats };
            links.push(Link::certain(cause, effect, symptom, via));
        }
    }
    links
}

/// Why the one accounts for the other, if it does.
fn covers(specific: &Finding, general: &Finding) -> Option<&'static str> {
    let is_logged = matches!(specific.facts, Facts::Crash { .. } | Facts::LoggedError);
    // An old crash must not take over an error that is loud now.
    if !is_logged || general.severity.is_loud() && !specific.severity.is_loud() {
        return None;
    }
    if specific.hit.as_ref().zip(general.hit.as_ref()).is_some_and(|(specific, general)| specific.covers(general)) {
        return Some("it is a part of the same known failure");
    }
    let shares_line = logged_lines(general).any(|line| logged_lines(specific).any(|own| own == line));
    if specific.crash().is_some() && shares_line { Some("it is a line of the same crash") } else { None }
}

fn logged_lines(finding: &Finding) -> impl Iterator<Item = &str> {
    let lines = finding.evidence.iter().filter(|evidence| matches!(evidence.source, Source::Log | Source::PreviousLog));
    lines.map(|evidence| evidence.text.as_str())
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_signature_in_a_crashs_own_line_is_one_row_with_it_and_one_mute() {
        let mut cluster = Cluster::new();
        cluster.pod(&old_pod("web-0")).log("web-0", "run", 0, &PANIC.replace("boom", DENIED));
        assert_eq!((cluster.findings().len(), cluster.worst().rule.0), (1, "crash"));
        cluster.expect_symptoms(&["web: RBAC forbids it to list pods"]).mute_worst();
        assert_eq!(cluster.findings().len(), 1);
    }

    #[test]
    fn a_crash_of_days_ago_does_not_take_over_an_error_that_is_loud_now() {
        let mut cluster = Cluster::new();
        cluster.pod(&old_pod("web-0")).log("web-0", "run", 0, &PANIC.replace("boom", DENIED));
        cluster.at(200_000).log("web-0", "run", 200_000, &format!("{DENIED}\n").repeat(3));
        cluster.expect(&["warning web: RBAC forbids it to list pods"]);
    }
}
