//! An object that an error says does not exist, and whatever should have created it.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    diagnosis::{
        context::{Clue, SymptomContext},
        finding::Dependency,
    },
    kinds::{rbac, storage},
    model::{Kind, ObjectRef, Relation},
    static_regex,
};

pub fn find(symptom: &SymptomContext<'_>) -> Vec<Clue> {
    if let Some(class) = missing_class(symptom) {
        return vec![Clue::Lacks(class)];
    }
    let Some(object) = missing_object(symptom) else { return Vec::new() };
    let writers = symptom.cluster.state.references.sources(Relation::Writes, &object);
    let via = format!("it needs Secret {}, which that object writes", object.name);
    let mut clues: Vec<_> = writers.map(|writer| Dependency::certain(writer, &via).into()).collect();
    clues.push(Clue::Lacks(object));
    clues
}

fn missing_class(symptom: &SymptomContext<'_>) -> Option<ObjectRef> {
    static NOT_FOUND: LazyLock<Regex> =
        static_regex!(r#"(?-u)no (PriorityClass) with name ([\w.-]+) was found|(RuntimeClass) "([\w.-]+)" not found"#);
    let (_, [kind, name]) = NOT_FOUND.captures(symptom.text)?.extract();
    let group = if kind == "PriorityClass" { "scheduling.k8s.io" } else { "node.k8s.io" };
    Some(symptom.cluster.id(Kind::new(group, kind), "", name))
}

/// A Secret is never read, so the error is all that says that one is missing.
pub fn missing_object(symptom: &SymptomContext<'_>) -> Option<ObjectRef> {
    static NOT_FOUND: LazyLock<Regex> = static_regex!(
        r#"(?i-u)\b(secret|configmap|serviceaccount|persistentvolumeclaim)s? "([\w.-]+)" not found|Unable to retrieve some image pull (secret)s \(([\w.-]+)"#
    );
    if symptom.finding.lacks.is_some() {
        return symptom.finding.lacks.clone();
    }
    let (_, [kind, name]) = NOT_FOUND.captures(symptom.text)?.extract();
    let kinds = [Kind::SECRET, Kind::CONFIG_MAP, rbac::SERVICE_ACCOUNT, storage::CLAIM];
    let kind = kinds.into_iter().find(|known| known.name().eq_ignore_ascii_case(kind))?;
    let object = symptom.cluster.id(kind, symptom.namespace(), name);
    if symptom.cluster.look_up(&object).found().is_none() { Some(object) } else { None }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn workloads_share_a_row_only_if_they_lack_the_same_object() {
        let mut cluster = Cluster::fully_read();
        for (workload, class) in [("api", "gold"), ("mail", "tin"), ("web", "gold")] {
            cluster.refused(workload, &format!("no PriorityClass with name {class} was found"));
        }
        cluster.shows(expect![[r#"
            StatefulSet/api: cannot create pods: no PriorityClass with name gold was found
              StatefulSet/web (likely): cannot create pods: no PriorityClass with name gold was found
            StatefulSet/mail: cannot create pods: no PriorityClass with name tin was found
        "#]]);
    }
}
