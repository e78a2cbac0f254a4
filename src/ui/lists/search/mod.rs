//! The lines that match a pattern, from the whole of every log in scope. They are listed as they are found.

mod context;

use std::sync::Arc;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Position, Rect},
    text::Line,
};
use regex::Regex;

use self::context::ContextPage;
use crate::{
    diagnosis::Subject,
    model::{Anchor, FoundLine, SearchQuery, SearchRequest, StreamRef},
    report,
    session::Session,
    store::Search,
    text::{counted, grouped},
    ui::{
        input::{Action, Handled, KeyContext, pattern},
        pages::Page,
        pane::{CopyItem, Pane, PaneOutput, PromptKind, View},
        widgets::{
            EmptyState, Title, cells,
            table::{Cell, Column, Columns, Row, Table},
            title,
        },
    },
};

const CONTEXT_LINES: usize = 10;
const DETAIL_HEIGHT: u16 = 5;
/// How much of a line stays in front of a match that would be beyond the edge.
const LEAD_IN: usize = 12;

pub struct SearchPane {
    typed: String,
    regex: Regex,
    request: Arc<SearchRequest>,
    table: Table<Hit, Hit>,
    /// The selected line, for a note.
    anchor: Option<Anchor>,
}

/// Indexes into what the search has found, which only grows.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Hit {
    log: usize,
    line: usize,
}

impl Hit {
    fn look_up(self, search: &Search) -> Option<(&StreamRef, &FoundLine)> {
        let (stream, lines) = search.logs.get(self.log)?;
        Some((stream, lines.get(self.line)?))
    }
}

impl SearchPane {
    /// An error is for the prompt.
    pub fn open(typed: &str, view: View<'_>) -> Result<Box<dyn Pane>, String> {
        let regex = pattern::parse(typed)?.ok_or("give a regex")?;
        let store = view.session.store();
        let query = SearchQuery {
            pattern: if pattern::ignores_case(typed) { format!("(?i){typed}") } else { typed.to_owned() },
            before: CONTEXT_LINES,
            after: CONTEXT_LINES,
            since: view.since,
            ..SearchQuery::default()
        };
        let pods = store.pods().filter(|pod| store.is_in_scope(&pod.id)).cloned().collect();
        let request = Arc::new(SearchRequest { query, pods });
        Ok(Box::new(Self { typed: typed.to_owned(), regex, request, table: Table::default(), anchor: None }))
    }

    fn found<'s>(&self, session: &'s Session) -> Option<&'s Search> {
        session.store().answers().search.as_ref().filter(|search| Arc::ptr_eq(&search.request, &self.request))
    }

    fn selected<'s>(&self, session: &'s Session) -> Option<(&'s StreamRef, &'s FoundLine)> {
        self.table.selected()?.look_up(self.found(session)?)
    }

    /// Newest first. Lines with no time come last, each log from its end.
    fn hits(&self, search: &Search) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (log, (stream, lines)) in search.logs.iter().enumerate() {
            let pod = &stream.container.pod;
            let is_shown = |own: &FoundLine| {
                own.is_match
                    && self.table.filter().matches(&[&own.text, &pod.name, &pod.namespace, &stream.container.name])
            };
            hits.extend(
                lines.iter().enumerate().filter(|(_, own)| is_shown(own)).map(|(line, own)| (own.time, log, line)),
            );
        }
        hits.sort_unstable_by(|a, b| b.cmp(a));
        hits.into_iter().map(|(_, log, line)| Hit { log, line }).collect()
    }

    fn title(&self, search: Option<&Search>) -> Title {
        let matches = search.map_or(0, |search| search.matches);
        let status = match search.map(|search| (search.is_full(), search.progress())) {
            Some((true, _)) => "stopped at the limit; narrow the pattern".to_owned(),
            Some((false, Some((done, total)))) if done == total => format!("in {}", counted(total, "log")),
            Some((false, Some((done, total)))) => format!("searching, {} of {}", grouped(done), counted(total, "log")),
            _ => "searching…".to_owned(),
        };
        let detail = format!("/{} · {}", self.typed, self.table.filter().summary(self.table.rows().len(), matches));
        Title { name: "Search".into(), detail, status, is_focused: true }
    }

    fn empty_state(&self, view: View<'_>, search: Option<&Search>) -> EmptyState {
        match search {
            Some(search) if search.matches > 0 => EmptyState::no_match(view, "lines", self.table.filter().text()),
            Some(search) if search.progress().is_some_and(|(done, total)| done == total) => {
                let since = if self.request.query.since.is_some() { " since the mark" } else { "" };
                EmptyState::plain(view, format!("No line that was read{since} matches /{}.", self.typed))
            }
            _ => EmptyState::loading(view),
        }
    }
}

fn render(view: View<'_>, regex: &Regex, stream: &StreamRef, line: &FoundLine, room: usize, is_selected: bool) -> Row {
    let theme = view.theme;
    let source = if is_selected { theme.selection } else { theme.source(&stream.container.pod.name) };
    let time = line.time.map(|time| time.format("%T").to_string()).unwrap_or_default();
    let start = match regex.find(&line.text) {
        Some(found) if found.end() > room => {
            line.text.floor_char_boundary(found.start().saturating_sub(LEAD_IN).min(line.text.len() - room + 1))
        }
        _ => 0,
    };
    let text = format!("{}{}", if start > 0 { "…" } else { "" }, &line.text[start..]);
    let text = cells::highlight(Line::raw(text), Some(regex), theme.matched);
    Row::new(vec![Cell::new(time, theme.dim), Cell::new(stream.container.pod.name.to_string(), source), text.into()])
}

/// What the search could not read.
fn caveats(view: View<'_>, search: &Search) -> Vec<Line<'static>> {
    let mut gaps = search.unread.clone();
    let coverage = view.session.store().coverage();
    let hiding_logs = coverage.gaps().into_iter().filter(|gap| gap.hides_logs(coverage.is_live()));
    gaps.extend(hiding_logs.filter(|gap| !search.unread.contains(gap)));
    let unread = Some(format!(" ▲ Not searched: {}", report::gaps_in_brief(&gaps))).filter(|_| !gaps.is_empty());
    let rotated = search.no_rotated_logs.as_ref().map(|why| format!(" Rotated logs are not searched: {why}"));
    let recorded = coverage.playback().map(|_| format!(" Not whole logs: {}", report::ONLY_WHAT_WAS_RECORDED));
    let lines = [(unread, view.theme.warning), (rotated.or(recorded), view.theme.dim)].into_iter();
    lines.filter_map(|(text, style)| Some(Line::styled(text?, style))).collect()
}

impl Pane for SearchPane {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{Back, Copy, Describe, Logs, Note, Open, Search, SearchAll, Why};
        vec![Open, Logs, Search, SearchAll, Copy, Note, Back, Why, Describe]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        let revision = view.revision(view.session.store().revisions().answers);
        if self.table.is_stale(revision) {
            let hits = self.found(view.session).map(|search| self.hits(search)).unwrap_or_default();
            self.table.set_rows(revision, hits, Hit::eq);
        }
        self.anchor = self.selected(view.session).map(|(StreamRef { container, .. }, line)| Anchor {
            finding: None,
            object: container.pod.clone(),
            container: Some(container.name.clone()),
            quote: line.text.clone(),
            line_time: line.time,
        });
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        match (action, self.table.selected().zip(self.found(view.session))) {
            (Action::Open, Some((hit, search))) => {
                let page =
                    |(stream, lines): &(_, Vec<_>)| ContextPage::new(stream, lines, hit.line, self.regex.clone());
                out.open = search.logs.get(hit.log).map(page).map(Page::boxed);
                Handled::Yes
            }
            _ => self.table.handle(action, out, |hit| *hit),
        }
    }

    fn accept_text(&mut self, _: PromptKind, text: &str, _: View<'_>, _: &mut PaneOutput) -> Result<(), String> {
        self.table.set_filter(text)
    }

    fn subject(&self, session: &Session) -> Option<Subject> {
        let (stream, _) = self.selected(session)?;
        Some(Subject { instance: Some(stream.instance.clone()), ..Subject::of(&stream.container) })
    }

    fn search(&self) -> Option<&Arc<SearchRequest>> {
        Some(&self.request)
    }

    fn line_anchor(&self) -> Option<Anchor> {
        self.anchor.clone()
    }

    fn copy_items(&self, _: View<'_>) -> Vec<CopyItem> {
        self.anchor.iter().map(|anchor| CopyItem::new("the line", "log", anchor.quote.clone())).collect()
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let search = self.found(view.session);
        let caveats = search.map(|search| caveats(view, search)).unwrap_or_default();
        let body = title::draw(buffer, area, view, &self.title(search));
        let heights =
            [Constraint::Length(cells::length(caveats.len())), Constraint::Fill(1), Constraint::Length(DETAIL_HEIGHT)];
        let [above, list, below] = Layout::vertical(heights).areas(body);
        cells::paint(buffer, above, caveats);
        let Some((search, (stream, line))) = search.zip(self.selected(view.session)) else {
            return self.empty_state(view, search).draw(buffer, list.union(below), view);
        };
        let name = report::log_name(view.session.store(), stream);
        let own = Title { name, status: self.table.position().unwrap_or_default(), ..Title::default() };
        let whole = cells::highlight(Line::raw(&line.text), Some(&self.regex), view.theme.matched);
        title::draw_with_text(buffer, below, view, &own, [whole]);

        let width = usize::from(list.width);
        let longest = search.logs.iter().map(|(stream, _)| stream.container.pod.name.len()).max().unwrap_or(0);
        let columns =
            Columns(vec![Column::text("", 8).gap(1), Column::name("", longest.min(width / 4)), Column::rest("")]);
        let room = width.saturating_sub(2 + columns.0.iter().map(Column::outer_width).sum::<usize>());
        self.table.draw(buffer, list, view, &columns, |hit, state| match hit.look_up(search) {
            Some((stream, line)) => render(view, &self.regex, stream, line, room, state.is_selected),
            None => Row::new(Vec::new()),
        });
    }
}
