//! Why a cluster cannot be read at all, and what the user can do about it.

use std::fmt;

use crate::text;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{why}\n{advice}")]
pub struct ConnectError {
    pub why: String,
    pub advice: String,
}

impl ConnectError {
    pub(in crate::source::live) fn new(why: impl fmt::Display, advice: impl fmt::Display) -> Self {
        Self {
            why: text::shorten(&text::clean(&why.to_string()), 600),
            advice: text::clean(&advice.to_string()).into_owned(),
        }
    }
}
