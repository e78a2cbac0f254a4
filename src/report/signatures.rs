//! The output of `signatures list` and `signatures show`.

use std::io::{self, Write};

use crate::{
    analysis::signature::{Catalogue, Signature},
    text,
};

pub fn list(out: &mut impl Write, catalogue: &Catalogue) -> io::Result<()> {
    let mut signatures: Vec<_> = catalogue.signatures().collect();
    signatures.sort_by_key(|signature| (signature.category, &signature.id));
    let width = signatures.iter().map(|signature| signature.id.len()).max().unwrap_or(0);
    writeln!(out, "{:width$}  {:7}  TITLE", "ID", "KIND")?;
    for signature in signatures {
        writeln!(out, "{:width$}  {:7}  {}", signature.id, signature.category.word(), signature.title)?;
    }
    Ok(())
}

pub fn show(out: &mut impl Write, signature: &Signature) -> io::Result<()> {
    let one = |value: &dyn ToString| vec![value.to_string()];
    let some = |value: &Option<String>| value.iter().cloned().collect();
    let rows = [
        ("id", one(&signature.id)),
        ("kind", one(&signature.category.word())),
        ("title", one(&signature.title)),
        ("cause", one(&signature.cause)),
        ("next", signature.next.clone()),
        ("remedy", some(&signature.remedy)),
        ("fixed in", some(&signature.fixed_in)),
        ("link", some(&signature.link)),
        ("text", signature.text.iter().map(|pattern| pattern.source.clone()).collect()),
        ("unless", signature.unless.iter().map(|pattern| pattern.source.clone()).collect()),
        ("frames", signature.frames.clone()),
        ("reason", signature.reason.clone()),
        ("condition", some(&signature.condition)),
        ("container", signature.container.clone()),
        ("image", signature.image.clone()),
        ("after", signature.after.iter().map(ToString::to_string).collect()),
        ("count", signature.count.iter().map(ToString::to_string).collect()),
        ("within", signature.within.iter().map(|within| humantime::format_duration(*within).to_string()).collect()),
        ("defined at", one(&signature.defined_at)),
    ];
    for (label, values) in rows {
        for value in values {
            writeln!(out, "{label:<10}  {}", text::clean(&value))?;
        }
    }
    Ok(())
}
