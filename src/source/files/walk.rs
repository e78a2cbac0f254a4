//! The entries of a folder, a tar file or a zip file, one after another. No link is ever followed.

use std::{
    fs::File,
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
};

use walkdir::WalkDir;
use zip::{ZipArchive, read::ZipFile};

use super::limits::{self, Allowance, Meter};
use crate::text;

/// For the long names and attributes of one entry, which are read into memory.
const HEADER_ROOM: u64 = 1 << 20;

pub struct Entry<'a> {
    pub path: String,
    pub size: u64,
    pub body: Body<'a>,
}

pub enum Body<'a> {
    OnDisk(PathBuf),
    /// It can be read only until the next entry is asked for.
    Passing(&'a mut dyn Read),
    Unreadable(String),
}

pub type Visitor<'v> = &'v mut dyn FnMut(Entry<'_>) -> io::Result<()>;

fn link<'a>() -> Body<'a> {
    Body::Unreadable("it is a link or a special file, which is never followed".to_owned())
}

pub fn folder(root: &Path, meter: &mut Meter, visit: Visitor<'_>) -> io::Result<()> {
    for entry in WalkDir::new(root).min_depth(1).sort_by(|a, b| a.file_name().cmp(b.file_name())) {
        let (path, size, body) = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) if entry.file_type().is_file() => (
                entry.path().to_owned(),
                entry.metadata().map_or(0, |metadata| metadata.len()),
                Body::OnDisk(entry.into_path()),
            ),
            Ok(entry) => (entry.into_path(), 0, link()),
            Err(error) => {
                let why = error.io_error().map_or_else(|| text::reason(&error), |cause| text::reason(cause));
                (error.path().unwrap_or(root).to_owned(), 0, Body::Unreadable(why))
            }
        };
        meter.count(1, size)?;
        visit(Entry { path: path.strip_prefix(root).unwrap_or(&path).to_string_lossy().into_owned(), size, body })?;
    }
    Ok(())
}

pub fn tar(input: impl Read, meter: &mut Meter, visit: Visitor<'_>) -> io::Result<()> {
    let allowance = Allowance::new(HEADER_ROOM);
    let mut archive =
        tar::Archive::new(allowance.guard(input, "the name of an entry is longer than the limit of 1 MiB"));
    for entry in archive.entries()? {
        let mut entry = entry?;
        let (kind, size) = (entry.header().entry_type(), entry.size());
        meter.count(1, size)?;
        allowance.renew(size + HEADER_ROOM);
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if kind.is_file() || kind.is_contiguous() {
            visit(Entry { path, size, body: Body::Passing(&mut Whole(&mut entry, size)) })?;
        } else if !kind.is_dir() && !kind.is_pax_global_extensions() {
            visit(Entry { path, size: 0, body: link() })?;
        }
    }
    // The checksum of the compression comes last, and a tar file that stops between two entries lacks its end mark.
    match io::copy(&mut archive.into_inner().take(HEADER_ROOM / 2), &mut io::sink())? {
        0 => Err(cut_short()),
        _ => Ok(()),
    }
}

/// Says `false` if the index at its end is missing, so that it must be read as a stream.
pub fn zip(file: File, meter: &mut Meter, visit: Visitor<'_>, progress: &dyn Fn(usize, usize)) -> io::Result<bool> {
    let Ok(mut archive) = ZipArchive::new(BufReader::new(file)) else { return Ok(false) };
    let count = archive.len();
    let sizes = (0..count).filter_map(|index| Some(archive.by_index_raw(index).ok()?.size()));
    meter.count(count, sizes.fold(0, u64::saturating_add))?;
    for index in 0..count {
        progress(index, count);
        let path = archive.by_index_raw(index).map(|entry| zip_path(&entry)).unwrap_or_default();
        match archive.by_index(index) {
            Ok(entry) => zip_entry(entry, visit)?,
            Err(error) => visit(Entry { path, size: 0, body: Body::Unreadable(text::reason(&error)) })?,
        }
    }
    Ok(true)
}

pub fn zip_stream(input: impl Read, meter: &mut Meter, visit: Visitor<'_>) -> io::Result<()> {
    let mut input = BufReader::new(input);
    while let Some(entry) = zip::read::read_zipfile_from_stream(&mut input)? {
        meter.count(1, entry.size())?;
        zip_entry(entry, visit)?;
    }
    Ok(())
}

fn zip_path<R: Read>(entry: &ZipFile<'_, R>) -> String {
    String::from_utf8_lossy(entry.name_raw()).replace('\\', "/")
}

fn zip_entry<R: Read>(mut entry: ZipFile<'_, R>, visit: Visitor<'_>) -> io::Result<()> {
    let (path, size) = (zip_path(&entry), entry.size());
    if path.ends_with('/') {
        return Ok(());
    }
    if entry.is_symlink() {
        return visit(Entry { path, size: 0, body: link() });
    }
    visit(Entry { path, size, body: Body::Passing(&mut Whole(&mut entry, size)) })
}

fn cut_short() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "it is cut short")
}

/// An entry that must have exactly the size that it declared.
struct Whole<R>(R, u64);

impl<R: Read> Read for Whole<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        if length == 0 && self.1 > 0 && !buffer.is_empty() {
            return Err(cut_short());
        }
        self.1 =
            self.1.checked_sub(length as u64).ok_or_else(|| limits::exceeded("an entry is larger than it says"))?;
        Ok(length)
    }
}
