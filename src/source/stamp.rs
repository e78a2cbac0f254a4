//! Reads the RFC 3339 time that the kubelet puts in front of each line.

use chrono::{DateTime, Timelike};

use crate::model::Time;

/// The length of `2006-01-02T15:04:05`.
const SECONDS: usize = 19;

/// Caches the last second that it parsed, since most lines share it with the line before.
#[derive(Default)]
pub struct StampReader {
    second: Vec<u8>,
    zone: Vec<u8>,
    time: Time,
}

pub struct Stamped<'a> {
    pub time: Time,
    pub fraction_digits: usize,
    pub text: &'a [u8],
}

/// How the container runtime wrote a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CriFlags {
    pub is_stderr: bool,
    /// The line continues in the next record of the same stream.
    pub is_partial: bool,
}

impl CriFlags {
    /// Takes `stderr F ` off what follows a stamp.
    pub fn split(text: &[u8]) -> Option<(Self, &[u8])> {
        let [b's', b't', b'd', stream, _, _, b' ', flag @ (b'F' | b'P'), rest @ ..] = text else { return None };
        let cri = Self { is_stderr: *stream == b'e', is_partial: *flag == b'P' };
        match rest {
            [b' ', text @ ..] => Some((cri, text)),
            [] | [b'\r', ..] => Some((cri, rest)),
            _ => None,
        }
    }
}

impl StampReader {
    pub fn split<'a>(&mut self, line: &'a [u8]) -> Option<Stamped<'a>> {
        let (second, rest) = line.split_at_checked(SECONDS)?;
        if second[10] != b'T' || second[4] != b'-' {
            return None;
        }
        let digits = rest.strip_prefix(b".").unwrap_or_default();
        let fraction = &digits[..digits.iter().take_while(|byte| byte.is_ascii_digit()).count()];
        let rest = if fraction.is_empty() { rest } else { &digits[fraction.len()..] };
        let (zone, text) = rest.split_at_checked(if rest.starts_with(b"Z") { 1 } else { "+00:00".len() })?;
        let text = if text.is_empty() || text == b"\r" { text } else { text.strip_prefix(b" ")? };
        if second != self.second || zone != self.zone {
            self.time = DateTime::parse_from_rfc3339(str::from_utf8(&[second, zone].concat()).ok()?).ok()?.to_utc();
            self.second = second.to_vec();
            self.zone = zone.to_vec();
        }
        let nanoseconds =
            (0..9).fold(0, |sum, place| sum * 10 + fraction.get(place).map_or(0, |digit| u32::from(digit - b'0')));
        Some(Stamped { time: self.time.with_nanosecond(nanoseconds)?, fraction_digits: fraction.len(), text })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zones_and_short_fractions_are_understood() {
        let mut reader = StampReader::default();
        let mut read = |line: &'static str| {
            reader.split(line.as_bytes()).map(|stamped| (crate::time::rfc3339(stamped.time), stamped.text))
        };
        assert_eq!(
            read("2024-03-13T15:41:16.899136935Z  a"),
            Some(("2024-03-13T15:41:16.899136935Z".into(), &b" a"[..]))
        );
        assert_eq!(read("2024-03-13T15:41:16.5+05:30 b"), Some(("2024-03-13T10:11:16.500Z".into(), &b"b"[..])));
        assert_eq!(read("2024-03-13T15:41:16Z"), Some(("2024-03-13T15:41:16Z".into(), &b""[..])));
        assert_eq!(read("2024-03-13T15:41:16Z\tERROR"), None);
        assert_eq!(read("unable to retrieve container logs for x"), None);
    }
}
