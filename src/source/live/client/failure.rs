//! Why a request failed.

use std::{error::Error, fmt};

use super::transport::certificate_problem;
use crate::{model::GapReason, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Unreachable(String),
    /// Either side refused the other's.
    Certificate(String),
    TimedOut,
    /// The server answered, with this code and message.
    Status(u16, String),
}

impl Failure {
    pub fn to_gap_reason(&self) -> GapReason {
        if self.code() == Some(403) { GapReason::Forbidden } else { GapReason::Other(self.to_string()) }
    }

    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Status(code, _) => Some(*code),
            _ => None,
        }
    }

    /// Forbidden or not there, so that asking again soon is of no use.
    pub fn is_refusal(&self) -> bool {
        matches!(self.code(), Some(403 | 404))
    }

    /// Keeps only the root cause, since the layers above it say no more than that a request failed.
    pub fn from_error(error: &(dyn Error + 'static)) -> Self {
        if let Some(problem) = certificate_problem(error) {
            return Self::Certificate(text::clean(&problem).into_owned());
        }
        let mut root = error;
        while let Some(source) = root.source() {
            root = source;
        }
        Self::Unreachable(text::reason(&root))
    }

    /// The body is usually a Status object. A gateway or an overloaded server sends plain text instead.
    pub fn from_response(code: u16, body: &[u8]) -> Self {
        let status = serde_json::from_slice::<serde_json::Value>(body).unwrap_or_default();
        let message = status["message"].as_str().map_or_else(|| String::from_utf8_lossy(body), Into::into);
        Self::Status(code, text::shorten(text::clean(&message).trim(), 400))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable(cause) | Self::Certificate(cause) => formatter.write_str(cause),
            Self::TimedOut => formatter.write_str("no answer in time"),
            Self::Status(403, _) => write!(formatter, "{}", GapReason::Forbidden),
            Self::Status(code, message) => write!(formatter, "HTTP {code} {message}"),
        }
    }
}
