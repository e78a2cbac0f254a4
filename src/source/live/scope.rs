//! Decides which namespaces to read, from what was asked for and what the user may see.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use wildmatch::WildMatch;

use super::discovery;
use crate::{
    model::{Listing, Name, ObjectRef},
    text,
};

/// With more namespaces than this, one watch on the whole cluster costs less than a watch on each.
const SEPARATE_WATCH_LIMIT: usize = 40;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Namespaces {
    /// Those of agents and operators.
    #[default]
    Usual,
    All,
    /// Names and globs.
    Named(Vec<String>),
}

impl Namespaces {
    /// With no names, the usual ones.
    pub fn named<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> =
            names.map(|name| text::clean(name).trim().to_owned()).filter(|name| !name.is_empty()).collect();
        if names.is_empty() { Self::Usual } else { Self::Named(names) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// `None` is all of them.
    pub namespaces: Option<BTreeSet<Name>>,
    pub watches_whole_cluster: bool,
    pub label: String,
}

#[derive(Default)]
pub struct Planner {
    wanted: Namespaces,
    own: Name,
    pub listing: Listing,
    /// Each namespace, and whether it is labelled as one for add-ons.
    pub existing: BTreeMap<Name, bool>,
    pub pointers: HashMap<ObjectRef, Vec<Name>>,
    /// Some kinds of pointer have not answered yet.
    pub is_discovering: bool,
    /// Pods cannot be listed across the cluster.
    pub is_confined: bool,
    /// Namespaces whose pods cannot be listed.
    pub forbidden: BTreeSet<Name>,
    /// Nothing usual was found at the start. Finding something later must not take pods off the screen.
    fell_back: bool,
}

impl Planner {
    pub fn new(wanted: Namespaces, own: Name) -> Self {
        Self { is_discovering: wanted == Namespaces::Usual, wanted, own, ..Self::default() }
    }

    pub fn needs_listing(&self) -> bool {
        match &self.wanted {
            Namespaces::Usual => true,
            Namespaces::All => false,
            Namespaces::Named(patterns) => patterns.iter().any(|pattern| is_glob(pattern)),
        }
    }

    /// Whether it is in scope by its name alone, even if it has not been listed yet.
    pub fn names(&self, namespace: &str) -> bool {
        match &self.wanted {
            Namespaces::Usual => discovery::is_well_known(namespace),
            Namespaces::All => true,
            Namespaces::Named(patterns) => patterns.iter().any(|pattern| WildMatch::new(pattern).matches(namespace)),
        }
    }

    /// Globs that the list of namespaces has nothing for.
    pub fn globs(&self) -> impl Iterator<Item = (&str, bool)> {
        let patterns = if let Namespaces::Named(patterns) = &self.wanted { patterns.as_slice() } else { &[] };
        let has_match = |glob: &str| self.existing.keys().any(|name| WildMatch::new(glob).matches(name));
        patterns.iter().filter(|pattern| is_glob(pattern)).map(move |glob| (glob.as_str(), has_match(glob)))
    }

    /// `None` while too little is known.
    pub fn plan(&mut self) -> Option<Plan> {
        let everything =
            |label: &str| Some(Plan { namespaces: None, watches_whole_cluster: true, label: label.to_owned() });
        let mut chosen: BTreeSet<Name> =
            self.existing.iter().filter(|(name, _)| self.names(name)).map(|(name, _)| name.clone()).collect();
        let mut remark = "";
        match &self.wanted {
            Namespaces::All => return everything("all namespaces"),
            _ if self.needs_listing() && self.listing == Listing::Pending => return None,
            Namespaces::Named(patterns) => {
                chosen
                    .extend(patterns.iter().filter(|pattern| !is_glob(pattern)).map(|name| Name::from(name.as_str())));
            }
            Namespaces::Usual if self.listing == Listing::Refused => {
                chosen.extend(discovery::NAMES.map(Name::from).into_iter().chain([self.own.clone()]));
                remark = " (found by name)";
            }
            Namespaces::Usual => {
                let pointed = self.pointers.values().flatten().filter(|name| self.existing.contains_key(*name));
                chosen.extend(
                    pointed
                        .chain(self.existing.iter().filter(|(_, is_add_on)| **is_add_on).map(|(name, _)| name))
                        .cloned(),
                );
                if chosen.is_empty() && self.is_discovering {
                    return None;
                }
                self.fell_back |= chosen.is_empty();
                if self.fell_back && !self.is_confined {
                    return everything("all namespaces (no operator ones found)");
                }
                if self.fell_back {
                    chosen.insert(self.own.clone());
                    remark = " (the context's own)";
                }
            }
        }
        let is_guessing = self.wanted == Namespaces::Usual && self.listing == Listing::Refused;
        let named: Vec<_> = chosen.iter().filter(|name| !is_guessing || !self.forbidden.contains(*name)).collect();
        let label = match named.as_slice() {
            [only] => format!("{only}{remark}"),
            _ => format!("{}{remark}", text::counted(named.len(), "namespace")),
        };
        Some(Plan {
            watches_whole_cluster: chosen.len() > SEPARATE_WATCH_LIMIT && !self.is_confined,
            namespaces: Some(chosen),
            label,
        })
    }
}

fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planner(wanted: Namespaces, existing: &[&str]) -> Planner {
        let existing = existing.iter().map(|name| (Name::from(*name), name.ends_with("add-ons"))).collect();
        Planner { listing: Listing::Known, existing, is_discovering: false, ..Planner::new(wanted, "mine".into()) }
    }

    fn chosen(planner: &mut Planner) -> String {
        planner
            .plan()
            .unwrap()
            .namespaces
            .map_or("all".to_owned(), |names| names.into_iter().collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn the_usual_scope_goes_by_name_glob_label_and_pointer() {
        let mut planner =
            planner(Namespaces::Usual, &["default", "hive", "klusterlet-a", "my-add-ons", "acm", "vm00001"]);
        planner.pointers.insert(ObjectRef::default(), vec!["acm".into(), "absent".into()]);
        assert_eq!(chosen(&mut planner), "acm hive klusterlet-a my-add-ons");
    }

    #[test]
    fn a_plain_cluster_gets_everything_or_else_the_contexts_own() {
        let mut planner = planner(Namespaces::Usual, &["default"]);
        assert_eq!(chosen(&mut planner), "all");
        planner.is_confined = true;
        assert_eq!(chosen(&mut planner), "mine");
    }

    #[test]
    fn names_need_no_listing_and_many_matches_share_one_watch() {
        assert_eq!(chosen(&mut Planner::new(Namespaces::Named(vec!["a".into()]), "mine".into())), "a");
        let names: Vec<_> = (0..100).map(|index| format!("vm{index}")).collect();
        let mut planner =
            planner(Namespaces::Named(vec!["vm*".into()]), &names.iter().map(String::as_str).collect::<Vec<_>>());
        assert!(planner.plan().unwrap().watches_whole_cluster);
    }
}
