//! Which loud finding each object has, for marking it in any list.

use std::collections::HashMap;

use super::finding::{Finding, Severity};
use crate::{model::ObjectRef, store::Store};

/// Under the names of the objects.
#[derive(Default, PartialEq, Eq)]
pub struct Marks(HashMap<ObjectRef, FindingMark>);

#[derive(Clone, PartialEq, Eq)]
pub struct FindingMark {
    pub severity: Severity,
    pub title: String,
    /// The id of the row that it is in.
    pub row: String,
    /// It is the row's root, and not one of its symptoms.
    pub is_cause: bool,
}

impl Marks {
    /// The rows come worst first.
    pub fn of(rows: &[Finding], store: &Store) -> Self {
        let mut marks = HashMap::new();
        for row in rows.iter().filter(|row| row.severity.is_loud()) {
            let symptoms = row.all_symptoms().into_iter().map(|symptom| (symptom.finding, false));
            for (finding, is_cause) in std::iter::once((row, true))
                .chain(symptoms)
                .filter(|(own, _)| !own.is_recovered() && !own.has_just_ended())
            {
                let severity = finding.severity.max(Severity::Warning);
                let mark = || FindingMark { severity, title: finding.title.clone(), row: row.id.clone(), is_cause };
                let subjects = finding.subjects.iter().map(|subject| &subject.object);
                let owners = subjects.clone().filter_map(|object| Some(store.pod(object)?.owner()));
                let present = subjects.filter(|object| !store.is_deleted(object)).map(ObjectRef::by_name);
                for object in present.chain(owners).chain([finding.root.clone()]) {
                    marks.entry(object).or_insert_with(mark);
                }
            }
        }
        Self(marks)
    }

    pub fn get(&self, object: &ObjectRef) -> Option<&FindingMark> {
        if self.0.is_empty() { None } else { self.0.get(&object.by_name()) }
    }
}
