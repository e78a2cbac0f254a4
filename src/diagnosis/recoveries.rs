//! Keeps the rows that were loud and have recovered in the list for a while, so that a fix can be seen to have worked.

use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;

use super::{
    context::ClusterContext,
    finding::{FaultState, Finding, Severity},
    order,
    passes::Diagnosis,
};
use crate::{
    model::{ConnectionState, ObjectRef, Pod, Resource, Time, api::Controller},
    store::Store,
};

/// A symptom that still fails this long after its cause was fixed becomes a row of its own.
const TIME_TO_FOLLOW: TimeDelta = TimeDelta::minutes(2);
/// With its cause fixed, an error has stopped once it has not been logged for this long.
const SILENCE: TimeDelta = TimeDelta::seconds(15);

/// While leads are being read, a row may be a first guess. One that has lasted this long is not.
const TIME_TO_TRUST: TimeDelta = TimeDelta::seconds(30);

#[derive(Default)]
pub struct Recoveries {
    /// The rows that were loud in the last diagnosis, by id.
    loud: HashMap<String, Loud>,
    ended: Vec<Ended>,
}

struct Loud {
    since: Time,
    /// It was found with all that the findings point to read.
    is_certain: bool,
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
    pub fn update(&mut self, store: &Store, before: &[Finding], diagnosis: &mut Diagnosis) {
        let is_certain = !is_reading_leads(store, diagnosis);
        let rows = &mut diagnosis.findings;
        let mut gone = std::mem::take(&mut self.loud);
        for row in rows.iter().filter(|row| row.is_failing()) {
            let mut loud = gone.remove(&row.id).unwrap_or(Loud { since: store.now(), is_certain });
            loud.is_certain |= is_certain;
            self.loud.insert(row.id.clone(), loud);
        }
        gone.retain(|_, loud| loud.is_certain || store.now() - loud.since >= TIME_TO_TRUST);
        let before: Vec<_> =
            before.iter().filter(|row| row.is_failing() && gone.contains_key(&row.id)).cloned().collect();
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
        for Ended { row, time, recovered_at, cleared_at } in &mut self.ended {
            let Some(cluster) = cluster_of(row) else { continue };
            if recovered_at.is_some() || is_seen(cluster, row) && cluster.now - *time <= TIME_TO_FOLLOW {
                let since = recovered_at.unwrap_or(*time);
                Review { cluster, open: &open, since, cleared_at, rows }.show(row, *recovered_at);
            }
        }
        order::sort(rows);
    }
}

fn is_reading_leads(store: &Store, diagnosis: &Diagnosis) -> bool {
    store.clusters().any(|cluster| {
        diagnosis.leads.get(&cluster.name).into_iter().flatten().any(|lead| cluster.coverage.awaits(lead))
    })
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
        for row in rows.iter().filter(|row| row.is_failing() || row.muted) {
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
fn is_seen(cluster: &ClusterContext<'_>, row: &Finding) -> bool {
    let coverage = &cluster.state.coverage;
    coverage.connection == ConnectionState::Live && !coverage.has_gap_about(&row.object().kind)
}

fn is_seen_well(cluster: &ClusterContext<'_>, row: &Finding) -> bool {
    // A workload has no pod that could fail if it is scaled to zero, or is between its old pods and its new ones.
    let controller = cluster.look_up(&row.root).found().and_then(Resource::body::<Controller>);
    let lacks_pods = controller.is_some_and(|own| own.is_short() || own.wants_no_pods());
    // The pod that replaces one which kept exiting is up for a moment, whether it is mended or not.
    let is_new = |pod: &&Pod| cluster.age(pod.created) < cluster.thresholds.recovered_after;
    let is_untried =
        row.exit.is_some() && cluster.pods_in(&row.root.namespace).filter(is_new).any(|pod| pod.owner() == row.root);
    is_seen(cluster, row) && cluster.is_workload_well(&row.root) && !lacks_pods && !is_untried
}

/// Puts one recovered row among the present ones, with each symptom as it is now.
struct Review<'a> {
    cluster: &'a ClusterContext<'a>,
    open: &'a Open,
    /// When the row ended or recovered.
    since: Time,
    cleared_at: &'a mut HashMap<String, Time>,
    rows: &'a mut Vec<Finding>,
}

impl Review<'_> {
    fn show(mut self, old: &Finding, recovered_at: Option<Time>) {
        let mut row = match self.rows.iter().position(|row| row.answers_to(&old.id)) {
            // It is only info now for some other reason, such as its age.
            Some(index) if !self.rows[index].is_recovered() || recovered_at.is_none() => return,
            Some(index) => self.rows.remove(index),
            None => Finding {
                severity: Severity::Info,
                state: if recovered_at.is_some() { FaultState::Recovered } else { FaultState::Unconfirmed },
                blocks_upgrade: false,
                remedy: None,
                explanation: format!("This is no longer found. While it lasted: {}", old.explanation),
                symptoms: Vec::new(),
                ..old.clone()
            },
        };
        row.recovered_at = recovered_at;
        self.add_symptoms(&mut row, old);
        let failing = row.all_symptoms().into_iter().filter(|symptom| symptom.finding.is_failing());
        if let Some(worst) = failing.map(|symptom| symptom.finding.severity).max() {
            row.severity = row.severity.max(worst);
            row.explanation =
                format!("Some symptoms have yet to clear, so the fix is not confirmed. {}", row.explanation);
        }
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
        let is_following = |row: &Finding| failed_at(row) - self.since <= TIME_TO_FOLLOW;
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
    use crate::{
        kinds::admission::QUOTA,
        model::{ConnectionState, Lead, LeadState},
        testing::*,
    };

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
        assert_eq!(prominent(&cluster), ["info unconfirmed web"]);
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

    fn quota(limit: &str) -> Value {
        json!({"status": {"hard": {"pods": limit}, "used": {"pods": "2"}}})
    }

    /// Two workloads are refused their pods, and a minute later the quota is raised.
    fn raised_quota() -> Cluster {
        let refusal = "exceeded quota: team, requested: pods=1, used: pods=2, limited: pods=2";
        let mut cluster = Cluster::fully_read();
        cluster.resource(&QUOTA, "ns/team", &quota("2")).refused("api", refusal).refused("web", refusal);
        cluster.at(960).resource(&QUOTA, "ns/team", &quota("9"));
        cluster
    }

    fn marks(cluster: &Cluster) -> Vec<String> {
        let symptoms = cluster.findings()[0].all_symptoms();
        symptoms
            .iter()
            .map(|own| {
                format!(
                    "{} {:?}",
                    own.finding.place(),
                    own.finding.recovered_at.map(|time| (time - at(0)).num_seconds())
                )
            })
            .collect()
    }

    #[test]
    fn symptoms_stay_under_a_fixed_cause_and_clear_one_by_one() {
        let mut cluster = raised_quota();
        assert_eq!(prominent(&cluster), ["critical recovered team"]);
        assert_eq!(marks(&cluster), ["api None", "web None"]);
        for (name, second) in [("web", 970), ("api", 980)] {
            let ready = json!({"spec": {"replicas": 1}, "status": {"replicas": 1, "readyReplicas": 1}});
            let pod = with(server(name), &json!({"metadata": {"creationTimestamp": at(second)}}));
            cluster.at(second).pod(&pod).resource(&Kind::STATEFUL_SET, &format!("ns/{name}"), &ready);
        }
        assert_eq!(marks(&cluster), ["api Some(980)", "web Some(970)"]);
        assert_eq!(prominent(&cluster), ["info recovered team"]);
    }

    #[test]
    fn a_symptom_that_outlasts_the_fix_by_minutes_gets_its_own_row() {
        let mut cluster = raised_quota();
        assert_eq!(prominent(cluster.at(1081)), ["critical active api", "critical active web", "info recovered team"]);
    }

    #[test]
    fn a_guess_that_the_leads_refute_has_not_recovered() {
        let refusal = "exceeded quota: team, requested: pods=1, used: pods=2, limited: pods=2";
        let mut cluster = Cluster::new();
        cluster.at(900).refused("api", refusal);
        assert_eq!(prominent(&cluster), ["critical active team"]);
        let lead = Lead::object(&cluster.findings()[0].root);
        cluster.resource(&QUOTA, "ns/team", &quota("9")).observe(Observation::Lead(
            "hub".into(),
            lead,
            Some(LeadState::Read),
        ));
        assert_eq!(prominent(&cluster), ["critical active api"]);
    }

    #[test]
    fn a_crash_loop_has_not_recovered_by_getting_a_new_pod_or_by_being_scaled_to_zero() {
        let replaced = |replicas: u32| {
            let mut cluster = Cluster::fully_read();
            let state = json!({"spec": {"replicas": replicas}, "status": {"readyReplicas": 0}});
            cluster.dies("web", "boom").at(940).resource(&Kind::STATEFUL_SET, "ns/web", &state);
            cluster.observe(Observation::Deleted(pod_id("web-0")));
            cluster
        };
        let has_recovered = |cluster: &Cluster| cluster.findings().iter().any(|row| row.recovered_at.is_some());
        assert!(!has_recovered(replaced(0).at(1000)));
        let mut cluster = replaced(1);
        cluster.pod(&with(pod("web-1", running("run", 940)), &json!({"metadata": {"creationTimestamp": at(940)}})));
        cluster.resource(
            &Kind::STATEFUL_SET,
            "ns/web",
            &json!({"spec": {"replicas": 1}, "status": {"readyReplicas": 1}}),
        );
        assert!(!has_recovered(cluster.at(950)));
        assert!(has_recovered(cluster.at(961)));
    }

    #[test]
    fn a_panic_that_has_recovered_still_marks_its_pod_and_awaits_nothing() {
        let mut cluster = Cluster::new();
        cluster.at(100).pod(&pod("web-0", restarted(1, 2, 0, 100))).last_words("web-0", 100, PANIC).at(110);
        cluster.at(200);
        assert_eq!(prominent(&cluster), ["warning recovered web"]);
        assert!(cluster.0.severity(&pod_id("web-0")).is_some() && !cluster.findings()[0].awaits_symptoms());
        assert!(raised_quota().findings()[0].awaits_symptoms());
    }
}
