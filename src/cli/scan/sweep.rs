//! Scans many clusters, a few at a time. Of each one only its result is kept.

use futures::{StreamExt, stream};
use indicatif::ProgressBar;
use tokio::time::timeout;

use super::{once, progress};
use crate::{
    cli::{
        clusters::{self, Clusters},
        intake::Intake,
    },
    source::live::{Cluster, ConnectError, Login, Options, Prompting},
    text::counted,
    triage::{ScanResult, Triage},
};

/// Each cluster gets a fresh copy of `template`.
pub async fn run(clusters: &Clusters, template: &Triage) -> ScanResult {
    let at_once = clusters.options.limits.clusters_at_once.clamp(1, clusters::raise_open_file_limit());
    let progress = progress::bar("reading clusters");
    progress.set_length(clusters.logins.len() as u64);
    let mut results =
        stream::iter(&clusters.logins).map(|login| scan(login, &clusters.options, template)).buffer_unordered(at_once);
    let mut all = ScanResult::default();
    while let Some(result) = results.next().await {
        all.add(result);
        progress.set_message(counted(all.gaps.len(), "gap"));
        progress.inc(1);
    }
    progress.finish_and_clear();
    all.finish();
    all
}

async fn scan(login: &Login, options: &Options, template: &Triage) -> ScanResult {
    let connect = async {
        let cluster = Cluster::log_in(login.clone(), Prompting::Never).await?;
        cluster.check(options).await?;
        Ok(cluster)
    };
    let why = match timeout(options.limits.first_pass, connect).await {
        Ok(Ok(cluster)) => {
            let mut intake = Intake::new(cluster.read(options.clone()), template.fresh());
            match once::read(&mut intake, ProgressBar::hidden()).await {
                Ok(()) => return ScanResult::of(&intake.triage),
                Err(error) => error.to_string(),
            }
        }
        Ok(Err(ConnectError { why, .. })) => why,
        Err(_) => "no answer in time".to_owned(),
    };
    ScanResult::unreachable(login.cluster_name(), why)
}
