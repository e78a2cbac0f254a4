//! What a pane says when it has no rows. Loading, forbidden, disconnected, filtered and healthy must not look alike.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    style::Style,
    text::Line,
};

use super::cells;
use crate::{
    diagnosis::Inquiry,
    kinds,
    model::{ConnectionState, Gap, GapReason, Kind, Listing},
    report,
    text::counted,
    ui::{input::Action, pane::View},
};

pub struct EmptyState {
    headline: String,
    style: Style,
    details: Vec<String>,
}

impl EmptyState {
    pub fn plain(view: View<'_>, headline: impl Into<String>) -> Self {
        Self { headline: headline.into(), style: view.theme.dim, details: Vec::new() }
    }

    pub fn loading(view: View<'_>) -> Self {
        Self::outage(view).unwrap_or_else(|| Self { style: view.theme.accent, ..Self::plain(view, "Loading…") })
    }

    /// `what` is what was asked for, such as `services in shop`.
    pub fn unread(view: View<'_>, what: &str, reason: &GapReason) -> Self {
        let warning = |headline| Self { headline, style: view.theme.warning, details: Vec::new() };
        match reason {
            GapReason::Forbidden => warning(format!("▲ Forbidden: you may not list {what}.")),
            GapReason::NotCollected => {
                Self::plain(view, format!("Not collected: {what}.")).with_detail("The cluster may have had some.")
            }
            GapReason::Other(why) => warning(format!("▲ Could not read {what}: {why}")),
        }
    }

    /// Why the answer to an inquiry may lack something, if it may.
    pub fn unanswered(view: View<'_>, inquiry: &Inquiry) -> Option<Self> {
        let Some(reply) = view.session.reply_to(inquiry).filter(|reply| !reply.is_reading) else {
            return Some(Self::loading(view));
        };
        reply.unread.first().map(|(lead, reason)| Self::unread(view, &lead.to_string(), reason))
    }

    #[must_use]
    pub fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.details.push(detail.into());
        self
    }

    pub fn filtered(view: View<'_>, what: &str, filter: &str, key: Action) -> Self {
        Self {
            headline: format!("No {what} match {filter}."),
            style: view.theme.text,
            details: vec![format!("Press {} to show them all.", view.key(key))],
        }
    }

    /// The table's filter hides every row.
    pub fn no_match(view: View<'_>, what: &str, filter: &str) -> Self {
        Self::filtered(view, what, &format!("/{filter}"), Action::Back)
    }

    pub fn nothing_new(view: View<'_>, what: &str) -> Self {
        Self::filtered(view, what, "\"only what is new since the mark\"", Action::OnlyNew)
    }

    /// Why there is no object of any of these kinds. `nothing` is the subject of "… was found here", and `what` is
    /// the thing that the pane would show.
    pub fn none_of(view: View<'_>, kinds: &[Kind], nothing: &str, what: &str) -> Self {
        let coverage = view.session.store().coverage();
        let with = |wanted| kinds.iter().find(|kind| coverage.listings(kind).any(|listing| listing == wanted));
        let explained = |headline: String, style, detail: String| Self { headline, style, details: vec![detail] };
        if let (Some(kind), None) = (with(Listing::NotRecorded), with(Listing::Known))
            && !coverage.is_offline()
        {
            return Self::plain(view, format!("{} were not recorded.", kinds::resource_name(kind)));
        }
        match (with(Listing::Refused), with(Listing::Pending), with(Listing::Known)) {
            _ if coverage.is_offline() => Self::plain(view, format!("A log file has no {what}.")),
            (_, None, _) if coverage.is_from_files() => {
                Self::plain(view, format!("There is no {what}. {nothing} is in the archive."))
            }
            (Some(kind), ..) => explained(
                format!("▲ Could not list {}.", kinds::resource_name(kind)),
                view.theme.warning,
                "Ask for get, list and watch on it.".to_owned(),
            ),
            (None, Some(_), _) => Self::unseen(view, None).unwrap_or_else(|| Self::plain(view, "Loading…")),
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

    /// The outage, loading or gap that explains why a pane is empty, if there is one. `kind` is what the pane lists.
    pub fn unseen(view: View<'_>, kind: Option<&Kind>) -> Option<Self> {
        if let Some(outage) = Self::outage(view) {
            return Some(outage);
        }
        if !view.session.store().coverage().is_settled() {
            return Some(Self::loading(view));
        }
        Self::gap(view, kind)
    }

    /// Only if every cluster is down. While one answers, the others are reported as gaps.
    fn outage(view: View<'_>) -> Option<Self> {
        let coverage = view.session.store().coverage();
        if !coverage.clusters().all(|(_, connection)| matches!(connection, ConnectionState::Down { .. })) {
            return None;
        }
        let (_, ConnectionState::Down { why, advice, .. }) = coverage.clusters().next()? else { return None };
        Some(Self {
            headline: format!("✖ Disconnected: {why}"),
            style: view.theme.critical,
            details: vec![advice.clone()],
        })
    }

    fn gap(view: View<'_>, kind: Option<&Kind>) -> Option<Self> {
        let gaps = view.session.store().coverage().gaps();
        // Events and logs are not even asked for where pods cannot be listed.
        let has_no_pods = view.session.store().pods().next().is_none();
        let hides_rows =
            |gap: &&Gap| kind.is_some_and(|kind| gap.is_about(kind)) || has_no_pods && gap.is_about(&Kind::POD);
        let blocking: Vec<_> = gaps.iter().filter(hides_rows).collect();
        let first = blocking.first()?;
        let more = if blocking.len() > 1 { format!(", and {} more", blocking.len() - 1) } else { String::new() };
        let (headline, advice) = if first.reason == GapReason::Forbidden {
            (
                format!("▲ Forbidden: you may not list {}{more}.", first.what()),
                "Choose a namespace that you may read with :ns NAME, or ask for get, list and watch.",
            )
        } else {
            (format!("▲ Could not read {}{more}: {}", first.what(), first.reason), "It is being tried again.")
        };
        Some(Self {
            headline,
            style: view.theme.warning,
            details: vec![
                advice.to_owned(),
                format!("Press {} for all that was not seen.", view.key(Action::Coverage)),
            ],
        })
    }

    /// Nothing is above info. That is only good news if everything was read.
    pub fn no_findings(view: View<'_>) -> Self {
        let store = view.session.store();
        let read = report::what_was_read(store);
        let gaps = store.coverage().gaps();
        let quiet = report::calm(view.session.diagnosis(), &gaps, store.pods().count() + store.node_count());
        if gaps.is_empty() {
            return Self { headline: format!("✓ {quiet} in {read}."), style: view.theme.good, details: Vec::new() };
        }
        let details =
            vec![format!("Not seen: {}. Press {} for each.", report::gaps_in_brief(&gaps), view.key(Action::Coverage))];
        Self {
            headline: format!("▲ {quiet} in {read}. Incomplete: {}.", counted(gaps.len(), "gap")),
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

#[cfg(test)]
mod tests {
    use crate::{
        kinds::{self, openshift},
        model::{ConnectionState, Gap, GapReason, GapSubject, Kind, Listing, Observation},
        testing::{Cluster, at},
        ui::tests::harness::Screen,
    };

    fn forbidden(kind: Kind, namespace: Option<&str>) -> Gap {
        let subject = GapSubject::Objects {
            resource: kinds::resource_name(&kind).into(),
            kind,
            namespace: namespace.map(Into::into),
        };
        Gap::new(subject, GapReason::Forbidden)
    }

    #[test]
    fn a_gap_about_cluster_operators_is_not_one_about_the_cluster() {
        let mut screen = Screen::with_log(&["hello"]);
        screen.cluster.observe(Observation::Gap("hub".into(), forbidden(openshift::CLUSTER_OPERATOR, None)));
        let text = screen.press("");
        assert!(text.contains("Incomplete: 1 gap") && !text.contains("Forbidden: you may not list"), "{text}");
    }

    #[test]
    fn the_five_empty_states_each_look_different() {
        let outage = ConnectionState::Down {
            since: at(-40),
            why: "cannot reach it".into(),
            advice: "Check it.".into(),
            retry_at: at(4),
        };
        let after = |observation: Observation| {
            let mut cluster = Cluster::new();
            cluster.observe(observation);
            Screen::of(cluster)
        };
        let screens = [
            Screen::of(Cluster::connecting()).press(""),
            Screen::with_log(&["hello"]).press(""),
            Screen::demo(80, 24).press("/nothing\r"),
            after(Observation::Gap("hub".into(), forbidden(Kind::POD, Some("hive")))).press(""),
            after(Observation::Connection("hub".into(), outage)).press(""),
        ];
        insta::assert_snapshot!(
            screens.map(|screen| screen.lines().take(7).collect::<Vec<_>>().join("\n")).join("\n===\n")
        );
    }

    #[test]
    fn the_upgrade_and_fleet_tabs_say_why_they_are_empty() {
        for (listing, upgrade, fleet) in [
            (Listing::Absent, "Nothing of OLM, ACM or OpenShift was found", "There is no fleet."),
            (Listing::Refused, "Could not list subscriptions.operators.coreos.com", "Could not list managedclusters"),
            (Listing::Pending, "Loading…", "Loading…"),
            (
                Listing::NotRecorded,
                "operators.coreos.com were not recorded",
                "open-cluster-management.io were not recorded",
            ),
        ] {
            let mut screen = Screen::with_log(&[]);
            for spec in kinds::all() {
                screen.cluster.0.observe(Observation::Listing("hub".into(), spec.kind.clone(), listing));
            }
            assert!(screen.press("5\t").contains(upgrade) && screen.press("6").contains(fleet), "{listing:?}");
        }
    }
}
