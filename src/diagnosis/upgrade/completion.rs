//! How far an upgrade has come, as a whole and in each of its parts.

use std::fmt;

use chrono::TimeDelta;

use crate::{text, time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Completion {
    /// What the percentage is of, where that is not the whole upgrade: `control plane`.
    pub stage: Option<&'static str>,
    pub percent: usize,
    /// An estimate.
    pub remaining: Option<TimeDelta>,
}

/// Things of one sort that an upgrade goes through, such as the nodes of a pool.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub done: usize,
    pub total: usize,
    /// What the others are doing: `2 draining, 1 rebooting`.
    pub status: String,
    /// An estimate.
    pub remaining: Option<TimeDelta>,
}

impl Completion {
    pub const COMPLETE: Self = Self { stage: None, percent: 100, remaining: Some(TimeDelta::zero()) };

    /// Of an upgrade that is under way, which is never at 100. `None` if there is nothing to count.
    pub(super) fn of(stage: Option<&'static str>, done: usize, total: usize) -> Option<Self> {
        Some(Self { stage, percent: percent(done, total)?.min(99), remaining: None })
    }
}

impl Part {
    pub fn percent(&self) -> Option<usize> {
        percent(self.done, self.total)
    }

    /// `22 of 59`.
    pub fn count(&self) -> String {
        format!("{} of {}", text::grouped(self.done), text::grouped(self.total))
    }

    /// Its status, and then its estimate.
    pub fn remarks(&self) -> String {
        let estimate = self.remaining.map(time_left);
        let remarks: Vec<_> =
            [self.status.clone()].into_iter().chain(estimate).filter(|text| !text.is_empty()).collect();
        remarks.join("; ")
    }
}

/// `control plane 91%, about 25m left`.
impl fmt::Display for Completion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(stage) = self.stage {
            write!(out, "{stage} ")?;
        }
        write!(out, "{}%", self.percent)?;
        match self.remaining {
            Some(remaining) if !remaining.is_zero() => write!(out, ", {}", time_left(remaining)),
            _ => Ok(()),
        }
    }
}

fn time_left(remaining: TimeDelta) -> String {
    format!("about {} left", time::brief(remaining))
}

/// Rounded to the nearest, but 100 only when all are done.
fn percent(done: usize, total: usize) -> Option<usize> {
    let nearest = (100 * done + total / 2).checked_div(total)?;
    Some(nearest.min(if done < total { 99 } else { 100 }))
}
