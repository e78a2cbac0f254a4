//! The files of one pod in one capture.

use std::sync::Arc;

use super::cluster::ArchivedCluster;
use crate::{
    model::ObjectRef,
    source::files::{
        layout::{Layout, LogFile, PodFile},
        store::StoredFile,
    },
};

pub struct PodFiles {
    pub layout: &'static dyn Layout,
    pub cluster: Arc<ArchivedCluster>,
    /// It has no UID, since it comes from the path.
    pub id: ObjectRef,
    pub status: Option<StoredFile>,
    pub logs: Vec<LogFile>,
}

impl PodFiles {
    pub fn new(layout: &'static dyn Layout, cluster: Arc<ArchivedCluster>, id: ObjectRef) -> Self {
        Self { layout, cluster, id, status: None, logs: Vec::new() }
    }

    pub fn add(&mut self, role: PodFile, file: StoredFile) {
        match role {
            PodFile::Status => self.status = Some(file),
            PodFile::Log { container, run } => self.logs.push(LogFile { container, run, file }),
        }
    }

    pub fn log_size(&self) -> u64 {
        self.logs.iter().map(|log| log.file.size).sum()
    }
}
