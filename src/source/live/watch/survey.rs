//! Finds the custom kinds that have objects. A hub has hundreds of kinds, and most of them have none.

use std::{
    collections::{HashSet, VecDeque},
    sync::Arc,
    time::Duration,
};

use futures::{StreamExt, stream};
use serde_json::Value;
use tokio::{sync::mpsc, time::sleep};

use super::served::{core_kinds, get, served_kinds};
use crate::{
    kinds::{self, wire::items},
    model::ApiResource,
    source::live::client::{Api, Failure, Url},
};

const METADATA: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const ROUND_INTERVAL: Duration = Duration::from_secs(15);
/// How many of the kinds that had no objects are asked again in one round.
const ASKED_AGAIN: usize = 10;
/// For a single pass. One that follows asks one at a time, which leaves most of the request budget to the logs.
const ASKED_AT_ONCE: usize = 8;

pub enum SurveyEvent {
    Served(Arc<[ApiResource]>),
    /// A kind with no objects is not reported.
    Counted(Arc<ApiResource>, Count),
    /// The definitions cannot be listed, so no custom kind is read unless a finding points to it.
    Refused,
    RoundEnded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Some(usize),
    Refused,
}

pub async fn survey(api: Arc<Api>, once: bool, events: mpsc::Sender<SurveyEvent>) {
    let mut survey =
        Survey { api, events, core: Vec::new(), served: None, asked: HashSet::new(), empty: VecDeque::new() };
    loop {
        // Only the dashboard lists kinds that are not in the table.
        if !once && survey.core.is_empty() {
            survey.core = core_kinds(&survey.api).await.unwrap_or_default();
        }
        let mut kinds = survey.new_kinds().await;
        kinds.extend(survey.empty.drain(..survey.empty.len().min(ASKED_AGAIN)));
        survey.count(kinds, if once { ASKED_AT_ONCE } else { 1 }).await;
        survey.send(SurveyEvent::RoundEnded).await;
        if once {
            return;
        }
        sleep(ROUND_INTERVAL).await;
    }
}

struct Survey {
    api: Arc<Api>,
    events: mpsc::Sender<SurveyEvent>,
    /// They are asked for once, since only an upgrade of Kubernetes changes them.
    core: Vec<ApiResource>,
    served: Option<Arc<[ApiResource]>>,
    asked: HashSet<ApiResource>,
    /// The one that was asked longest ago comes first.
    empty: VecDeque<Arc<ApiResource>>,
}

impl Survey {
    /// Only kinds that a CRD defines are read. An aggregated API may be slow, or may serve credentials.
    async fn new_kinds(&mut self) -> Vec<Arc<ApiResource>> {
        let Ok(groups) = served_kinds(&self.api).await else { return Vec::new() };
        let served: Arc<[_]> = self.core.iter().cloned().chain(groups).collect();
        if self.served.as_ref() == Some(&served) {
            return Vec::new();
        }
        self.send(SurveyEvent::Served(served.clone())).await;
        self.asked.retain(|resource| served.contains(resource));
        self.empty.retain(|resource| served.contains(resource));
        let mut custom: Vec<_> = served.iter().filter(|resource| kinds::is_custom(&resource.kind)).collect();
        let defined = match if custom.is_empty() { Ok(HashSet::new()) } else { self.definitions().await } {
            Ok(defined) => defined,
            Err(failure) if failure.is_refusal() => {
                self.send(SurveyEvent::Refused).await;
                HashSet::new()
            }
            Err(_) => return Vec::new(),
        };
        self.served = Some(served.clone());
        custom.retain(|resource| defined.contains(&format!("{}.{}", resource.plural, resource.kind.group())));
        custom.into_iter().filter(|&resource| self.asked.insert(resource.clone())).cloned().map(Arc::new).collect()
    }

    async fn definitions(&self) -> Result<HashSet<String>, Failure> {
        let list: Value =
            get(&self.api, &Url::collection("apiextensions.k8s.io/v1", None, "customresourcedefinitions"), METADATA)
                .await?;
        Ok(items(&list["items"]).filter_map(|item| item["metadata"]["name"].as_str()).map(str::to_owned).collect())
    }

    async fn count(&mut self, kinds: Vec<Arc<ApiResource>>, at_once: usize) {
        let api = self.api.clone();
        let mut answers = stream::iter(kinds).map(|resource| count(api.clone(), resource)).buffered(at_once);
        while let Some((resource, count)) = answers.next().await {
            match count {
                Ok(0) => self.empty.push_back(resource),
                Ok(count) => self.send(SurveyEvent::Counted(resource, Count::Some(count))).await,
                Err(failure) => {
                    if !failure.is_refusal() {
                        self.empty.push_back(resource.clone());
                    }
                    self.send(SurveyEvent::Counted(resource, Count::Refused)).await;
                }
            }
        }
    }

    async fn send(&self, event: SurveyEvent) {
        // The receiver goes only when this task is being stopped.
        let _ = self.events.send(event).await;
    }
}

/// A list of one item's metadata also says how many more there are.
async fn count(api: Arc<Api>, resource: Arc<ApiResource>) -> (Arc<ApiResource>, Result<usize, Failure>) {
    let url = Url::collection(&resource.api_version, None, &resource.plural).with("limit", 1);
    let count = get::<Value>(&api, &url, METADATA).await.map(|list| {
        let remaining = serde_json::from_value(list["metadata"]["remainingItemCount"].clone()).unwrap_or(0);
        items(&list["items"]).count().saturating_add(remaining)
    });
    (resource, count)
}
