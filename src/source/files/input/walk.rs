//! The entries of a folder, a tar file or a zip file, one after another. No link is ever followed.

use std::{
    fs::File,
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
};

use walkdir::WalkDir;
use zip::{ZipArchive, read::ZipFile};

use crate::{
    source::files::limits::{self, ArchiveLimits, ByteLimit},
    text,
};

/// For the long names and attributes of one entry, which are read into memory.
const HEADER_LIMIT: u64 = 1 << 20;

pub struct WalkEntry<'a> {
    pub path: String,
    pub size: u64,
    pub body: EntryBody<'a>,
}

pub enum EntryBody<'a> {
    OnDisk(PathBuf),
    /// It can be read only until the next entry is asked for.
    Streamed(&'a mut dyn Read),
    Unreadable(String),
}

pub type Visit<'v> = &'v mut dyn FnMut(WalkEntry<'_>) -> io::Result<()>;

fn link<'a>() -> EntryBody<'a> {
    EntryBody::Unreadable("it is a link or a special file, which is never followed".to_owned())
}

pub fn folder(root: &Path, limits: &mut ArchiveLimits, visit: Visit<'_>) -> io::Result<()> {
    for entry in WalkDir::new(root).min_depth(1).sort_by(|a, b| a.file_name().cmp(b.file_name())) {
        let (path, size, body) = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) if entry.file_type().is_file() => (
                entry.path().to_owned(),
                entry.metadata().map_or(0, |metadata| metadata.len()),
                EntryBody::OnDisk(entry.into_path()),
            ),
            Ok(entry) => (entry.into_path(), 0, link()),
            Err(error) => {
                let why = error.io_error().map_or_else(|| text::reason(&error), |cause| text::reason(cause));
                (error.path().unwrap_or(root).to_owned(), 0, EntryBody::Unreadable(why))
            }
        };
        limits.count(1, size)?;
        visit(WalkEntry { path: path.strip_prefix(root).unwrap_or(&path).to_string_lossy().into_owned(), size, body })?;
    }
    Ok(())
}

pub fn tar(input: impl Read, limits: &mut ArchiveLimits, visit: Visit<'_>) -> io::Result<()> {
    let limit = ByteLimit::new(HEADER_LIMIT);
    let mut archive = tar::Archive::new(limit.guard(input, "the name of an entry is longer than the limit of 1 MiB"));
    for entry in archive.entries()? {
        let mut entry = entry?;
        let kind = entry.header().entry_type();
        let size = entry.size();
        limits.count(1, size)?;
        limit.reset(size + HEADER_LIMIT);
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if kind.is_file() || kind.is_contiguous() {
            visit(WalkEntry {
                path,
                size,
                body: EntryBody::Streamed(&mut ExactSize { input: &mut entry, left: size }),
            })?;
        } else if !kind.is_dir() && !kind.is_pax_global_extensions() {
            visit(WalkEntry { path, size: 0, body: link() })?;
        }
    }
    // Reading on verifies the checksum of the compression. If nothing is left, the tar file lacks its end marker.
    match io::copy(&mut archive.into_inner().take(HEADER_LIMIT / 2), &mut io::sink())? {
        0 => Err(cut_short()),
        _ => Ok(()),
    }
}

/// `None` if the index at the end of the file is missing, so that it must be read with [`zip_stream`].
pub fn zip_index(file: File) -> Option<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(file)).ok()
}

pub fn zip(
    mut archive: ZipArchive<BufReader<File>>,
    limits: &mut ArchiveLimits,
    visit: Visit<'_>,
    progress: &dyn Fn(u64, u64),
) -> io::Result<()> {
    let count = archive.len();
    let sizes = (0..count).filter_map(|index| Some(archive.by_index_raw(index).ok()?.size()));
    limits.count(count, sizes.fold(0, u64::saturating_add))?;
    for index in 0..count {
        progress(index as u64, count as u64);
        let path = archive.by_index_raw(index).map(|entry| zip_path(&entry)).unwrap_or_default();
        match archive.by_index(index) {
            Ok(entry) => zip_entry(entry, visit)?,
            Err(error) => visit(WalkEntry { path, size: 0, body: EntryBody::Unreadable(text::reason(&error)) })?,
        }
    }
    Ok(())
}

pub fn zip_stream(input: impl Read, limits: &mut ArchiveLimits, visit: Visit<'_>) -> io::Result<()> {
    let mut input = BufReader::new(input);
    while let Some(entry) = zip::read::read_zipfile_from_stream(&mut input)? {
        limits.count(1, entry.size())?;
        zip_entry(entry, visit)?;
    }
    Ok(())
}

fn zip_path<R: Read>(entry: &ZipFile<'_, R>) -> String {
    String::from_utf8_lossy(entry.name_raw()).replace('\\', "/")
}

fn zip_entry<R: Read>(mut entry: ZipFile<'_, R>, visit: Visit<'_>) -> io::Result<()> {
    let path = zip_path(&entry);
    let size = entry.size();
    if path.ends_with('/') {
        return Ok(());
    }
    if entry.is_symlink() {
        return visit(WalkEntry { path, size: 0, body: link() });
    }
    visit(WalkEntry { path, size, body: EntryBody::Streamed(&mut ExactSize { input: &mut entry, left: size }) })
}

fn cut_short() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "it is cut short")
}

/// An entry that must have exactly the size that it declared.
struct ExactSize<R> {
    input: R,
    left: u64,
}

impl<R: Read> Read for ExactSize<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        if length == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(cut_short());
        }
        self.left =
            self.left.checked_sub(length as u64).ok_or_else(|| limits::exceeded("an entry is larger than it says"))?;
        Ok(length)
    }
}
