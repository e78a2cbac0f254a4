//! The files of one pod in one capture.

use std::sync::Arc;

use super::cluster::ArchivedCluster;
use crate::{
    model::ObjectRef,
    source::files::{layout::PodFile, logs::LogFile, store::StoredFile},
};

pub struct PodFiles {
    pub cluster: Arc<ArchivedCluster>,
    /// It has no UID, since it comes from the path.
    pub id: ObjectRef,
    pub status: Option<StoredFile>,
    pub logs: Vec<LogFile>,
}

impl PodFiles {
    pub fn new(cluster: Arc<ArchivedCluster>, id: ObjectRef) -> Self {
        Self { cluster, id, status: None, logs: Vec::new() }
    }

    pub fn add(&mut self, role: PodFile, file: StoredFile) {
        match role {
            PodFile::Status => self.status = Some(file),
            PodFile::Log(content) => self.logs.push(LogFile { content, file }),
        }
    }

    pub fn log_size(&self) -> u64 {
        self.logs.iter().map(|log| log.file.size).sum()
    }
}
