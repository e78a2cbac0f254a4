//! All signatures together. One pass over a line finds the few whose expressions are worth running.

use std::sync::Arc;

use include_dir::{Dir, include_dir};
use wildmatch::WildMatch;

use super::{
    file::{self, Category, Signature, TextPattern},
    hit::{Hit, SavedHit},
    prefilter::Prefilter,
    query::Query,
};
use crate::{
    analysis::{call, message},
    model::{Lines, Name},
    text,
    toml_file::{FileError, TomlFile},
};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/signatures");

const CAPTURE_LIMIT: usize = 200;

pub struct Catalogue {
    /// The most specific first.
    signatures: Vec<Arc<Signature>>,
    prefilter: Prefilter,
    /// For each literal of the prefilter, the pattern that it came from.
    by_literal: Vec<Candidate>,
    /// Patterns with no literal, which every line must try.
    unfiltered: Vec<Candidate>,
    /// Signatures with no text, which no plain log line can match.
    textless: Vec<Candidate>,
    /// Of the text of all its files.
    pub checksum: u64,
}

/// One pattern of one signature, as indexes. Sorting puts the most specific signature first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    signature: usize,
    pattern: usize,
}

impl Catalogue {
    /// The built-in signatures, then the user's. A later one replaces an earlier one with its id.
    pub fn load(user_files: &[TomlFile]) -> Result<Self, FileError> {
        let mut built_in: Vec<_> =
            BUILT_IN.files().map(|file| TomlFile::built_in(file.path(), file.contents())).collect();
        built_in.sort_by(|a, b| a.name().cmp(b.name()));
        let mut signatures: Vec<Signature> = Vec::new();
        // The user's come first, so that they win a tie.
        for source in user_files.iter().rev().chain(&built_in) {
            let mut parsed = file::parse(source)?;
            parsed.retain(|signature| signatures.iter().all(|other| other.id != signature.id));
            signatures.append(&mut parsed);
        }
        for signature in &signatures {
            if let Some(missing) = &signature.after
                && signatures.iter().all(|other| other.id != *missing)
            {
                return Err(FileError::new(&signature.defined_at, format!("after = \"{missing}\" names no signature")));
            }
        }
        signatures
            .sort_by_key(|signature| (!signature.overrides, signature.category, std::cmp::Reverse(signature.priority)));
        Self::index(signatures, text::stable_hash(user_files.iter().chain(&built_in).map(TomlFile::text)))
    }

    fn index(signatures: Vec<Signature>, checksum: u64) -> Result<Self, FileError> {
        let mut literals = Vec::new();
        let mut by_literal = Vec::new();
        let mut unfiltered = Vec::new();
        let mut textless = Vec::new();
        for (index, signature) in signatures.iter().enumerate() {
            if signature.text.is_empty() {
                textless.push(Candidate { signature: index, pattern: 0 });
            }
            for (position, pattern) in signature.text.iter().enumerate() {
                let candidate = Candidate { signature: index, pattern: position };
                if pattern.literals.is_empty() {
                    unfiltered.push(candidate);
                }
                literals.extend(pattern.literals.iter().map(String::as_str));
                by_literal.resize(literals.len(), candidate);
            }
        }
        // These belong to no signature. They let the same pass find the lines that tell of a failed call.
        for phrase in call::phrases() {
            literals.push(phrase);
        }
        let prefilter = Prefilter::new(&literals)
            .map_err(|error| FileError::new("signatures", format!("there are too many to index: {error}")))?;
        Ok(Self {
            signatures: signatures.into_iter().map(Arc::new).collect(),
            prefilter,
            by_literal,
            unfiltered,
            textless,
            checksum,
        })
    }

    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.signatures.iter().map(|signature| &**signature)
    }

    pub fn restore(&self, saved: SavedHit) -> Option<Hit> {
        let mut signatures = saved.signatures.iter().filter_map(|id| self.signatures.iter().find(|own| own.id == *id));
        Some(Hit {
            primary: signatures.next()?.clone(),
            others: signatures.cloned().collect(),
            captures: saved.captures,
        })
    }

    /// Whether some signature names this match in `after`.
    pub fn is_prerequisite(&self, hit: &Hit) -> bool {
        self.signatures().filter_map(|signature| signature.after.as_deref()).any(|after| hit.includes(after))
    }

    /// For each log line, the literals in it. One pass over many lines is faster than one for each.
    pub fn literals_in_each(&self, lines: &Lines) -> Vec<Vec<usize>> {
        self.prefilter.literals_in_each(lines)
    }

    /// Whether one of these literals is a phrase that tells of a failed call.
    pub fn has_call_phrase(&self, literals: &[usize]) -> bool {
        literals.iter().any(|&literal| literal >= self.by_literal.len())
    }

    /// The most specific match. For a named bug, it also includes the best general signature that matches.
    pub fn find(&self, query: &Query<'_>) -> Option<Hit> {
        self.find_with(query, &self.prefilter.literals_in(query.text).collect::<Vec<_>>())
    }

    /// The same, where the literals in its text are known.
    pub fn find_with(&self, query: &Query<'_>, literals: &[usize]) -> Option<Hit> {
        let mut candidates = self.unfiltered.clone();
        candidates.extend(literals.iter().filter_map(|&literal| self.by_literal.get(literal)));
        if query.crash.is_some() || query.reason.is_some() || query.condition.is_some() {
            candidates.extend(&self.textless);
        }
        if candidates.is_empty() {
            return None;
        }
        candidates.sort_unstable();
        candidates.dedup();

        let unescaped = message::unescape(query.text);
        let mut hits = candidates.into_iter().filter_map(|Candidate { signature, pattern }| {
            try_match(&self.signatures[signature], pattern, &unescaped, query)
        });
        let mut best = hits.next()?;
        if best.primary.category == Category::Bug
            && let Some(general) = hits.find(|hit| hit.primary.category == Category::General)
            && !best.includes(&general.primary.id)
        {
            best.others.insert(0, general.primary);
            best.captures.extend(general.captures);
        }
        Some(best)
    }
}

fn try_match(signature: &Arc<Signature>, pattern: usize, unescaped: &str, query: &Query<'_>) -> Option<Hit> {
    if !meets_conditions(signature, query) {
        return None;
    }

    let mut hit = Hit { primary: signature.clone(), others: Vec::new(), captures: Vec::new() };
    if let Some(pattern) = signature.text.get(pattern) {
        let regex = pattern.regex()?;
        let found = regex.captures(unescaped.as_bytes())?;
        let capture = |name: &str| {
            let value = String::from_utf8_lossy(found.name(name).filter(|value| !value.is_empty())?.as_bytes());
            Some((name.to_owned(), text::shorten(&text::clean(&value), CAPTURE_LIMIT)))
        };
        hit.captures.extend(regex.capture_names().flatten().filter_map(capture));
    }
    if signature.unless.iter().filter_map(TextPattern::regex).any(|regex| regex.is_match(unescaped.as_bytes())) {
        return None;
    }
    if let Some(after) = &signature.after {
        let earlier = query.earlier.iter().find(|earlier| earlier.includes(after))?;
        hit.others.push(earlier.primary.clone());
        hit.captures.extend(earlier.captures.iter().cloned());
    }
    Some(hit)
}

/// Checks all that a signature asks for besides its text.
fn meets_conditions(signature: &Signature, query: &Query<'_>) -> bool {
    let globs_allow = |globs: &[String], value: &Option<Name>| {
        globs.is_empty()
            || value.as_ref().is_some_and(|value| globs.iter().any(|glob| WildMatch::new(glob).matches(value)))
    };
    let has_frame = |wanted: &String| {
        query.crash.is_some_and(|crash| {
            crash.frames().iter().any(|frame| frame.function.contains(wanted) || frame.location.contains(wanted))
        })
    };
    globs_allow(&signature.container, &query.origin.container)
        && globs_allow(&signature.image, &query.origin.image)
        && signature.frames.iter().all(has_frame)
        && (signature.reason.is_empty() || signature.reason.iter().any(|reason| query.reason == Some(reason)))
        && signature.condition.as_deref().is_none_or(|condition| query.condition == Some(condition))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_expression_has_a_literal_for_the_prefilter() {
        assert_eq!(Catalogue::load(&[]).map(|catalogue| catalogue.unfiltered).ok(), Some(Vec::new()));
    }
}
