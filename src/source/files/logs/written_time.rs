//! The time that a program wrote on a line, for captures whose logs lack the kubelet's stamps.

use std::sync::LazyLock;

use chrono::{DateTime, Datelike, NaiveDateTime, TimeDelta};
use regex::bytes::Regex;

use crate::{model::Time, static_regex};

/// A logger puts the time first, or after the level.
const HEAD: usize = 72;
/// The runtime's time of a start is a little later than the start itself.
const SLACK: TimeDelta = TimeDelta::minutes(1);

pub struct WrittenTimes {
    /// When the run began. `None` once a time has shown that the program's clock is not UTC.
    started: Option<Time>,
}

impl WrittenTimes {
    pub fn since(started: Time) -> Self {
        Self { started: Some(started) }
    }

    pub fn read(&mut self, line: &[u8]) -> Option<Time> {
        let started = self.started?;
        let time = klog(line, started).or_else(|| dated(&line[..line.len().min(HEAD)]))?;
        if started - time > SLACK {
            self.started = None;
        }
        self.started.and(Some(time))
    }
}

/// `E0102 15:04:05.000000` has no year, so it is the first in which the run had begun.
fn klog(line: &[u8], started: Time) -> Option<Time> {
    let [b'I' | b'W' | b'E' | b'F', stamp @ ..] = line.first_chunk::<14>()? else { return None };
    let stamp = str::from_utf8(stamp).ok()?;
    let in_year = |year| NaiveDateTime::parse_from_str(&format!("{year} {stamp}"), "%Y %m%d %H:%M:%S").ok();
    let mut times = [started.year(), started.year() + 1].into_iter().filter_map(in_year).map(|time| time.and_utc());
    times.find(|time| started - *time < TimeDelta::days(1))
}

fn dated(head: &[u8]) -> Option<Time> {
    static STAMP: LazyLock<Regex> = static_regex!(
        r#"(?x-u) (?:^\[?|\b(?:ts|time|timestamp)"?[=:]\ ?"?)
        (\d{4})[-/](\d\d)[-/](\d\d)[T\ ](\d\d:\d\d:\d\d) (?:[.,]\d+)? (?:\ ?([+-]\d\d):?(\d\d))?"#
    );
    let found = STAMP.captures(head)?;
    let part = |index| found.get(index).and_then(|part| str::from_utf8(part.as_bytes()).ok());
    let (hours, minutes) = part(5).zip(part(6)).unwrap_or(("+00", "00"));
    let text = format!("{}-{}-{}T{}{hours}:{minutes}", part(1)?, part(2)?, part(3)?, part(4)?);
    Some(DateTime::parse_from_rfc3339(&text).ok()?.to_utc())
}

#[cfg(test)]
mod tests {
    use super::WrittenTimes;
    use crate::time;

    #[test]
    fn common_loggers_are_read_until_one_proves_to_keep_another_zone() {
        let mut times = WrittenTimes::since("2023-12-31T20:00:00Z".parse().unwrap());
        for (line, expected) in [
            ("E1231 23:59:58.500000 1 a.go:1] late", Some("2023-12-31T23:59:58Z")),
            ("I0101 00:00:01.000000 1 a.go:1] next year", Some("2024-01-01T00:00:01Z")),
            (r#"{"level":"info","ts":"2024-01-01T02:00:03.5+02:00","msg":"a"}"#, Some("2024-01-01T00:00:03Z")),
            ("[2024-01-01 00:00:04 +0000] [7] [INFO] up", Some("2024-01-01T00:00:04Z")),
            ("2024/01/01 00:00:05 [error] 7#7: no", Some("2024-01-01T00:00:05Z")),
            ("it expired at 2020-01-01T00:00:00Z", None),
            ("E1231 15:00:00.000000 1 a.go:1] in New York", None),
            ("E1231 23:00:00.000000 1 a.go:1] still there", None),
        ] {
            assert_eq!(times.read(line.as_bytes()).map(time::rfc3339).as_deref(), expected, "{line}");
        }
    }
}
