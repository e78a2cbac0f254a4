//! The clusters that the flags name, and how to start reading them.

use std::{path::PathBuf, time::Duration};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::time::timeout;

use crate::source::{
    Feed,
    live::{self, Cluster, ConnectError, Login, Options, Prompting},
};

/// Each costs dozens of connections for as long as it is followed.
pub const FOLLOWED_LIMIT: usize = 50;
const FILES_WANTED: u64 = 1 << 16;
/// Open files for one cluster: its watches, and the logs that are read at one time.
const FILES_PER_CLUSTER: u64 = 100;

#[derive(Clone)]
pub struct Clusters {
    /// What all logins share.
    common: Login,
    files: Vec<PathBuf>,
    pub logins: Vec<Login>,
    pub options: Options,
}

impl Clusters {
    pub fn new(
        common: Login,
        files: Vec<PathBuf>,
        contexts: &[String],
        options: Options,
    ) -> Result<Self, ConnectError> {
        Ok(Self { logins: live::resolve_logins(&common, &files, contexts)?, common, files, options })
    }

    pub fn with_contexts(self, contexts: &[String]) -> Result<Self, ConnectError> {
        let common = Login { overrides: self.common.overrides.for_other_cluster(), ..self.common };
        Self::new(common, self.files, contexts, self.options)
    }

    pub fn contexts(&self) -> Vec<String> {
        let mut names: Vec<_> = self.logins.iter().flat_map(Login::contexts).collect();
        names.sort();
        names.dedup();
        names
    }

    pub fn is_insecure(&self) -> bool {
        self.common.overrides.insecure
    }

    /// A single cluster that cannot be read is an error, and one of several is a gap. If the first check takes longer
    /// than `check_limit`, reading starts anyway.
    pub async fn read(&mut self, prompting: Prompting, check_limit: Duration) -> Result<Feed, ConnectError> {
        if self.logins.len() > FOLLOWED_LIMIT {
            return Err(ConnectError {
                why: format!(
                    "{} clusters are more than the {FOLLOWED_LIMIT} that can be followed together",
                    self.logins.len()
                ),
                advice: "Read each of them once with: ktriage scan".to_owned(),
            });
        }
        let [login] = self.logins.as_mut_slice() else {
            raise_open_file_limit();
            return Ok(live::read_all(self.logins.clone(), &self.options));
        };
        let cluster = Cluster::log_in(login.clone(), prompting).await?;
        if let Ok(Err(error)) = timeout(check_limit, cluster.check(&self.options)).await {
            return Err(error);
        }
        *login = cluster.login();
        Ok(cluster.read(self.options.clone()))
    }
}

/// Raises the open-file limit as far as is allowed, and returns how many clusters that is enough for.
pub fn raise_open_file_limit() -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(FILES_WANTED).max(current.unwrap_or(FILES_WANTED));
    let granted = match setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }) {
        Ok(()) => wanted,
        Err(_) => current.unwrap_or(wanted),
    };
    usize::try_from(granted / FILES_PER_CLUSTER).unwrap_or(usize::MAX).max(1)
}
