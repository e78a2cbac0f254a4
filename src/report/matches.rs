//! The output of `search`, in the forms that grep has.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use regex::Regex;
use serde::Serialize;

use super::summary;
use crate::{
    model::{FoundLine, StreamRef},
    store::Store,
    time,
};

const NAME: Style = AnsiColor::Magenta.on_default();
const MATCH: Style = AnsiColor::Red.on_default().bold();

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// NAMESPACE/POD/CONTAINER:TEXT
    Text,
    /// One JSON object for each line
    Json,
}

/// It writes colour codes always. The stream that they go to removes them where they are not wanted.
pub struct Printer {
    pub format: Format,
    pub regex: Regex,
    pub timestamps: bool,
    pub line_numbers: bool,
}

/// Named as in the output of `tail`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonLog<'a> {
    cluster: &'a str,
    namespace: &'a str,
    pod_name: &'a str,
    container_name: &'a str,
    previous: bool,
}

#[derive(Serialize)]
struct JsonLine<'a> {
    time: Option<String>,
    #[serde(flatten)]
    log: &'a JsonLog<'a>,
    line: u64,
    #[serde(rename = "match")]
    is_match: bool,
    message: &'a str,
}

#[derive(Serialize)]
struct JsonCount<'a> {
    #[serde(flatten)]
    log: JsonLog<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<usize>,
}

/// These append to `out`, which cannot fail.
impl Printer {
    pub fn lines(&self, out: &mut Vec<u8>, store: &Store, stream: &StreamRef, lines: &[FoundLine]) {
        let (name, log) = (summary::log_name(store, stream), JsonLog::of(store, stream));
        for line in lines {
            if self.format == Format::Json {
                let FoundLine { number, time, text, is_match } = line;
                let json = JsonLine {
                    time: time.map(time::rfc3339),
                    log: &log,
                    line: *number,
                    is_match: *is_match,
                    message: text,
                };
                let _ = serde_json::to_writer(&mut *out, &json);
            } else {
                self.write_text(out, &name, line);
            }
            out.push(b'\n');
        }
    }

    /// Between two runs of lines that do not follow each other.
    pub fn separator(&self, out: &mut Vec<u8>) {
        if self.format == Format::Text {
            out.extend(b"--\n");
        }
    }

    /// The name of a log, perhaps with its number of matches.
    pub fn log(&self, out: &mut Vec<u8>, store: &Store, stream: &StreamRef, count: Option<usize>) {
        if self.format == Format::Json {
            let _ = serde_json::to_writer(&mut *out, &JsonCount { log: JsonLog::of(store, stream), count });
        } else {
            let count = count.map(|count| format!(":{count}")).unwrap_or_default();
            let _ = write!(out, "{NAME}{}{NAME:#}{count}", summary::log_name(store, stream));
        }
        out.push(b'\n');
    }

    fn write_text(&self, out: &mut Vec<u8>, name: &str, line: &FoundLine) {
        let mark = if line.is_match { ':' } else { '-' };
        let _ = write!(out, "{NAME}{name}{NAME:#}{mark}");
        if self.line_numbers {
            let _ = write!(out, "{}{mark}", line.number);
        }
        if let Some(stamp) = line.time.filter(|_| self.timestamps) {
            let _ = write!(out, "{} ", stamp.to_rfc3339_opts(chrono::SecondsFormat::Nanos, true));
        }
        let mut written = 0;
        for found in self.regex.find_iter(&line.text).filter(|found| !found.is_empty()) {
            let _ = write!(out, "{}{MATCH}{}{MATCH:#}", &line.text[written..found.start()], found.as_str());
            written = found.end();
        }
        out.extend(&line.text.as_bytes()[written..]);
    }
}

impl<'a> JsonLog<'a> {
    fn of(store: &Store, stream: &'a StreamRef) -> Self {
        let pod = &stream.container.pod;
        Self {
            cluster: &pod.cluster,
            namespace: &pod.namespace,
            pod_name: &pod.name,
            container_name: &stream.container.name,
            previous: store.is_earlier_run(stream),
        }
    }
}
