//! What a layout must say about the archives of its tool.

use crate::{
    kinds::WatchPolicy,
    model::{Kind, Time},
    source::files::{
        documents::Object,
        logs::{Journal, LogContent, LogName, LogRun},
        objects::kinds::ObjectFile,
    },
};

/// A path is given as its parts. The root is the folder into which the tool wrote one cluster.
pub trait Layout: Sync {
    /// What users call such an archive.
    fn names(&self) -> &'static [&'static str];

    /// What a file holds, and how many parts of its path lead to the root. `None` unless the path alone shows that the
    /// file is of this layout.
    fn classify(&self, path: &[&str]) -> Option<(FileRole, usize)>;

    /// What another file holds, once its root is known to be of this layout. The path begins below the root. `None` if
    /// the tool writes no such file, so that it is read as a loose one.
    fn classify_inside(&self, _path: &[&str]) -> Option<FileRole> {
        Some(FileRole::Ignored)
    }

    /// The folder that stands for the cluster of this root.
    fn cluster_folder(&self, root: &[&str]) -> ClusterFolder {
        ClusterFolder { depth: root.len(), standing: Standing::Whole }
    }

    /// The times in a file whose role is [`FileRole::Timestamps`].
    fn parse_timestamps(&self, _text: &str) -> Vec<Time> {
        Vec::new()
    }

    /// Undoes what the tool does to an object, so that it is as the API gave it.
    fn restore(&self, _object: &mut Object) {}

    /// Whether the tool makes this folder name up, so that it is no good as the name of a cluster.
    fn is_generated_name(&self, _folder: &str) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct ClusterFolder {
    /// How many parts of the path lead to it.
    pub depth: usize,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Whole,
    /// A capture further up may turn out to include it.
    MayBePart,
    /// Another cluster, inside the capture of its host. The folder has its name.
    Guest,
    /// People give their own files such paths too, so only the other files can tell where the cluster's folder is.
    Unproved,
}

#[derive(Debug, PartialEq, Eq)]
pub enum FileRole {
    /// The times at which the capture began and ended.
    Timestamps,
    Objects(ObjectFile),
    /// Objects of a kind that diagnosis has no use for. They are read only to be browsed.
    OtherObjects,
    /// As Prometheus or Alertmanager lists them.
    Alerts,
    Pod {
        namespace: String,
        name: String,
        file: PodFile,
    },
    /// A log whose pod can be told only once all the pods are known.
    NamedLog(LogName),
    Journal(Journal),
    /// The tool's own errors, as JSON, in place of some objects.
    Errors,
    /// An archive that the tool made of the folder that it lies in.
    PackedCopy,
    Ignored,
}

#[derive(Debug, PartialEq, Eq)]
pub enum PodFile {
    Status,
    Log(LogContent),
}

impl FileRole {
    /// It is ignored if its kind is not read.
    pub fn objects(file: Option<ObjectFile>) -> Self {
        file.map_or(Self::Ignored, Self::Objects)
    }

    pub fn log(namespace: &str, pod: &str, container: &str, run: LogRun) -> Self {
        let file = PodFile::Log(LogContent::Run { container: container.to_owned(), run });
        Self::Pod { namespace: namespace.to_owned(), name: pod.to_owned(), file }
    }

    /// Other tools keep namespaces, custom resources or roles under the same paths, beside files of their own.
    pub fn proves_layout(&self) -> bool {
        match self {
            Self::Pod { .. } => true,
            Self::Objects(file) => {
                file.spec.is_some_and(|spec| spec.watch != WatchPolicy::OnRequest && spec.kind != Kind::NAMESPACE)
            }
            _ => false,
        }
    }
}

/// `pods`, of `pods.yaml`.
pub fn manifest_stem(file: &str) -> Option<&str> {
    [".yaml", ".json", ".yml"].iter().find_map(|extension| file.strip_suffix(extension))
}
