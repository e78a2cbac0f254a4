//! Decides which namespaces to read, from what was asked for and what the user may see.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use wildmatch::WildMatch;

use super::{
    collection::{Collection, NODE_EVENTS_NAMESPACE, Payload},
    replan::Replan,
    target::WatchTarget,
};
use crate::{
    kinds::{self, KindSpec, WatchPolicy},
    model::{Kind, Listing, Name, ObjectRef, Relation, Scope, SpokePattern},
    source::live::{
        client::{Api, Failure},
        namespaces,
        options::{Namespaces, Options},
    },
    text,
};

/// With more namespaces than this, one watch on the whole cluster costs less than a watch on each.
const SEPARATE_WATCH_LIMIT: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScopePlan {
    /// `None` is all of them.
    namespaces: Option<BTreeSet<Name>>,
    watches_whole_cluster: bool,
    label: String,
}

impl ScopePlan {
    fn all_namespaces(label: &str) -> Self {
        Self { namespaces: None, watches_whole_cluster: true, label: label.to_owned() }
    }

    /// One for each watch on pods. `None` is the whole cluster.
    pub fn watched_namespaces(&self) -> Vec<Option<Name>> {
        if self.watches_whole_cluster {
            vec![None]
        } else {
            self.namespaces.iter().flatten().cloned().map(Some).collect()
        }
    }
}

#[derive(Default)]
pub struct ScopePlanner {
    wanted: Namespaces,
    context_namespace: Name,
    /// It is added to the usual ones.
    extra: Option<Name>,
    /// Of the namespaces themselves.
    listing: Listing,
    /// Each namespace, and whether it is labelled as one for add-ons.
    existing: BTreeMap<Name, bool>,
    /// The namespaces that resources point at, such as the one in which a `Klusterlet` runs its agents.
    pointers: HashMap<ObjectRef, Vec<Name>>,
    /// Some of the kinds that point at namespaces have not been listed yet.
    is_discovering: bool,
    /// Pods may not be listed across the cluster.
    is_confined: bool,
    /// Namespaces whose pods may not be listed.
    forbidden: BTreeSet<Name>,
    /// No usual namespace was found at the start. Finding one later must not take the other pods off the screen.
    fell_back: bool,
    current: Option<ScopePlan>,
    /// A namespace stays here after it is deleted, since the evidence from it is still shown.
    ever_in_scope: BTreeSet<Name>,
}

impl ScopePlanner {
    pub fn new(wanted: Namespaces, context_namespace: Name) -> Self {
        Self { is_discovering: wanted == Namespaces::Usual, wanted, context_namespace, ..Self::default() }
    }

    pub fn with_extra(self, extra: Option<Name>) -> Self {
        Self { extra, ..self }
    }

    pub fn needs_listing(&self) -> bool {
        match &self.wanted {
            Namespaces::Usual => true,
            Namespaces::All => false,
            Namespaces::Named(patterns) => patterns.iter().any(|pattern| is_glob(pattern)),
        }
    }

    pub fn has_plan(&self) -> bool {
        self.current.is_some()
    }

    pub fn observe(&mut self, id: &ObjectRef, payload: &Payload) -> Replan {
        match payload {
            Payload::Namespace { is_for_add_ons } => {
                let previous = self.existing.insert(id.name.clone(), *is_for_add_ons);
                Replan::needed_if(previous != Some(*is_for_add_ons))
            }
            Payload::Resource(resource) if kinds::find(&id.kind).is_some_and(|spec| spec.widens_scope) => {
                let names = resource.targets(Relation::RunsIn).map(|namespace| namespace.name.clone()).collect();
                self.pointers.insert(id.clone(), names);
                Replan::Needed
            }
            _ => Replan::NotNeeded,
        }
    }

    pub fn forget(&mut self, id: &ObjectRef) {
        self.pointers.remove(id);
    }

    pub fn forget_namespace(&mut self, name: &Name) {
        self.existing.remove(name);
    }

    pub fn observe_listed(&mut self, target: &WatchTarget) {
        match (&target.collection, &target.namespace) {
            (Collection::Namespaces | Collection::Projects, _) => self.listing = Listing::Known,
            (Collection::Pods, Some(namespace)) => {
                self.forbidden.remove(namespace);
            }
            _ => {}
        }
    }

    /// `listing` is the state of the target's list after the failure.
    pub fn observe_failure(&mut self, target: &WatchTarget, failure: &Failure, listing: Listing) {
        match (&target.collection, &target.namespace) {
            // Projects are the last way to list namespaces.
            (Collection::Projects, _) if listing != Listing::Pending && self.listing == Listing::Pending => {
                self.listing = Listing::Refused;
            }
            (Collection::Pods, Some(namespace)) if failure.is_refusal() => {
                self.forbidden.insert(namespace.clone());
            }
            (Collection::Pods, None) if failure.is_refusal() => self.is_confined = true,
            _ => {}
        }
    }

    /// Whether it is of a kind that is only read in scope, and lies outside the scope.
    pub fn excludes(&self, object: &ObjectRef) -> bool {
        let is_beside_pods =
            |spec: &KindSpec| matches!(spec.watch, WatchPolicy::BesidePods | WatchPolicy::BesideFollowedPods);
        let is_scoped_event = object.kind == Kind::EVENT && &*object.namespace != NODE_EVENTS_NAMESPACE;
        let is_scoped = object.is_pod() || is_scoped_event || kinds::find(&object.kind).is_some_and(is_beside_pods);
        is_scoped && !self.includes(&object.namespace)
    }

    /// Empty if it is everything.
    pub fn namespaces(&self) -> impl Iterator<Item = Name> {
        self.current.iter().flat_map(|plan| plan.namespaces.iter().flatten()).cloned()
    }

    pub fn is_everything(&self) -> bool {
        self.current.as_ref().is_some_and(|plan| plan.namespaces.is_none())
    }

    fn includes(&self, namespace: &str) -> bool {
        let Some(plan) = &self.current else { return false };
        let Some(names) = &plan.namespaces else { return true };
        names.contains(namespace) || (plan.watches_whole_cluster && self.matches_by_name(namespace))
    }

    /// Whether it is in scope by its name alone, even if it has not been listed yet.
    fn matches_by_name(&self, namespace: &str) -> bool {
        match &self.wanted {
            Namespaces::Usual => namespaces::is_well_known(namespace),
            Namespaces::All => true,
            Namespaces::Named(patterns) => patterns.iter().any(|pattern| WildMatch::new(pattern).matches(namespace)),
        }
    }

    /// Each glob that was asked for, and whether any namespace matches it.
    pub fn globs(&self) -> impl Iterator<Item = (&str, bool)> {
        let patterns = if let Namespaces::Named(patterns) = &self.wanted { patterns.as_slice() } else { &[] };
        let has_match = |glob: &str| self.existing.keys().any(|name| WildMatch::new(glob).matches(name));
        patterns.iter().filter(|pattern| is_glob(pattern)).map(move |glob| (glob.as_str(), has_match(glob)))
    }

    /// The scope as the rest of the program sees it.
    pub fn describe(&self, api: &Api, options: &Options) -> Scope {
        let selector = options.selector.as_deref();
        let mut seen = self.existing.keys().chain(&self.ever_in_scope);
        let is_openshift = self.listing != Listing::Refused && seen.any(|name| name.starts_with("openshift-"));
        let mut command = vec![if is_openshift { "oc" } else { "kubectl" }.to_owned()];
        command.extend(api.session().login.flags());
        let label: Vec<_> =
            self.current.iter().map(|plan| plan.label.as_str()).chain(selector).map(text::clean).collect();
        Scope {
            cluster: api.cluster.clone(),
            label: label.join(", "),
            namespaces: if self.is_everything() { None } else { Some(self.ever_in_scope.clone()) },
            narrowed: self.wanted.are_named() || selector.is_some(),
            command,
            spoke_kubeconfig: options.spoke_kubeconfig.as_ref().map(SpokePattern::expanding_home),
        }
    }

    /// The plan to [`adopt`](Self::adopt), if it differs from the current one.
    pub fn changed_plan(&mut self, awaits_pointers: bool) -> Option<ScopePlan> {
        if self.has_plan() || (self.listing != Listing::Pending && !awaits_pointers) {
            self.is_discovering = false;
        }
        self.plan().filter(|plan| Some(plan) != self.current.as_ref())
    }

    /// A watch on the whole cluster has already dropped the pods of a namespace that only now comes into scope.
    pub fn must_relist_for(&self, plan: &ScopePlan) -> bool {
        plan.watches_whole_cluster && plan.namespaces.iter().flatten().any(|name| !self.includes(name))
    }

    pub fn adopt(&mut self, plan: ScopePlan) {
        self.ever_in_scope.extend(plan.namespaces.iter().flatten().cloned());
        self.current = Some(plan);
    }

    /// `None` while too little is known.
    fn plan(&mut self) -> Option<ScopePlan> {
        if self.needs_listing() && self.listing == Listing::Pending {
            return None;
        }
        let mut chosen: BTreeSet<Name> =
            self.existing.keys().filter(|name| self.matches_by_name(name)).cloned().collect();
        let mut remark = "";
        match &self.wanted {
            Namespaces::All => return Some(ScopePlan::all_namespaces("all namespaces")),
            Namespaces::Named(patterns) => {
                chosen
                    .extend(patterns.iter().filter(|pattern| !is_glob(pattern)).map(|name| Name::from(name.as_str())));
            }
            Namespaces::Usual if self.listing == Listing::Refused => {
                chosen.extend(namespaces::NAMES.map(Name::from));
                chosen.insert(self.context_namespace.clone());
                chosen.extend(self.extra.clone());
                remark = " (found by name)";
            }
            Namespaces::Usual => {
                let pointed_at = self.pointers.values().flatten().filter(|name| self.existing.contains_key(*name));
                let for_add_ons =
                    self.existing.iter().filter(|(_, is_for_add_ons)| **is_for_add_ons).map(|(name, _)| name);
                chosen.extend(pointed_at.chain(for_add_ons).chain(&self.extra).cloned());
                if chosen.is_empty() && self.is_discovering {
                    return None;
                }
                self.fell_back |= chosen.is_empty();
                if self.fell_back && !self.is_confined {
                    return Some(ScopePlan::all_namespaces("all namespaces (no operator ones found)"));
                }
                if self.fell_back {
                    chosen.insert(self.context_namespace.clone());
                    remark = " (the context's own)";
                }
            }
        }
        Some(ScopePlan {
            watches_whole_cluster: chosen.len() > SEPARATE_WATCH_LIMIT && !self.is_confined,
            label: format!("{}{remark}", self.label(&chosen)),
            namespaces: Some(chosen),
        })
    }

    /// Names that were only guessed, and turned out to be forbidden, are not counted.
    fn label(&self, chosen: &BTreeSet<Name>) -> String {
        let is_guessing = self.wanted == Namespaces::Usual && self.listing == Listing::Refused;
        let counted: Vec<_> = chosen.iter().filter(|name| !is_guessing || !self.forbidden.contains(*name)).collect();
        match counted.as_slice() {
            [only] => only.to_string(),
            _ => text::counted(counted.len(), "namespace"),
        }
    }
}

fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planner(wanted: Namespaces, existing: &[&str]) -> ScopePlanner {
        let existing = existing.iter().map(|name| (Name::from(*name), name.ends_with("add-ons"))).collect();
        ScopePlanner {
            listing: Listing::Known,
            existing,
            is_discovering: false,
            ..ScopePlanner::new(wanted, "mine".into())
        }
    }

    fn chosen(planner: &mut ScopePlanner) -> String {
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
        assert_eq!(chosen(&mut ScopePlanner::new(Namespaces::Named(vec!["a".into()]), "mine".into())), "a");
        let names: Vec<_> = (0..100).map(|index| format!("vm{index}")).collect();
        let mut planner =
            planner(Namespaces::Named(vec!["vm*".into()]), &names.iter().map(String::as_str).collect::<Vec<_>>());
        assert!(planner.plan().unwrap().watches_whole_cluster);
    }
}
