//! Decides which container's log is read next, and whether it is followed or polled.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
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
    nodes::{self, Kubelet},
    older,
    progress::{Interest, Progress, Step},
    reader::{Outcome, Reader, Start},
};
use crate::{
    model::{
        Container, ContainerRef, LogEvent, LogState, Name, ObjectRef, Observation, Older, Pod, State, StreamRef, Time,
    },
    source::{
        Outlet,
        live::{
            Options,
            api::{Api, Failure},
            budget::back_off,
            discovery,
        },
    },
};

/// Requests that are not follows, at one time.
const READ_LIMIT: usize = 48;
/// Open files left for watches, those reads, and everything else.
const SPARE_FILES: u64 = 200;
const POLL_INTERVAL: Duration = Duration::from_secs(10);
const FOCUSED_POLL_INTERVAL: Duration = Duration::from_secs(2);
/// How long a container counts as newly changed.
const FRESH: chrono::TimeDelta = chrono::TimeDelta::minutes(5);
/// The status may be a moment behind the kubelet, so a missing log is asked for this often.
const TRIES_FOR_DEAD_INSTANCE: u32 = 3;

type Key = Arc<ContainerRef>;

/// Who goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Focused,
    Sick,
    Changed,
    Operator,
    Other,
}

struct Track {
    pod: Arc<Pod>,
    /// `None` while a reader has it.
    progress: Option<Box<Progress>>,
    slot: Slot,
    failures: u32,
}

enum Slot {
    /// Nothing to read, or its node is down.
    Idle,
    Waiting(Instant),
    Ready(Rank, Instant),
    Reading {
        instance: Name,
        /// Dropping it interrupts the reader.
        hold: Option<oneshot::Sender<()>>,
    },
}

pub enum Due {
    /// The budget allows one request.
    Turn,
    Timer,
    Opened(Key),
    Finished(Box<Finished>),
    Probed(Name, Result<(), Failure>),
}

pub struct Finished {
    key: Key,
    node: Name,
    step: Step,
    progress: Box<Progress>,
    outcome: Outcome,
}

pub struct Scheduler {
    api: Arc<Api>,
    outlet: Outlet,
    options: Options,
    began: Time,
    tracks: BTreeMap<Key, Track>,
    waiting: BTreeSet<(Instant, Key)>,
    ready: BTreeSet<(Rank, Instant, Key)>,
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
    tasks: JoinSet<()>,
    reports: (mpsc::UnboundedSender<Due>, mpsc::UnboundedReceiver<Due>),
}

impl Scheduler {
    pub fn new(api: Arc<Api>, options: &Options, outlet: Outlet) -> Self {
        let mut options = options.clone();
        let files = getrlimit(Resource::Nofile)
            .current
            .map_or(usize::MAX, |limit| usize::try_from(limit.saturating_sub(SPARE_FILES)).unwrap_or(usize::MAX));
        options.limits.follows = options.limits.follows.min(files);
        Self {
            began: api.now(),
            api,
            outlet,
            options,
            tracks: BTreeMap::new(),
            waiting: BTreeSet::new(),
            ready: BTreeSet::new(),
            following: HashSet::new(),
            reads: 0,
            favoured: HashSet::new(),
            unread: HashSet::new(),
            focused: HashSet::new(),
            kubelets: HashMap::new(),
            next_inspection: Instant::now(),
            turn: JoinSet::new(),
            tasks: JoinSet::new(),
            reports: mpsc::unbounded_channel(),
        }
    }

    pub fn has_read_everything(&self) -> bool {
        self.unread.is_empty()
    }

    /// Waits for something to [`attend`](Self::attend) to. Safe to cancel.
    pub async fn next(&mut self) -> Due {
        while self.tasks.try_join_next().is_some() {}
        let wants_turn = !self.ready.is_empty() && self.reads < READ_LIMIT;
        let api = self.api.clone();
        if wants_turn && self.turn.is_empty() {
            self.turn.spawn(async move { api.admit().await });
        }
        let timer = self.waiting.first().map_or(self.next_inspection, |(due, _)| self.next_inspection.min(*due));
        tokio::select! {
            Some(report) = self.reports.1.recv() => report,
            () = sleep_until(timer) => Due::Timer,
            Some(_) = self.turn.join_next() => Due::Turn,
        }
    }

    pub async fn attend(&mut self, due: Due) {
        match due {
            Due::Turn => self.dispatch().await,
            Due::Timer => self.wake(),
            Due::Opened(key) => {
                self.unread.remove(&key);
                self.report(&key, LogState::Followed).await;
            }
            Due::Finished(finished) => self.finished(*finished).await,
            Due::Probed(node, Ok(())) => self.change_kubelet(&node, Kubelet::recover).await,
            Due::Probed(node, Err(failure)) => self.change_kubelet(&node, |kubelet| kubelet.fail(&failure)).await,
        }
    }

    pub async fn update(&mut self, pod: &Arc<Pod>) {
        for container in &pod.containers {
            if !self.options.containers.admits(&container.name) || pod.node.is_none() {
                continue;
            }
            let key = Arc::new(pod.container_ref(container));
            let key = self.tracks.get_key_value(&key).map_or(key.clone(), |(known, _)| known.clone());
            let track = self.tracks.entry(key.clone()).or_insert_with(|| Track {
                pod: pod.clone(),
                progress: Some(Box::default()),
                slot: Slot::Idle,
                failures: 0,
            });
            let is_new = Arc::ptr_eq(&track.pod, pod);
            let has_changed = track
                .pod
                .container(&container.name)
                .is_none_or(|old| (&old.state, &old.last) != (&container.state, &container.last));
            track.pod = pod.clone();
            match &mut track.slot {
                // If its instance has ended, what is left of it is read by name and not by luck.
                Slot::Reading { instance, hold }
                    if self.following.contains(&key) && container.running_instance() != Some(instance) =>
                {
                    *hold = None;
                }
                Slot::Reading { .. } => {}
                _ if is_new || has_changed => {
                    track.failures = 0;
                    if self.schedule(&key, Duration::ZERO).await {
                        self.unread.insert(key.clone());
                        if is_new {
                            self.report(&key, LogState::Queued).await;
                        }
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
            self.place(&key, Slot::Idle);
            self.tracks.remove(&key);
            self.unread.remove(&key);
            self.favoured.remove(&key);
        }
    }

    pub async fn set_node_ready(&mut self, node: &Name, is_ready: bool) {
        self.change_kubelet(node, |kubelet| kubelet.is_ready = is_ready).await;
    }

    pub fn focus(&mut self, containers: Vec<ContainerRef>) {
        let unfocused = std::mem::replace(&mut self.focused, containers.into_iter().collect());
        let changed: Vec<_> = self
            .focused
            .symmetric_difference(&unfocused)
            .filter_map(|container| self.tracks.get_key_value(container))
            .collect();
        let queued = changed
            .into_iter()
            .filter(|(_, track)| matches!(track.slot, Slot::Waiting(_) | Slot::Ready(..)) && track.failures == 0);
        for key in queued.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.place(&key, Slot::Ready(self.rank(&key), Instant::now()));
        }
    }

    pub fn fetch_older(&mut self, wanted: Older) {
        let container = self
            .tracks
            .get(&wanted.stream.container)
            .and_then(|track| track.pod.container(&wanted.stream.container.name));
        let is = |instance: &Name| *instance == wanted.stream.instance;
        let previous = container.and_then(|container| match &container.state {
            State::Running { instance, .. } if is(instance) => Some(false),
            State::Terminated(end) if is(&end.instance) => Some(false),
            _ => container.last.as_ref().is_some_and(|last| is(&last.instance)).then_some(true),
        });
        let (api, outlet) = (self.api.clone(), self.outlet.clone());
        self.tasks.spawn(async move {
            let lines = match previous {
                Some(previous) => older::fetch(&api, &wanted, previous).await,
                None => Ok(crate::model::Lines::default()),
            };
            // After a failure the user can simply scroll there again.
            if let Ok(lines) = lines {
                outlet.send(Observation::Log(wanted.stream, LogEvent::Older(lines))).await;
            }
        });
    }

    fn container(&self, key: &Key) -> Option<(&Track, &Container)> {
        let track = self.tracks.get(key)?;
        Some((track, track.pod.container(&key.name)?))
    }

    fn node(&self, key: &Key) -> Name {
        self.tracks.get(key).and_then(|track| track.pod.node.clone()).unwrap_or_default()
    }

    fn next_step(&self, key: &Key) -> Option<Step> {
        let (track, container) = self.container(key)?;
        let window = if self.options.window.tail == Some(0) { Duration::ZERO } else { self.options.window.since };
        // With no use for evidence, a run that has been followed by another is old news unless we saw it.
        let since = if self.options.evidence || container.running_instance().is_none() {
            self.began - window
        } else {
            self.began
        };
        track
            .progress
            .as_ref()?
            .next_step(container, Interest { since, evidence_at: self.options.evidence.then(|| self.api.now()) })
    }

    fn rank(&self, key: &Key) -> Rank {
        let Some((track, container)) = self.container(key) else { return Rank::Other };
        let is_fresh = |time: Option<Time>| time.is_some_and(|time| time > self.began && self.api.now() - time < FRESH);
        let has_unread_death = self.next_step(key).is_some_and(|step| step.end.is_some_and(|end| end.is_failure()));
        match container.state {
            _ if self.focused.contains(&**key) => Rank::Focused,
            _ if has_unread_death || !track.pod.is_well() => Rank::Sick,
            State::Running { started, .. } if is_fresh(started) => Rank::Changed,
            State::Running { .. } if discovery::is_well_known(&key.pod.namespace) => Rank::Operator,
            _ => Rank::Other,
        }
    }

    /// Moves a track to a slot, keeping the queues in step.
    fn place(&mut self, key: &Key, slot: Slot) {
        let Some(track) = self.tracks.get_mut(key) else { return };
        match std::mem::replace(&mut track.slot, slot) {
            Slot::Waiting(due) => drop(self.waiting.remove(&(due, key.clone()))),
            Slot::Ready(rank, since) => drop(self.ready.remove(&(rank, since, key.clone()))),
            Slot::Idle | Slot::Reading { .. } => {}
        }
        match track.slot {
            Slot::Waiting(due) => drop(self.waiting.insert((due, key.clone()))),
            Slot::Ready(rank, since) => drop(self.ready.insert((rank, since, key.clone()))),
            Slot::Idle | Slot::Reading { .. } => {}
        }
    }

    /// Queues it, and says so, if it has something to read that can be read.
    async fn schedule(&mut self, key: &Key, delay: Duration) -> bool {
        let node = self.node(key);
        let obstacle = self.kubelets.get(&node).and_then(Kubelet::obstacle).map(str::to_owned);
        let has_work = self.next_step(key).is_some();
        if has_work && obstacle.is_none() {
            self.place(
                key,
                if delay.is_zero() {
                    Slot::Ready(self.rank(key), Instant::now())
                } else {
                    Slot::Waiting(Instant::now() + delay)
                },
            );
            return true;
        }
        self.place(key, Slot::Idle);
        self.unread.remove(key);
        match obstacle.filter(|_| has_work) {
            Some(why) => self.report(key, LogState::Unread { place: format!("on node {node}"), why }).await,
            None if self.container(key).is_some_and(|(_, container)| container.terminations().next().is_some()) => {
                self.report(key, LogState::Complete).await;
            }
            None => {}
        }
        false
    }

    fn wake(&mut self) {
        let now = Instant::now();
        while let Some((due, key)) = self.waiting.first().filter(|(due, _)| *due <= now).cloned() {
            self.place(&key, Slot::Ready(self.rank(&key), due));
        }
        if self.next_inspection > now {
            return;
        }
        self.next_inspection = now + Duration::from_millis(500);
        for (node, kubelet) in &mut self.kubelets {
            if !self.options.follow || !kubelet.take_probe(now) {
                continue;
            }
            let is_witness = |(key, track): &(&Key, &Track)| {
                track.pod.node.as_ref() == Some(node)
                    && track.pod.container(&key.name).and_then(Container::running_instance).is_some()
            };
            let witness = self.tracks.iter().find(is_witness).map(|(key, _)| key.clone());
            let (api, node, reports) = (self.api.clone(), node.clone(), self.reports.0.clone());
            self.tasks.spawn(async move {
                let outcome = if let Some(witness) = witness { nodes::probe(&api, &witness).await } else { Ok(()) };
                let _ = reports.send(Due::Probed(node, outcome));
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
        let keys: Vec<_> = self
            .tracks
            .iter()
            .filter(|(_, track)| track.pod.node.as_ref() == Some(node))
            .map(|(key, _)| key.clone())
            .collect();
        for key in keys {
            if let Some(Track { slot: Slot::Reading { hold, .. }, .. }) = self.tracks.get_mut(&key) {
                *hold = None;
            } else if self.schedule(&key, Duration::ZERO).await {
                self.report(&key, LogState::Queued).await;
            }
        }
    }

    async fn dispatch(&mut self) {
        let Some((rank, _, key)) = self.ready.first().cloned() else { return };
        let Some(step) = self.next_step(&key) else {
            self.schedule(&key, Duration::ZERO).await;
            return;
        };
        let node = self.node(&key);
        let follow = self.options.follow && step.end.is_none() && self.claim_follow(&key, &node, rank);
        let Some(mut progress) = self.tracks.get_mut(&key).and_then(|track| track.progress.take()) else { return };
        let stream = |instance: Name| StreamRef { container: ContainerRef::clone(&key), instance };
        let abandoned = progress.begin(&step).map(|(instance, time)| (stream(instance), time));
        let (hold, interrupted) = oneshot::channel::<()>();
        self.place(&key, Slot::Reading { instance: step.instance.clone(), hold: Some(hold) });
        self.reads += usize::from(!follow);

        let (reports, opened) = (self.reports.0.clone(), (self.reports.0.clone(), key.clone()));
        let mut reader = Reader {
            api: self.api.clone(),
            outlet: self.outlet.clone(),
            stream: stream(step.instance.clone()),
            start: self.start_of(&step),
            step,
            follow,
            heard: self.kubelets.entry(node.clone()).or_default().heard.clone(),
            on_open: Some(Box::new(move || drop(opened.0.send(Due::Opened(opened.1))))),
        };
        self.tasks.spawn(async move {
            let (api, outlet) = (reader.api.clone(), reader.outlet.clone());
            if let Some((stream, time)) = abandoned {
                outlet
                    .send(Observation::Log(
                        stream,
                        LogEvent::Break(time, "it restarted more than once while it could not be read".to_owned()),
                    ))
                    .await;
            }
            let outcome = tokio::select! {
                outcome = api.unless_down(reader.run(&mut progress.cursor)) => outcome.unwrap_or(Outcome::Interrupted),
                _ = interrupted => Outcome::Interrupted,
            };
            if matches!(outcome, Outcome::Complete) {
                outlet.send(Observation::Log(reader.stream, LogEvent::End)).await;
            }
            let _ = reports.send(Due::Finished(Box::new(Finished { key, node, step: reader.step, progress, outcome })));
        });
    }

    fn start_of(&self, step: &Step) -> Start {
        match &step.end {
            _ if self.options.follow && step.started > Some(self.began - chrono::TimeDelta::seconds(1)) => {
                Start::Beginning
            }
            Some(end) if self.options.evidence && (end.is_failure() || step.previous) => {
                Start::Evidence { at_least: self.options.window.tail }
            }
            _ => Start::Window(self.options.window),
        }
    }

    /// If there is no room, a follow of lower rank is ended, so that there is room at the next poll.
    fn claim_follow(&mut self, key: &Key, node: &Name, rank: Rank) -> bool {
        let (kubelet, limits) = (self.kubelets.entry(node.clone()).or_default(), self.options.limits);
        let node_is_full = kubelet.follows >= limits.follows_per_node;
        if kubelet.no_follows_until > Instant::now() {
            return false;
        }
        if !node_is_full && self.following.len() < limits.follows {
            kubelet.follows += 1;
            self.favoured.remove(key);
            return self.following.insert(key.clone());
        }
        if rank < Rank::Other {
            self.favoured.insert(key.clone());
            let rivals = self.following.iter().filter(|rival| !node_is_full || self.node(rival) == *node);
            let lowest =
                rivals.map(|rival| (self.rank(rival), rival.clone())).max().filter(|(lowest, _)| *lowest > rank);
            if let Some(Track { slot: Slot::Reading { hold, .. }, .. }) =
                lowest.and_then(|(_, rival)| self.tracks.get_mut(&rival))
            {
                *hold = None;
            }
        }
        false
    }

    async fn finished(&mut self, Finished { key, node, step, mut progress, outcome }: Finished) {
        let was_following = self.following.remove(&key);
        let kubelet = self.kubelets.entry(node.clone()).or_default();
        kubelet.follows -= usize::from(was_following);
        self.reads -= usize::from(!was_following);
        let Some(track) = self.tracks.get_mut(&key) else { return };
        let status_is_same = track
            .pod
            .container(&key.name)
            .is_some_and(|container| container.running_instance() == Some(&step.instance));
        let is_trouble = matches!(outcome, Outcome::Failed(_) | Outcome::Unavailable(_))
            || was_following && matches!(outcome, Outcome::CaughtUp) && progress.seemed_to_end;
        track.failures = if is_trouble { track.failures + 1 } else { 0 };
        let failures = track.failures;
        let retry = back_off(Duration::from_millis(500), Duration::from_secs(8), failures);
        progress.seemed_to_end |= was_following && matches!(outcome, Outcome::CaughtUp);
        let may_have_lost_lines = !progress.seemed_to_end;
        let is_gone = step.end.is_some()
            && matches!(outcome, Outcome::Unavailable(_) | Outcome::Failed(Failure::Status(400 | 404, _)))
            && (failures >= TRIES_FOR_DEAD_INSTANCE || !may_have_lost_lines);
        if is_gone || matches!(outcome, Outcome::Complete) {
            progress.finish();
        }
        (track.progress, track.slot) = (Some(progress), Slot::Idle);

        let unread = |why: String| Some(LogState::Unread { place: format!("in {}", key.pod.namespace), why });
        let (delay, state) = match outcome {
            _ if is_gone => {
                let time = step.end.and_then(|end| end.finished).unwrap_or_else(|| self.api.now());
                let event = if may_have_lost_lines {
                    LogEvent::Break(time, "the kubelet no longer has the log of a run that ended".to_owned())
                } else {
                    LogEvent::End
                };
                self.outlet
                    .send(Observation::Log(
                        StreamRef { container: ContainerRef::clone(&key), instance: step.instance },
                        event,
                    ))
                    .await;
                (Duration::ZERO, None)
            }
            Outcome::Complete => (Duration::ZERO, None),
            Outcome::CaughtUp | Outcome::Interrupted if !status_is_same => (Duration::ZERO, None),
            Outcome::CaughtUp if was_following => (retry.max(Duration::from_secs(1)), None),
            Outcome::CaughtUp => (self.poll_interval(&key), Some(LogState::Polled(self.api.now()))),
            // In an outage it is queued at once, and waits there for the server.
            Outcome::Interrupted if self.api.is_up() => (POLL_INTERVAL, Some(LogState::Polled(self.api.now()))),
            Outcome::Interrupted => (Duration::ZERO, Some(LogState::Queued)),
            Outcome::Unavailable(why) if why.contains("fsnotify") || why.contains("too many open files") => {
                kubelet.no_follows_until = Instant::now() + Duration::from_mins(5);
                (retry, None)
            }
            Outcome::Failed(failure)
                if nodes::blames_kubelet(&failure)
                    && self.api.is_up()
                    && (failures > 1 || failure == Failure::TimedOut) =>
            {
                self.change_kubelet(&node, |kubelet| {
                    if kubelet.failing.is_none() {
                        kubelet.fail(&failure);
                    }
                })
                .await;
                (retry, None)
            }
            Outcome::Failed(failure) if failure.code() == Some(403) => {
                (back_off(Duration::from_secs(2), Duration::from_mins(5), failures), unread(failure.to_string()))
            }
            _ if failures < TRIES_FOR_DEAD_INSTANCE => (retry, None),
            Outcome::Failed(failure) => (retry * 4, unread(failure.to_string())),
            Outcome::Unavailable(why) => (retry * 4, unread(why)),
        };
        if let Some(state) = state {
            let is_answer = state != LogState::Queued;
            self.report(&key, state).await;
            if is_answer {
                self.unread.remove(&key);
                if !self.options.follow {
                    return;
                }
            }
        }
        self.schedule(&key, delay).await;
    }

    /// However many favoured containers are polled, they leave half of the budget to the rest.
    fn poll_interval(&self, key: &Key) -> Duration {
        if self.focused.contains(&**key) {
            return FOCUSED_POLL_INTERVAL;
        }
        POLL_INTERVAL.max(Duration::from_millis(500) * u32::try_from(self.favoured.len()).unwrap_or(u32::MAX))
    }

    async fn report(&mut self, key: &Key, state: LogState) {
        self.outlet.send(Observation::LogState(ContainerRef::clone(key), state)).await;
    }
}
