//! API discovery: which kinds the cluster serves, and in which version.

use std::{collections::HashMap, sync::Arc, time::Duration};

use serde::Deserialize;
use tokio::{sync::mpsc, time::sleep};

use crate::{
    decode::Text,
    kinds::{self, KindSpec},
    model::{Kind, Name},
    source::live::client::{Api, JSON, Url},
};

const DISCOVERY_INTERVAL: Duration = Duration::from_secs(10);

/// The version to read of each kind whose group is served.
pub type ServedKinds = HashMap<Kind, Name>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ApiGroup {
    name: Text,
    versions: Vec<GroupVersion>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct GroupVersion {
    group_version: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ApiGroupList {
    groups: Vec<ApiGroup>,
}

/// Reads only the list of groups, which the server answers itself, so a broken aggregated API cannot spoil it.
pub async fn discover(api: Arc<Api>, once: bool, results: mpsc::Sender<ServedKinds>) {
    let mut has_reported = false;
    loop {
        api.admit().await;
        let Some(response) = api.unless_down(api.fetch(&Url::top("/apis"), JSON)).await else { continue };
        let served = match response.ok().and_then(|body| serde_json::from_slice::<ApiGroupList>(&body).ok()) {
            Some(list) => Some(
                listed_kinds().filter_map(|spec| Some((spec.kind.clone(), version_of(spec, &list.groups)?))).collect(),
            ),
            // The previous result stands.
            None if has_reported => None,
            // With no list at all, each kind is simply tried.
            None => Some(listed_kinds().map(|spec| (spec.kind.clone(), spec.api_version.clone())).collect()),
        };
        has_reported = true;
        if let Some(served) = served
            && (results.send(served).await.is_err() || once)
        {
            return;
        }
        sleep(DISCOVERY_INTERVAL).await;
    }
}

pub fn listed_kinds() -> impl Iterator<Item = &'static KindSpec> {
    kinds::all().iter().filter(|spec| spec.is_listed())
}

fn version_of(spec: &KindSpec, groups: &[ApiGroup]) -> Option<Name> {
    if spec.kind.group().is_empty() {
        return Some(spec.api_version.clone());
    }
    let versions = &groups.iter().find(|group| &*group.name == spec.kind.group())?.versions;
    let known = versions.iter().find(|version| *version.group_version == *spec.api_version);
    Some(known.or(versions.first())?.group_version.name())
}
