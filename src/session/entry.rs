//! One line of the timeline.

use std::sync::Arc;

use crate::{
    diagnosis::{Severity, Subject},
    model::{Change, Note, ObjectRef, SpecChange, Time},
    store::Rollout,
};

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
    pub spec_change: Option<Arc<SpecChange>>,
}

impl TimelineEntry {
    pub(super) fn new(time: Time, change: Change, severity: Severity, object: &ObjectRef, text: String) -> Self {
        Self {
            time,
            change,
            severity,
            subject: Subject::whole(object.clone()),
            text,
            finding: None,
            note: None,
            spec_change: None,
        }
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

    pub(super) fn of_spec_change(change: &Arc<SpecChange>) -> Self {
        let by = change.by.as_ref().map(|manager| format!("by {manager}: ")).unwrap_or_default();
        let entry = Self::new(change.time, Change::Spec, Severity::Info, &change.object, by + &change.summary);
        Self { spec_change: Some(change.clone()), ..entry }
    }

    pub(super) fn of_rollout(rollout: &Rollout<'_>) -> Vec<Self> {
        let new = |change, text| Self::new(rollout.time, change, Severity::Info, rollout.workload, text);
        if rollout.changes.is_empty() {
            return vec![new(Change::Rollout, format!("revision {}, with the same images", rollout.hash))];
        }
        rollout.changes.iter().map(|change| new(Change::Image, change.to_string())).collect()
    }
}
