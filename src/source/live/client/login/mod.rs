//! From kubeconfig files to a client, as kubectl would do it. kube's own loader differs in ways that matter on a bastion.

mod error;
mod exec;
mod kubeconfig;
mod proxy;
mod resolve;
mod transport;

pub use error::ConnectError;
pub use exec::Prompting;
pub use kubeconfig::{Login, Session};
pub use resolve::resolve_logins;
