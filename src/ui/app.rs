//! The dashboard as a whole: tabs, the pages opened over them, and where each key goes.

use crossterm::event::{Event, KeyEvent, KeyEventKind};
use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout,
    },
    text::Line,
    widgets::{Clear, Widget},
};

use super::{
    action::Action,
    cells, chrome,
    command::{self, Command},
    fleet::FleetTab,
    home::Home,
    keymap::Keymap,
    logs::{Logs, Source},
    mark::Mark,
    pages::{CoveragePage, HelpPage, ObjectPage, Page},
    pane::{Effect, Outbox, Pane, Question, View},
    pods::Pods,
    prompt::{Entry, History, Prompt},
    theme::Theme,
    timeline::Timeline,
    upgrade::Upgrade,
};
use crate::{
    model::{ContainerRef, Request, Time, text},
    triage::Triage,
};

const SMALLEST: (u16, u16) = (50, 12);
const NOTICE_TIME: chrono::TimeDelta = chrono::TimeDelta::seconds(8);
const PAGE_LIMIT: usize = 16;

pub struct App {
    theme: Theme,
    keymap: Keymap,
    can_attach: bool,
    screens: Screens,
}

/// Apart from the theme and keymap, so that it can change while they are borrowed.
struct Screens {
    tabs: [Box<dyn Pane>; chrome::TABS.len()],
    mark: Mark,
    tab: usize,
    /// Opened over the tab, the last on top.
    pages: Vec<Box<dyn Pane>>,
    prompt: Option<Prompt>,
    history: History,
    notice: Option<(String, Time)>,
    watching: Vec<ContainerRef>,
    contexts: Vec<String>,
    out: Outbox,
}

fn new_tabs() -> [Box<dyn Pane>; chrome::TABS.len()] {
    [
        Box::new(Home::default()),
        Box::new(Pods::focused()),
        Logs::boxed(Source::Scope),
        Box::new(Timeline::default()),
        Box::new(Upgrade::default()),
        Box::new(FleetTab::default()),
    ]
}

impl App {
    /// `contexts` are offered when `:ctx` is completed.
    pub fn new(theme: Theme, keymap: Keymap, contexts: Vec<String>) -> Self {
        let screens = Screens {
            tabs: new_tabs(),
            tab: 0,
            mark: Mark::default(),
            pages: Vec::new(),
            prompt: None,
            history: History::default(),
            notice: None,
            watching: Vec::new(),
            contexts,
            out: Outbox::default(),
        };
        Self { theme, keymap, can_attach: false, screens }
    }

    #[must_use]
    pub fn attaching(self, can_attach: bool) -> Self {
        Self { can_attach, ..self }
    }

    fn split<'a>(&'a mut self, triage: &'a Triage) -> (&'a mut Screens, View<'a>) {
        let mark = self.screens.mark;
        let since = mark.time(triage).filter(|_| mark.hides_older);
        (
            &mut self.screens,
            View { triage, theme: &self.theme, keymap: &self.keymap, mark, since, can_attach: self.can_attach },
        )
    }

    pub fn input(&mut self, event: &Event, triage: &Triage) {
        let (screens, view) = self.split(triage);
        screens.refresh(view);
        match (event, &mut screens.prompt) {
            (Event::Key(key), _) if key.kind != KeyEventKind::Release => screens.press(*key, view),
            (Event::Paste(pasted), Some(prompt)) => {
                prompt.paste(pasted);
                screens.edited(Entry::Edited, view);
            }
            _ => {}
        }
        screens.collect(view);
    }

    pub fn draw(&mut self, buffer: &mut Buffer, triage: &Triage) {
        let (screens, view) = self.split(triage);
        screens.refresh(view);
        screens.collect(view);
        screens.draw(buffer, view);
        self.theme.finish(buffer);
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.screens.out.effects)
    }

    /// Shown in place of the hints for a moment.
    pub fn notify(&mut self, notice: &str) {
        self.screens.out.notice = Some(text::clean(notice).into_owned());
    }

    /// Forgets selections and pages, which were about another scope.
    pub fn start_over(&mut self) {
        let screens = &mut self.screens;
        (screens.tabs, screens.pages, screens.watching, screens.notice) = (new_tabs(), Vec::new(), Vec::new(), None);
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
            self.prompt = Some(Prompt::new(question, &text));
        }
        if let Some(notice) = self.out.notice.take() {
            self.notice = Some((notice, view.triage.now()));
        }
    }

    fn press(&mut self, key: KeyEvent, view: View<'_>) {
        self.notice = None;
        if let Some(prompt) = &mut self.prompt {
            let entry = prompt.press(key, &self.history);
            return self.edited(entry, view);
        }
        if let Some(action) = view.keymap.action(self.pane().0.context(), key.into()) {
            self.act(action, view);
        }
    }

    fn edited(&mut self, entry: Entry, view: View<'_>) {
        let Some(mut prompt) = self.prompt.take() else { return };
        let (question, text) = (prompt.question, prompt.text());
        let (pane, out) = self.pane();
        let outcome = match (entry, question) {
            (Entry::Submitted, Question::Command) if !text.trim().is_empty() => {
                command::parse(&text).and_then(|command| self.obey(command, view))
            }
            (Entry::Complete, Question::Command) => {
                let namespaces: std::collections::BTreeSet<_> =
                    view.triage.pods().map(|pod| pod.id.namespace.to_string()).collect();
                prompt.set_text(&command::complete(&text, &Vec::from_iter(namespaces), &self.contexts));
                Ok(())
            }
            (Entry::Submitted, Question::Mark) => self.mark.set(&text, view.triage),
            (_, Question::Command | Question::Mark) => Ok(()),
            (Entry::Cancelled, Question::Filter) => pane.answer(question, "", view, out),
            // A list is filtered as the user types, and half of an expression is no mistake yet.
            (Entry::Edited, Question::Filter) => pane.answer(question, &text, view, out).or(Ok(())),
            (Entry::Submitted, _) => pane.answer(question, &text, view, out),
            _ => Ok(()),
        };
        match (entry, outcome) {
            (Entry::Submitted, Ok(())) => self.history.remember(question, &text),
            (Entry::Cancelled, _) => {}
            (_, outcome) => {
                prompt.error = outcome.err();
                self.prompt = Some(prompt);
            }
        }
    }

    fn obey(&mut self, command: Command, view: View<'_>) -> Result<(), String> {
        match command {
            Command::Act(action) => self.act(action, view),
            Command::Do(effect) => self.out.effects.push(effect),
            Command::Mark(text) => self.mark.set(&text, view.triage)?,
        }
        Ok(())
    }

    fn act(&mut self, action: Action, view: View<'_>) {
        let (pane, out) = self.pane();
        if pane.act(action, view, out) {
            return;
        }
        if let Some(tab) = chrome::TABS.iter().position(|&tab| tab == action) {
            (self.tab, self.pages) = (tab, Vec::new());
            return;
        }
        match action {
            Action::Back | Action::Close if !self.pages.is_empty() => drop(self.pages.pop()),
            Action::Close | Action::Quit => self.out.effects.push(Effect::Quit),
            Action::Suspend => self.out.effects.push(Effect::Suspend),
            Action::Command => self.out.ask = Some((Question::Command, String::new())),
            Action::OnlyNew if view.mark.time(view.triage).is_some() => self.mark.hides_older = !self.mark.hides_older,
            Action::Mark | Action::OnlyNew => self.out.ask = Some((Question::Mark, String::new())),
            Action::Help => self.out.open = Some(Page::boxed(HelpPage)),
            Action::Coverage => self.out.open = Some(Page::boxed(CoveragePage)),
            Action::Logs | Action::Previous | Action::Events | Action::Yaml | Action::Describe => {
                match self.drill_down(action, view.triage) {
                    Ok(opened) => self.out.open = Some(opened),
                    Err(why) => self.out.notice = Some(why.to_owned()),
                }
            }
            _ => {}
        }
    }

    fn drill_down(&mut self, action: Action, triage: &Triage) -> Result<Box<dyn Pane>, &'static str> {
        let subject = self.pane().0.subject(triage).ok_or("Nothing is selected.")?;
        Ok(match action {
            Action::Logs => Logs::boxed(Source::all_runs(&subject, triage).ok_or("The selection has no log.")?),
            Action::Previous => {
                Logs::boxed(Source::previous(&subject, triage).ok_or("No run of it is known to have ended.")?)
            }
            _ if triage.coverage().is_offline() => return Err("A log file has no objects or events."),
            Action::Events => Box::new(Timeline::about(subject.object)),
            Action::Yaml => Page::boxed(ObjectPage::yaml(subject.object, triage)),
            _ => Page::boxed(ObjectPage::describe(subject.object, triage)),
        })
    }

    fn draw(&mut self, buffer: &mut Buffer, view: View<'_>) {
        let area = buffer.area;
        buffer.set_style(area, view.theme.text);
        if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
            let need = Line::raw(format!(
                "ktriage needs {}x{}, and this window is {}x{}.",
                SMALLEST.0, SMALLEST.1, area.width, area.height
            ));
            return cells::paint(buffer, area, cells::wrap(&need, area.width.into(), 0, area.height.into()));
        }
        let notice =
            self.notice.as_ref().filter(|(_, since)| view.triage.now() - *since < NOTICE_TIME && self.prompt.is_none());
        let notice = notice.map(|(notice, _)| {
            cells::wrap(&Line::styled(format!(" {notice}"), view.theme.accent), area.width.into(), 1, 3)
        });
        let outage = chrome::outage(view);
        let frame = u16::from(!self.pane().0.is_full_screen());
        let footer = frame.max(u16::from(self.prompt.is_some()));
        let [header, tabs, banner, body, footer] =
            Layout::vertical([Length(frame), Length(frame), Length(outage.is_some().into()), Fill(1), Length(footer)])
                .areas(area);

        chrome::header(buffer, header, view);
        chrome::tabs(buffer, tabs, view, self.tab);
        cells::paint(buffer, banner, outage);
        let (pane, _) = self.pane();
        pane.draw(buffer, body, view);
        let (context, hints) = (pane.context(), pane.hints());
        match (&self.prompt, notice) {
            (Some(prompt), _) => prompt.draw(buffer, footer, view),
            (None, Some(notice)) => {
                // It lies over the pane, so that nothing in there moves.
                let [_, over] = Layout::vertical([Fill(1), Length(cells::length(notice.len()))]).areas(area);
                Clear.render(over, buffer);
                cells::paint(buffer, over, notice);
            }
            (None, None) => chrome::hints(buffer, footer, view, context, &hints),
        }
    }
}
