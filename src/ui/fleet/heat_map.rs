//! The whole fleet at a glance, in order of name, so that a site or a batch that fails shows as a run.

use ratatui::text::{Line, Span};

use super::look;
use crate::{
    text::counted,
    triage::{Health, ManagedClusterRow},
    ui::pane::View,
};

/// At most `height` rows of cells, then their legend.
pub fn rows(view: View<'_>, members: &[ManagedClusterRow], width: usize, height: usize) -> Vec<Line<'static>> {
    let each = members.len().div_ceil((width * height).max(1)).max(1);
    let cell = |health| {
        let (glyph, style) = look(view, health);
        Span::styled(glyph, style)
    };
    let cells: Vec<_> =
        members.chunks(each).filter_map(|chunk| chunk.iter().map(|member| member.health).max()).map(cell).collect();
    let present = [Health::Available, Health::Joining, Health::Degraded, Health::Unknown, Health::Unavailable]
        .into_iter()
        .filter(|&health| members.iter().any(|member| member.health == health));
    let legend =
        present.flat_map(|health| [cell(health), Span::styled(format!(" {}  ", health.word()), view.theme.dim)]);
    let scale = if each == 1 {
        "(one cell each, by name)".to_owned()
    } else {
        format!("(the worst of {}, by name)", counted(each, "cluster"))
    };
    let legend = legend.chain([Span::styled(scale, view.theme.dim)]).collect();
    cells.chunks(width.max(1)).map(|row| Line::from(row.to_vec())).chain([legend]).collect()
}
