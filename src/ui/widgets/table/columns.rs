//! A table's columns: which of them fit, how wide they are, and how a row's cells are laid out in them.

use std::borrow::Cow;

use ratatui::{
    style::Style,
    text::{Line, Span},
};

use crate::ui::{
    pane::View,
    widgets::{cells, labels},
};

/// How a cell's text is fitted to its column.
#[derive(Clone, Copy)]
enum Fit {
    CutEnd,
    CutMiddle,
    AlignRight,
    Wrap { max_lines: usize },
    Unlimited,
}

pub struct Column {
    heading: Cow<'static, str>,
    fit: Fit,
    width: usize,
    /// The blank cells after it.
    gap: usize,
    is_shown: bool,
    growth: Vec<Growth>,
}

/// A claim on the spare width. Claims are served by priority, 0 first, so the highest number is dropped first.
#[derive(Clone, Copy)]
struct Growth {
    priority: u8,
    to: usize,
    /// A column that cannot reach this width gets nothing.
    at_least: usize,
}

impl Column {
    fn new(heading: &'static str, fit: Fit, width: usize) -> Self {
        Self { heading: heading.into(), fit, width, gap: 2, is_shown: true, growth: Vec::new() }
    }

    /// Text that is cut at the end.
    pub fn text(heading: &'static str, width: usize) -> Self {
        Self::new(heading, Fit::CutEnd, width)
    }

    /// A name, which is cut in the middle.
    pub fn name(heading: &'static str, width: usize) -> Self {
        Self::new(heading, Fit::CutMiddle, width)
    }

    /// Aligned to the right, and never cut.
    pub fn number(heading: &'static str, width: usize) -> Self {
        Self::new(heading, Fit::AlignRight, width)
    }

    pub fn wrapped(heading: &'static str, width: usize, max_lines: usize) -> Self {
        Self::new(heading, Fit::Wrap { max_lines }, width)
    }

    /// A last column, which runs to the edge of the table.
    pub fn rest(heading: &'static str) -> Self {
        Self::new(heading, Fit::Unlimited, 0)
    }

    /// One glyph, with one space after it.
    pub fn glyph() -> Self {
        Self::text("", 1).gap(1)
    }

    /// The row's cluster. It is shown only when several are read.
    pub fn cluster(view: View<'_>, heading: &'static str) -> Self {
        let width = labels::cluster_width(view);
        Self::name(heading, width.unwrap_or(0)).shown_if(width.is_some())
    }

    /// A name that is dropped unless [`Columns::grow_into`] finds room for it.
    pub fn optional(heading: &'static str) -> Self {
        Self::name(heading, 0).shown_if(false)
    }

    /// Like [`Self::optional`], for text under a heading that comes from a cluster.
    pub fn served(heading: &str) -> Self {
        Self { heading: heading.to_owned().into(), ..Self::text("", 0).shown_if(false) }
    }

    pub fn gap(self, gap: usize) -> Self {
        Self { gap, ..self }
    }

    pub fn shown_if(self, is_shown: bool) -> Self {
        Self { is_shown, ..self }
    }

    /// Claims spare width for a total of `to`, or nothing.
    pub fn grows(self, priority: u8, to: usize) -> Self {
        self.grows_partly(priority, to, to)
    }

    /// Claims spare width for a total of `to`, and accepts any total from `at_least` up.
    pub fn grows_partly(mut self, priority: u8, to: usize, at_least: usize) -> Self {
        self.growth.push(Growth { priority, to, at_least: at_least.min(to) });
        self
    }

    /// The cells that it takes, with its gap.
    pub fn outer_width(&self) -> usize {
        if self.is_shown { self.width + self.gap } else { 0 }
    }

    /// The cell's text, fitted to the column, for each line that it takes.
    fn fit(&self, cell: &Cell) -> Vec<String> {
        let text = &*cell.text.content;
        let width = self.width.saturating_sub(cell.prefix.width());
        match self.fit {
            Fit::CutEnd => vec![cells::fit(text, width)],
            Fit::CutMiddle => vec![cells::fit_name(text, width)],
            Fit::AlignRight => vec![format!("{text:>width$}")],
            Fit::Unlimited => vec![text.to_owned()],
            Fit::Wrap { max_lines } => {
                let lines = cells::wrap(&Line::raw(text), width, 0, max_lines);
                lines.iter().map(|line| cells::fit(&cells::plain(line), width)).collect()
            }
        }
    }
}

pub struct Cell {
    prefix: Span<'static>,
    text: Span<'static>,
    /// Only a last column, which is never cut, can show these.
    rest: Vec<Span<'static>>,
}

impl Cell {
    pub fn new(text: impl Into<Cow<'static, str>>, style: Style) -> Self {
        Span::styled(text, style).into()
    }

    /// Puts something before the text that has its own style and is never cut.
    pub fn with_prefix(self, prefix: Span<'static>) -> Self {
        Self { prefix, ..self }
    }
}

impl From<Span<'static>> for Cell {
    fn from(text: Span<'static>) -> Self {
        Self { prefix: Span::default(), text, rest: Vec::new() }
    }
}

impl From<Line<'static>> for Cell {
    fn from(line: Line<'static>) -> Self {
        Self { rest: line.spans, ..Span::default().into() }
    }
}

pub struct Row {
    /// A line above the row, which begins a section.
    pub heading: Option<Line<'static>>,
    /// One for each column, shown or not.
    pub cells: Vec<Cell>,
    /// Lines under the cells, which ignore the columns. The cursor does not stop on them.
    pub extra_lines: Vec<Line<'static>>,
}

impl Row {
    pub fn new(cells: Vec<Cell>) -> Self {
        Self { heading: None, cells, extra_lines: Vec::new() }
    }
}

/// The columns from left to right, after the one cell of the selection marker.
pub struct Columns(pub Vec<Column>);

impl Columns {
    /// Shares out what the columns leave of `width`, by the priority of their claims.
    pub fn grow_into(&mut self, width: usize) {
        let last_gap = self.shown().last().map_or(0, |column| column.gap);
        let used = 1 + self.0.iter().map(Column::outer_width).sum::<usize>() - last_gap;
        let mut spare = width.saturating_sub(used);

        let mut claims = Vec::new();
        for (index, column) in self.0.iter().enumerate() {
            claims.extend(column.growth.iter().map(|&growth| (index, growth)));
        }
        claims.sort_by_key(|(_, growth)| growth.priority);
        for (index, Growth { to, at_least, .. }) in claims {
            let column = &mut self.0[index];
            let new_gap = if column.is_shown { 0 } else { column.gap };
            let granted = to.saturating_sub(column.width).min(spare.saturating_sub(new_gap));
            if granted > 0 && column.width + granted >= at_least {
                column.width += granted;
                column.is_shown = true;
                spare -= granted + new_gap;
            }
        }
    }

    pub fn width_of(&self, index: usize) -> usize {
        self.0[index].width
    }

    pub fn set_heading(&mut self, index: usize, heading: &'static str) {
        self.0[index].heading = heading.into();
    }

    fn shown(&self) -> impl Iterator<Item = &Column> {
        self.0.iter().filter(|column| column.is_shown)
    }

    /// The line of headings, unless no column has one.
    pub(super) fn headings(&self, style: Style) -> Option<Line<'static>> {
        if self.shown().all(|column| column.heading.is_empty()) {
            return None;
        }
        let row = Row::new(self.0.iter().map(|column| Cell::new(column.heading.clone(), style)).collect());
        self.lay_out(Span::raw(" "), row).into_iter().next()
    }

    /// Every line of a row.
    pub(super) fn lay_out(&self, marker: Span<'static>, row: Row) -> Vec<Line<'static>> {
        let mut lines = vec![Line::from(marker)];
        let mut start: usize = 1;
        let mut gap = 0;
        for (column, cell) in self.0.iter().zip(row.cells).filter(|(column, _)| column.is_shown) {
            let mut parts = column.fit(&cell).into_iter().map(|part| Span::styled(part, cell.text.style));
            lines[0].spans.extend([Span::raw(" ".repeat(gap)), cell.prefix]);
            lines[0].spans.extend(parts.next().into_iter().chain(cell.rest));
            for (part, index) in parts.zip(1..) {
                if index == lines.len() {
                    lines.push(Line::default());
                }
                let padding = start.saturating_sub(lines[index].width());
                lines[index].spans.extend([Span::raw(" ".repeat(padding)), part]);
            }
            start += column.outer_width();
            gap = column.gap;
        }
        row.heading.into_iter().chain(lines).chain(row.extra_lines).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_dropped_by_priority() {
        let headings = |width| {
            let mut columns = Columns(vec![
                Column::name("NAME", 4),
                Column::optional("NODE").grows(1, 4),
                Column::optional("AGE").grows(0, 3),
            ]);
            columns.grow_into(width);
            cells::plain(&columns.headings(Style::new()).unwrap())
        };
        assert_eq!([9, 15, 16].map(headings), [" NAME", " NAME  AGE", " NAME  NODE  AGE"]);
    }
}
