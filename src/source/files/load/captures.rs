//! Where the captures lie in one folder or archive, and which of their folders belong together.

use std::collections::{BTreeMap, BTreeSet};

use crate::source::files::layout::{Claim, FileRole, Layout};

pub type PathParts = Vec<String>;

#[derive(Default)]
pub struct Captures {
    /// The folders whose layout has been proved. It says what the other files in them are.
    proved: Vec<(PathParts, &'static dyn Layout)>,
    folders: BTreeMap<PathParts, CaptureFolder>,
    /// The roots that have files of which the tool makes a packed copy.
    unpacked: BTreeSet<PathParts>,
}

#[derive(Default)]
struct CaptureFolder {
    has_own_timestamps: bool,
    /// As a must-gather has one for each image.
    has_roots_below: bool,
}

impl Captures {
    pub fn note(&mut self, path: &[String], claim: &Claim) {
        let folder = &path[..claim.cluster.depth];
        let is_known =
            |(known, layout): &(PathParts, &dyn Layout)| known == folder && layout.names() == claim.layout.names();
        if claim.role.proves_layout() && !self.proved.iter().any(is_known) {
            self.proved.push((folder.to_vec(), claim.layout));
        }
        if matches!(claim.role, FileRole::NamedLog(_)) {
            self.unpacked.insert(path[..claim.root].to_vec());
        }
        let known = self.folders.entry(folder.to_vec()).or_default();
        known.has_roots_below |= claim.root > folder.len();
        known.has_own_timestamps |= claim.root == folder.len() && claim.role == FileRole::Timestamps;
    }

    pub fn is_proved(&self, folder: &[String]) -> bool {
        self.proved.iter().any(|(known, _)| known == folder)
    }

    pub fn is_unpacked(&self, root: &[String]) -> bool {
        self.unpacked.contains(root)
    }

    /// What the innermost proved layout around a file says of it. `None` if it is a loose file.
    pub fn claim_inside(&self, path: &[&str]) -> Option<Claim> {
        let is_around = |folder: &PathParts| folder.len() < path.len() && folder.iter().zip(path).all(|(a, b)| a == b);
        let claims = self.proved.iter().filter(|(folder, _)| is_around(folder)).filter_map(|(folder, layout)| {
            let (root, inside) = path.split_at(folder.len());
            let role = layout.classify_inside(inside)?;
            Some(Claim { layout: *layout, role, root: root.len(), cluster: layout.cluster_folder(root) })
        });
        claims.max_by_key(|claim| (claim.root, claim.role != FileRole::Ignored))
    }

    /// The folder of the whole capture, for one that may be only a part of it.
    pub fn whole<'a>(&self, folder: &'a [String]) -> &'a [String] {
        let Some(inner) = self.folders.get(folder) else { return folder };
        let mut above = (1..folder.len()).rev().filter_map(|depth| Some((depth, self.folders.get(&folder[..depth])?)));
        let Some((depth, outer)) = above.next() else { return folder };
        // An image with an unusual name, or the inspect that a failed must-gather falls back on.
        let is_beside_images = outer.has_roots_below && !inner.has_roots_below && depth + 1 == folder.len();
        if is_beside_images || !inner.has_own_timestamps { self.whole(&folder[..depth]) } else { folder }
    }
}
