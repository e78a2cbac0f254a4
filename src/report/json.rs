//! The output of `scan -o json`. Fields may be added, and are never renamed.

use serde::Serialize;

use crate::{
    model::{Time, time},
    triage::{self, Triage},
};

const SCHEMA: u32 = 1;

#[derive(Serialize)]
pub struct Report<'a> {
    schema: u32,
    complete: bool,
    gaps: Vec<Gap>,
    findings: Vec<Finding<'a>>,
    pods: Vec<Pod<'a>>,
    upgrade: (),
    fleet: (),
}

#[derive(Serialize)]
struct Gap {
    what: String,
    why: String,
}

#[derive(Serialize)]
struct Finding<'a> {
    id: &'a str,
    aliases: &'a [String],
    severity: &'static str,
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
    cluster: Option<&'a str>,
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
    container: Option<&'a str>,
}

#[derive(Serialize)]
struct Evidence<'a> {
    source: &'static str,
    time: Option<String>,
    text: &'a str,
}

#[derive(Serialize)]
struct Pod<'a> {
    cluster: &'a str,
    namespace: &'a str,
    name: &'a str,
    ready: String,
    status: &'a str,
    restarts: u32,
}

impl<'a> Report<'a> {
    pub fn of(triage: &'a Triage) -> Self {
        let gaps: Vec<_> =
            triage.coverage().gaps().into_iter().map(|gap| Gap { what: gap.what, why: gap.why }).collect();
        let mut pods: Vec<_> = triage.pods().collect();
        pods.sort_by_key(|pod| &pod.id);
        let pods = pods.into_iter().map(|pod| Pod {
            cluster: &pod.id.cluster,
            namespace: &pod.id.namespace,
            name: &pod.id.name,
            ready: pod.columns.ready_text(),
            status: &pod.columns.status,
            restarts: pod.columns.restarts,
        });
        Self {
            schema: SCHEMA,
            complete: gaps.is_empty(),
            gaps,
            findings: triage.findings().iter().map(Finding::of).collect(),
            pods: pods.collect(),
            upgrade: (),
            fleet: (),
        }
    }
}

impl<'a> Finding<'a> {
    fn of(finding: &'a triage::Finding) -> Self {
        let crash = finding.crash.as_ref().map(|crash| Crash {
            language: crash.language.word(),
            message: &crash.message,
            culprit: crash.culprit().map(crate::analysis::crash::Frame::name),
            location: crash.culprit().and_then(|frame| known(&frame.location)),
            recovered: finding.recovered,
            fingerprint: format!("{:016x}", crash.fingerprint),
        });
        let subjects = finding.subjects.iter().map(|triage::Subject { object, container, .. }| Subject {
            cluster: known(&object.cluster),
            kind: &object.kind,
            namespace: known(&object.namespace),
            name: &object.name,
            container: container.as_deref(),
        });
        Self {
            id: &finding.id,
            aliases: &finding.aliases,
            severity: finding.severity.word(),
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
        }
    }
}

fn known(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn stamp(time: Option<Time>) -> Option<String> {
    time.map(time::rfc3339)
}
