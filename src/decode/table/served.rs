//! The Table that an API server sends in place of a list or of a watched object.

use std::sync::Arc;

use chrono::TimeDelta;
use serde::Deserialize;
use serde_json::Value;

use super::collected::TableMaker;
use crate::{
    kinds::wire::{Text, items},
    model::{ObjectRef, TableCell, TableColumn, TablePart, TableRequest, TableRow, Time, api::List},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Table {
    kind: Text,
    column_definitions: List<Definition>,
    rows: List<Row>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Definition {
    name: Text,
    #[serde(rename = "type")]
    kind: Text,
    format: Text,
    priority: i32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    cells: Vec<Value>,
    object: Object,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    metadata: Identity,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Identity {
    namespace: Text,
    name: Text,
    uid: Text,
    creation_timestamp: Option<Time>,
}

/// What each cell of a row holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CellType {
    Name,
    Age,
    /// How long ago something else was.
    Date,
    Text,
}

/// `types` is kept from one call to the next, since a watch defines its columns only once.
pub fn served_table(
    request: &TableRequest,
    json: &str,
    types: &mut Vec<CellType>,
    now: Time,
) -> serde_json::Result<TablePart> {
    let table: Table = serde_json::from_str(json)?;
    if table.kind != "Table" {
        return Ok(of_whole_objects(request, &serde_json::from_str(json)?));
    }
    let mut columns = None;
    if !table.column_definitions.is_empty() {
        *types = table.column_definitions.iter().map(Definition::cell_type).collect();
        let others = table.column_definitions.iter().filter(|column| column.cell_type() != CellType::Name);
        columns = Some(others.map(Definition::column).collect());
    }
    let rows = table.rows.iter().map(|row| row.decode(request, types, now));
    Ok(TablePart { columns, rows: rows.filter(|row| request.covers(&row.id)).map(Arc::new).collect() })
}

/// An aggregated API may not know tables.
fn of_whole_objects(request: &TableRequest, answer: &Value) -> TablePart {
    let mut maker = TableMaker::new(request, None);
    for object in items(&answer["items"]).chain(answer["metadata"].get("name").map(|_| answer)) {
        maker.add(object);
    }
    maker.with_all_columns()
}

impl Definition {
    fn cell_type(&self) -> CellType {
        if self.format == "name" {
            CellType::Name
        } else if self.name.eq_ignore_ascii_case("age") {
            CellType::Age
        } else if self.kind == "date" {
            CellType::Date
        } else {
            CellType::Text
        }
    }

    fn column(&self) -> TableColumn {
        TableColumn { heading: self.name.to_uppercase().into(), is_wide: self.priority > 0 }
    }
}

impl Row {
    fn decode(&self, request: &TableRequest, types: &[CellType], now: Time) -> TableRow {
        let Identity { namespace, name, uid, creation_timestamp } = &self.object.metadata;
        let cell = |(cell_type, value): (&CellType, &Value)| {
            let since = match cell_type {
                CellType::Name => return None,
                CellType::Age => *creation_timestamp,
                CellType::Date => value.as_str().and_then(|age| time_ago(age, now)),
                CellType::Text => None,
            };
            Some(since.map_or_else(|| super::collected::text_cell(value), TableCell::Since))
        };
        TableRow {
            id: ObjectRef {
                cluster: request.cluster.clone(),
                namespace: namespace.shared_name(),
                name: name.name(),
                kind: request.resource.kind.clone(),
                uid: uid.name(),
            },
            cells: types.iter().zip(&self.cells).filter_map(cell).collect(),
        }
    }
}

/// The server prints a date as an age such as `3d4h`, and does not send the row again as that grows.
fn time_ago(age: &str, now: Time) -> Option<Time> {
    now.checked_sub_signed(TimeDelta::from_std(humantime::parse_duration(age).ok()?).ok()?)
}
