//! Any other folder of objects, one to a file or in lists. Its files go by their content, and paths are only hints.
//!
//! ```text
//! PLURAL.yaml, or PLURAL/NAME.yaml
//! ```

use super::interface::{ClusterFolder, FileRole, Layout, Standing, manifest_stem};
use crate::source::files::objects::kinds::ObjectFile;

pub struct Folder;

impl Layout for Folder {
    fn names(&self) -> &'static [&'static str] {
        &[]
    }

    fn classify(&self, path: &[&str]) -> Option<(FileRole, usize)> {
        let (file, folders) = path.split_last()?;
        let hints = [manifest_stem(file)?, folders.last().copied().unwrap_or_default()];
        if hints[0] == "secrets" {
            return Some((FileRole::Ignored, folders.len()));
        }
        let file = hints.iter().find_map(|plural| ObjectFile::of(None, plural, None))?;
        Some((FileRole::Objects(file), folders.len()))
    }

    fn cluster_folder(&self, root: &[&str]) -> ClusterFolder {
        ClusterFolder { depth: root.len(), standing: Standing::Unproved }
    }
}
