//! The format of a signature file.

use std::{sync::OnceLock, time::Duration};

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;
use toml::Spanned;

use super::{literal, template};
use crate::{
    model::Name,
    text,
    toml_file::{self, FileError, TomlFile},
};

/// The placeholders that a template may use besides the signature's own captures.
const SUBJECT_NAMES: [&str; 8] =
    ["namespace", "pod", "container", "node", "image", "dns_namespace", "etcd_namespace", "catalog_namespace"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(default)]
    signature: Vec<Spanned<Signature>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "each is a separate field of the file format")]
pub struct Signature {
    pub id: Name,
    #[serde(default, rename = "kind")]
    pub category: Category,
    pub title: String,
    pub cause: String,
    #[serde(default)]
    pub next: Vec<String>,
    /// Where a hub reports the failure, these are for the managed cluster.
    #[serde(default)]
    pub next_on_managed_cluster: Vec<String>,
    pub remedy: Option<String>,
    pub link: Option<String>,
    pub fixed_in: Option<String>,

    /// Any one of these must match.
    #[serde(default, deserialize_with = "toml_file::one_or_many")]
    pub text: Vec<TextPattern>,
    #[serde(default, deserialize_with = "toml_file::one_or_many")]
    pub unless: Vec<TextPattern>,
    /// Each of these must be in a frame of the crashing thread.
    #[serde(default, deserialize_with = "toml_file::one_or_many")]
    pub frames: Vec<String>,
    #[serde(default, deserialize_with = "toml_file::one_or_many")]
    pub reason: Vec<String>,
    pub condition: Option<String>,
    #[serde(default, deserialize_with = "toml_file::one_or_many")]
    pub container: Vec<String>,
    #[serde(default, deserialize_with = "toml_file::one_or_many")]
    pub image: Vec<String>,
    pub after: Option<Name>,

    /// Among signatures of one category that match a line, the highest wins.
    #[serde(default)]
    pub priority: i32,
    /// The captures that tell one finding from another.
    #[serde(default)]
    pub key: Vec<String>,
    /// All workloads that report it share one finding.
    #[serde(default)]
    pub shared: bool,
    /// If a `shared` signature also matched before an exit, that one is taken as the cause instead.
    #[serde(default)]
    pub symptom: bool,
    /// The program does nothing more after this, though it keeps running.
    #[serde(default)]
    pub halts: bool,
    /// It wins over every other signature, since its lines only quote errors that are reported elsewhere.
    #[serde(default)]
    pub overrides: bool,
    /// What it matches is only the outer part of an error, so the title ends with the innermost.
    #[serde(default)]
    pub wraps: bool,
    /// The object that the failure depends on. If that is at fault, it is the cause.
    pub about: Option<About>,
    pub count: Option<u32>,
    #[serde(default, deserialize_with = "toml_file::optional_duration")]
    pub within: Option<Duration>,

    #[serde(default)]
    pub matches: Vec<Example>,
    #[serde(default)]
    pub ignores: Vec<Example>,

    /// `path:line`.
    #[serde(skip)]
    pub defined_at: String,
}

/// Each field is a template.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct About {
    pub kind: String,
    /// Where it is left out, that of the object which reports the failure.
    pub namespace: Option<String>,
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    /// A particular failure of a particular component.
    Bug,
    /// A kind of failure that any program can have.
    #[default]
    General,
    /// Alarming but routine.
    Noise,
}

impl Category {
    pub fn word(self) -> &'static str {
        match self {
            Self::Bug => "bug",
            Self::General => "general",
            Self::Noise => "noise",
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "an example is text, or a table with text, container, image, reason or condition")]
pub enum Example {
    Log(String),
    Detailed(DetailedExample),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DetailedExample {
    #[serde(default)]
    pub text: String,
    pub container: Option<Name>,
    pub image: Option<Name>,
    pub reason: Option<String>,
    pub condition: Option<String>,
}

/// A regular expression that ignores case. It is compiled when a line first needs it, which most never do.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct TextPattern {
    pub source: String,
    /// A line that contains none of these cannot match.
    pub(super) literals: Vec<String>,
    capture_names: Vec<String>,
    compiled: OnceLock<Option<Regex>>,
}

impl TryFrom<String> for TextPattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let parsed = regex_syntax::ParserBuilder::new()
            .unicode(false)
            .utf8(false)
            .build()
            .parse(&source)
            .map_err(|error| error.to_string())?;
        Ok(Self {
            literals: literal::required(&parsed),
            capture_names: literal::capture_names(&parsed),
            source,
            compiled: OnceLock::new(),
        })
    }
}

impl TextPattern {
    /// `None` only if it is too large to compile, which `signatures check` reports.
    pub fn regex(&self) -> Option<&Regex> {
        self.compiled
            .get_or_init(|| RegexBuilder::new(&self.source).unicode(false).case_insensitive(true).build().ok())
            .as_ref()
    }
}

pub(super) fn parse(file: &TomlFile) -> Result<Vec<Signature>, FileError> {
    let mut signatures: Vec<Signature> = Vec::new();
    for spanned in file.parse::<Document>()?.signature {
        let offset = spanned.span().start;
        let mut signature = spanned.into_inner();
        signature.defined_at = file.place(offset);
        signature.normalise_text();
        let is_duplicate = signatures.iter().any(|other| other.id == signature.id);
        let problem =
            if is_duplicate { Some("its id is used twice in this file".to_owned()) } else { signature.problem() };
        if let Some(problem) = problem {
            return Err(file.error(offset, format!("signature \"{}\": {problem}", signature.id)));
        }
        signatures.push(signature);
    }
    Ok(signatures)
}

impl Signature {
    /// Joins wrapped lines, and removes control characters as from any outside text.
    fn normalise_text(&mut self) {
        let optional = [&mut self.remedy, &mut self.link, &mut self.fixed_in].into_iter().flatten();
        let commands = self.next.iter_mut().chain(&mut self.next_on_managed_cluster);
        for prose in [&mut self.title, &mut self.cause].into_iter().chain(optional).chain(commands) {
            *prose = text::clean(prose).split_whitespace().collect::<Vec<_>>().join(" ");
        }
    }

    pub fn matches_text(&self, text: &str) -> bool {
        self.text.iter().filter_map(TextPattern::regex).any(|regex| regex.is_match(text.as_bytes()))
    }

    fn commands(&self) -> impl Iterator<Item = &String> {
        self.next.iter().chain(&self.next_on_managed_cluster)
    }

    fn problem(&self) -> Option<String> {
        if self.id.is_empty() || !self.id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
            return Some("an id is made of letters, digits and dashes".to_owned());
        }
        if self.text.is_empty() && self.frames.is_empty() && self.reason.is_empty() && self.condition.is_none() {
            return Some("it needs one of text, frames, reason or condition to match on".to_owned());
        }
        if let Some(command) = self.commands().find(|command| shlex::split(command).is_none()) {
            return Some(format!("a quote is not closed in the command {command}"));
        }
        // It may use the captures of the signature that it comes after, which another file may define.
        if self.after.is_some() {
            return None;
        }
        let captured =
            |name: &str| self.text.iter().any(|pattern| pattern.capture_names.iter().any(|known| known == name));
        let about = self.about.iter().flat_map(|about| [&about.kind, &about.name].into_iter().chain(&about.namespace));
        let templates = [&self.title, &self.cause].into_iter().chain(self.commands()).chain(&self.remedy).chain(about);
        let mut used = templates.flat_map(|text| template::names(text)).chain(self.key.iter().map(String::as_str));
        let unknown = used.find(|name| !captured(name) && !SUBJECT_NAMES.contains(name))?;
        Some(format!(
            "{{{unknown}}} is neither captured in text, as (?<{unknown}>...), nor one of {}",
            SUBJECT_NAMES.join(", ")
        ))
    }
}
