//! Which key does what, read from TOML. The user's file goes over the built-in one, action by action.

use std::{collections::BTreeMap, fmt};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Deserialize;
use toml::Spanned;

use super::action::{Action, Context};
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
        MODIFIERS
            .iter()
            .filter(|(_, modifier)| self.1.contains(*modifier))
            .try_for_each(|(prefix, _)| formatter.write_str(prefix))?;
        match (NAMED_KEYS.iter().find(|(_, code)| *code == self.0), self.0) {
            (Some((name, _)), _) => formatter.write_str(name),
            (None, KeyCode::F(number)) => write!(formatter, "f{number}"),
            (None, code) => write!(formatter, "{code}"),
        }
    }
}

#[derive(Deserialize)]
struct Keys(#[serde(deserialize_with = "toml_file::one_or_many")] Vec<Key>);

#[derive(Default)]
pub struct Keymap(BTreeMap<(Context, Action), Vec<Key>>);

impl Keymap {
    pub fn load(overlays: &[TomlFile]) -> Result<Self, FileError> {
        let mut keymap = Self::default();
        keymap.apply(&TomlFile::built_in("default.toml", include_bytes!("../../keymaps/default.toml")))?;
        overlays.iter().try_for_each(|file| keymap.apply(file))?;
        Ok(keymap)
    }

    fn apply(&mut self, file: &TomlFile) -> Result<(), FileError> {
        let mut changed = Vec::new();
        for (section, entries) in file.parse::<BTreeMap<Spanned<String>, BTreeMap<Spanned<String>, Keys>>>()? {
            let context = file.choose("section", &section, &Context::ALL, Context::name)?;
            for (name, Keys(keys)) in entries {
                let action = file.choose("action", &name, Action::ALL, Action::name)?;
                self.0.insert((context, action), keys);
                changed.push((name.span().start, context, action));
            }
        }
        for (offset, context, action) in changed {
            // The dashboard opens on a list, so a global key that a list takes would seem dead.
            let rivals =
                self.bindings(context).chain(self.bindings(Context::List).filter(|_| context == Context::Global));
            for (other, keys) in rivals.filter(|(other, _)| *other != action) {
                if let Some(key) = keys.iter().find(|key| self.0[&(context, action)].contains(key)) {
                    let (action, other) = (action.name(), other.name());
                    return Err(file.error(offset, format!("in [{}], \"{key}\" is the key of both {action} and {other}; give {other} another key, or []", context.name())));
                }
            }
        }
        Ok(())
    }

    pub(super) fn action(&self, context: Context, key: Key) -> Option<Action> {
        self.bindings(context)
            .chain(self.bindings(Context::Global))
            .find(|(_, keys)| keys.contains(&key))
            .map(|(action, _)| action)
    }

    /// The first key that does this here.
    pub(super) fn key(&self, context: Context, action: Action) -> Option<Key> {
        let keys =
            [context, Context::Global].into_iter().filter_map(|section| self.0.get(&(section, action))).flatten();
        keys.copied().find(|&key| self.action(context, key) == Some(action))
    }

    pub(super) fn bindings(&self, context: Context) -> impl Iterator<Item = (Action, &[Key])> {
        self.0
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
                self.0.iter().any(|((context, bound), keys)| {
                    *bound == action
                        && keys.iter().any(|key| is_safe(key) && self.action(*context, *key) == Some(action))
                })
            };
            Action::ALL.iter().filter(|&&action| !works(action)).map(|action| action.name()).collect()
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
            [Action::Yaml, Action::Describe].map(|action| keymap.key(Context::List, action).unwrap().to_string());
        assert_eq!(keys, ["ctrl-y", "d"]);
        assert_eq!(keymap.key(Context::Logs, Action::Logs), None, "l scrolls right in a log");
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
}
