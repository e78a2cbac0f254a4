//! Sorts a file's lines by whose they are, since one file can hold many containers' output mixed together.

use std::{borrow::Cow, collections::HashMap, sync::LazyLock};

use memchr::memmem::Finder;
use serde::Deserialize;

use super::prefix::{Speaker, Stripper};
use crate::{
    model::{ContainerRef, Lines, Name, ObjectRef, StreamRef, Time},
    source::splitter::{Joiner, READ_SIZE, Splitter},
    text,
};

/// Lines of further speakers are taken as the file's own.
const STREAM_LIMIT: usize = 2000;

pub struct Router {
    splitter: Splitter,
    /// The last read ended in a carriage return, so a newline at the start of the next is its other half.
    after_return: bool,
    sorter: Sorter,
}

struct Sorter {
    file: Name,
    stripper: Stripper,
    streams: Vec<Stream>,
    by_speaker: HashMap<Vec<u8>, usize>,
    /// A line with no prefix goes on from the one before.
    current: Option<usize>,
    has_text: bool,
}

struct Stream {
    id: StreamRef,
    joiner: Joiner,
}

/// A line of Docker's own log files, or of a collector that keeps their shape.
#[derive(Deserialize)]
struct DockerLine<'a> {
    #[serde(borrow)]
    log: Cow<'a, str>,
    time: Option<Time>,
}

impl Router {
    pub fn new(name: &str) -> Self {
        let sorter = Sorter {
            file: name.into(),
            stripper: Stripper::default(),
            streams: Vec::new(),
            by_speaker: HashMap::new(),
            current: None,
            has_text: false,
        };
        Self { splitter: Splitter::default(), after_return: false, sorter }
    }

    /// A line ends at a newline, a carriage return, or both.
    pub fn feed(&mut self, bytes: &[u8]) {
        for (index, piece) in split_at_returns(bytes).enumerate() {
            if index > 0 {
                if !self.after_return {
                    self.splitter.feed(b"\n", |line| self.sorter.sort(line));
                }
                self.after_return = true;
            }
            if !piece.is_empty() {
                let piece =
                    piece.strip_prefix(b"\n").filter(|_| std::mem::take(&mut self.after_return)).unwrap_or(piece);
                self.after_return = false;
                self.splitter.feed(piece, |line| self.sorter.sort(line));
            }
        }
    }

    pub fn finish(&mut self) {
        if !self.splitter.is_empty() {
            self.sorter.sort(&self.splitter.take_rest());
        }
        for stream in &mut self.sorter.streams {
            stream.joiner.finish();
        }
    }

    /// The lines that have come since the last call.
    pub fn take(&mut self) -> impl Iterator<Item = (StreamRef, Lines)> {
        let next_size = if self.sorter.streams.len() == 1 { READ_SIZE } else { 0 };
        let with_lines = self.sorter.streams.iter_mut().filter(|stream| !stream.joiner.lines.is_empty());
        with_lines.map(move |stream| {
            (stream.id.clone(), std::mem::replace(&mut stream.joiner.lines, Lines::with_capacity(next_size)))
        })
    }

    pub fn streams(&self) -> impl Iterator<Item = &StreamRef> {
        self.sorter.streams.iter().map(|stream| &stream.id)
    }

    pub fn is_blank(&self) -> bool {
        !self.sorter.has_text
    }
}

fn split_at_returns(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memchr_iter(b'\r', bytes).chain([bytes.len()]);
    ends.scan(0, |start, end| Some(&bytes[std::mem::replace(start, end + 1)..end]))
}

impl Sorter {
    fn sort(&mut self, raw: &[u8]) {
        // Colour and other debris can stand before a prefix, or inside it.
        if !text::is_plain(raw) {
            return self.sort_clean(text::clean(&String::from_utf8_lossy(raw)).as_bytes());
        }
        self.sort_clean(raw);
    }

    fn sort_clean(&mut self, raw: &[u8]) {
        static STREAM_FIELD: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(r#""stream":"std"#));
        let is_wrapped = raw.starts_with(b"{\"log\":") || raw.starts_with(b"{") && STREAM_FIELD.find(raw).is_some();
        let docker = is_wrapped.then(|| serde_json::from_slice::<DockerLine<'_>>(raw).ok()).flatten();
        let mut line = self.stripper.strip(raw);
        if let Some(docker) = &docker {
            (line.text, line.time) = (docker.log.trim_end_matches(['\n', '\r']).as_bytes(), docker.time);
        }
        self.has_text = self.has_text || !line.text.trim_ascii().is_empty();
        let index = match (line.speaker, self.current) {
            (None, Some(current)) => current,
            (speaker, _) => self.index_of(speaker.unwrap_or_default()),
        };
        self.current = Some(index);
        self.streams[index].joiner.push(line.time, line.cri.unwrap_or_default(), line.text);
    }

    fn index_of(&mut self, speaker: Speaker<'_>) -> usize {
        let key = [speaker.namespace, speaker.pod, speaker.container].join(&b' ');
        if let Some(&index) = self.by_speaker.get(&key) {
            return index;
        }
        if self.streams.len() >= STREAM_LIMIT && speaker != Speaker::default() {
            return self.index_of(Speaker::default());
        }
        let name = |part: &[u8]| Name::from(String::from_utf8_lossy(part));
        let pod = match speaker.pod {
            [] => ObjectRef { kind: ObjectRef::FILE.into(), name: self.file.clone(), ..ObjectRef::default() },
            pod => ObjectRef {
                kind: "Pod".into(),
                namespace: name(speaker.namespace),
                name: name(pod),
                ..ObjectRef::default()
            },
        };
        let id =
            StreamRef { container: ContainerRef { pod, name: name(speaker.container) }, instance: self.file.clone() };
        self.streams.push(Stream { id, joiner: Joiner::default() });
        self.by_speaker.insert(key, self.streams.len() - 1);
        self.streams.len() - 1
    }
}
