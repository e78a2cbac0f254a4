//! Runs the examples that signatures carry, against the whole catalogue.

use std::sync::Arc;

use super::{
    analyzer::{Analyzer, Cause},
    signature::{Catalogue, Example, Hit, Origin, Query},
};
use crate::{model::Line, text};

#[derive(Debug, Default)]
pub struct CheckResult {
    pub examples: usize,
    pub failures: Vec<String>,
}

pub fn check(catalogue: &Arc<Catalogue>) -> CheckResult {
    let mut result = CheckResult::default();
    for signature in catalogue.signatures() {
        let mut fail =
            |problem: String| result.failures.push(format!("{}: {}: {problem}", signature.defined_at, signature.id));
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
        result.examples += signature.matches.len() + signature.ignores.len();
    }
    result
}

/// Returns the example's text, and what matched it.
fn run<'e>(catalogue: &Arc<Catalogue>, example: &'e Example) -> (&'e str, Vec<Hit>) {
    let (text, origin) = match example {
        Example::Log(text) => (text, Origin::default()),
        Example::Detailed(detailed) => {
            let origin = Origin { container: detailed.container.clone(), image: detailed.image.clone() };
            let reason = detailed.reason.as_deref();
            let condition = detailed.condition.as_deref();
            if reason.is_some() || condition.is_some() {
                let query = Query { origin: &origin, reason, condition, ..Query::text(&detailed.text) };
                return (&detailed.text, catalogue.find(&query).into_iter().collect());
            }
            (&detailed.text, origin)
        }
    };
    let analysis =
        Analyzer::new(catalogue.clone(), origin).feed(&text.lines().map(|text| Line { time: None, text }).collect());
    let matches = analysis.matches.into_iter().chain(analysis.unsettled.into_iter().flatten());
    let hits = matches.filter_map(|log_match| match log_match.cause {
        Cause::Crash(_, hit) => hit,
        Cause::Signature(hit) => Some(hit),
        Cause::Pattern(_) => None,
    });
    (text, hits.collect())
}
