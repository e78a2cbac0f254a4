//! An operator that OLM installs: catalog, Subscription, plan and CSV.

use std::collections::HashSet;

use super::{
    draft::{Draft, RECENT, in_sequence, resource_step},
    model::{Progress, Step, UpgradeKind},
    pods::{failing_pods, workload_step},
};
use crate::{
    diagnosis::{context::ClusterContext, finding::Finding},
    kinds::olm,
    model::{Detail, ObjectRef, Relation, Resource, Time},
    store::{ClusterState, Lookup},
    time,
};

pub struct Operator<'a> {
    /// Its Subscription, or its CSV if it has none.
    anchor: &'a Resource,
    /// The newest, which may not have been created yet.
    pub csv: Option<&'a Resource>,
}

pub fn all<'a>(cluster: &ClusterContext<'a>) -> Vec<Operator<'a>> {
    let ClusterState { resources, references, .. } = cluster.state;
    let mut subscribed = HashSet::new();
    let mut operators = Vec::new();
    for anchor in resources.all(&olm::SUBSCRIPTION) {
        subscribed.extend(anchor.current.iter().chain(&anchor.desired).map(|name| olm::csv_of(anchor, name)));
        let newest = anchor.desired.as_ref().or(anchor.current.as_ref());
        let csv = newest.and_then(|name| resources.get(&olm::csv_of(anchor, name)));
        operators.push(Operator { anchor, csv: csv.map(AsRef::as_ref) });
    }
    for csv in resources.all(&olm::CSV) {
        let is_replaced = references.sources(Relation::Replaces, &csv.id).next().is_some();
        if !is_replaced && !subscribed.contains(&csv.id.by_name()) {
            operators.push(Operator { anchor: csv, csv: Some(csv) });
        }
    }
    operators
}

/// The package and the version. A CSV is named `package.v1.2.3` by convention.
fn split_name(csv: &str) -> (&str, &str) {
    for (dot, _) in csv.match_indices('.') {
        let version = csv[dot + 1..].trim_start_matches('v');
        if version.starts_with(|first: char| first.is_ascii_digit()) {
            return (&csv[..dot], version);
        }
    }
    (csv, csv)
}

fn version_of(csv: &str) -> String {
    split_name(csv).1.to_owned()
}

impl<'a> Operator<'a> {
    /// The version that is installed, where the next one only awaits approval.
    pub fn before_approval(&self, cluster: &ClusterContext<'a>) -> Option<Self> {
        let (resources, subscription) = (&cluster.state.resources, self.subscription()?);
        let plan = resources.get(subscription.targets(Relation::InstallsWith).next()?)?;
        let csv = resources.get(&olm::csv_of(subscription, subscription.current.as_ref()?))?;
        plan.conditions.iter().any(olm::awaits_approval).then_some(Self { anchor: csv, csv: Some(csv) })
    }

    pub fn id(&self) -> &ObjectRef {
        &self.anchor.id
    }

    pub fn package(&self) -> &str {
        if let Detail::Package(package) = &self.anchor.detail { package } else { split_name(&self.anchor.id.name).0 }
    }

    pub fn draft(&self, cluster: &ClusterContext<'_>, findings: &[&Finding]) -> Draft {
        let subscription = self.subscription();
        let find = |relation| cluster.state.resources.get(subscription?.targets(relation).next()?);
        let plan = find(Relation::InstallsWith);
        let is_plan_complete = plan.is_some_and(|plan| plan.phase() == "Complete");
        let is_plan_open = plan.is_some() && !is_plan_complete;
        let is_installing = self.is_installing(cluster);
        let is_under_way = is_installing || subscription.is_some_and(asks_for_upgrade);
        let from = self.old_version();
        let to = self.new_version();

        let mut steps = Vec::new();
        if let Some(catalog) = find(Relation::InstallsFrom) {
            // Once the bundle is unpacked, the upgrade no longer needs the catalog.
            let is_unpacked = is_under_way && is_plan_complete && self.csv.is_some();
            steps.push(catalog_step(cluster, catalog, is_unpacked, findings));
        }
        if let Some(subscription) = subscription {
            let step = subscription_step(cluster, subscription, is_under_way, is_plan_open || is_installing);
            steps.push(Step { from: from.clone(), to: to.clone(), ..step });
        }
        if let Some(plan) = plan {
            steps.push(plan_step(cluster, plan));
        }
        if let Some(step) = self.csv_step(cluster, is_plan_complete, findings) {
            steps.push(Step { from: from.clone(), to: to.clone(), ..step });
        }
        in_sequence(&mut steps);
        let (_, ended) = self.install_times();
        Draft { from, to, is_under_way, ended, steps, ..Draft::at_rest(self.package(), UpgradeKind::Operator) }
    }

    pub fn deployments(&self, cluster: &ClusterContext<'_>, findings: &[&Finding]) -> Vec<Step> {
        let deployments = self.csv.iter().flat_map(|csv| csv.targets(Relation::Deploys));
        deployments.map(|deployment| workload_step(cluster, deployment, findings)).collect()
    }

    fn subscription(&self) -> Option<&Resource> {
        if self.anchor.id.kind == olm::SUBSCRIPTION { Some(self.anchor) } else { None }
    }

    fn replaced(&self) -> Option<&ObjectRef> {
        self.csv?.targets(Relation::Replaces).next()
    }

    fn old_version(&self) -> Option<String> {
        match self.subscription() {
            Some(subscription) if subscription.current != subscription.desired => {
                subscription.current.as_deref().map(version_of)
            }
            _ => self.replaced().map(|csv| version_of(&csv.name)),
        }
    }

    fn new_version(&self) -> Option<String> {
        let declared = self.csv.and_then(|csv| csv.desired.as_deref());
        declared.map(str::to_owned).or_else(|| self.subscription()?.desired.as_deref().map(version_of))
    }

    /// When the CSV began to be installed, and when that first succeeded.
    fn install_times(&self) -> (Option<Time>, Option<Time>) {
        match self.csv.map(|csv| &csv.detail) {
            Some(&Detail::Install { began, ended }) => (began, ended),
            _ => (None, None),
        }
    }

    /// An operator that fails long after it was installed is not being upgraded.
    fn is_installing(&self, cluster: &ClusterContext<'_>) -> bool {
        let (began, ended) = self.install_times();
        let is_old_one_there = self.replaced().is_some_and(|old| cluster.state.resources.get(old).is_some());
        let is_first_install = ended.is_none() && cluster.age(began) <= RECENT;
        self.csv.is_some_and(|csv| csv.phase() != "Succeeded") && (is_old_one_there || is_first_install)
    }

    fn csv_step(&self, cluster: &ClusterContext<'_>, is_plan_complete: bool, findings: &[&Finding]) -> Option<Step> {
        let Some(csv) = self.csv else {
            if self.anchor.current == self.anchor.desired {
                return None;
            }
            let id = olm::csv_of(self.anchor, self.anchor.desired.as_ref()?);
            // The plan creates it, so until that is complete it cannot exist.
            let is_unknown = is_plan_complete && cluster.state.resource(&id) == Lookup::NotRead;
            let status = if is_unknown { "not read" } else { "not created yet" };
            return Some(Step { progress: Progress::Queued, status: status.to_owned(), ..Step::new(id) });
        };
        let (began, ended) = self.install_times();
        let mut step = Step { dates_upgrade: true, ..resource_step(cluster, csv, csv.phase() == "Succeeded") };
        if step.progress == Progress::Done {
            return Some(Step { since: began, until: ended, ..step });
        }
        // OLM retries a failed install, and each try starts its phase anew.
        if ended.is_none() {
            step.since = began;
        }
        Some(Step { children: self.deployments(cluster, findings), ..step })
    }
}

fn asks_for_upgrade(subscription: &Resource) -> bool {
    subscription.current != subscription.desired
        || subscription.phase().starts_with("Upgrade")
        || subscription.is_true("BundleUnpacking")
        || subscription.is_true("BundleUnpackFailed")
}

fn catalog_step(cluster: &ClusterContext<'_>, catalog: &Resource, is_unpacked: bool, findings: &[&Finding]) -> Step {
    let step = resource_step(cluster, catalog, catalog.phase() == "READY");
    if is_unpacked || step.progress == Progress::Done {
        return Step { progress: Progress::Done, since: None, ..step };
    }
    Step { children: failing_pods(cluster, &catalog.id.namespace, Some(&catalog.id.name), findings), ..step }
}

/// With `has_handed_over`, the plan or the CSV is at work, and any failure that the Subscription reports is theirs.
fn subscription_step(
    cluster: &ClusterContext<'_>,
    subscription: &Resource,
    is_under_way: bool,
    has_handed_over: bool,
) -> Step {
    let mut step = resource_step(cluster, subscription, !is_under_way || has_handed_over);
    let reports_theirs = subscription.is_true("InstallPlanFailed") || subscription.phase() == "UpgradeFailed";
    if has_handed_over && reports_theirs {
        step.progress = Progress::Done;
    }
    Step { dates_upgrade: step.progress != Progress::Done, ..step }
}

fn plan_step(cluster: &ClusterContext<'_>, plan: &Resource) -> Step {
    let mut step = resource_step(cluster, plan, plan.phase() == "Complete");
    if step.progress == Progress::Done {
        step.until = plan.condition("Installed").and_then(|installed| installed.since);
    }
    step.awaits_approval = plan.conditions.iter().any(olm::awaits_approval);
    Step { since: time::earliest(plan.created, step.since), dates_upgrade: true, ..step }
}

/// An operator under OLM v1, which has one object for all of this.
pub fn extension(cluster: &ClusterContext<'_>, extension: &Resource) -> Draft {
    let progressing = extension.condition("Progressing");
    // It says Progressing=True at rest too.
    let is_done =
        extension.is_true("Installed") && progressing.is_none_or(|progressing| progressing.reason == "Succeeded");
    let change = cluster.state.resources.version_change(&extension.id);
    let from = if is_done { change.map(|change| &change.from) } else { extension.current.as_ref() };
    let to = if is_done { &extension.current } else { &extension.desired };
    let step = Step {
        from: from.map(ToString::to_string),
        to: to.as_deref().map(str::to_owned),
        status: progressing.map(|progressing| progressing.reason.clone()).unwrap_or_default(),
        since: extension.last_change(),
        dates_upgrade: true,
        ..resource_step(cluster, extension, is_done)
    };
    Draft {
        from: step.from.clone(),
        to: step.to.clone(),
        is_under_way: !is_done,
        ended: change.map(|change| change.time),
        steps: vec![step],
        ..Draft::at_rest(&extension.id.name, UpgradeKind::Operator)
    }
}
