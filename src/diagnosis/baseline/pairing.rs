//! Tells whether a cluster of the baseline is this one. A name says little, since a context or a folder can have any.

use std::collections::HashSet;

use super::earlier::EarlierCluster;
use crate::{
    diagnosis::{context::ClusterContext, identity::ClusterIdentity},
    model::{Kind, Name, Pod, api::Text},
};

/// The likeliest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sameness {
    Different,
    /// Nothing tells, as between two folders of objects.
    Possible,
    SameName,
    /// An id or a pod shows it.
    Certain,
}

pub fn sameness(earlier: &EarlierCluster, cluster: &ClusterContext<'_>, identity: &ClusterIdentity) -> Sameness {
    let is_same =
        |earlier: &Text, own: &Option<Name>| own.as_ref().filter(|_| !earlier.is_empty()).map(|own| **own == **earlier);
    // Tools that clean a capture may replace OpenShift's id, so one match is enough.
    match is_same(&earlier.openshift_id, &identity.openshift_id)
        .max(is_same(&earlier.kubernetes_id, &identity.kubernetes_id))
    {
        Some(true) => return Sameness::Certain,
        Some(false) => return Sameness::Different,
        None => {}
    }
    let pods = || cluster.state.pods.histories().filter_map(|(_, history)| history.present());
    let was_there = |pod: &Pod| earlier.pods.contains(&((*pod.id.namespace).into(), (*pod.id.name).into()));
    if pods().any(|pod| has_unique_name(pod) && was_there(pod)) {
        return Sameness::Certain;
    }
    if server_of(&earlier.name) == server_of(&identity.name) {
        return Sameness::SameName;
    }
    // An upgrade replaces every pod, but keeps their namespaces, and the names of those that are named after a node.
    let is_api_server =
        |name: &str| name.starts_with("kube-apiserver-") && !name.starts_with("kube-apiserver-operator");
    let has_other_masters =
        earlier.pods.iter().any(|(_, name)| is_api_server(name)) && pods().any(|pod| is_api_server(&pod.id.name));
    let namespaces: HashSet<_> = earlier.pods.iter().map(|(namespace, _)| &**namespace).collect();
    let has_other_namespaces =
        !namespaces.is_empty() && pods().next().is_some() && !pods().any(|pod| namespaces.contains(&*pod.id.namespace));
    if cluster.is_live() || has_other_masters || has_other_namespaces {
        Sameness::Different
    } else {
        Sameness::Possible
    }
}

/// `oc` names a context `NAMESPACE/SERVER/USER`, and switches to another with each project.
fn server_of(context: &str) -> &str {
    if let [_, server, _] = context.split('/').collect::<Vec<_>>()[..] { server } else { context }
}

fn has_unique_name(pod: &Pod) -> bool {
    pod.workload.kind != Kind::STATEFUL_SET && pod.workload.name != pod.id.name
}
