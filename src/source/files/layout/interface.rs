//! What a layout must say about the archives of its tool.

use crate::{
    kinds::WatchPolicy,
    model::Time,
    source::files::{
        logs::{LogRun, PodLogs, ReadRanges},
        objects::kinds::ObjectFile,
        store::StoredFile,
    },
};

/// A path is given as its parts. The root is the folder into which the tool wrote one cluster.
pub trait Layout: Sync {
    /// What users call such an archive.
    fn names(&self) -> &'static [&'static str];

    /// What a file holds, and how many parts of its path lead to the root. `None` if it is not of this layout.
    fn classify<'a>(&self, path: &[&'a str]) -> Option<(FileRole<'a>, usize)>;

    /// Sends the lines of one pod's log files.
    fn read_logs(&self, files: Vec<LogFile>, logs: &PodLogs<'_>, ranges: &mut ReadRanges);

    /// The times in a file whose role is [`FileRole::Timestamps`].
    fn parse_timestamps(&self, _text: &str) -> Vec<Time> {
        Vec::new()
    }

    /// Whether files under the root that this layout does not know are ignored. If not, they are read as loose files.
    fn owns_root(&self) -> bool {
        false
    }

    /// Where several roots belong to one cluster: the folder that holds them all.
    fn cluster_folder<'p, 'a>(&self, root: &'p [&'a str]) -> &'p [&'a str] {
        root
    }

    /// Whether the tool makes this folder name up, so that it is no good as the name of a cluster.
    fn is_generated_name(&self, _folder: &str) -> bool {
        false
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum FileRole<'a> {
    /// The times at which the capture began and ended.
    Timestamps,
    Objects(ObjectFile),
    Pod {
        namespace: &'a str,
        name: &'a str,
        file: PodFile,
    },
    /// A pod's log if objects turn up under the same root, and otherwise a loose file.
    PossibleLog {
        namespace: &'a str,
        pod: &'a str,
    },
    Ignored,
}

#[derive(Debug, PartialEq, Eq)]
pub enum PodFile {
    Status,
    Log { container: String, run: LogRun },
}

pub struct LogFile {
    /// Empty if the path does not say.
    pub container: String,
    pub run: LogRun,
    pub file: StoredFile,
}

impl FileRole<'_> {
    /// Other tools keep a few custom resources or roles under the same paths, beside files of their own.
    pub fn proves_layout(&self) -> bool {
        match self {
            Self::Pod { .. } => true,
            Self::Objects(file) => file.spec.is_some_and(|spec| spec.watch != WatchPolicy::OnRequest),
            Self::Timestamps | Self::PossibleLog { .. } | Self::Ignored => false,
        }
    }
}
