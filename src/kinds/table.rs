//! The table of kinds, and the ways to find a row in it.

use std::sync::LazyLock;

use super::{
    families::{FAMILIES, admission, network, workloads},
    generic::GENERIC,
    spec::{Behaviour, KindSpec},
};
use crate::model::{Kind, Lead};

static TABLE: LazyLock<Vec<KindSpec>> = LazyLock::new(|| FAMILIES.iter().flat_map(|family| family()).collect());

pub fn all() -> &'static [KindSpec] {
    &TABLE
}

pub fn find(kind: &Kind) -> Option<&'static KindSpec> {
    all().iter().find(|spec| spec.kind == *kind)
}

/// For a reference that gives no group.
pub fn named(name: &str) -> Option<&'static KindSpec> {
    all().iter().find(|spec| spec.kind.name() == name)
}

pub fn behaviour(kind: &Kind) -> Behaviour {
    find(kind).map_or(GENERIC, |spec| spec.behaviour)
}

/// The kind that a reference means. With no group, it is the table's kind of that name.
pub fn resolve(group: &str, name: &str) -> Kind {
    let is_meant = |spec: &&KindSpec| spec.kind.name() == name && (group.is_empty() || spec.kind.group() == group);
    match all().iter().find(is_meant) {
        Some(spec) => spec.kind.clone(),
        None => Kind::new(group, name),
    }
}

/// Reads `Deployment.apps`, or just `Deployment`.
pub fn parse(text: &str) -> Kind {
    let (name, group) = text.split_once('.').unwrap_or((text, ""));
    resolve(group, name)
}

/// As a command spells it. kubectl takes a kind in place of a plural that is not known.
pub fn resource_name(kind: &Kind) -> String {
    find(kind).map_or_else(|| kind.qualified().to_owned(), KindSpec::resource)
}

/// What a user needs to follow this lead: `list and watch on services in shop`.
pub fn rights_for(lead: &Lead) -> String {
    let place =
        if lead.namespace.is_empty() { "across the cluster".to_owned() } else { format!("in {}", lead.namespace) };
    format!("list and watch on {} {place}", resource_name(&lead.kind))
}

pub fn short_name(kind: &Kind) -> &str {
    find(kind).and_then(|spec| spec.abbreviation).unwrap_or(kind.name())
}

/// The bare name, unless the table has another kind of that name. OLM and ACM each have a Subscription.
pub fn unambiguous_name(kind: &Kind) -> &str {
    if find(kind).is_none() && named(kind.name()).is_some() { kind.qualified() } else { kind.name() }
}

/// Whether a kind that is not in the table is read all the same. These groups hold credentials, or very many objects
/// that have no health.
pub fn is_custom(kind: &Kind) -> bool {
    const NEVER_READ: [&str; 7] = [
        "oauth.openshift.io",
        "image.openshift.io",
        "project.openshift.io",
        "machineconfiguration.openshift.io",
        "packages.operators.coreos.com",
        "events.k8s.io",
        "metrics.k8s.io",
    ];
    kind.group().contains('.') && !NEVER_READ.contains(&kind.group()) && find(kind).is_none()
}

/// Whether its objects are read into the store, where rules can judge them.
pub fn is_diagnosed(kind: &Kind) -> bool {
    *kind != Kind::EVENT && (find(kind).is_some() || is_custom(kind))
}

/// Whether a change to its spec is worth showing. Controllers make and rewrite the others all day, or by the thousand.
pub fn is_edited(kind: &Kind) -> bool {
    const GENERATED: [Kind; 7] = [
        Kind::REPLICA_SET,
        Kind::JOB,
        workloads::CONTROLLER_REVISION,
        workloads::LEASE,
        network::ENDPOINT_SLICE,
        network::ENDPOINTS,
        admission::SIGNING_REQUEST,
    ];
    !GENERATED.contains(kind) && !behaviour(kind).is_fleet
}

/// As kubectl guesses it where there is no discovery.
pub fn guess_plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    match singular.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if singular.ends_with('s') => format!("{singular}es"),
        _ => format!("{singular}s"),
    }
}

pub fn means_secrets(written: &str) -> bool {
    is_spelled(&Kind::SECRET, "secrets", &[], written)
}

/// Whether kubectl would take `written` for this kind: its name, its plural or a short name, perhaps with its
/// version and group.
pub fn is_spelled(kind: &Kind, plural: &str, short_names: &[String], written: &str) -> bool {
    let (name, group) = written.split_once('.').unwrap_or((written, ""));
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let group = group.split_once('.').filter(|(first, _)| is_version(first)).map_or(group, |(_, rest)| rest);
    let mut spellings = [kind.name(), plural].into_iter().chain(short_names.iter().map(String::as_str));
    spellings.any(|own| own.eq_ignore_ascii_case(name)) && kind.group().starts_with(group)
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::kinds::{WatchPolicy, olm};

    #[test]
    fn kinds_of_one_name_are_told_apart_by_their_group() {
        assert_eq!(parse("Subscription"), olm::SUBSCRIPTION);
        let other = parse("Subscription.apps.open-cluster-management.io");
        assert!(find(&other).is_none());
        assert_eq!(unambiguous_name(&other), "Subscription.apps.open-cluster-management.io");
        assert_eq!(unambiguous_name(&parse("Widget.example.com")), "Widget");
    }

    #[test]
    fn no_kind_is_in_the_table_twice() {
        assert!(all().iter().all(|spec| find(&spec.kind).is_some_and(|found| std::ptr::eq(found, spec))));
    }

    #[test]
    fn the_documented_cluster_role_is_generated_from_the_table() {
        let mut rules = String::new();
        for spec in all().iter().filter(|spec| spec.watch != WatchPolicy::Dedicated) {
            let (group, plural) = (spec.kind.group(), spec.plural);
            writeln!(rules, "  - {{apiGroups: [{group:?}], resources: [{plural}], verbs: *read}}").unwrap();
        }
        crate::testing::expect_generated("docs/rbac.yaml", &rules);
    }
}
