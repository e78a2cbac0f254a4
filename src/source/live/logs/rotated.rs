//! The log files that a kubelet has rotated. The log endpoint does not serve them, but the kubelet's `/logs` does.

use std::{
    io::{Cursor, Read},
    sync::LazyLock,
};

use flate2::read::GzDecoder;
use regex::Regex;
use tokio::time::timeout;

use super::response::READ_TIMEOUT;
use crate::{
    model::{Lines, Pod},
    source::{
        live::client::{Api, Failure, Url},
        splitter::{Joiner, READ_SIZE, Splitter},
        stamp::{CriFlags, StampReader},
    },
    static_regex,
};

/// A kubelet rotates at 10 MiB unless it is told otherwise.
const SIZE_LIMIT: u64 = 2 << 30;

pub struct RotatedFile {
    pub name: String,
    /// The restart count of the run that wrote it.
    pub restarts: u32,
    url: Url,
    is_compressed: bool,
}

/// Oldest first.
pub async fn list(api: &Api, pod: &Pod, container: &str) -> Result<Vec<RotatedFile>, Failure> {
    static LINK: LazyLock<Regex> = static_regex!(r#"href="((\d+)\.log\.\d{8}-\d{6}(\.gz)?)""#);
    let Some(node) = &pod.node else { return Ok(Vec::new()) };
    let folder = format!("{}_{}_{}", pod.id.namespace, pod.id.name, pod.id.uid);
    let path = [&**node, "proxy", "logs", "pods", &folder, container];
    let url = path.into_iter().fold(Url::collection("v1", None, "nodes"), Url::segment);
    api.admit().await;
    let page =
        timeout(READ_TIMEOUT, api.fetch(&url.clone().folder(), "*/*")).await.unwrap_or(Err(Failure::TimedOut))?;
    let page = String::from_utf8_lossy(&page);
    let file = |link: regex::Captures<'_>| {
        let name = link[1].to_owned();
        let url = url.clone().segment(&name);
        Some(RotatedFile { restarts: link[2].parse().ok()?, is_compressed: link.get(3).is_some(), url, name })
    };
    let mut files: Vec<_> = LINK.captures_iter(&page).filter_map(file).collect();
    files.sort_by(|a, b| a.name.cmp(&b.name));
    // For a moment a file is there both as it was and compressed.
    files.dedup_by(|later, first| later.name.starts_with(&first.name));
    Ok(files)
}

impl RotatedFile {
    pub async fn open(&self, api: &Api) -> Result<FileReader, Failure> {
        api.admit().await;
        let bytes = Cursor::new(api.fetch(&self.url, "*/*").await?);
        let input: Box<dyn Read + Send> =
            if self.is_compressed { Box::new(GzDecoder::new(bytes).take(SIZE_LIMIT)) } else { Box::new(bytes) };
        let (splitter, stamps, joiner) = Default::default();
        Ok(FileReader { input: Some(input), splitter, stamps, joiner })
    }
}

/// Reads the container runtime's format.
pub struct FileReader {
    /// `None` once it has ended.
    input: Option<Box<dyn Read + Send>>,
    splitter: Splitter,
    stamps: StampReader,
    joiner: Joiner,
}

impl FileReader {
    pub fn next(&mut self) -> Result<Option<Lines>, Failure> {
        let Some(input) = &mut self.input else { return Ok(None) };
        let mut buffer = vec![0; READ_SIZE];
        let size = input.read(&mut buffer).map_err(|error| Failure::from_error(&error))?;
        self.splitter.feed(&buffer[..size], |line| match self.stamps.split(line) {
            Some(stamped) => {
                let (flags, text) = CriFlags::split(stamped.text).unwrap_or((CriFlags::default(), stamped.text));
                self.joiner.push(Some(stamped.time), flags, text);
            }
            None => self.joiner.push(None, CriFlags::default(), line),
        });
        if size == 0 {
            self.joiner.finish();
            self.input = None;
        }
        Ok(Some(std::mem::take(&mut self.joiner.lines)))
    }
}
