//! The log view: one container, one workload or the whole scope, merged by time.

mod filter;
mod paging;
mod pane;
mod patterns;
mod preview;
mod record;
mod record_view;
mod render;
mod snapshot;
mod source;
mod viewer;

pub use preview::preview;
pub use source::LogSource;
pub use viewer::LogPane;

use super::tab::Tab;
use crate::ui::input::TabNames;

pub static TAB: Tab = Tab {
    names: TabNames {
        title: "Logs",
        action: "tab-logs",
        action_help: "Go to the logs of the whole scope",
        commands: &["logs"],
        command_help: "Go to the logs",
    },
    create: || LogPane::boxed(LogSource::Scope),
    badge: None,
};
