//! A pod that exists.

use super::target::FindingTarget;
use crate::model::Pod;

pub struct PodContext<'a> {
    pub target: &'a FindingTarget<'a>,
    pub pod: &'a Pod,
    /// One of its containers has exited and is not back, or keeps exiting.
    pub has_container_down: bool,
}
