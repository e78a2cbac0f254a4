//! Takes off what tools and people put in front of a program's own line.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::{
    model::Time,
    source::stamp::{CriFlags, StampReader},
    static_regex,
};

/// How a program's line, or a crash, can begin. An ambiguous prefix is stripped only once this has followed it.
static PROGRAM_LINE_START: LazyLock<Regex> = static_regex!(
    r#"(?-u)^(?:[IWEF]\d{4} \d|\{"|(?:time|ts|level)=|\d{4}[-/]\d\d[-/]\d\d[T ]\d|\d\.\d+e\+09|panic: |fatal error: |goroutine \d|Traceback \(|Exception in thread|thread '|Unhandled exception\. |PHP Fatal error: |(?:node:[a-z_/]+|(?:file://)?/\S+\.[cm]?js):\d+$|\S+\.rb:\d+:in |[ \t]+(?:at \S+ ?\(|File "|/\S+\.go:\d))"#
);

/// How many prefixes one line can have, as when numbered lines are quoted.
const MAX_PREFIXES: usize = 6;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Stripped<'a> {
    pub text: &'a [u8],
    pub time: Option<Time>,
    pub source: Option<LineSource<'a>>,
    pub cri: Option<CriFlags>,
}

/// The container that a prefix names. Any part may be empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineSource<'a> {
    pub namespace: &'a [u8],
    pub pod: &'a [u8],
    pub container: &'a [u8],
}

/// Remembers which ambiguous prefixes this file has been seen to have.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "each prefix is learnt apart from the others")]
pub struct Stripper {
    stamps: StampReader,
    has_stamps: bool,
    has_viewer_times: bool,
    has_pod_names: bool,
    has_loose_quotes: bool,
    last_number: Option<u64>,
}

impl Stripper {
    pub fn strip<'a>(&mut self, line: &'a [u8]) -> Stripped<'a> {
        let mut line = Stripped { text: line, ..Stripped::default() };
        for _ in 0..MAX_PREFIXES {
            let after_prefix = match line.text {
                // The commonest starts of a program's own line.
                []
                | [b'\t' | b'{', ..]
                | [b'I' | b'W' | b'E' | b'F', b'0' | b'1', ..]
                | [b't', b'i', b'm', b'e', b'=', ..] => None,
                [b'>', b'>', ..] => self.loose_quote(line.text),
                [b'>', rest @ ..] => Some(rest.strip_prefix(b" ").unwrap_or(rest)),
                // The border of a pane, as k9s pastes.
                [0xe2, 0x94, 0x82, rest @ ..] => {
                    let inner = rest.trim_ascii_end().strip_suffix("│".as_bytes()).unwrap_or(rest);
                    Some(inner.strip_prefix(b" ").unwrap_or(inner).trim_ascii_end())
                }
                [b'[', ..] => Self::kubectl(&mut line),
                [b' ' | b'|', ..] => Self::table_cell(line.text)
                    .or_else(|| self.number(line.text))
                    .or_else(|| self.loose_quote(line.text)),
                [b'0'..=b'9', ..] => self
                    .kubelet(&mut line)
                    .or_else(|| self.viewer_time(line.text))
                    .or_else(|| self.number(line.text))
                    .or_else(|| Self::journald(&mut line)),
                [b'a'..=b'z', ..] => {
                    self.stern(&mut line).or_else(|| Self::compose(&mut line)).or_else(|| Self::journald(&mut line))
                }
                _ => Self::journald(&mut line).or_else(|| self.viewer_time(line.text)),
            };
            let Some(rest) = after_prefix else { break };
            line.text = rest;
            // Whatever follows the kubelet's stamp is the program's.
            if line.time.is_some() {
                break;
            }
        }
        line
    }

    /// `2024-03-13T15:41:16.899136935Z `, perhaps with `stderr F `. A program's own time has fewer digits.
    fn kubelet<'a>(&mut self, line: &mut Stripped<'a>) -> Option<&'a [u8]> {
        let stamped = self.stamps.split(line.text)?;
        let mut text = stamped.text;
        if let Some((cri, rest)) = CriFlags::split(text) {
            line.cri = Some(cri);
            text = rest;
        }
        self.has_stamps |= line.cri.is_some() || stamped.fraction_digits > 6 || PROGRAM_LINE_START.is_match(text);
        if !self.has_stamps {
            return None;
        }
        line.time = Some(stamped.time);
        Some(text)
    }

    /// `2021-02-06 01:06:23⇥` or `Feb 6, 2021 @ 01:06:23.108⇥`, in the viewer's own zone.
    fn viewer_time<'a>(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        static TIME: LazyLock<Regex> = static_regex!(
            r"(?-u)^(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} \d\d?, \d{4} @ )\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| UTC)?(?: \| ?|[ \t]|$)"
        );
        let rest = &text[TIME.find(text)?.end()..];
        self.has_viewer_times |= PROGRAM_LINE_START.is_match(rest);
        // A time that a level follows is the program's own.
        if self.has_viewer_times && !starts_with_level(rest) { Some(rest) } else { None }
    }

    /// `>>`, or an indented `>`. Programs print these too.
    fn loose_quote<'a>(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        static EXCEPTION: LazyLock<Regex> = static_regex!(r"(?-u)^(?:\t|[\w.]+(?:Error|Exception): )");
        let mut rest = text.trim_ascii_start().strip_prefix(b">")?;
        while let Some(inner) = rest.strip_prefix(b">") {
            rest = inner;
        }
        let rest = rest.strip_prefix(b" ").unwrap_or(rest);
        self.has_loose_quotes |= PROGRAM_LINE_START.is_match(rest) || EXCEPTION.is_match(rest);
        self.has_loose_quotes.then_some(rest)
    }

    /// `  |   | `, as a table pastes.
    fn table_cell(text: &[u8]) -> Option<&[u8]> {
        let rest = text.trim_ascii_start().strip_prefix(b"|")?;
        Some(rest.strip_prefix(b" ").unwrap_or(rest))
    }

    /// `  12⇥`, `12: `, `12 `: from cat -n, grep -n or an editor.
    fn number<'a>(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let digits = text.trim_ascii_start();
        let (number, rest) = digits.split_at(digits.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let number: u64 = str::from_utf8(number).ok().filter(|number| number.len() <= 8)?.parse().ok()?;
        let (is_certain, rest) = match rest {
            [b'\t', rest @ ..] => (true, rest),
            // A Rust backtrace numbers its frames like this.
            [b':', b' ', rest @ ..] if self.last_number.is_none() && !PROGRAM_LINE_START.is_match(rest) => return None,
            [b' ', b'|', b' ', rest @ ..]
            | [b':' | b'.', b' ', rest @ ..]
            | [b' ' | b':' | b'-', rest @ ..]
            | rest @ [] => (false, rest),
            _ => return None,
        };
        let is_next = self.last_number.is_some_and(|last| number == last + 1);
        if !(is_certain || is_next || PROGRAM_LINE_START.is_match(rest)) {
            return None;
        }
        self.last_number = Some(number);
        Some(rest)
    }

    /// `[pod/web-0/app] `
    fn kubectl<'a>(line: &mut Stripped<'a>) -> Option<&'a [u8]> {
        static PREFIX: LazyLock<Regex> = static_regex!(r"(?-u)^\[pod/(?<pod>[a-z0-9.-]+)/(?<container>[a-z0-9-]+)\] ?");
        take_source(&PREFIX, line)
    }

    /// `web-6c5d7f8b9d-x2x4z app `, perhaps after a namespace.
    fn stern<'a>(&mut self, line: &mut Stripped<'a>) -> Option<&'a [u8]> {
        static PREFIX: LazyLock<Regex> = static_regex!(
            r"(?-u)^(?:(?<namespace>[a-z0-9-]+)[ /])??(?<pod>[a-z0-9][a-z0-9.-]*-[a-z0-9.]+) (?<container>[a-z0-9-]+)(?: |\r?$)"
        );
        static WITH_NAMESPACE: LazyLock<Regex> = static_regex!(
            r"(?-u)^(?<namespace>[a-z0-9-]+)[ /](?<pod>[a-z0-9.-]+-(?:[a-z0-9]{8,10}-[a-z0-9]{5}|[b-df-hj-np-tv-z0-9]{5}|\d+)) (?<container>[a-z0-9-]+)(?: |\r?$)"
        );
        static GENERATED: LazyLock<Regex> = static_regex!(r"(?-u)-[a-z]*\d[a-z0-9]{4,9}-[a-z0-9]{5}$");
        // A cheap test that spares most lines the regexes: the prefix has a space, and no `=` before it.
        let has_early_space = || line.text.iter().take_while(|&&byte| byte != b'=').take(128).any(|&byte| byte == b' ');
        if line.source.is_some() || !has_early_space() {
            return None;
        }
        let mut trial = Stripped { text: line.text, ..Stripped::default() };
        let rest = take_source(&WITH_NAMESPACE, &mut trial).or_else(|| take_source(&PREFIX, &mut trial))?;
        self.has_pod_names |= PROGRAM_LINE_START.is_match(rest) || GENERATED.is_match(trial.source?.pod);
        if !self.has_pod_names {
            return None;
        }
        line.source = trial.source;
        Some(rest)
    }

    /// `web-1  | `
    fn compose<'a>(line: &mut Stripped<'a>) -> Option<&'a [u8]> {
        static PREFIX: LazyLock<Regex> = static_regex!(r"(?-u)^(?<container>[a-z][a-z0-9_.-]*) +\|(?: |$)");
        take_source(&PREFIX, line)
    }

    /// `Apr 03 09:26:35 node-a kubelet[9519]: `, in any language, or with an ISO time.
    fn journald<'a>(line: &mut Stripped<'a>) -> Option<&'a [u8]> {
        static PREFIX: LazyLock<Regex> = static_regex!(
            r"(?-u)^(?:[^ ]{1,12} +\d\d? |\d{4}-\d\d-\d\dT)\d\d:\d\d:\d\d[0-9.:+Z-]* [\w.-]+ (?<container>[\w@./-]+)(?:\[\d+\])?:(?: |$)"
        );
        take_source(&PREFIX, line)
    }
}

fn take_source<'a>(prefix: &Regex, line: &mut Stripped<'a>) -> Option<&'a [u8]> {
    // Most lines do not match, and asking that is much cheaper than asking for captures.
    if !prefix.is_match(line.text) {
        return None;
    }
    let found = prefix.captures(line.text)?;
    let part = |name: &str| found.name(name).map_or(&[][..], |part| part.as_bytes());
    line.source = Some(LineSource { namespace: part("namespace"), pod: part("pod"), container: part("container") });
    Some(&line.text[found.get_match().end()..])
}

fn starts_with_level(text: &[u8]) -> bool {
    [&b"INFO"[..], b"ERROR", b"WARN", b"DEBUG", b"FATAL"].iter().any(|level| text.starts_with(level))
}
