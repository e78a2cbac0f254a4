//! The numbers that decide severity.

use chrono::TimeDelta;
use serde::Deserialize;

use crate::toml_file::time_delta;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// This many failed exits within `loop_window` are a crash loop, until it has run for `loop_cleared_after`.
    pub loop_exits: u32,
    #[serde(deserialize_with = "time_delta")]
    pub loop_window: TimeDelta,
    #[serde(deserialize_with = "time_delta")]
    pub loop_cleared_after: TimeDelta,
    /// How long a crash stays a warning.
    #[serde(deserialize_with = "time_delta")]
    pub crash_window: TimeDelta,
    /// Matches of a general signature within `rate_window` that make a warning.
    pub signature_count: u32,
    /// The same for an error that no signature knows.
    pub unknown_error_count: u32,
    #[serde(deserialize_with = "time_delta")]
    pub rate_window: TimeDelta,
    #[serde(deserialize_with = "time_delta")]
    pub silent_after: TimeDelta,
    /// How long a container must be ready, or a frequent error silent, to have recovered.
    #[serde(deserialize_with = "time_delta")]
    pub recovered_after: TimeDelta,
    #[serde(deserialize_with = "time_delta")]
    pub recovered_shown: TimeDelta,
    /// How many times longer a grace period is during an upgrade.
    pub upgrade_grace: u8,
    #[serde(deserialize_with = "time_delta")]
    pub planned_reboot: TimeDelta,
    #[serde(deserialize_with = "time_delta")]
    pub stuck_pending: TimeDelta,
    /// Counted from the end of the grace period.
    #[serde(deserialize_with = "time_delta")]
    pub stuck_terminating: TimeDelta,
    /// How long a step of an operator's upgrade, and one of OpenShift's, may go without progress.
    #[serde(deserialize_with = "time_delta")]
    pub stuck_upgrade: TimeDelta,
    #[serde(deserialize_with = "time_delta")]
    pub stuck_platform: TimeDelta,
    /// How long an upgrade that has ended is still reported as complete.
    #[serde(deserialize_with = "time_delta")]
    pub recent_upgrade: TimeDelta,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            loop_exits: 2,
            loop_window: TimeDelta::minutes(10),
            loop_cleared_after: TimeDelta::minutes(5),
            crash_window: TimeDelta::hours(24),
            signature_count: 3,
            unknown_error_count: 20,
            rate_window: TimeDelta::minutes(5),
            silent_after: TimeDelta::minutes(10),
            recovered_after: TimeDelta::seconds(20),
            recovered_shown: TimeDelta::minutes(10),
            upgrade_grace: 3,
            planned_reboot: TimeDelta::minutes(15),
            stuck_pending: TimeDelta::minutes(5),
            stuck_terminating: TimeDelta::minutes(2),
            stuck_upgrade: TimeDelta::minutes(20),
            stuck_platform: TimeDelta::minutes(45),
            recent_upgrade: TimeDelta::hours(1),
        }
    }
}
