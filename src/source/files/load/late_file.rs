//! A log that must wait until the pods and nodes of its cluster are known.

use crate::source::files::logs::{Journal, LogName};

pub enum LateFile {
    /// In a capture, which has the logs of other things than pods too.
    NamedLog(LogName),
    /// Beside saved objects. It is read as a log file if it is of none of their pods.
    LooseLog(LogName),
    Journal(Journal),
}
