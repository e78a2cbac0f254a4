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

/// Its outcome is told to the user.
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
    /// With no name, only say which there are.
    SwitchTheme(String),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Connect {
    /// Reads this managed cluster too.
    Attach(Name),
    /// Names and globs, `all`, or nothing for the usual scope.
    Namespaces(String),
    /// One or several. With none, only say which there are.
    Contexts(String),
    /// One that is named in the configuration.
    Scope(String),
}

#[derive(Debug, PartialEq, Eq)]
pub enum SaveTask {
    Text {
        path: String,
        text: String,
        remark: &'static str,
    },
    /// It is redacted already, and `name` is only a suggestion.
    Report {
        name: String,
        text: String,
    },
    /// With no path, under a name of its own.
    Record(String),
    StopRecording,
    Note {
        about: Anchor,
        text: String,
    },
    Author(String),
}
