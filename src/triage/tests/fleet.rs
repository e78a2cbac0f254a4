use super::{Cluster, conditions};
use crate::{model::Kind, triage::FleetCounts};

fn fleet(size: usize, lost: usize) -> Cluster {
    let mut cluster = Cluster::new();
    for index in 0..size {
        let state = if index < lost { "Unknown ManagedClusterLeaseUpdateStopped" } else { "True" };
        cluster.resource(
            Kind::ManagedCluster,
            &format!("vm{index}"),
            &conditions(&[&format!("ManagedClusterConditionAvailable={state}")]),
        );
        for add_on in ["search", "work"] {
            cluster.resource(
                Kind::ManagedClusterAddOn,
                &format!("vm{index}/{add_on}"),
                &conditions(&[&format!("Available={state}")]),
            );
        }
    }
    cluster
}

#[test]
fn silent_clusters_and_their_add_ons_are_one_finding_that_is_critical_only_for_a_large_share() {
    let mut cluster = fleet(40, 3);
    cluster.expect(&["warning fleet: agent has stopped renewing its lease: 3 of 40 clusters, with 6 add-ons"]);
    assert_eq!((cluster.0.findings().len(), cluster.worst().subjects.len()), (1, 9));
    assert_eq!(cluster.0.census(), Some(FleetCounts { clusters: 40, available: 37 }));
    let mut worse = fleet(40, 4);
    worse.expect(&["critical fleet: agent has stopped renewing its lease: 4 of 40 clusters, with 8 add-ons"]);
    assert_eq!(worse.worst().id, cluster.worst().id);
}

#[test]
fn failing_views_and_add_ons_are_grouped_by_cause() {
    let mut cluster = fleet(20, 0);
    for (path, message) in [
        ("vm1/a", "cannot read a/1"),
        ("vm1/b", "cannot read b/2"),
        ("vm2/a", "cannot read c/3"),
        ("vm3/a", "policies \"p\" not found"),
    ] {
        cluster.resource(
            Kind::ManagedClusterView,
            path,
            &conditions(&[&format!("Processing=False GetResourceFailed: {message}")]),
        );
    }
    cluster
        .resource(
            Kind::ManagedClusterAddOn,
            "vm9/search",
            &conditions(&["Available=False ManagedClusterAddOnLeaseUpdateStopped"]),
        )
        .expect(&[
            "warning ManagedClusterViews: ManagedClusterView has Processing=False: cannot read a/1: 2 of 20 clusters",
            "warning add-on search: an add-on is not available: 1 of 20 clusters",
        ]);
    let groups: Vec<_> =
        cluster.0.fleet().groups.iter().map(|group| format!("{} {}", group.members.len(), group.label)).collect();
    assert_eq!(
        groups,
        [
            "2 degraded: a view fails",
            "1 degraded: add-on search fails",
            "17 available",
            "2 cannot read a/1",
            "1 policies \"p\" not found",
            "1 search: ManagedClusterAddOnLeaseUpdateStopped",
            "19 search",
            "20 work",
            "20 not reported",
        ]
    );
}
