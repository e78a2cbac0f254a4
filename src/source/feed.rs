//! The channels between a source and its reader. Objects have their own, so they never queue behind a log flood.

use futures::FutureExt;
use tokio::{sync::mpsc, task::coop};

use crate::model::{Observation, Request};

const OBJECT_BACKLOG: usize = 1024;
/// In batches of up to 64 KiB. When it is full, reading slows down and nothing is dropped.
const LOG_BACKLOG: usize = 8;

/// The reader's end. Dropping it stops the source.
pub struct Feed {
    objects: mpsc::Receiver<Observation>,
    logs: mpsc::Receiver<Observation>,
    /// Taken from `logs`, and waiting for any object that was sent before it.
    held: Option<Observation>,
    /// One for each source. All get every request, and ignore those that are not theirs.
    requests: Vec<mpsc::UnboundedSender<Request>>,
    /// Both senders are weak, so that the feed still ends when its sources do.
    object_sender: mpsc::WeakSender<Observation>,
    log_sender: mpsc::WeakSender<Observation>,
}

/// A source's end.
#[derive(Clone)]
pub(super) struct Outlet {
    objects: mpsc::Sender<Observation>,
    logs: mpsc::Sender<Observation>,
}

impl Feed {
    pub(super) fn open() -> (Self, Outlet, mpsc::UnboundedReceiver<Request>) {
        Self::with_backlog(LOG_BACKLOG)
    }

    pub(super) fn with_backlog(batches: usize) -> (Self, Outlet, mpsc::UnboundedReceiver<Request>) {
        let (object_sender, objects) = mpsc::channel(OBJECT_BACKLOG);
        let (log_sender, logs) = mpsc::channel(batches);
        let (request_sender, requests) = mpsc::unbounded_channel();
        let feed = Self {
            objects,
            logs,
            held: None,
            requests: vec![request_sender],
            object_sender: object_sender.downgrade(),
            log_sender: log_sender.downgrade(),
        };
        (feed, Outlet { objects: object_sender, logs: log_sender }, requests)
    }

    /// The channels for one more source, unless the feed has ended.
    pub(super) fn branch(&mut self) -> Option<(Outlet, mpsc::UnboundedReceiver<Request>)> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.requests.push(sender);
        Some((Outlet { objects: self.object_sender.upgrade()?, logs: self.log_sender.upgrade()? }, receiver))
    }

    /// `None` once the source has ended. Safe to cancel.
    pub async fn next(&mut self) -> Option<Observation> {
        if self.held.is_none() {
            tokio::select! {
                biased;
                Some(object) = self.objects.recv() => return Some(object),
                Some(log) = self.logs.recv() => self.held = Some(log),
                else => return None,
            }
        }
        if !self.objects.is_empty()
            && let Some(object) = self.objects.recv().await
        {
            return Some(object);
        }
        self.held.take()
    }

    /// The next observation, if one is already waiting.
    pub fn ready(&mut self) -> Option<Observation> {
        if self.held.is_none() {
            self.held = receive_now(&mut self.logs);
        }
        if self.objects.is_empty() { self.held.take() } else { receive_now(&mut self.objects) }
    }

    pub fn request(&self, request: &Request) {
        for source in &self.requests {
            // A source that has ended has nothing more to give.
            let _ = source.send(request.clone());
        }
    }
}

/// `try_recv` parks the thread if a send is half done. That can use up the wake-up that `block_on` was due to get, and
/// a set of futures, such as the clusters of a sweep, is then never polled again.
fn receive_now(receiver: &mut mpsc::Receiver<Observation>) -> Option<Observation> {
    coop::unconstrained(receiver.recv()).now_or_never().flatten()
}

impl Outlet {
    /// If the reader has gone, the observation is dropped. The source notices through [`Self::closed`].
    pub async fn send(&self, observation: Observation) {
        let _ = self.channel(&observation).send(observation).await;
    }

    /// As [`Self::send`], for a thread outside the runtime.
    pub fn send_blocking(&self, observation: Observation) {
        let _ = self.channel(&observation).blocking_send(observation);
    }

    /// An outlet with a single channel, so that objects cannot overtake lines.
    pub fn in_order(self) -> Self {
        Self { objects: self.logs.clone(), ..self }
    }

    pub fn is_closed(&self) -> bool {
        self.objects.is_closed()
    }

    pub async fn closed(&self) {
        self.objects.closed().await;
    }

    fn channel(&self, observation: &Observation) -> &mpsc::Sender<Observation> {
        if observation.queues_with_lines() { &self.logs } else { &self.objects }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures::{
        StreamExt,
        future::{Either, pending},
        stream::FuturesUnordered,
    };

    use super::*;

    /// A sweep reads its feeds like this.
    #[test]
    fn feeds_that_are_read_side_by_side_never_miss_a_wake_up() {
        const SENDS: usize = 100_000;
        let readers = FuturesUnordered::new();
        for _ in 0..4 {
            let (mut feed, outlet, _) = Feed::open();
            std::thread::spawn(move || (0..SENDS).for_each(|_| outlet.send_blocking(Observation::StartOver)));
            readers.push(Either::Left(async move {
                let mut count = 0;
                while feed.next().await.is_some() {
                    count += 1 + std::iter::from_fn(|| feed.ready()).count();
                }
                count
            }));
        }
        // A set that has polled all its members wakes itself, which would hide the fault.
        (0..1000).for_each(|_| readers.push(Either::Right(pending())));
        let (done, result) = std::sync::mpsc::channel();
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build().unwrap();
        std::thread::spawn(move || done.send(runtime.block_on(readers.take(4).collect::<Vec<_>>())));
        assert_eq!(result.recv_timeout(Duration::from_mins(1)), Ok(vec![SENDS; 4]));
    }
}
