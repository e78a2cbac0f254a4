//! The dashboard as a whole: tabs, and the pages and dialogs opened over them.

mod frame;
mod input;
mod sharing;

use crossterm::event::Event;
use ratatui::buffer::Buffer;

use super::{
    chrome,
    clips::Menu,
    command::Choices,
    effect::Effect,
    fleet::FleetTab,
    home::Home,
    keymap::Keymap,
    logs::{Logs, Source},
    mark::Mark,
    note_editor::NoteEditor,
    pane::{Outbox, Pane, View},
    pods::Pods,
    prompt::{History, Prompt},
    status::Recording,
    theme::Theme,
    timeline::Timeline,
    upgrade::UpgradeTab,
};
use crate::{
    model::{Anchor, ContainerRef, Request, Time},
    redact::Redaction,
    text,
    triage::Triage,
};

const PAGE_LIMIT: usize = 16;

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
    screens: Screens,
}

/// Apart from the setup, so that it can change while that is borrowed.
struct Screens {
    tabs: [Box<dyn Pane>; chrome::TABS.len()],
    tab: usize,
    /// Of the last frame.
    width: u16,
    /// Opened over the tab, the last on top.
    pages: Vec<Box<dyn Pane>>,
    dialog: Option<Dialog>,
    mark: Mark,
    history: History,
    /// A note that was left unfinished.
    draft: Option<(Anchor, String)>,
    notice: Option<(String, Time)>,
    watching: Vec<ContainerRef>,
    out: Outbox,
}

/// While there is one, it gets the keys.
enum Dialog {
    Prompt(Box<Prompt>),
    Note(Box<NoteEditor>),
    Clips(Menu),
}

fn new_tabs() -> [Box<dyn Pane>; chrome::TABS.len()] {
    [
        Box::new(Home::default()),
        Box::new(Pods::focused()),
        Logs::boxed(Source::Scope),
        Box::new(Timeline::default()),
        Box::new(UpgradeTab::default()),
        Box::new(FleetTab::default()),
    ]
}

impl App {
    pub fn new(setup: Setup) -> Self {
        let screens = Screens {
            tabs: new_tabs(),
            tab: 0,
            width: 0,
            pages: Vec::new(),
            dialog: None,
            mark: Mark::default(),
            history: History::default(),
            draft: None,
            notice: None,
            watching: Vec::new(),
            out: Outbox::default(),
        };
        Self { setup, recording: None, screens }
    }

    pub fn input(&mut self, event: &Event, triage: &Triage) {
        let (screens, view) = self.split(triage);
        screens.refresh(view);
        screens.input(event, view);
        screens.collect(view);
    }

    pub fn draw(&mut self, buffer: &mut Buffer, triage: &Triage) {
        let (screens, view) = self.split(triage);
        screens.refresh(view);
        screens.collect(view);
        screens.draw(buffer, view);
        self.setup.theme.finish(buffer);
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.screens.out.effects)
    }

    /// Shown in place of the hints for a moment.
    pub fn notify(&mut self, notice: &str) {
        self.screens.out.notice = Some(text::clean(notice).into_owned());
    }

    pub fn set_theme(&mut self, theme: Theme) {
        self.setup.theme = theme;
    }

    /// Says whether that is news.
    pub fn set_recording(&mut self, recording: Option<Recording>) -> bool {
        std::mem::replace(&mut self.recording, recording) != self.recording
    }

    /// Forgets selections and pages, which were about another scope.
    pub fn start_over(&mut self) {
        let screens = &mut self.screens;
        (screens.tabs, screens.pages, screens.watching, screens.notice) = (new_tabs(), Vec::new(), Vec::new(), None);
    }

    fn split<'a>(&'a mut self, triage: &'a Triage) -> (&'a mut Screens, View<'a>) {
        let Setup { theme, keymap, choices, can_attach, redaction } = &self.setup;
        let mark = self.screens.mark;
        let since = mark.time(triage).filter(|_| mark.hides_older);
        let recording = self.recording.as_ref();
        (
            &mut self.screens,
            View {
                triage,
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

impl Screens {
    fn pane(&mut self) -> (&mut dyn Pane, &mut Outbox) {
        (self.pages.last_mut().unwrap_or(&mut self.tabs[self.tab]).as_mut(), &mut self.out)
    }

    fn refresh(&mut self, view: View<'_>) {
        let (pane, out) = self.pane();
        pane.refresh(view, out);
        let watching = pane.watching(view.triage);
        if watching != self.watching {
            self.out.effects.push(Effect::Request(Request::Focus(watching.clone())));
            self.watching = watching;
        }
    }

    /// Takes up what a pane has asked for.
    fn collect(&mut self, view: View<'_>) {
        if let Some(page) = self.out.open.take() {
            self.pages.drain(..self.pages.len().saturating_sub(PAGE_LIMIT));
            self.pages.push(page);
        }
        if let Some((question, text)) = self.out.ask.take() {
            self.dialog = Some(Dialog::Prompt(Prompt::new(question, &text).into()));
        }
        if let Some(notice) = self.out.notice.take() {
            self.notice = Some((notice, view.triage.now()));
        }
    }
}
