//! A crash's stack: the crashing thread first, its culprit marked, and the runtime dimmed.

use ratatui::text::Span;

use super::content::PageWriter;
use crate::{
    analysis::crash::{Crash, Frame, Owner},
    text::counted,
    ui::{input::Action, pane::View},
};

/// The frames below the culprit that a folded stack shows.
const CALLERS_SHOWN: usize = 4;

pub fn write(page: &mut PageWriter<'_>, view: View<'_>, crash: &Crash, is_unfolded: bool) {
    let theme = view.theme;
    let Some((crashed, others)) = crash.threads.split_first() else { return };
    page.heading(format!("Stack: {}", crashed.title));
    let shown = if is_unfolded { usize::MAX } else { crash.culprit.unwrap_or(0) + 1 + CALLERS_SHOWN };
    for (index, frame) in crashed.frames.iter().enumerate().take(shown) {
        write_frame(page, view, frame, crash.culprit == Some(index));
    }
    if is_unfolded {
        for thread in others {
            page.heading(if thread.count > 1 {
                format!("{} and {} more with this stack", thread.title, thread.count - 1)
            } else {
                thread.title.clone()
            });
            for frame in &thread.frames {
                write_frame(page, view, frame, false);
            }
        }
        return;
    }
    let frames = crashed.frames.len().saturating_sub(shown);
    let threads = others.iter().map(|thread| thread.count).sum();
    let hidden = [(frames, "more frame"), (threads, "other stack")]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(count, noun));
    if frames + threads > 0 {
        page.text(
            &format!("[{}: press {}]", hidden.collect::<Vec<_>>().join(" and "), view.key(Action::Fold)),
            theme.accent,
        );
    }
}

fn write_frame(page: &mut PageWriter<'_>, view: View<'_>, frame: &Frame, is_culprit: bool) {
    let theme = view.theme;
    let style = match frame.owner {
        _ if is_culprit => theme.critical,
        Owner::Runtime => theme.dim,
        Owner::Library | Owner::Program => theme.text,
    };
    let last_part = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    if !is_culprit {
        return page.line(
            vec![
                Span::styled(format!("  {}", last_part(frame.name())), style),
                Span::styled(format!("  {}", last_part(&frame.location)), theme.dim),
            ],
            6,
        );
    }
    page.line(vec![Span::styled(format!("→ {}", frame.name()), style)], 6);
    if !frame.location.is_empty() {
        page.field("  at", 8, &frame.location, theme.text);
    }
    if let Some((module, version)) = frame.module() {
        page.field("  module", 8, format!("{module} {version}"), theme.text);
    }
}
