//! What is followed, polled, forbidden, stale or dropped.

use super::content::{Content, PageWriter};
use crate::{
    kinds,
    model::{ConnectionState, ContainerRef, LeadState, Listing, LogState},
    report,
    session::Session,
    text::{counted, listed},
    time,
    ui::{
        input::{Action, Handled},
        pane::{PaneOutput, View},
    },
};

/// The most entries that a list shows. The rest are counted.
const LISTED: usize = 200;
const LABEL_WIDTH: usize = 12;

/// A heading, and which logs go under it.
type LogSection = (&'static str, fn(&LogState) -> bool);

#[derive(Default)]
pub struct CoveragePage {
    is_unfolded: bool,
}

impl Content for CoveragePage {
    fn title(&self, session: &Session) -> (&'static str, String) {
        ("Coverage", report::what_was_read(session.store()))
    }

    fn write(&self, page: &mut PageWriter<'_>, view: View<'_>) {
        let View { session, theme, .. } = view;
        let coverage = session.store().coverage();
        write_gaps(page, view, self.is_unfolded);
        for spec in kinds::all().iter().filter(|spec| spec.is_listed()) {
            if coverage.listings(&spec.kind).any(|listing| listing == Listing::NotRecorded) {
                page.text(&format!("{}: not recorded", spec.resource()), theme.dim);
            }
        }

        for (scope, connection) in
            coverage.clusters().filter(|(_, connection)| **connection != ConnectionState::Offline)
        {
            page.heading(format!("Cluster {}", scope.cluster));
            match connection {
                ConnectionState::Down { since, why, advice, .. } => page.field(
                    "connection",
                    LABEL_WIDTH,
                    format!("down for {}: {why}. {advice}", time::brief(session.store().now() - *since)),
                    theme.error,
                ),
                ConnectionState::Live => page.field("connection", LABEL_WIDTH, "live", theme.good),
                ConnectionState::Archive { .. } => {
                    page.field(
                        "gathered",
                        LABEL_WIDTH,
                        time::rfc3339(session.store().now_on(&scope.cluster)),
                        theme.text,
                    );
                }
                ConnectionState::Connecting | ConnectionState::Offline => {
                    page.field("connection", LABEL_WIDTH, "connecting", theme.warning);
                }
            }
            page.field(
                "namespaces",
                LABEL_WIDTH,
                scope
                    .namespaces
                    .as_ref()
                    .map_or_else(|| "all".to_owned(), |names| names.iter().cloned().collect::<Vec<_>>().join(", ")),
                theme.text,
            );
            page.field(
                "nodes",
                LABEL_WIDTH,
                if session.store().node_count() == 0 {
                    "none seen".to_owned()
                } else {
                    session.store().node_count().to_string()
                },
                theme.text,
            );
        }

        write_leads(page, view);
        let mut states: Vec<_> = coverage.log_states().collect();
        states.sort_unstable_by_key(|(container, _)| *container);
        let groups: [LogSection; 5] = [
            ("Cannot be read", |state| matches!(state, LogState::Unread { .. })),
            ("Followed", |state| *state == LogState::Followed),
            ("Polled in turn", |state| matches!(state, LogState::Polled(_))),
            ("Waiting for a turn", |state| *state == LogState::Queued),
            ("Read to the end", |state| *state == LogState::Complete),
        ];
        for (heading, belongs) in groups {
            let group = states.iter().filter(|(_, state)| belongs(state)).map(|(container, state)| match state {
                LogState::Polled(at) => {
                    format!("{}  as of {} ago", name(container), time::brief(session.store().now() - *at))
                }
                LogState::Unread { reason: why, .. } => format!("{}  {why}", name(container)),
                _ => name(container),
            });
            section(page, view, heading, states.iter().filter(|(_, state)| belongs(state)).count(), group);
        }

        let mut dropped: Vec<_> = session.store().streams().filter(|stream| stream.dropped > 0).collect();
        dropped.sort_by_key(|stream| stream.serial);
        let lines =
            dropped.iter().map(|stream| format!("{}  {}", name(&stream.id.container), counted(stream.dropped, "line")));
        section(page, view, "Analysed, then dropped from view for lack of room", dropped.len(), lines);
    }

    fn hints(&self) -> Vec<Action> {
        vec![Action::Fold]
    }

    fn handle(&mut self, action: Action, _: &Session, _: &mut PaneOutput) -> Handled {
        if !matches!(action, Action::Fold | Action::Open) {
            return Handled::No;
        }
        self.is_unfolded = !self.is_unfolded;
        Handled::Yes
    }
}

fn write_gaps(page: &mut PageWriter<'_>, view: View<'_>, is_unfolded: bool) {
    let theme = view.theme;
    let store = view.session.store();
    let mut gaps = store.coverage().gaps();
    page.heading(format!("Not seen: {}", counted(gaps.len(), "gap")));
    let unchecked: Vec<_> =
        store.clusters().flat_map(|cluster| cluster.coverage.unchecked_kinds()).map(kinds::resource_name).collect();
    let opens = format!("({} lists them)", view.key(Action::Open));
    if !is_unfolded && let Some(line) = report::fold_forbidden(&mut gaps) {
        page.text(&format!("{line} {opens}"), theme.warning);
    }
    for gap in gaps.iter().take(LISTED) {
        page.text(&gap.to_string(), theme.warning);
    }
    let lines = if is_unfolded || unchecked.len() < 2 { unchecked } else { vec![listed(unchecked)] };
    for kinds in lines.iter().take(LISTED) {
        page.text(&format!("{kinds}: not checked, for lack of rights"), theme.dim);
    }
}

/// What is read besides the scope.
fn write_leads(page: &mut PageWriter<'_>, View { session, theme, .. }: View<'_>) {
    let leads: Vec<_> = session.store().clusters().flat_map(|cluster| &cluster.coverage.leads).collect();
    if !leads.is_empty() {
        page.heading(format!("Read to find causes: {}", counted(leads.len(), "lead")));
    }
    for (lead, state) in leads.into_iter().take(LISTED) {
        match state {
            LeadState::Read => page.text(&lead.to_string(), theme.text),
            LeadState::Reading => page.text(&format!("{lead}: reading"), theme.dim),
            LeadState::Unread(reason) => page.text(&format!("{lead}: {reason}"), theme.warning),
        }
    }
}

fn section(
    page: &mut PageWriter<'_>,
    view: View<'_>,
    heading: &str,
    count: usize,
    entries: impl Iterator<Item = String>,
) {
    if count > 0 {
        page.heading(format!("{heading}: {}", counted(count, "log")));
    }
    for entry in entries.take(LISTED) {
        page.text(&entry, view.theme.text);
    }
    if count > LISTED {
        page.text(&format!("and {} more", count - LISTED), view.theme.dim);
    }
}

fn name(ContainerRef { pod, name }: &ContainerRef) -> String {
    format!("{}/{} {name}", pod.namespace, pod.name).trim_start_matches('/').trim_end().to_owned()
}
