//! The objects in a YAML or JSON file, one at a time. A list is never held whole, and a broken item costs only itself.

mod collector;
mod json;
mod object;
pub mod paste;
mod printed;
mod yaml;

use std::io::{self, BufRead, BufReader, Read};

use collector::Collector;
pub use collector::ObjectType;
pub use object::Object;
use paste::PasteRepair;
use yaml::SkipTest;

use crate::source::splitter::READ_SIZE;

/// For a thread that parses. The parser recurses, with large frames, as deep as the limit on nesting allows.
pub const STACK_SIZE: usize = 32 << 20;

/// Reads all that can be read, and then returns the first error. `default_type` is for items that name no type.
pub fn read(
    input: impl Read,
    default_type: Option<ObjectType>,
    can_skip: SkipTest,
    on_object: &mut dyn FnMut(Object),
) -> io::Result<()> {
    let mut input = PasteRepair::new(BufReader::with_capacity(READ_SIZE, input));
    let mut collector = Collector::new(default_type, on_object);
    let is_json = matches!(input.fill_buf()?.trim_ascii_start().first(), Some(b'{' | b'['));
    if is_json { json::read(input, &mut collector) } else { yaml::read(input, can_skip, &mut collector) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each object's kind and name, and then any problem.
    fn summary(text: &str) -> String {
        let mut words = Vec::new();
        let outcome = read(text.as_bytes(), None, |_| false, &mut |object| {
            words.push(format!("{}/{}", object.head["kind"], object.head["metadata"]["name"]).replace('"', ""));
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
            assert_eq!(parser.unwrap().join().unwrap(), yaml::TOO_COMPLEX);
        }
    }
}
