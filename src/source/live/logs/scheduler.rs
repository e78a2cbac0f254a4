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
    container::{self, Activity, NextAction, TrackedContainer},
    job::{self, JobResult},
    kubelet::{self, KubeletHealth, ProbeNeed},
    older,
    queue::{ContainerKey, Priority, ReadQueue},
    read_state::LogRun,
    reader::LogReader,
};
use crate::{
    model::{Container, ContainerRef, LogPlace, LogState, Name, ObjectRef, Observation, Older, Pod, StreamRef, Time},
    source::{
        Outlet,
        live::{
            client::{Api, Failure},
            options::Options,
        },
    },
};

/// How many requests that are not follows may run at one time.
const READ_LIMIT: usize = 48;
/// Open files left for watches, those reads, and everything else.
const SPARE_FILES: u64 = 200;
const POLL_INTERVAL: Duration = Duration::from_secs(10);
const FOCUSED_POLL_INTERVAL: Duration = Duration::from_secs(2);
/// A list of pods that has been silent for this long no longer holds back the logs of those that it has given.
const LIST_PATIENCE: Duration = Duration::from_secs(2);
const KUBELET_CHECK_INTERVAL: Duration = Duration::from_millis(500);

pub enum SchedulerEvent {
    /// The budget allows one request.
    Admitted,
    Timer,
    /// A follow has delivered its backlog.
    CaughtUp(ContainerKey),
    JobEnded(Box<JobResult>),
    Probed(Name, Result<(), Failure>),
}

enum ReadMode {
    Follow,
    Poll,
    /// A follow of lower priority is being ended to make room for it.
    FollowSoon,
}

#[derive(PartialEq, Eq)]
enum Scheduled {
    Queued,
    NotQueued,
}

pub struct Scheduler {
    api: Arc<Api>,
    outlet: Outlet,
    options: Options,
    began: Time,
    containers: BTreeMap<ContainerKey, TrackedContainer>,
    queue: ReadQueue,
    following: HashSet<ContainerKey>,
    reads: usize,
    /// Containers with a priority that are polled only because no follow was free.
    urgent_polls: HashSet<ContainerKey>,
    /// Those with something to read that have been neither read nor reported as unreadable yet.
    unread: HashSet<ContainerKey>,
    /// Until then, more pods are expected from a first list.
    listing_until: Option<Instant>,
    focused: HashSet<ContainerRef>,
    kubelets: HashMap<Name, KubeletHealth>,
    next_kubelet_check: Instant,
    /// At most one task, which waits in the budget's queue. The container is chosen only when it is admitted, so that
    /// the most urgent one at that time goes first.
    admission: JoinSet<()>,
    tasks: JoinSet<Option<SchedulerEvent>>,
    caught_up_sender: mpsc::UnboundedSender<ContainerKey>,
    caught_up: mpsc::UnboundedReceiver<ContainerKey>,
}

impl Scheduler {
    pub fn new(api: Arc<Api>, options: &Options, outlet: Outlet) -> Self {
        let mut options = options.clone();
        let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).saturating_sub(SPARE_FILES);
        options.limits.follows = options.limits.follows.min(usize::try_from(files).unwrap_or(usize::MAX));
        let (caught_up_sender, caught_up) = mpsc::unbounded_channel();
        Self {
            began: api.now(),
            api,
            outlet,
            options,
            containers: BTreeMap::new(),
            queue: ReadQueue::default(),
            following: HashSet::new(),
            reads: 0,
            urgent_polls: HashSet::new(),
            unread: HashSet::new(),
            listing_until: None,
            focused: HashSet::new(),
            kubelets: HashMap::new(),
            next_kubelet_check: Instant::now(),
            admission: JoinSet::new(),
            tasks: JoinSet::new(),
            caught_up_sender,
            caught_up,
        }
    }

    pub fn has_read_everything(&self) -> bool {
        self.unread.is_empty()
    }

    /// While pods are being listed, the budget is kept for their list and for the first failure of each workload.
    pub fn expect_more_pods(&mut self) {
        self.listing_until = Some(Instant::now() + LIST_PATIENCE);
    }

    pub fn expect_no_more_pods(&mut self) {
        self.listing_until = None;
    }

    fn most_urgent(&self) -> Option<(Priority, ContainerKey)> {
        if self.listing_until.is_some() { self.queue.first_certain() } else { self.queue.first_ready() }
    }

    /// Waits for something to [`handle`](Self::handle). Safe to cancel.
    pub async fn next(&mut self) -> SchedulerEvent {
        if self.admission.is_empty() && self.reads < READ_LIMIT && self.most_urgent().is_some() {
            let api = self.api.clone();
            self.admission.spawn(async move { api.admit().await });
        }
        let timer =
            self.queue.first_waiting().map_or(self.next_kubelet_check, |(due, _)| self.next_kubelet_check.min(due));
        tokio::select! {
            // A follow must be known to have caught up before it is known to have ended.
            biased;
            Some(key) = self.caught_up.recv() => SchedulerEvent::CaughtUp(key),
            Some(done) = self.tasks.join_next() => done.ok().flatten().unwrap_or(SchedulerEvent::Timer),
            Some(_) = self.admission.join_next() => SchedulerEvent::Admitted,
            () = sleep_until(timer) => SchedulerEvent::Timer,
        }
    }

    pub async fn handle(&mut self, event: SchedulerEvent) {
        match event {
            SchedulerEvent::Admitted => self.read_most_urgent().await,
            SchedulerEvent::Timer => self.handle_timer(),
            SchedulerEvent::CaughtUp(key) => self.report(&key, LogState::Followed).await,
            SchedulerEvent::JobEnded(result) => self.finish_job(*result).await,
            SchedulerEvent::Probed(node, Ok(())) => self.update_kubelet(&node, KubeletHealth::recover).await,
            SchedulerEvent::Probed(node, Err(failure)) => {
                self.update_kubelet(&node, |kubelet| kubelet.fail(&failure)).await;
            }
        }
    }

    pub async fn update(&mut self, pod: &Arc<Pod>) {
        for (index, container) in pod.containers.iter().enumerate() {
            if !self.options.containers.admits(&container.name) || pod.node.is_none() {
                continue;
            }
            let key = Arc::new(pod.container_ref(container));
            let tracked =
                self.containers.entry(key.clone()).or_insert_with(|| TrackedContainer::new(pod.clone(), index));
            let is_same = |old: &Container| (&old.state, &old.last) == (&container.state, &container.last);
            let is_new = Arc::ptr_eq(&tracked.pod, pod);
            let has_changed = is_new || !tracked.container().is_some_and(is_same);
            tracked.pod = pod.clone();
            match &tracked.activity {
                // The rest of a run that has ended gets a new request, since the follow may have moved on to the next.
                Activity::Reading { instance, .. }
                    if self.following.contains(&key) && !tracked.is_running(instance) =>
                {
                    tracked.interrupt();
                }
                Activity::Idle(_) if has_changed => {
                    tracked.failures = 0;
                    let is_reported = tracked.is_reported;
                    if self.schedule(&key, Duration::ZERO).await == Scheduled::Queued && !is_reported {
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
            self.containers.range(first..).map(|(key, _)| key.clone()).take_while(|key| key.pod == *pod).collect();
        for key in keys {
            self.queue.remove(&key);
            self.containers.remove(&key);
            self.unread.remove(&key);
            self.urgent_polls.remove(&key);
        }
    }

    pub async fn set_node_ready(&mut self, node: &Name, is_ready: bool) {
        self.update_kubelet(node, |kubelet| kubelet.is_ready = is_ready).await;
    }

    pub fn focus(&mut self, containers: Vec<ContainerRef>) {
        let before = std::mem::replace(&mut self.focused, containers.into_iter().collect());
        let changed: Vec<_> = self.focused.symmetric_difference(&before).cloned().map(Arc::new).collect();
        for key in changed {
            if self.containers.get(&key).is_some_and(|tracked| tracked.failures == 0) && self.queue.contains(&key) {
                self.queue.push_last(&key, self.priority(&key));
            }
        }
    }

    pub fn fetch_older(&mut self, wanted: Older) {
        let previous = self
            .containers
            .get(&wanted.stream.container)
            .and_then(|tracked| tracked.is_previous(&wanted.stream.instance));
        let api = self.api.clone();
        let outlet = self.outlet.clone();
        self.tasks.spawn(async move {
            older::send_page(&api, &outlet, wanted, previous).await;
            None
        });
    }

    fn next_run(&self, key: &ContainerKey) -> Option<LogRun> {
        self.containers.get(key)?.next_run(&self.options, self.began)
    }

    fn priority(&self, key: &ContainerKey) -> Priority {
        match self.containers.get(key) {
            _ if self.focused.contains(&**key) => Priority::Focused,
            Some(tracked) => tracked.priority(self.next_run(key).as_ref(), self.began, self.api.now()),
            None => Priority::Other,
        }
    }

    /// Queues it if it has something to read and its kubelet is up. Otherwise reports why not.
    async fn schedule(&mut self, key: &ContainerKey, delay: Duration) -> Scheduled {
        let Some(tracked) = self.containers.get(key) else { return Scheduled::NotQueued };
        let node = tracked.node();
        let has_ended = tracked.container().is_some_and(|container| container.terminations().next().is_some());
        let unreadable_reason = self.kubelets.get(&node).and_then(KubeletHealth::unreadable_reason).map(str::to_owned);
        match (self.next_run(key), unreadable_reason) {
            (Some(_), None) if delay.is_zero() => {
                self.unread.insert(key.clone());
                self.queue.push_unread(key, self.priority(key), tracked.pod.owner());
                return Scheduled::Queued;
            }
            (Some(_), None) => {
                self.queue.push_waiting(key, Instant::now() + delay);
                return Scheduled::Queued;
            }
            (Some(_), Some(why)) => {
                self.report(key, LogState::Unread { place: LogPlace::Node(node), reason: why.into() }).await;
            }
            (None, _) if has_ended => self.report(key, LogState::Complete).await,
            (None, _) => {
                self.unread.remove(key);
            }
        }
        self.queue.remove(key);
        Scheduled::NotQueued
    }

    fn handle_timer(&mut self) {
        let now = Instant::now();
        self.listing_until.take_if(|until| *until <= now);
        if self.unread.is_empty() && self.listing_until.is_none() {
            self.queue.reset_rounds();
        }
        while let Some((_, key)) = self.queue.first_waiting().filter(|(due, _)| *due <= now) {
            self.queue.push_last(&key, self.priority(&key));
        }
        if self.next_kubelet_check <= now {
            self.next_kubelet_check = now + KUBELET_CHECK_INTERVAL;
            if self.options.follow {
                self.probe_kubelets(now);
            }
        }
    }

    fn probe_kubelets(&mut self, now: Instant) {
        for (node, kubelet) in &mut self.kubelets {
            if kubelet.check(now) == ProbeNeed::NotNeeded {
                continue;
            }
            let runs_there = |tracked: &TrackedContainer| {
                tracked.pod.node.as_ref() == Some(node)
                    && tracked.container().and_then(Container::running_instance).is_some()
            };
            let sample = self.containers.iter().find(|(_, tracked)| runs_there(tracked)).map(|(key, _)| key.clone());
            let api = self.api.clone();
            let node = node.clone();
            self.tasks.spawn(async move {
                let outcome = if let Some(sample) = sample { kubelet::probe(&api, &sample).await } else { Ok(()) };
                Some(SchedulerEvent::Probed(node, outcome))
            });
        }
    }

    async fn update_kubelet(&mut self, node: &Name, change: impl FnOnce(&mut KubeletHealth)) {
        let kubelet = self.kubelets.entry(node.clone()).or_default();
        let was_blocked = kubelet.unreadable_reason().is_some();
        change(kubelet);
        if kubelet.unreadable_reason().is_some() == was_blocked {
            return;
        }
        // A container that is being read is scheduled again when its job ends, and the others are scheduled here.
        let mut idle = Vec::new();
        for (key, tracked) in self.containers.iter_mut().filter(|(_, tracked)| tracked.pod.node.as_ref() == Some(node))
        {
            if tracked.is_being_read() {
                tracked.interrupt();
            } else {
                idle.push(key.clone());
            }
        }
        for key in idle {
            if self.schedule(&key, Duration::ZERO).await == Scheduled::Queued {
                self.report(&key, LogState::Queued).await;
            }
        }
    }

    async fn read_most_urgent(&mut self) {
        let Some((priority, key)) = self.most_urgent() else { return };
        let Some((run, node)) = self.next_run(&key).zip(self.containers.get(&key).map(TrackedContainer::node)) else {
            self.schedule(&key, Duration::ZERO).await;
            return;
        };
        match self.choose_mode(&key, &run, &node, priority) {
            ReadMode::Follow => self.start_job(key, node, run, true),
            ReadMode::Poll => self.start_job(key, node, run, false),
            ReadMode::FollowSoon => self.queue.push_waiting(&key, Instant::now() + Duration::from_millis(20)),
        }
    }

    fn start_job(&mut self, key: ContainerKey, node: Name, run: LogRun, follow: bool) {
        self.queue.remove(&key);
        let Some(tracked) = self.containers.get_mut(&key) else { return };
        let (keep_alive, interrupted) = oneshot::channel();
        let reading = Activity::Reading { instance: run.instance.clone(), keep_alive: Some(keep_alive) };
        let Activity::Idle(read_state) = std::mem::replace(&mut tracked.activity, reading) else { return };

        let kubelet = self.kubelets.entry(node.clone()).or_default();
        if follow {
            kubelet.follows += 1;
            self.urgent_polls.remove(&key);
            self.following.insert(key.clone());
        } else {
            self.reads += 1;
        }
        let caught_up = self.caught_up_sender.clone();
        let caught_up_key = key.clone();
        let reader = LogReader {
            api: self.api.clone(),
            outlet: self.outlet.clone(),
            stream: StreamRef { container: ContainerRef::clone(&key), instance: run.instance.clone() },
            start: container::start_of(&run, &self.options, self.began),
            run,
            follow,
            has_sent_data: kubelet.has_sent_data.clone(),
            on_caught_up: Some(Box::new(move || {
                let _ = caught_up.send(caught_up_key);
            })),
        };
        self.tasks.spawn(async move {
            let result = job::read_log(key, node, reader, read_state, interrupted).await;
            Some(SchedulerEvent::JobEnded(Box::new(result)))
        });
    }

    fn choose_mode(&mut self, key: &ContainerKey, run: &LogRun, node: &Name, priority: Priority) -> ReadMode {
        let limits = self.options.limits;
        let kubelet = self.kubelets.entry(node.clone()).or_default();
        let node_is_full = kubelet.follows >= limits.follows_per_node;
        if !self.options.follow || run.end.is_some() || kubelet.no_follows_until > Instant::now() {
            return ReadMode::Poll;
        }
        if !node_is_full && self.following.len() < limits.follows {
            return ReadMode::Follow;
        }
        if priority == Priority::Other {
            self.urgent_polls.remove(key);
            return ReadMode::Poll;
        }
        let only_on = if node_is_full { Some(node) } else { None };
        if let Some((lowest, other)) = self.least_urgent_follow(only_on)
            && lowest > priority
            && let Some(tracked) = self.containers.get_mut(&other)
            && tracked.is_being_read()
        {
            tracked.interrupt();
            return ReadMode::FollowSoon;
        }
        self.urgent_polls.insert(key.clone());
        ReadMode::Poll
    }

    /// On this node, or on any.
    fn least_urgent_follow(&self, node: Option<&Name>) -> Option<(Priority, ContainerKey)> {
        let is_on_node = |key: &&ContainerKey| {
            node.is_none_or(|node| self.containers.get(*key).is_some_and(|tracked| tracked.node() == *node))
        };
        self.following.iter().filter(is_on_node).map(|key| (self.priority(key), key.clone())).max()
    }

    async fn finish_job(&mut self, result: JobResult) {
        let key = result.key.clone();
        let node = result.node.clone();
        let instance = result.run.instance.clone();
        let kubelet = self.kubelets.entry(node.clone()).or_default();
        if result.was_follow {
            self.following.remove(&key);
            kubelet.follows -= 1;
        } else {
            self.reads -= 1;
        }
        let Some(tracked) = self.containers.get_mut(&key) else { return };
        let mut delay = Duration::ZERO;
        let mut state = None;
        match tracked.finish_read(result, self.api.now(), self.api.is_up()) {
            NextAction::Continue(after) => delay = after,
            NextAction::Cut => {
                self.api.budget.allow_replacement();
                delay = container::WAIT_FOR_STATUS;
            }
            NextAction::Gone(event) => {
                self.outlet
                    .send(Observation::Log(StreamRef { container: ContainerRef::clone(&key), instance }, event))
                    .await;
            }
            NextAction::Requeue => state = Some(LogState::Queued),
            NextAction::CannotFollow => kubelet.no_follows_until = Instant::now() + Duration::from_mins(5),
            NextAction::KubeletFailed(failure) if kubelet.failing.is_none() => {
                self.update_kubelet(&node, |kubelet| kubelet.fail(&failure)).await;
            }
            NextAction::KubeletFailed(_) => {}
            NextAction::Polled => {
                delay = self.poll_interval(&key);
                state = Some(LogState::Polled(self.api.now()));
            }
            NextAction::Unreadable { reason, retry } => {
                delay = retry;
                state = Some(LogState::Unread { place: LogPlace::Namespace(key.pod.namespace.clone()), reason });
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

    /// It grows with the number of urgent polls, so that they use at most half of the budget.
    fn poll_interval(&self, key: &ContainerKey) -> Duration {
        if self.focused.contains(&**key) {
            return FOCUSED_POLL_INTERVAL;
        }
        POLL_INTERVAL.max(Duration::from_millis(500) * u32::try_from(self.urgent_polls.len()).unwrap_or(u32::MAX))
    }

    async fn report(&mut self, key: &ContainerKey, state: LogState) {
        let Some(tracked) = self.containers.get_mut(key) else { return };
        tracked.is_reported = true;
        if state != LogState::Queued {
            self.unread.remove(key);
        }
        self.outlet.send(Observation::LogState(ContainerRef::clone(key), state)).await;
    }
}
