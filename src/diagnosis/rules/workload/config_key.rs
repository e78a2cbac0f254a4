//! A ConfigMap that lacks a key. A lone workload that asks for it may have the typing error itself, so the ConfigMap is
//! the cause only if several ask.

use crate::{
    diagnosis::{
        context::{Clue, FindingTarget, SymptomContext},
        finding::{Certainty, Finding, RuleId},
        rule::{Check, Rule},
    },
    model::{Kind, api::ConfigMap},
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("config-key"),
    summary: "A ConfigMap that lacks a key which several workloads ask for",
    check: Check::Cause(|symptom| check(symptom).into_iter().collect()),
};

fn check(symptom: &SymptomContext<'_>) -> Option<Clue> {
    let SymptomContext { cluster, finding, text, .. } = *symptom;
    let complaint = text[text.find("couldn't find key ")?..].lines().next()?;
    let [_, _, _, key, "in", "ConfigMap", path] = complaint.split(' ').collect::<Vec<_>>()[..] else { return None };
    let (namespace, name) = path.split_once('/')?;
    let config_map = cluster.fetch(&cluster.id(Kind::CONFIG_MAP, namespace, name)).found()?;
    let keys = || config_map.body::<ConfigMap>().into_iter().flat_map(|body| body.data.keys());
    if keys().any(|own| *own == key) {
        return Some(Clue::Note("It has that key now.".to_owned()));
    }
    let similar = keys().find(|own| text::is_near(&own.to_lowercase(), &key.to_lowercase()));
    let hint = similar.map(|own| format!("ConfigMap {name} has the key {own}."));
    let asks_too = |other: &Finding| {
        other.root != finding.root && other.evidence.iter().any(|evidence| evidence.text.ends_with(complaint))
    };
    if !symptom.all.iter().any(asks_too) {
        return hint.map(Clue::Note);
    }
    let mut cause =
        FindingTarget::of_object(cluster, &config_map.id).cause(RULE.id, format!("ConfigMap has no key {key}"));
    cause.distinguish_by(key);
    cause.explain("Several workloads cannot start without it.");
    cause.explain(&hint.unwrap_or_default());
    cause.remedy = Some(format!("Add data.{key} to it."));
    Some(Clue::fault(cause, Certainty::Certain, format!("it asks ConfigMap {name} for the key {key}")))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn the_config_map_is_to_blame_once_a_second_workload_asks_for_the_key() {
        let asking = |name: &str| {
            let status = waiting("CreateContainerConfigError", "couldn't find key DB_HOST in ConfigMap ns/shared");
            with(app(name, status, &json!({})), &json!({"status": {"phase": "Pending"}}))
        };
        let mut cluster = Cluster::fully_read();
        cluster.resource(&Kind::CONFIG_MAP, "ns/shared", &json!({"data": {"db_host": "db"}}));
        cluster.pod(&asking("web")).explains("has the key db_host").shows(expect![[r#"
            StatefulSet/web: container config error: couldn't find key DB_HOST in ConfigMap ns/shared
        "#]]);
        cluster.pod(&asking("api")).explains("has the key db_host").shows(expect![[r#"
            ConfigMap/shared: ConfigMap has no key DB_HOST
              StatefulSet/api (certain): container config error: couldn't find key DB_HOST in ConfigMap ns/shared
              StatefulSet/web (certain): container config error: couldn't find key DB_HOST in ConfigMap ns/shared
        "#]]);
    }
}
