//! Finds the workload behind a storage driver or a finalizer. No object declares this, so it goes by names.

use crate::{
    diagnosis::context::ClusterContext,
    model::{Resource, api::PodSpec},
    text,
};

/// The workloads that are given this driver's name, or are named after it.
pub fn drivers<'a>(cluster: &ClusterContext<'a>, driver: &str) -> Vec<&'a Resource> {
    let mentions = |spec: &PodSpec| {
        let mut paths = spec.volumes.iter().filter_map(|volume| Some(&volume.host_path.as_ref()?.path));
        spec.mentions(driver) || paths.any(|path| text::has_name(path, driver))
    };
    // `ebs` of `ebs.csi.aws.com`, or `local-path` of `rancher.io/local-path`.
    let short =
        driver.rsplit_once('/').map(|(_, name)| name).or_else(|| driver.split('.').find(|label| *label != "csi"));
    let is_driver = |workload: &&Resource| {
        let name = &workload.id.name;
        let is_named = short.is_some_and(|short| has_words(name, short))
            && ["csi", "provisioner"].iter().any(|role| name.contains(role));
        is_named || workload.template().is_some_and(|template| mentions(&template.spec))
    };
    cluster.workloads().filter(is_driver).collect()
}

/// The workloads that should remove an object's finalizers: by its field managers, or else by the finalizers' domains.
pub fn finalizing<'a>(cluster: &ClusterContext<'a>, object: &Resource) -> Vec<&'a Resource> {
    let managers = object.edits.iter().filter(|edit| edit.owns("metadata.finalizers") || edit.owns("status"));
    let managers: Vec<_> = managers.map(|edit| &edit.manager).collect();
    let by_manager: Vec<_> = cluster.workloads().filter(|workload| managers.contains(&&workload.id.name)).collect();
    if !by_manager.is_empty() {
        return by_manager;
    }
    let domains = object
        .finalizers
        .iter()
        .filter_map(|finalizer| finalizer.split(['.', '/']).find(|label| !label.starts_with("finalizer")));
    let domains: Vec<_> = domains.filter(|label| !matches!(*label, "kubernetes" | "cluster" | "operator")).collect();
    let is_controller = |workload: &&Resource| {
        let name = &workload.id.name;
        let has_role = ["operator", "controller", "manager"].iter().any(|role| has_words(name, role));
        domains.iter().any(|domain| **name == **domain || has_role && has_words(name, domain))
    };
    cluster.workloads().filter(is_controller).collect()
}

fn has_words(name: &str, words: &str) -> bool {
    format!("-{name}-").contains(&format!("-{words}-"))
}
