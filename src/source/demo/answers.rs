//! What the demo's hub answers to the dashboard's requests.

use std::{collections::HashMap, sync::Arc};

use serde_json::Value;

use super::hub::Hub;
use crate::{
    decode::TableMaker,
    grep::Grep,
    model::{
        LeadState, Lines, LogEvent, Manifest, Name, Observation, Request, SearchEvent, SearchRequest, StreamRef,
        TableEvent, TableRequest,
    },
};

impl Hub {
    pub fn answer(&mut self, request: Request) -> Vec<Observation> {
        match request {
            Request::Manifest(wanted) => {
                let id = &wanted.object;
                let found = self.objects(&id.kind).into_iter().find(|json| has_name(json, &id.namespace, &id.name));
                let manifest = found.map_or(Manifest::NotFound, |json| Manifest::Json(json.to_string().into()));
                vec![Observation::Manifest(wanted.object, manifest)]
            }
            Request::Older(wanted) => {
                vec![Observation::Log(wanted.stream.clone(), LogEvent::Older(wanted.into(), Lines::default()))]
            }
            Request::Table(requests) => {
                self.table = requests.into_iter().next();
                self.table.iter().flat_map(|request| self.rows(request)).collect()
            }
            Request::Follow(cluster, leads) => {
                let answer = |lead| Observation::Lead(cluster.clone(), lead, Some(LeadState::Read));
                leads.into_iter().map(answer).collect()
            }
            Request::Search(Some(request)) => self.search(&request),
            _ => Vec::new(),
        }
    }

    pub(super) fn rows(&self, request: &Arc<TableRequest>) -> [Observation; 3] {
        let mut maker = TableMaker::new(request, None);
        for object in self.objects(&request.resource.kind) {
            maker.add(&object);
        }
        let all = Name::default();
        [TableEvent::ListStarted(all.clone()), TableEvent::Rows(maker.finish()), TableEvent::Listed(all)]
            .map(|event| Observation::Table(request.clone(), event))
    }

    /// The hub keeps no lines, so it goes through its story again.
    fn search(&self, request: &Arc<SearchRequest>) -> Vec<Observation> {
        let Ok(fresh) = Grep::new(&request.query) else { return Vec::new() };
        let mut greps = HashMap::new();
        for pod in &request.pods {
            for container in &pod.containers {
                let stream = |instance| StreamRef { container: pod.container_ref(container), instance };
                greps.extend(container.served_runs().map(|run| (stream(run.instance), fresh.clone())));
            }
        }
        let mut events = Vec::new();
        let mut again = Self::new(self.start);
        for observation in (0..self.second).flat_map(|_| again.advance()) {
            if let Observation::Log(stream, LogEvent::Lines(lines)) = observation
                && let Some(found) =
                    greps.get_mut(&stream).map(|grep| grep.feed(&lines)).filter(|found| !found.is_empty())
            {
                events.push(SearchEvent::Found(stream, found));
            }
        }
        events.push(SearchEvent::Progress { cluster: Name::default(), done: greps.len(), total: greps.len() });
        events.into_iter().map(|event| Observation::Search(request.clone(), event)).collect()
    }
}

fn has_name(object: &Value, namespace: &str, name: &str) -> bool {
    object["metadata"]["name"] == name && object["metadata"]["namespace"].as_str().unwrap_or_default() == namespace
}
