//! What is followed, polled, forbidden, stale or dropped.

use super::{Content, Writer};
use crate::{
    model::{ConnectionState, ContainerRef, LogState},
    report,
    text::counted,
    time,
    triage::Triage,
    ui::pane::View,
};

/// In each list. The rest are counted.
const LISTED: usize = 200;
const LABEL: usize = 12;

/// A heading, and which logs go under it.
type Group = (&'static str, fn(&LogState) -> bool);

pub struct CoveragePage;

impl Content for CoveragePage {
    fn title(&self, triage: &Triage) -> (&'static str, String) {
        ("Coverage", report::what_was_read(triage))
    }

    fn write(&self, page: &mut Writer<'_>, view: View<'_>) {
        let (triage, theme, coverage) = (view.triage, view.theme, view.triage.coverage());
        for (scope, link) in coverage.clusters().filter(|(_, link)| *link != ConnectionState::Offline) {
            page.heading(format!("Cluster {}", scope.cluster));
            match link {
                ConnectionState::Down { since, why, advice, .. } => page.field(
                    "connection",
                    LABEL,
                    format!("down for {}: {why}. {advice}", time::brief(triage.now() - *since)),
                    theme.error,
                ),
                ConnectionState::Live => page.field("connection", LABEL, "live", theme.good),
                ConnectionState::Archive { .. } => {
                    page.field("gathered", LABEL, time::rfc3339(triage.now_on(&scope.cluster)), theme.text);
                }
                ConnectionState::Connecting | ConnectionState::Offline => {
                    page.field("connection", LABEL, "connecting", theme.warning);
                }
            }
            page.field(
                "namespaces",
                LABEL,
                scope
                    .namespaces
                    .as_ref()
                    .map_or_else(|| "all".to_owned(), |names| names.iter().cloned().collect::<Vec<_>>().join(", ")),
                theme.text,
            );
            page.field(
                "nodes",
                LABEL,
                if triage.node_count() == 0 { "none seen".to_owned() } else { triage.node_count().to_string() },
                theme.text,
            );
        }

        let gaps = coverage.gaps();
        page.heading(format!("Not seen: {}", counted(gaps.len(), "gap")));
        for gap in gaps.iter().take(LISTED) {
            page.text(&format!("{}: {}", gap.what, gap.why), theme.warning);
        }

        let mut states: Vec<_> = coverage.log_states().collect();
        states.sort_unstable_by_key(|(container, _)| *container);
        let groups: [Group; 5] = [
            ("Cannot be read", |state| matches!(state, LogState::Unread { .. })),
            ("Followed", |state| *state == LogState::Followed),
            ("Polled in turn", |state| matches!(state, LogState::Polled(_))),
            ("Waiting for a turn", |state| *state == LogState::Queued),
            ("Read to the end", |state| *state == LogState::Complete),
        ];
        for (heading, belongs) in groups {
            let group = states.iter().filter(|(_, state)| belongs(state)).map(|(container, state)| match state {
                LogState::Polled(at) => format!("{}  as of {} ago", name(container), time::brief(triage.now() - *at)),
                LogState::Unread { why, .. } => format!("{}  {why}", name(container)),
                _ => name(container),
            });
            section(page, view, heading, states.iter().filter(|(_, state)| belongs(state)).count(), group);
        }

        let mut dropped: Vec<_> = triage.streams().filter(|stream| stream.dropped > 0).collect();
        dropped.sort_by_key(|stream| stream.serial);
        let lines =
            dropped.iter().map(|stream| format!("{}  {}", name(&stream.id.container), counted(stream.dropped, "line")));
        section(page, view, "Analysed, then dropped from view for lack of room", dropped.len(), lines);
    }
}

fn section(page: &mut Writer<'_>, view: View<'_>, heading: &str, count: usize, entries: impl Iterator<Item = String>) {
    if count > 0 {
        page.heading(format!("{heading}: {}", counted(count, "log")));
    }
    entries.take(LISTED).for_each(|entry| page.text(&entry, view.theme.text));
    if count > LISTED {
        page.text(&format!("and {} more", count - LISTED), view.theme.dim);
    }
}

fn name(ContainerRef { pod, name }: &ContainerRef) -> String {
    format!("{}/{} {name}", pod.namespace, pod.name).trim_start_matches('/').trim_end().to_owned()
}
