//! The output of `scan -o json`. Fields may be added, and are never renamed.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::{
    diagnosis, kinds,
    model::{ObjectRef, Time},
    session::ScanResult,
    time,
};

const SCHEMA: u32 = 1;

#[derive(Serialize)]
pub struct Report<'a> {
    schema: u32,
    complete: bool,
    gaps: Vec<Gap>,
    findings: Vec<Finding<'a>>,
    pods: Vec<Pod<'a>>,
    upgrade: Option<Upgrade<'a>>,
    upgrades: Vec<Upgrade<'a>>,
    fleet: Option<Fleet>,
    not_checked: &'a BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<Answer<'a>>,
}

#[derive(Serialize)]
struct Answer<'a> {
    object: Object<'a>,
    verdict: &'static str,
    checked: &'a [String],
}

#[derive(Serialize)]
struct Change<'a> {
    object: Object<'a>,
    time: String,
    by: Option<&'a str>,
    summary: &'a str,
}

#[derive(Serialize)]
struct Gap {
    what: String,
    why: String,
}

#[derive(Serialize)]
struct Upgrade<'a> {
    state: &'static str,
    from: Option<&'a str>,
    to: Option<&'a str>,
    blocked_by: &'a [String],
    name: &'a str,
    cluster: &'a str,
    began: Option<String>,
    steps: Vec<Step<'a>>,
}

#[derive(Serialize)]
struct Step<'a> {
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
    state: &'static str,
    status: Option<&'a str>,
    message: Option<&'a str>,
    from: Option<&'a str>,
    to: Option<&'a str>,
    since: Option<String>,
    steps: Vec<Self>,
}

#[derive(Serialize)]
struct Fleet {
    clusters: usize,
    available: usize,
}

#[derive(Serialize)]
struct ImageChange<'a> {
    from: &'a str,
    to: &'a str,
    time: String,
}

#[derive(Serialize)]
struct Finding<'a> {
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
struct Object<'a> {
    cluster: Option<&'a str>,
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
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
struct Pod<'a> {
    cluster: &'a str,
    namespace: &'a str,
    name: &'a str,
    ready: String,
    status: &'a str,
    restarts: u32,
}

impl<'a> Report<'a> {
    pub fn of(scan: &'a ScanResult) -> Self {
        let pods = scan.pods.iter().map(|pod| Pod {
            cluster: &pod.id.cluster,
            namespace: &pod.id.namespace,
            name: &pod.id.name,
            ready: pod.columns.ready_text(),
            status: &pod.columns.status,
            restarts: pod.columns.restarts,
        });
        Self {
            schema: SCHEMA,
            complete: scan.gaps.is_empty(),
            gaps: scan.gaps.iter().map(|gap| Gap { what: gap.what(), why: gap.reason.to_string() }).collect(),
            findings: scan.diagnosis.findings.iter().map(Finding::of).collect(),
            pods: pods.collect(),
            upgrade: diagnosis::Upgrade::headline(&scan.diagnosis.upgrades).map(Upgrade::of),
            upgrades: scan
                .diagnosis
                .upgrades
                .iter()
                .filter(|upgrade| upgrade.state != diagnosis::UpgradeState::None)
                .map(Upgrade::of)
                .collect(),
            fleet: scan.fleet.map(|counts| Fleet { clusters: counts.clusters, available: counts.available }),
            not_checked: &scan.unchecked,
            why: scan.answer.as_ref().map(|answer| Answer {
                object: Object::of(&answer.object),
                verdict: answer.verdict.word(),
                checked: &answer.checked,
            }),
        }
    }
}

impl<'a> Upgrade<'a> {
    fn of(upgrade: &'a diagnosis::Upgrade) -> Self {
        Self {
            state: upgrade.state.word(),
            from: upgrade.from.as_deref(),
            to: upgrade.to.as_deref(),
            blocked_by: &upgrade.blocked_by,
            name: &upgrade.name,
            cluster: &upgrade.cluster,
            began: stamp(upgrade.began),
            steps: upgrade.steps.iter().map(Step::of).collect(),
        }
    }
}

impl<'a> Step<'a> {
    fn of(step: &'a diagnosis::Step) -> Self {
        Self {
            kind: step.object.kind.name(),
            namespace: non_empty(&step.object.namespace),
            name: &step.object.name,
            state: step.progress.word(),
            status: non_empty(&step.status),
            message: non_empty(&step.note),
            from: step.from.as_deref(),
            to: step.to.as_deref(),
            since: stamp(step.since),
            steps: step.children.iter().map(Self::of).collect(),
        }
    }
}

impl<'a> Finding<'a> {
    fn of(finding: &'a diagnosis::Finding) -> Self {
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

impl<'a> Object<'a> {
    fn of(object: &'a ObjectRef) -> Self {
        Self {
            cluster: non_empty(&object.cluster),
            kind: kinds::unambiguous_name(&object.kind),
            namespace: non_empty(&object.namespace),
            name: &object.name,
        }
    }
}

fn non_empty(text: &str) -> Option<&str> {
    if text.is_empty() { None } else { Some(text) }
}

fn stamp(time: Option<Time>) -> Option<String> {
    time.filter(time::is_dated).map(time::rfc3339)
}
