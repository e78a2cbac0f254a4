//! The objects in a YAML or JSON file, one at a time. A list is never held whole, and a broken item costs only itself.

use std::{
    fmt,
    io::{self, BufRead, BufReader, Cursor, Read},
    sync::LazyLock,
};

use regex::Regex;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{
    layout::Type,
    limits::{self, Allowance},
};
use crate::{source::splitter::READ_SIZE, static_regex};

/// For a thread that parses. The parser recurses, with large frames, as deep as the limit on nesting allows.
pub const STACK_SIZE: usize = 32 << 20;
/// How the lines begin that get saved along with objects: a comment, a code fence, a prompt, and kubectl's own complaints.
pub const DEBRIS: &str = r"\#|//|```|\$\x20|\[\S+@[^\]]*\][$\#]\x20|Warning:\x20|[EWI]\d{4}\x20[\d:.\x20]+(?:memcache|request|warnings|round_trippers)\.go:";
/// etcd holds no object above a tenth of this.
const OBJECT_LIMIT: usize = 16 << 20;
const TOO_LARGE: &str = "an object in it is larger than the limit of 16 MiB";
const TOO_TANGLED: &str =
    "its YAML is past the limits of 100 levels of nesting, 10,000 aliases or 1,000,000 values in an object";

/// `usual` is the type of items that name none. The first problem is told once all that can be read has been.
pub fn read(input: impl Read, usual: Option<Type>, each: &mut dyn FnMut(Value)) -> io::Result<()> {
    let mut input =
        BufReader::new(AsTyped { input: BufReader::with_capacity(READ_SIZE, input), line: Cursor::default() });
    let mut collector = Collector { usual, each, untyped: Vec::new() };
    let mut blank = Vec::new();
    while let Some(&byte) =
        input.fill_buf()?.first().filter(|byte| byte.is_ascii_whitespace() && blank.len() < READ_SIZE)
    {
        blank.push(byte);
        input.consume(1);
    }
    let is_json = matches!(input.fill_buf()?.first(), Some(b'{' | b'['));
    let input = Cursor::new(blank).chain(input);
    if is_json { json(input, &mut collector) } else { yaml(input, &mut collector) }
}

struct Collector<'a> {
    usual: Option<Type>,
    each: &'a mut dyn FnMut(Value),
    /// They wait for their list's kind, which comes after them in YAML.
    untyped: Vec<Value>,
}

impl Collector<'_> {
    fn take(&mut self, mut value: Value) {
        let Some(fields) = value.as_object_mut() else {
            return value.as_array_mut().into_iter().flat_map(std::mem::take).for_each(|item| self.take(item));
        };
        // With --output-watch-events, each is wrapped.
        if let Some(object) = fields.contains_key("type").then(|| fields.shift_remove("object")).flatten() {
            return self.take(object);
        }
        let list_of =
            fields.get("kind").and_then(Value::as_str).and_then(|kind| kind.strip_suffix("List")).map(str::to_owned);
        match (fields.shift_remove("items"), list_of, self.usual) {
            (None, None, _) if fields.contains_key("kind") => (self.each)(value),
            (None, None, Some((version, kind))) => (self.each)(typed(value, version, kind)),
            (None, None, None) => self.untyped.push(value),
            (items, kind, _) => {
                self.take(items.unwrap_or_default());
                let version = value["apiVersion"].as_str().unwrap_or("v1");
                for item in std::mem::take(&mut self.untyped) {
                    (self.each)(typed(item, version, kind.as_deref().unwrap_or_default()));
                }
            }
        }
    }
}

fn typed(mut object: Value, version: &str, kind: &str) -> Value {
    (object["apiVersion"], object["kind"]) = (version.into(), kind.into());
    object
}

fn json(input: impl BufRead, collector: &mut Collector<'_>) -> io::Result<()> {
    let allowance = Allowance::new(OBJECT_LIMIT as u64);
    let mut input = BufReader::new(allowance.guard(input, TOO_LARGE));
    loop {
        let mut parser = serde_json::Deserializer::from_reader(&mut input);
        Items { collector, allowance: &allowance }.deserialize(&mut parser).map_err(|error| match error {
            _ if error.is_eof() => io::Error::other("it is cut short"),
            _ if error.to_string().starts_with("recursion limit") => {
                limits::exceeded("its JSON is nested deeper than the limit of 128 levels")
            }
            _ => error.into(),
        })?;
        while input.fill_buf()?.first().is_some_and(u8::is_ascii_whitespace) {
            input.consume(1);
        }
        if input.fill_buf()?.is_empty() {
            return Ok(());
        }
    }
}

/// Hands over the items of a list as they are parsed.
struct Items<'a, 'c> {
    collector: &'a mut Collector<'c>,
    allowance: &'a Allowance,
}

impl<'de> DeserializeSeed<'de> for Items<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Items<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object or a list of objects")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.collector.take(item);
            self.allowance.renew(OBJECT_LIMIT as u64);
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut fields = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let value = if key == "items" {
                entries
                    .next_value_seed(Items { collector: self.collector, allowance: self.allowance })
                    .map(|()| Value::Null)
            } else {
                entries.next_value()
            };
            fields.insert(key, value?);
        }
        self.collector.take(fields.into());
        self.allowance.renew(OBJECT_LIMIT as u64);
        Ok(())
    }
}

/// Cuts a list at the lines that begin its items, and parses each by itself.
fn yaml(mut input: impl BufRead, collector: &mut Collector<'_>) -> io::Result<()> {
    static ANCHOR: LazyLock<Regex> = static_regex!(r"(?m)[:-] &\w+(?: \[\]| \{\})?$");
    let (mut rest, mut item) = (Piece::default(), Piece::default());
    // While among the items: their indent, once it is known.
    let mut indent: Option<Option<usize>> = None;
    let mut outcome = Ok(());
    for number in 1.. {
        let mut bytes = Vec::new();
        let read = input.by_ref().take(OBJECT_LIMIT as u64).read_until(b'\n', &mut bytes);
        let line = String::from_utf8_lossy(&bytes);
        let (content, depth) = (line.trim(), line.len() - line.trim_start_matches(' ').len());
        let is_last = !matches!(read, Ok(1..));
        let ends_document =
            is_last || depth == 0 && (content == "---" || content.starts_with("--- #") || content == "...");
        let begins_item = (content == "-" || content.starts_with("- "))
            && indent.is_some_and(|indent| indent.is_none_or(|indent| indent == depth));
        let ends_items =
            ends_document || depth == 0 && !begins_item && !content.is_empty() && !content.starts_with('#');
        // A later item may refer to an anchor, so from there on they are parsed together.
        if ends_items || begins_item && !item.has_anchor {
            outcome = outcome.and(item.parse().map(|items| collector.take(items)));
        }
        indent = if begins_item { Some(Some(depth)) } else { indent.filter(|_| !ends_items) };
        if ends_document {
            let parsed = rest.parse().and_then(|document| {
                let lacks_end = document.get("items").is_some() && document.get("kind").is_none();
                collector.take(document);
                if lacks_end {
                    Err(io::Error::other("it seems cut short, since its list names no kind"))
                } else {
                    Ok(())
                }
            });
            outcome = read.map(drop).and(outcome).and(parsed);
        } else {
            item.has_anchor |= indent.is_some() && line.contains('&') && ANCHOR.is_match(&line);
            if indent.is_some() { &mut item } else { &mut rest }.push(&line, number)?;
            indent = indent.or((depth == 0 && content == "items:").then_some(None));
        }
        if is_last || outcome.as_ref().is_err_and(limits::is_exceeded) {
            break;
        }
    }
    outcome
}

#[derive(Default)]
struct Piece {
    text: String,
    first_line: usize,
    has_anchor: bool,
}

impl Piece {
    fn push(&mut self, line: &str, number: usize) -> io::Result<()> {
        if self.text.is_empty() {
            self.first_line = number;
        }
        self.text.push_str(line);
        if self.text.len() >= OBJECT_LIMIT { Err(limits::exceeded(TOO_LARGE)) } else { Ok(()) }
    }

    /// Leaves it empty.
    fn parse(&mut self) -> io::Result<Value> {
        let Self { text, first_line, has_anchor } = std::mem::take(self);
        // OLM copies each CSV into every namespace, and those copies can be most of a gather.
        let is_copy = !has_anchor
            && text.contains("  olm.copiedFrom: ")
            && text.matches("kind: ClusterServiceVersion\n").count() == 1
            && !text.contains("items:\n  - apiVersion");
        if text.trim().is_empty() || is_copy {
            return Ok(Value::Null);
        }
        let options = serde_saphyr::options! {
            budget: serde_saphyr::budget! {
                max_depth: 100, max_aliases: 10_000, max_nodes: 1_000_000, max_events: 2_000_000, enforce_alias_anchor_ratio: false,
            },
            duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
            strict_booleans: true,
            non_finite_float_policy: serde_saphyr::options::NonFiniteFloatPolicy::AsString,
            // A snippet would quote the file, credentials and all.
            with_snippet: false,
        };
        serde_saphyr::from_str_with_options(&text, options).map_err(|error| {
            let said = error.to_string();
            if ["budget", "limit", "too complex"].iter().any(|word| said.contains(word)) {
                return limits::exceeded(TOO_TANGLED);
            }
            let line = error.location().and_then(|at| usize::try_from(at.line()).ok()).unwrap_or(1) + first_line - 1;
            io::Error::other(format!(
                "its YAML is broken near line {line}: {}",
                said.split(" at line ").next().unwrap_or_default()
            ))
        })
    }
}

/// Undoes what pasting adds: other line endings, non-breaking spaces, and lines that are no part of it.
struct AsTyped<R> {
    input: R,
    line: Cursor<Vec<u8>>,
}

impl<R: BufRead> Read for AsTyped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        static DEBRIS_LINE: LazyLock<Regex> = static_regex!(&format!("(?m)^(?:{DEBRIS}).*"));
        if self.line.position() == self.line.get_ref().len() as u64 {
            let mut line = Vec::new();
            self.input.by_ref().take(OBJECT_LIMIT as u64).read_until(b'\n', &mut line)?;
            if matches!(line.first(), Some(b'#' | b'/' | b'`' | b'$' | b'[' | b'E' | b'W' | b'I'))
                || memchr::memchr2(b'\r', 0xa0, &line).is_some()
            {
                let text =
                    String::from_utf8_lossy(&line).replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
                line = DEBRIS_LINE.replace_all(&text, " ").into_owned().into();
            }
            self.line = Cursor::new(line);
        }
        self.line.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each object's kind and name, and then any problem.
    fn summary(text: &str) -> String {
        let mut words = Vec::new();
        let outcome = read(text.as_bytes(), None, &mut |object| {
            words.push(format!("{}/{}", object["kind"], object["metadata"]["name"]).replace('"', ""));
        });
        words.extend(outcome.err().map(|error| error.to_string()));
        words.join(" ")
    }

    #[test]
    fn every_way_to_write_a_list_gives_its_items() {
        let list = "apiVersion: v1\nitems:\n- kind: Pod\n  metadata:\n    name: a\n  args:\n  - x\n\n- metadata: {name: b}\nkind: PodList\n";
        for text in [
            list,
            &format!("```yaml\n$ oc get pods -o yaml\n---\n{list}```").replace('\n', "\r\n").replace("  ", "\u{a0} "),
            &format!(
                "Warning: v1 is deprecated\nE0102 03:04:05.678901   12 memcache.go:287] couldn't get: a: b\n{list}"
            ),
            r#"{"type":"ADDED","object":{"kind":"Pod","metadata":{"name":"a"}}} {"type":"MODIFIED","object":{"kind":"Pod","metadata":{"name":"b"}}}"#,
            &format!("    {}", list.replace('\n', "\n    ")),
            "kind: List\nitems:\n  - kind: Pod\n    spec: &id001\n      a: 1\n    metadata: {name: a}\n  - {kind: Pod, spec: *id001, metadata: {name: b}}",
            "kind: Pod\nmetadata: {name: a}\n---\nkind: List\nitems: null\n---\nkind: Pod\nmetadata: {name: b}",
            "// saved\n# by hand\n[{\"kind\": \"Pod\", \"metadata\": {\"name\": \"a\"}}, {\"kind\": \"Pod\", \"metadata\": {\"name\": \"b\"}}]",
            r#"{"kind": "PodList", "items": [{"metadata": {"name": "a"}}]} {"items": null} [{"kind": "Pod", "metadata": {"name": "b"}}]"#,
        ] {
            assert_eq!(summary(text), "Pod/a Pod/b", "{text}");
        }
    }

    #[test]
    fn damage_costs_only_what_it_touches() {
        let pod = |name| format!("- {{kind: Pod, metadata: {{name: {name}}}}}\n");
        assert!(
            summary(&format!("items:\n{}- a: b: c\n{}kind: List", pod("a"), pod("b")))
                .starts_with("Pod/a Pod/b its YAML is broken near line 3")
        );
        assert!(summary(&format!("items:\n{}", pod("a"))).starts_with("Pod/a it seems cut short"));
        assert_eq!(summary(r#"{"items": [{"kind": "Pod", "metadata": {"name": "a"}}, {"ki"#), "Pod/a it is cut short");
    }

    #[test]
    fn bombs_are_refused() {
        let laughs: Vec<_> =
            (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9))).collect();
        let long = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(9000));
        for text in [
            format!("a0: &a0 x\n{}", laughs.concat()),
            format!("a: {}", "[".repeat(100_000)),
            format!("a:\n{}x", "- ".repeat(5000)),
            long,
        ] {
            let parser = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || summary(&text));
            assert_eq!(parser.unwrap().join().unwrap(), TOO_TANGLED);
        }
    }
}
