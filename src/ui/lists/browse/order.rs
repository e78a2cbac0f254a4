//! The orders that the objects of a kind can be sorted in.

use std::cmp::{Ordering, Reverse};

use super::columns::BrowseRow;
use crate::model::{TableCell, TableColumn, api::quantity};

#[derive(Clone, Copy, Default)]
pub enum Order {
    /// Causes, then symptoms, and then the rest as kubectl lists them.
    #[default]
    Worst,
    Name,
    Column(usize),
}

impl Order {
    pub fn next(self, columns: usize) -> Self {
        let column = match self {
            Self::Worst => return Self::Name,
            Self::Name => 0,
            Self::Column(index) => index + 1,
        };
        if column < columns { Self::Column(column) } else { Self::Worst }
    }

    pub fn label(self, headings: &[TableColumn]) -> Option<String> {
        match self {
            Self::Worst => None,
            Self::Name => Some("by name".to_owned()),
            Self::Column(index) => Some(format!("by {}", headings.get(index)?.heading.to_lowercase())),
        }
    }

    pub fn sort(self, rows: &mut [BrowseRow]) {
        rows.sort_unstable_by(|a, b| self.compare(a, b).then_with(|| a.row.id.cmp(&b.row.id)));
    }

    fn compare(self, a: &BrowseRow, b: &BrowseRow) -> Ordering {
        let badness = |own: &BrowseRow| Reverse(own.mark.as_ref().map(|mark| (mark.is_cause, mark.severity)));
        match self {
            Self::Worst => badness(a).cmp(&badness(b)),
            Self::Name => a.row.id.name.cmp(&b.row.id.name),
            Self::Column(index) => compare_cells(a.row.cells.get(index), b.row.cells.get(index)),
        }
    }
}

/// The youngest first, and `9` before `10` and `2Gi`. Amounts come before text.
fn compare_cells(a: Option<&TableCell>, b: Option<&TableCell>) -> Ordering {
    fn key(cell: Option<&TableCell>) -> (f64, &str) {
        match cell {
            #[expect(clippy::cast_precision_loss, reason = "seconds fit")]
            Some(TableCell::Since(time)) => (-time.timestamp() as f64, ""),
            Some(TableCell::Text(text)) => (text.split([' ', '/']).next().and_then(quantity).unwrap_or(f64::MAX), text),
            None => (f64::INFINITY, ""),
        }
    }
    let (a, b) = (key(a), key(b));
    a.0.total_cmp(&b.0).then(a.1.cmp(b.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_sort_by_their_value() {
        let mut cells =
            ["10 (2m ago)", "<none>", "2Gi", "9", "500Mi", "Bound"].map(|text| TableCell::Text(text.into()));
        cells.sort_by(|a, b| compare_cells(Some(a), Some(b)));
        assert_eq!(
            cells,
            ["9", "10 (2m ago)", "500Mi", "2Gi", "<none>", "Bound"].map(|text| TableCell::Text(text.into()))
        );
    }
}
