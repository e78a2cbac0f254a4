//! Opens a file, and tells what it is by its content and not by its name.

use std::{
    io::{self, BufReader, Cursor, Read},
    path::Path,
    sync::LazyLock,
};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use liblzma::{bufread::XzDecoder, stream};
use regex::bytes::Regex;

use super::documents::DEBRIS;
use crate::{recording, source::splitter::READ_SIZE, static_regex, text};

/// The most that an xz file may ask for. `xz -9` needs 65 MiB.
const XZ_MEMORY: u64 = 256 << 20;
/// Enough to tell any format.
pub const HEAD: usize = 4096;
/// What a pipe is waited for, since its first lines must show before the next come.
pub const MAGIC: usize = 4;

pub type Input<'a> = Box<dyn Read + Send + 'a>;

#[derive(Debug, thiserror::Error)]
#[error("cannot read {name}: {problem}")]
pub struct OpenError {
    name: String,
    problem: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Tar,
    Zip,
    /// As `kubectl get -o yaml` or `-o json` prints them.
    Objects,
    Log,
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { text::clean(&path.display().to_string()).into_owned() }
}

pub fn check(path: &Path) -> Result<(), OpenError> {
    let opened = match path.metadata() {
        _ if is_stdin(path) => Ok(()),
        Ok(metadata) if metadata.is_dir() => path.read_dir().map(drop),
        Ok(metadata) if metadata.is_file() => {
            std::fs::File::open(path).and_then(|file| open(Box::new(file), MAGIC)).map(drop)
        }
        // Looking into a pipe would take its first bytes away.
        other => other.map(drop),
    };
    opened.map_err(|error| {
        let may_be_command =
            error.kind() == io::ErrorKind::NotFound && path.components().count() == 1 && path.extension().is_none();
        let hint = if may_be_command { "\nIf a command was meant, see: ktriage --help" } else { "" };
        OpenError { name: name(path), problem: format!("{}{hint}", text::reason(&error)) }
    })
}

/// Takes any compression off. Text comes out as UTF-8. It waits for `patience` bytes before it decides.
pub fn open(input: Input<'_>, patience: usize) -> io::Result<(Format, Input<'_>)> {
    let (magic, input) = peek(input, MAGIC);
    let buffered = |input| BufReader::with_capacity(READ_SIZE, input);
    let misplaced = || io::Error::other("it is a recording, which opens only as a file of its own, unpacked");
    let (head, input) = match magic.as_slice() {
        _ if magic.starts_with(&recording::HEADER_MAGIC) => return Err(misplaced()),
        [0x1f, 0x8b, ..] => peek(Box::new(MultiGzDecoder::new(buffered(input))), patience),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            peek(Box::new(zstd::Decoder::new(input)?), patience)
        }
        [0xfd, b'7', b'z', b'X', ..] => {
            let decoder = stream::Stream::new_stream_decoder(XZ_MEMORY, stream::CONCATENATED)?;
            peek(Box::new(XzDecoder::new_stream(buffered(input), decoder)), patience)
        }
        [b'B', b'Z', b'h', b'1'..=b'9', ..] | [b'7', b'z', 0xbc, 0xaf, ..] | [b'R', b'a', b'r', b'!', ..] => {
            return Err(io::Error::other("it is a bzip2, 7z or rar file; unpack it first"));
        }
        _ => peek(input, patience),
    };
    // Without a byte order mark, UTF-16 shows by the zero beside each ASCII character.
    let encoding = match head.as_slice() {
        _ if head.starts_with(&recording::HEADER_MAGIC) => return Err(misplaced()),
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => return Ok((Format::Zip, input)),
        _ if head.get(257..262) == Some(b"ustar") => return Ok((Format::Tar, input)),
        [1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(UTF_16LE),
        [0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(UTF_16BE),
        _ => None,
    };
    let text = DecodeReaderBytesBuilder::new().encoding(encoding).strip_bom(true).utf8_passthru(true).build(input);
    let (head, text) = peek(Box::new(text), patience);
    Ok((if holds_objects(&head) { Format::Objects } else { Format::Log }, text))
}

fn holds_objects(head: &[u8]) -> bool {
    static START: LazyLock<Regex> = static_regex!(&format!(
        r#"(?x-u) ^(?: [\ \t]* (?:(?:---|{DEBRIS})[^\r\n]*)? [\r\n] )* (?:\s|\xc2\xa0)*
          (?: (?:-\ )? (?:apiVersion|kind|items|metadata|object):
            | (?:\[\s*)? \{{ (?:\s|\xc2\xa0)* (?:"(?:apiVersion|kind|items|metadata)"\s*: | "type":\s*"ADDED") )"#
    ));
    let has = |word: &str| memchr::memmem::find(head, word.as_bytes()).is_some();
    // An audit log's lines are objects too, and some programs log a kind first.
    START.is_match(head) && (has("apiVersion") || has("items")) && !has("\"audit.k8s.io/")
}

/// The first bytes, and the whole input still. An error waits its turn behind them.
fn peek(mut input: Input<'_>, at_least: usize) -> (Vec<u8>, Input<'_>) {
    let (mut head, mut filled) = (vec![0; HEAD], 0);
    while filled < at_least {
        match input.read(&mut head[filled..]) {
            Ok(0) => break,
            Ok(length) => filled += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => {
                input = Box::new(Failed(Some(error)));
                break;
            }
        }
    }
    head.truncate(filled);
    (head.clone(), Box::new(Cursor::new(head).chain(input)))
}

struct Failed(Option<io::Error>);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
