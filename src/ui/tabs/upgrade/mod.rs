//! The Upgrade tab. It shows the steps of an upgrade, or while there is none the checks before one.

mod checks;
mod detail;
mod parts;
mod row;
mod steps;

use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
    text::Span,
};

use self::{checks::ChecksPane, steps::StepsPane};
use super::tab::Tab;
use crate::{
    diagnosis::{Finding, Subject, Upgrade, UpgradeState},
    session::Session,
    ui::{
        input::{Action, Handled, KeyContext, TabNames},
        pane::{Pane, PaneOutput, PromptKind, View},
    },
};

pub static TAB: Tab = Tab {
    names: TabNames {
        title: "Upgrade",
        action: "tab-upgrade",
        action_help: "Go to the upgrade, or to the checks before one",
        commands: &["upgrade"],
        command_help: "Go to the upgrade",
    },
    create: || Box::<UpgradeTab>::default(),
    badge: Some(badge),
};

#[derive(Default)]
pub struct UpgradeTab {
    steps: StepsPane,
    checks: ChecksPane,
    shows_checks: bool,
    /// Whether the cluster was at rest when the user switched panes. The switch holds until that changes.
    switched_at_rest: Option<bool>,
}

/// Shows from every tab how the upgrade is going.
fn badge(View { session, theme, .. }: View<'_>) -> Option<Span<'static>> {
    match Upgrade::headline(&session.diagnosis().upgrades)?.state {
        UpgradeState::Blocked => Some(Span::styled(" ✖ ", theme.critical)),
        UpgradeState::Progressing => Some(Span::styled(" → ", theme.accent)),
        UpgradeState::Complete => Some(Span::styled(" ✓ ", theme.good)),
        UpgradeState::None => None,
    }
}

fn is_at_rest(session: &Session) -> bool {
    !session.diagnosis().upgrades.iter().any(|upgrade| upgrade.has_begun() || upgrade.state == UpgradeState::Complete)
}

impl UpgradeTab {
    fn pane(&self) -> &dyn Pane {
        if self.shows_checks { &self.checks } else { &self.steps }
    }

    fn pane_mut(&mut self) -> &mut dyn Pane {
        if self.shows_checks { &mut self.checks } else { &mut self.steps }
    }
}

impl Pane for UpgradeTab {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        self.pane().hints()
    }

    fn wants_preflight(&self, session: &Session) -> bool {
        let is_at_rest = is_at_rest(session);
        if self.switched_at_rest == Some(is_at_rest) { !is_at_rest } else { is_at_rest }
    }

    fn refresh(&mut self, view: View<'_>, out: &mut PaneOutput) {
        self.switched_at_rest.take_if(|was_at_rest| *was_at_rest != is_at_rest(view.session));
        self.shows_checks = self.wants_preflight(view.session);
        self.pane_mut().refresh(view, out);
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        if action == Action::SwitchPane {
            self.switched_at_rest = self.switched_at_rest.xor(Some(is_at_rest(view.session)));
            return Handled::Yes;
        }
        self.pane_mut().handle(action, view, out)
    }

    fn accept_text(
        &mut self,
        kind: PromptKind,
        text: &str,
        view: View<'_>,
        out: &mut PaneOutput,
    ) -> Result<(), String> {
        self.pane_mut().accept_text(kind, text, view, out)
    }

    fn subject(&self, session: &Session) -> Option<Subject> {
        self.pane().subject(session)
    }

    fn finding<'a>(&'a self, session: &'a Session) -> Option<&'a Finding> {
        self.pane().finding(session)
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.pane_mut().click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        self.pane_mut().draw(buffer, area, view);
    }
}

#[cfg(test)]
mod tests {
    use crate::{testing::*, ui::tests::harness::Screen};

    #[test]
    fn a_blocked_upgrade_opens_the_finding_that_blocks_it() {
        assert!(Screen::demo(120, 36).press("5\r").contains("─ Finding multiclusterhub-operator"));
    }

    #[test]
    fn the_rows_follow_the_clock_and_the_filter() {
        let mut screen = Screen::demo(120, 36);
        assert!(screen.press("5").contains("blocked      43s"));
        screen.cluster.0.observe(Observation::Tick("demo-hub".into(), at(50)));
        assert!(screen.press("").contains("blocked      49s"));
        assert!(!screen.press("/InstallPlan\r").contains("CatalogSource"));
        assert!(screen.press("\x1b").contains("CatalogSource"));
    }

    #[test]
    fn the_checks_show_while_no_upgrade_is_under_way_and_give_way_to_its_steps() {
        let mut cluster = Cluster::fully_read();
        cluster.node(&json!({"spec": {"unschedulable": true}})).pool("worker", 1, 1, &json!({}));
        let mut screen = Screen::of(cluster);
        let checks = screen.press("5");
        assert!(screen.press("\r").contains("─ Finding worker"));
        assert!(screen.press("\x1b\t").contains("none under way") && screen.press("\t") == checks);

        screen.cluster.openshift(None, &json!({})).cluster_operator("etcd", "4.17.5", &json!({}));
        screen.cluster.cluster_operator("machine-config", "4.16.9", &conditions(&["Progressing=True"]));
        screen.cluster.pool("master", 0, 1, &json!({})).node(&machine("m1", "master", ["Working", "old", "new"], ""));
        insta::assert_snapshot!([checks, screen.press("")].join("\n===\n"));
    }
}
