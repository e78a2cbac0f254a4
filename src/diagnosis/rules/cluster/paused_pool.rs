//! A pool of machines that is paused. It may be so on purpose, as between two updates, until nothing else is left.

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget},
        finding::{Finding, RuleId, Severity},
        rule::{Check, Rule},
        upgrade::{self, Pause},
    },
    kinds::openshift::MACHINE_CONFIG_POOL,
    model::Resource,
};

pub static RULE: Rule = Rule {
    id: RuleId("paused-pool"),
    summary: "A paused MachineConfigPool whose nodes lack an update",
    check: Check::Cluster(|cluster| {
        cluster.held(&MACHINE_CONFIG_POOL, "").filter_map(|pool| check(cluster, pool)).collect()
    }),
};

fn check(cluster: &ClusterContext<'_>, pool: &Resource) -> Option<Finding> {
    let pause = upgrade::pause(cluster, pool).filter(|pause| *pause != Pause::Idle)?;
    let target = FindingTarget::of_object(cluster, &pool.id);
    let severity = Severity::warning_if(pause == Pause::HoldsUpdate && !cluster.was_not_asked_about(&pool.id));
    let title = format!("MachineConfigPool {} is paused, so its nodes will not be updated", pool.id.name);
    let mut finding = target.finding(RULE.id, severity, title);
    finding.explain("They keep their old release and config until it is resumed.");
    finding.remedy = target.resuming();
    target.suggest_yaml(&mut finding);
    Some(finding)
}
