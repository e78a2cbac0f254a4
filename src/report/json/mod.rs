//! The output of `scan -o json`. Fields may be added, and are never renamed.

mod baseline;
mod finding;
mod upgrade;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use self::{
    baseline::Comparison,
    finding::Finding,
    upgrade::Upgrade,
    values::{Object, non_empty, stamp},
};
use crate::{
    diagnosis::{self, ClusterIdentity},
    model::Name,
    session::{ScanResult, Session},
};

pub const SCHEMA: u32 = 1;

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
    time: Option<String>,
    clusters: Vec<Cluster<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<Answer<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preflight: Option<Preflight<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<Comparison<'a>>,
    /// Set with `--brief`, and only then.
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<Vec<Note<'a>>>,
}

#[derive(Serialize)]
struct Note<'a> {
    time: Option<String>,
    author: &'a str,
    finding: Option<&'a str>,
    text: &'a str,
}

#[derive(Serialize)]
struct Cluster<'a> {
    name: Option<&'a str>,
    openshift_id: Option<&'a str>,
    kubernetes_id: Option<&'a str>,
    versions: &'a BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Preflight<'a> {
    checks: Vec<Check<'a>>,
}

#[derive(Serialize)]
struct Check<'a> {
    id: &'static str,
    name: &'static str,
    result: &'static str,
    detail: Option<&'a str>,
    clusters: &'a [Name],
}

#[derive(Serialize)]
struct Answer<'a> {
    object: Object<'a>,
    verdict: &'static str,
    checked: &'a [String],
}

#[derive(Serialize)]
struct Gap {
    what: String,
    why: String,
}

#[derive(Serialize)]
struct Fleet {
    clusters: usize,
    available: usize,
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
            time: stamp(Some(scan.now).filter(|_| !scan.is_timeless)),
            clusters: scan.diagnosis.clusters.iter().map(Cluster::of).collect(),
            preflight: scan
                .diagnosis
                .preflight
                .as_ref()
                .map(|preflight| Preflight { checks: preflight.results.iter().map(Check::of).collect() }),
            baseline: scan.diagnosis.comparison.as_ref().map(Comparison::of),
            why: scan.answer.as_ref().map(|answer| Answer {
                object: Object::of(&answer.object),
                verdict: answer.verdict.word(),
                checked: &answer.checked,
            }),
            notes: None,
        }
    }

    /// The same fields, with only the loud findings, little of their evidence, and no pods.
    pub fn brief(scan: &'a ScanResult, session: &'a Session) -> Self {
        let loud = scan.diagnosis.findings.iter().filter(|finding| finding.severity.is_loud());
        let notes = session.notes().map(|note| Note {
            time: stamp(Some(note.time)),
            author: &note.author,
            finding: note.about.finding.as_deref(),
            text: &note.text,
        });
        Self {
            findings: loud.map(Finding::brief).collect(),
            pods: Vec::new(),
            notes: Some(notes.collect()),
            ..Self::of(scan)
        }
    }
}

impl<'a> Cluster<'a> {
    fn of(cluster: &'a ClusterIdentity) -> Self {
        Self {
            name: non_empty(&cluster.name),
            openshift_id: cluster.openshift_id.as_deref(),
            kubernetes_id: cluster.kubernetes_id.as_deref(),
            versions: &cluster.versions,
        }
    }
}

impl<'a> Check<'a> {
    fn of(result: &'a diagnosis::CheckResult) -> Self {
        Self {
            id: result.id.0,
            name: result.name,
            result: result.outcome.word(),
            detail: non_empty(&result.detail),
            clusters: &result.clusters,
        }
    }
}
