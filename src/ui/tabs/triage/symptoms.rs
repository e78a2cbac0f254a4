//! The tree of symptoms under a finding's row.
//!
//! ```text
//! ✖ operator  crash loop: cache sync timed out
//!     ├ operator  RBAC forbids it to list secrets
//!     └ advanced-cluster-management.v2.7.0  install timed out
//!       └ multiclusterhub  upgrade seems stuck
//! ```

use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::{
    diagnosis::{Finding, Symptom},
    report::tree,
    ui::{input::Action, pane::View, widgets::cells},
};

/// The finding's own page has them all.
const LINE_LIMIT: usize = 5;
const INDENT: &str = "    ";

pub fn lines(view: View<'_>, finding: &Finding, width: usize) -> Vec<Line<'static>> {
    let symptoms = finding.all_symptoms();
    let shown = if symptoms.len() > LINE_LIMIT { LINE_LIMIT - 1 } else { symptoms.len() };
    let rows = tree::branches(&symptoms).zip(&symptoms).take(shown);
    let mut lines: Vec<_> = rows.map(|(branch, symptom)| line(view, &branch, symptom, width)).collect();
    if shown < symptoms.len() {
        let more = format!("{INDENT}└ and {} more ({})", symptoms.len() - shown, view.key(Action::Open));
        lines.push(Line::styled(more, view.theme.dim));
    }
    lines
}

fn line(view: View<'_>, branch: &str, Symptom { finding, cause, .. }: &Symptom<'_>, width: usize) -> Line<'static> {
    let lead = format!("{INDENT}{branch}");
    let tick = if finding.recovered_at.is_some() { "✓ " } else { "" };
    // Repeating the place of the line above would only take room from the title.
    let mut place = finding.place();
    if place == cause.place() {
        place.clear();
    } else {
        place = format!("{}  ", cells::fit_name(&place, place.width().min(width / 3)));
    }
    let title = finding.marked_title();
    let title = cells::fit(&title, width.saturating_sub(lead.width() + tick.width() + place.width() + 1));
    Line::from(vec![
        Span::styled(lead, view.theme.dim),
        Span::styled(tick, view.theme.good),
        Span::styled(place, view.theme.text),
        Span::styled(title, view.theme.dim),
    ])
}

#[cfg(test)]
mod tests {
    use crate::{testing::*, ui::tests::harness::Screen};

    #[test]
    fn the_symptoms_are_under_their_cause_and_its_page_has_them_all() {
        let mut cluster = Cluster::new();
        for index in 0..9 {
            cluster.pod(&with(old_pod(&format!("app{index}-0")), &json!({"metadata": {"deletionTimestamp": at(30)}})));
        }
        cluster.node(&node_down(0)).at(1000);
        let mut screen = Screen::of(cluster);
        let list = screen.press("");
        let tree: Vec<_> =
            list.lines().skip_while(|line| !line.contains("node worker is down")).skip(1).take(5).collect();
        assert!(
            tree[0].starts_with("    ├ app0  stuck terminating") && tree[4].starts_with("    └ and 5 more"),
            "{list}"
        );
        let page = screen.press("\r");
        assert!(page.contains("Has 9 symptoms") && page.contains("likely: its pod is on node worker"), "{page}");
    }
}
