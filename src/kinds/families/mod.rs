//! One file for each family of kinds.

pub mod acm;
mod cluster;
mod hive;
pub mod olm;
pub mod openshift;
pub mod workloads;

use super::spec::KindSpec;

pub const FAMILIES: &[fn() -> Vec<KindSpec>] =
    &[cluster::kinds, workloads::kinds, olm::kinds, openshift::kinds, acm::kinds, hive::kinds];
