//! Keeps the rows that were loud and have recovered in the list for a while, so that a fix can be seen to have worked.

use std::collections::HashSet;

use chrono::TimeDelta;

use super::{context::ClusterContext, finding::Finding, order};
use crate::{
    model::{ConnectionState, ObjectRef, Time},
    store::Store,
};

/// Requests that were under way when a cause was mended may still fail for this long.
const STRAGGLERS: TimeDelta = TimeDelta::seconds(10);

#[derive(Default)]
pub struct Recoveries {
    /// The last diagnosis was of all that is being read now.
    has_baseline: bool,
    ended: Vec<Ended>,
}

/// A row as it last was while loud.
struct Ended {
    row: Finding,
    time: Time,
    /// When its root was then seen to be well. Until then, it may only be between two failures.
    recovered_at: Option<Time>,
}

impl Recoveries {
    /// Marks or adds the rows that have recovered lately. `before` are those of the last diagnosis.
    pub fn update(&mut self, store: &Store, mut before: Vec<Finding>, rows: &mut Vec<Finding>) {
        let active: HashSet<_> = rows.iter().filter(|row| is_active(row)).map(|row| &row.id).collect();
        before.retain(|row| self.has_baseline && is_active(row) && !active.contains(&row.id));
        self.has_baseline = true;
        if before.is_empty() && self.ended.is_empty() {
            return;
        }
        let clusters: Vec<_> = store.clusters().filter_map(|state| ClusterContext::new(store, state)).collect();
        let cluster_of = |row: &Finding| clusters.iter().find(|cluster| cluster.state.name == row.root.cluster);
        for row in before {
            self.ended.extend(cluster_of(&row).map(|cluster| Ended { row, time: cluster.now, recovered_at: None }));
        }
        let open = Open::of(rows);
        self.ended.retain_mut(|ended| {
            let Some(cluster) = cluster_of(&ended.row).filter(|_| !open.has(&ended.row)) else { return false };
            if ended.recovered_at.is_none() && is_seen_well(cluster, &ended.row) {
                ended.recovered_at = Some(cluster.now);
            }
            cluster.now - ended.recovered_at.unwrap_or(ended.time) <= cluster.thresholds.recovered_shown
        });
        for ended in &self.ended {
            ended.show_in(rows);
        }
        order::sort(rows);
    }
}

fn is_active(row: &Finding) -> bool {
    row.severity.is_loud() && !row.is_recovered()
}

/// What is still at fault, under whichever id and in whichever row.
#[derive(Default)]
struct Open {
    ids: HashSet<String>,
    /// A fault may have given way to another in the same object.
    roots: HashSet<ObjectRef>,
}

impl Open {
    fn of(rows: &[Finding]) -> Self {
        let mut open = Self::default();
        for row in rows.iter().filter(|row| is_active(row) || row.muted) {
            for finding in row.and_symptoms() {
                open.ids.extend(finding.former_ids.iter().chain([&finding.id]).cloned());
                if !finding.is_only_logged() {
                    open.roots.insert(finding.root.clone());
                }
            }
        }
        open
    }

    fn has(&self, row: &Finding) -> bool {
        self.ids.contains(&row.id) || self.roots.contains(&row.root)
    }
}

/// What cannot be seen has not recovered.
fn is_seen_well(cluster: &ClusterContext<'_>, row: &Finding) -> bool {
    let coverage = &cluster.state.coverage;
    coverage.connection == ConnectionState::Live
        && !coverage.has_gap_about(&row.object().kind)
        && cluster.is_workload_well(&row.root)
}

impl Ended {
    fn show_in(&self, rows: &mut Vec<Finding>) {
        let Some(recovered_at) = self.recovered_at else { return };
        let row = match rows.iter().position(|row| row.answers_to(&self.row.id)) {
            // It is only info now for some other reason, such as its age.
            Some(index) if !rows[index].is_recovered() => return,
            Some(index) => &mut rows[index],
            None => rows.push_mut(self.as_recovered()),
        };
        row.recovered_at = Some(recovered_at);
        // The errors that it caused have no cause now, and would be rows of their own until they had long been silent.
        rows.retain(|row| {
            let has_stopped = row.last_seen.is_some_and(|last| last - recovered_at <= STRAGGLERS);
            let was_symptom = self.row.symptoms.iter().any(|symptom| symptom.answers_to(&row.id));
            !(row.is_only_logged() && has_stopped && was_symptom && row.recovered_at.is_none())
        });
    }

    fn as_recovered(&self) -> Finding {
        fn recover(finding: &mut Finding) {
            finding.recover();
            finding.symptoms.iter_mut().for_each(recover);
        }
        let mut row = Finding { blocks_upgrade: false, remedy: None, ..self.row.clone() };
        recover(&mut row);
        row.explanation = format!("This is no longer found. While it lasted: {}", row.explanation);
        row
    }
}

#[cfg(test)]
mod tests {
    use crate::{model::ConnectionState, testing::*};

    fn prominent(cluster: &Cluster) -> Vec<String> {
        let rows = cluster.findings().iter().filter(|row| row.is_prominent());
        rows.map(|row| format!("{} {} {}", row.severity.word(), row.state.word(), row.place())).collect()
    }

    fn cannot_pull() -> Cluster {
        let mut cluster = Cluster::new();
        cluster.at(100).pod(&pending_pod(waiting("ErrImagePull", "not found")));
        assert_eq!(prominent(&cluster), ["critical active web"]);
        cluster
    }

    #[test]
    fn a_fixed_fault_is_marked_once_its_pods_are_well_and_leaves_after_ten_minutes() {
        let mut cluster = cannot_pull();
        cluster.at(200).pod(&pending_pod(waiting("ContainerCreating", "")));
        assert_eq!(prominent(&cluster), [""; 0]);
        cluster.at(210).pod(&pod("web-0", running("run", 210))).at(800);
        assert_eq!(prominent(&cluster), ["info recovered web"]);
        assert!(cluster.at(811).findings().is_empty());
    }

    #[test]
    fn a_fault_that_returns_or_gives_way_to_another_has_not_recovered() {
        let mut cluster = cannot_pull();
        cluster.pod(&pod("web-0", running("run", 100))).pod(&pending_pod(waiting("ErrImagePull", "not found")));
        assert_eq!(prominent(&cluster), ["critical active web"]);
        cluster.pod(&pending_pod(waiting("CreateContainerConfigError", r#"secret "a" not found"#)));
        assert_eq!(prominent(&cluster), ["critical active web"]);
    }

    #[test]
    fn silence_while_disconnected_is_no_recovery() {
        let mut cluster = Cluster::new();
        cluster.pod(&old_pod("web-0")).log("web-0", "run", 0, &[DENIED; 3].join("\n"));
        assert_eq!(prominent(&cluster), ["warning active web"]);
        cluster.observe(Observation::Connection("hub".into(), ConnectionState::Connecting)).at(700);
        assert_eq!(prominent(&cluster), [""; 0]);
    }
}
