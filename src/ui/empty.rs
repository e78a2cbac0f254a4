//! What a pane says when it has no rows. Loading, forbidden, disconnected, filtered and healthy must not look alike.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    style::Style,
    text::Line,
};

use super::{action::Action, cells, pane::View};
use crate::{
    model::{ConnectionState, Gap, Kind, Listing},
    report,
    text::counted,
};

const GAPS_NAMED: usize = 3;

pub struct Message {
    headline: String,
    style: Style,
    details: Vec<String>,
}

impl Message {
    pub fn plain(view: View<'_>, headline: impl Into<String>) -> Self {
        Self { headline: headline.into(), style: view.theme.dim, details: Vec::new() }
    }

    pub fn filtered(view: View<'_>, what: &str, filter: &str, key: Action) -> Self {
        Self {
            headline: format!("No {what} match {filter}."),
            style: view.theme.text,
            details: vec![format!("Press {} to show them all.", view.key(key))],
        }
    }

    pub fn nothing_new(view: View<'_>, what: &str) -> Self {
        Self::filtered(view, what, "\"only what is new since the mark\"", Action::OnlyNew)
    }

    /// Why there is no object of any of these kinds. `nothing` begins a sentence about their absence.
    pub fn none_of(view: View<'_>, kinds: &[Kind], nothing: &str, what: &str) -> Self {
        let coverage = view.triage.coverage();
        let with = |wanted| kinds.iter().find(|&&kind| coverage.listings(kind).any(|listing| listing == wanted));
        let explained = |headline: String, style, detail: String| Self { headline, style, details: vec![detail] };
        match (with(Listing::Refused), with(Listing::Pending), with(Listing::Known)) {
            _ if coverage.is_offline() => Self::plain(view, format!("A log file has no {what}.")),
            (_, None, _) if coverage.is_from_files() => {
                Self::plain(view, format!("There is no {what}. {nothing} is in the archive."))
            }
            (Some(kind), ..) => explained(
                format!("▲ Could not list {}.", kind.resource()),
                view.theme.warning,
                "Ask for get, list and watch on it.".to_owned(),
            ),
            (None, Some(_), _) => Self::unseen(view, "cluster").unwrap_or_else(|| Self::plain(view, "Loading…")),
            (None, None, Some(kind)) => {
                Self::plain(view, format!("There is no {what}: no {} is in scope.", kind.name()))
            }
            (None, None, None) => explained(
                format!("There is no {what}."),
                view.theme.text,
                format!("{nothing} was found here. If it is installed later, it shows up by itself."),
            ),
        }
    }

    /// Why nothing can be said about `what` (a resource's plural), if that is so.
    pub fn unseen(view: View<'_>, what: &str) -> Option<Self> {
        let (theme, coverage) = (view.theme, view.triage.coverage());
        // While some cluster answers, those that do not are gaps.
        let are_all_down = coverage.clusters().all(|(_, link)| matches!(link, ConnectionState::Down { .. }));
        let outage = coverage.clusters().filter(|_| are_all_down).find_map(|(_, link)| match link {
            ConnectionState::Down { why, advice, .. } => Some(Self {
                headline: format!("✖ Disconnected: {why}"),
                style: theme.critical,
                details: vec![advice.clone()],
            }),
            _ => None,
        });
        let loading = || {
            (!coverage.is_settled()).then(|| Self {
                headline: "Loading…".to_owned(),
                style: theme.accent,
                details: Vec::new(),
            })
        };
        outage.or_else(loading).or_else(|| {
            let gaps = coverage.gaps();
            // Events and logs are not even asked for where pods cannot be listed.
            let blocking: Vec<_> = gaps
                .iter()
                .filter(|gap| {
                    gap.what.starts_with(what) || view.triage.pods().next().is_none() && gap.what.starts_with("pods")
                })
                .collect();
            let first = blocking.first()?;
            let more = if blocking.len() > 1 { format!(", and {} more", blocking.len() - 1) } else { String::new() };
            let (headline, advice) = if first.why == Gap::FORBIDDEN {
                (
                    format!("▲ Forbidden: you may not list {}{more}.", first.what),
                    "Choose a namespace that you may read with :ns NAME, or ask for get, list and watch.",
                )
            } else {
                (format!("▲ Could not read {}{more}: {}", first.what, first.why), "It is being tried again.")
            };
            Some(Self {
                headline,
                style: theme.warning,
                details: vec![
                    advice.to_owned(),
                    format!("Press {} for all that was not seen.", view.key(Action::Coverage)),
                ],
            })
        })
    }

    /// Nothing is above info. That is only good news if everything was read.
    pub fn no_findings(view: View<'_>) -> Self {
        let (read, gaps) = (report::what_was_read(view.triage), view.triage.coverage().gaps());
        let quiet = if view.triage.findings().is_empty() { "No findings" } else { "Nothing above info" };
        if gaps.is_empty() {
            return Self { headline: format!("✓ {quiet} in {read}."), style: view.theme.good, details: Vec::new() };
        }
        let details = gaps.iter().take(GAPS_NAMED).map(|gap| format!("Not seen: {}: {}", gap.what, gap.why)).collect();
        Self {
            headline: format!("▲ {quiet} in {read}, but with {}.", counted(gaps.len(), "gap")),
            style: view.theme.warning,
            details,
        }
    }

    pub fn rows(&self, view: View<'_>, width: u16) -> Vec<Line<'static>> {
        let details = self.details.iter().map(|detail| Line::styled(format!("  {detail}"), view.theme.dim));
        let lines = std::iter::once(Line::styled(self.headline.clone(), self.style)).chain(details);
        lines.flat_map(|line| cells::wrap(&line, usize::from(width).saturating_sub(2), 2, 3)).collect()
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        cells::paint(buffer, area.inner(Margin::new(1, 0)), self.rows(view, area.width));
    }
}
