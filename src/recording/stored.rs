//! How values are written as JSON. All text is cleaned again as it is read, since anyone may have made the file.

use std::{collections::BTreeSet, sync::Arc};

use chrono::DateTime;
use serde_json::{Value, json};

use crate::{
    model::{Kind, Lines, Manifest, Name, Time},
    text, time,
};

pub trait Stored: Sized {
    fn store(&self) -> Value;
    fn load(value: &Value) -> Option<Self>;
}

/// A struct as an object, with the name that each field has in the file.
macro_rules! record {
    ($($type:ident { $($field:ident: $name:literal),* $(,)? })*) => {$(
        impl Stored for $type {
            fn store(&self) -> Value {
                let Self { $($field),* } = self;
                object([$(($name, $field.store())),*])
            }

            fn load(value: &Value) -> Option<Self> {
                Some(Self { $($field: Stored::load(&value[$name])?),* })
            }
        }
    )*};
}

/// An enum as an object with a `type`. A variant that is not listed is stored as null.
macro_rules! variants {
    ($($type:ident { $($variant:ident $tag:literal { $($field:tt: $name:ident),* }),* $(,)? })*) => {$(
        impl Stored for $type {
            fn store(&self) -> Value {
                match self {
                    $(Self::$variant { $($field: $name),* } => object([("type", $tag.into()), $((stringify!($name), $name.store())),*]),)*
                    #[allow(unreachable_patterns, reason = "only some enums have variants that are not stored")]
                    _ => Value::Null,
                }
            }

            fn load(value: &Value) -> Option<Self> {
                match value["type"].as_str()? {
                    $($tag => Some(Self::$variant { $($field: Stored::load(&value[stringify!($name)])?),* }),)*
                    _ => None,
                }
            }
        }
    )*};
}

pub(super) use {record, variants};

pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            fn store(&self) -> Value {
                (*self).into()
            }

            fn load(value: &Value) -> Option<Self> {
                serde::Deserialize::deserialize(value).ok()
            }
        }
    )*};
}

plain!(bool, u32, i32);

impl Stored for String {
    fn store(&self) -> Value {
        self.as_str().into()
    }

    fn load(value: &Value) -> Option<Self> {
        Some(text::clean(value.as_str()?).into_owned())
    }
}

impl Stored for Name {
    fn store(&self) -> Value {
        (**self).into()
    }

    fn load(value: &Value) -> Option<Self> {
        Some(text::clean(value.as_str()?).into())
    }
}

impl Stored for Time {
    fn store(&self) -> Value {
        time::rfc3339(*self).into()
    }

    fn load(value: &Value) -> Option<Self> {
        Some(DateTime::parse_from_rfc3339(value.as_str()?).ok()?.to_utc())
    }
}

impl Stored for Kind {
    fn store(&self) -> Value {
        self.name().into()
    }

    fn load(value: &Value) -> Option<Self> {
        Self::named(value.as_str()?)
    }
}

impl Stored for Lines {
    fn store(&self) -> Value {
        let times: Value = self.iter().map(|line| line.time.and_then(|time| time.timestamp_nanos_opt())).collect();
        object([("times", times), ("texts", self.iter().map(|line| line.text).collect())])
    }

    fn load(value: &Value) -> Option<Self> {
        let mut lines = Self::default();
        for (time, text) in value["times"].as_array()?.iter().zip(value["texts"].as_array()?) {
            lines.push(time.as_i64().map(Time::from_timestamp_nanos), text.as_str()?.as_bytes());
        }
        Some(lines)
    }
}

impl Stored for Manifest {
    fn store(&self) -> Value {
        match self {
            // As structure and not as text, so that redaction sees its keys.
            Self::Json(text) => {
                json!({"type": "json", "object": serde_json::from_str::<Value>(text).unwrap_or_default()})
            }
            Self::NotFound => json!({"type": "not-found"}),
            Self::Unreadable(why) => json!({"type": "unreadable", "why": why}),
        }
    }

    fn load(value: &Value) -> Option<Self> {
        match value["type"].as_str()? {
            "json" => Some(Self::Json(value["object"].to_string().into())),
            "not-found" => Some(Self::NotFound),
            _ => String::load(&value["why"]).map(Self::Unreadable),
        }
    }
}

impl<T: Stored> Stored for Option<T> {
    fn store(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::store)
    }

    fn load(value: &Value) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::load(value).map(Some) }
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn store(&self) -> Value {
        vec![self.0.store(), self.1.store()].into()
    }

    fn load(value: &Value) -> Option<Self> {
        A::load(&value[0]).zip(B::load(&value[1]))
    }
}

macro_rules! containers {
    (lists: $($list:ident),*; pointers: $($pointer:ident),*) => {
        $(impl<T: Stored> Stored for $list<T> where Self: FromIterator<T> {
            fn store(&self) -> Value {
                self.iter().map(T::store).collect()
            }

            fn load(value: &Value) -> Option<Self> {
                value.as_array()?.iter().map(T::load).collect()
            }
        })*
        $(impl<T: Stored> Stored for $pointer<T> {
            fn store(&self) -> Value {
                T::store(self)
            }

            fn load(value: &Value) -> Option<Self> {
                T::load(value).map(Self::new)
            }
        })*
    };
}

containers!(lists: Vec, BTreeSet; pointers: Box, Arc);
