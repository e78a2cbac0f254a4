//! The list of rules. Each is one file with its check, its wording and its tests.

pub mod access;
pub mod cluster;
pub mod container;
pub mod network;
pub mod pod;
pub mod storage;
pub mod workload;

use super::{
    finding::RuleId,
    rule::{Check, Rule},
};
use crate::model::Kind;

pub static RULES: &[&Rule] = &[
    &container::crash::RULE,
    &container::signature::RULE,
    &container::unknown_error::RULE,
    &container::crash_loop::RULE,
    &container::oom_kill::RULE,
    &container::near_limit::RULE,
    &container::probe::RULE,
    &container::image_pull::RULE,
    &container::config_error::RULE,
    &pod::unschedulable::RULE,
    &pod::evicted::RULE,
    &pod::stuck_pending::RULE,
    &pod::stuck_terminating::RULE,
    &pod::pasted_status::RULE,
    &cluster::node::RULE,
    &cluster::reported_node::RULE,
    &workload::cannot_create::RULE,
    &workload::job_failed::RULE,
    &workload::rollout::RULE,
    &workload::scaled_to_zero::RULE,
    &network::service::RULE,
    &network::address::RULE,
    &network::backend::RULE,
    &network::webhook::RULE,
    &network::policy::RULE,
    &storage::claim::RULE,
    &storage::volume::RULE,
    &access::quota::RULE,
    &access::admission::RULE,
    &access::binding::RULE,
    &access::certificate::RULE,
    &workload::config_change::RULE,
    &workload::config_key::RULE,
    &cluster::finalizer::RULE,
    &cluster::node_pressure::RULE,
    &cluster::control_plane::RULE,
    &cluster::event::RULE,
    &cluster::failing_event::RULE,
    &cluster::condition::RULE,
    &cluster::fleet::RULE,
    &cluster::agent_certificate::RULE,
    &cluster::upgrade_stuck::RULE,
    &cluster::paused_pool::RULE,
    &cluster::refused_eviction::RULE,
    &cluster::restarts::RULE,
];

pub fn summary_of(id: RuleId) -> Option<&'static str> {
    RULES.iter().find(|rule| rule.id == id).map(|rule| rule.summary)
}

/// What the rules for this kind of object look for.
pub fn summaries_for(kind: &Kind) -> impl Iterator<Item = &'static str> {
    RULES
        .iter()
        .filter(move |rule| matches!(rule.check, Check::Objects(kinds, _) if kinds.contains(kind)))
        .map(|rule| rule.summary)
}

#[cfg(test)]
mod tests {
    use std::{collections::HashSet, fmt::Write};

    use super::RULES;

    #[test]
    fn no_two_rules_share_an_id() {
        assert_eq!(RULES.iter().map(|rule| rule.id.0).collect::<HashSet<_>>().len(), RULES.len());
    }

    #[test]
    fn the_documented_table_is_generated_from_the_list() {
        let mut table = "\n| Rule | Finds |\n|---|---|\n".to_owned();
        for rule in RULES {
            writeln!(table, "| `{}` | {} |", rule.id.0, rule.summary).unwrap();
        }
        crate::testing::expect_generated("docs/findings.md", &(table + "\n"));
    }
}
