//! Keeps the rows that were loud and have recovered in the list for a while, so that a fix can be seen to have worked.

use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;

use super::{
    context::ClusterContext,
    finding::{Finding, Severity},
    order,
};
use crate::{
    model::{ConnectionState, ObjectRef, Time},
    store::Store,
};

/// A symptom that still fails this long after its cause was fixed becomes a row of its own.
const TIME_TO_FOLLOW: TimeDelta = TimeDelta::minutes(2);
/// With its cause fixed, an error has stopped once it has not been logged for this long.
const SILENCE: TimeDelta = TimeDelta::seconds(15);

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
    /// The same for each of its symptoms, by id.
    cleared_at: HashMap<String, Time>,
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
            let was_symptom =
                self.ended.iter().any(|ended| ended.row.symptoms.iter().any(|own| own.answers_to(&row.id)));
            if let Some(cluster) = cluster_of(&row).filter(|_| !was_symptom) {
                self.ended.push(Ended { row, time: cluster.now, recovered_at: None, cleared_at: HashMap::new() });
            }
        }
        let open = Open::of(rows);
        self.ended.retain_mut(|ended| {
            let Some(cluster) = cluster_of(&ended.row).filter(|_| !open.has(&ended.row)) else { return false };
            if ended.recovered_at.is_none() && is_seen_well(cluster, &ended.row) {
                ended.recovered_at = Some(cluster.now);
            }
            cluster.now - ended.recovered_at.unwrap_or(ended.time) <= cluster.thresholds.recovered_shown
        });
        for ended in &mut self.ended {
            if let Some((cluster, recovered_at)) = cluster_of(&ended.row).zip(ended.recovered_at) {
                Review { cluster, open: &open, recovered_at, cleared_at: &mut ended.cleared_at, rows }.show(&ended.row);
            }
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

/// Puts one recovered row among the present ones, with each symptom as it is now.
struct Review<'a> {
    cluster: &'a ClusterContext<'a>,
    open: &'a Open,
    recovered_at: Time,
    cleared_at: &'a mut HashMap<String, Time>,
    rows: &'a mut Vec<Finding>,
}

impl Review<'_> {
    fn show(mut self, old: &Finding) {
        let mut row = match self.rows.iter().position(|row| row.answers_to(&old.id)) {
            // It is only info now for some other reason, such as its age.
            Some(index) if !self.rows[index].is_recovered() => return,
            Some(index) => self.rows.remove(index),
            None => {
                let explanation = format!("This is no longer found. While it lasted: {}", old.explanation);
                let mut row =
                    Finding { blocks_upgrade: false, remedy: None, explanation, symptoms: Vec::new(), ..old.clone() };
                row.recover();
                row
            }
        };
        row.recovered_at = Some(self.recovered_at);
        self.add_symptoms(&mut row, old);
        // It stays as loud as what still fails under it.
        let failing = row.all_symptoms().into_iter().filter(|symptom| !symptom.finding.is_recovered());
        row.severity = failing.map(|symptom| symptom.finding.severity).fold(row.severity, Ord::max);
        self.rows.push(row);
    }

    fn add_symptoms(&mut self, present: &mut Finding, old: &Finding) {
        for symptom in &old.symptoms {
            if !present.answers_to(&symptom.id) {
                let mut reviewed = Finding { caused_by: symptom.caused_by.clone(), ..self.review(symptom) };
                self.add_symptoms(&mut reviewed, symptom);
                present.symptoms.push(reviewed);
            }
        }
    }

    /// A symptom outlasts its cause until its controller tries again. With no cause now, it would be a row.
    fn review(&mut self, old: &Finding) -> Finding {
        let failed_at = |row: &Finding| {
            row.last_seen.filter(|_| row.is_only_logged() || row.is_recovered()).unwrap_or(self.cluster.now)
        };
        let is_following = |row: &Finding| failed_at(row) - self.recovered_at <= TIME_TO_FOLLOW;
        let position = self.rows.iter().position(|row| row.is_named(&old.id) && !row.muted && is_following(row));
        let present = position.map(|index| self.rows.remove(index));
        let has_cleared = match &present {
            Some(row) if row.is_only_logged() => row.last_seen.is_some_and(|last| self.cluster.now - last > SILENCE),
            Some(row) => row.is_recovered(),
            None => !self.open.has(old) && is_seen_well(self.cluster, old),
        };
        let mut symptom =
            present.unwrap_or_else(|| Finding { severity: Severity::Info, symptoms: Vec::new(), ..old.clone() });
        if has_cleared {
            symptom.recover();
            symptom.recovered_at = Some(*self.cleared_at.entry(old.id.clone()).or_insert(self.cluster.now));
        } else {
            self.cleared_at.remove(&old.id);
        }
        symptom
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
