//! One reader for every TOML file, built in or the user's, with errors that name the line.

use std::{fmt, fs::File, io::Read, marker::PhantomData, path::Path, time::Duration};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned, IntoDeserializer},
};

use crate::text;

const SIZE_LIMIT: u64 = 4 << 20;

#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct FileError {
    place: String,
    problem: String,
}

impl FileError {
    pub fn new(place: &str, problem: impl fmt::Display) -> Self {
        let problem = problem.to_string().lines().map(text::clean).collect::<Vec<_>>().join("\n");
        Self { place: text::clean(place).into_owned(), problem }
    }
}

#[derive(Clone, Debug)]
pub struct TomlFile {
    name: String,
    text: String,
}

impl TomlFile {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    pub fn built_in(path: impl AsRef<Path>, contents: &[u8]) -> Self {
        Self::new(format!("built-in {}", path.as_ref().display()), String::from_utf8_lossy(contents))
    }

    /// Reads it however it was saved: with a byte order mark, as UTF-16, or with any line ending.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| {
                DecodeReaderBytesBuilder::new()
                    .strip_bom(true)
                    .utf8_passthru(true)
                    .build(file)
                    .take(SIZE_LIMIT + 1)
                    .read_to_end(&mut bytes)
            })
            .map_err(|error| FileError::new(&name, format!("cannot be read: {error}")))?;
        if bytes.len() as u64 > SIZE_LIMIT {
            return Err(FileError::new(&name, format!("is larger than the limit of {} MiB", SIZE_LIMIT >> 20)));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self::new(name, repair_paste(&text))),
            Err(error) => {
                let line =
                    memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count() + 1;
                Err(FileError::new(&format!("{name}:{line}"), "is not UTF-8 text; save the file as UTF-8"))
            }
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        toml::from_str(&self.text)
            .map_err(|error| self.error(error.span().map_or(0, |span| span.start), error.message()))
    }

    /// The choice with this name, or an error that lists them all.
    pub fn choose<T: Copy>(
        &self,
        noun: &str,
        name: &toml::Spanned<String>,
        choices: &[T],
        name_of: fn(T) -> &'static str,
    ) -> Result<T, FileError> {
        choices.iter().copied().find(|&choice| name_of(choice) == name.get_ref()).ok_or_else(|| {
            let names: Vec<_> = choices.iter().copied().map(name_of).collect();
            self.error(
                name.span().start,
                format!("there is no {noun} \"{name}\". The choices are: {}", names.join(", ")),
            )
        })
    }

    /// `name:line` for a byte offset.
    pub fn place(&self, offset: usize) -> String {
        let before = self.text.as_bytes().get(..offset).unwrap_or_default();
        format!("{}:{}", self.name, memchr::memchr_iter(b'\n', before).count() + 1)
    }

    pub fn error(&self, offset: usize, problem: impl fmt::Display) -> FileError {
        FileError::new(&self.place(offset), problem)
    }
}

/// Removes what copying from a web page or a chat adds. Line numbers stay the same.
pub fn repair_paste(pasted: &str) -> String {
    let text = pasted.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    let is_fenced = text.trim_start().starts_with("```");
    text.split_inclusive('\n').map(|line| if is_fenced && line.starts_with("```") { "\n" } else { line }).collect()
}

/// Lets a list of one be written without its brackets.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    struct OneOrMany<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> de::Visitor<'de> for OneOrMany<T> {
        type Value = Vec<T>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a string or a list of strings")
        }

        fn visit_str<E: de::Error>(self, one: &str) -> Result<Vec<T>, E> {
            Ok(vec![T::deserialize(one.into_deserializer())?])
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, many: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(many))
        }
    }

    deserializer.deserialize_any(OneOrMany(PhantomData))
}

/// A length of time such as `90s` or `1h30m`, of at most ten years.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(duration) if duration <= Duration::from_hours(10 * 365 * 24) => Ok(duration),
        Ok(_) => Err(format!("\"{text}\" is more than the limit of ten years")),
        Err(_) => Err(format!("\"{text}\" is not a length of time such as 30s, 5m or 2h")),
    }
}

pub fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    parse_duration(&String::deserialize(deserializer)?).map_err(de::Error::custom)
}

pub fn optional_duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    duration(deserializer).map(Some)
}

pub fn time_delta<'de, D: Deserializer<'de>>(deserializer: D) -> Result<chrono::TimeDelta, D::Error> {
    chrono::TimeDelta::from_std(duration(deserializer)?).map_err(de::Error::custom)
}
