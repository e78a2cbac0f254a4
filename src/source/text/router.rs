//! Routes each line of a file to the stream of its container, since one file can mix the output of many.

use std::{borrow::Cow, collections::HashMap, sync::LazyLock};

use memchr::memmem::Finder;
use serde::Deserialize;

use super::{
    prefix::{LineSource, Stripper},
    pretty::PrettyJson,
};
use crate::{
    model::{ContainerRef, Kind, Lines, Name, ObjectRef, StreamRef, Time},
    source::{
        splitter::{Joiner, READ_SIZE, Splitter},
        stamp::CriFlags,
    },
    text,
};

/// Lines of further containers go to the stream of the file itself.
const STREAM_LIMIT: usize = 2000;

pub struct Router {
    splitter: Splitter,
    /// The last read ended in a carriage return, so a newline at the start of the next is its other half.
    after_return: bool,
    table: StreamTable,
}

struct StreamTable {
    file: Name,
    stripper: Stripper,
    streams: Vec<RoutedStream>,
    by_source: HashMap<Vec<u8>, usize>,
    /// The stream of the last line, which a line with no prefix continues.
    current: Option<usize>,
    has_text: bool,
}

struct RoutedStream {
    id: StreamRef,
    pretty: PrettyJson,
    joiner: Joiner,
}

impl RoutedStream {
    fn push(&mut self, time: Option<Time>, cri: CriFlags, text: &[u8]) {
        if cri.is_partial {
            self.pretty.release(&mut self.joiner);
        } else if self.pretty.take(time, cri, text, &mut self.joiner) {
            return;
        }
        self.joiner.push(time, cri, text);
    }
}

/// A line of Docker's own log files, or of a collector that keeps their shape.
#[derive(Deserialize)]
struct DockerLine<'a> {
    #[serde(borrow)]
    log: Cow<'a, str>,
    time: Option<Time>,
}

impl<'a> DockerLine<'a> {
    fn parse(raw: &'a [u8]) -> Option<Self> {
        static STREAM_FIELD: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(r#""stream":"std"#));
        let is_wrapped = raw.starts_with(b"{\"log\":") || raw.starts_with(b"{") && STREAM_FIELD.find(raw).is_some();
        if is_wrapped { serde_json::from_slice(raw).ok() } else { None }
    }
}

impl Router {
    pub fn new(name: &str) -> Self {
        let table = StreamTable {
            file: name.into(),
            stripper: Stripper::default(),
            streams: Vec::new(),
            by_source: HashMap::new(),
            current: None,
            has_text: false,
        };
        Self { splitter: Splitter::default(), after_return: false, table }
    }

    /// A line ends at a newline, a carriage return, or both.
    pub fn feed(&mut self, bytes: &[u8]) {
        for (index, piece) in split_at_returns(bytes).enumerate() {
            if index > 0 {
                if !self.after_return {
                    self.splitter.feed(b"\n", |line| self.table.route(line));
                }
                self.after_return = true;
            }
            if !piece.is_empty() {
                let piece = if self.after_return { piece.strip_prefix(b"\n").unwrap_or(piece) } else { piece };
                self.after_return = false;
                self.splitter.feed(piece, |line| self.table.route(line));
            }
        }
    }

    pub fn finish(&mut self) {
        if !self.splitter.is_empty() {
            self.table.route(&self.splitter.take_rest());
        }
        for stream in &mut self.table.streams {
            stream.pretty.release(&mut stream.joiner);
            stream.joiner.finish();
        }
    }

    /// The lines that have come since the last call.
    pub fn take(&mut self) -> impl Iterator<Item = (StreamRef, Lines)> {
        let next_size = if self.table.streams.len() == 1 { READ_SIZE } else { 0 };
        let with_lines = self.table.streams.iter_mut().filter(|stream| !stream.joiner.lines.is_empty());
        with_lines.map(move |stream| {
            (stream.id.clone(), std::mem::replace(&mut stream.joiner.lines, Lines::with_capacity(next_size)))
        })
    }

    pub fn streams(&self) -> impl Iterator<Item = &StreamRef> {
        self.table.streams.iter().map(|stream| &stream.id)
    }

    pub fn is_blank(&self) -> bool {
        !self.table.has_text
    }
}

fn split_at_returns(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memchr_iter(b'\r', bytes).chain([bytes.len()]);
    let mut start = 0;
    ends.map(move |end| {
        let piece = &bytes[start..end];
        start = end + 1;
        piece
    })
}

impl StreamTable {
    fn route(&mut self, raw: &[u8]) {
        // Colours and other control sequences can stand before a prefix, or inside it.
        if text::is_plain(raw) {
            self.route_clean(raw);
        } else {
            self.route_clean(text::clean(&String::from_utf8_lossy(raw)).as_bytes());
        }
    }

    fn route_clean(&mut self, raw: &[u8]) {
        let mut line = self.stripper.strip(raw);
        let docker = DockerLine::parse(if raw.starts_with(b">") { line.text } else { raw });
        if let Some(docker) = &docker {
            line.text = docker.log.trim_end_matches(['\n', '\r']).as_bytes();
            line.time = docker.time;
        }
        self.has_text = self.has_text || !line.text.trim_ascii().is_empty();
        let index = match (line.source, self.current) {
            (None, Some(current)) => current,
            (source, _) => self.index_of(source.unwrap_or_default()),
        };
        self.current = Some(index);
        self.streams[index].push(line.time, line.cri.unwrap_or_default(), line.text);
    }

    fn index_of(&mut self, source: LineSource<'_>) -> usize {
        let key = [source.namespace, source.pod, source.container].join(&b' ');
        if let Some(&index) = self.by_source.get(&key) {
            return index;
        }
        if self.streams.len() >= STREAM_LIMIT && source != LineSource::default() {
            return self.index_of(LineSource::default());
        }
        let name = |part: &[u8]| Name::from(String::from_utf8_lossy(part));
        let pod = match source.pod {
            [] => ObjectRef { kind: Kind::FILE, name: self.file.clone(), ..ObjectRef::default() },
            pod => ObjectRef {
                kind: Kind::POD,
                namespace: name(source.namespace),
                name: name(pod),
                ..ObjectRef::default()
            },
        };
        let id =
            StreamRef { container: ContainerRef { pod, name: name(source.container) }, instance: self.file.clone() };
        self.streams.push(RoutedStream { id, pretty: PrettyJson::default(), joiner: Joiner::default() });
        self.by_source.insert(key, self.streams.len() - 1);
        self.streams.len() - 1
    }
}
