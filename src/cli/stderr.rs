//! Messages on standard error.

use std::io::{self, Write};

/// Unlike `eprintln!`, it does not panic when the terminal has gone away.
pub fn warn(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "ktriage: {message}");
}
