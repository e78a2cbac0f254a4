//! The user's configuration: `config.toml`, and the signatures, themes and keymaps beside it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use color_eyre::{Result, eyre::bail};
use directories::ProjectDirs;
use serde::Deserialize;

use super::args::SettingsArgs;
use crate::{
    analysis::signature::Catalogue,
    source::live::{Limits, SpokePattern},
    toml_file::{FileError, TomlFile},
    triage::{Thresholds, Triage},
};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Ids of findings or of signatures.
    #[serde(alias = "mute")]
    mutes: Vec<String>,
    theme: Option<String>,
    keymap: Option<String>,
    pub bell: bool,
    pub spoke_kubeconfig: Option<SpokePattern>,
    thresholds: Thresholds,
    pub limits: Limits,
    #[serde(skip)]
    folder: Option<PathBuf>,
    #[serde(skip)]
    signature_paths: Vec<PathBuf>,
}

impl Config {
    pub fn load(args: &SettingsArgs) -> Result<Self> {
        let folder = ProjectDirs::from("", "", "ktriage").map(|folders| folders.config_dir().to_owned());
        let in_folder = |name: &str| folder.as_ref().map(|folder| folder.join(name)).filter(|path| path.exists());
        let config: Self = match args.config.clone().or_else(|| in_folder("config.toml")) {
            Some(path) => TomlFile::read(&path)?.parse()?,
            None => Self::default(),
        };
        Ok(Self {
            theme: args.theme.clone().or(config.theme),
            keymap: args.keymap.clone().or(config.keymap),
            bell: args.bell || config.bell,
            signature_paths: in_folder("signatures").into_iter().chain(args.signatures.iter().cloned()).collect(),
            folder,
            ..config
        })
    }

    pub fn catalogue(&self, more: &[PathBuf]) -> Result<Arc<Catalogue>> {
        let mut files = Vec::new();
        for path in self.signature_paths.iter().chain(more) {
            let paths = if path.is_dir() { toml_files_in(path)? } else { vec![path.clone()] };
            files.extend(paths.iter().map(|path| TomlFile::read(path)).collect::<Result<Vec<_>, _>>()?);
        }
        Ok(Arc::new(Catalogue::load(&files)?))
    }

    pub fn triage(&self) -> Result<Triage> {
        Ok(Triage::new(self.catalogue(&[])?, self.thresholds.clone(), self.mutes.iter().cloned()))
    }

    pub fn theme(&self) -> Result<Option<TomlFile>> {
        self.overlay("themes", self.theme.as_deref())
    }

    pub fn keymap(&self) -> Result<Option<TomlFile>> {
        self.overlay("keymaps", self.keymap.as_deref())
    }

    /// The user's file that goes over the built-in default, if there is one.
    fn overlay(&self, kind: &str, name: Option<&str>) -> Result<Option<TomlFile>> {
        let name = name.unwrap_or("default");
        let own = self
            .folder
            .as_ref()
            .map(|folder| toml_files_in(&folder.join(kind)).unwrap_or_default())
            .unwrap_or_default();
        let stem = |path: &PathBuf| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        match own.iter().find(|path| stem(path) == name) {
            Some(path) => Ok(Some(TomlFile::read(path)?)),
            None if name == "default" => Ok(None),
            None if name.contains(['/', '.']) => Ok(Some(TomlFile::read(Path::new(name))?)),
            None => bail!(
                "\"{}\" is not one of the {kind}: default{}",
                name.escape_debug(),
                own.iter().map(|path| format!(", {}", stem(path))).collect::<Vec<_>>().concat()
            ),
        }
    }
}

fn toml_files_in(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let entries = folder
        .read_dir()
        .map_err(|error| FileError::new(&folder.display().to_string(), format!("cannot be read: {error}")))?;
    // Editors and macOS leave hidden files with the same ending.
    let is_wanted = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
            && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(is_wanted).collect();
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manuals_sample_is_the_defaults() {
        let sample = include_str!("../../docs/configuration.md")
            .split("```toml")
            .nth(1)
            .and_then(|rest| rest.split("```").next());
        let config: Config = TomlFile::new("sample", sample.unwrap()).parse().unwrap();
        assert_eq!((config.thresholds, config.limits), (Thresholds::default(), Limits::default()));
    }
}
