//! The Operator Lifecycle Manager, in both of its generations.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    kinds::{
        generic::{add_namespace, add_reference, custom, failed_phase, set_phase, state},
        spec::{
            Behaviour,
            ConditionSeverity::{self, Advisory, Failure, Transient},
            KindScope::{Cluster, Namespace},
            KindSpec, WatchPolicy,
        },
        wire::{RawObject, condition, items, timestamp, word},
    },
    model::{
        Condition, Detail, Kind, ObjectRef, Relation, Resource,
        api::{Body, Bundle},
    },
    static_regex, time,
};

pub const CATALOG_SOURCE: Kind = Kind::from_static("CatalogSource.operators.coreos.com");
pub const SUBSCRIPTION: Kind = Kind::from_static("Subscription.operators.coreos.com");
pub const INSTALL_PLAN: Kind = Kind::from_static("InstallPlan.operators.coreos.com");
pub const CSV: Kind = Kind::from_static("ClusterServiceVersion.operators.coreos.com");
pub const OPERATOR_CONDITION: Kind = Kind::from_static("OperatorCondition.operators.coreos.com");
pub const CLUSTER_EXTENSION: Kind = Kind::from_static("ClusterExtension.olm.operatorframework.io");

pub fn kinds() -> Vec<KindSpec> {
    let classic = |kind, plural, behaviour| KindSpec::new(kind, "v1alpha1", plural, Namespace, behaviour);
    let csv = Behaviour { is_ignored: is_copy, body: read_bundle, ..custom(decode_csv, csv_health) };
    vec![
        classic(CATALOG_SOURCE, "catalogsources", custom(decode_catalog, catalog_health)).known_as(&["catsrc"]),
        classic(SUBSCRIPTION, "subscriptions", custom(decode_subscription, subscription_health))
            .widening_scope()
            .known_as(&["sub", "subs"]),
        classic(INSTALL_PLAN, "installplans", custom(decode_plan, plan_health)).known_as(&["ip"]),
        KindSpec {
            label_selector: Some("!olm.copiedFrom"),
            ..classic(CSV, "clusterserviceversions", csv).abbreviated("CSV").known_as(&["csv", "csvs"])
        },
        KindSpec::new(
            CLUSTER_EXTENSION,
            "v1",
            "clusterextensions",
            Cluster,
            custom(decode_extension, extension_health),
        )
        .widening_scope(),
        KindSpec::new(
            OPERATOR_CONDITION,
            "v2",
            "operatorconditions",
            Namespace,
            custom(decode_operator_condition, |_, _| None),
        )
        .watched(WatchPolicy::OnRequest),
    ]
}

/// The CSV of this name, which is always in the namespace of its Subscription.
pub fn csv_of(subscription: &Resource, name: &str) -> ObjectRef {
    subscription.id.neighbour(CSV, &subscription.id.namespace, name)
}

pub fn awaits_approval(condition: &Condition) -> bool {
    state(condition) == (Resource::PHASE, "RequiresApproval")
}

fn decode_catalog(RawObject { status, .. }: &RawObject, catalog: &mut Resource) {
    let connection = &status["connectionState"];
    // OLM gives a reason only when it cannot set the catalog up.
    let phase = match word(&status["reason"]) {
        Some(_) => Some("Error".into()),
        None => word(&connection["lastObservedState"]),
    };
    // OLM resets every catalog's `lastConnect` when any one changes, so that does not date the state.
    set_phase(catalog, phase, status, None);
}

fn catalog_health(catalog: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        (Resource::PHASE, "TRANSIENT_FAILURE") => Some(Transient),
        _ => failed_phase(catalog, condition),
    }
}

fn decode_subscription(RawObject { metadata, spec, status }: &RawObject, subscription: &mut Resource) {
    let here = metadata.namespace.name();
    set_phase(subscription, word(&status["state"]), status, timestamp(&status["lastUpdated"]));
    subscription.current = word(&status["installedCSV"]);
    subscription.desired = word(&status["currentCSV"]);
    subscription.detail = word(&spec["name"]).map_or(Detail::None, Detail::Package);
    add_namespace(subscription, Some(here.clone()));

    let catalog_namespace = word(&spec["sourceNamespace"]).unwrap_or(here.clone());
    add_reference(subscription, Relation::InstallsFrom, CATALOG_SOURCE, &catalog_namespace, word(&spec["source"]));

    let plan = &status["installPlanRef"];
    let plan_name = word(&plan["name"]).or_else(|| word(&status["installplan"]["name"]));
    let plan_namespace = word(&plan["namespace"]).unwrap_or(here);
    add_reference(subscription, Relation::InstallsWith, INSTALL_PLAN, &plan_namespace, plan_name);
}

fn subscription_health(subscription: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        ("InstallPlanMissing", "True") => Some(Advisory),
        ("CatalogSourcesUnhealthy", "True") => Some(Transient),
        ("ResolutionFailed" | "BundleUnpackFailed" | "InstallPlanFailed", "True") => Some(Failure),
        _ => failed_phase(subscription, condition),
    }
}

fn decode_plan(RawObject { status, .. }: &RawObject, plan: &mut Resource) {
    // Why it failed is in a condition, or in the look-up of a bundle.
    let lookups = items(&status["bundleLookups"]).flat_map(|lookup| items(&lookup["conditions"]));
    let mut conditions = items(&status["conditions"]).chain(lookups);
    let source = conditions.find(|entry| entry["message"].is_string()).unwrap_or(status);
    set_phase(plan, word(&status["phase"]), source, timestamp(&source["lastTransitionTime"]));
}

fn plan_health(plan: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    if awaits_approval(condition) { Some(Failure) } else { failed_phase(plan, condition) }
}

/// OLM copies a CSV into every namespace that its operator serves.
fn is_copy(RawObject { metadata, status, .. }: &RawObject) -> bool {
    let home = &metadata.annotations.operator_namespace;
    metadata.labels.contains_key("olm.copiedFrom")
        || status["reason"] == "Copied"
        || (!home.is_empty() && *home != metadata.namespace)
}

/// The properties are JSON inside an annotation. The version is taken as text, since the number 4.10 is not 4.1.
fn read_bundle(json: &str) -> serde_json::Result<Body> {
    static MAXIMUM: LazyLock<Regex> = static_regex!(r#"\{[^{}]*"olm\.maxOpenShiftVersion"[^{}]*\}"#);
    static VERSION: LazyLock<Regex> = static_regex!(r"[0-9]+\.[0-9]+");
    #[derive(Deserialize)]
    struct Annotated {
        metadata: Value,
    }

    let Annotated { metadata } = serde_json::from_str(json)?;
    let properties = ["operatorframework.io/properties", "olm.properties"].map(|key| &metadata["annotations"][key]);
    let maximum = properties.iter().find_map(|list| VERSION.find(MAXIMUM.find(list.as_str()?)?.as_str()));
    Ok(maximum.map_or(Body::None, |version| Bundle { max_openshift: version.as_str().into() }.into()))
}

fn decode_csv(RawObject { metadata, spec, status }: &RawObject, csv: &mut Resource) {
    let last_transition = timestamp(&status["lastTransitionTime"]);
    set_phase(csv, word(&status["phase"]), status, last_transition);
    csv.desired = word(&spec["version"]);
    add_reference(csv, Relation::Replaces, CSV, &metadata.namespace, word(&spec["replaces"]));
    for deployment in items(&spec["install"]["spec"]["deployments"]) {
        add_reference(csv, Relation::Deploys, Kind::DEPLOYMENT, &metadata.namespace, word(&deployment["name"]));
    }
    // Its conditions are a history of phases.
    let success = items(&status["conditions"]).chain([status]).find(|entry| entry["phase"] == "Succeeded");
    let began = time::earliest(csv.created, last_transition);
    let ended = success.and_then(|entry| timestamp(&entry["lastTransitionTime"]).or(began));
    csv.detail = Detail::Install { began, ended };
}

fn csv_health(csv: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        (Resource::PHASE, "Pending") => Some(Transient),
        (Resource::PHASE, "Unknown") => Some(Failure),
        _ => failed_phase(csv, condition),
    }
}

/// An administrator's override comes before what the operator says, and its status is only a copy of that.
fn decode_operator_condition(RawObject { spec, .. }: &RawObject, operator: &mut Resource) {
    let stated = items(&spec["overrides"]).chain(items(&spec["conditions"])).filter_map(condition);
    operator.conditions.splice(..0, stated);
}

fn decode_extension(RawObject { spec, status, .. }: &RawObject, extension: &mut Resource) {
    extension.current = word(&status["install"]["bundle"]["version"]);
    extension.desired = word(&spec["source"]["catalog"]["version"]);
    add_namespace(extension, word(&spec["namespace"]));
}

fn extension_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        ("Installed", "False") => Some(Transient),
        ("Progressing", "False") if condition.reason != "Succeeded" => Some(Failure),
        ("Progressing", _) if matches!(condition.reason.as_str(), "Retrying" | "Blocked") => Some(Failure),
        _ => None,
    }
}
