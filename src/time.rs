//! Points in time, and lengths of time as people read them.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};

pub type Time = DateTime<Utc>;

pub fn rfc3339(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::AutoSi, true)
}

/// A pasted table has only ages. They count back from the epoch, so such a time is no date.
pub fn is_dated(time: &Time) -> bool {
    *time > Time::UNIX_EPOCH
}

/// The earlier of those that are known.
pub fn earliest(a: Option<Time>, b: Option<Time>) -> Option<Time> {
    a.into_iter().chain(b).min()
}

/// Whether both are known, and the second is more than `limit` after the first.
pub fn is_apart(first: Option<Time>, second: Option<Time>, limit: TimeDelta) -> bool {
    first.zip(second).is_some_and(|(first, second)| second - first > limit)
}

/// An age as kubectl prints it, `<invalid>` for the future included.
pub fn kubectl_age(age: TimeDelta) -> String {
    let seconds = age.num_seconds();
    let minutes = seconds / 60;
    let hours = minutes / 60;
    let days = hours / 24;
    let pair = |large: i64, large_unit: char, small: i64, small_unit: char| match small {
        0 => format!("{large}{large_unit}"),
        _ => format!("{large}{large_unit}{small}{small_unit}"),
    };
    match seconds {
        ..-1 => "<invalid>".to_owned(),
        -1..120 => format!("{}s", seconds.max(0)),
        _ if minutes < 10 => pair(minutes, 'm', seconds % 60, 's'),
        _ if hours < 3 => format!("{minutes}m"),
        _ if hours < 8 => pair(hours, 'h', minutes % 60, 'm'),
        _ if hours < 48 => format!("{hours}h"),
        _ if days < 8 => pair(days, 'd', hours % 24, 'h'),
        _ if days < 2 * 365 => format!("{days}d"),
        _ if days < 8 * 365 => pair(days / 365, 'y', days % 365, 'd'),
        _ => format!("{}y", days / 365),
    }
}

/// A length of time in one unit. A skewed clock can make it negative, which reads as zero.
pub fn brief(span: TimeDelta) -> String {
    match span.num_seconds().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ 60..7200 => format!("{}m", seconds / 60),
        seconds @ 7200..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_change_unit_where_kubectl_does() {
        let (minute, hour, day) = (60, 3600, 86_400);
        for (seconds, expected) in [
            (-2, "<invalid>"),
            (-1, "0s"),
            (119, "119s"),
            (120, "2m"),
            (330, "5m30s"),
            (10 * minute + 5, "10m"),
            (179 * minute, "179m"),
            (5 * hour + 10 * minute, "5h10m"),
            (30 * hour, "30h"),
            (3 * day + 4 * hour, "3d4h"),
            (20 * day + hour, "20d"),
            (760 * day, "2y30d"),
            (3000 * day, "8y"),
        ] {
            assert_eq!(kubectl_age(TimeDelta::seconds(seconds)), expected);
        }
    }

    #[test]
    fn a_brief_age_is_never_negative() {
        assert_eq!(brief(TimeDelta::minutes(-30)), "0s");
        assert_eq!(brief(TimeDelta::minutes(90)), "90m");
    }
}
