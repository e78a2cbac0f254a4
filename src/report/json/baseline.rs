//! The comparison with a baseline.

use serde::Serialize;

use super::values::{non_empty, stamp};
use crate::diagnosis::{self, Trend};

#[derive(Serialize)]
pub struct Comparison<'a> {
    file: &'a str,
    time: Option<String>,
    new: Vec<Compared<'a>>,
    worse: Vec<Compared<'a>>,
    fixed: Vec<Compared<'a>>,
    unchanged: Vec<Compared<'a>>,
    unknown: Vec<Compared<'a>>,
    versions: Vec<VersionChange<'a>>,
    caveats: &'a [&'static str],
}

#[derive(Serialize)]
struct Compared<'a> {
    id: &'a str,
    severity: &'static str,
    place: &'a str,
    title: &'a str,
    why: Option<&'a str>,
}

#[derive(Serialize)]
struct VersionChange<'a> {
    cluster: Option<&'a str>,
    name: &'a str,
    from: &'a str,
    to: &'a str,
}

impl<'a> Comparison<'a> {
    pub fn of(comparison: &'a diagnosis::Comparison) -> Self {
        let with = |trend| comparison.with(trend).map(Compared::of).collect();
        let versions = comparison.versions.iter().map(|change| VersionChange {
            cluster: non_empty(&change.cluster),
            name: &change.name,
            from: &change.from,
            to: &change.to,
        });
        Self {
            file: &comparison.name,
            time: stamp(comparison.time),
            new: with(Trend::New),
            worse: with(Trend::Worse),
            fixed: with(Trend::Fixed),
            unchanged: with(Trend::Unchanged),
            unknown: with(Trend::Unknown),
            versions: versions.collect(),
            caveats: &comparison.caveats,
        }
    }
}

impl<'a> Compared<'a> {
    fn of(compared: &'a diagnosis::Compared) -> Self {
        Self {
            id: &compared.id,
            severity: compared.severity.word(),
            place: &compared.place,
            title: &compared.title,
            why: compared.why.as_deref(),
        }
    }
}
