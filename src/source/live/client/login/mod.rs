//! From kubeconfig files to a client, as kubectl would do it. kube's own loader differs in ways that matter on a bastion.

mod credentials;
mod error;
mod exec;
mod kubeconfig;
mod oidc;
mod overrides;
mod resolve;
mod session;

pub use error::ConnectError;
pub use exec::Prompting;
pub use kubeconfig::Login;
pub use oidc::finish_saving_tokens;
pub use overrides::Overrides;
pub use resolve::resolve_logins;
pub use session::Session;
