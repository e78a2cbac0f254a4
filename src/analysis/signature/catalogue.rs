//! All signatures together. One pass over a line finds the few whose expressions are worth running.

use std::{borrow::Cow, sync::Arc};

use include_dir::{Dir, include_dir};
use wildmatch::WildMatch;

use super::{Category, Hit, Query, Signature, file, screen::Screen};
use crate::{
    analysis::message,
    model::{Lines, Name},
    text,
    toml_file::{FileError, TomlFile},
};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/signatures");

const CAPTURE_LIMIT: usize = 200;

pub struct Catalogue {
    /// The most specific first.
    signatures: Vec<Arc<Signature>>,
    literals: Screen,
    /// For each literal, the indexes of its signature and of the pattern in that.
    owners: Vec<Candidate>,
    /// Patterns with no literal, which every line must try.
    unfiltered: Vec<Candidate>,
    /// Signatures with no text, which no plain log line can match.
    textless: Vec<Candidate>,
}

type Candidate = (usize, usize);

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
            if let Some(missing) =
                signature.after.as_ref().filter(|after| signatures.iter().all(|other| other.id != **after))
            {
                return Err(FileError::new(&signature.defined_at, format!("after = \"{missing}\" names no signature")));
            }
        }
        signatures.sort_by_key(|signature| (signature.kind, std::cmp::Reverse(signature.priority)));
        Self::index(signatures)
    }

    fn index(signatures: Vec<Signature>) -> Result<Self, FileError> {
        let (mut literals, mut owners, mut unfiltered, mut textless) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, signature) in signatures.iter().enumerate() {
            if signature.text.is_empty() {
                textless.push((index, 0));
            }
            for (position, pattern) in signature.text.iter().enumerate() {
                if pattern.literals.is_empty() {
                    unfiltered.push((index, position));
                }
                literals.extend(&pattern.literals);
                owners.resize(literals.len(), (index, position));
            }
        }
        let literals = Screen::new(&literals)
            .map_err(|error| FileError::new("signatures", format!("there are too many to index: {error}")))?;
        Ok(Self { signatures: signatures.into_iter().map(Arc::new).collect(), literals, owners, unfiltered, textless })
    }

    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.signatures.iter().map(|signature| &**signature)
    }

    /// Whether some signature must come after this match.
    pub fn is_awaited(&self, hit: &Hit) -> bool {
        self.signatures().filter_map(|signature| signature.after.as_deref()).any(|after| hit.includes(after))
    }

    /// For each log line, whether it is worth a [`Self::find`].
    pub fn sift(&self, lines: &Lines) -> Vec<bool> {
        if self.unfiltered.is_empty() { self.literals.sift(lines) } else { vec![true; lines.len()] }
    }

    /// The most specific match. A named bug brings the best general signature with it.
    pub fn find(&self, probe: &Query<'_>) -> Option<Hit> {
        let mut candidates = self.unfiltered.clone();
        candidates.extend(self.literals.literals_in(probe.text).map(|literal| self.owners[literal]));
        if probe.crash.is_some() || probe.reason.is_some() || probe.condition.is_some() {
            candidates.extend(&self.textless);
        }
        if candidates.is_empty() {
            return None;
        }
        candidates.sort_unstable();
        candidates.dedup();

        let plain: Cow<'_, str> = message::unescape(probe.text);
        let mut hits = candidates
            .into_iter()
            .filter_map(|(index, pattern)| attempt(&self.signatures[index], pattern, &plain, probe));
        let mut best = hits.next()?;
        if best.primary.kind == Category::Bug
            && let Some(general) = hits.find(|hit| hit.primary.kind == Category::General)
            && !best.includes(&general.primary.id)
        {
            best.others.insert(0, general.primary);
            best.captures.extend(general.captures);
        }
        Some(best)
    }
}

fn attempt(signature: &Arc<Signature>, pattern: usize, plain: &str, probe: &Query<'_>) -> Option<Hit> {
    let globs_allow = |globs: &[String], value: &Option<Name>| {
        globs.is_empty()
            || value.as_ref().is_some_and(|value| globs.iter().any(|glob| WildMatch::new(glob).matches(value)))
    };
    let has_frame = |wanted: &String| {
        probe.crash.is_some_and(|crash| {
            crash.frames().iter().any(|frame| frame.function.contains(wanted) || frame.location.contains(wanted))
        })
    };
    let applies = globs_allow(&signature.container, &probe.origin.container)
        && globs_allow(&signature.image, &probe.origin.image)
        && signature.frames.iter().all(has_frame)
        && (signature.reason.is_empty() || signature.reason.iter().any(|reason| probe.reason == Some(reason)))
        && signature.condition.as_deref().is_none_or(|condition| probe.condition == Some(condition));
    if !applies {
        return None;
    }

    let mut hit = Hit { primary: signature.clone(), others: Vec::new(), captures: Vec::new() };
    if let Some(pattern) = signature.text.get(pattern) {
        let regex = pattern.regex()?;
        let found = regex.captures(plain.as_bytes())?;
        let capture = |name: &str| {
            let value = String::from_utf8_lossy(found.name(name).filter(|value| !value.is_empty())?.as_bytes());
            Some((name.to_owned(), text::shorten(&text::clean(&value), CAPTURE_LIMIT)))
        };
        hit.captures.extend(regex.capture_names().flatten().filter_map(capture));
    }
    if signature.unless.iter().filter_map(file::Pattern::regex).any(|regex| regex.is_match(plain.as_bytes())) {
        return None;
    }
    if let Some(after) = &signature.after {
        let earlier = probe.earlier.iter().find(|earlier| earlier.includes(after))?;
        hit.others.push(earlier.primary.clone());
        hit.captures.extend(earlier.captures.iter().cloned());
    }
    Some(hit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_expression_has_plain_text_so_that_lines_can_be_sifted() {
        assert_eq!(Catalogue::load(&[]).map(|catalogue| catalogue.unfiltered).ok(), Some(Vec::new()));
    }
}
