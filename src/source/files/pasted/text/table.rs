//! The tables that `kubectl get` prints.

use std::sync::LazyLock;

use regex::Regex;

use super::shell::Prompt;
use crate::static_regex;

const POD_COLUMNS: [&str; 8] = ["NAMESPACE", "NAME", "READY", "STATUS", "RESTARTS", "AGE", "IP", "NODE"];

pub struct Table {
    pub prompt: Prompt,
    pub rows: Vec<Row>,
    /// Each with the position of its first character.
    columns: Vec<(String, usize)>,
}

/// Each column's name and value.
pub struct Row(Vec<(String, String)>);

impl Row {
    pub fn new<const N: usize>(columns: [&str; N], values: [&str; N]) -> Self {
        Self(columns.into_iter().zip(values).map(|(name, value)| (name.to_owned(), value.trim().to_owned())).collect())
    }

    /// Empty if it has no such column, or no value there.
    pub fn get(&self, column: &str) -> &str {
        let value = self.0.iter().find(|(name, _)| name == column).map_or("", |(_, value)| value);
        if matches!(value, "<none>" | "<unknown>" | "<unset>") { "" } else { value }
    }

    /// Without the kind that stands before it when several are listed.
    pub fn name(&self) -> &str {
        self.get("NAME").rsplit('/').next().unwrap_or_default()
    }

    /// A line of prose can have as many words as a row, so some cells must have their own shape.
    fn is_plausible(&self) -> bool {
        static NAME: LazyLock<Regex> = static_regex!(r"^[a-z0-9][\w.:/-]*(?: \(default\))?$");
        static COUNT: LazyLock<Regex> = static_regex!(r"^\d+(?: \(.*\))?$");
        static AGE: LazyLock<Regex> = static_regex!(r"^(?:(?:\d+[smhdy])+|<\w+>)(?: \(.*\))?$");
        self.0.iter().all(|(column, value)| match column.as_str() {
            "NAME" => NAME.is_match(value),
            "RESTARTS" => COUNT.is_match(value),
            "LAST SEEN" => AGE.is_match(value),
            "AGE" => value.is_empty() || AGE.is_match(value),
            "DEGRADED" => matches!(value.as_str(), "True" | "False" | "Unknown" | ""),
            _ => true,
        })
    }
}

impl Table {
    pub fn with_header(line: &str, prompt: &Prompt) -> Option<Self> {
        static HEADER: LazyLock<Regex> =
            static_regex!(r"^\s*(?:NAME|NAMESPACE|LAST SEEN)(?:\s+[A-Z][A-Z0-9()%/_.-]*)+\s*$");
        // Once a chat has collapsed the spaces, only their names show which columns have two words.
        static COLUMN: LazyLock<Regex> = static_regex!(
            r"(?:LAST|FIRST) SEEN|NOMINATED NODE|READINESS GATES|NODE SELECTOR|ACCESS MODES|RECLAIM POLICY|\S+"
        );
        if !HEADER.is_match(line) {
            return None;
        }
        let columns = COLUMN.find_iter(line).map(|name| (name.as_str().to_owned(), name.start())).collect();
        Some(Self { prompt: prompt.clone(), rows: Vec::new(), columns })
    }

    /// A pod's row with no header, as `grep` leaves it.
    pub fn of_bare_pod(line: &str, prompt: &Prompt) -> Option<Self> {
        static ROW: LazyLock<Regex> = static_regex!(
            r"^\s*([a-z0-9-]+\s+)?[a-z0-9][a-z0-9./-]*\s+\d+/\d+\s+[A-Z][\w:/]+\s+\d+(?: \(\S+ ago\))?\s+(?:\d+[smhdy])+(?:\s|$)"
        );
        let has_namespace = ROW.captures(line)?.get(1).is_some();
        let columns = POD_COLUMNS.iter().skip(usize::from(!has_namespace)).map(|&name| (name.to_owned(), 0)).collect();
        let mut table = Self { prompt: prompt.clone(), rows: Vec::new(), columns };
        table.add_row(line).then_some(table)
    }

    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|(name, _)| name == column)
    }

    /// Returns whether the line is a row of this table.
    pub fn add_row(&mut self, line: &str) -> bool {
        let row = |cells: Vec<&str>| {
            let names = self.columns.iter().map(|(name, _)| name.clone());
            Some(Row(names.zip(cells.into_iter().map(str::to_owned)).collect())).filter(Row::is_plausible)
        };
        let found = self.aligned_cells(line).and_then(row).or_else(|| row(self.spaced_cells(line)?));
        let is_row = found.is_some();
        self.rows.extend(found);
        is_row
    }

    /// `None` unless the line is laid out like the header. Only then can an empty cell be told.
    fn aligned_cells<'a>(&self, line: &'a str) -> Option<Vec<&'a str>> {
        let mut starts: Vec<_> = line.char_indices().map(|(at, _)| at).collect();
        starts.push(line.len());
        let start_of = |index: usize| self.columns.get(index).and_then(|(_, start)| starts.get(*start)).copied();
        let mut cells = Vec::new();
        for (index, (name, _)) in self.columns.iter().enumerate() {
            let (start, end) = (start_of(index).unwrap_or(line.len()), start_of(index + 1).unwrap_or(line.len()));
            let cell = line[start..end].trim_end();
            let is_apart = end == line.len() || line[start..end].ends_with("  ");
            if cell.starts_with(' ') || !is_apart || name != "MESSAGE" && cell.contains("  ") {
                return None;
            }
            cells.push(cell);
        }
        (cells.iter().filter(|cell| !cell.is_empty()).count() > 1).then_some(cells)
    }

    /// Takes a word for each column, and the rest of the line for a message.
    fn spaced_cells<'a>(&self, line: &'a str) -> Option<Vec<&'a str>> {
        static CELL: LazyLock<Regex> = static_regex!(r"\S+(?: \([^)]*\))?");
        // Without a column of a known shape, any line would do.
        if !["AGE", "RESTARTS", "LAST SEEN", "DEGRADED"].iter().any(|column| self.has(column)) {
            return None;
        }
        let mut words = CELL.find_iter(line).peekable();
        let mut cells = Vec::new();
        for (name, _) in &self.columns {
            let Some(word) = words.peek() else { break };
            // An operator that has never been installed has no version.
            if name == "VERSION" && matches!(word.as_str(), "True" | "False" | "Unknown") {
                cells.push("");
            } else if name == "MESSAGE" {
                cells.push(line[word.start()..].trim_end());
                break;
            } else {
                cells.push(words.next()?.as_str());
            }
        }
        (cells.len() >= self.columns.len().min(5)).then_some(cells)
    }
}
