//! Parses JSON as a stream, one item of a list at a time.

use std::{
    fmt,
    io::{self, BufRead, BufReader},
};

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value, error::Category};

use super::collector::{Collector, OBJECT_LIMIT, TOO_LARGE};
use crate::source::files::limits::{self, ByteLimit};

pub fn read(input: impl BufRead, collector: &mut Collector<'_>) -> io::Result<()> {
    let limit = ByteLimit::new(OBJECT_LIMIT as u64);
    let mut input = BufReader::new(limit.guard(input, TOO_LARGE));
    loop {
        let mut parser = serde_json::Deserializer::from_reader(&mut input);
        ItemVisitor { collector, limit: &limit }.deserialize(&mut parser).map_err(to_io_error)?;
        while input.fill_buf()?.first().is_some_and(u8::is_ascii_whitespace) {
            input.consume(1);
        }
        if input.fill_buf()?.is_empty() {
            return Ok(());
        }
    }
}

fn to_io_error(error: serde_json::Error) -> io::Error {
    match error.classify() {
        Category::Eof => io::Error::other("it is cut short"),
        // Only its text tells this from other syntax errors, since serde_json keeps its error codes private.
        Category::Syntax if error.to_string().starts_with("recursion limit") => {
            limits::exceeded("its JSON is nested deeper than the limit of 128 levels")
        }
        _ => error.into(),
    }
}

/// Hands over the items of a list as they are parsed.
struct ItemVisitor<'a, 'c> {
    collector: &'a mut Collector<'c>,
    limit: &'a ByteLimit,
}

impl<'de> DeserializeSeed<'de> for ItemVisitor<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ItemVisitor<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object or a list of objects")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.collector.add(item);
            self.limit.reset(OBJECT_LIMIT as u64);
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut fields = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let value = if key == "items" {
                entries
                    .next_value_seed(ItemVisitor { collector: self.collector, limit: self.limit })
                    .map(|()| Value::Null)
            } else {
                entries.next_value()
            };
            fields.insert(key, value?);
        }
        self.collector.add(fields.into());
        self.limit.reset(OBJECT_LIMIT as u64);
        Ok(())
    }
}
