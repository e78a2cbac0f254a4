//! How a recording begins and ends, in every version.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

/// The header is a frame that zstd skips, so that `zstd -dc` prints the records.
pub const MAGIC: [u8; 4] = [0x5b, 0x2a, 0x4d, 0x18];
const LABEL: &str = "ktriage-recording ";
/// The last record of a file that was closed in good order.
pub const END: &str = r#"{"type":"end"}"#;

#[derive(Clone, Copy)]
pub enum Version {
    One = 1,
    Two = 2,
}

const WRITTEN: Version = Version::Two;

pub fn is_recording(path: &Path) -> bool {
    // Looking into a pipe would take its first bytes away.
    path.is_file() && File::open(path).is_ok_and(|file| parse(&file).is_some())
}

pub fn bytes() -> Vec<u8> {
    skippable(MAGIC, format!("{LABEL}{}\n", WRITTEN as u32).as_bytes())
}

/// A frame that zstd skips.
pub fn skippable(magic: [u8; 4], content: &[u8]) -> Vec<u8> {
    let length = u32::try_from(content.len()).unwrap_or(0);
    [&magic, &length.to_le_bytes(), content].concat()
}

/// The content of the first frame and what follows it, if it is a skippable one with this magic.
pub fn split_skippable(magic: [u8; 4], bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.strip_prefix(&magic)?.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

/// The version, and the length of the header.
pub fn read(file: &File) -> io::Result<(Version, u64)> {
    let (version, length) = parse(file).ok_or_else(|| io::Error::other("it is not a recording"))?;
    match version.as_str() {
        "1" => Ok((Version::One, length)),
        "2" => Ok((Version::Two, length)),
        _ => Err(io::Error::other(format!(
            "it is a recording of format version {version}, and this ktriage reads up to version {}; use a newer one",
            WRITTEN as u32
        ))),
    }
}

fn parse(file: &File) -> Option<(String, u64)> {
    let mut start = Vec::new();
    file.take(128).read_to_end(&mut start).ok()?;
    let (length, label) = start.strip_prefix(&MAGIC)?.split_first_chunk()?;
    let version = label.strip_prefix(LABEL.as_bytes())?.iter().take_while(|byte| byte.is_ascii_graphic());
    Some((version.map(|&byte| char::from(byte)).collect(), 8 + u64::from(u32::from_le_bytes(*length))))
}
