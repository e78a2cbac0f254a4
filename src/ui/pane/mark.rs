//! The mark: the time that separates what is new from what was there before.

use chrono::{NaiveDateTime, NaiveTime, TimeDelta};

use crate::{diagnosis::Upgrade, model::Time, session::Session, toml_file::parse_duration};

#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// `None` means the start of the upgrade.
    chosen: Option<Time>,
    pub hides_older: bool,
}

impl Mark {
    pub fn time(self, session: &Session) -> Option<Time> {
        self.chosen.or_else(|| Upgrade::headline(&session.diagnosis().upgrades)?.began)
    }

    /// The time before which nothing is shown.
    pub fn cutoff(self, session: &Session) -> Option<Time> {
        if self.hides_older { self.time(session) } else { None }
    }

    pub fn set(&mut self, text: &str, session: &Session) -> Result<(), String> {
        let chosen = match text.trim() {
            "" | "upgrade" if Self::default().time(session).is_some() => None,
            "upgrade" => return Err("no upgrade has begun".to_owned()),
            "" | "now" => Some(session.store().now()),
            typed => Some(parse_time(typed, session.store().now()).ok_or("try now, 10m, 14:05 or upgrade")?),
        };
        *self = Self { chosen, hides_older: true };
        Ok(())
    }
}

/// Times are in UTC, like those on screen. A time of day means its latest occurrence.
pub fn parse_time(text: &str, now: Time) -> Option<Time> {
    let bare = text.trim_end_matches(['Z', 'z']);
    let ago = || Some(now - parse_duration(text.trim_start_matches('-').trim_end_matches(" ago")).ok()?);
    let of_day = || {
        let today = now.with_time(bare.parse::<NaiveTime>().ok()?).single()?;
        Some(if today > now { today - TimeDelta::days(1) } else { today })
    };
    let dated = || {
        ["%F %T", "%F %R", "%FT%T", "%FT%R"]
            .iter()
            .find_map(|format| NaiveDateTime::parse_from_str(bare, format).ok())
            .map(|time| time.and_utc())
    };
    text.parse().ok().or_else(dated).or_else(of_day).or_else(ago)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_time_can_be_typed_in_several_ways() {
        let now = "2026-03-02T10:00:00Z".parse().unwrap();
        let read = |text| super::parse_time(text, now).map(crate::time::rfc3339);
        for text in ["10m", "-10m", "10m ago", "09:50", "09:50:00Z", "2026-03-02 09:50", "2026-03-02T10:50:00+01:00"] {
            assert_eq!(read(text).as_deref(), Some("2026-03-02T09:50:00Z"), "{text}");
        }
        assert_eq!(read("23:30").unwrap(), "2026-03-01T23:30:00Z");
        assert_eq!(read("25:00"), None);
    }
}
