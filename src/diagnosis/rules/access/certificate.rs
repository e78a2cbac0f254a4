//! A custom resource whose certificate is past its end, though its conditions say nothing.

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget},
        finding::{Facts, Finding, RuleId, Severity, Source, Standing},
        rule::{Check, Rule},
    },
    kinds::{self, ConditionSeverity},
    model::{Resource, api::Expiry},
    time,
};

pub static RULE: Rule = Rule {
    id: RuleId("certificate"),
    summary: "A custom resource whose `status.notAfter` has passed",
    check: Check::Cluster(check),
};

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    let resources = &cluster.state.resources;
    let custom = resources.kinds().filter(|kind| kinds::is_custom(kind)).flat_map(|kind| resources.all(kind));
    custom.filter_map(|resource| describe(cluster, resource)).collect()
}

fn describe(cluster: &ClusterContext<'_>, resource: &Resource) -> Option<Finding> {
    let end = resource.body::<Expiry>()?.not_after.filter(|end| *end < cluster.now)?;
    let target = FindingTarget::of_object(cluster, &resource.id);
    let title = format!("{} expired {} ago", resource.id.kind, time::brief(cluster.now - end));
    let mut finding = Finding { severity: Severity::Warning, ..target.cause(RULE.id, title) };
    if cluster.reports_on(&resource.id) && cluster.state.resources.failing(&resource.id).is_none() {
        finding.standing = Standing::Always;
    }
    finding.facts = Facts::Condition { severity: ConditionSeverity::Failure, is_passed_on: false };
    finding.explain("It was not renewed, so clients refuse whatever presents it.");
    finding.remedy = Some("Have it issued again, and check the controller that should have renewed it.".to_owned());
    finding.seen(Some(end));
    finding.quote(Source::Status, Some(end), format!("{}: notAfter {}", resource.id.name, time::rfc3339(end)));
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_certificate_expires_though_it_still_says_that_it_is_ready() {
        let body = with(conditions(&["Ready=True"]), &json!({"status": {"notAfter": at(1000)}}));
        let mut cluster = Cluster::fully_read();
        cluster.resource(&Kind::new("cert-manager.io", "Certificate"), "ns/api", &body).expect(&[]).at(1600).shows(
            expect![[r#"
                Certificate/api: Certificate expired 10m ago
            "#]],
        );
    }
}
