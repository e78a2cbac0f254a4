//! Guesses how much longer an upgrade will take. There is no guess for one that is already later than that.

use chrono::TimeDelta;

use crate::model::Time;

/// What OpenShift's documentation allows for the operators.
const USUAL_CONTROL_PLANE: TimeDelta = TimeDelta::hours(1);
/// Less than these say too little of the pace. The first operators are the slowest by far.
const LEAST_TO_GO_BY: TimeDelta = TimeDelta::minutes(5);
const LEAST_PERCENT: usize = 20;
/// The percentage of operators that are done, and the percentage of the time that has usually passed by then. The
/// first few go one at a time, most go together, and the last one reboots the nodes of the control plane.
const CONTROL_PLANE_PACE: [(i32, i32); 5] = [(0, 0), (25, 39), (90, 50), (97, 67), (100, 100)];

/// Goes by the pace up to when the last operator finished, or at first by how long the `former` update took.
pub fn control_plane(
    percent: usize,
    began: Time,
    last_finished: Option<Time>,
    former: Option<TimeDelta>,
    now: Time,
) -> Option<TimeDelta> {
    let measured = last_finished
        .map(|finished| finished - began)
        .filter(|span| *span >= LEAST_TO_GO_BY && percent >= LEAST_PERCENT);
    let by_pace = measured.and_then(|span| span.checked_mul(100)?.checked_div(share_of_time(percent)?));
    in_minutes(by_pace.or(former).unwrap_or(USUAL_CONTROL_PLANE) - (now - began))
}

/// For things that each take about as long, such as the nodes of a pool.
pub fn at_same_pace(done: usize, total: usize, elapsed: TimeDelta) -> Option<TimeDelta> {
    let left = i32::try_from(total.checked_sub(done)?).ok()?;
    in_minutes(elapsed.checked_mul(left)?.checked_div(done.try_into().ok()?)?)
}

fn share_of_time(percent: usize) -> Option<i32> {
    let percent = i32::try_from(percent).ok()?;
    let [(from, early), (to, late)] = *CONTROL_PLANE_PACE.array_windows().find(|[_, (to, _)]| percent <= *to)?;
    Some(early + (late - early) * (percent - from) / (to - from))
}

/// Rounded up, so that it does not look more exact than it is.
fn in_minutes(remaining: TimeDelta) -> Option<TimeDelta> {
    if remaining > TimeDelta::zero() { TimeDelta::try_minutes((remaining.num_seconds() + 59) / 60) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::at;

    #[test]
    fn the_control_plane_goes_by_history_and_then_by_its_pace_until_it_is_late() {
        let minutes = |percent, finished: Option<i64>, former: Option<i64>, now: i64| {
            let finished = finished.map(|minute| at(60 * minute));
            control_plane(percent, at(0), finished, former.map(TimeDelta::minutes), at(60 * now))
                .map(|left| left.num_minutes())
        };
        assert_eq!(minutes(0, None, None, 2), Some(58));
        assert_eq!(minutes(6, Some(2), Some(90), 3), Some(87));
        assert_eq!(minutes(90, Some(30), Some(90), 35), Some(25));
        assert_eq!(minutes(90, Some(30), Some(90), 61), None);
        assert_eq!(minutes(6, Some(30), None, 35), Some(25));
    }

    #[test]
    fn a_pool_has_no_estimate_before_its_first_node() {
        assert_eq!(at_same_pace(0, 6, TimeDelta::minutes(4)), None);
        assert_eq!(at_same_pace(2, 6, TimeDelta::minutes(14)), Some(TimeDelta::minutes(28)));
    }
}
