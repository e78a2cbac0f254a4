//! The state of the dashboard: its tabs, and what is open over them.

use std::sync::Arc;

use crate::{
    model::{Anchor, ContainerRef, Request, SearchRequest, TableRequest, Time},
    ui::{
        dialogs::{Dialog, Prompt, PromptHistory},
        effect::Effect,
        pane::{Mark, Pane, PaneOutput, View},
        tabs::TABS,
    },
};

/// Beyond this many open pages, the oldest are closed.
const PAGE_LIMIT: usize = 64;

/// Separate from the setup, so that it can change while a [`View`] borrows that.
pub struct AppState {
    tabs: Vec<Box<dyn Pane>>,
    pub current_tab: usize,
    /// The width of the last frame.
    pub width: u16,
    /// Opened over the tab, the last on top.
    pub pages: Vec<Box<dyn Pane>>,
    /// While there is one, it gets the keys.
    pub dialog: Option<Dialog>,
    pub mark: Mark,
    pub history: PromptHistory,
    /// A note that was left unfinished.
    pub draft: Option<(Anchor, String)>,
    /// With the time when it was first shown.
    pub notice: Option<(String, Time)>,
    /// The containers that the source was last told are on screen.
    watching: Vec<ContainerRef>,
    /// What the source was last asked to keep answering.
    table: Vec<Arc<TableRequest>>,
    search: Option<Arc<SearchRequest>>,
    pub out: PaneOutput,
}

impl AppState {
    pub fn new() -> Self {
        Self {
            tabs: new_tabs(),
            current_tab: 0,
            width: 0,
            pages: Vec::new(),
            dialog: None,
            mark: Mark::default(),
            history: PromptHistory::default(),
            draft: None,
            notice: None,
            watching: Vec::new(),
            table: Vec::new(),
            search: None,
            out: PaneOutput::default(),
        }
    }

    pub fn start_over(&mut self) {
        self.tabs = new_tabs();
        self.pages.clear();
        self.watching.clear();
        self.notice = None;
    }

    /// The one under any pages.
    pub fn tab(&self) -> &dyn Pane {
        self.tabs[self.current_tab].as_ref()
    }

    /// The pane on top.
    pub fn pane(&self) -> &dyn Pane {
        self.pages.last().unwrap_or(&self.tabs[self.current_tab]).as_ref()
    }

    pub fn pane_mut(&mut self) -> (&mut dyn Pane, &mut PaneOutput) {
        (self.pages.last_mut().unwrap_or(&mut self.tabs[self.current_tab]).as_mut(), &mut self.out)
    }

    pub fn refresh(&mut self, view: View<'_>) {
        let (pane, out) = self.pane_mut();
        pane.refresh(view, out);
        let watching = pane.watching(view.session);
        if watching != self.watching {
            self.out.effects.push(Effect::Request(Request::Focus(watching.clone())));
            self.watching = watching;
        }
    }

    /// Opens the page, prompt or notice that a pane has asked for.
    pub fn apply_output(&mut self, view: View<'_>) {
        if let Some(page) = self.out.open.take() {
            self.pages.drain(..self.pages.len().saturating_sub(PAGE_LIMIT));
            self.pages.push(page);
        }
        if let Some((kind, text)) = self.out.prompt.take() {
            self.dialog = Some(Dialog::Prompt(Prompt::new(kind, &text).into()));
        }
        if let Some(notice) = self.out.notice.take() {
            self.notice = Some((notice, view.session.store().now()));
        }
        self.update_requests();
    }

    /// A request that is equal but new is sent again, so that a search can be repeated.
    fn update_requests(&mut self) {
        let table = self.pages.iter().rev().find_map(|page| page.table()).unwrap_or_default();
        if !table.iter().map(Arc::as_ptr).eq(self.table.iter().map(Arc::as_ptr)) {
            self.table = table.to_vec();
            self.out.effects.push(Effect::Request(Request::Table(self.table.clone())));
        }
        let search = self.pages.iter().rev().find_map(|page| page.search());
        if search.map(Arc::as_ptr) != self.search.as_ref().map(Arc::as_ptr) {
            self.search = search.cloned();
            self.out.effects.push(Effect::Request(Request::Search(self.search.clone())));
        }
    }
}

fn new_tabs() -> Vec<Box<dyn Pane>> {
    TABS.iter().map(|tab| (tab.create)()).collect()
}
