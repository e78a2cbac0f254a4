//! Reads from the source which modules and crates each module uses. Tests are left out.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use syn::{Item, ItemUse, UseTree, visit::Visit};

/// A path from the top, such as `crate::model::Pod` or `std::fs`.
pub type ItemPath = Vec<String>;

#[derive(Default)]
struct Module {
    /// What each `use` brings into scope, by the name that it gets.
    imports: BTreeMap<String, ItemPath>,
    /// Every path as it is written.
    paths: BTreeSet<ItemPath>,
}

pub struct Sources(BTreeMap<ItemPath, Module>);

impl Sources {
    pub fn read() -> Self {
        let mut sources = Self(BTreeMap::new());
        sources.read_module(vec!["crate".to_owned()], Path::new("src/lib.rs"), Path::new("src"));
        sources
    }

    fn read_module(&mut self, name: ItemPath, file: &Path, folder: &Path) {
        let syntax = syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap();
        let mut module = Module::default();
        for item in syntax.items.iter().filter(|item| !is_for_tests(item)) {
            module.visit_item(item);
            if let Item::Mod(child) = item
                && child.content.is_none()
            {
                let folder = folder.join(child.ident.to_string());
                let file: PathBuf = if folder.is_dir() { folder.join("mod.rs") } else { folder.with_extension("rs") };
                self.read_module([name.clone(), vec![child.ident.to_string()]].concat(), &file, &folder);
            }
        }
        self.0.insert(name, module);
    }

    /// Each module with each item that it uses, followed through re-exports to where the item is defined.
    pub fn uses(&self) -> impl Iterator<Item = (&ItemPath, ItemPath)> {
        self.0
            .iter()
            .flat_map(move |(name, module)| module.paths.iter().map(move |path| (name, self.resolve(name, path))))
    }

    pub fn is_module(&self, path: &[String]) -> bool {
        self.0.contains_key(path)
    }

    fn resolve(&self, from: &[String], path: &[String]) -> ItemPath {
        let mut resolved = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let child = [resolved.clone(), vec![segment.clone()]].concat();
            let import = self.0.get(&resolved).and_then(|module| module.imports.get(segment));
            resolved = match (segment.as_str(), import) {
                ("crate", _) => vec![segment.clone()],
                ("self", _) => resolved,
                ("super", _) => resolved[..resolved.len() - 1].to_vec(),
                _ if self.is_module(&child) => child,
                (_, Some(import)) if import[0] != *segment => self.resolve(&resolved, import),
                // Another crate, or a name that is local to the module.
                _ if index == 0 => return path.to_vec(),
                _ => child,
            };
        }
        resolved
    }
}

fn is_for_tests(item: &Item) -> bool {
    let attributes = match item {
        Item::Mod(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        _ => return false,
    };
    attributes
        .iter()
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

impl Module {
    fn add_use(&mut self, prefix: &[String], tree: &UseTree) {
        let under = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(path) => return self.add_use(&under(&path.ident), &path.tree),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add_use(prefix, tree)),
            UseTree::Name(name) if name.ident == "self" => (prefix[prefix.len() - 1].clone(), prefix.to_vec()),
            UseTree::Name(name) => (name.ident.to_string(), under(&name.ident)),
            UseTree::Rename(rename) => (rename.rename.to_string(), under(&rename.ident)),
            UseTree::Glob(_) => ("*".to_owned(), prefix.to_vec()),
        };
        self.paths.insert(path.clone());
        self.imports.insert(name, path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_use(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // One name alone is a variable, or was imported.
        if path.segments.len() > 1 {
            self.paths.insert(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }

    /// `pub(in crate::ui)` uses nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}
