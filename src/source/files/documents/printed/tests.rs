use proptest::prelude::*;
use serde_json::Value;

use super::{item_to_json, to_json};
use crate::source::files::documents::yaml;

const PRINTED: &str = r#"apiVersion: v1
data:
  "80": 'it''s: folded

    twice'
  empty: {}
  script: |
    #!/bin/sh

      echo "a\b"	c
  text: |2-
      indented
    less
metadata:
  managedFields:
  - fieldsV1:
      .: {}
      k:{"name":"a"}: {}
    time: "2026-01-02T03:04:05Z"
  note: a plain one that
    goes on, - to here
  nothing:
spec:
  args:
  - --at=http://a:80/#b
  - - -1
    - 10.0.0.1
  - "a\n\"b\" \
    \ c
    é"
  cpu: 100m
  paused: false
"#;

const PIECES: [&str; 34] = [
    "\n",
    " ",
    "  ",
    "\t",
    ": ",
    ":",
    "- ",
    "-",
    "#",
    " #",
    "'",
    "\"",
    "\\",
    "|",
    "|+",
    ">",
    "{",
    "[",
    ",",
    "&a ",
    "*a",
    "!",
    "? ",
    "0",
    ".",
    "e",
    "_",
    "0x",
    "~",
    "null",
    "True",
    "é",
    "\n  cpu: 1\n",
    "\n\n",
];

fn both_ways(text: &str) -> Option<(Value, Option<Value>)> {
    Some((serde_json::from_str(&to_json(text)?).unwrap(), yaml::parse(text.to_owned(), 1).ok()))
}

#[test]
fn what_kubectl_prints_is_taken_and_reads_as_with_the_full_parser() {
    let (ours, theirs) = both_ways(PRINTED).unwrap();
    assert_eq!(Some(&ours), theirs.as_ref());
    let item = format!("- {}\n", PRINTED.trim_end().replace('\n', "\n  "));
    assert_eq!(serde_json::from_str::<Value>(&item_to_json(&item).unwrap()).unwrap(), ours);
    assert_eq!(item_to_json(&item.repeat(2)), None);
}

proptest! {
    #![proptest_config(crate::seeded(4000))]

    #[test]
    fn whatever_is_taken_reads_as_with_the_full_parser(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, prop::sample::select(&PIECES[..])), 1..3),
    ) {
        let mut text = PRINTED.to_owned();
        for (at, removed, piece) in edits {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + removed), piece);
        }
        if let Some((ours, theirs)) = both_ways(&text) {
            prop_assert_eq!(Some(ours), theirs, "{}", text);
        }
    }

    #[test]
    fn a_short_value_has_the_type_that_the_full_parser_gives_it(value in "[-+._019eExob~naifNI]{1,5}") {
        if let Some((ours, theirs)) = both_ways(&format!("a: {value}\n")).into_iter().chain(both_ways(&format!("{value}: a\n"))).find(|(a, b)| Some(a) != b.as_ref()) {
            prop_assert_eq!(Some(ours), theirs);
        }
    }
}
