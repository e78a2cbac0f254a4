//! Fits a server's columns to the screen.

use std::{borrow::Cow, sync::Arc};

use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use crate::{
    diagnosis::FindingMark,
    model::{Kind, ObjectRef, TableCell, TableColumn, TableRow, Time},
    time,
    ui::{
        pane::View,
        widgets::{
            cells, labels,
            table::{Cell, Column, Columns, Row},
        },
    },
};

const NAMESPACE_COLUMN: usize = 2;
/// The mark, the cluster, the namespace and the name.
const OWN_COLUMNS: usize = 4;
const AGE_WIDTH: usize = "9m59s".len();
/// The widths that a column grows to, each only once all columns have had the one before.
const FIRST_SHARE: usize = 9;
const SECOND_SHARE: usize = 18;
const NAME_SHARE: usize = 22;

pub struct BrowseRow {
    pub row: Arc<TableRow>,
    pub mark: Option<FindingMark>,
}

/// That it has no finding says nothing.
pub fn is_unexamined(view: View<'_>, object: &ObjectRef) -> bool {
    view.session.store().is_in_other_namespace(object)
}

pub fn cell_text(cell: &TableCell, now: Time) -> Cow<'_, str> {
    match cell {
        TableCell::Text(text) => Cow::Borrowed(text),
        TableCell::Since(time) => time::kubectl_age(now - *time).into(),
    }
}

/// The widest text of each column over all rows, so that scrolling does not move the columns.
#[derive(Default)]
pub struct Widths {
    /// Zero if no row has a namespace.
    namespace: usize,
    name: usize,
    cells: Vec<usize>,
    /// For each column, whether any row has something in it.
    has_values: Vec<bool>,
}

pub struct Fitted {
    pub columns: Columns,
    /// How many columns on the right found no room.
    pub cut_off: usize,
}

impl Widths {
    pub fn of(headings: &[TableColumn], rows: &[BrowseRow]) -> Self {
        let mut cells: Vec<_> = headings.iter().map(|column| column.heading.width()).collect();
        let (mut namespace, mut name) = (0, "NAME".len());
        let is_blank = |cell: &TableCell| matches!(cell, TableCell::Text(text) if text.is_empty() || *text == "<none>");
        let has_value =
            |index: usize| rows.iter().filter_map(|own| own.row.cells.get(index)).any(|cell| !is_blank(cell));
        let has_values = (0..headings.len()).map(has_value).collect();
        for BrowseRow { row, .. } in rows {
            namespace = namespace.max(row.id.namespace.len());
            name = name.max(row.id.name.len());
            for (widest, cell) in cells.iter_mut().zip(&row.cells) {
                *widest = (*widest).max(if let TableCell::Text(text) = cell { text.width() } else { AGE_WIDTH });
            }
        }
        // As in kubectl, since the name of an event tells nothing.
        if rows.first().is_some_and(|first| first.row.id.kind.name() == Kind::EVENT.name()) {
            name = 0;
        }
        Self { namespace: if namespace == 0 { 0 } else { namespace.max("NAMESPACE".len()) }, name, cells, has_values }
    }

    /// The columns that kubectl prints come first, then whole names, and then empty ones and those of `-o wide`.
    pub fn lay_out(&self, view: View<'_>, headings: &[TableColumn], skipped: usize, width: usize) -> Fitted {
        let namespace =
            Column::optional("NAMESPACE").grows(0, self.namespace.min(14)).grows_partly(5, self.namespace, 0);
        let name =
            Column::name("NAME", self.name.min(NAME_SHARE)).shown_if(self.name > 0).grows_partly(3, self.name, 0);
        let mut columns = vec![Column::glyph(), Column::cluster(view, "CLUSTER"), namespace, name];
        for (index, (TableColumn { heading, is_wide }, &widest)) in headings.iter().zip(&self.cells).enumerate() {
            let column = Column::served(heading);
            let (least, more) = (widest.min(FIRST_SHARE), widest.min(SECOND_SHARE));
            columns.push(if index < skipped {
                column
            } else if index == skipped && skipped > 0 {
                // Scrolling is also the way to read all of a long cell.
                column.grows_partly(0, widest, least)
            } else if *is_wide || !self.has_values[index] {
                column.grows_partly(6, more, least).grows_partly(7, widest, least)
            } else {
                column.grows(1, least).grows_partly(2, more, least).grows_partly(4, widest, least)
            });
        }
        let mut columns = Columns(columns);
        columns.grow_into(width.saturating_sub(1));
        let cut_off = (skipped..headings.len()).filter(|index| columns.width_of(OWN_COLUMNS + index) == 0).count();
        Fitted { columns, cut_off }
    }
}

impl Fitted {
    pub fn render(&self, view: View<'_>, BrowseRow { row, mark }: &BrowseRow, is_selected: bool) -> Row {
        let theme = view.theme;
        let now = view.session.store().now_on(&row.id.cluster);
        let style = mark.as_ref().map_or(theme.text, |mark| theme.severity(mark.severity));
        let badge = match mark {
            Some(mark) => theme.badge(mark.severity),
            None if is_unexamined(view, &row.id) => Span::styled("?", theme.dim),
            None => Span::default(),
        };
        let mut all = vec![
            badge.into(),
            labels::cluster(view, &row.id.cluster).into(),
            Cell::new(cells::abbreviate(&row.id.namespace, self.columns.width_of(NAMESPACE_COLUMN)), theme.dim),
            Cell::new(row.id.name.to_string(), if is_selected { theme.selection } else { style }),
        ];
        all.extend(row.cells.iter().map(|cell| Cell::new(cell_text(cell, now).into_owned(), theme.text)));
        Row::new(all)
    }
}
