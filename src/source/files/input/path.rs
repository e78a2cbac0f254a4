//! The paths on the command line, and the names of files.

use std::{fs::File, io, path::Path};

use super::sniff;
use crate::text;

/// In the order in which they come off a name such as `hub.tar.gz`.
pub const ARCHIVE_EXTENSIONS: [&str; 8] = [".gz", ".xz", ".zst", ".tgz", ".txz", ".tzst", ".tar", ".zip"];

#[derive(Debug, thiserror::Error)]
#[error("cannot read {name}: {problem}")]
pub struct OpenError {
    name: String,
    problem: String,
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { text::clean(&path.display().to_string()).into_owned() }
}

/// `hub`, of `cases/hub.tar.gz`.
pub fn stem(name: &str) -> String {
    let file = name.rsplit('/').next().unwrap_or(name);
    ARCHIVE_EXTENSIONS.iter().fold(file, |file, extension| file.strip_suffix(extension).unwrap_or(file)).to_owned()
}

pub fn is_archive_name(file: &str) -> bool {
    ARCHIVE_EXTENSIONS.iter().any(|extension| file.ends_with(extension))
}

pub fn check(path: &Path) -> Result<(), OpenError> {
    try_open(path).map_err(|error| {
        let may_be_command =
            error.kind() == io::ErrorKind::NotFound && path.components().count() == 1 && path.extension().is_none();
        let hint = if may_be_command { "\nIf a command was meant, see: ktriage --help" } else { "" };
        OpenError { name: name(path), problem: format!("{}{hint}", text::reason(&error)) }
    })
}

fn try_open(path: &Path) -> io::Result<()> {
    if is_stdin(path) {
        return Ok(());
    }
    // A pipe is left alone, since looking into it would consume its first bytes.
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        path.read_dir()?;
    } else if metadata.is_file() {
        sniff::open(Box::new(File::open(path)?), sniff::MAGIC)?;
    }
    Ok(())
}
