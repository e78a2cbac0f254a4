//! One file for each family of kinds.

pub mod acm;
pub mod admission;
mod cluster;
pub mod hive;
pub mod network;
pub mod olm;
pub mod openshift;
pub mod rbac;
pub mod storage;
pub mod workloads;

use super::spec::KindSpec;

pub const FAMILIES: &[fn() -> Vec<KindSpec>] = &[
    cluster::kinds,
    workloads::kinds,
    network::kinds,
    storage::kinds,
    admission::kinds,
    rbac::kinds,
    olm::kinds,
    openshift::kinds,
    acm::kinds,
    hive::kinds,
];
