//! One reading, as a task. It borrows a container's progress, and always hands it back.

use std::time::Duration;

use tokio::{sync::oneshot, time::Instant};

use super::{
    progress::{Progress, Step},
    queue::Key,
    reader::{Outcome, Reader},
};
use crate::model::{LogEvent, Name, Observation, StreamRef};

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
        outcome = api.unless_down(reader.run(&mut progress.cursor)) => outcome.unwrap_or(Outcome::Interrupted),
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
