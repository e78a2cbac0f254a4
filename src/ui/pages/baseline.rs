//! What is new, worse, fixed and unchanged since the baseline, and which versions have changed.

use heck::ToTitleCase;
use ratatui::text::Span;

use super::content::{Content, PageWriter};
use crate::{
    diagnosis::{Compared, Trend},
    report,
    session::Session,
    ui::pane::View,
};

pub struct BaselinePage;

impl Content for BaselinePage {
    fn title(&self, session: &Session) -> (&'static str, String) {
        let name = session.diagnosis().comparison.as_ref().map(|comparison| match comparison.time {
            Some(time) => format!("{}, of {}", comparison.name, time.format("%F %TZ")),
            None => comparison.name.clone(),
        });
        ("Baseline", name.unwrap_or_default())
    }

    fn write(&self, page: &mut PageWriter<'_>, View { session, theme, .. }: View<'_>) {
        let Some(comparison) = &session.diagnosis().comparison else {
            return page.text("There is none. Start with --baseline FILE to compare with an earlier scan.", theme.text);
        };
        if let Some(mismatch) = &comparison.mismatch {
            return page.text(&format!("Nothing was compared, since {mismatch}."), theme.warning);
        }
        page.text(&comparison.counts(), theme.strong);
        for caveat in &comparison.caveats {
            page.text(caveat, theme.dim);
        }
        for alike in comparison.findings.chunk_by(|a, b| a.trend == b.trend) {
            page.heading(alike[0].trend.word().to_title_case());
            for Compared { trend, severity, place, title, why, .. } in alike {
                let glyph =
                    if *trend == Trend::Fixed { Span::styled("✓", theme.good) } else { theme.badge(*severity) };
                let why = why.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
                let place = Span::styled(format!(" {place}  "), theme.strong);
                page.line(
                    vec![Span::raw("  "), glyph, place, Span::raw(title.clone()), Span::styled(why, theme.dim)],
                    4,
                );
            }
        }
        let versions = report::version_changes(comparison, session.diagnosis().clusters.len());
        if !versions.is_empty() {
            page.heading("Versions that changed");
        }
        for change in versions {
            page.text(&change, theme.text);
        }
    }
}
