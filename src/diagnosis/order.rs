//! The order of the rows.

use std::cmp::Reverse;

use super::finding::Finding;

/// Faults that began within one span of this many seconds count as equally new, so that they sort by name.
const SAME_TIME: i64 = 60;

pub fn sort(findings: &mut [Finding]) {
    findings.sort_by_cached_key(|finding| {
        let urgency =
            (Reverse(finding.severity.is_loud()), Reverse(finding.is_prominent()), finding.muted, finding.is_noise());
        let harm = (Reverse(finding.severity), Reverse(finding.blocks_upgrade), Reverse(finding.breaks()));
        let onset = finding.onset().map(|onset| onset.timestamp() / SAME_TIME);
        // An error whose cause was not found says less than a fault that was.
        (
            urgency,
            finding.state,
            Reverse(finding.has_regressed()),
            harm,
            finding.is_only_logged(),
            Reverse(onset),
            finding.place(),
            finding.id.clone(),
        )
    });
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn active_comes_first_then_severity_then_the_newest() {
        let mut cluster = Cluster::new();
        cluster.at(3600).pod(&pod("panics-0", restarted(1, 2, 0, 3000))).last_words("panics-0", 3000, PANIC);
        for (name, created) in [("a-0", 100), ("b-0", 2000)] {
            let pod = pod_with_image(name, name, created, waiting("ErrImagePull", "not found"));
            cluster.pod(&pod);
        }
        cluster.node(&conditions(&["Ready=True", "DiskPressure=True: it is full"])).expect(&[
            "critical b: cannot pull image b-0: the registry has no such image",
            "critical a: cannot pull image a-0: the registry has no such image",
            "warning worker: node worker has DiskPressure: it is full",
            "warning panics: boom in explode",
        ]);
    }
}
