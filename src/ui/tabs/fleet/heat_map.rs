//! The whole fleet at a glance, in order of name, so that a site or a batch that fails shows as a run.

use ratatui::text::{Line, Span};

use crate::{
    diagnosis::{Health, ManagedClusterRow},
    text::counted,
    ui::pane::View,
};

/// At most `height` rows of cells, then their legend.
pub fn rows(view: View<'_>, clusters: &[ManagedClusterRow], width: usize, height: usize) -> Vec<Line<'static>> {
    let clusters_per_cell = clusters.len().div_ceil((width * height).max(1)).max(1);
    let cell = |health| glyph(view, health);
    let cells: Vec<_> = clusters
        .chunks(clusters_per_cell)
        .filter_map(|chunk| chunk.iter().map(|row| row.health).max())
        .map(cell)
        .collect();
    let present = [
        Health::Available,
        Health::Joining,
        Health::Hibernating,
        Health::Degraded,
        Health::Unknown,
        Health::Unavailable,
    ]
    .into_iter()
    .filter(|&health| clusters.iter().any(|row| row.health == health));
    let legend =
        present.flat_map(|health| [cell(health), Span::styled(format!(" {}  ", health.word()), view.theme.dim)]);
    let scale = if clusters_per_cell == 1 {
        "(one cell each, by name)".to_owned()
    } else {
        format!("(the worst of {}, by name)", counted(clusters_per_cell, "cluster"))
    };
    let legend = legend.chain([Span::styled(scale, view.theme.dim)]).collect();
    cells.chunks(width.max(1)).map(|row| Line::from(row.to_vec())).chain([legend]).collect()
}

pub fn glyph(view: View<'_>, health: Health) -> Span<'static> {
    let theme = view.theme;
    match health {
        Health::Available => Span::styled("▪", theme.good),
        Health::Joining => Span::styled("·", theme.dim),
        Health::Hibernating => Span::styled("z", theme.dim),
        Health::Degraded => Span::styled("▲", theme.warning),
        Health::Unknown => Span::styled("?", theme.critical),
        Health::Unavailable => Span::styled("✖", theme.critical),
    }
}
