//! One read of a log, as a task. It takes the container's `ReadState`, and always hands it back in its result.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::oneshot,
    time::{Instant, sleep},
};

use super::{
    queue::ContainerKey,
    read_state::{LogRun, ReadState},
    reader::{LogReader, ReadOutcome},
};
use crate::model::{LogEvent, Name, Observation, StreamRef};

/// Long enough for the probe to renew an expired login.
const LOGIN_RENEWAL_WAIT: Duration = Duration::from_secs(2);

pub struct JobResult {
    pub key: ContainerKey,
    pub node: Name,
    pub run: LogRun,
    pub read_state: Box<ReadState>,
    pub outcome: ReadOutcome,
    pub was_follow: bool,
    pub duration: Duration,
    pub has_advanced: bool,
}

pub async fn read_log(
    key: ContainerKey,
    node: Name,
    mut reader: LogReader,
    mut read_state: Box<ReadState>,
    interrupted: oneshot::Receiver<()>,
) -> JobResult {
    let api = reader.api.clone();
    let outlet = reader.outlet.clone();
    let began = Instant::now();
    if let Some((instance, time)) = read_state.begin(&reader.run) {
        let lost = LogEvent::Break(time, "it restarted more than once while it could not be read".to_owned());
        outlet.send(Observation::Log(StreamRef { instance, ..reader.stream.clone() }, lost)).await;
    }
    let newest = read_state.cursor.newest;
    let outcome = tokio::select! {
        outcome = api.unless_down(read(&mut reader, &mut read_state)) => outcome.unwrap_or(ReadOutcome::Interrupted),
        _ = interrupted => ReadOutcome::Interrupted,
    };
    if matches!(outcome, ReadOutcome::Complete) {
        outlet.send(Observation::Log(reader.stream, LogEvent::End)).await;
    }
    let has_advanced = read_state.cursor.newest != newest;
    JobResult {
        key,
        node,
        run: reader.run,
        read_state,
        outcome,
        was_follow: reader.follow,
        duration: began.elapsed(),
        has_advanced,
    }
}

/// A 401 may be about our login, or about the API server's login to the kubelet. If it is ours, the probe renews it.
async fn read(reader: &mut LogReader, read_state: &mut ReadState) -> ReadOutcome {
    let session = reader.api.session();
    let outcome = reader.read(&mut read_state.cursor).await;
    if matches!(&outcome, ReadOutcome::Failed(failure) if failure.code() == Some(401)) {
        sleep(LOGIN_RENEWAL_WAIT).await;
        if !Arc::ptr_eq(&session, &reader.api.session()) {
            return ReadOutcome::Interrupted;
        }
    }
    outcome
}
