//! Work for whoever runs the dashboard.

use crate::model::{Anchor, Name, Request};

#[derive(Debug, PartialEq, Eq)]
pub enum Effect {
    Request(Request),
    Task(Task),
    Redraw,
    Suspend,
    Quit,
}

/// Work whose outcome the caller reports in a notice.
#[derive(Debug, PartialEq, Eq)]
pub enum Task {
    Connect(Connect),
    SaveTask(SaveTask),
    Copy {
        label: String,
        text: String,
    },
    ToggleMute(String),
    ToggleBell,
    ToggleMouse,
    /// An empty name lists the themes.
    SwitchTheme(String),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Connect {
    /// Reads this managed cluster too.
    Attach(Name),
    /// Names and globs, `all`, or nothing for the usual scope.
    Namespaces(String),
    /// One name or several. An empty text lists the contexts.
    Contexts(String),
    /// A scope that is named in the configuration.
    Scope(String),
}

#[derive(Debug, PartialEq, Eq)]
pub enum SaveTask {
    Text {
        path: String,
        text: String,
        /// Appended to the notice that confirms the save.
        remark: &'static str,
    },
    /// The text is already redacted, and `name` is only a suggestion.
    Report {
        name: String,
        text: String,
    },
    /// Starts a recording. An empty path gets a generated name.
    Record(String),
    StopRecording,
    Note {
        about: Anchor,
        text: String,
    },
    Author(String),
}
