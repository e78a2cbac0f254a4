//! The user's configuration: `config.toml`, and the signatures, themes and keymaps beside it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use color_eyre::{
    Result,
    eyre::{bail, ensure, eyre},
};
use directories::ProjectDirs;
use include_dir::{Dir, include_dir};
use serde::Deserialize;

use super::args::Args;
use crate::{
    analysis::signature::Catalogue,
    model::SpokePattern,
    recording,
    session::Session,
    source::live::Limits,
    text,
    thresholds::Thresholds,
    toml_file::{self, FileError, TomlFile},
};

pub const SAMPLE: &str = include_str!("config.toml");
static THEMES: FileSet = FileSet { name: "themes", built_in: include_dir!("$CARGO_MANIFEST_DIR/themes") };
static KEYMAPS: FileSet = FileSet { name: "keymaps", built_in: include_dir!("$CARGO_MANIFEST_DIR/keymaps") };

/// Files that are chosen by name. The user's own are in a folder called `name`, beside config.toml.
struct FileSet {
    name: &'static str,
    built_in: Dir<'static>,
}

/// [`SAMPLE`] documents each setting.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub theme: String,
    keymap: String,
    pub ascii: bool,
    pub mouse: bool,
    pub bell: bool,
    pub screen_rate: u32,
    #[serde(deserialize_with = "toml_file::duration")]
    pub since: Duration,
    pub tail: i32,
    #[serde(deserialize_with = "toml_file::one_or_many")]
    mutes: Vec<String>,
    recording_limit_mib: u64,
    author: Option<String>,
    pub spoke_kubeconfig: Option<SpokePattern>,
    pub scope: Option<String>,
    pub scopes: BTreeMap<String, NamedScope>,
    thresholds: Thresholds,
    pub limits: Limits,
    #[serde(skip)]
    folder: Option<PathBuf>,
    #[serde(skip)]
    signature_paths: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NamedScope {
    #[serde(deserialize_with = "toml_file::one_or_many")]
    pub contexts: Vec<String>,
    #[serde(deserialize_with = "toml_file::one_or_many")]
    pub namespaces: Vec<String>,
    pub selector: Option<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            theme: "default".to_owned(),
            keymap: "default".to_owned(),
            ascii: false,
            mouse: false,
            bell: false,
            // Three quarters of 64 kbit/s, which leaves room for ssh's own bytes.
            screen_rate: 6000,
            since: Duration::from_hours(1),
            tail: 1000,
            mutes: Vec::new(),
            recording_limit_mib: 1024,
            author: None,
            spoke_kubeconfig: None,
            scope: None,
            scopes: BTreeMap::new(),
            thresholds: Thresholds::default(),
            limits: Limits::default(),
            folder: None,
            signature_paths: Vec::new(),
        }
    }
}

impl Config {
    pub fn load(args: &Args) -> Result<Self> {
        let settings = &args.settings;
        let folder = ProjectDirs::from("", "", "ktriage").map(|folders| folders.config_dir().to_owned());
        let in_folder = |name: &str| folder.as_ref().map(|folder| folder.join(name)).filter(|path| path.exists());
        let config: Self = match settings.config.clone().or_else(|| in_folder("config.toml")) {
            Some(path) => TomlFile::read(&path)?.parse()?,
            None => Self::default(),
        };
        Ok(Self {
            theme: settings.theme.clone().unwrap_or(config.theme),
            keymap: settings.keymap.clone().unwrap_or(config.keymap),
            ascii: settings.ascii || config.ascii,
            mouse: settings.mouse || config.mouse,
            author: args.recording.author.clone().or(config.author),
            bell: settings.bell || config.bell,
            signature_paths: in_folder("signatures").into_iter().chain(settings.signatures.iter().cloned()).collect(),
            folder,
            ..config
        })
    }

    pub fn catalogue(&self, extra_paths: &[PathBuf]) -> Result<Arc<Catalogue>> {
        let mut files = Vec::new();
        for path in self.signature_paths.iter().chain(extra_paths) {
            let paths = if path.is_dir() { toml_files_in(path)? } else { vec![path.clone()] };
            for path in paths {
                files.push(TomlFile::read(&path)?);
            }
        }
        Ok(Arc::new(Catalogue::load(&files)?))
    }

    pub fn session(&self) -> Result<Session> {
        Ok(Session::new(self.catalogue(&[])?, self.thresholds.clone(), self.mutes.iter().cloned().collect()))
    }

    pub fn recording(&self, args: &Args) -> recording::Settings {
        recording::Settings {
            redaction: args.settings.redaction(),
            is_shared: args.recording.share,
            limit_mib: self.recording_limit_mib,
        }
    }

    /// The name that notes are signed with.
    pub fn author(&self) -> String {
        let name = self.author.clone().or_else(login_name);
        name.map_or_else(|| "someone".to_owned(), |name| text::clean(name.trim()).into_owned())
    }

    pub fn named_scope(&self, name: &str) -> Result<&NamedScope> {
        ensure!(
            !self.scopes.is_empty(),
            "config.toml had no scopes when ktriage started. For a sample, run: ktriage config"
        );
        self.scopes.get(name).ok_or_else(|| {
            let known: Vec<_> = self.scopes.keys().map(String::as_str).collect();
            eyre!("\"{}\" is not one of the scopes: {}", name.escape_debug(), known.join(", "))
        })
    }

    pub fn theme_names(&self) -> Vec<String> {
        self.names(&THEMES)
    }

    pub fn theme_files(&self, name: &str) -> Result<Vec<TomlFile>> {
        self.layers(&THEMES, name)
    }

    pub fn keymap_files(&self) -> Result<Vec<TomlFile>> {
        self.layers(&KEYMAPS, &self.keymap)
    }

    fn user_files(&self, set: &FileSet) -> Vec<PathBuf> {
        let Some(folder) = &self.folder else { return Vec::new() };
        toml_files_in(&folder.join(set.name)).unwrap_or_default()
    }

    fn names(&self, set: &FileSet) -> Vec<String> {
        let mut names: BTreeSet<_> = set.built_in.files().map(|file| stem(file.path())).collect();
        names.extend(self.user_files(set).iter().map(|path| stem(path)));
        names.into_iter().collect()
    }

    /// The files to apply over the default: the built-in one of this name, and then the user's.
    fn layers(&self, set: &FileSet, name: &str) -> Result<Vec<TomlFile>> {
        let built_in = set.built_in.files().filter(|file| stem(file.path()) == name);
        let mut files: Vec<_> = built_in.map(|file| TomlFile::built_in(file.path(), file.contents())).collect();
        for path in self.user_files(set).iter().filter(|path| stem(path) == name) {
            files.push(TomlFile::read(path)?);
        }
        if !files.is_empty() {
            return Ok(files);
        }
        if name.contains(['/', '.']) {
            return Ok(vec![TomlFile::read(Path::new(name))?]);
        }
        bail!("\"{}\" is not one of the {}: {}", name.escape_debug(), set.name, self.names(set).join(", "))
    }
}

/// Under sudo this is the person who ran it, not the shared account.
fn login_name() -> Option<String> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    if let Some(name) = ["SUDO_USER", "USER", "LOGNAME"].into_iter().find_map(variable) {
        return Some(name);
    }
    // Unlike /etc/passwd, `id` also knows the users of a directory service.
    let output = std::process::Command::new("id").arg("-un").output().ok()?;
    String::from_utf8(output.stdout).ok()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn toml_files_in(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let entries = folder
        .read_dir()
        .map_err(|error| FileError::new(&folder.display().to_string(), format!("cannot be read: {error}")))?;
    // Editors and macOS leave hidden files with the same extension.
    let is_wanted = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
            && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(is_wanted).collect();
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Config, FileError> {
        TomlFile::new("sample", text).parse()
    }

    #[test]
    fn the_sample_is_the_defaults_and_names_every_setting() {
        assert_eq!(format!("{:?}", parse(SAMPLE).unwrap()), format!("{:?}", Config::default()));
        for table in ["", "[thresholds]", "[limits]", "[scopes.any]"] {
            let error = parse(&format!("{table}\nunknown = 1")).unwrap_err().to_string();
            let names: Vec<_> = error.split('`').skip(3).step_by(2).collect();
            let is_named = |name: &&str| SAMPLE.contains(&format!("{name} = ")) || SAMPLE.contains(&format!("[{name}"));
            assert!(names.len() >= 3 && names.iter().all(is_named), "{error}");
        }
        let examples = SAMPLE.lines().map(|line| {
            line.strip_prefix("# ").filter(|line| line.contains(" = ") || line.starts_with('[')).unwrap_or(line)
        });
        assert_eq!(
            parse(&examples.collect::<Vec<_>>().join("\n")).unwrap().named_scope("agents").unwrap().contexts,
            ["hub"]
        );
    }

    #[test]
    fn every_built_in_theme_and_keymap_loads_and_needs_no_key_that_a_multiplexer_takes() {
        let config = Config::default();
        assert_eq!((config.theme_names().len(), config.names(&KEYMAPS).len()), (6, 3));
        for name in config.theme_names() {
            crate::ui::Theme::load(&config.theme_files(&name).unwrap()).unwrap();
        }
        for name in config.names(&KEYMAPS) {
            let keymap = crate::ui::Keymap::load(&config.layers(&KEYMAPS, &name).unwrap()).unwrap();
            assert_eq!(keymap.out_of_reach(), [""; 0], "{name}");
        }
    }
}
