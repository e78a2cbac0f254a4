//! How one pod template differs from another.

use crate::{difference, model::api::Template};

pub fn difference(old: &Template, new: &Template) -> String {
    let [old, new] = [old, new].map(|template| serde_json::to_value(template).unwrap_or_default());
    difference::summary(&old, &new, tidy)
        .unwrap_or_else(|| "its template differs in a field that was not compared".to_owned())
}

/// A number that a template leaves out is held as zero.
fn tidy<'p>(path: &'p str, value: &str) -> Option<&'p str> {
    let is_unset = value == "0" && path.ends_with("Seconds");
    if is_unset || path.ends_with("-hash") { None } else { Some(path.split_once('.')?.1) }
}
