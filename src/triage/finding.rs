//! A finding is one cause, with everything that it explains as its evidence.

use std::{fmt, sync::Arc};

use super::rollouts::ImageChange;
use crate::{
    analysis::{
        crash::Crash,
        signature::{Category, Hit},
    },
    model::{ContainerRef, Name, ObjectRef, Time},
    text,
};

const EVIDENCE_LIMIT: usize = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Severity {
    #[default]
    Info,
    Warning,
    Critical,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Critical => "critical",
        }
    }

    pub(super) fn warning_if(condition: bool) -> Self {
        if condition { Self::Warning } else { Self::Info }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Finding {
    /// The same in every run, whichever pod or cluster has the fault.
    pub id: String,
    /// Ids that it had, or would have had, before more was known.
    pub aliases: Vec<String>,
    pub severity: Severity,
    pub muted: bool,
    /// It is not new, so it sorts below what is.
    pub chronic: bool,
    /// The workloads or nodes, as people name them.
    pub places: Vec<String>,
    pub title: String,
    pub explanation: String,
    /// The most specific first.
    pub signatures: Vec<Name>,
    pub crash: Option<Arc<Crash>>,
    /// The process outlived the crash.
    pub recovered: bool,
    pub count: u64,
    pub first_seen: Option<Time>,
    pub last_seen: Option<Time>,
    /// The worst affected first.
    pub subjects: Vec<Subject>,
    pub evidence: Vec<Evidence>,
    /// Commands that only read.
    pub next: Vec<String>,
    pub remedy: Option<String>,
    pub fixed_in: Option<String>,
    pub link: Option<String>,
    /// The one that it began soon after.
    pub image_change: Option<ImageChange>,
    /// An estimate, for a loop that began before the exits that were seen.
    pub(super) looping_since: Option<Time>,
    /// The match that it rests on.
    pub(super) hit: Option<Hit>,
    /// Its cause with the workload left out, which is the same for all that fail in this way.
    pub(super) common_id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub object: ObjectRef,
    pub container: Option<Name>,
    /// The run whose log holds the evidence.
    pub instance: Option<Name>,
}

impl Subject {
    pub fn whole(object: ObjectRef) -> Self {
        Self { object, container: None, instance: None }
    }

    pub fn of(container: &ContainerRef) -> Self {
        Self { container: Some(container.name.clone()), ..Self::whole(container.pod.clone()) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    pub source: Source,
    pub time: Option<Time>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Log,
    PreviousLog,
    Status,
    Event,
}

impl Source {
    pub fn word(self) -> &'static str {
        match self {
            Self::Log => "log",
            Self::PreviousLog => "previous-log",
            Self::Status => "status",
            Self::Event => "event",
        }
    }
}

/// `crash-loop-1a2b3c4d`.
pub(super) fn make_id<'a>(label: &str, key: impl IntoIterator<Item = &'a str>) -> String {
    let hash = text::stable_hash(key);
    format!("{label}-{:08x}", (hash >> 32) ^ (hash & 0xffff_ffff))
}

impl Finding {
    pub fn answers_to(&self, id: &str) -> bool {
        self.id == id || self.aliases.iter().any(|alias| alias == id)
    }

    /// When it began, as far as can be told.
    pub fn onset(&self) -> Option<Time> {
        self.first_seen.into_iter().chain(self.looping_since).min()
    }

    /// `olm-operator`, or `olm-operator +3`.
    pub fn place(&self) -> String {
        match self.places.as_slice() {
            [] => String::new(),
            [only] => only.clone(),
            [first, others @ ..] => format!("{first} +{}", others.len()),
        }
    }

    pub(super) fn is_about(&self, object: &ObjectRef) -> bool {
        self.subjects.first().is_some_and(|subject| subject.object == *object)
    }

    /// The names of the clusters that have it, in order.
    pub fn clusters(&self) -> Vec<&Name> {
        let mut clusters: Vec<_> = self.subjects.iter().map(|subject| &subject.object.cluster).collect();
        clusters.dedup();
        clusters.sort_unstable();
        clusters.dedup();
        clusters
    }

    pub(super) fn is_noise(&self) -> bool {
        self.hit.as_ref().is_some_and(|hit| hit.primary().kind == Category::Noise)
    }

    pub(super) fn seen(&mut self, time: Option<Time>) {
        self.first_seen = self.first_seen.into_iter().chain(time).min();
        self.last_seen = self.last_seen.max(time);
    }

    pub(super) fn quote(&mut self, source: Source, time: Option<Time>, text: impl Into<String>) {
        let evidence = Evidence { source, time, text: text.into() };
        if self.evidence.len() < EVIDENCE_LIMIT && !self.evidence.contains(&evidence) {
            self.evidence.push(evidence);
        }
    }

    pub(super) fn explain(&mut self, sentence: &str) {
        if !self.explanation.is_empty() && !sentence.is_empty() {
            self.explanation.push(' ');
        }
        self.explanation.push_str(sentence);
    }

    /// Takes in a symptom of this cause, which then needs no row of its own.
    pub(super) fn absorb(&mut self, symptom: Self) {
        // However much evidence it has, a symptom leaves its first word.
        if symptom.id != self.id
            && self.evidence.len() == EVIDENCE_LIMIT
            && symptom.evidence.first().is_some_and(|first| first.source == Source::Status)
        {
            self.evidence.remove(EVIDENCE_LIMIT / 2);
        }
        for evidence in symptom.evidence {
            self.quote(evidence.source, evidence.time, evidence.text);
        }
        extend_unique(&mut self.signatures, symptom.signatures);
        let ids = symptom.aliases.into_iter().chain([symptom.id]).filter(|id| *id != self.id);
        extend_unique(&mut self.aliases, ids);
    }

    /// Takes in the same cause seen elsewhere. The worse, or else the later, sighting speaks for both.
    pub(super) fn merge(&mut self, mut other: Self) {
        let rank = |finding: &Self| (finding.severity, finding.crash.is_some() && !finding.recovered);
        if rank(&other) > rank(self) {
            std::mem::swap(self, &mut other);
        }
        self.count += other.count;
        self.looping_since = self.looping_since.into_iter().chain(other.looping_since).min();
        self.chronic &= other.chronic;
        self.recovered &= other.recovered;
        self.seen(other.first_seen);
        self.seen(other.last_seen);
        // Sightings arrive pod by pod, so a repeated subject is always a recent one.
        for subject in std::mem::take(&mut other.subjects) {
            let same = |known: &Subject| known.object == subject.object && known.container == subject.container;
            if !self.subjects.iter().rev().take(8).chain(self.subjects.first()).any(same) {
                self.subjects.push(subject);
            }
        }
        extend_unique(&mut self.places, std::mem::take(&mut other.places));
        self.absorb(other);
    }
}

pub(super) fn extend_unique<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.object)?;
        self.container.iter().try_for_each(|container| write!(formatter, ", container {container}"))
    }
}
