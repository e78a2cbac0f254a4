//! Which kinds the cluster serves, and which of them are worth a watch just now.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use serde::Deserialize;
use tokio::{sync::mpsc, time::sleep};

use super::{
    Namespaces, Options,
    api::{Api, JSON, Url},
    objects::Collection,
    target::Target,
};
use crate::{
    model::{Kind, Name, Topic},
    source::decode::Text,
};

const DISCOVERY_INTERVAL: Duration = Duration::from_secs(10);
/// A kind that its group lacks is asked for again after this many rounds of discovery.
const ROUNDS_BETWEEN_TRIES: u32 = 6;
/// A work holds all that it delivers, so those of a larger fleet are read only in namespaces that were named.
const WORKS_UP_TO_CLUSTERS: usize = 100;
const DRAINS_FOLLOWED: usize = 20;

/// The version to read of each kind whose group is served.
pub type Served = HashMap<Kind, Name>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Group {
    name: Text,
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Version {
    group_version: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupList {
    groups: Vec<Group>,
}

/// Reads only the list of groups, which the server answers itself, so a broken aggregated API cannot spoil it.
pub async fn discover(api: Arc<Api>, once: bool, results: mpsc::Sender<Served>) {
    let mut has_answered = false;
    loop {
        api.admit().await;
        let Some(reply) = api.unless_down(api.fetch(&Url::top("/apis"), JSON)).await else { continue };
        let served = match reply.ok().and_then(|body| serde_json::from_slice::<GroupList>(&body).ok()) {
            Some(list) => {
                Some(Kind::ALL.iter().filter_map(|&kind| Some((kind, version_of(kind, &list.groups)?))).collect())
            }
            // With no list, each kind is simply tried.
            None => (!has_answered).then(|| Kind::ALL.iter().map(|&kind| (kind, kind.api_version().into())).collect()),
        };
        has_answered = true;
        if let Some(served) = served
            && (results.send(served).await.is_err() || once)
        {
            return;
        }
        sleep(DISCOVERY_INTERVAL).await;
    }
}

fn version_of(kind: Kind, groups: &[Group]) -> Option<Name> {
    if kind.group().is_empty() {
        return Some(kind.api_version().into());
    }
    let versions = &groups.iter().find(|group| &*group.name == kind.group())?.versions;
    let known = versions.iter().find(|version| &*version.group_version == kind.api_version());
    Some(known.or(versions.first())?.group_version.name())
}

#[derive(Default)]
pub struct Kinds {
    /// `None` until discovery has answered.
    served: Option<Served>,
    rounds_unchanged: u32,
    /// Its group is served, and it is not.
    pub absent: HashSet<Kind>,
    /// It cannot be listed across the cluster.
    pub confined: HashSet<Kind>,
    pub draining: BTreeSet<Name>,
    /// Namespaces that have had a pod.
    pub populated: HashSet<Name>,
    /// Known once they have been listed.
    pub managed_clusters: Option<usize>,
    /// The first findings are out, so the bulky kinds may have their turn.
    pub has_time_to_spare: bool,
}

impl Kinds {
    pub fn is_discovered(&self) -> bool {
        self.served.is_some()
    }

    pub fn is_served(&self, kind: Kind) -> bool {
        self.version(kind).is_some()
    }

    pub fn learn(&mut self, served: Served) {
        self.rounds_unchanged = if self.served.as_ref() == Some(&served) { self.rounds_unchanged + 1 } else { 0 };
        // The kinds of a new group arrive one by one.
        if self.rounds_unchanged < 2 || self.rounds_unchanged.is_multiple_of(ROUNDS_BETWEEN_TRIES) {
            self.absent.clear();
        }
        self.served = Some(served);
    }

    /// `places` are where pods are being read: namespaces, or `None` for the whole cluster.
    pub fn targets(&self, options: &Options, places: &[Option<Name>]) -> Vec<Target> {
        let is_named = matches!(options.namespaces, Namespaces::Named(_)) && !places.contains(&None);
        let mut targets = Vec::new();
        for (kind, version) in Kind::ALL
            .iter()
            .filter(|&&kind| self.is_wanted(kind, options))
            .filter_map(|&kind| Some((kind, self.version(kind)?)))
        {
            let whole = Target::whole(Collection::Of(kind, version.clone()));
            let each = places.iter().map(|namespace| Target { namespace: namespace.clone(), ..whole.clone() });
            match kind {
                Kind::Resident => targets.extend(
                    self.draining
                        .iter()
                        .take(DRAINS_FOLLOWED)
                        .map(|node| Target { node: Some(node.clone()), ..whole.clone() }),
                ),
                Kind::Lease | Kind::ReplicaSet => targets.extend(
                    each.filter(|target| target.namespace.as_ref().is_none_or(|name| self.populated.contains(name))),
                ),
                _ if kind.is_namespaced() && kind.topic() == Topic::Fleet && is_named => targets.extend(each),
                Kind::ManifestWork if self.managed_clusters.is_none_or(|count| count > WORKS_UP_TO_CLUSTERS) => {}
                _ => {
                    targets.extend(each.filter(|_| {
                        kind.is_namespaced() && kind.topic() != Topic::Fleet && self.confined.contains(&kind)
                    }));
                    targets.push(whole);
                }
            }
        }
        targets
    }

    fn version(&self, kind: Kind) -> Option<&Name> {
        self.served.as_ref()?.get(&kind).filter(|_| !self.absent.contains(&kind))
    }

    fn is_wanted(&self, kind: Kind, options: &Options) -> bool {
        match (kind, kind.topic()) {
            _ if !options.evidence => points_at_namespaces(kind) && options.namespaces == Namespaces::Usual,
            (_, Topic::Upgrade | Topic::Service) => true,
            (Kind::Lease, _) if !options.follow => false,
            (Kind::PodDisruptionBudget, _) if self.draining.is_empty() => false,
            _ => self.has_time_to_spare,
        }
    }
}

/// Whether it says where agents or operators live.
pub fn points_at_namespaces(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::MultiClusterHub
            | Kind::MultiClusterEngine
            | Kind::Klusterlet
            | Kind::HiveConfig
            | Kind::Subscription
            | Kind::ClusterExtension
    )
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn the_documented_cluster_role_may_watch_every_kind() {
        let roles: Vec<Value> = serde_saphyr::from_multiple(include_str!("../../../docs/rbac.yaml")).unwrap();
        for kind in Kind::ALL {
            let needs = [("apiGroups", kind.group()), ("resources", kind.plural()), ("verbs", "watch")];
            let allows =
                |rule: &Value| needs.iter().all(|(key, word)| rule[key].as_array().unwrap().contains(&(*word).into()));
            assert!(roles[1]["rules"].as_array().unwrap().iter().any(allows), "{kind:?}");
        }
    }
}
