//! The connection to one API server: logging in, sending requests within a budget, and noticing outages.

mod api;
mod budget;
mod failure;
mod login;
pub mod probe;
mod throttle;
mod transport;
mod url;

pub use api::{Api, JSON};
pub use budget::back_off;
pub use failure::Failure;
pub use login::{ConnectError, Login, Overrides, Prompting, Session, finish_saving_tokens, resolve_logins};
pub use url::Url;
