//! Strings, lists and maps from a cluster. Null reads as empty, since that is how Go writes an empty list or map.

use std::{
    borrow::{Borrow, Cow},
    cell::RefCell,
    collections::{BTreeMap, HashSet},
    fmt,
    ops::{Deref, DerefMut},
    sync::Arc,
};

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::text;

/// The most of any one string that is kept.
const TEXT_LIMIT: usize = 4000;
const SHARED_LIMIT: usize = 4096;

/// A string that is cleaned of control characters as it is read. A number or a boolean reads as its text, since ports
/// and quantities may be either.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Text(Box<str>);

impl Text {
    pub fn name(&self) -> Arc<str> {
        (*self.0).into()
    }

    /// For a value that thousands of objects repeat, such as a namespace or an image. They share one copy.
    pub fn shared_name(&self) -> Arc<str> {
        thread_local!(static RECENT: RefCell<HashSet<Arc<str>>> = RefCell::default());
        RECENT.with_borrow_mut(|recent| {
            if let Some(known) = recent.get(&*self.0) {
                return known.clone();
            }
            if recent.len() == SHARED_LIMIT {
                recent.clear();
            }
            let name = self.name();
            recent.insert(name.clone());
            name
        })
    }

    pub fn non_empty(&self) -> Option<Arc<str>> {
        if self.is_empty() { None } else { Some(self.name()) }
    }

    /// For a field that the API server gives a default.
    pub fn or<'a>(&'a self, default: &'a str) -> &'a str {
        if self.is_empty() { default } else { self }
    }
}

impl From<&str> for Text {
    fn from(raw: &str) -> Self {
        // A ConfigMap may hold a megabyte. Even in characters of four bytes, this is more than is kept.
        let clean = text::clean(&raw[..raw.floor_char_boundary(5 * TEXT_LIMIT)]);
        let clean = match &clean {
            Cow::Owned(changed) => changed.trim(),
            Cow::Borrowed(same) => same,
        };
        Self(if clean.len() > TEXT_LIMIT { text::shorten(clean, TEXT_LIMIT).into() } else { clean.into() })
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor)
    }
}

struct TextVisitor;

impl de::Visitor<'_> for TextVisitor {
    type Value = Text;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Text, E> {
        Ok(value.into())
    }

    fn visit_unit<E: de::Error>(self) -> Result<Text, E> {
        Ok(Text::default())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Text, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Text, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Text, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Text, E> {
        self.visit_str(&value.to_string())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        **self == **other
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Option<Vec<T>>")]
pub struct List<T>(Vec<T>);

impl<T> From<Option<Vec<T>>> for List<T> {
    fn from(items: Option<Vec<T>>) -> Self {
        let mut items = items.unwrap_or_default();
        items.shrink_to_fit();
        Self(items)
    }
}

impl<T> Deref for List<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

/// Labels, quantities or data, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Option<BTreeMap<Text, Text>>")]
pub struct Map(BTreeMap<Text, Text>);

impl From<Option<BTreeMap<Text, Text>>> for Map {
    fn from(entries: Option<BTreeMap<Text, Text>>) -> Self {
        Self(entries.unwrap_or_default())
    }
}

impl Deref for Map {
    type Target = BTreeMap<Text, Text>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Map {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// `app=web,tier=front`, as kubectl takes a selector.
impl fmt::Display for Map {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.iter().map(|(key, value)| format!("{key}={value}")).collect();
        formatter.write_str(&pairs.join(","))
    }
}
