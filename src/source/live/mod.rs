//! A live cluster, read through watches and log streams. There is no way to send it anything but a GET.
//!
//! Each cluster has one `supervisor`, which runs the watches of `watch` and gives their pods to the scheduler of
//! `logs`. Both send their requests through `client`.

mod changes;
mod client;
mod cluster;
mod first_pass;
mod leads;
mod logs;
mod monitoring;
mod namespaces;
mod options;
mod reporter;
mod selection;
mod supervisor;
mod table;
mod views;
mod watch;

pub use client::{ConnectError, Login, Overrides, Prompting, finish_saving_tokens, resolve_logins};
pub use cluster::{Cluster, read_all};
pub use options::{Limits, Namespaces, Options, Window};
