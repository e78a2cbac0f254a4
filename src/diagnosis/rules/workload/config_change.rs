//! An edited ConfigMap that a container's error quotes. The edit alone would only be evidence.

use crate::{
    diagnosis::{
        context::{Clue, FindingTarget, SymptomContext},
        finding::{Certainty, RuleId},
        rule::{Check, Rule},
    },
    model::{Edit, Kind, Resource, api::ConfigMap},
    text, time,
};

pub static RULE: Rule = Rule {
    id: RuleId("config-change"),
    summary: "A ConfigMap that was edited before a container began to fail, and whose key or value the error quotes",
    check: Check::Cause(|symptom| check(symptom).into_iter().collect()),
};

const CONFIG_MAP_LIMIT: usize = 6;
/// A shorter word, or one of these, could be in any error.
const SHORTEST_WORD: usize = 3;
const COMMON_WORDS: [&str; 12] =
    ["true", "false", "error", "info", "warn", "debug", "http", "https", "tcp", "default", "config", "none"];
/// What an error says of a value that is itself wrong.
const COMPLAINTS: [&str; 12] = [
    "invalid",
    "pars",
    "unknown",
    "unsupported",
    "unrecogni",
    "must be",
    "not valid",
    "no such",
    "not exist",
    "not found",
    "out of range",
    "malformed",
];

fn check(symptom: &SymptomContext<'_>) -> Option<Clue> {
    let SymptomContext { cluster, finding, .. } = *symptom;
    if !finding.severity.is_loud() || symptom.text.is_empty() || finding.is_known_bug() || symptom.container().is_none()
    {
        return None;
    }
    let names =
        symptom.spec()?.config_maps().into_iter().filter(|name| !name.ends_with("-ca.crt")).take(CONFIG_MAP_LIMIT);
    let config_maps: Vec<_> = names
        .filter_map(|name| cluster.fetch(&cluster.id(Kind::CONFIG_MAP, symptom.namespace(), name)).found())
        .collect();
    config_maps.into_iter().find_map(|config_map| {
        let edit = config_map.last_edit("data").filter(|edit| preceded(symptom, edit))?;
        let (tie, key) = tie(symptom.text, config_map, edit)?;
        let title = format!("ConfigMap was edited by {}, and an error quotes {tie}{key}", edit.manager);
        let mut cause = FindingTarget::of_object(cluster, &config_map.id).cause(RULE.id, title);
        let (name, ago) = (&config_map.id.name, time::brief(cluster.age(edit.time)));
        cause.explain(&format!(
            "{} reads ConfigMap {name}, which {} changed {ago} ago. It has failed since.",
            finding.place(),
            edit.manager
        ));
        cause.remedy = Some(format!("Correct or revert its data{}{key}.", if key.is_empty() { "" } else { "." }));
        cause.seen(edit.time);
        Some(Clue::fault(
            cause,
            Certainty::Likely,
            format!("it reads ConfigMap {name}, and its error quotes {tie}{key}"),
        ))
    })
}

/// An edit that came long after the first failure is an attempt to repair it.
fn preceded(symptom: &SymptomContext<'_>, edit: &Edit) -> bool {
    let onset = symptom.finding.latest_onset();
    !time::is_apart(onset, edit.time, symptom.cluster.thresholds.loop_window)
}

/// What the error quotes, and of which key.
fn tie<'c>(error: &str, config_map: &'c Resource, edit: &Edit) -> Option<(&'static str, &'c str)> {
    let is_telling = |word: &str| word.len() >= SHORTEST_WORD && !COMMON_WORDS.contains(&word.to_lowercase().as_str());
    let quotes = |word: &str| is_telling(word) && text::has_name(error, word);
    let in_quotes: Vec<_> = error
        .split(['"', '\'', '`'])
        .filter(|part| is_telling(part) && !part.contains([' ', ':', '=', ',', '{']))
        .collect();
    let written = || {
        config_map
            .body::<ConfigMap>()
            .into_iter()
            .flat_map(|body| body.data.iter())
            .filter(|(key, _)| edit.owns(&format!("data.{key}")))
    };
    // A manager such as Helm owns every key, changed or not, and errors quote names that are right too.
    let is_complaint = COMPLAINTS.iter().any(|word| error.to_lowercase().contains(word));
    let may_be_changed = is_complaint || written().count() == 1;
    // A file's words are compared only with what the error puts in quotes.
    let by_value = written().find(|(_, value)| {
        quotes(value) || value.contains(' ') && in_quotes.iter().any(|word| text::has_name(value, word))
    });
    if let Some((key, _)) = by_value.filter(|_| may_be_changed) {
        Some(("the value of ", key))
    } else if let Some((key, _)) =
        written().find(|(key, _)| quotes(key) && key.contains(|c: char| !c.is_ascii_lowercase()))
    {
        Some(("its key ", key))
    } else if error.contains("ConfigMap") && text::has_name(error, &config_map.id.name) {
        Some(("its name", ""))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn after_edit(error: &str) -> Cluster {
        let mut pod = looping("web");
        pod["spec"]["containers"][0]["envFrom"] = json!([{"configMapRef": {"name": "settings"}}]);
        let settings =
            with(edited("kubectl-edit", "data.WORKERS", 100), &json!({"data": {"WORKERS": "eight", "MODE": "batch"}}));
        let mut cluster = Cluster::fully_read();
        cluster.resource(&Kind::CONFIG_MAP, "ns/settings", &settings).dies_as(&pod, error);
        cluster
    }

    #[test]
    fn an_edit_is_the_root_if_the_error_quotes_what_it_wrote() {
        after_edit("parsing \"eight\": invalid syntax").shows(expect![[r#"
            ConfigMap/settings: ConfigMap was edited by kubectl-edit, and an error quotes the value of WORKERS
              StatefulSet/web (likely): crash loop: exit 1: parsing "eight": invalid syntax
        "#]]);
    }

    #[test]
    fn any_other_edit_is_only_listed_as_a_change() {
        let mut cluster = after_edit("batch 41 is out of balance");
        cluster.shows(expect![[r#"
            StatefulSet/web: crash loop: exit 1: batch 41 is out of balance
        "#]]);
        let change = &cluster.worst().changes[0];
        assert_eq!(
            (&*change.object.name, change.by.as_deref(), &*change.summary),
            ("settings", Some("kubectl-edit"), "set data.WORKERS")
        );
    }

    #[test]
    fn one_of_several_written_values_is_blamed_only_if_the_error_finds_fault_with_it() {
        let root = |error: &str| {
            let both = with(json!({"f:data": {"f:WORKERS": {}}}), &json!({"f:data": {"f:USER": {}}}));
            let edit = json!({"manager": "helm", "time": at(100), "fieldsV1": both});
            let settings =
                json!({"metadata": {"managedFields": [edit]}, "data": {"WORKERS": "eight", "USER": "stock"}});
            after_edit(error).resource(&Kind::CONFIG_MAP, "ns/settings", &settings).worst().root.name.to_string()
        };
        assert_eq!([r#"parsing "eight""#, r#"authentication failed for user "stock""#].map(root), ["settings", "web"]);
    }
}
