//! The interface between the app and its tabs and pages: what a pane is given, and what it may ask for.

mod export;
pub mod mark;
mod view;

pub use export::{CopyItem, file_name};
pub use mark::Mark;
pub use view::{Recording, Revision, View};

use std::sync::Arc;

use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
};

use crate::{
    diagnosis::{Finding, Inquiry, Subject},
    model::{Anchor, ContainerRef, ObjectRef, SearchRequest, TableRequest},
    session::Session,
    ui::{
        effect::{Effect, Task},
        input::{Action, Handled, KeyContext},
    },
};

/// What the user is asked to type. Each has a history of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PromptKind {
    Command,
    Filter,
    Search,
    SearchAll,
    Include,
    Exclude,
    FileName,
    Mark,
}

/// What a pane asks of the app while it refreshes or handles input.
#[derive(Default)]
pub struct PaneOutput {
    pub effects: Vec<Effect>,
    /// A pane to open over this one.
    pub open: Option<Box<dyn Pane>>,
    /// A prompt to open, with its initial text.
    pub prompt: Option<(PromptKind, String)>,
    pub notice: Option<String>,
}

impl PaneOutput {
    pub fn send(&mut self, task: Task) {
        self.effects.push(Effect::Task(task));
    }
}

pub trait Pane {
    fn context(&self) -> KeyContext;

    /// The actions for the hint bar, the most useful first.
    fn hints(&self) -> Vec<Action>;

    /// Catches up with the state. It is called before every action and every frame.
    fn refresh(&mut self, view: View<'_>, out: &mut PaneOutput);

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled;

    /// Receives the text of a prompt that the pane asked for. An error keeps the prompt open.
    fn accept_text(
        &mut self,
        _question: PromptKind,
        _text: &str,
        _view: View<'_>,
        _out: &mut PaneOutput,
    ) -> Result<(), String> {
        Ok(())
    }

    /// What logs, events, YAML and describe would be about.
    fn subject(&self, session: &Session) -> Option<Subject>;

    /// What related, why and history would be about. For a finding, that is its root.
    fn object(&self, session: &Session) -> Option<ObjectRef> {
        self.subject(session).map(|subject| subject.object)
    }

    /// What it needs to have read and worked out while it is on top.
    fn inquiry(&self, _session: &Session) -> Option<Inquiry> {
        None
    }

    /// The table that it shows. That is watched until the pane closes, or another table opens over it.
    fn table(&self) -> Option<&[Arc<TableRequest>]> {
        None
    }

    /// The search that it shows, which runs for as long as a table would.
    fn search(&self) -> Option<&Arc<SearchRequest>> {
        None
    }

    /// What a report, a note or a copied command would be about.
    fn finding<'a>(&'a self, _session: &'a Session) -> Option<&'a Finding> {
        None
    }

    /// The log line that a note would be about.
    fn line_anchor(&self) -> Option<Anchor> {
        None
    }

    /// Its own entries for the copy menu. The app adds those of the finding and the subject.
    fn copy_items(&self, _view: View<'_>) -> Vec<CopyItem> {
        Vec::new()
    }

    /// The distance in rows from the selection to the clicked row, or `None` if the app has nothing to do.
    fn click(&mut self, _at: Position) -> Option<isize> {
        None
    }

    /// The containers whose logs are on screen.
    fn watching(&self, _session: &Session) -> Vec<ContainerRef> {
        Vec::new()
    }

    /// Whether it shows the checks before an upgrade, which run only while they are shown.
    fn wants_preflight(&self, _session: &Session) -> bool {
        false
    }

    fn is_full_screen(&self) -> bool {
        false
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>);
}
