//! Makes one row of the quiet restarts of one install, upgrade, reboot or API outage.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget, UNEXPLAINED_EXIT},
        finding::{FaultState, Finding, Outcome, RuleId, Severity, Standing, make_id},
        rule::{Check, Gathering, Root, Rule},
    },
    kinds::openshift,
    model::{Kind, ObjectRef, Relation, Resource, Termination, Time},
    text, time,
};

pub static RULE: Rule = Rule {
    id: RuleId("restarts"),
    summary: "Containers that restarted in one install, upgrade, reboot or API outage, and came back",
    check: Check::Together(check),
};

/// Exits with no longer a pause than this between them may be of one outage.
const OUTAGE_PAUSE: TimeDelta = TimeDelta::minutes(5);
/// An exit that gives no reason counts toward an outage if it is this close to it.
const OUTAGE_MARGIN: TimeDelta = TimeDelta::minutes(1);
const OUTAGE_SIGNATURES: [&str; 4] =
    ["leader-election-lost", "apiserver-unreachable", "etcd-timeout", "cache-sync-timeout"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Occasion {
    /// Of this `ClusterVersion` or CSV.
    Installation(ObjectRef),
    Reboot(ObjectRef),
    /// With the time of its first exit.
    Outage(Time),
}

fn check(cluster: &ClusterContext<'_>, roots: &[Root<'_>]) -> Vec<Gathering> {
    let mut exits: Vec<_> = roots.iter().filter_map(|&root| Some((quiet_exit(root.1)?, root))).collect();
    exits.sort_by_key(|(time, _)| *time);

    let mut occasions = BTreeMap::<Occasion, Vec<_>>::new();
    let mut lost_api = Vec::new();
    let mut unexplained = Vec::new();
    for (time, root @ (_, finding)) in exits {
        let installation = cluster.installation_at(Some(time), &finding.root.namespace);
        let installation = installation.map(|installation| Occasion::Installation(installation.object.id.by_name()));
        match installation.or_else(|| reboot(cluster, finding, time)) {
            Some(occasion) => occasions.entry(occasion).or_default().push(root),
            None if OUTAGE_SIGNATURES.iter().any(|id| finding.has_signature(id)) => lost_api.push((time, root)),
            None if says_nothing(finding) => unexplained.push((time, root)),
            None => {}
        }
    }
    for outage in lost_api.chunk_by(|(earlier, _), (later, _)| *later - *earlier <= OUTAGE_PAUSE) {
        let (began, ended) = (outage[0].0, outage[outage.len() - 1].0);
        let is_during = |time: Time| outage.len() > 1 && began - time <= OUTAGE_MARGIN && time - ended <= OUTAGE_MARGIN;
        let others = unexplained.iter().filter(|(time, _)| is_during(*time));
        occasions.insert(Occasion::Outage(began), outage.iter().chain(others).map(|(_, root)| *root).collect());
    }

    let mut gatherings = Vec::new();
    for (occasion, roots) in occasions {
        let (members, restarted): (Vec<_>, Vec<_>) = roots.into_iter().unzip();
        if restarted.iter().any(|finding| finding.root != restarted[0].root) {
            gatherings.push(Gathering { row: describe(cluster, &occasion, &restarted), members });
        }
    }
    gatherings
}

/// When it exited, if it came back and nobody need act.
fn quiet_exit(finding: &Finding) -> Option<Time> {
    let exit = finding.exit.filter(|exit| exit.outcome == Outcome::CameBack || finding.is_recovered())?;
    exit.finished.filter(|_| !finding.severity.is_loud() && finding.standing == Standing::Always)
}

fn says_nothing(finding: &Finding) -> bool {
    finding.rule.0 == UNEXPLAINED_EXIT && finding.variant_id.is_none()
}

/// The runtime loses every container of a node that reboots, and what starts first then fails for a while.
fn reboot(cluster: &ClusterContext<'_>, finding: &Finding, exited: Time) -> Option<Occasion> {
    let node = cluster.id(Kind::NODE, "", cluster.state.pods.status(finding.object())?.node.as_ref()?);
    let is_then =
        |time: Option<Time>| time.is_some_and(|time| (exited - time).abs() <= cluster.thresholds.planned_reboot);
    let is_lost_then = |end: &Termination| end.is_lost() && is_then(end.finished);
    let was_announced =
        cluster.state.events.about(&node).iter().any(|event| event.reason == "Rebooted" && is_then(event.last_seen));
    let has_rebooted = was_announced
        || cluster
            .state
            .pods_on(&node)
            .flat_map(|pod| &pod.containers)
            .any(|container| container.terminations().any(is_lost_then));
    if has_rebooted { Some(Occasion::Reboot(node)) } else { None }
}

fn describe(cluster: &ClusterContext<'_>, occasion: &Occasion, restarted: &[&Finding]) -> Finding {
    let (root, when) = match occasion {
        Occasion::Installation(id) => (id, cluster.look_up(id).found().map(during).unwrap_or_default()),
        Occasion::Reboot(node) => (node, format!("when node {} seems to have rebooted", node.name)),
        Occasion::Outage(_) => (&restarted[0].root, "in what seems an outage of the API server".to_owned()),
    };
    let title = format!("{} restarted {when}", text::counted(restarted.len(), "container"));
    let mut row = FindingTarget::of_object(cluster, root).finding(RULE.id, Severity::Info, title);
    if let Occasion::Outage(began) = occasion {
        row.id = make_id(RULE.id.0, ["outage"]);
        row.distinguish_by(&time::rfc3339(*began));
        row.places = vec!["API server".to_owned()];
    }
    row.state = FaultState::recovered_if(restarted.iter().all(|finding| finding.is_recovered()));
    row.count = restarted.len() as u64;
    row.explain("Programs exit when they lose a lease, or when what they need is not up yet. Each of these came back.");
    for finding in restarted {
        row.seen(finding.exit.and_then(|exit| exit.finished));
    }
    row
}

fn during(installed: &Resource) -> String {
    let is_platform = installed.id.kind == openshift::CLUSTER_VERSION;
    let is_upgrade = installed.current.is_some() || installed.targets(Relation::Replaces).next().is_some();
    let name = if is_platform {
        format!("OpenShift {}", installed.desired.as_deref().unwrap_or_default())
    } else {
        installed.id.name.to_string()
    };
    format!("during the {} {}", if is_upgrade { "upgrade to" } else { "install of" }, name.trim_end())
}

#[cfg(test)]
mod tests {
    use crate::{kinds::openshift, testing::*};

    fn restart(cluster: &mut Cluster, name: &str, second: i64, last_words: &str) {
        cluster.pod(&pod(name, restarted(1, 1, 0, second))).last_words(name, second, last_words);
    }

    fn rows(cluster: &Cluster) -> Vec<String> {
        let row = |finding: &crate::diagnosis::Finding| format!("{} ({})", finding.title, finding.symptoms.len());
        cluster.findings().iter().map(row).collect()
    }

    #[test]
    fn the_restarts_of_one_occasion_are_one_row_and_a_panic_keeps_its_own() {
        let mut cluster = Cluster::new();
        cluster.at(20_000);
        let history =
            json!([{"state": "Completed", "version": "4.17.1", "startedTime": at(0), "completionTime": at(1800)}]);
        let status = json!({"status": {"desired": {"version": "4.17.1"}, "history": history}});
        cluster.resource(&openshift::CLUSTER_VERSION, "version", &status);
        restart(&mut cluster, "a-0", 300, UNKNOWN_ERROR);
        restart(&mut cluster, "b-0", 1900, "leader election lost");
        restart(&mut cluster, "c-0", 400, PANIC);
        restart(&mut cluster, "d-0", 9000, "leader election lost");
        restart(&mut cluster, "e-0", 9100, "leader election lost");
        restart(&mut cluster, "f-0", 9050, UNKNOWN_ERROR);
        cluster.pod(&pod("g-0", restarted(1, 255, 0, 9130)));
        assert_eq!(
            rows(&cluster),
            [
                "boom in explode (0)",
                "3 containers restarted in what seems an outage of the API server (3)",
                "2 containers restarted during the install of OpenShift 4.17.1 (2)",
                "exit 1: ledger 41 is out of balance (0)",
            ]
        );
    }

    #[test]
    fn containers_that_a_node_lost_show_its_reboot() {
        let mut cluster = Cluster::new();
        let lost = with(restarted(1, 255, 0, 900), &json!({"lastState": {"terminated": {"reason": "Unknown"}}}));
        cluster.at(20_000).pod(&pod("a-0", lost));
        restart(&mut cluster, "b-0", 960, UNKNOWN_ERROR);
        assert_eq!(rows(&cluster), ["2 containers restarted when node worker seems to have rebooted (2)"]);
    }
}
