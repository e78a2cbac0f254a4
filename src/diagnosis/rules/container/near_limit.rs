//! A container is close to its memory limit, at which the kernel kills it.

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget},
        finding::{Finding, RuleId, Severity, Source},
        rule::{Check, Rule},
    },
    model::{Container, Pod, Sample, State, api::memory_text},
    store::NEAR_LIMIT,
    time,
};

pub static RULE: Rule = Rule {
    id: RuleId("near-memory-limit"),
    summary: "A container that uses 90% of its memory limit or more, by the metrics API",
    check: Check::Cluster(check),
};

/// Databases and JVMs fill their limit and stay there, so below this share only growth is loud.
const AT_LIMIT: f64 = 0.95;
/// As a share of the limit, over the samples that are held.
const GROWTH: f64 = 0.02;

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    if cluster.state.usage.is_empty() {
        return Vec::new();
    }
    let mut near = Vec::new();
    for (id, history) in cluster.state.pods.histories().filter(|(id, _)| cluster.in_scope(id)) {
        let Some(pod) = history.present().filter(|pod| pod.deletion.is_none()) else { continue };
        for container in pod.containers.iter().filter(|container| container.memory_limit.is_some()) {
            let target = || FindingTarget {
                container: Some(container.name.clone()),
                ..FindingTarget::of_pod(cluster, id, history)
            };
            near.extend(Pressure::of(cluster, pod, container).map(|pressure| pressure.describe(&target())));
        }
    }
    near.sort_by(|a, b| (b.severity, a.object()).cmp(&(a.severity, b.object())));
    near
}

struct Pressure {
    limit: f64,
    /// The first and the last sample of the run that is under way.
    first: Sample,
    last: Sample,
}

impl Pressure {
    fn of(cluster: &ClusterContext<'_>, pod: &Pod, container: &Container) -> Option<Self> {
        let State::Running { started, .. } = container.state else { return None };
        let limit = pod.spec()?.container(&container.name)?.limit("memory")?;
        let samples = cluster.state.usage.of(&pod.id, Some(&container.name));
        let first = *samples.iter().find(|sample| Some(sample.time) >= started)?;
        let last = *samples.last().filter(|last| last.memory >= limit * NEAR_LIMIT)?;
        Some(Self { limit, first, last })
    }

    fn describe(&self, target: &FindingTarget<'_>) -> Finding {
        let Self { limit, first, last } = *self;
        let is_growing = last.memory - first.memory >= limit * GROWTH;
        let severity = Severity::warning_if(is_growing || last.memory >= limit * AT_LIMIT);
        let trend = if is_growing { ", and growing" } else { "" };
        let title =
            format!("uses {:.0}% of its memory limit {}{trend}", last.memory / limit * 100.0, memory_text(limit));
        let mut finding = target.finding(RULE.id, severity, title);
        finding.distinguish_by(target.container.as_deref().unwrap_or_default());
        finding.explain("If it reaches the limit, the kernel kills it. The figure includes file cache, which the kernel can take back first.");
        finding.seen(Some(last.time));
        let growth = format!(", up from {} in {}", memory_text(first.memory), time::brief(last.time - first.time));
        let usage = format!(
            "working set {} of {}{}",
            memory_text(last.memory),
            memory_text(limit),
            if is_growing { &growth } else { "" }
        );
        finding.quote(Source::Metrics, Some(last.time), usage);
        finding.remedy = Some("Raise its resources.limits.memory, or find out why it needs this much.".to_owned());
        target.suggest(&mut finding, "kubectl top pod -n {namespace} {pod} --containers");
        finding
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn is_loud_while_it_grows_near_the_limit_and_at_the_limit() {
        let mut cluster = Cluster::new();
        cluster.pod(&old_pod("web-0")).at(60).memory("web-0", 60, 58).expect(&[]);
        assert_eq!(cluster.worst().title, "uses 91% of its memory limit 64Mi", "steady below 95% is info");
        cluster.memory("web-0", 90, 60).expect(&["warning web: uses 94% of its memory limit 64Mi, and growing"]);
        cluster.memory("web-0", 120, 30).expect(&[]);
        Cluster::new()
            .pod(&old_pod("web-0"))
            .memory("web-0", 0, 62)
            .expect(&["warning web: uses 97% of its memory limit 64Mi"]);
    }

    #[test]
    fn a_sample_of_an_earlier_run_says_nothing_of_this_one() {
        let mut cluster = Cluster::new();
        cluster.at(100).pod(&pod("web-0", running("run", 90))).memory("web-0", 60, 63).expect(&[]);
    }
}
