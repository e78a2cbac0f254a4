//! The role or binding behind a denial of a service account.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    diagnosis::{
        context::{Clue, ClusterContext, FindingTarget, SymptomContext},
        finding::{Certainty, RuleId},
        rule::{Check, Rule},
    },
    kinds::rbac::{CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING, SERVICE_ACCOUNT},
    model::{
        ObjectRef, Resource,
        api::{Binding, Party, Right, Rights, Text},
    },
    static_regex,
    store::Lookup,
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("binding"),
    summary: "Behind a denial: a binding that names the wrong account or a missing role, or a role that lacks the right",
    check: Check::Cause(|symptom| check(symptom).into_iter().collect()),
};

/// For each denial, the roles of this many bindings are read.
const BINDING_LIMIT: usize = 8;

struct Denial<'a> {
    cluster: &'a ClusterContext<'a>,
    account: ObjectRef,
    verb: &'a str,
    resource: &'a str,
    group: &'a str,
    /// Empty for a request across the cluster.
    namespace: &'a str,
}

/// A binding, with the role that it refers to.
struct Grant<'a> {
    binding: &'a Resource,
    role_id: ObjectRef,
    role: Lookup<&'a Resource>,
}

fn check(symptom: &SymptomContext<'_>) -> Option<Clue> {
    static DENIED: LazyLock<Regex> = static_regex!(
        r#"(?-u)User "system:serviceaccount:([\w.-]+):([\w.-]+)" cannot (\w+) resource "([\w./-]+)" in API group "([\w.-]*)" (?:at the cluster scope|in the namespace ")([\w.-]*)"#
    );
    let SymptomContext { cluster, finding, .. } = *symptom;
    // A hub has thousands of bindings, which are not worth reading for a denial that is only info.
    if !finding.severity.is_loud() || finding.is_known_bug() {
        return None;
    }
    let (_, [home, name, verb, resource, group, namespace]) = DENIED.captures(symptom.text)?.extract();
    Denial { cluster, account: cluster.id(SERVICE_ACCOUNT, home, name), verb, resource, group, namespace }.explain()
}

impl<'a> Denial<'a> {
    fn explain(&self) -> Option<Clue> {
        let mut bindings = self.cluster.fetch_all(&CLUSTER_ROLE_BINDING, "")?;
        let place = if self.namespace.is_empty() { &self.account.namespace } else { self.namespace };
        bindings.extend(self.cluster.fetch_all(&ROLE_BINDING, place)?);

        let own = self.grants(&bindings, |subject| {
            subject.name == &*self.account.name && subject.namespace == &*self.account.namespace
        });
        let (in_force, too_narrow): (Vec<_>, Vec<_>) =
            own.iter().partition(|grant| grant.binding.id.namespace.is_empty() || !self.namespace.is_empty());
        if own.iter().any(|grant| grant.role == Lookup::NotRead) {
            return None;
        }
        if let Some(grant) = in_force.iter().find(|grant| self.is_allowed_by(grant)) {
            return Some(Clue::Mended(format!("That right is granted now, by {}.", grant.binding.id)));
        }
        // Charts often bind roles that only some platforms have, so a role on that very resource says more.
        let is_covered = in_force.iter().any(|grant| is_own(grant) && self.rules_on_resource(grant).next().is_some());
        let dangling = || if is_covered { None } else { self.dangling(&in_force) };
        let cause = self.misdirected(&bindings).or_else(dangling).or_else(|| self.namespaced(&too_narrow));
        let note = match &in_force[..] {
            [] => format!("No binding that applies there names the account {}.", self.account.name),
            grants => format!(
                "Its roles ({}) do not grant that.",
                text::listed(grants.iter().map(|grant| &grant.role_id.name))
            ),
        };
        cause.or_else(|| self.lacking(&in_force)).or(Some(Clue::Note(note)))
    }

    fn grants(&self, bindings: &[&'a Resource], is_wanted: impl Fn(&Party) -> bool) -> Vec<Grant<'a>> {
        let grant = |binding: &&'a Resource| {
            let Binding { role_ref, subjects } = binding.body()?;
            subjects
                .iter()
                .find(|subject| subject.kind == "ServiceAccount" && is_wanted(&in_namespace_of(binding, subject)))?;
            let (kind, namespace) =
                if role_ref.kind == "Role" { (ROLE, &*binding.id.namespace) } else { (CLUSTER_ROLE, "") };
            Some((*binding, self.cluster.id(kind, namespace, &role_ref.name)))
        };
        let read = |(index, (binding, role_id))| {
            let role =
                if index < BINDING_LIMIT { self.cluster.fetch(&role_id) } else { self.cluster.look_up(&role_id) };
            Grant { binding, role_id, role }
        };
        bindings.iter().filter_map(grant).enumerate().map(read).collect()
    }

    fn rules_on_resource(&self, grant: &Grant<'a>) -> impl Iterator<Item = &'a Right> {
        let rules =
            grant.role.found().and_then(Resource::body::<Rights>).into_iter().flat_map(|rights| rights.rules.iter());
        rules.filter(|rule| covers(&rule.api_groups, self.group) && covers(&rule.resources, self.resource))
    }

    fn is_allowed_by(&self, grant: &Grant<'a>) -> bool {
        self.rules_on_resource(grant).any(|rule| covers(&rule.verbs, self.verb) && rule.resource_names.is_empty())
    }

    /// A binding that would grant it, but names a similar account that does not exist.
    fn misdirected(&self, bindings: &[&'a Resource]) -> Option<Clue> {
        let ObjectRef { namespace, name, .. } = &self.account;
        let is_similar = |subject: &Party| {
            let is_beside = subject.namespace == &**namespace;
            if subject.name == &**name {
                !is_beside && &**name != "default"
            } else {
                is_beside && text::is_near(&subject.name, name)
            }
        };
        self.grants(bindings, is_similar).iter().filter(|grant| self.is_allowed_by(grant)).find_map(|grant| {
            let subjects = grant.binding.body::<Binding>()?.subjects.iter();
            let named = subjects.map(|subject| in_namespace_of(grant.binding, subject)).find(is_similar)?;
            let is_missing =
                self.cluster.fetch(&self.cluster.id(SERVICE_ACCOUNT, &named.namespace, &named.name)) == Lookup::Missing;
            let title = format!("binding names the account {}/{}, not {namespace}/{name}", named.namespace, named.name);
            let why = format!(
                "Its role {} grants what was denied, and the account that it names does not exist.",
                grant.role_id.name
            );
            if is_missing { Some(self.fault(&grant.binding.id, title, &why, "Correct its subjects.")) } else { None }
        })
    }

    fn dangling(&self, grants: &[&Grant<'a>]) -> Option<Clue> {
        let grant = grants.iter().find(|grant| grant.role == Lookup::Missing)?;
        let title = format!("binding refers to {} {}, which does not exist", grant.role_id.kind, grant.role_id.name);
        Some(self.fault(
            &grant.binding.id,
            title,
            "It grants nothing.",
            "Restore that role. A binding's roleRef cannot be changed.",
        ))
    }

    fn namespaced(&self, grants: &[&Grant<'a>]) -> Option<Clue> {
        let grant = grants.iter().find(|grant| self.is_allowed_by(grant))?;
        let title = format!("binding grants {} {} in its own namespace only", self.verb, self.resource);
        let remedy = "Add a ClusterRoleBinding, or keep the program to its namespace.";
        Some(self.fault(&grant.binding.id, title, "The request is for the whole cluster.", remedy))
    }

    /// The role that covers the resource already, or was edited, or is the account's only one.
    fn lacking(&self, grants: &[&Grant<'a>]) -> Option<Clue> {
        let own: Vec<_> = grants.iter().filter(|grant| is_own(grant)).collect();
        let covering = own.iter().find(|grant| self.rules_on_resource(grant).next().is_some());
        let edited = own
            .iter()
            .filter_map(|grant| Some((grant, grant.role.found()?.last_edit("rules")?.time)))
            .max_by_key(|(_, time)| *time);
        let grant = covering.or(edited.map(|(grant, _)| grant)).or(own.first().filter(|_| own.len() == 1))?;
        let title = format!("role does not allow {} to {} {}", self.account.name, self.verb, self.resource);
        let why = format!("The account has that role through {}.", grant.binding.id);
        let remedy =
            format!("Add the verb {} on {} in API group \"{}\" to its rules.", self.verb, self.resource, self.group);
        Some(self.fault(&grant.role_id, title, &why, &remedy))
    }

    fn fault(&self, object: &ObjectRef, title: String, why: &str, remedy: &str) -> Clue {
        let mut finding = FindingTarget::of_object(self.cluster, object).cause(RULE.id, title);
        finding.explain(&format!("RBAC forbids {} to {} {}. {why}", self.account.name, self.verb, self.resource));
        finding.remedy = Some(remedy.to_owned());
        Clue::fault(finding, Certainty::Likely, format!("it runs as {}", self.account))
    }
}

/// Its role is not one of those that come with the cluster.
fn is_own(grant: &Grant<'_>) -> bool {
    !grant.role_id.name.starts_with("system:") && !["view", "edit", "admin"].contains(&&*grant.role_id.name)
}

/// A RoleBinding may leave out the namespace of an account beside it.
fn in_namespace_of(binding: &Resource, subject: &Party) -> Party {
    Party { namespace: subject.namespace.or(&binding.id.namespace).into(), ..subject.clone() }
}

fn covers(allowed: &[Text], wanted: &str) -> bool {
    allowed.iter().any(|own| *own == "*" || *own == wanted)
}

#[cfg(test)]
mod tests {
    use super::{CLUSTER_ROLE, CLUSTER_ROLE_BINDING, SERVICE_ACCOUNT};
    use crate::testing::*;

    /// A pod is denied the list of nodes, and a binding gives the role "reader" to this account.
    fn denied(subject: &str) -> Cluster {
        let error = r#"nodes is forbidden: User "system:serviceaccount:ns:placement" cannot list resource "nodes" in API group "" at the cluster scope"#;
        let (namespace, name) = subject.split_once('/').unwrap();
        let subjects = json!([{"kind": "ServiceAccount", "namespace": namespace, "name": name}]);
        let mut cluster = Cluster::fully_read();
        cluster.resource(
            &CLUSTER_ROLE_BINDING,
            "read",
            &json!({"roleRef": {"kind": "ClusterRole", "name": "reader"}, "subjects": subjects}),
        );
        cluster.dies("web", error);
        cluster
    }

    fn role(verb: &str) -> Value {
        json!({"rules": [{"apiGroups": [""], "resources": ["nodes"], "verbs": [verb]}]})
    }

    #[test]
    fn a_missing_role_a_missing_verb_and_a_right_that_is_back() {
        let mut cluster = denied("ns/placement");
        cluster
            .shows(expect![[r#"
            ClusterRoleBinding/read: binding refers to ClusterRole reader, which does not exist
              StatefulSet/web (likely): crash loop: RBAC forbids it to list nodes
        "#]])
            .resource(&CLUSTER_ROLE, "reader", &role("get"))
            .shows(expect![[r#"
            ClusterRole/reader: role does not allow placement to list nodes
              StatefulSet/web (likely): crash loop: RBAC forbids it to list nodes
        "#]]);
        let subjects = json!([{"kind": "ServiceAccount", "namespace": "ns", "name": "placement"}]);
        cluster.resource(&CLUSTER_ROLE_BINDING, "a-stray", &json!({"roleRef": {"name": "gone"}, "subjects": subjects}));
        assert_eq!(&*cluster.worst().root.name, "reader");
        cluster.resource(&CLUSTER_ROLE, "reader", &role("*")).explains("granted now");
    }

    #[test]
    fn a_binding_for_another_namespace_is_wrong_only_if_that_account_does_not_exist() {
        let mut cluster = denied("old/placement");
        cluster.resource(&CLUSTER_ROLE, "reader", &role("list")).shows(expect![[r#"
            ClusterRoleBinding/read: binding names the account old/placement, not ns/placement
              StatefulSet/web (likely): crash loop: RBAC forbids it to list nodes
        "#]]);
        cluster.resource(&SERVICE_ACCOUNT, "old/placement", &json!({})).explains("No binding that applies there");
    }
}
