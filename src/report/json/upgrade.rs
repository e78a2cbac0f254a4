//! An upgrade, with its parts and steps.

use serde::Serialize;

use super::values::{non_empty, stamp};
use crate::diagnosis;

#[derive(Serialize)]
pub struct Upgrade<'a> {
    state: &'static str,
    from: Option<&'a str>,
    to: Option<&'a str>,
    blocked_by: &'a [String],
    name: &'a str,
    cluster: &'a str,
    began: Option<String>,
    percent: Option<usize>,
    percent_of: Option<&'static str>,
    remaining_seconds: Option<i64>,
    parts: Vec<Part<'a>>,
    steps: Vec<Step<'a>>,
    agents: Vec<Step<'a>>,
}

#[derive(Serialize)]
struct Part<'a> {
    name: &'a str,
    done: usize,
    total: usize,
    percent: Option<usize>,
    status: Option<&'a str>,
    remaining_seconds: Option<i64>,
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

impl<'a> Upgrade<'a> {
    pub fn of(upgrade: &'a diagnosis::Upgrade) -> Self {
        Self {
            state: upgrade.state.word(),
            from: upgrade.from.as_deref(),
            to: upgrade.to.as_deref(),
            blocked_by: &upgrade.blocked_by,
            name: &upgrade.name,
            cluster: &upgrade.cluster,
            began: stamp(upgrade.began),
            percent: upgrade.completion.map(|completion| completion.percent),
            percent_of: upgrade.completion.and_then(|completion| completion.stage),
            remaining_seconds: upgrade.completion.and_then(|completion| Some(completion.remaining?.num_seconds())),
            parts: upgrade.parts.iter().map(Part::of).collect(),
            steps: upgrade.steps.iter().map(Step::of).collect(),
            agents: upgrade.agents.iter().map(Step::of).collect(),
        }
    }
}

impl<'a> Part<'a> {
    fn of(part: &'a diagnosis::Part) -> Self {
        Self {
            name: &part.name,
            done: part.done,
            total: part.total,
            percent: part.percent(),
            status: non_empty(&part.status),
            remaining_seconds: part.remaining.map(|remaining| remaining.num_seconds()),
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
