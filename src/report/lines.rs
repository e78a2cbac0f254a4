//! The output of `tail`: one line for each log line.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::{
    analysis::{Highlight, Level, Tag},
    model::{ContainerRef, Line},
    redact::{Redaction, Redactor},
    text, time,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// NAMESPACE/POD CONTAINER TEXT
    #[default]
    #[value(alias = "default")]
    Text,
    /// The text alone
    Raw,
    /// One JSON object for each line
    Json,
}

#[derive(Clone, Copy)]
pub struct Printer {
    pub format: Format,
    pub timestamps: bool,
    pub colour: bool,
    pub names_cluster: bool,
    /// For JSON only. Text is a view of the log, as the screen is.
    pub redaction: Redaction,
}

/// Named as stern names them, where it has them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonLine<'a> {
    time: Option<String>,
    cluster: &'a str,
    namespace: &'a str,
    pod_name: &'a str,
    container_name: &'a str,
    level: Option<&'static str>,
    fault: Option<&'static str>,
    message: &'a str,
}

impl Printer {
    /// Plain text shows neither levels nor faults.
    pub fn shows_tags(self) -> bool {
        self.colour || self.format == Format::Json
    }

    /// Appends to `out`, which cannot fail.
    pub fn print<'a>(
        self,
        out: &mut Vec<u8>,
        container: &ContainerRef,
        redactor: &mut Redactor,
        lines: impl Iterator<Item = (Line<'a>, Tag)>,
        is_wanted: impl Fn(&str) -> bool,
    ) {
        let prefix = self.prefix(container);
        let is_redacted = self.format == Format::Json && self.redaction == Redaction::On;
        for (line, tag) in lines {
            if !is_wanted(line.text) {
                // It may still show that the next line holds a secret.
                if is_redacted {
                    redactor.advance(line.text);
                }
                continue;
            }
            if self.format == Format::Json {
                let text = if is_redacted { redactor.line(line.text) } else { line.text.into() };
                let _ = serde_json::to_writer(&mut *out, &json(container, Line { text: &text, ..line }, tag));
            } else {
                out.extend(prefix.as_bytes());
                if self.timestamps
                    && let Some(stamp) = line.time
                {
                    let _ = write!(out, "{} ", stamp.to_rfc3339_opts(chrono::SecondsFormat::Nanos, true));
                }
                if self.colour
                    && let Some(style) = style(tag)
                {
                    let _ = write!(out, "{style}{}{style:#}", line.text);
                } else {
                    out.extend(line.text.as_bytes());
                }
            }
            out.push(b'\n');
        }
    }

    fn prefix(self, ContainerRef { pod, name }: &ContainerRef) -> String {
        // Red and yellow are kept for trouble.
        const HUES: [AnsiColor; 6] = [
            AnsiColor::Cyan,
            AnsiColor::Green,
            AnsiColor::Magenta,
            AnsiColor::Blue,
            AnsiColor::BrightCyan,
            AnsiColor::BrightGreen,
        ];
        let hue = HUES[usize::from(text::stable_hash([&*pod.name]).to_be_bytes()[0]) % HUES.len()];
        let style = if self.colour { hue.on_default() } else { Style::new() };
        if self.format == Format::Raw {
            String::new()
        } else {
            let cluster = if self.names_cluster { format!("{} ", pod.cluster) } else { String::new() };
            format!("{cluster}{style}{}/{}{style:#} {name} ", pod.namespace, pod.name)
        }
    }
}

fn style(tag: Tag) -> Option<Style> {
    match (tag.highlight, tag.level) {
        (Highlight::Crash, _) => Some(AnsiColor::Red.on_default().bold().invert()),
        (Highlight::Signature, _) => Some(AnsiColor::Red.on_default().bold()),
        (Highlight::Noise, _) => None,
        (_, Some(Level::Error | Level::Fatal)) => Some(AnsiColor::Red.on_default()),
        (_, Some(Level::Warning)) => Some(AnsiColor::Yellow.on_default()),
        _ => None,
    }
}

fn json<'a>(container: &'a ContainerRef, line: Line<'a>, tag: Tag) -> JsonLine<'a> {
    JsonLine {
        time: line.time.map(time::rfc3339),
        cluster: &container.pod.cluster,
        namespace: &container.pod.namespace,
        pod_name: &container.pod.name,
        container_name: &container.name,
        level: tag.level.map(Level::word),
        fault: match tag.highlight {
            Highlight::Crash => Some("crash"),
            Highlight::Signature => Some("signature"),
            _ => None,
        },
        message: line.text,
    }
}
