//! The commands that a finding suggests. Each runs as printed, on the cluster that it is about.

use super::target::FindingTarget;
use crate::{
    analysis::signature::{self, Hit},
    diagnosis::{
        commands,
        finding::{Finding, extend_unique},
    },
    kinds::{self, acm},
};

impl FindingTarget<'_> {
    /// Adds a command, unless it needs a name that is not known here.
    pub fn suggest(&self, finding: &mut Finding, template: &str) {
        extend_unique(&mut finding.next, self.command(template, None));
    }

    pub fn suggest_logs(&self, finding: &mut Finding, instance: &str) {
        if self.is_deleted() || self.pod().is_none() {
            return;
        }
        let needs_previous = self.status().is_some_and(|container| {
            let is_between_runs = container.restarts > 0 && container.running_instance().is_none();
            is_between_runs || container.last.as_ref().is_some_and(|last| &*last.instance == instance)
        });
        if needs_previous {
            self.suggest(finding, "oc logs -n {namespace} {pod} -c {container} --previous");
        } else {
            self.suggest(finding, "oc logs -n {namespace} {pod} -c {container}");
        }
    }

    pub fn suggest_describe(&self, finding: &mut Finding) {
        if self.is_deleted() {
            self.suggest(finding, "oc get pods -n {namespace}");
        } else {
            self.suggest(finding, "oc describe pod -n {namespace} {pod}");
        }
    }

    pub fn suggest_yaml(&self, finding: &mut Finding) {
        if self.object.namespace.is_empty() {
            self.suggest(finding, "oc get {resource} {name} -o yaml");
        } else {
            self.suggest(finding, "oc get {resource} -n {namespace} {name} -o yaml");
        }
    }

    /// One that `oc` has under `adm`, and kubectl at the top.
    pub fn admin_command(&self, template: &str) -> Option<String> {
        let prefix = if self.cluster.is_plain_kubernetes() { "oc" } else { "oc adm" };
        self.command(&format!("{prefix} {template}"), None)
    }

    /// The remedy for a paused object.
    pub fn resuming(&self) -> Option<String> {
        let command =
            self.command(r#"oc patch {resource} {name} --type merge -p '{"spec":{"paused":false}}'"#, None)?;
        Some(format!("Unless it is to stay paused, resume it. This changes the cluster: {command}"))
    }

    /// The remedy for an install plan that awaits approval.
    pub fn approving(&self) -> Option<String> {
        let template = r#"oc patch {resource} -n {namespace} {name} --type merge -p '{"spec":{"approved":true}}'"#;
        Some(format!(
            "If the upgrade is intended, approve it. This changes the cluster: {}",
            self.command(template, None)?
        ))
    }

    pub(super) fn suggest_for(&self, finding: &mut Finding, hit: &Hit) {
        let signature = hit.primary();
        extend_unique(&mut finding.next, can_i(hit).and_then(|words| self.spell(&words)));
        extend_unique(
            &mut finding.next,
            signature.next.iter().filter_map(|template| self.command(template, Some(hit))),
        );
        for words in signature.next_on_managed_cluster.iter().filter_map(|template| self.words(template, Some(hit))) {
            self.suggest_on_managed_cluster(finding, &words);
        }
    }

    /// Without that cluster's kubeconfig the command would reach the hub, so it goes in the explanation.
    fn suggest_on_managed_cluster(&self, finding: &mut Finding, words: &[String]) {
        let own = Some(self.object.clone()).filter(|object| object.kind == acm::MANAGED_CLUSTER);
        let Some(managed) = own.or_else(|| acm::managed_cluster_of(self.object)) else {
            return extend_unique(&mut finding.next, self.spell(words));
        };
        let scope = self.cluster.scope;
        if let Some((kubeconfig, client)) = scope.spoke_kubeconfig.as_ref().zip(scope.command.first())
            && let Some(file) = kubeconfig.path_of(&managed.name)
        {
            let client = [client.clone(), "--kubeconfig".to_owned(), file];
            extend_unique(&mut finding.next, commands::spell(&client, words));
        } else if let Some(command) = commands::spell(&[], words) {
            finding.explain(&format!("On the managed cluster {}, run `{command}`.", managed.name));
        }
    }

    pub fn command(&self, template: &str, hit: Option<&Hit>) -> Option<String> {
        self.spell(&self.words(template, hit)?)
    }

    fn words(&self, template: &str, hit: Option<&Hit>) -> Option<Vec<String>> {
        let resource = kinds::resource_name(&self.object.kind);
        signature::fill_command(template, |name| match name {
            "resource" if hit.is_none() => Some(&resource),
            _ => self.placeholder(name, hit),
        })
    }

    fn spell<S: AsRef<str>>(&self, words: &[S]) -> Option<String> {
        match self.cluster.scope.command.as_slice() {
            [] if self.cluster.is_plain_kubernetes() => commands::spell(&["kubectl".to_owned()], words),
            client => commands::spell(client, words),
        }
    }

    /// A signature's captures come first.
    pub fn placeholder<'v>(&'v self, name: &str, hit: Option<&'v Hit>) -> Option<&'v str> {
        let by_platform = |openshift, plain| if self.cluster.is_plain_kubernetes() { plain } else { openshift };
        let own = || match name {
            "namespace" => Some(&*self.object.namespace),
            "pod" if self.object.is_pod() && !self.is_deleted() => Some(&*self.object.name),
            "name" => Some(&*self.object.name),
            "kind" if hit.is_none() => Some(kinds::unambiguous_name(&self.object.kind)),
            "container" => self.container.as_deref(),
            "node" => self.pod()?.node.as_deref(),
            "image" => self.status().map(|container| &*container.image),
            "dns_namespace" => Some(by_platform("openshift-dns", "kube-system")),
            "etcd_namespace" => Some(by_platform("openshift-etcd", "kube-system")),
            "catalog_namespace" => Some(by_platform("openshift-marketplace", "olm")),
            _ => None,
        };
        hit.and_then(|hit| hit.capture(name)).or_else(own).filter(|value| !value.is_empty())
    }
}

/// Asks for just the right that was denied, which no one template can spell.
fn can_i(hit: &Hit) -> Option<Vec<String>> {
    let [verb, resource, user] =
        ["verb", "resource", "user"].map(|name| hit.capture(name).filter(|value| !value.starts_with('-')));
    let (verb, resource, user) = (verb?, resource?, user.filter(|_| hit.includes("rbac-forbidden"))?);
    let mut words = ["oc", "auth", "can-i", verb].map(String::from).to_vec();
    if resource.starts_with('/') {
        words.push(resource.to_owned());
    } else {
        let (resource, subresource) =
            resource.split_once('/').map_or((resource, None), |(whole, part)| (whole, Some(part)));
        words.push(hit.capture("api_group").map_or_else(|| resource.to_owned(), |group| format!("{resource}.{group}")));
        words.extend(subresource.map(|name| format!("--subresource={name}")));
        match hit.capture("denied_in") {
            Some(namespace) => words.extend(["-n".to_owned(), namespace.to_owned()]),
            None => words.push("-A".to_owned()),
        }
    }
    words.extend(["--as".to_owned(), user.to_owned()]);
    Some(words)
}

#[cfg(test)]
mod tests {
    use crate::{
        kinds::acm,
        model::{Scope, SpokePattern},
        testing::*,
    };

    #[test]
    fn can_i_asks_for_the_right_that_was_denied() {
        for (denial, asked) in [
            (
                r#"list resource "widgets" in API group "a.example" in the namespace "other""#,
                "list widgets.a.example -n other",
            ),
            (r#"get resource "nodes/proxy" in API group "" at the cluster scope"#, "get nodes --subresource=proxy -A"),
            (r#"get path "/metrics""#, "get /metrics"),
        ] {
            let mut cluster = Cluster::new();
            cluster.pod(&old_pod("web-0")).log(
                "web-0",
                "run",
                0,
                &format!(r#"User "system:serviceaccount:a:b" cannot {denial}"#),
            );
            assert_eq!(
                cluster.worst().next[0],
                format!("oc --context hub auth can-i {asked} --as system:serviceaccount:a:b")
            );
        }
    }

    #[test]
    fn a_command_for_a_managed_cluster_never_reaches_the_hub() {
        let mut cluster = fleet(1, 0);
        cluster.resource(
            &acm::ADD_ON,
            "vm0/search",
            &conditions(&["Available=False ManagedClusterAddOnLeaseNotFound"]),
        );
        let pods = "get pods -n open-cluster-management-agent-addon";
        assert!(cluster.worst().explanation.ends_with(&format!("On the managed cluster vm0, run `oc {pods}`.")));
        assert!(cluster.worst().next.iter().all(|command| !command.contains(pods)));

        let spoke_kubeconfig = SpokePattern::try_from("/spokes/{cluster}/config".to_owned()).ok();
        cluster
            .observe(Observation::Scope(Scope { spoke_kubeconfig, ..cluster.state().coverage.scope.clone().unwrap() }));
        assert_eq!(cluster.worst().next[0], format!("oc --kubeconfig /spokes/vm0/config {pods}"));
    }
}
