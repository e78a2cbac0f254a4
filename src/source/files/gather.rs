//! One cluster as it was gathered: its clock, what was found of it, and at the end what was not.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::{Arc, Mutex},
};

use chrono::{DateTime, TimeDelta};

use super::{depot::Depot, lock, pod_logs::Covered};
use crate::{
    model::{
        ConnectionState, Container, Kind, Listing, LogState, Manifest, Name, ObjectRef, Observation, Pod, Scope, Time,
    },
    text::counted,
};

/// A stamp from longer before the last than this is of another gather into the same folder.
const LONGEST_GATHER: TimeDelta = TimeDelta::hours(6);
/// As on a live cluster, the log of an older death is not missed.
const DEATHS_MATTER: TimeDelta = TimeDelta::days(7);
const NOT_COLLECTED: &str = "not collected";

pub struct Gather {
    pub cluster: Name,
    pub contents: Mutex<Contents>,
}

#[derive(Default)]
pub struct Contents {
    /// From its `timestamp` files.
    pub stamps: BTreeSet<Time>,
    /// The latest time in any object or line, which is its clock if it has no stamps.
    pub latest: Option<Time>,
    /// Under its name, each object's newest resource version and its whole key.
    pub versions: HashMap<ObjectRef, (u64, ObjectRef)>,
    pub pods: HashMap<ObjectRef, Arc<Pod>>,
    pub logs: HashMap<ObjectRef, Arc<Mutex<Covered>>>,
    pub kinds: HashSet<Kind>,
    /// Workloads that say that they cannot create pods.
    pub refused: HashSet<ObjectRef>,
    told: Option<(Time, Time)>,
}

impl Gather {
    pub fn begin(depot: &Depot, cluster: Name) -> Arc<Self> {
        let gather = Self { cluster, contents: Mutex::default() };
        gather.announce(depot, String::new());
        depot.send(Observation::Connection(
            gather.cluster.clone(),
            ConnectionState::Archive { began: Time::UNIX_EPOCH },
        ));
        Arc::new(gather)
    }

    pub fn pod_key(&self, namespace: &str, name: &str) -> ObjectRef {
        ObjectRef {
            cluster: self.cluster.clone(),
            namespace: namespace.into(),
            name: name.into(),
            kind: "Pod".into(),
            uid: Name::default(),
        }
    }

    /// Tells the time, if more has been learnt of it.
    pub fn tick(&self, depot: &Depot) {
        let mut contents = lock(&self.contents);
        let Some(now) = contents.stamps.last().copied().or(contents.latest) else { return };
        let began = contents.stamps.range(now - LONGEST_GATHER..).next().copied().unwrap_or(now);
        if contents.told.replace((began, now)) != Some((began, now)) {
            depot.send(Observation::Tick(self.cluster.clone(), now));
            depot.send(Observation::Connection(self.cluster.clone(), ConnectionState::Archive { began }));
        }
    }

    pub fn finish(&self, depot: &Depot) {
        self.tick(depot);
        let contents = lock(&self.contents);
        let namespaces: HashSet<_> = contents.pods.keys().map(|pod| &pod.namespace).collect();
        self.announce(depot, counted(namespaces.len(), "namespace"));
        for &kind in Kind::ALL {
            let listing = if contents.kinds.contains(&kind) { Listing::Known } else { Listing::Absent };
            depot.send(Observation::Listing(self.cluster.clone(), kind, listing));
        }
        for workload in &contents.refused {
            if let manifest @ Manifest::Json(_) = depot.manifest(workload) {
                depot.send(Observation::Manifest(workload.clone(), manifest));
            }
        }
        let found_any = contents.versions.keys().any(|object| !object.namespace.is_empty());
        if !found_any && !depot.options.namespaces.is_empty() {
            depot.gap(
                &self.cluster,
                &format!("namespaces {}", depot.options.namespaces.join(", ")),
                NOT_COLLECTED.to_owned(),
            );
        }
        self.report_missing_logs(depot, &contents);
    }

    fn report_missing_logs(&self, depot: &Depot, contents: &Contents) {
        let matters_from = contents.told.map(|(_, now)| now - DEATHS_MATTER);
        let has_run = |container: &&Container| {
            container.running_instance().is_some() || container.terminations().next().is_some()
        };
        let mut unread_deaths = 0;
        for (key, pod) in &contents.pods {
            let covered = contents.logs.get(key).map(|covered| lock(covered));
            for container in pod
                .containers
                .iter()
                .filter(has_run)
                .filter(|container| depot.options.containers.admits(&container.name))
            {
                let Some(covered) = covered.as_ref().filter(|covered| covered.has_container(&container.name)) else {
                    let state = LogState::Unread { place: "in scope".to_owned(), why: NOT_COLLECTED.to_owned() };
                    depot.send(Observation::LogState(pod.container_ref(container), state));
                    continue;
                };
                let death =
                    container.terminations().next_back().filter(|end| end.is_failure() && end.finished >= matters_from);
                unread_deaths += usize::from(death.is_some_and(|end| !covered.has_run(&container.name, &end.instance)));
            }
        }
        if unread_deaths > 0 {
            depot.gap(
                &self.cluster,
                &format!("previous logs of {}", counted(unread_deaths, "container")),
                format!("{NOT_COLLECTED}, or empty"),
            );
        }
    }

    fn announce(&self, depot: &Depot, label: String) {
        let narrowed = !depot.options.namespaces.is_empty();
        depot.send(Observation::Scope(Scope { cluster: self.cluster.clone(), label, narrowed, ..Scope::default() }));
    }
}

/// The times in a `timestamp` file, as Go prints them: `2023-02-10 11:46:48.123456789 +0000 UTC m=+0.05`.
pub fn stamps(text: &str) -> impl Iterator<Item = Time> {
    text.lines().filter_map(|line| {
        let line = line.trim_start_matches('\u{feff}').trim();
        let parsed = DateTime::parse_and_remainder(line, "%Y-%m-%d %H:%M:%S%.f %z").map(|(time, _)| time);
        Some(parsed.or_else(|_| DateTime::parse_from_rfc3339(line)).ok()?.to_utc())
            .filter(|time| time.timestamp_nanos_opt().is_some())
    })
}
