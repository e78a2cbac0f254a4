//! One reading, as a task. It borrows a container's progress, and always hands it back.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::oneshot,
    time::{Instant, sleep},
};

use super::{
    progress::{Progress, Step},
    queue::Key,
    reader::{Outcome, Reader},
};
use crate::model::{LogEvent, Name, Observation, StreamRef};

const LOGIN_DOUBT: Duration = Duration::from_secs(2);

pub struct Finished {
    pub key: Key,
    pub node: Name,
    pub step: Step,
    pub progress: Box<Progress>,
    pub outcome: Outcome,
    pub was_follow: bool,
    pub lasted: Duration,
    pub has_advanced: bool,
}

pub async fn run(
    key: Key,
    node: Name,
    mut reader: Reader,
    mut progress: Box<Progress>,
    interrupted: oneshot::Receiver<()>,
) -> Finished {
    let (api, outlet, began) = (reader.api.clone(), reader.outlet.clone(), Instant::now());
    if let Some((instance, time)) = progress.begin(&reader.step) {
        let lost = LogEvent::Break(time, "it restarted more than once while it could not be read".to_owned());
        outlet.send(Observation::Log(StreamRef { instance, ..reader.stream.clone() }, lost)).await;
    }
    let newest = progress.cursor.newest;
    let outcome = tokio::select! {
        outcome = api.unless_down(read(&mut reader, &mut progress)) => outcome.unwrap_or(Outcome::Interrupted),
        _ = interrupted => Outcome::Interrupted,
    };
    if matches!(outcome, Outcome::Complete) {
        outlet.send(Observation::Log(reader.stream, LogEvent::End)).await;
    }
    let has_advanced = progress.cursor.newest != newest;
    Finished {
        key,
        node,
        step: reader.step,
        progress,
        outcome,
        was_follow: reader.follow,
        lasted: began.elapsed(),
        has_advanced,
    }
}

/// A 401 may be about our login, or about the API server's own with the kubelet. The probe soon tells which.
async fn read(reader: &mut Reader, progress: &mut Progress) -> Outcome {
    let session = reader.api.session();
    let outcome = reader.run(&mut progress.cursor).await;
    if matches!(&outcome, Outcome::Failed(failure) if failure.code() == Some(401)) {
        sleep(LOGIN_DOUBT).await;
        if !Arc::ptr_eq(&session, &reader.api.session()) {
            return Outcome::Interrupted;
        }
    }
    outcome
}
