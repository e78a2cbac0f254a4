//! Cuts pasted text into tables, descriptions, objects and the rest.

mod block;
mod description;
mod shell;
mod table;

pub use description::{Description, Field};
pub use shell::{Prompt, client_error, is_noise};
pub use table::{Row, Table};

use crate::text;

#[derive(Default)]
pub struct Paste {
    pub tables: Vec<Table>,
    pub descriptions: Vec<Description>,
    /// Each is YAML or JSON.
    pub objects: Vec<String>,
    /// Why a command gave nothing.
    pub errors: Vec<String>,
    /// Prose, or a log.
    pub rest: String,
}

impl Paste {
    pub fn parse(text: &str) -> Self {
        let text = text::clean_lines(text);
        let mut lines: Vec<_> = text.lines().collect();
        if lines.iter().any(|line| line.starts_with("> ")) {
            for line in &mut lines {
                *line = line.strip_prefix("> ").unwrap_or(if *line == ">" { "" } else { line });
            }
        }
        let mut paste = Self::default();
        let mut prompt = Prompt::default();
        // Stray lines can stand between the rows of a table, so it stays open until another part begins.
        let mut is_in_table = false;
        let mut lines = lines.as_slice();
        while let Some(&line) = lines.first() {
            let mut taken = 1;
            if let Some(next) = Prompt::parse(line) {
                (prompt, is_in_table) = (next, false);
            } else if line.trim_start().starts_with("```") {
                is_in_table = false;
            } else if let Some(table) = Table::with_header(line, &prompt) {
                paste.tables.push(table);
                is_in_table = true;
            } else if let Some((description, length)) = Description::parse(lines) {
                paste.descriptions.push(description);
                (taken, is_in_table) = (length, false);
            } else if is_in_table && paste.tables.last_mut().is_some_and(|table| table.add_row(line)) {
                // The row has been added.
            } else if let Some(table) = Table::of_bare_pod(line, &prompt) {
                paste.tables.push(table);
                is_in_table = true;
            } else {
                taken = paste.add_other(lines);
            }
            lines = &lines[taken..];
        }
        paste
    }

    /// Returns how many lines it took.
    fn add_other(&mut self, lines: &[&str]) -> usize {
        if let Some(error) = client_error(lines[0]) {
            self.errors.push(error);
            return 1;
        }
        let block = &lines[..block::length(lines).max(1)];
        let text = block.join("\n") + "\n";
        if block::holds_objects(&text) {
            self.objects.push(text);
        } else if !is_noise(lines[0]) || !self.rest.is_empty() {
            self.rest.push_str(&text);
        }
        block.len()
    }

    pub fn has_only_objects(&self) -> bool {
        self.tables.is_empty() && self.descriptions.is_empty() && self.errors.is_empty() && self.rest.is_empty()
    }

    pub fn has_parts(&self) -> bool {
        !(self.tables.is_empty() && self.descriptions.is_empty() && self.objects.is_empty())
    }
}

/// Whether a table or a description begins at the first of these lines.
pub fn starts_part(lines: &[&str]) -> bool {
    let prompt = Prompt::default();
    description::starts(lines)
        || lines.first().is_some_and(|line| {
            Table::with_header(line, &prompt).is_some() || Table::of_bare_pod(line, &prompt).is_some()
        })
}
