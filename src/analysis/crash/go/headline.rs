//! The line that opens a Go trace: who printed it, and the message in it.

use std::sync::LazyLock;

use regex::Regex;

use super::stack::Stack;
use crate::{
    analysis::{
        format::{self, Header, HeaderStyle, Level},
        message,
    },
    static_regex,
};

/// Where another line began, even if its line break was lost or escaped.
static NEXT_LINE: LazyLock<Regex> =
    static_regex!(r"\\n|\n| \[recovered|\[signal |goroutine [0-9]+ (?:gp=|\[)|runtime stack:|\tpanic: |PC=0x|``");

pub(super) struct Headline {
    pub form: Form,
    pub message: String,
    /// It is marked `[recovered]`, so the runtime goes on to print the panic that followed.
    pub raised_again: bool,
    /// Where in the line it starts.
    offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// `panic: boom` or `fatal error: stack overflow`
    Runtime,
    /// `Observed a panic: boom`
    Observed,
    /// `Observed a panic in reconciler: boom`, which controller-runtime logs just before it raises the panic again
    Reraised,
    /// `http: panic serving ...` or `Recovered from panic: boom`
    Handled,
    /// `"error": "panic: boom [recovered]"`
    Returned,
    /// `SIGSEGV: segmentation violation`
    Signal,
    /// `F0102 15:04:05.000000 ...`
    FatalRecord,
    /// `some other text panic: boom`
    Embedded,
    /// Any other line with the word in it
    Mention,
    /// `goroutine 1 [running]:`, with the headline cut off
    Missing,
}

impl Form {
    /// The other forms count as a crash only if frames follow.
    pub fn proves_crash(self) -> bool {
        matches!(self, Self::Runtime | Self::Observed | Self::Reraised | Self::Handled | Self::Returned)
    }
}

impl Headline {
    /// The rest of its line after the message. Files and calls that the message names are not frames.
    pub fn rest<'l>(&self, line: &'l str) -> &'l str {
        let text = &line[self.offset..];
        NEXT_LINE.find(text).map_or("", |next| &text[next.start()..])
    }

    pub fn parse(line: &str, header: Option<Header>) -> Option<Self> {
        static HANDLED: LazyLock<Regex> = static_regex!(
            r"(?i-u)http2?: panic serving [!-~]+: |recover(?:ed|ing) from (?:a )?panic\b[:!,]? *|panic recovered\b[:!,]? *"
        );
        static SIGNAL: LazyLock<Regex> = static_regex!(r"(?-u)\bSIG(?:SEGV|ABRT|BUS|ILL|FPE|TRAP): [a-z -]+");
        static GOROUTINE: LazyLock<Regex> = static_regex!(r"goroutine [0-9]+ [ -~]*?\[running");

        let level = header.and_then(|header| header.level);
        let new = |form, offset, message: String| Some(Self { form, message, raised_again: false, offset });
        let runtime = Self::from_runtime(line, header);
        if let Some(headline) = &runtime
            && headline.form == Form::Runtime
            && line[..headline.offset].trim().is_empty()
        {
            return runtime;
        }
        // Only controller-runtime logs a real panic at info level.
        if let Some((before, after)) = line.split_once("Observed a panic")
            && (level != Some(Level::Info) || after.starts_with(" in "))
        {
            return match after.strip_prefix(" in reconciler: ") {
                Some(value) => new(Form::Reraised, before.len(), logged_value(value, before)),
                None => new(Form::Observed, before.len(), observed_value(line, before, after)),
            };
        }
        if let Some(found) = HANDLED.find(line)
            && (level != Some(Level::Info) || found.as_str().starts_with("http"))
        {
            let inline = logged_value(&line[found.end()..], &line[..found.start()]);
            let message = if inline.is_empty() { field_value(line).unwrap_or_default() } else { inline };
            return new(Form::Handled, found.start(), message);
        }
        if runtime.is_some() {
            return runtime;
        }
        if level == Some(Level::Fatal) {
            return new(Form::FatalRecord, 0, first_line(&message::message_of(line)).to_owned());
        }
        if header.is_none()
            && let Some(signal) = SIGNAL.find(line)
        {
            return new(Form::Signal, signal.start(), signal.as_str().trim_end_matches(" code").trim().to_owned());
        }
        let stack = GOROUTINE.find(line).map(|found| found.start());
        let words = &line[..stack.unwrap_or(line.len())];
        // A frame such as runtime.gopanic has the word in it too.
        let is_sentence = words.trim().contains(' ') && !Stack::is_whole_line(words);
        if is_sentence && ["panic", "Panic", "PANIC"].iter().any(|word| words.contains(word)) {
            return new(Form::Mention, 0, mentioned_value(line));
        }
        let stack = stack?;
        if header.is_some() {
            new(Form::Mention, stack, mentioned_value(line))
        } else {
            new(Form::Missing, stack, "panic, with its message not in the log".to_owned())
        }
    }

    fn from_runtime(line: &str, header: Option<Header>) -> Option<Self> {
        static OPENING: LazyLock<Regex> = static_regex!("(?:panic|fatal error):(?: |$)");
        static MAP_RACE: LazyLock<Regex> =
            static_regex!("concurrent map (?:writes|read and map write|iteration and map write)");
        static RUNTIME_WORDS: LazyLock<Regex> = static_regex!(
            "^(?:runtime error: |assignment to entry in nil map|interface conversion: |concurrent map |stack overflow|\
             (?:runtime: )?out of memory|runtime: |all goroutines are asleep|sync: |unexpected signal|fault$|newosproc|thread exhaustion)"
        );
        let opening = OPENING.find(line)?;
        let before = &line[..opening.start()];
        let rest = &line[opening.end()..];
        let is_panic = opening.as_str().starts_with("panic");
        // Other goroutines can print their records, or their own headlines, into the middle of it.
        let is_interrupted = format::header(rest).is_some_and(|next| next.style == HeaderStyle::Klog);
        let rest = if is_interrupted { "" } else { rest };
        let message = if !is_panic && let Some(race) = MAP_RACE.find(rest) {
            race.as_str().to_owned()
        } else if header.is_some() {
            logged_value(rest, before)
        } else {
            first_line(rest).to_owned()
        };
        let raised_again = rest.contains(" [recovered");
        let starts_line = matches!(before.trim(), "" | "#011");
        // Compilers and shell tools print "fatal error:" too, and prose says "panic:".
        let is_go_wording = is_panic || !message.starts_with(char::is_uppercase) && !message.contains("No such");
        let looks_like_runtime = before.is_empty() && is_go_wording
            || RUNTIME_WORDS.is_match(&message) && (starts_line || before.ends_with([' ', '`', '\t']));
        let form = match header.and_then(|header| header.level) {
            Some(Level::Error) if raised_again && !rest.contains("goroutine ") => Form::Returned,
            None if looks_like_runtime
                && !before.to_lowercase().contains("recover")
                && !before.contains(['"', '=']) =>
            {
                Form::Runtime
            }
            _ => Form::Embedded,
        };
        Some(Self { form, message, raised_again, offset: opening.start() })
    }
}

fn first_line(text: &str) -> &str {
    text[..NEXT_LINE.find(text).map_or(text.len(), |next| next.start())].trim()
}

/// A value inside a log message, which ends where the message's quotes or its column do.
fn logged_value(text: &str, before: &str) -> String {
    static UNESCAPED_QUOTE: LazyLock<Regex> = static_regex!(r#"(?:^|[^\\])""#);
    static FIELDS: LazyLock<Regex> = static_regex!(r#"\t| +\{""#);
    let in_quotes = before.replace("\\\"", "").matches('"').count() % 2 == 1;
    let end = if in_quotes {
        UNESCAPED_QUOTE.find(text).map(|quote| quote.end() - 1)
    } else {
        FIELDS.find(text).map(|fields| fields.start())
    };
    let value = &text[..end.unwrap_or(text.len())];
    if value.starts_with("{\"") { String::new() } else { message::unescape(first_line(value)).into_owned() }
}

fn observed_value(line: &str, before: &str, after: &str) -> String {
    let Some(value) = after.strip_prefix(": ") else {
        return message::field(line, "panic").map_or_else(|| "panic".to_owned(), |value| first_line(&value).to_owned());
    };
    // The older form is the value in Go syntax, then its text in brackets.
    let value = logged_value(value, before);
    let text = ["\" (", "} (", ") ("].iter().find_map(|separator| value.split_once(separator)?.1.strip_suffix(')'));
    text.unwrap_or(&value).trim_matches('"').to_owned()
}

fn field_value(line: &str) -> Option<String> {
    let value = ["panic", "recovered", "recover", "error", "err"].iter().find_map(|key| message::field(line, key))?;
    Some(first_line(&value).to_owned())
}

fn mentioned_value(line: &str) -> String {
    field_value(line).unwrap_or_else(|| first_line(&message::message_of(line)).to_owned())
}
