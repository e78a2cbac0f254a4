//! Every kind that a cluster can list, in its preferred version.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    kinds::wire::{items, word},
    model::{ApiResource, Kind},
    source::live::client::{Api, Failure, JSON, Url},
};

/// One request gives all kinds since Kubernetes 1.27. An older server answers with its groups alone.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

pub async fn core_kinds(api: &Api) -> Result<Vec<ApiResource>, Failure> {
    let list: Value = get(api, &Url::group("v1"), JSON).await?;
    Ok(items(&list["resources"]).filter_map(|entry| listable("v1", entry)).collect())
}

/// Leaves out the core group.
pub async fn served_kinds(api: &Api) -> Result<Vec<ApiResource>, Failure> {
    let document: Value = get(api, &Url::top("/apis"), AGGREGATED).await?;
    let mut served = Vec::new();
    for group in items(&document["items"]) {
        let name = word(&group["metadata"]["name"]).unwrap_or_default();
        for version in items(&group["versions"]) {
            let api_version = format!("{name}/{}", word(&version["version"]).unwrap_or_default());
            served.extend(items(&version["resources"]).filter_map(|entry| listable(&api_version, entry)));
        }
    }
    for group in items(&document["groups"]) {
        for api_version in items(&group["versions"]).filter_map(|version| word(&version["groupVersion"])) {
            // One broken aggregated API must not hide the other groups.
            let list: Value = get(api, &Url::group(&api_version), JSON).await.unwrap_or_default();
            served.extend(items(&list["resources"]).filter_map(|entry| listable(&api_version, entry)));
        }
    }
    // Versions come in order of preference, and the sort is stable.
    served.sort_by(|a, b| a.kind.cmp(&b.kind));
    served.dedup_by(|later, first| later.kind == first.kind);
    Ok(served)
}

/// Reads an entry of either form of discovery.
fn listable(api_version: &str, entry: &Value) -> Option<ApiResource> {
    let kind = word(&entry["responseKind"]["kind"]).or_else(|| word(&entry["kind"]))?;
    let plural = word(&entry["resource"]).or_else(|| word(&entry["name"]))?;
    items(&entry["verbs"]).any(|verb| verb == "list").then(|| ApiResource {
        kind: Kind::new(Kind::group_of(api_version), &kind),
        api_version: api_version.to_owned(),
        plural: plural.to_string(),
        short_names: items(&entry["shortNames"]).filter_map(word).map(|name| name.to_string()).collect(),
        is_namespaced: entry["scope"] == "Namespaced" || entry["namespaced"] == true,
    })
}

/// Waits for its turn in the request budget.
pub async fn get<T: DeserializeOwned>(api: &Api, url: &Url, accept: &str) -> Result<T, Failure> {
    api.admit().await;
    let body = api.unless_down(api.fetch(url, accept)).await.ok_or(Failure::TimedOut)??;
    serde_json::from_slice(&body).map_err(|error| Failure::from_error(&error))
}
