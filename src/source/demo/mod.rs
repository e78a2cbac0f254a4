//! A hub that runs into five real faults during an upgrade. Only the cluster is simulated: it emits statuses,
//! events and log lines, and the findings are worked out as for any other source.

mod answers;
mod hub;
mod pod;
mod resources;
mod workloads;

use std::time::Duration;

use chrono::Utc;
pub use hub::Hub;

use super::feed::Feed;

pub fn read() -> Feed {
    let (feed, outlet, mut requests) = Feed::open();
    tokio::spawn(async move {
        let mut hub = Hub::new(Utc::now());
        let mut seconds = tokio::time::interval(Duration::from_secs(1));
        loop {
            let observations = tokio::select! {
                () = outlet.closed() => return,
                _ = seconds.tick() => hub.advance(),
                Some(request) = requests.recv() => hub.answer(request),
            };
            for observation in observations {
                outlet.send(observation).await;
            }
        }
    });
    feed
}
