//! Opens a file as UTF-8 text, going by its content and not by its name.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::model::text;

type Input<'a> = Box<dyn Read + 'a>;

#[derive(Debug, thiserror::Error)]
#[error("cannot read {name}: {problem}")]
pub struct OpenError {
    name: String,
    problem: String,
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { text::clean(&path.display().to_string()).into_owned() }
}

pub(super) fn check(path: &Path) -> Result<(), OpenError> {
    let fail = |problem: String| OpenError { name: name(path), problem };
    let describe =
        |error: io::Error| fail(error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase());
    if is_stdin(path) {
        return Ok(());
    }
    let may_be_command = path.components().count() == 1 && path.extension().is_none();
    let hint = |error: OpenError| {
        if may_be_command {
            fail(format!("{}\nIf a command was meant, see: ktriage --help", error.problem))
        } else {
            error
        }
    };
    match path.metadata().map_err(describe).map_err(hint)? {
        metadata if metadata.is_dir() => Err(fail("it is a folder; name the log files in it".to_owned())),
        // Looking into a pipe would take its first bytes away.
        metadata if metadata.is_file() => decoded(path).map(drop).or_else(|error| match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::Unsupported => Err(describe(error)),
            _ => Ok(()),
        }),
        _ => Ok(()),
    }
}

pub(super) fn decoded(path: &Path) -> io::Result<Input<'static>> {
    decode(if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

pub(super) fn decode(input: Input<'_>) -> io::Result<Input<'_>> {
    let (magic, input) = peek(input)?;
    let (start, input) = peek(match magic.as_slice() {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(input)),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Box::new(zstd::Decoder::new(input)?),
        [b'P', b'K', 3, 4] | [0xfd, b'7', b'z', b'X'] | [b'B', b'Z', b'h', b'1'..=b'9'] => {
            return Err(io::Error::new(io::ErrorKind::Unsupported, "it is a zip, xz or bzip2 file; unpack it first"));
        }
        _ => input,
    })?;
    // Without a byte order mark, UTF-16 shows by the zero beside each ASCII character.
    let encoding = match start.as_slice() {
        [1..=0x7f, 0, 1..=0x7f, 0] => Some(UTF_16LE),
        [0, 1..=0x7f, 0, 1..=0x7f] => Some(UTF_16BE),
        _ => None,
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).strip_bom(true).utf8_passthru(true).build(input)))
}

/// The first four bytes, and the whole input still.
fn peek(mut input: Input<'_>) -> io::Result<(Vec<u8>, Input<'_>)> {
    let mut start = Vec::new();
    input.by_ref().take(4).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}
