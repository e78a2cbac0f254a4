//! Saves new tokens in a kubeconfig. It is edited in place, so its comments, its owner and any links to it are kept.

use std::{
    fs::{self, File, OpenOptions},
    io,
    os::unix::fs::FileExt,
    path::PathBuf,
};

use regex::{Captures, Regex};
use rustix::{
    fs::{FallocateFlags, fallocate},
    io::Errno,
};

/// Room on the disk that is set aside for tokens longer than the old ones.
const SPARE_BYTES: u64 = 16 << 10;

pub struct TokenFile(PathBuf);

/// Waits for each. A file that cannot be locked is left out, since nobody else can lock it either.
pub fn lock_all(paths: &[PathBuf]) -> Vec<File> {
    // Each is locked once, and in one order, or the wait could be endless.
    let mut paths: Vec<_> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    paths.sort();
    paths.dedup();
    paths.iter().filter_map(|path| File::open(path).ok()).filter(|file| file.lock().is_ok()).collect()
}

impl TokenFile {
    /// The first of these that has this refresh token, once it is certain that it can be written.
    pub fn holding(token: &str, paths: &[PathBuf]) -> Result<Self, String> {
        let entry = entry_pattern("refresh-token", token).map_err(|error| error.to_string())?;
        let holds_it =
            |path: &&PathBuf| path.is_file() && fs::read_to_string(path).is_ok_and(|text| entry.is_match(&text));
        let path = paths.iter().find(holds_it).ok_or("no kubeconfig file has the old one on one line, in UTF-8")?;
        let file = Self(path.clone());
        file.open_with_room().map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(file)
    }

    /// Each change is a key, its old value and its new one.
    pub fn replace<'a>(&self, changes: impl Iterator<Item = (&'a str, &'a str, &'a str)>) -> io::Result<()> {
        let mut text = fs::read_to_string(&self.0)?;
        for (key, old, new) in changes {
            text = with_value(&text, key, old, new).map_err(io::Error::other)?;
        }
        let file = self.open_with_room()?;
        file.write_all_at(text.as_bytes(), 0)?;
        file.set_len(text.len() as u64)?;
        file.sync_all()
    }

    fn open_with_room(&self) -> io::Result<File> {
        let file = OpenOptions::new().write(true).open(&self.0)?;
        match fallocate(&file, FallocateFlags::KEEP_SIZE, file.metadata()?.len(), SPARE_BYTES) {
            Err(full @ (Errno::NOSPC | Errno::DQUOT)) => Err(full.into()),
            _ => Ok(file),
        }
    }
}

/// Matches `key: value` in YAML or JSON. The groups are what comes before and after the value and its quotes.
fn entry_pattern(key: &str, value: &str) -> Result<Regex, regex::Error> {
    Regex::new(&format!(r#"(?m)({key}["']?\s*:\s*)["']?{}["']?(\s*(?:[,}}#]|$))"#, regex::escape(value)))
}

/// Users that share a token all get the new one.
fn with_value(text: &str, key: &str, old: &str, new: &str) -> Result<String, regex::Error> {
    let quoted = serde_json::Value::from(new);
    let replacement = |found: &Captures<'_>| format!("{}{quoted}{}", &found[1], &found[2]);
    Ok(entry_pattern(key, old)?.replace_all(text, replacement).into_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_value_changes_however_the_file_is_written() {
        for (before, after) in [
            ("# mine\r\nrefresh-token: r0\r\nca: r0\r\n", "# mine\r\nrefresh-token: \"$1: x\"\r\nca: r0\r\n"),
            ("{refresh-token: 'r0', a: b} # r0", "{refresh-token: \"$1: x\", a: b} # r0"),
            (r#"{"refresh-token":"r0"}"#, r#"{"refresh-token":"$1: x"}"#),
            ("refresh-token: r01\nrefresh-token: r0", "refresh-token: r01\nrefresh-token: \"$1: x\""),
        ] {
            assert_eq!(super::with_value(before, "refresh-token", "r0", "$1: x").unwrap(), after);
        }
    }
}
