//! A hub that runs into five real faults during an upgrade. Only the cluster is simulated: it emits statuses,
//! events and log lines, and the findings are worked out as for any other source.

mod pod;
mod resources;
mod workloads;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use chrono::{TimeDelta, Utc};
use pod::SimulatedPod;
use serde_json::{Value, json};
use workloads::CLUSTER;

use super::feed::Feed;
use crate::{
    decode, kinds,
    model::{
        ConnectionState, Extent, Lines, Listing, LogEvent, Manifest, Name, ObjectRef, Observation, Request, Scope, Time,
    },
    text,
};

const NODES: [&str; 3] = ["master-0", "master-1", "master-2"];

pub fn read() -> Feed {
    let (feed, outlet, mut requests) = Feed::open();
    tokio::spawn(async move {
        let mut hub = Hub::new(Utc::now());
        let mut seconds = tokio::time::interval(Duration::from_secs(1));
        loop {
            let observations = tokio::select! {
                () = outlet.closed() => return,
                _ = seconds.tick() => hub.advance(),
                Some(request) = requests.recv() => hub.answer(request).into_iter().collect(),
            };
            for observation in observations {
                outlet.send(observation).await;
            }
        }
    });
    feed
}

pub struct Hub {
    start: Time,
    second: i64,
    pods: Vec<SimulatedPod>,
    resources: HashMap<ObjectRef, Value>,
}

impl Hub {
    pub fn new(start: Time) -> Self {
        let pods = workloads::WORKLOADS
            .iter()
            .enumerate()
            .map(|(index, workload)| SimulatedPod::new(workload, start, NODES[index % NODES.len()]))
            .collect();
        Self { start, second: 0, pods, resources: HashMap::new() }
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
                self.resources.insert(resource.id.clone(), json);
                observations.push(Observation::Resource(Arc::new(resource)));
            }
        }
        if self.second == 0 {
            observations.push(Observation::Settled(CLUSTER.into()));
        }
        self.second += 1;
        observations
    }

    pub fn answer(&self, request: Request) -> Option<Observation> {
        match request {
            Request::Manifest(wanted) => {
                let found = self
                    .pods
                    .iter()
                    .find_map(|pod| pod.manifest(&wanted.object))
                    .or_else(|| self.resources.get(&wanted.object).cloned());
                Some(Observation::Manifest(
                    wanted.object,
                    found.map_or(Manifest::NotFound, |json| Manifest::Json(json.to_string().into())),
                ))
            }
            Request::Older(wanted) => {
                Some(Observation::Log(wanted.stream.clone(), LogEvent::Older(wanted.into(), Lines::default())))
            }
            Request::Focus(_) | Request::Follow(..) | Request::LogPage(_) | Request::Playback(_) => None,
        }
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
            let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": self.start - TimeDelta::days(40)});
            let json = json!({"metadata": {"name": name}, "status": {"conditions": [ready], "nodeInfo": {"architecture": "arm64"}}});
            decode::node(&cluster, &json.to_string()).ok().map(|node| Observation::Node(Arc::new(node)))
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
