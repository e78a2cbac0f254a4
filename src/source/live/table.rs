//! Watches one kind as the rows of a table, for as long as it is on screen.

use std::sync::Arc;

use tokio::{sync::mpsc, task::JoinSet};

use super::{
    client::{Api, Url},
    reporter::Reporter,
    watch::{Form, ListWatch, WatchEvent},
};
use crate::{
    decode,
    model::{Observation, TableEvent, TableRequest},
    text,
};

const EVENT_BACKLOG: usize = 8;

/// Runs until it is aborted.
pub async fn watch(api: Arc<Api>, reporter: Reporter, request: Arc<TableRequest>) {
    let (sender, mut events) = mpsc::channel(EVENT_BACKLOG);
    let mut watches = JoinSet::new();
    for place in request.places() {
        let list_watch = ListWatch {
            url: Url::collection(&request.resource.api_version, Some(&place), &request.resource.plural),
            key: place,
            form: Form::Table,
            once: false,
            depends_on_release: false,
            decode: Box::new(|json, _| json.to_owned()),
            events: sender.clone(),
        };
        watches.spawn(list_watch.run(api.clone()));
    }
    let mut types = Vec::new();
    while let Some((place, event)) = events.recv().await {
        let mut decode = |json: String| decode::served_table(&request, &json, &mut types, api.now());
        let event = match event {
            WatchEvent::ListStarted => Ok(TableEvent::ListStarted(place)),
            WatchEvent::Applied(json) => decode(json).map(TableEvent::Rows),
            WatchEvent::Deleted(json) => decode(json).map(TableEvent::Removed),
            WatchEvent::Listed | WatchEvent::Watching => Ok(TableEvent::Listed(place)),
            // A kind that cannot be watched is listed again every few seconds.
            WatchEvent::Failed { failure, .. } if failure.code() == Some(405) => continue,
            WatchEvent::Failed { failure, .. } if failure.code() == Some(404) => {
                Ok(TableEvent::Unread(place, "the cluster does not serve this kind".into()))
            }
            WatchEvent::Failed { failure, .. } => Ok(TableEvent::Unread(place, failure.to_gap_reason())),
        };
        match event {
            Ok(event) => reporter.send(Observation::Table(request.clone(), event)).await,
            Err(error) => {
                let why = format!("its rows cannot be decoded: {}", text::reason(&error));
                return reporter.send(Observation::Table(request, TableEvent::Unread("".into(), why.into()))).await;
            }
        }
    }
}
