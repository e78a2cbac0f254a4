//! Decides which container's log is read next, and whether it is followed or polled.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use rustix::process::{Resource, getrlimit};
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
    time::{Instant, sleep_until},
};

use super::{
    job::{self, Finished},
    nodes::{self, Kubelet},
    older,
    progress::Step,
    queue::{Key, Queue, Rank},
    reader::Reader,
    track::{self, Activity, NextAction, Track},
};
use crate::{
    model::{Container, ContainerRef, LogState, Name, ObjectRef, Observation, Older, Pod, StreamRef, Time},
    source::{
        Outlet,
        live::{
            Options,
            api::{Api, Failure},
        },
    },
};

/// Requests that are not follows, at one time.
const READ_LIMIT: usize = 48;
/// Open files left for watches, those reads, and everything else.
const SPARE_FILES: u64 = 200;
const POLL_INTERVAL: Duration = Duration::from_secs(10);
const FOCUSED_POLL_INTERVAL: Duration = Duration::from_secs(2);
const INSPECTION_INTERVAL: Duration = Duration::from_millis(500);

pub enum Due {
    /// The budget allows one request.
    Turn,
    Timer,
    Opened(Key),
    Finished(Box<Finished>),
    Probed(Name, Result<(), Failure>),
}

enum Room {
    Follow,
    Poll,
    /// A follow of lower rank is being ended for it.
    Soon,
}

pub struct Scheduler {
    api: Arc<Api>,
    outlet: Outlet,
    options: Options,
    began: Time,
    tracks: BTreeMap<Key, Track>,
    queue: Queue,
    following: HashSet<Key>,
    reads: usize,
    /// Polled containers that outrank the rest.
    favoured: HashSet<Key>,
    /// Those with something to read that have had neither a reading nor a failure yet.
    unread: HashSet<Key>,
    focused: HashSet<ContainerRef>,
    kubelets: HashMap<Name, Kubelet>,
    next_inspection: Instant,
    /// At most one task, which holds a place in the budget's queue. Who uses the turn is decided when it comes.
    turn: JoinSet<()>,
    tasks: JoinSet<Option<Due>>,
    opened: (mpsc::UnboundedSender<Key>, mpsc::UnboundedReceiver<Key>),
}

impl Scheduler {
    pub fn new(api: Arc<Api>, options: &Options, outlet: Outlet) -> Self {
        let mut options = options.clone();
        let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).saturating_sub(SPARE_FILES);
        options.limits.follows = options.limits.follows.min(usize::try_from(files).unwrap_or(usize::MAX));
        Self {
            began: api.now(),
            api,
            outlet,
            options,
            tracks: BTreeMap::new(),
            queue: Queue::default(),
            following: HashSet::new(),
            reads: 0,
            favoured: HashSet::new(),
            unread: HashSet::new(),
            focused: HashSet::new(),
            kubelets: HashMap::new(),
            next_inspection: Instant::now(),
            turn: JoinSet::new(),
            tasks: JoinSet::new(),
            opened: mpsc::unbounded_channel(),
        }
    }

    pub fn has_read_everything(&self) -> bool {
        self.unread.is_empty()
    }

    /// Waits for something to [`attend`](Self::attend) to. Safe to cancel.
    pub async fn next(&mut self) -> Due {
        if self.turn.is_empty() && self.reads < READ_LIMIT && self.queue.first_ready().is_some() {
            let api = self.api.clone();
            self.turn.spawn(async move { api.admit().await });
        }
        let timer = self.queue.first_waiting().map_or(self.next_inspection, |(due, _)| self.next_inspection.min(due));
        tokio::select! {
            // A follow must be known to have opened before it is known to have ended.
            biased;
            Some(key) = self.opened.1.recv() => Due::Opened(key),
            Some(done) = self.tasks.join_next() => done.ok().flatten().unwrap_or(Due::Timer),
            Some(_) = self.turn.join_next() => Due::Turn,
            () = sleep_until(timer) => Due::Timer,
        }
    }

    pub async fn attend(&mut self, due: Due) {
        match due {
            Due::Turn => self.dispatch().await,
            Due::Timer => self.wake(),
            Due::Opened(key) => self.report(&key, LogState::Followed).await,
            Due::Finished(finished) => self.finished(*finished).await,
            Due::Probed(node, Ok(())) => self.change_kubelet(&node, Kubelet::recover).await,
            Due::Probed(node, Err(failure)) => self.change_kubelet(&node, |kubelet| kubelet.fail(&failure)).await,
        }
    }

    pub async fn update(&mut self, pod: &Arc<Pod>) {
        for (index, container) in pod.containers.iter().enumerate() {
            if !self.options.containers.admits(&container.name) || pod.node.is_none() {
                continue;
            }
            let key = Arc::new(pod.container_ref(container));
            let new = || Track {
                pod: pod.clone(),
                index,
                activity: Activity::Resting(Box::default()),
                failures: 0,
                is_reported: false,
            };
            let track = self.tracks.entry(key.clone()).or_insert_with(new);
            let is_same = |old: &Container| (&old.state, &old.last) == (&container.state, &container.last);
            let has_changed = Arc::ptr_eq(&track.pod, pod) || !track.container().is_some_and(is_same);
            track.pod = pod.clone();
            match &track.activity {
                // What is left of a run that has ended is asked for anew, since the follow may have moved on.
                Activity::Reading { instance, .. } if self.following.contains(&key) && !track.is_running(instance) => {
                    _ = track.interrupt();
                }
                Activity::Resting(_) if has_changed => {
                    track.failures = 0;
                    let is_reported = track.is_reported;
                    if self.schedule(&key, Duration::ZERO).await && !is_reported {
                        self.report(&key, LogState::Queued).await;
                    }
                }
                _ => {}
            }
        }
    }

    pub fn remove(&mut self, pod: &ObjectRef) {
        let first = Arc::new(ContainerRef { pod: pod.clone(), name: Name::default() });
        let keys: Vec<_> =
            self.tracks.range(first..).map(|(key, _)| key.clone()).take_while(|key| key.pod == *pod).collect();
        for key in keys {
            self.queue.remove(&key);
            self.tracks.remove(&key);
            self.unread.remove(&key);
            self.favoured.remove(&key);
        }
    }

    pub async fn set_node_ready(&mut self, node: &Name, is_ready: bool) {
        self.change_kubelet(node, |kubelet| kubelet.is_ready = is_ready).await;
    }

    pub fn focus(&mut self, containers: Vec<ContainerRef>) {
        let before = std::mem::replace(&mut self.focused, containers.into_iter().collect());
        let changed: Vec<_> = self.focused.symmetric_difference(&before).cloned().map(Arc::new).collect();
        for key in changed {
            if self.tracks.get(&key).is_some_and(|track| track.failures == 0) && self.queue.remove(&key) {
                self.queue.line_up(&key, self.rank(&key));
            }
        }
    }

    pub fn fetch_older(&mut self, wanted: Older) {
        let previous =
            self.tracks.get(&wanted.stream.container).and_then(|track| track.is_previous(&wanted.stream.instance));
        let (api, outlet) = (self.api.clone(), self.outlet.clone());
        self.tasks.spawn(async move {
            older::answer(&api, &outlet, wanted, previous).await;
            None
        });
    }

    fn next_step(&self, key: &Key) -> Option<Step> {
        self.tracks.get(key)?.next_step(&self.options, self.began)
    }

    fn rank(&self, key: &Key) -> Rank {
        match self.tracks.get(key) {
            _ if self.focused.contains(&**key) => Rank::Focused,
            Some(track) => track.rank(self.next_step(key).as_ref(), self.began, self.api.now()),
            None => Rank::Other,
        }
    }

    /// Queues it, and says so, if it has something to read that can be read.
    async fn schedule(&mut self, key: &Key, delay: Duration) -> bool {
        let Some(track) = self.tracks.get(key) else { return false };
        let (node, has_ended) =
            (track.node(), track.container().is_some_and(|container| container.terminations().next().is_some()));
        let obstacle = self.kubelets.get(&node).and_then(Kubelet::obstacle).map(str::to_owned);
        self.queue.remove(key);
        match (self.next_step(key), obstacle) {
            (Some(_), None) if delay.is_zero() => {
                self.unread.insert(key.clone());
                self.queue.line_up(key, self.rank(key));
                return true;
            }
            (Some(_), None) => {
                self.queue.wait(key, Instant::now() + delay);
                return true;
            }
            (Some(_), Some(why)) => self.report(key, LogState::Unread { place: format!("on node {node}"), why }).await,
            (None, _) if has_ended => self.report(key, LogState::Complete).await,
            (None, _) => _ = self.unread.remove(key),
        }
        false
    }

    fn wake(&mut self) {
        let now = Instant::now();
        while let Some((_, key)) = self.queue.first_waiting().filter(|(due, _)| *due <= now) {
            self.queue.line_up(&key, self.rank(&key));
        }
        if self.next_inspection > now {
            return;
        }
        self.next_inspection = now + INSPECTION_INTERVAL;
        for (node, kubelet) in &mut self.kubelets {
            if !self.options.follow || !kubelet.take_probe(now) {
                continue;
            }
            let runs_there = |track: &Track| {
                track.pod.node.as_ref() == Some(node)
                    && track.container().and_then(Container::running_instance).is_some()
            };
            let witness = self.tracks.iter().find(|(_, track)| runs_there(track)).map(|(key, _)| key.clone());
            let (api, node) = (self.api.clone(), node.clone());
            self.tasks.spawn(async move {
                let outcome = if let Some(witness) = witness { nodes::probe(&api, &witness).await } else { Ok(()) };
                Some(Due::Probed(node, outcome))
            });
        }
    }

    async fn change_kubelet(&mut self, node: &Name, change: impl FnOnce(&mut Kubelet)) {
        let kubelet = self.kubelets.entry(node.clone()).or_default();
        let was_blocked = kubelet.obstacle().is_some();
        change(kubelet);
        if kubelet.obstacle().is_some() == was_blocked {
            return;
        }
        let hosted = self.tracks.iter_mut().filter(|(_, track)| track.pod.node.as_ref() == Some(node));
        let resting: Vec<_> = hosted.filter_map(|(key, track)| (!track.interrupt()).then(|| key.clone())).collect();
        for key in resting {
            if self.schedule(&key, Duration::ZERO).await {
                self.report(&key, LogState::Queued).await;
            }
        }
    }

    async fn dispatch(&mut self) {
        let Some((rank, key)) = self.queue.first_ready() else { return };
        let Some((step, node)) = self.next_step(&key).zip(self.tracks.get(&key).map(Track::node)) else {
            self.schedule(&key, Duration::ZERO).await;
            return;
        };
        let follow = match self.find_room(&key, &step, &node, rank) {
            Room::Soon => return self.queue.wait(&key, Instant::now() + Duration::from_millis(20)),
            room => matches!(room, Room::Follow),
        };
        self.queue.remove(&key);
        let (hold, interrupted) = oneshot::channel();
        let reading = Activity::Reading { instance: step.instance.clone(), hold: Some(hold) };
        let Some(Activity::Resting(progress)) =
            self.tracks.get_mut(&key).map(|track| std::mem::replace(&mut track.activity, reading))
        else {
            return;
        };

        let kubelet = self.kubelets.entry(node.clone()).or_default();
        if follow {
            kubelet.follows += 1;
            self.favoured.remove(&key);
            self.following.insert(key.clone());
        } else {
            self.reads += 1;
        }
        let (opened, own_key) = (self.opened.0.clone(), key.clone());
        let reader = Reader {
            api: self.api.clone(),
            outlet: self.outlet.clone(),
            stream: StreamRef { container: ContainerRef::clone(&key), instance: step.instance.clone() },
            start: track::start_of(&step, &self.options, self.began),
            step,
            follow,
            heard: kubelet.heard.clone(),
            on_open: Some(Box::new(move || drop(opened.send(own_key)))),
        };
        self.tasks
            .spawn(async move { Some(Due::Finished(job::run(key, node, reader, progress, interrupted).await.into())) });
    }

    fn find_room(&mut self, key: &Key, step: &Step, node: &Name, rank: Rank) -> Room {
        let (kubelet, limits) = (self.kubelets.entry(node.clone()).or_default(), self.options.limits);
        let node_is_full = kubelet.follows >= limits.follows_per_node;
        if !self.options.follow || step.end.is_some() || kubelet.no_follows_until > Instant::now() {
            return Room::Poll;
        }
        if !node_is_full && self.following.len() < limits.follows {
            return Room::Follow;
        }
        if rank == Rank::Other {
            self.favoured.remove(key);
            return Room::Poll;
        }
        let rivals = self
            .following
            .iter()
            .filter(|rival| !node_is_full || self.tracks.get(*rival).is_some_and(|track| track.node() == *node));
        let lowest = rivals.map(|rival| (self.rank(rival), rival.clone())).max().filter(|(lowest, _)| *lowest > rank);
        if lowest.and_then(|(_, rival)| self.tracks.get_mut(&rival)).is_some_and(Track::interrupt) {
            return Room::Soon;
        }
        self.favoured.insert(key.clone());
        Room::Poll
    }

    async fn finished(&mut self, finished: Finished) {
        let (key, node, instance) = (finished.key.clone(), finished.node.clone(), finished.step.instance.clone());
        let kubelet = self.kubelets.entry(node.clone()).or_default();
        if finished.was_follow {
            self.following.remove(&key);
            kubelet.follows -= 1;
        } else {
            self.reads -= 1;
        }
        let Some(track) = self.tracks.get_mut(&key) else { return };
        let (mut delay, mut state) = (Duration::ZERO, None);
        match track.conclude(finished, self.api.now(), self.api.is_up()) {
            NextAction::Continue(after) => delay = after,
            NextAction::Gone(event) => {
                self.outlet
                    .send(Observation::Log(StreamRef { container: ContainerRef::clone(&key), instance }, event))
                    .await;
            }
            NextAction::Requeue => state = Some(LogState::Queued),
            NextAction::CannotFollow => kubelet.no_follows_until = Instant::now() + Duration::from_mins(5),
            NextAction::KubeletFailed(failure) if kubelet.failing.is_none() => {
                self.change_kubelet(&node, |kubelet| kubelet.fail(&failure)).await;
            }
            NextAction::KubeletFailed(_) => {}
            NextAction::Polled => (delay, state) = (self.poll_interval(&key), Some(LogState::Polled(self.api.now()))),
            NextAction::Unreadable { why, retry } => {
                (delay, state) = (retry, Some(LogState::Unread { place: format!("in {}", key.pod.namespace), why }));
            }
        }
        // A single pass reads each log once.
        let is_done = !self.options.follow && state.as_ref().is_some_and(|state| *state != LogState::Queued);
        if let Some(state) = state {
            self.report(&key, state).await;
        }
        if !is_done {
            self.schedule(&key, delay).await;
        }
    }

    /// However many favoured containers are polled, they leave half of the budget to the rest.
    fn poll_interval(&self, key: &Key) -> Duration {
        if self.focused.contains(&**key) {
            return FOCUSED_POLL_INTERVAL;
        }
        POLL_INTERVAL.max(Duration::from_millis(500) * u32::try_from(self.favoured.len()).unwrap_or(u32::MAX))
    }

    async fn report(&mut self, key: &Key, state: LogState) {
        let Some(track) = self.tracks.get_mut(key) else { return };
        track.is_reported = true;
        if state != LogState::Queued {
            self.unread.remove(key);
        }
        self.outlet.send(Observation::LogState(ContainerRef::clone(key), state)).await;
    }
}
