//! The finding itself.

use std::{collections::HashSet, sync::Arc};

use chrono::TimeDelta;

use super::{
    dependency::{Certainty, Dependency, Standing},
    evidence::{Evidence, ObjectChange, Source, Subject},
    facts::{ExitFacts, Facts},
    id::RuleId,
    severity::{FaultState, Severity, Trend},
    shared_cause::SharedCause,
};
use crate::{
    analysis::{
        call,
        crash::Crash,
        signature::{Category, Hit},
    },
    diagnosis::title,
    kinds::ConditionSeverity,
    model::{Name, ObjectRef, Time},
    store::ImageChange,
    text, time,
};

const EVIDENCE_LIMIT: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Finding {
    /// The same in every run, whichever pod or cluster has the fault. Of different faults that come to one id, only
    /// one row keeps it.
    pub id: String,
    /// The same fault under other ids, such as the one that it had before its cause was known. Mutes follow these.
    pub former_ids: Vec<String>,
    /// Tells it from a different fault that has the same id.
    pub variant_id: Option<String>,
    /// Its id with the workload left out, which is the same for all that fail in this way.
    pub common_id: Option<String>,
    pub shared_cause: Option<Box<SharedCause>>,
    pub rule: RuleId,

    pub severity: Severity,
    pub standing: Standing,
    pub muted: bool,
    pub state: FaultState,
    /// Set for a while on a row that was seen to be loud, and then to recover.
    pub recovered_at: Option<Time>,
    pub blocks_upgrade: bool,
    /// Set on a row where there is a baseline.
    pub trend: Option<Trend>,

    /// The object to fix. For a pod's fault, that is the workload that owns the pod.
    pub root: ObjectRef,
    /// Where it was seen, the worst affected first.
    pub subjects: Vec<Subject>,
    /// The workloads or nodes, as people name them.
    pub places: Vec<String>,

    pub count: u64,
    /// Within what was read.
    pub first_seen: Option<Time>,
    pub last_seen: Option<Time>,
    /// Set only where the fault is known not to be older than this.
    pub began: Option<Time>,

    pub facts: Facts,
    pub exit: Option<ExitFacts>,
    /// What its rule knows it to depend on. More is found from its messages.
    pub needs: Vec<Dependency>,
    /// An object that it needs, and that does not exist.
    pub lacks: Option<ObjectRef>,
    /// The signature match that it rests on.
    pub hit: Option<Hit>,
    /// The most specific first.
    pub signatures: Vec<Name>,
    /// The one that it began soon after.
    pub image_change: Option<ImageChange>,
    /// Set on a root, the latest first.
    pub changes: Vec<ObjectChange>,

    pub title: String,
    pub explanation: String,
    pub evidence: Vec<Evidence>,
    /// Commands that only read.
    pub next: Vec<String>,
    pub remedy: Option<String>,
    pub fixed_in: Option<String>,
    pub link: Option<String>,

    /// Set on a symptom.
    pub caused_by: Option<CausedBy>,
    /// The findings that it caused directly.
    pub symptoms: Vec<Self>,
}

#[derive(Clone, Debug)]
pub struct CausedBy {
    /// Why the two are linked.
    pub via: String,
    pub certainty: Certainty,
}

/// A finding's place in the tree under a root.
#[derive(Clone, Copy)]
pub struct Symptom<'a> {
    pub finding: &'a Finding,
    pub cause: &'a Finding,
    pub link: &'a CausedBy,
    /// Zero directly under the root.
    pub depth: usize,
    /// No more symptoms of the same cause follow.
    pub is_last: bool,
}

impl Finding {
    pub fn share_cause(&mut self, cause: SharedCause) {
        self.shared_cause = Some(Box::new(cause));
    }

    /// The whole tree under it, each symptom before its own.
    pub fn all_symptoms(&self) -> Vec<Symptom<'_>> {
        fn walk<'a>(cause: &'a Finding, depth: usize, all: &mut Vec<Symptom<'a>>) {
            for (index, finding) in cause.symptoms.iter().enumerate() {
                let Some(link) = &finding.caused_by else { continue };
                all.push(Symptom { finding, cause, link, depth, is_last: index + 1 == cause.symptoms.len() });
                walk(finding, depth + 1, all);
            }
        }
        let mut all = Vec::new();
        walk(self, 0, &mut all);
        all
    }

    /// Its own subjects, and then those of its symptoms.
    pub fn affected(&self) -> impl Iterator<Item = &Subject> {
        self.subjects.iter().chain(self.all_symptoms().into_iter().flat_map(|symptom| &symptom.finding.subjects))
    }

    /// Its own subjects, and then the other pods that have its symptoms.
    pub fn subjects_and_pods(&self) -> Vec<&Subject> {
        let mut known: HashSet<_> = self.subjects.iter().map(|subject| &subject.object).collect();
        let others = self.affected().filter(|subject| subject.object.is_pod() && known.insert(&subject.object));
        self.subjects.iter().chain(others).collect()
    }

    /// How many other objects its symptoms are in, with the pods of a workload counted as one.
    pub fn breaks(&self) -> usize {
        let symptoms = self.all_symptoms().into_iter().map(|symptom| symptom.finding);
        let places = symptoms.flat_map(|symptom| symptom.places.iter().map(|place| (&symptom.root.kind, place)));
        places
            .filter(|(kind, place)| **kind != self.root.kind || !self.places.contains(place))
            .collect::<HashSet<_>>()
            .len()
    }

    /// Its former ids, and the ids of all that is folded into it.
    pub fn aliases(&self) -> Vec<&str> {
        let symptoms = self.all_symptoms().into_iter().map(|symptom| symptom.finding);
        let folded = symptoms.flat_map(|symptom| symptom.former_ids.iter().chain([&symptom.id]));
        let mut seen = HashSet::from([&self.id]);
        self.former_ids.iter().chain(folded).filter(|id| seen.insert(id)).map(String::as_str).collect()
    }

    /// Its symptoms at any depth, and then itself.
    pub fn and_symptoms(&self) -> impl Iterator<Item = &Self> {
        self.all_symptoms().into_iter().map(|symptom| symptom.finding).chain([self])
    }

    /// Whether this object is its root, or has it or one of its symptoms.
    pub fn touches(&self, object: &ObjectRef) -> bool {
        let object = object.by_name();
        self.root == object || self.affected().any(|subject| subject.object.by_name() == object)
    }

    /// Whether this is one of the ids of the fault itself.
    pub fn is_named(&self, id: &str) -> bool {
        self.id == id || self.exact_id() == id || self.former_ids.iter().any(|former| former == id)
    }

    /// Whether this is the row to show for that id.
    pub fn answers_to(&self, id: &str) -> bool {
        self.is_named(id) || self.symptoms.iter().any(|symptom| symptom.answers_to(id))
    }

    /// An id that no different fault shares.
    pub fn exact_id(&self) -> &str {
        self.variant_id.as_ref().unwrap_or(&self.id)
    }

    /// When it began, as far as can be told.
    pub fn onset(&self) -> Option<Time> {
        time::earliest(self.first_seen, self.exit.and_then(|exit| exit.looping_since))
    }

    /// The earliest sign of it or of its symptoms.
    pub fn since(&self) -> Option<Time> {
        self.began.or_else(|| self.and_symptoms().filter_map(Self::onset).min()).filter(time::is_dated)
    }

    /// The latest that it can have begun. A loop's start is estimated from the longest back-off, and its first ones
    /// are shorter.
    pub fn latest_onset(&self) -> Option<Time> {
        const EARLY_BACK_OFFS_SAVE: TimeDelta = TimeDelta::minutes(20);
        let looping_since = self.exit.and_then(|exit| exit.looping_since);
        time::earliest(self.first_seen, looping_since.and_then(|since| since.checked_add_signed(EARLY_BACK_OFFS_SAVE)))
    }

    pub fn is_failing(&self) -> bool {
        self.severity.is_loud() && self.state == FaultState::Active
    }

    pub fn is_recovered(&self) -> bool {
        self.state == FaultState::Recovered
    }

    /// It was seen to be loud, and is still listed so that a fix can be followed.
    pub fn has_just_ended(&self) -> bool {
        self.recovered_at.is_some() || self.state == FaultState::Unconfirmed
    }

    /// It has ended, and is loud only for the symptoms that have not.
    pub fn awaits_symptoms(&self) -> bool {
        self.has_just_ended() && self.all_symptoms().iter().any(|symptom| symptom.finding.is_failing())
    }

    /// It is new or worse since the baseline.
    pub fn has_regressed(&self) -> bool {
        matches!(self.trend, Some(Trend::New | Trend::Worse))
    }

    /// What stands before its title in a list.
    pub fn mark(&self) -> Option<&'static str> {
        if self.muted {
            Some("muted")
        } else if self.state == FaultState::Unconfirmed {
            Some("no longer seen")
        } else if self.is_recovered() && self.is_prominent() && !self.has_regressed() {
            Some(self.state.word())
        } else {
            self.trend.filter(|_| self.severity.is_loud()).map(Trend::word)
        }
    }

    pub fn marked_title(&self) -> String {
        match (self.mark(), self.recovered_at.filter(|_| !self.muted)) {
            (Some(mark), Some(time)) => format!("{mark} {}: {}", time.format("%T"), self.title),
            (Some(mark), None) => format!("{mark}: {}", self.title),
            (None, _) => self.title.clone(),
        }
    }

    /// Whether it is listed without the user asking for info.
    pub fn is_prominent(&self) -> bool {
        self.severity.is_loud() || self.has_just_ended()
    }

    /// An error in a log, with no exit and no named bug behind it.
    pub fn is_only_logged(&self) -> bool {
        matches!(self.facts, Facts::LoggedError) && self.exit.is_none() && !self.is_known_bug()
    }

    /// It is not ready, and nothing says yet that this is a fault.
    pub fn may_be_starting(&self) -> bool {
        let is_unready = match self.facts {
            Facts::Pending { .. } => true,
            Facts::Condition { severity, .. } => {
                severity == ConditionSeverity::Waiting
                    || severity == ConditionSeverity::UnderWay && !self.severity.is_loud()
            }
            _ => false,
        };
        is_unready && !self.severity.is_loud() && !self.muted
    }

    /// `olm-operator`, or `olm-operator +3`.
    pub fn place(&self) -> String {
        text::first_of(&self.places)
    }

    /// The worst affected of the objects in which it was seen.
    pub fn object(&self) -> &ObjectRef {
        self.subjects.first().map_or(&self.root, |subject| &subject.object)
    }

    /// The names of the clusters that have it, in order.
    pub fn clusters(&self) -> Vec<&Name> {
        let mut clusters: Vec<_> = self.subjects.iter().map(|subject| &subject.object.cluster).collect();
        // Most of the repeats are neighbours, and need not be sorted.
        clusters.dedup();
        clusters.sort_unstable();
        clusters.dedup();
        clusters
    }

    pub fn crash(&self) -> Option<&Arc<Crash>> {
        if let Facts::Crash { crash, .. } = &self.facts { Some(crash) } else { None }
    }

    pub fn is_fatal_crash(&self) -> bool {
        matches!(self.facts, Facts::Crash { recovered: false, .. })
    }

    pub fn is_noise(&self) -> bool {
        self.hit.as_ref().is_some_and(Hit::is_noise)
    }

    pub fn is_known_bug(&self) -> bool {
        self.hit.as_ref().is_some_and(|hit| hit.primary().category == Category::Bug)
    }

    pub fn has_signature(&self, id: &str) -> bool {
        self.hit.as_ref().is_some_and(|hit| hit.includes(id))
    }

    /// The run whose log holds its evidence.
    pub fn instance(&self) -> Option<&Name> {
        self.subjects.first()?.instance.as_ref()
    }
}

/// Building one.
impl Finding {
    /// Findings with one id are one row, unless they differ in this.
    pub fn distinguish_by(&mut self, key: &str) {
        self.variant_id = Some(super::id::make_id(&self.id, [key]));
    }

    /// Ids leave out numbers, but a call to another port is a call to another server.
    pub fn distinguish_by_port(&mut self, error: &str) {
        if let Some(port) = call::failed_peer(error).and_then(|(_, peer)| peer.port) {
            let without_port = self.variant_id.take();
            self.distinguish_by(&format!("{} {port}", without_port.as_deref().unwrap_or_default()));
            self.former_ids.extend(without_port);
        }
    }

    pub fn recover(&mut self) {
        self.state = FaultState::Recovered;
        self.severity = Severity::Info;
    }

    pub fn set_instance(&mut self, instance: &Name) {
        if let Some(subject) = self.subjects.first_mut() {
            subject.instance = Some(instance.clone());
        }
    }

    pub fn seen(&mut self, time: Option<Time>) {
        self.first_seen = time::earliest(self.first_seen, time);
        self.last_seen = self.last_seen.max(time);
    }

    pub fn explain(&mut self, sentence: &str) {
        if !self.explanation.is_empty() && !sentence.is_empty() {
            self.explanation.push(' ');
        }
        self.explanation.push_str(sentence);
    }

    pub fn quote(&mut self, source: Source, time: Option<Time>, text: impl Into<String>) {
        self.add_evidence(&Evidence { source, time, text: text.into() });
    }

    /// Puts it right after the finding's own first evidence, where even a short report has it.
    pub fn quote_early(&mut self, evidence: Evidence) {
        self.evidence.insert(self.evidence.len().min(1), evidence);
        self.evidence.truncate(EVIDENCE_LIMIT);
    }

    pub fn cite_symptom(&mut self, symptom: &Self) {
        // A pod's own evidence does not name the pod, so it would be unclear under a node.
        if symptom.object().is_pod() && !self.object().is_pod() {
            self.quote(
                Source::Status,
                symptom.last_seen,
                format!("pod {}: {}", symptom.object().name, title::fit(&symptom.title, title::LIMIT)),
            );
            if !matches!(self.facts, Facts::Node(_)) {
                extend_unique(&mut self.signatures, symptom.signatures.iter().cloned());
            }
        } else {
            self.cite(symptom);
        }
    }

    /// Copies the evidence and the signatures of a symptom, or of the same fault elsewhere.
    pub fn cite(&mut self, other: &Self) {
        // If the evidence is full, one item is dropped so that a symptom's status line fits.
        let has_status = other.evidence.first().is_some_and(|first| first.source == Source::Status);
        if other.id != self.id && has_status && self.evidence.len() == EVIDENCE_LIMIT {
            self.evidence.remove(EVIDENCE_LIMIT / 2);
        }
        for evidence in &other.evidence {
            self.add_evidence(evidence);
        }
        extend_unique(&mut self.signatures, other.signatures.iter().cloned());
    }

    fn add_evidence(&mut self, evidence: &Evidence) {
        if self.evidence.len() < EVIDENCE_LIMIT && !self.evidence.contains(evidence) {
            self.evidence.push(evidence.clone());
        }
    }
}

pub fn extend_unique<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
