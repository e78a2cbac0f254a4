//! The demo's cluster, second by second.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::{
    pod::SimulatedPod,
    resources,
    workloads::{self, CLUSTER},
};
use crate::{
    decode::{self, settings},
    kinds,
    model::{
        ConnectionState, Extent, Kind, Listing, Name, ObjectRef, Observation, Sample, Scope, SpecChange, TableRequest,
        Time, Usage,
    },
    text,
};

const NODES: [&str; 3] = ["master-0", "master-1", "master-2"];
const SAMPLE_INTERVAL: i64 = 5;
/// What a node's own services use, in cores and bytes.
const NODE_BASE: (f64, f64) = (1.1, 7.5e9);

pub struct Hub {
    pub(super) start: Time,
    pub(super) second: i64,
    /// The one on screen.
    pub(super) table: Option<Arc<TableRequest>>,
    pods: Vec<SimulatedPod>,
    resources: BTreeMap<ObjectRef, Value>,
}

impl Hub {
    pub fn new(start: Time) -> Self {
        let pods = workloads::WORKLOADS
            .iter()
            .enumerate()
            .map(|(index, workload)| SimulatedPod::new(workload, start, NODES[index % NODES.len()]))
            .collect();
        Self { start, second: 0, table: None, pods, resources: BTreeMap::new() }
    }

    /// What happens in the next second.
    pub fn advance(&mut self) -> Vec<Observation> {
        let mut observations = vec![Observation::Tick(CLUSTER.into(), self.start + TimeDelta::seconds(self.second))];
        if self.second == 0 {
            observations.extend(self.initial_state());
        }
        for pod in &mut self.pods {
            pod.advance(self.second, &mut observations);
        }
        let mut changed: Vec<_> = self.pods.iter().flat_map(|pod| pod.rollout(self.second)).collect();
        changed.extend(resources::changes(self.start, self.second));
        for (kind, json) in changed {
            let api_version = kinds::find(&kind).map(|spec| spec.api_version.clone()).unwrap_or_default();
            if let Ok(Some(resource)) = decode::resource(&CLUSTER.into(), &kind, &api_version, &json.to_string()) {
                let before = self.resources.insert(resource.id.clone(), json.clone());
                observations.extend(before.and_then(|before| self.spec_change(&resource.id, &before, &json)));
                observations.push(Observation::Resource(Arc::new(resource)));
            }
        }
        if self.second % SAMPLE_INTERVAL == 0 {
            observations.push(Observation::Usage(self.usage()));
        }
        observations.extend(self.table.iter().flat_map(|request| self.rows(request)));
        if self.second == 0 {
            observations.push(Observation::Settled(CLUSTER.into()));
        }
        self.second += 1;
        observations
    }

    /// Every object of a kind, whole.
    pub(super) fn objects(&self, kind: &Kind) -> Vec<Value> {
        if *kind == Kind::POD {
            return self.pods.iter().filter(|pod| pod.exists(self.second - 1)).map(SimulatedPod::json).collect();
        } else if *kind == Kind::NODE {
            return NODES.iter().map(|name| self.node(name)).collect();
        }
        self.resources.iter().filter(|(id, _)| id.kind == *kind).map(|(_, json)| json.clone()).collect()
    }

    fn spec_change(&self, id: &ObjectRef, before: &Value, after: &Value) -> Option<Observation> {
        let [old, new] = [before, after].map(|object| settings::settings(&object.to_string()).ok());
        let (old, new) = old.zip(new)?;
        let [old_value, new_value] = [&old, &new].map(|own| serde_json::from_str(&own.json).unwrap_or_default());
        Some(Observation::SpecChange(Arc::new(SpecChange {
            object: id.clone(),
            time: self.start + TimeDelta::seconds(self.second),
            by: settings::author(&after.to_string(), &old_value, &new_value, old.written),
            summary: settings::summary(&old_value, &new_value)?,
            versions: Some([old.json.into(), new.json.into()]),
        })))
    }

    fn usage(&self) -> Vec<Usage> {
        let time = self.start + TimeDelta::seconds(self.second);
        let mut all = Vec::new();
        for node in NODES {
            let own: Vec<_> =
                self.pods.iter().filter(|pod| pod.node == node).filter_map(|pod| pod.usage(self.second)).collect();
            let sum = |part: fn(&Sample) -> f64| own.iter().map(|usage| part(&usage.sample)).sum::<f64>();
            let sample =
                Sample { time, cpu: NODE_BASE.0 + sum(|own| own.cpu), memory: NODE_BASE.1 + sum(|own| own.memory) };
            let object =
                ObjectRef { cluster: CLUSTER.into(), name: node.into(), kind: Kind::NODE, ..ObjectRef::default() };
            all.push(Usage { object, container: None, sample });
            all.extend(own);
        }
        all
    }

    fn node(&self, name: &str) -> Value {
        let created = Time::from_timestamp(self.start.timestamp(), 0).unwrap_or(self.start) - TimeDelta::days(40);
        json!({
            "metadata": {"name": name, "creationTimestamp": created, "labels": {"node-role.kubernetes.io/master": ""}},
            "status": {
                "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady", "lastTransitionTime": created}],
                "nodeInfo": {"architecture": "arm64", "kubeletVersion": "v1.24.6"},
                "allocatable": {"cpu": "3500m", "memory": "15Gi", "pods": "250"},
            },
        })
    }

    fn initial_state(&self) -> Vec<Observation> {
        let cluster = Name::from(CLUSTER);
        let namespaces: BTreeSet<_> =
            workloads::WORKLOADS.iter().map(|workload| Name::from(workload.namespace)).collect();
        let scope = Scope {
            cluster: cluster.clone(),
            label: text::counted(namespaces.len(), "namespace"),
            namespaces: Some(namespaces),
            narrowed: false,
            command: ["oc", "--context", CLUSTER].map(String::from).to_vec(),
            spoke_kubeconfig: None,
        };
        let nodes = NODES.iter().filter_map(|name| {
            decode::node(&cluster, &self.node(name).to_string()).ok().map(|node| Observation::Node(Arc::new(node)))
        });
        let listings = kinds::all().iter().filter(|spec| spec.is_listed()).flat_map(|spec| {
            [
                Observation::Listing(cluster.clone(), spec.kind.clone(), Listing::Known),
                Observation::ListedIn(cluster.clone(), spec.kind.clone(), Extent::Cluster),
            ]
        });
        [Observation::Scope(scope), Observation::Connection(cluster.clone(), ConnectionState::Live)]
            .into_iter()
            .chain(nodes)
            .chain(listings)
            .collect()
    }
}
