//! The objects that an error names: a webhook, a converted kind, an API group, a node, or any object with its kind.

use std::collections::HashSet;

use crate::{
    diagnosis::{
        context::{Clue, SymptomContext, failed_webhook},
        finding::{Dependency, Facts},
    },
    kinds::{self, admission, storage},
    model::{Kind, Resource},
    text,
};

pub fn find(symptom: &SymptomContext<'_>) -> Vec<Clue> {
    let webhook = failed_webhook(symptom).map(|webhook| Dependency::certain(&webhook.object, webhook.via()));
    webhook
        .into_iter()
        .chain(api_groups(symptom))
        .chain(objects(symptom))
        .chain(nodes(symptom))
        .map(Clue::Needs)
        .collect()
}

fn api_groups(symptom: &SymptomContext<'_>) -> Vec<Dependency> {
    let SymptomContext { cluster, finding, text, .. } = *symptom;
    let is_unserved = ["unable to handle the request", "could not find the requested resource", "discover"];
    let is_discovery = finding.has_signature("discovery-failed");
    if finding.root.kind == admission::API_SERVICE
        || !is_discovery && !is_unserved.iter().any(|phrase| text.contains(phrase))
    {
        return Vec::new();
    }
    let names_no_group = is_discovery && finding.hit.as_ref().is_some_and(|hit| hit.capture("group").is_none());
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric() && !"-.".contains(c)).collect();
    let dependency = |api: &Resource| {
        let (_, group) = api.id.name.split_once('.').filter(|_| cluster.state.resources.failing(&api.id).is_some())?;
        // A request names its resource too, as in `pods.metrics.k8s.io`.
        let is_request =
            |word: &str| word.split_once('.').is_some_and(|(resource, rest)| rest == group && resource.ends_with('s'));
        if words.iter().any(|word| *word == group || is_request(word)) {
            Some(Dependency::certain(&api.id, format!("it uses the API group {group}")))
        } else if names_no_group && !text.contains("/v1") {
            Some(Dependency::likely(&api.id, "discovery asks every API group"))
        } else {
            None
        }
    };
    cluster.state.resources.all(&admission::API_SERVICE).filter_map(|api| dependency(api)).collect()
}

/// A name alone could be anything, so the message must give the kind or the namespace too.
fn objects(symptom: &SymptomContext<'_>) -> Vec<Dependency> {
    let SymptomContext { cluster, finding, text, .. } = *symptom;
    let is_condition = matches!(finding.facts, Facts::Condition { .. });
    // A known bug, or a failure of something that all pods need, is not the fault of the object being worked on.
    let has_own_cause = finding.is_known_bug() || finding.hit.as_ref().is_some_and(|hit| hit.primary().shared);
    if !is_condition
        && (has_own_cause || finding.crash().is_some() || !finding.object().is_pod() || symptom.container().is_none())
    {
        return Vec::new();
    }
    let lower = text.to_lowercase();
    let words: HashSet<_> = lower
        .split(|c: char| !c.is_alphanumeric() && !"-.".contains(c))
        .map(|word| word.trim_end_matches('.'))
        .collect();
    let resources = &cluster.state.resources;
    let is_named =
        |kind: &&Kind| words.contains(kind.name().to_lowercase().as_str()) && !kinds::behaviour(kind).is_fleet;
    let mut found = Vec::new();
    // A controller names what it works on by namespace and name, and often leaves the kind out.
    for failing in
        resources.all_failing().filter(|failing| !is_condition && !kinds::behaviour(&failing.resource.id.kind).is_fleet)
    {
        let id = &failing.resource.id;
        let is_meant = id.name != id.namespace && words.contains(&*id.namespace) && words.contains(&*id.name);
        if is_meant && finding.hit.is_none() && !is_named(&&id.kind) {
            found.push(Dependency::likely(id, format!("its error names {id}")));
        }
    }
    for object in resources.kinds().filter(is_named).flat_map(|kind| resources.all(kind)) {
        let id = &object.id;
        let is_there = id.namespace.is_empty() || id.is_beside(finding.object()) || words.contains(&*id.namespace);
        if !is_there || !words.contains(&*id.name) || id.by_name() == finding.root {
            continue;
        }
        let says_same = |message: &str| !message.is_empty() && text.contains(message);
        let is_suspect = match resources.failing(id) {
            Some(failing) => is_condition || finding.hit.is_none() || says_same(&failing.condition.message),
            None => is_condition && (Kind::CONTROLLERS.contains(&id.kind) || id.kind == storage::CLAIM),
        };
        // A condition names its own object, and one of another kind may well have the same name.
        let is_only_own_name =
            is_condition && id.name == finding.root.name && lower.matches(&*id.name).count() <= text.lines().count();
        if is_suspect && !is_only_own_name {
            found.push(Dependency::likely(id, format!("its error names {id}")));
        }
    }
    found
}

fn nodes(symptom: &SymptomContext<'_>) -> Vec<Dependency> {
    if !matches!(symptom.finding.facts, Facts::Condition { .. }) {
        return Vec::new();
    }
    let nodes = symptom.cluster.state.nodes.values().map(|history| &history.node);
    let named = nodes.filter(|node| node.is_down() && text::has_name(symptom.text, &node.id.name));
    named.map(|node| Dependency::likely(&node.id, format!("its error names node {}", node.id.name))).collect()
}
