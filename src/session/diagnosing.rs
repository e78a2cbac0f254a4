//! Brings a session's findings up to date. The long part only reads the session, so views can be drawn meanwhile.

use std::collections::HashMap;

use super::{memory::Memory, state::Session};
use crate::{
    diagnosis::{ClusterDiagnosis, Diagnosis, Finding, Reply, Severity, extend_unique},
    model::ObjectRef,
};

/// Why the findings are out of date.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Staleness {
    Current,
    /// Only the clock of a live cluster has moved, and it will move again.
    Time,
    NewObservations,
    /// Someone is waiting for the answer.
    NewQuestion,
}

pub struct Diagnosed {
    diagnosis: Diagnosis,
    reply: Option<Reply>,
    /// `None` if they have not changed.
    severities: Option<HashMap<ObjectRef, Severity>>,
    memory: Memory,
}

impl Session {
    pub fn diagnose(&mut self) {
        if self.staleness() != Staleness::Current {
            let memory = self.begin_diagnosis();
            self.finish_diagnosis(self.work_out(memory));
        }
    }

    pub fn staleness(&self) -> Staleness {
        let Some(then) = self.diagnosed_at else { return Staleness::NewQuestion };
        let (now, coverage) = (self.store.revisions(), self.store.coverage());
        let is_live = !coverage.is_from_files() && coverage.playback().is_none();
        match now.state - then.state {
            0 => Staleness::Current,
            changes if is_live && changes == now.ticks - then.ticks => Staleness::Time,
            _ => Staleness::NewObservations,
        }
    }

    /// From now on, the findings of a pod that has not changed may be up to 20 s old.
    pub fn reuse_findings(&mut self) {
        self.memory.caches.get_or_insert_default();
    }

    pub fn begin_diagnosis(&mut self) -> Memory {
        self.diagnosed_at = Some(self.store.revisions());
        std::mem::take(&mut self.memory)
    }

    pub fn work_out(&self, mut memory: Memory) -> Diagnosed {
        let Self { store, mutes, questions, .. } = self;
        let clusters = ClusterDiagnosis::of_all(store, mutes, questions, memory.caches.as_mut());
        let mut diagnosis = Diagnosis::combine(clusters, questions);
        if store.coverage().is_settled() {
            memory.recoveries.update(store, &self.diagnosis.findings, &mut diagnosis);
        }
        let reply = self.inquiry.as_ref().and_then(|inquiry| inquiry.answer(store, &diagnosis, mutes));
        if let Some(Reply { inquiry, leads, .. }) = &reply {
            // Only so many leads are followed, and someone is waiting for these.
            let all = diagnosis.leads.entry(inquiry.object.cluster.clone()).or_default();
            let of_findings = std::mem::replace(all, leads.clone());
            extend_unique(all, of_findings);
        }
        let severities = Some(severities_of(&diagnosis.findings)).filter(|new| *new != self.severities);
        Diagnosed { diagnosis, reply, severities, memory }
    }

    pub fn finish_diagnosis(&mut self, Diagnosed { diagnosis, reply, severities, memory }: Diagnosed) {
        (self.diagnosis, self.reply, self.memory) = (diagnosis, reply, memory);
        self.diagnoses += 1;
        if self.store.coverage().is_settled() {
            self.timeline.findings_changed(&self.diagnosis.findings, self.store.now());
        }
        if let Some(severities) = severities {
            self.store.set_cited(severities.keys());
            self.severities = severities;
        }
    }

    /// What is found on each cluster, for grouping with the clusters of other sessions.
    pub fn diagnose_clusters(&self) -> Vec<ClusterDiagnosis> {
        ClusterDiagnosis::of_all(&self.store, &self.mutes, &self.questions, None)
    }
}

/// The findings come worst first.
fn severities_of(findings: &[Finding]) -> HashMap<ObjectRef, Severity> {
    let mut severities = HashMap::new();
    for finding in findings.iter().filter(|finding| finding.severity.is_loud()) {
        // A panic stays a warning after it has recovered, and so does its pod.
        let is_over = |own: &Finding| own.has_just_ended() && (!own.severity.is_loud() || own.awaits_symptoms());
        for subject in finding.and_symptoms().filter(|own| !is_over(own)).flat_map(|own| &own.subjects) {
            severities.entry(subject.object.clone()).or_insert(finding.severity);
        }
    }
    severities
}
