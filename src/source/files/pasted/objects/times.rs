//! Times and ages, as kubectl prints them.

use std::sync::LazyLock;

use chrono::{DateTime, TimeDelta};
use regex::Regex;

use crate::{model::Time, static_regex};

/// `Sun, 01 Mar 2026 09:00:00 +0000`, or RFC 3339 in a custom resource.
pub fn time(text: &str) -> Option<Time> {
    let time = DateTime::parse_from_rfc2822(text).or_else(|_| DateTime::parse_from_rfc3339(text)).ok()?.to_utc();
    // A time that is not set is printed as the year 1 or 1970.
    Some(time).filter(|time| time.timestamp() > 0)
}

/// The first age in the text, such as `3h5m`.
pub fn age(text: &str) -> Option<TimeDelta> {
    static AGE: LazyLock<Regex> = static_regex!(r"\b(?:\d+[smhdy])+\b");
    // kubectl's year has 365 days, and the quarter of a day that is added here makes no difference.
    TimeDelta::from_std(humantime::parse_duration(AGE.find(text)?.as_str()).ok()?).ok()
}

/// When something was, that has this age at `now`.
pub fn ago(now: Time, text: &str) -> Option<Time> {
    now.checked_sub_signed(age(text)?)
}
