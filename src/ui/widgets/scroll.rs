//! The movement keys, for anything that scrolls.

use crate::ui::input::Action;

/// The index among `count` that an action leads to, or `None` if it is not a movement.
pub fn step(action: Action, index: usize, count: usize, page: usize) -> Option<usize> {
    let target = match action {
        Action::Up => index.saturating_sub(1),
        Action::Down => index + 1,
        Action::PageUp => index.saturating_sub(page),
        Action::PageDown => index + page,
        Action::Top => 0,
        Action::Bottom => usize::MAX,
        _ => return None,
    };
    Some(target.min(count.saturating_sub(1)))
}
