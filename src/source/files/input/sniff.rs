//! Opens a file, and tells what it is by its content and not by its name.

use std::io::{self, BufReader, Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use liblzma::{bufread::XzDecoder, stream};

use crate::{
    recording,
    source::{
        files::{documents::paste, pasted},
        splitter::READ_SIZE,
    },
};

/// The most memory that an xz file may ask for. `xz -9` needs 65 MiB.
const XZ_MEMORY: u64 = 256 << 20;
/// Enough bytes to tell any format.
pub const HEAD: usize = 4096;
/// Enough bytes to tell the compression. Only these are awaited from a pipe, whose first lines must show at once.
pub const MAGIC: usize = 4;

pub type ByteStream<'a> = Box<dyn Read + Send + 'a>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputFormat {
    Tar,
    Zip,
    /// As `kubectl get -o yaml` or `-o json` prints them.
    Objects,
    /// Tables, descriptions, or objects among other text.
    Pasted,
    /// Or anything else.
    Log,
}

impl InputFormat {
    pub fn may_hold_objects(self) -> bool {
        matches!(self, Self::Objects | Self::Pasted)
    }
}

/// Decompresses the input and converts text to UTF-8. It waits for `min_bytes` before it decides on the format.
pub fn open(input: ByteStream<'_>, min_bytes: usize) -> io::Result<(InputFormat, ByteStream<'_>)> {
    let (head, input) = decode(input, min_bytes)?;
    let format = match head {
        Head::Archive(format) => format,
        Head::Text(head) if paste::holds_objects(&head) => InputFormat::Objects,
        Head::Text(head) if pasted::begins_like_paste(&head) => InputFormat::Pasted,
        Head::Text(_) => InputFormat::Log,
    };
    Ok((format, input))
}

/// As [`open`], for a file whose path has told what it is.
pub fn open_known(input: ByteStream<'_>) -> io::Result<ByteStream<'_>> {
    Ok(decode(input, HEAD)?.1)
}

enum Head {
    Archive(InputFormat),
    Text(Vec<u8>),
}

fn decode(input: ByteStream<'_>, min_bytes: usize) -> io::Result<(Head, ByteStream<'_>)> {
    let (magic, input) = peek(input, MAGIC);
    let buffered = |input| BufReader::with_capacity(READ_SIZE, input);
    let nested_recording = || io::Error::other("it is a recording, which opens only as a file of its own, unpacked");
    let (head, input) = match magic.as_slice() {
        _ if magic.starts_with(&recording::HEADER_MAGIC) => return Err(nested_recording()),
        [0x1f, 0x8b, ..] => peek(Box::new(MultiGzDecoder::new(buffered(input))), min_bytes),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            peek(Box::new(zstd::Decoder::new(input)?), min_bytes)
        }
        [0xfd, b'7', b'z', b'X', ..] => {
            let decoder = stream::Stream::new_stream_decoder(XZ_MEMORY, stream::CONCATENATED)?;
            peek(Box::new(XzDecoder::new_stream(buffered(input), decoder)), min_bytes)
        }
        [b'B', b'Z', b'h', b'1'..=b'9', ..] | [b'7', b'z', 0xbc, 0xaf, ..] | [b'R', b'a', b'r', b'!', ..] => {
            return Err(io::Error::other("it is a bzip2, 7z or rar file; unpack it first"));
        }
        _ => peek(input, min_bytes),
    };
    // Without a byte order mark, UTF-16 shows by the zero beside each ASCII character.
    let encoding = match head.as_slice() {
        _ if head.starts_with(&recording::HEADER_MAGIC) => return Err(nested_recording()),
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => return Ok((Head::Archive(InputFormat::Zip), input)),
        _ if head.get(257..262) == Some(b"ustar") => return Ok((Head::Archive(InputFormat::Tar), input)),
        [1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(UTF_16LE),
        [0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(UTF_16BE),
        _ => None,
    };
    let text = DecodeReaderBytesBuilder::new().encoding(encoding).strip_bom(true).utf8_passthru(true).build(input);
    let (head, mut text) = peek(Box::new(text), min_bytes);
    if min_bytes == HEAD && head.trim_ascii_end().contains(&b'\r') && !head.contains(&b'\n') {
        text = Box::new(ReturnsAsNewlines(text));
    }
    Ok((Head::Text(head), text))
}

/// The first bytes, and a reader that still yields them. A read error is deferred until they have been read.
fn peek(mut input: ByteStream<'_>, at_least: usize) -> (Vec<u8>, ByteStream<'_>) {
    let mut head = vec![0; HEAD];
    let mut filled = 0;
    while filled < at_least {
        match input.read(&mut head[filled..]) {
            Ok(0) => break,
            Ok(length) => filled += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => {
                input = Box::new(DeferredError(Some(error)));
                break;
            }
        }
    }
    head.truncate(filled);
    (head.clone(), Box::new(Cursor::new(head).chain(input)))
}

/// For text whose lines end in a carriage return alone.
struct ReturnsAsNewlines<'a>(ByteStream<'a>);

impl Read for ReturnsAsNewlines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        for byte in buffer[..length].iter_mut().filter(|byte| **byte == b'\r') {
            *byte = b'\n';
        }
        Ok(length)
    }
}

struct DeferredError(Option<io::Error>);

impl Read for DeferredError {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
