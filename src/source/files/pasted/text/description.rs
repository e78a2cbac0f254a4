//! The output of `kubectl describe`, as a tree of fields and a table of events.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    block::indent,
    shell::Prompt,
    table::{Row, Table},
};
use crate::static_regex;

/// No kind nests its fields deeper, apart from the specs of custom resources, which are not used.
const DEPTH_LIMIT: usize = 8;
/// The kubelet keeps no more lines of a container's last message.
const MESSAGE_LINES: usize = 100;

pub struct Description {
    pub fields: Field,
    /// With the columns of `get events`, but for the object.
    pub events: Vec<Row>,
}

/// A line, with those that are indented below it. A line that is no `Key: value` has only a value.
#[derive(Default)]
pub struct Field {
    pub key: String,
    pub text: String,
    pub children: Vec<Self>,
}

impl Field {
    pub fn child(&self, key: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.key == key)
    }

    /// Empty if there is no such field, or if it has no value.
    pub fn value(&self, key: &str) -> &str {
        self.child(key).map(|child| &*child.text).filter(|text| !matches!(*text, "<none>" | "<unset>")).unwrap_or("")
    }

    pub fn below(&self, key: &str) -> &[Self] {
        self.child(key).map_or(&[], |child| &child.children)
    }

    /// The values of a field that has one on each line.
    pub fn lines(&self, key: &str) -> impl Iterator<Item = &str> {
        let further = self.below(key).iter().map(|line| &*line.text);
        std::iter::once(self.value(key)).chain(further).filter(|line| !line.is_empty())
    }
}

/// The events are often copied without the fields above them.
pub fn starts(lines: &[&str]) -> bool {
    static NAME: LazyLock<Regex> = static_regex!(r"^\s*Name:\s+[a-z0-9][\w.:-]*\s*$");
    static SECOND: LazyLock<Regex> = static_regex!(r"^\s*(?:Namespace|Roles|Labels|Priority|Node):");
    match lines {
        [first, rest @ ..] if NAME.is_match(first) => rest.iter().take(2).any(|line| SECOND.is_match(line)),
        [first, ..] => is_event_header(first),
        [] => false,
    }
}

fn is_event_header(line: &str) -> bool {
    line.split_whitespace().eq(["Type", "Reason", "Age", "From", "Message"])
}

impl Description {
    /// With how many lines it has.
    pub fn parse(lines: &[&str]) -> Option<(Self, usize)> {
        if !starts(lines) {
            return None;
        }
        let (fields, length) = read_fields(lines);
        let (events, event_lines) = read_events(&lines[length..]);
        Some((Self { fields, events }, length + event_lines))
    }
}

fn read_fields(lines: &[&str]) -> (Field, usize) {
    let margin = indent(lines[0]);
    // The fields that are still open, each with its indent.
    let mut open = Vec::<(usize, Field)>::new();
    let mut root = Field::default();
    let mut index = 0;
    while let Some(&line) = lines.get(index) {
        let (key, text) = split_field(line);
        let is_blank = line.trim().is_empty();
        let is_after_blank = index > 0 && lines[index - 1].trim().is_empty();
        let is_outside = indent(line) <= margin && !is_blank && key.is_empty() && is_after_blank;
        if is_event_header(line) || index > 0 && (is_outside || begins_another_part(&lines[index..], margin)) {
            break;
        }
        index += 1;
        if key == "Events" && !text.is_empty() {
            break;
        }
        if is_blank {
            continue;
        }
        let mut field = Field { key: key.to_owned(), text: text.to_owned(), children: Vec::new() };
        if key == "Message" && indent(line) > margin {
            let further = &lines[index..index + further_lines(&lines[index..], indent(line))];
            field.text = [text].iter().chain(further).map(|line| line.trim()).collect::<Vec<_>>().join(" ");
            index += further.len();
        }
        close(&mut open, &mut root, indent(line));
        open.push((indent(line), field));
    }
    close(&mut open, &mut root, 0);
    (root, index)
}

fn begins_another_part(lines: &[&str], margin: usize) -> bool {
    let line = lines[0];
    indent(line) <= margin
        && (starts(lines)
            || line.trim_start().starts_with("```")
            || Prompt::parse(line).is_some()
            || Table::with_header(line, &Prompt::default()).is_some())
}

fn split_field(line: &str) -> (&str, &str) {
    static KEY: LazyLock<Regex> = static_regex!(r"^[A-Za-z0-9][\w./-]*(?: [\w-]+){0,6}:(?:\s|$)");
    let line = line.trim();
    KEY.find(line).map_or(("", line), |key| (key.as_str().trim_end().trim_end_matches(':'), line[key.end()..].trim()))
}

/// A message is printed as it is, so its further lines are not indented. It goes on until the field that follows it.
fn further_lines(lines: &[&str], margin: usize) -> usize {
    let follows = |line: &&str| {
        indent(line) == margin
            && matches!(split_field(line).0, "Exit Code" | "Observed Generation" | "Reason" | "Status")
    };
    let is_last_field = lines.first().is_some_and(|line| {
        let key = split_field(line).0;
        !key.is_empty() && (1..=margin).contains(&indent(line)) || key == "Events"
    });
    if is_last_field { 0 } else { lines.iter().take(MESSAGE_LINES).position(follows).unwrap_or(0) }
}

/// Ends the open fields that a line with this indent is not below.
fn close(open: &mut Vec<(usize, Field)>, root: &mut Field, indent: usize) {
    while open.len() >= DEPTH_LIMIT || open.last().is_some_and(|(own, _)| *own >= indent) {
        let Some((_, field)) = open.pop() else { return };
        open.last_mut().map_or(&mut *root, |(_, parent)| parent).children.push(field);
    }
}

fn read_events(lines: &[&str]) -> (Vec<Row>, usize) {
    // Older versions give the source as `kubelet, NODE`, and some events have none.
    static EVENT: LazyLock<Regex> = static_regex!(
        r"^\s*(Normal|Warning)\s+(\S+)\s+((?:\w+|<\w+>)(?: \([^)]*\))?)\s+(?:[a-z][\w./-]*(?:, \S+)?\s+)?(\S.*)"
    );
    if !lines.first().is_some_and(|line| is_event_header(line)) {
        return (Vec::new(), 0);
    }
    let mut events = Vec::new();
    let mut length = 1;
    for (index, line) in lines.iter().enumerate().skip(1) {
        if let Some(found) = EVENT.captures(line) {
            let (_, values) = found.extract();
            events.push(Row::new(["TYPE", "REASON", "LAST SEEN", "MESSAGE"], values));
            length = index + 1;
        } else if begins_another_part(&lines[index..], usize::MAX) {
            break;
        }
    }
    (events, length)
}
