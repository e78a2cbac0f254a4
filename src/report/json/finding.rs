//! A finding, with its symptoms.

use serde::Serialize;

use super::values::{Object, non_empty, stamp};
use crate::{diagnosis, time};

#[derive(Serialize)]
pub struct Finding<'a> {
    id: &'a str,
    aliases: Vec<&'a str>,
    severity: &'static str,
    state: &'static str,
    muted: bool,
    title: &'a str,
    places: &'a [String],
    explanation: &'a str,
    signatures: Vec<&'a str>,
    crash: Option<Crash<'a>>,
    count: u64,
    first_seen: Option<String>,
    last_seen: Option<String>,
    subjects: Vec<Subject<'a>>,
    evidence: Vec<Evidence<'a>>,
    next: &'a [String],
    remedy: Option<&'a str>,
    fixed_in: Option<&'a str>,
    link: Option<&'a str>,
    clusters: usize,
    image_change: Option<ImageChange<'a>>,
    rule: &'static str,
    root: Object<'a>,
    symptoms: Vec<Symptom<'a>>,
    changes: Vec<Change<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<&'static str>,
}

#[derive(Serialize)]
struct Symptom<'a> {
    id: &'a str,
    rule: &'static str,
    title: &'a str,
    severity: &'static str,
    muted: bool,
    subject: Object<'a>,
    caused_by: &'a str,
    via: &'a str,
    certainty: &'static str,
}

#[derive(Serialize)]
struct Crash<'a> {
    language: &'static str,
    message: &'a str,
    culprit: Option<&'a str>,
    location: Option<&'a str>,
    recovered: bool,
    fingerprint: String,
}

#[derive(Serialize)]
struct Subject<'a> {
    #[serde(flatten)]
    object: Object<'a>,
    container: Option<&'a str>,
}

#[derive(Serialize)]
struct Evidence<'a> {
    source: &'static str,
    time: Option<String>,
    text: &'a str,
}

#[derive(Serialize)]
struct Change<'a> {
    object: Object<'a>,
    time: String,
    by: Option<&'a str>,
    summary: &'a str,
}

#[derive(Serialize)]
struct ImageChange<'a> {
    from: &'a str,
    to: &'a str,
    time: String,
}

impl<'a> Finding<'a> {
    pub fn brief(finding: &'a diagnosis::Finding) -> Self {
        let mut brief = Self::of(finding);
        brief.evidence.truncate(2);
        brief.subjects.truncate(3);
        brief
    }

    pub fn of(finding: &'a diagnosis::Finding) -> Self {
        let crash = finding.crash().map(|crash| Crash {
            language: crash.language.word(),
            message: &crash.message,
            culprit: crash.culprit().map(crate::analysis::crash::Frame::name),
            location: crash.culprit().and_then(|frame| non_empty(&frame.location)),
            recovered: !finding.is_fatal_crash(),
            fingerprint: format!("{:016x}", crash.fingerprint),
        });
        let subjects =
            finding.subjects_and_pods().into_iter().map(|diagnosis::Subject { object, container, .. }| Subject {
                object: Object::of(object),
                container: container.as_deref(),
            });
        Self {
            id: &finding.id,
            aliases: finding.aliases(),
            severity: finding.severity.word(),
            state: finding.state.word(),
            muted: finding.muted,
            title: &finding.title,
            places: &finding.places,
            explanation: &finding.explanation,
            signatures: finding.signatures.iter().map(|id| &**id).collect(),
            crash,
            count: finding.count,
            first_seen: stamp(finding.first_seen),
            last_seen: stamp(finding.last_seen),
            subjects: subjects.collect(),
            evidence: finding
                .evidence
                .iter()
                .map(|evidence| Evidence {
                    source: evidence.source.word(),
                    time: stamp(evidence.time),
                    text: &evidence.text,
                })
                .collect(),
            next: &finding.next,
            remedy: finding.remedy.as_deref(),
            fixed_in: finding.fixed_in.as_deref(),
            link: finding.link.as_deref(),
            clusters: finding.clusters().iter().filter(|name| !name.is_empty()).count(),
            image_change: finding.image_change.as_ref().map(|change| ImageChange {
                from: &change.from,
                to: &change.to,
                time: time::rfc3339(change.time),
            }),
            rule: finding.rule.0,
            root: Object::of(&finding.root),
            symptoms: finding.all_symptoms().into_iter().map(Symptom::of).collect(),
            changes: finding.changes.iter().map(Change::of).collect(),
            baseline: finding.trend.map(diagnosis::Trend::word),
        }
    }
}

impl<'a> Symptom<'a> {
    fn of(diagnosis::Symptom { finding, cause, link, .. }: diagnosis::Symptom<'a>) -> Self {
        Self {
            id: &finding.id,
            rule: finding.rule.0,
            title: &finding.title,
            severity: finding.severity.word(),
            muted: finding.muted,
            subject: Object::of(finding.object()),
            caused_by: &cause.id,
            via: &link.via,
            certainty: link.certainty.word(),
        }
    }
}

impl<'a> Change<'a> {
    fn of(change: &'a diagnosis::ObjectChange) -> Self {
        Self {
            object: Object::of(&change.object),
            time: time::rfc3339(change.time),
            by: change.by.as_deref(),
            summary: &change.summary,
        }
    }
}
