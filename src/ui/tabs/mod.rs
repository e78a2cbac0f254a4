//! The tabs. Each module defines a `TAB`, and [`TABS`] lists them.

mod events;
mod fleet;
mod logs;
mod pods;
mod tab;
mod triage;
mod upgrade;

pub use events::TimelinePane;
pub use logs::{LogPane, LogSource};

/// In the order of the tab bar. The number keys, keymap actions, commands, help and clicks all come from this list.
#[rustfmt::skip]
pub static TABS: &[&tab::Tab] = &[
    &triage::TAB,
    &pods::TAB,
    &logs::TAB,
    &events::TAB,
    &upgrade::TAB,
    &fleet::TAB,
];

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use crate::ui::input::{Action, Keymap, command};

    #[test]
    fn no_two_actions_or_commands_share_a_name() {
        let tabs = super::TABS.iter().enumerate().map(|(position, tab)| Action::Tab(position, &tab.names));
        let actions: Vec<_> = Action::all(tabs).into_iter().map(Action::name).collect();
        let commands: Vec<_> = command::all(&Keymap::load(&[]).unwrap()).flat_map(|spec| spec.names).copied().collect();
        for names in [actions, commands] {
            assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len(), "{names:?}");
        }
    }
}
