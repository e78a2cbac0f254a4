//! A table of whole objects, with the columns of their CRD or else the built-in ones.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;
use serde_json_path::JsonPath;

use super::built_in;
use crate::{
    decode::resource::identify,
    kinds::wire::{items, text, timestamp},
    model::{TableCell, TableColumn, TablePart, TableRequest, TableRow},
    static_regex,
};

type Reader = Box<dyn Fn(&Value) -> TableCell>;

pub struct TableMaker<'r> {
    request: &'r TableRequest,
    columns: Vec<(TableColumn, Reader)>,
    rows: Vec<TableRow>,
}

impl<'r> TableMaker<'r> {
    pub fn new(request: &'r TableRequest, definition: Option<&Value>) -> Self {
        let declared = definition.map(|definition| declared_columns(definition, &request.resource.api_version));
        let mut columns = declared.unwrap_or_default();
        if columns.is_empty() {
            for &(heading, read) in built_in::columns(&request.resource.kind) {
                columns.push((column(heading), Box::new(move |object| TableCell::Text(read(object).as_str().into()))));
            }
        }
        if columns.iter().all(|(column, _)| &*column.heading != "AGE") {
            columns.push((column("AGE"), Box::new(|object| date_cell(&object["metadata"]["creationTimestamp"]))));
        }
        Self { request, columns, rows: Vec::new() }
    }

    /// Does nothing if the request does not cover it.
    pub fn add(&mut self, object: &Value) {
        let id = identify(&self.request.cluster, self.request.resource.kind.clone(), &object["metadata"]);
        if self.request.covers(&id) {
            self.rows.push(TableRow { id, cells: self.columns.iter().map(|(_, read)| read(object)).collect() });
        }
    }

    /// Leaves out the columns that are empty in every row.
    pub fn finish(mut self) -> TablePart {
        let blank = TableCell::Text("".into());
        let is_used = |index: usize| self.rows.iter().any(|row| row.cells[index] != blank);
        let used: Vec<_> = (0..self.columns.len()).filter(|&index| is_used(index)).collect();
        for row in &mut self.rows {
            row.cells = used.iter().map(|&index| row.cells[index].clone()).collect();
        }
        let columns = used.iter().map(|&index| self.columns[index].0.clone()).collect();
        TablePart { columns: Some(columns), rows: self.rows.into_iter().map(Arc::new).collect() }
    }

    pub(super) fn with_all_columns(self) -> TablePart {
        let columns = self.columns.into_iter().map(|(column, _)| column).collect();
        TablePart { columns: Some(columns), rows: self.rows.into_iter().map(Arc::new).collect() }
    }
}

fn column(heading: &str) -> TableColumn {
    TableColumn { heading: heading.into(), is_wide: false }
}

fn declared_columns(definition: &Value, api_version: &str) -> Vec<(TableColumn, Reader)> {
    let spec = &definition["spec"];
    let version = api_version.rsplit('/').next().unwrap_or_default();
    let of_version = items(&spec["versions"]).filter(|own| own["name"] == version);
    // Before Kubernetes 1.16, a definition had one set of columns, and spelled the path `JSONPath`.
    let declared = of_version.chain([spec]).flat_map(|holder| items(&holder["additionalPrinterColumns"]));
    let read = |declared: &Value| -> Option<(TableColumn, Reader)> {
        let path = parse_path(declared["jsonPath"].as_str().or(declared["JSONPath"].as_str())?)?;
        let cell = if declared["type"] == "date" { date_cell } else { text_cell };
        let heading = text(&declared["name"]).to_uppercase().into();
        let column = TableColumn { heading, is_wide: declared["priority"].as_u64() > Some(0) };
        Some((column, Box::new(move |object| cell(path.query(object).first().unwrap_or(&Value::Null)))))
    };
    declared.filter_map(read).collect()
}

/// Kubernetes has a dialect of its own, in which a key after a dot may hold dashes, slashes and escaped dots.
fn parse_path(path: &str) -> Option<JsonPath> {
    static STEP: LazyLock<Regex> = static_regex!(r#""[^"]*"|'[^']*'|\.((?:\\\.|[\w/-])+)"#);
    let standard = STEP.replace_all(path, |found: &regex::Captures<'_>| match found.get(1) {
        Some(key) => format!("['{}']", key.as_str().replace(r"\.", ".")),
        None => found[0].replace(r"\.", "."),
    });
    JsonPath::parse(&format!("${standard}")).ok()
}

pub(super) fn text_cell(value: &Value) -> TableCell {
    TableCell::Text(built_in::plain(value).as_str().into())
}

fn date_cell(value: &Value) -> TableCell {
    timestamp(value).map_or_else(|| text_cell(value), TableCell::Since)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::parse_path;

    #[test]
    fn reads_the_paths_that_definitions_use() {
        let object = json!({
            "metadata": {"labels": {"hive.openshift.io/cluster-platform": "aws"}},
            "status": {"conditions": [{"type": "Ready", "status": "True"}, {"type": "a.b/c", "status": "False"}]},
        });
        for (path, expected) in [
            (r".metadata.labels.hive\.openshift\.io/cluster-platform", "aws"),
            (r".metadata.labels['hive\.openshift\.io/cluster-platform']", "aws"),
            (r#".status.conditions[?(@.type=="Ready")].status"#, "True"),
            (".status.conditions[?(@.type=='a.b/c')].status", "False"),
            (".status.conditions[-1:].type", "a.b/c"),
        ] {
            assert_eq!(parse_path(path).unwrap().query(&object).first().unwrap(), expected, "{path}");
        }
    }
}
