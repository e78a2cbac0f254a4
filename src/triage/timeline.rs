//! What was seen to change, which no Kubernetes event may tell of.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::{
    Finding, Severity, Subject,
    rollouts::{ImageChange, Rollout},
};
use crate::model::{Change, Name, Note, ObjectRef, PastEntry, Pod, Resource, Termination, Time, Topic};

const MOMENT_LIMIT: usize = 5000;
const TWINS_COMPARED: usize = 50;
/// Errors are counted in steps of this many seconds, for at most a day of such steps.
const ERROR_STEP: i64 = 10;
const ERROR_STEP_LIMIT: usize = 8640;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimelineEntry {
    pub time: Time,
    pub change: Change,
    pub severity: Severity,
    /// For a gap, only its cluster is set.
    pub subject: Subject,
    pub text: String,
    pub finding: Option<String>,
    pub note: Option<Arc<Note>>,
}

#[derive(Default)]
pub struct Timeline {
    /// By time, and then by arrival.
    moments: BTreeMap<(Time, u64), TimelineEntry>,
    pub revision: u64,
    errors: BTreeMap<i64, u32>,
    /// The findings above info. `None` until the first pass is over.
    open: Option<HashMap<String, TimelineEntry>>,
    /// Those that were open when the scope was switched. Nobody knows whether they have resolved.
    out_of_sight: HashMap<String, TimelineEntry>,
    /// How often a finding has turned critical since then.
    pub alarms: u64,
    /// How many findings have opened or got worse, and how many have resolved.
    pub turns: (u64, u64),
}

impl TimelineEntry {
    fn new(time: Time, change: Change, severity: Severity, object: &ObjectRef, text: String) -> Self {
        Self { time, change, severity, subject: Subject::whole(object.clone()), text, finding: None, note: None }
    }

    pub(super) fn of_note(note: &Arc<Note>) -> Self {
        let text = format!("{}: {}", note.author, note.text.lines().collect::<Vec<_>>().join(" "));
        let subject = Subject { container: note.about.container.clone(), ..Subject::whole(note.about.object.clone()) };
        Self {
            subject,
            finding: note.about.finding.clone(),
            note: Some(note.clone()),
            ..Self::new(note.time, Change::Note, Severity::Info, &note.about.object, text)
        }
    }

    pub(super) fn of_rollout(rollout: &Rollout<'_>) -> Vec<Self> {
        let new = |change, text| Self::new(rollout.time, change, Severity::Info, rollout.workload, text);
        if rollout.changes.is_empty() {
            return vec![new(Change::Rollout, format!("revision {}, with the same images", rollout.hash))];
        }
        rollout.changes.iter().map(|change| new(Change::Image, change.to_string())).collect()
    }
}

impl Timeline {
    pub fn moments(&self) -> impl Iterator<Item = &TimelineEntry> {
        self.moments.values()
    }

    pub fn errors(&self) -> impl Iterator<Item = (Time, u32)> {
        self.errors.iter().filter_map(|(step, count)| Some((Time::from_timestamp(step * ERROR_STEP, 0)?, *count)))
    }

    pub fn count_error(&mut self, time: Time) {
        let count = self.errors.entry(time.timestamp().div_euclid(ERROR_STEP)).or_default();
        *count = count.saturating_add(1);
        if self.errors.len() > ERROR_STEP_LIMIT {
            self.errors.pop_first();
        }
    }

    pub fn pod_changed(&mut self, old: Option<&Pod>, pod: &Pod, now: Time) {
        if let Some(old) = old.filter(|old| old.phase != pod.phase) {
            self.add(TimelineEntry::new(
                now,
                Change::Phase,
                Severity::warning_if(pod.has_failed()),
                &pod.id,
                format!("{} → {}", old.phase, pod.phase),
            ));
        }
        for container in &pod.containers {
            let before = old.and_then(|old| old.container(&container.name));
            if let Some(before) = before.filter(|before| before.image != container.image) {
                let change = ImageChange {
                    time: now,
                    container: container.name.clone(),
                    from: before.image.clone(),
                    to: container.image.clone(),
                };
                self.add(TimelineEntry::new(now, Change::Image, Severity::Info, &pod.id, change.to_string()));
            }
            let is_news = |end: &&Termination| {
                let is_known =
                    before.is_some_and(|before| before.terminations().any(|known| known.finished == end.finished));
                !is_known && pod.deletion.is_none() && (end.is_failure() || container.last.as_deref() == Some(end))
            };
            for end in container.terminations().filter(is_news) {
                let text = format!("{}: {}, {}", container.name, end.summary(), end.meaning());
                let moment = TimelineEntry::new(
                    end.finished.unwrap_or(now),
                    Change::Restart,
                    Severity::warning_if(end.is_failure()),
                    &pod.id,
                    text,
                );
                self.add(TimelineEntry {
                    subject: Subject {
                        instance: Some(end.instance.clone()),
                        ..Subject::of(&pod.container_ref(container))
                    },
                    ..moment
                });
            }
        }
    }

    pub fn resource_changed(&mut self, old: &Resource, new: &Resource, now: Time) {
        // A fleet changes by the thousand, which its findings sum up.
        if matches!(new.kind.topic(), Topic::Fleet | Topic::Background) {
            return;
        }
        for condition in &new.conditions {
            let before = old.condition(&condition.kind).map(|before| &before.status);
            let is_trouble = new.weigh(condition).is_some();
            if before.map_or(is_trouble || condition.kind == Resource::PHASE, |before| *before != condition.status) {
                let text =
                    format!("{condition}{}", before.map(|before| format!(" (was {before})")).unwrap_or_default());
                self.add(TimelineEntry::new(
                    now,
                    Change::Phase,
                    Severity::warning_if(is_trouble),
                    &new.id,
                    text.trim_start_matches("phase=").to_owned(),
                ));
            }
        }
        for (label, before, after) in [("runs", &old.current, &new.current), ("wants", &old.desired, &new.desired)] {
            if let Some((before, after)) = before.as_ref().zip(after.as_ref()).filter(|(before, after)| before != after)
            {
                self.add(TimelineEntry::new(
                    now,
                    Change::Phase,
                    Severity::Info,
                    &new.id,
                    format!("{label} {after} (was {before})"),
                ));
            }
        }
    }

    pub fn coverage_changed(&mut self, cluster: &Name, time: Time, severity: Severity, text: String) {
        self.add(TimelineEntry::new(
            time,
            Change::Gap,
            severity,
            &ObjectRef { cluster: cluster.clone(), ..ObjectRef::default() },
            text,
        ));
    }

    /// The history stays. Errors are counted again as the logs are read again.
    pub fn start_over(&mut self) {
        self.out_of_sight.extend(self.open.take().unwrap_or_default());
        self.errors.clear();
    }

    pub fn findings_changed(&mut self, findings: &[Finding], now: Time) {
        let is_first_pass = self.open.is_none();
        let mut before = self.open.take().unwrap_or_default();
        let mut open = HashMap::new();
        for finding in findings.iter().filter(|finding| finding.severity > Severity::Info || finding.muted) {
            let known: Vec<_> = std::iter::once(&finding.id)
                .chain(&finding.aliases)
                .filter_map(|id| before.remove(id).or_else(|| self.out_of_sight.remove(id)))
                .collect();
            let was = known.iter().map(|moment| moment.severity).max();
            let Some(subject) = finding.subjects.first().cloned() else { continue };
            let moment = TimelineEntry {
                time: finding.onset().filter(|_| is_first_pass).unwrap_or(now),
                change: Change::Opened,
                severity: finding.severity.max(was.unwrap_or_default()),
                subject,
                text: finding.title.clone(),
                finding: Some(finding.id.clone()),
                note: None,
            };
            if !finding.muted && Some(finding.severity) > was {
                self.alarms += u64::from(finding.severity == Severity::Critical && !is_first_pass);
                self.add(moment.clone());
            }
            open.insert(finding.id.clone(), moment);
        }
        let mut resolved: Vec<_> = before.into_iter().collect();
        resolved.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (_, moment) in resolved {
            self.add(TimelineEntry { time: now, change: Change::Resolved, severity: Severity::Info, ..moment });
        }
        self.open = Some(open);
    }

    /// Those that a replay of the present state would not show again.
    pub fn recall(&self) -> impl Iterator<Item = PastEntry> {
        let lost = self.moments().filter(|moment| moment.change != Change::Restart);
        lost.map(|TimelineEntry { time, change, severity, subject, text, .. }| PastEntry {
            time: *time,
            change: *change,
            is_trouble: *severity > Severity::Info,
            object: subject.object.clone(),
            text: text.clone(),
        })
    }

    pub fn remember(&mut self, PastEntry { time, change, is_trouble, object, text }: PastEntry) {
        self.add(TimelineEntry::new(time, change, Severity::warning_if(is_trouble), &object, text));
    }

    fn add(&mut self, moment: TimelineEntry) {
        self.turns.0 += u64::from(moment.change == Change::Opened);
        self.turns.1 += u64::from(moment.change == Change::Resolved);
        let is_repeat = |known: &TimelineEntry| {
            (known.change, &known.subject.object, &known.text) == (moment.change, &moment.subject.object, &moment.text)
        };
        // A replay works some out again that it was also told.
        let mut twins = self.moments.range((moment.time, 0)..=(moment.time, u64::MAX)).take(TWINS_COMPARED);
        if let Some((twin, _)) = twins.find(|(_, known)| is_repeat(known)) {
            self.moments.remove(&twin.clone());
        }
        self.revision += 1;
        self.moments.insert((moment.time, self.revision), moment);
        if self.moments.len() > MOMENT_LIMIT {
            self.moments.pop_first();
        }
    }
}
