//! Tells whose log a file is, where its path does not keep the pod and the container apart.

use std::{collections::HashMap, sync::Arc};

use super::{content::LogContent, run::LogRun};
use crate::model::{Name, Pod};

const SEPARATORS: [char; 3] = ['-', '_', '.'];

pub type PodsByName = HashMap<Name, Vec<Arc<Pod>>>;

/// `POD.log`, `POD-CONTAINER.log` or `POD/CONTAINER.log`, each perhaps with `-previous`.
#[derive(Debug, PartialEq, Eq)]
pub struct LogName {
    /// Set where the layout says, and then the file is sure to be some pod's log.
    pub namespace: Option<String>,
    pub stem: String,
    folders: Vec<String>,
}

impl LogName {
    pub fn at(path: &[&str]) -> Option<Self> {
        let (file, folders) = path.split_last()?;
        let file = file.strip_suffix(".gz").unwrap_or(file);
        let stem = file.strip_suffix(".log").or(file.strip_suffix(".txt"))?.to_owned();
        Some(Self { namespace: None, stem, folders: folders.iter().map(|&folder| folder.to_owned()).collect() })
    }

    pub fn in_namespace(namespace: &str, file: &str) -> Option<Self> {
        Some(Self { namespace: Some(namespace.to_owned()), ..Self::at(&[file])? })
    }

    /// The pods that it fits. There are several if only the namespace could tell them apart, and the path has none.
    pub fn owners<'p>(&self, pods: &'p PodsByName) -> Vec<(&'p Arc<Pod>, LogContent)> {
        let mut owners = self.fitting(&self.stem, &LogRun::Current, pods);
        if owners.is_empty()
            && let Some(stem) = self.stem.strip_suffix("previous").and_then(|stem| stem.strip_suffix(SEPARATORS))
        {
            owners = self.fitting(stem, &LogRun::Previous, pods);
        }
        let is_in_path = |pod: &Pod| self.folders.iter().any(|folder| **folder == *pod.id.namespace);
        if owners.iter().any(|(pod, _)| is_in_path(pod)) {
            owners.retain(|(pod, _)| is_in_path(pod));
        }
        owners
    }

    fn fitting<'p>(&self, stem: &str, run: &LogRun, pods: &'p PodsByName) -> Vec<(&'p Arc<Pod>, LogContent)> {
        let in_folder = self.folders.last().map(|pod| (pod.as_str(), stem));
        let splits = stem.rmatch_indices(SEPARATORS).map(|(at, _)| (&stem[..at], &stem[at + 1..]));
        for (name, container) in in_folder.into_iter().chain(splits).chain([(stem, "")]) {
            let fits = |pod: &&Arc<Pod>| {
                self.namespace.as_deref().is_none_or(|namespace| *namespace == *pod.id.namespace)
                    && (container.is_empty() || pod.container(container).is_some())
            };
            let content = LogContent::Run { container: container.to_owned(), run: run.clone() };
            let owners: Vec<_> =
                pods.get(name).into_iter().flatten().filter(fits).map(|pod| (pod, content.clone())).collect();
            if !owners.is_empty() {
                return owners;
            }
        }
        Vec::new()
    }
}
