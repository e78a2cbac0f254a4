//! Fetches single objects, for the user or as evidence for a finding.

use std::sync::Arc;

use serde_json::Value;
use tokio::task::JoinSet;

use super::collection::id_of;
use crate::{
    kinds,
    model::GapSubject,
    model::{Kind, Manifest, Name, ObjectRef, Observation, TypedRef},
    source::live::{
        client::{Api, Failure, JSON, Url},
        reporter::Reporter,
    },
};

pub struct Lookups {
    api: Arc<Api>,
    reporter: Reporter,
    /// The first pass waits for these.
    for_evidence: JoinSet<()>,
    for_user: JoinSet<()>,
}

impl Lookups {
    pub fn new(api: Arc<Api>, reporter: Reporter) -> Self {
        Self { api, reporter, for_evidence: JoinSet::new(), for_user: JoinSet::new() }
    }

    pub fn has_all_evidence(&self) -> bool {
        self.for_evidence.is_empty()
    }

    /// Waits for one to end. `None` if none is running. Safe to cancel.
    pub async fn join_next(&mut self) -> Option<()> {
        tokio::select! {
            Some(_) = self.for_evidence.join_next() => Some(()),
            Some(_) = self.for_user.join_next() => Some(()),
            else => None,
        }
    }

    /// Someone is waiting, so it does not queue for the request budget.
    pub fn fetch_for_user(&mut self, wanted: TypedRef) {
        let api = self.api.clone();
        let reporter = self.reporter.clone();
        self.for_user.spawn(async move {
            let manifest = manifest(&api, &wanted).await;
            reporter.send(Observation::Manifest(wanted.object, manifest)).await;
        });
    }

    pub fn fetch_evidence(&mut self, wanted: TypedRef) {
        let api = self.api.clone();
        let reporter = self.reporter.clone();
        self.for_evidence.spawn(async move {
            api.admit().await;
            let manifest = manifest(&api, &wanted).await;
            reporter.send(Observation::Manifest(wanted.object, manifest)).await;
        });
    }

    /// For one in which no pods were found. Reports a gap if it does not exist. `is_whole` if no filter hid any pods.
    pub fn check_namespace_exists(&mut self, name: Name, is_whole: bool) {
        let api = self.api.clone();
        let reporter = self.reporter.clone();
        let wanted = TypedRef::core(ObjectRef {
            cluster: api.cluster.clone(),
            name,
            kind: Kind::NAMESPACE,
            ..ObjectRef::default()
        });
        self.for_evidence.spawn(async move {
            api.admit().await;
            let subject = GapSubject::Object(wanted.object.clone());
            match manifest(&api, &wanted).await {
                Manifest::NotFound => reporter.open_gap(subject, "it does not exist").await,
                Manifest::Unreadable(why) if is_whole => {
                    reporter
                        .open_gap(subject, format!("it has no pods, and whether it exists cannot be told: {why}"))
                        .await;
                }
                _ => reporter.close_gap(subject).await,
            }
        });
    }
}

async fn manifest(api: &Api, wanted: &TypedRef) -> Manifest {
    if !api.is_up() {
        return Manifest::Unreadable("the API server cannot be reached".to_owned());
    }
    match fetch(api, wanted).await {
        Ok(json) => {
            // A StatefulSet's next pod has the same name.
            let found = id_of(&api.cluster, wanted.object.kind.clone(), &json);
            let is_replacement =
                wanted.object.is_pod() && !wanted.object.uid.is_empty() && found.uid != wanted.object.uid;
            if is_replacement { Manifest::NotFound } else { Manifest::Json(json.into()) }
        }
        Err(Failure::Status(404, _)) => Manifest::NotFound,
        Err(failure) => Manifest::Unreadable(failure.to_string()),
    }
}

async fn fetch(api: &Api, TypedRef { api_version, object }: &TypedRef) -> Result<String, Failure> {
    let (plural, is_namespaced) = match kinds::find(&object.kind) {
        Some(spec) => (spec.plural.to_owned(), spec.is_namespaced()),
        // The client refuses this URL, and says why. Discovery would be a request for nothing.
        None if object.kind == Kind::SECRET => ("secrets".to_owned(), true),
        None => discover_resource(api, api_version, object.kind.name()).await?,
    };
    let namespace = if is_namespaced { Some(&*object.namespace) } else { None };
    let url = Url::collection(api_version, namespace, &plural).segment(&object.name);
    Ok(String::from_utf8_lossy(&api.fetch(&url, JSON).await?).into_owned())
}

/// A kind's plural, and whether it is namespaced.
async fn discover_resource(api: &Api, api_version: &str, kind: &str) -> Result<(String, bool), Failure> {
    let list: Value = serde_json::from_slice(&api.fetch(&Url::group(api_version), JSON).await?).unwrap_or_default();
    let mut resources = list["resources"].as_array().into_iter().flatten().filter(|resource| resource["kind"] == kind);
    let found = resources.find_map(|resource| {
        Some((resource["name"].as_str().filter(|name| !name.contains('/'))?.to_owned(), resource["namespaced"] == true))
    });
    found.ok_or(Failure::Status(404, String::new()))
}
