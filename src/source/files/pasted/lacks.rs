//! What a paste does not hold, and the command that gives it.

use super::{
    kinds::{judged_kind, kind_of, resource_of},
    text::{Description, Paste, Table},
};
use crate::{kinds, model::Kind};

/// The reason for the paste's gap. `None` if it has only whole objects and log lines.
pub fn what_it_lacks(paste: &Paste) -> Option<String> {
    let mut reasons = Vec::new();
    let tables = paste.tables.iter().map(of_table);
    for reason in tables.chain(paste.descriptions.iter().map(of_description)).chain(paste.errors.iter().cloned()) {
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    if reasons.is_empty() { None } else { Some(reasons.join("; ")) }
}

fn of_table(table: &Table) -> String {
    let namespace = table.prompt.namespace.as_deref();
    let Some(kind) = judged_kind(table) else {
        return match resource_of(table) {
            Some(resource) => format!("a table of {resource} is not judged: save {}", get(&resource, namespace)),
            None => "a table of this kind is not judged: run its `kubectl get` again with `-o yaml`".to_owned(),
        };
    };
    if kind == Kind::POD {
        let command = get("pods,events", namespace);
        format!("a table of pods has no exit codes, images or logs: save {command} and `kubectl logs POD --previous`")
    } else if kind == Kind::EVENT {
        format!("a table of events has no status of their objects: save {}", get("pods,events", namespace))
    } else {
        let resource = kinds::resource_name(&kind);
        format!("a table of {resource} has only a part of their conditions: save {}", get(&resource, None))
    }
}

fn of_description(description: &Description) -> String {
    match kind_of(description) {
        Some((kind, _)) if kind == Kind::POD => {
            "a description of a pod has no logs: save `kubectl logs POD --all-containers --previous`".to_owned()
        }
        Some((kind, _)) => {
            let resource = kinds::resource_name(&kind);
            format!("only a part of a description of {resource} is judged: save {}", get(&resource, None))
        }
        None => "this description does not show its kind: run `kubectl get` with `-o yaml` in its place".to_owned(),
    }
}

fn get(resource: &str, namespace: Option<&str>) -> String {
    let is_of_cluster = kinds::all().iter().any(|spec| spec.resource() == resource && !spec.is_namespaced());
    match namespace {
        _ if is_of_cluster => format!("`kubectl get {resource} -o yaml`"),
        Some(namespace) => format!("`kubectl get {resource} -n {namespace} -o yaml`"),
        None => format!("`kubectl get {resource} -A -o yaml`"),
    }
}
