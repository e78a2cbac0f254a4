//! The binary, on files, in a terminal, and against an API server on loopback. None of it needs a cluster.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod api_server;
mod architecture;
mod archives;
mod baseline;
mod brief;
mod bundles;
mod connections;
mod credentials;
mod files;
mod gather;
mod ids;
mod leads;
mod login;
mod monitoring;
mod multi_cluster;
mod oidc;
mod pasted;
mod preflight;
mod recordings;
mod search;
mod selection;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
mod watches;
mod why;
mod worst_day;
