//! The dashboard as a whole: tabs, and the pages and dialogs opened over them.

mod actions;
mod draw;
mod drill_down;
mod input;
mod sharing;
mod state;

use crossterm::event::Event;
use ratatui::buffer::Buffer;

use self::state::AppState;
use crate::{
    diagnosis::Inquiry,
    redact::Redaction,
    session::Session,
    text,
    toml_file::{FileError, TomlFile},
    ui::{
        effect::Effect,
        input::{Choices, Keymap},
        pane::{Recording, View},
        tabs::TABS,
        theme::Theme,
    },
};

pub struct Setup {
    pub theme: Theme,
    pub keymap: Keymap,
    pub choices: Choices,
    pub can_attach: bool,
    pub redaction: Redaction,
}

pub struct App {
    setup: Setup,
    recording: Option<Recording>,
    state: AppState,
}

impl App {
    pub fn new(setup: Setup) -> Self {
        Self { setup, recording: None, state: AppState::new() }
    }

    pub fn input(&mut self, event: &Event, session: &Session) {
        let (state, view) = self.split(session);
        state.refresh(view);
        state.input(event, view);
        state.apply_output(view);
    }

    pub fn draw(&mut self, buffer: &mut Buffer, session: &Session) {
        let (state, view) = self.split(session);
        state.refresh(view);
        state.apply_output(view);
        state.draw(buffer, view);
        self.setup.theme.finish(buffer);
    }

    pub fn wants_preflight(&self, session: &Session) -> bool {
        self.state.tab().wants_preflight(session)
    }

    pub fn inquiry(&self, session: &Session) -> Option<Inquiry> {
        self.state.pane().inquiry(session)
    }

    /// Whether an effect other than a request to the source is waiting.
    pub fn has_tasks(&self) -> bool {
        self.state.out.effects.iter().any(|effect| !matches!(effect, Effect::Request(_)))
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.state.out.effects)
    }

    /// Shows a notice in place of the hints for a few seconds.
    pub fn notify(&mut self, notice: &str) {
        self.state.out.notice = Some(text::clean(notice).into_owned());
    }

    pub fn set_theme(&mut self, theme: Theme) {
        self.setup.theme = theme;
    }

    /// Returns `true` if it changed, so that the header needs drawing again.
    pub fn set_recording(&mut self, recording: Option<Recording>) -> bool {
        let has_changed = self.recording != recording;
        self.recording = recording;
        has_changed
    }

    /// Forgets selections and pages, which were about another scope.
    pub fn start_over(&mut self) {
        self.state.start_over();
    }

    fn split<'a>(&'a mut self, session: &'a Session) -> (&'a mut AppState, View<'a>) {
        let Setup { theme, keymap, choices, can_attach, redaction } = &self.setup;
        let mark = self.state.mark;
        let since = mark.cutoff(session);
        let recording = self.recording.as_ref();
        (
            &mut self.state,
            View {
                session,
                theme,
                keymap,
                choices,
                mark,
                since,
                can_attach: *can_attach,
                redaction: *redaction,
                recording,
            },
        )
    }
}

impl Keymap {
    /// The built-in keymap with these files over it. It is defined here because `input` does not know the tabs.
    pub fn load(overlays: &[TomlFile]) -> Result<Self, FileError> {
        Self::for_tabs(TABS.iter().map(|tab| &tab.names).collect(), overlays)
    }
}
