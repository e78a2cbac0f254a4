//! Custom resources, whose fields differ between releases. One that is missing or of another type reads as empty.

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::wire::{Metadata, Text, WireCondition};
use crate::model::{Component, Condition, Detail, Kind, Name, ObjectRef, Requirement, Resource, Time, Topic};

#[derive(Deserialize)]
struct Wire<'a> {
    metadata: Metadata,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
    #[serde(borrow)]
    status: Option<&'a RawValue>,
}

struct Draft {
    resource: Resource,
    metadata: Metadata,
    spec: Value,
    status: Value,
}

/// `None` for one of the copies that OLM makes of a CSV in every namespace.
pub fn resource(cluster: &Name, kind: Kind, api_version: &Name, json: &str) -> serde_json::Result<Option<Resource>> {
    let Wire { metadata, spec, status } = serde_json::from_str(json)?;
    let parse = |raw: Option<&RawValue>| raw.map_or(Ok(Value::Null), |raw| serde_json::from_str(raw.get()));
    // What a hub sends to its clusters is large, may hold credentials, and says nothing of health.
    let spec = parse(spec.filter(|_| kind.topic() != Topic::Fleet))?;
    let status = parse(status.filter(|_| kind != Kind::Resident))?;
    let home = &metadata.annotations.operator_namespace;
    let is_copy = metadata.labels.contains_key("olm.copiedFrom")
        || status["reason"] == "Copied"
        || !home.is_empty() && *home != metadata.namespace;
    if kind == Kind::ClusterServiceVersion && is_copy {
        return Ok(None);
    }
    let resource = Resource {
        id: metadata.id(cluster, kind.name()),
        kind,
        api_version: api_version.clone(),
        created: metadata.creation_timestamp,
        conditions: items(&status["conditions"]).filter_map(condition).collect(),
        current: None,
        desired: None,
        names: Vec::new(),
        detail: Detail::None,
    };
    let mut draft = Draft { resource, metadata, spec, status };
    match kind.topic() {
        Topic::Upgrade if kind.group().ends_with("openshift.io") && kind != Kind::MultiClusterEngine => {
            draft.platform();
        }
        Topic::Upgrade => draft.operator(),
        Topic::Service => draft.service(),
        Topic::Fleet => draft.fleet(),
        Topic::Background => draft.background(),
    }
    Ok(Some(draft.resource))
}

impl Draft {
    fn operator(&mut self) {
        let Self { resource, spec, status, .. } = self;
        let here = resource.id.namespace.clone();
        match resource.kind {
            Kind::CatalogSource => {
                let connection = &status["connectionState"];
                let state =
                    word(&status["reason"]).map(|_| "Error".into()).or_else(|| word(&connection["lastObservedState"]));
                set_phase(resource, state, status, time(&connection["lastConnect"]));
            }
            Kind::Subscription => {
                set_phase(resource, word(&status["state"]), status, time(&status["lastUpdated"]));
                (resource.current, resource.desired) = (word(&status["installedCSV"]), word(&status["currentCSV"]));
                resource.detail = word(&spec["name"]).map_or(Detail::None, Detail::Package);
                let plan = &status["installPlanRef"];
                name(resource, "Namespace", "", Some(here.clone()));
                name(
                    resource,
                    "CatalogSource",
                    &word(&spec["sourceNamespace"]).unwrap_or(here.clone()),
                    word(&spec["source"]),
                );
                name(
                    resource,
                    "InstallPlan",
                    &word(&plan["namespace"]).unwrap_or(here),
                    word(&plan["name"]).or_else(|| word(&status["installplan"]["name"])),
                );
            }
            Kind::InstallPlan => {
                // Why it failed is in a condition, or in the look-up of a bundle.
                let look_ups = items(&status["bundleLookups"]).flat_map(|look_up| items(&look_up["conditions"]));
                let telling = items(&status["conditions"])
                    .chain(look_ups)
                    .find(|entry| entry["message"].is_string())
                    .unwrap_or(status);
                set_phase(resource, word(&status["phase"]), telling, time(&telling["lastTransitionTime"]));
            }
            Kind::ClusterServiceVersion => {
                set_phase(resource, word(&status["phase"]), status, time(&status["lastTransitionTime"]));
                resource.desired = word(&spec["version"]);
                name(resource, "ClusterServiceVersion", &here, word(&spec["replaces"]));
                for deployment in items(&spec["install"]["spec"]["deployments"]) {
                    name(resource, "Deployment", &here, word(&deployment["name"]));
                }
                // Its conditions are a history of phases.
                let success =
                    items(&status["conditions"]).chain([&*status]).find(|entry| entry["phase"] == "Succeeded");
                let began = resource.created.into_iter().chain(time(&status["lastTransitionTime"])).min();
                resource.detail = Detail::Install {
                    began,
                    ended: success.and_then(|entry| time(&entry["lastTransitionTime"]).or(began)),
                };
            }
            Kind::ClusterExtension => {
                (resource.current, resource.desired) =
                    (word(&status["install"]["bundle"]["version"]), word(&spec["source"]["catalog"]["version"]));
                name(resource, "Namespace", "", word(&spec["namespace"]));
            }
            // A MultiClusterHub or a MultiClusterEngine.
            _ => {
                let since = resource.condition("Progressing").and_then(|progressing| progressing.since);
                set_phase(resource, word(&status["phase"]), status, since);
                (resource.current, resource.desired) =
                    (word(&status["currentVersion"]), word(&status["desiredVersion"]));
                resource.detail = Detail::Components(components(&status["components"]));
                let own = if here.is_empty() {
                    word(&spec["targetNamespace"]).unwrap_or_else(|| "multicluster-engine".into())
                } else {
                    here
                };
                name(resource, "Namespace", "", Some(own));
                name(resource, "Namespace", "", word(&spec["overrides"]["infrastructureCustomNamespace"]));
            }
        }
    }

    fn platform(&mut self) {
        let Self { resource, spec, status, .. } = self;
        match resource.kind {
            Kind::ClusterVersion => {
                let latest = &status["history"][0];
                // The latest entry is the update itself, so what it came from is further back.
                let before = items(&status["history"]).skip(1).find(|entry| entry["state"] == "Completed");
                (resource.current, resource.desired) =
                    (before.and_then(|entry| word(&entry["version"])), word(&status["desired"]["version"]));
                let is_asked_for = word(&latest["version"]) != resource.desired && latest["state"] == "Completed";
                if is_asked_for {
                    resource.current = word(&latest["version"]);
                } else {
                    let ended =
                        time(&latest["completionTime"]).or(resource.created).filter(|_| latest["state"] == "Completed");
                    resource.detail = Detail::Install { began: time(&latest["startedTime"]), ended };
                }
            }
            Kind::ClusterOperator => {
                resource.current = items(&status["versions"])
                    .find(|entry| entry["name"] == "operator")
                    .and_then(|entry| word(&entry["version"]));
                for related in items(&status["relatedObjects"]).filter(|related| related["resource"] == "namespaces") {
                    name(resource, "Namespace", "", word(&related["name"]));
                }
            }
            _ => {
                resource.detail = Detail::Machines {
                    updated: number(&status["updatedMachineCount"]),
                    total: number(&status["machineCount"]),
                };
                resource.conditions.extend((spec["paused"] == true).then(|| Condition {
                    kind: "Paused".into(),
                    status: "True".into(),
                    ..Condition::default()
                }));
            }
        }
    }

    fn service(&mut self) {
        let Self { resource, spec, status, .. } = self;
        match resource.kind {
            Kind::Klusterlet => {
                // In hosted mode the agents run in a namespace named after the Klusterlet.
                for namespace in word(&spec["namespace"]).into_iter().chain([resource.id.name.clone()]) {
                    name(resource, "Namespace", "", Some(format!("{namespace}-addon").into()));
                    name(resource, "Namespace", "", Some(namespace));
                }
            }
            Kind::HiveConfig => name(resource, "Namespace", "", word(&spec["targetNamespace"])),
            _ => set_phase(
                resource,
                word(&status["phase"]),
                &serde_json::json!({"message": status["lastMessage"]}),
                None,
            ),
        }
    }

    fn fleet(&mut self) {
        let Self { resource, metadata, status, .. } = self;
        let claim = items(&status["clusterClaims"]).find(|claim| claim["name"] == "version.openshift.io");
        let label = metadata.labels.get("openshiftVersion").and_then(Text::non_empty);
        resource.current = label.or_else(|| word(&claim?["value"])).or_else(|| word(&status["version"]["kubernetes"]));
        // A work says only that it failed. The reason is with the manifest.
        let inner = items(&status["resourceStatus"]["manifests"])
            .flat_map(|manifest| items(&manifest["conditions"]))
            .filter_map(condition);
        resource
            .conditions
            .splice(..0, inner.filter(|inner| inner.kind == "Applied" && inner.status == "False").take(1));
        // There are tens of thousands of these, so only what matters is kept.
        let matters =
            |condition: &&Condition| resource.weigh(condition).is_some() || resource.availability() == Some(condition);
        resource.conditions = resource.conditions.iter().filter(matters).cloned().collect();
        resource.conditions.shrink_to_fit();
    }

    fn background(&mut self) {
        let Self { resource, metadata, spec, status } = self;
        let here = resource.id.namespace.clone();
        resource.conditions = Vec::new();
        match resource.kind {
            Kind::ReplicaSet => {
                let owner = metadata.owner_references.iter().find(|owner| &*owner.kind == "Deployment");
                name(resource, "Deployment", &here, owner.map(|owner| owner.name.name()));
                let template = &spec["template"]["spec"];
                let containers = items(&template["initContainers"]).chain(items(&template["containers"]));
                let images = containers
                    .filter_map(|container| word(&container["name"]).zip(word(&container["image"])))
                    .collect();
                resource.detail =
                    Detail::Template { revision: metadata.annotations.revision.parse().unwrap_or(0), images };
            }
            // The holder is a pod's name, most often followed by an underscore and a random id.
            Kind::Lease => name(
                resource,
                "Pod",
                &here,
                word(&spec["holderIdentity"]).and_then(|holder| holder.split('_').next().map(Name::from)),
            ),
            Kind::PodDisruptionBudget if spec["selector"].is_object() => {
                resource.detail = Detail::Budget {
                    allowed: number(&status["disruptionsAllowed"]),
                    selector: selector(&spec["selector"]),
                };
            }
            // A drain leaves the pods of a DaemonSet and static pods where they are.
            Kind::Resident
                if !metadata.owner_references.iter().any(|owner| matches!(&*owner.kind, "DaemonSet" | "Node")) =>
            {
                name(resource, "Node", "", word(&spec["nodeName"]));
                resource.detail = Detail::Labels(
                    metadata.labels.iter().map(|(key, value)| (key.as_str().into(), value.name())).collect(),
                );
            }
            _ => {}
        }
    }
}

fn set_phase(resource: &mut Resource, phase: Option<Name>, telling: &Value, since: Option<Time>) {
    let [reason, message] = ["reason", "message"].map(|key| word(&telling[key]).unwrap_or_default().to_string());
    resource.conditions.extend(phase.map(|phase| Condition {
        kind: Resource::PHASE.to_owned(),
        status: phase.to_string(),
        reason,
        message,
        since,
    }));
}

fn name(resource: &mut Resource, kind: &str, namespace: &str, name: Option<Name>) {
    let named: Option<ObjectRef> = name.map(|name| resource.id.neighbour(kind, namespace, &name));
    resource.names.extend(named);
}

/// A hub has them in a map by name, and an engine in a list.
fn components(all: &Value) -> Vec<Component> {
    let keyed = all.as_object().into_iter().flatten().map(|(key, entry)| (word(&key.as_str().into()), entry));
    let component = |(key, entry): (Option<Name>, &Value)| {
        Some(Component {
            name: word(&entry["name"]).or(key)?,
            kind: word(&entry["kind"]).unwrap_or_else(|| "Deployment".into()),
            condition: condition(entry)?,
        })
    };
    keyed.chain(items(all).map(|entry| (None, entry))).filter_map(component).collect()
}

fn selector(selector: &Value) -> Vec<Requirement> {
    let labels = selector["matchLabels"].as_object().into_iter().flatten().map(|(key, value)| Requirement {
        key: key.as_str().into(),
        values: vec![word(value).unwrap_or_default()],
        is_negated: false,
    });
    let expressions = items(&selector["matchExpressions"]).map(|term| Requirement {
        key: word(&term["key"]).unwrap_or_default(),
        values: items(&term["values"]).filter_map(word).collect(),
        is_negated: term["operator"] == "NotIn" || term["operator"] == "DoesNotExist",
    });
    labels.chain(expressions).collect()
}

fn condition(entry: &Value) -> Option<Condition> {
    WireCondition::deserialize(entry)
        .ok()
        .filter(|condition| !condition.kind.is_empty())
        .map(|condition| condition.slim())
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn word(value: &Value) -> Option<Name> {
    Text::deserialize(value).ok()?.non_empty()
}

fn time(value: &Value) -> Option<Time> {
    value.as_str()?.parse().ok()
}

fn number(value: &Value) -> u32 {
    u32::deserialize(value).unwrap_or(0)
}
