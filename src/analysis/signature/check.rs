//! Runs the examples that signatures carry, against the whole catalogue.

use std::sync::Arc;

use super::{Catalogue, Hit, Origin, Query, file::Example};
use crate::{
    analysis::{Analyzer, Cause},
    model::Line,
    text,
};

#[derive(Debug, Default)]
pub struct Outcome {
    pub examples: usize,
    pub failures: Vec<String>,
}

pub fn check(catalogue: &Arc<Catalogue>) -> Outcome {
    let mut outcome = Outcome::default();
    for signature in catalogue.signatures() {
        let mut fail =
            |problem: String| outcome.failures.push(format!("{}: {}: {problem}", signature.defined_at, signature.id));
        for pattern in signature.text.iter().chain(&signature.unless).filter(|pattern| pattern.regex().is_none()) {
            fail(format!("too large to compile: {}", text::clean(&pattern.source)));
        }
        let expected = signature
            .matches
            .iter()
            .map(|example| (example, true))
            .chain(signature.ignores.iter().map(|example| (example, false)));
        for (example, should_match) in expected {
            let (quote, hits) = run(catalogue, example);
            let quote = text::shorten(&text::clean(quote), 120);
            match (should_match, hits.iter().any(|hit| hit.includes(&signature.id)), hits.last()) {
                (true, false, Some(winner)) => fail(format!("{} wins over it on: {quote}", winner.primary().id)),
                (true, false, None) => fail(format!("should match: {quote}")),
                (false, true, _) => fail(format!("should ignore: {quote}")),
                _ => {}
            }
        }
        outcome.examples += signature.matches.len() + signature.ignores.len();
    }
    outcome
}

fn run<'e>(catalogue: &Arc<Catalogue>, example: &'e Example) -> (&'e str, Vec<Hit>) {
    let (text, origin) = match example {
        Example::Log(text) => (text, Origin::default()),
        Example::Detailed(detailed) => {
            let origin = Origin { container: detailed.container.clone(), image: detailed.image.clone() };
            let (reason, condition) = (detailed.reason.as_deref(), detailed.condition.as_deref());
            if reason.or(condition).is_some() {
                let probe = Query { origin: &origin, reason, condition, ..Query::text(&detailed.text) };
                return (&detailed.text, catalogue.find(&probe).into_iter().collect());
            }
            (&detailed.text, origin)
        }
    };
    let analysis =
        Analyzer::new(catalogue.clone(), origin).feed(&text.lines().map(|text| Line { time: None, text }).collect());
    let matches = analysis.matches.into_iter().chain(analysis.unsettled.into_iter().flatten());
    let hits = matches.filter_map(|sighting| match sighting.cause {
        Cause::Crash(_, hit) => hit,
        Cause::Signature(hit) => Some(hit),
        Cause::Pattern(_) => None,
    });
    (text, hits.collect())
}
