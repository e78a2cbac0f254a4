//! Which key does what, read from TOML. The user's file overrides the built-in one, action by action.

use std::{collections::BTreeMap, fmt};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Deserialize;
use toml::Spanned;

use super::{
    Action,
    action::{KeyContext, TabNames},
};
use crate::toml_file::{self, FileError, TomlFile};

const NAMED_KEYS: [(&str, KeyCode); 15] = [
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("back-tab", KeyCode::BackTab),
    ("space", KeyCode::Char(' ')),
    ("backspace", KeyCode::Backspace),
    ("delete", KeyCode::Delete),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("page-up", KeyCode::PageUp),
    ("page-down", KeyCode::PageDown),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
];
const MODIFIERS: [(&str, KeyModifiers); 2] = [("ctrl-", KeyModifiers::CONTROL), ("alt-", KeyModifiers::ALT)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Key(KeyCode, KeyModifiers);

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let prefixed = MODIFIERS.iter().find_map(|(prefix, modifier)| Some((text.strip_prefix(prefix)?, *modifier)));
        let (name, modifier) = prefixed.unwrap_or((&text, KeyModifiers::NONE));
        let special = NAMED_KEYS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, code)| *code);
        let function =
            || name.strip_prefix('f')?.parse().ok().filter(|number| (1..=12).contains(number)).map(KeyCode::F);
        let character = || name.parse().ok().filter(|character: &char| !character.is_control()).map(KeyCode::Char);
        let code = special.or_else(function).or_else(character).ok_or_else(|| {
            format!(
                "\"{text}\" is not a key. Use one character, f1 to f12 or one of {}, perhaps after ctrl- or alt-",
                NAMED_KEYS.map(|(name, _)| name).join(", ")
            )
        })?;
        Ok(Self(code, modifier))
    }
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        // Shift is already in the character.
        Self(event.code, event.modifiers - KeyModifiers::SHIFT)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (prefix, modifier) in MODIFIERS {
            if self.1.contains(modifier) {
                formatter.write_str(prefix)?;
            }
        }
        match (NAMED_KEYS.iter().find(|(_, code)| *code == self.0), self.0) {
            (Some((name, _)), _) => formatter.write_str(name),
            (None, KeyCode::F(number)) => write!(formatter, "f{number}"),
            (None, code) => write!(formatter, "{code}"),
        }
    }
}

#[derive(Deserialize)]
struct Keys(#[serde(deserialize_with = "toml_file::one_or_many")] Vec<Key>);

pub struct Keymap {
    keys: BTreeMap<(KeyContext, Action), Vec<Key>>,
    tabs: Vec<&'static TabNames>,
}

impl Keymap {
    /// The built-in keys, a number key for each of the first nine tabs, and then the overlays.
    pub(in crate::ui) fn for_tabs(tabs: Vec<&'static TabNames>, overlays: &[TomlFile]) -> Result<Self, FileError> {
        let mut keymap = Self { keys: BTreeMap::new(), tabs };
        keymap.apply(&TomlFile::built_in("default.toml", include_bytes!("../../../keymaps/default.toml")))?;
        let tab_actions: Vec<_> = keymap.tab_actions().collect();
        for (action, digit) in tab_actions.into_iter().zip('1'..='9') {
            keymap.keys.insert((KeyContext::Global, action), vec![Key(KeyCode::Char(digit), KeyModifiers::NONE)]);
        }
        for file in overlays {
            keymap.apply(file)?;
        }
        Ok(keymap)
    }

    pub(in crate::ui) fn tabs(&self) -> &[&'static TabNames] {
        &self.tabs
    }

    fn tab_actions(&self) -> impl Iterator<Item = Action> {
        self.tabs.iter().enumerate().map(|(position, names)| Action::Tab(position, names))
    }

    fn apply(&mut self, file: &TomlFile) -> Result<(), FileError> {
        let actions = Action::all(self.tab_actions());
        let mut changed = Vec::new();
        for (section, entries) in file.parse::<BTreeMap<Spanned<String>, BTreeMap<Spanned<String>, Keys>>>()? {
            let context = file.choose("section", &section, &KeyContext::ALL, KeyContext::name)?;
            for (name, Keys(keys)) in entries {
                let action = file.choose("action", &name, &actions, Action::name)?;
                self.keys.insert((context, action), keys);
                changed.push((name.span().start, context, action));
            }
        }
        let named: Vec<_> = changed.iter().map(|&(_, context, action)| (context, action)).collect();
        self.free_keys_for(&named);
        for (offset, context, action) in changed {
            if let Some((key, other)) = self.conflict(context, action) {
                let section = context.name();
                let action = action.name();
                let other = other.name();
                let problem = format!(
                    "in [{section}], \"{key}\" is the key of both {action} and {other}; give {other} another key, or []"
                );
                return Err(file.error(offset, problem));
            }
        }
        Ok(())
    }

    /// Takes the keys of these bindings away from the other actions that yield theirs.
    fn free_keys_for(&mut self, named: &[(KeyContext, Action)]) {
        for binding @ (context, _) in named {
            let taken = self.keys.get(binding).cloned().unwrap_or_default();
            for (other @ (section, action), keys) in &mut self.keys {
                if action.yields_key()
                    && !named.contains(other)
                    && (section == context || *context == KeyContext::Global)
                {
                    keys.retain(|key| !taken.contains(key));
                }
            }
        }
    }

    /// A key of this action that another action has too, and that action.
    fn conflict(&self, context: KeyContext, action: Action) -> Option<(Key, Action)> {
        let own = self.keys.get(&(context, action))?;
        let mut others: Vec<_> = self.bindings(context).collect();
        // The dashboard opens on a list, so a global key that lists override would seem not to work.
        if context == KeyContext::Global {
            others.extend(self.bindings(KeyContext::List));
        }
        others.retain(|(other, _)| *other != action);
        others.into_iter().find_map(|(other, keys)| Some((*keys.iter().find(|key| own.contains(key))?, other)))
    }

    pub(in crate::ui) fn action(&self, context: KeyContext, key: Key) -> Option<Action> {
        self.bindings(context)
            .chain(self.bindings(KeyContext::Global))
            .find(|(_, keys)| keys.contains(&key))
            .map(|(action, _)| action)
    }

    /// The first key that triggers the action in this context.
    pub(in crate::ui) fn key(&self, context: KeyContext, action: Action) -> Option<Key> {
        let keys =
            [context, KeyContext::Global].into_iter().filter_map(|section| self.keys.get(&(section, action))).flatten();
        keys.copied().find(|&key| self.action(context, key) == Some(action))
    }

    pub(in crate::ui) fn bindings(&self, context: KeyContext) -> impl Iterator<Item = (Action, &[Key])> {
        self.keys
            .iter()
            .filter(move |((section, _), _)| *section == context)
            .map(|((_, action), keys)| (*action, keys.as_slice()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> Result<Keymap, String> {
        Keymap::load(&[TomlFile::new("mine.toml", text)]).map_err(|error| error.to_string())
    }

    impl Keymap {
        /// The actions that have no key but those that tmux, screen or a terminal may keep for itself.
        pub fn out_of_reach(&self) -> Vec<&'static str> {
            let is_safe = |key: &Key| {
                !["ctrl-a", "ctrl-b"].contains(&&*key.to_string())
                    && !key.1.contains(KeyModifiers::ALT)
                    && !matches!(key.0, KeyCode::F(_))
            };
            let works = |action: Action| {
                self.keys.iter().any(|((context, bound), keys)| {
                    *bound == action
                        && keys.iter().any(|key| is_safe(key) && self.action(*context, *key) == Some(action))
                })
            };
            Action::all(self.tab_actions()).into_iter().filter(|&action| !works(action)).map(Action::name).collect()
        }
    }

    #[test]
    fn a_key_that_only_alt_reaches_is_out_of_reach() {
        assert_eq!(load("[global]\nyaml = 'alt-y'").unwrap().out_of_reach(), ["yaml"]);
    }

    #[test]
    fn an_overlay_replaces_only_what_it_names() {
        let keymap = load("[global]\nyaml = 'ctrl-y'").unwrap();
        let keys =
            [Action::Yaml, Action::Describe].map(|action| keymap.key(KeyContext::List, action).unwrap().to_string());
        assert_eq!(keys, ["ctrl-y", "d"]);
        assert_eq!(keymap.key(KeyContext::Logs, Action::Logs), None, "l scrolls right in a log");
    }

    #[test]
    fn mistakes_are_reported_with_their_line() {
        for (text, expected) in [
            ("[global]\n\nyaml = 'd'", "mine.toml:3: in [global], \"d\" is the key of both yaml and describe"),
            ("[global]\nyaml = 'm'", "mine.toml:2: in [global], \"m\" is the key of both yaml and mute"),
            ("[logs]\nwarp = 'w'", "mine.toml:2: there is no action \"warp\". The choices are: open, "),
            ("[logs]\nwrap = 'control-w'", "mine.toml:2: \"control-w\" is not a key"),
        ] {
            let error = load(text).err().unwrap();
            assert!(error.starts_with(expected), "{error}");
        }
    }

    #[test]
    fn a_keymap_of_version_1_keeps_its_keys_and_newer_actions_get_those_that_are_free() {
        let keymap = load(include_str!("../../../tests/keymaps/version-1.toml")).unwrap();
        let action =
            |context, key: &str| keymap.action(context, Key::try_from(key.to_owned()).unwrap()).map(Action::name);
        assert_eq!(
            ["u", "t", "D", "H"].map(|key| action(KeyContext::List, key).unwrap()),
            ["page-up", "top", "describe", "info"]
        );
        assert_eq!(action(KeyContext::Page, "tab"), Some("tab-pods"));
        assert_eq!(action(KeyContext::Page, "H"), Some("history"), "only lists have another use for it");
        assert_eq!(["X", "F", "B"].map(|key| action(KeyContext::List, key).unwrap()), ["why", "search-all", "brief"]);
        assert!(load("[global]\nrelated = 'w'\nwhy = 'w'").is_err());
    }
}
