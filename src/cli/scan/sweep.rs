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
    session::{ScanResult, Session, Sweep},
    source::live::{Cluster, ConnectError, Login, Options, Prompting},
    text::counted,
};

/// Each cluster gets a fresh copy of `template`.
pub async fn run(clusters: &Clusters, template: &Session) -> ScanResult {
    let at_once = clusters.options.limits.clusters_at_once.clamp(1, clusters::raise_open_file_limit());
    let progress = progress::bar("reading clusters");
    progress.set_length(clusters.logins.len() as u64);
    let scan = |login: &Login| {
        let name = login.cluster_name();
        let session = read(login.clone(), &clusters.options, template);
        async { (name, session.await) }
    };
    // Results are merged in order of name, so reading in that order keeps few of them waiting.
    let mut logins: Vec<_> = clusters.logins.iter().collect();
    logins.sort_by_cached_key(|login| login.cluster_name());
    let mut sweep = Sweep::new(logins.iter().map(|login| login.cluster_name()));
    let mut sessions = stream::iter(logins).map(scan).buffer_unordered(at_once);
    while let Some((name, session)) = sessions.next().await {
        match session {
            Ok(session) => sweep.add(&name, &session),
            Err(why) => sweep.add_unreachable(name, why),
        }
        progress.set_message(counted(sweep.gap_count(), "gap"));
        progress.inc(1);
    }
    progress.finish_and_clear();
    sweep.finish(template.questions())
}

/// The error says why the cluster could not be read.
async fn read(login: Login, options: &Options, template: &Session) -> Result<Session, String> {
    let connect = async {
        let cluster = Cluster::log_in(login, Prompting::Never).await?;
        cluster.check(options).await?;
        Ok(cluster)
    };
    let connected = timeout(options.limits.first_pass, connect).await.map_err(|_| "no answer in time")?;
    let cluster = connected.map_err(|error: ConnectError| error.why)?;
    let mut intake = Intake::new(cluster.read(options.clone()), template.fresh()).among_others();
    once::read(&mut intake, ProgressBar::hidden()).await.map_err(|error| error.to_string())?;
    Ok(intake.session)
}
