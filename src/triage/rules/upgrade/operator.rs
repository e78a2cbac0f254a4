//! An operator that OLM installs: catalog, Subscription, plan and CSV.

use super::{Draft, World, in_sequence, step, workload};
use crate::{
    model::{Detail, Kind, ObjectRef, Resource, Time},
    triage::{
        Finding,
        upgrade::{Progress, Step, UpgradeKind},
    },
};

pub(super) struct Operator<'w> {
    /// Its Subscription, or its CSV if it has none.
    anchor: &'w Resource,
    /// The newest, which may not have been created yet.
    pub csv: Option<&'w Resource>,
}

pub(super) fn all<'w>(world: &World<'w>) -> Vec<Operator<'w>> {
    let (resources, cluster) = (world.resources, world.cluster);
    let csv = |subscription: &Resource, name: &str| {
        subscription.id.neighbour("ClusterServiceVersion", &subscription.id.namespace, name)
    };
    let mut claimed: Vec<_> = resources
        .on(cluster, Kind::ClusterServiceVersion)
        .flat_map(|csv| csv.named("ClusterServiceVersion"))
        .cloned()
        .collect();
    let mut operators = Vec::new();
    for anchor in resources.on(cluster, Kind::Subscription) {
        claimed.extend(anchor.current.iter().chain(&anchor.desired).map(|name| csv(anchor, name)));
        let newest = anchor.desired.as_ref().or(anchor.current.as_ref());
        operators.push(Operator {
            anchor,
            csv: newest.and_then(|name| resources.get(&csv(anchor, name))).map(|csv| &**csv),
        });
    }
    let orphans = resources.on(cluster, Kind::ClusterServiceVersion).filter(|csv| !claimed.contains(&csv.id.by_name()));
    operators.extend(orphans.map(|csv| Operator { anchor: csv, csv: Some(csv) }));
    operators
}

/// A CSV is named `package.v1.2.3` by convention.
fn split_name(csv: &str) -> (&str, &str) {
    let starts_version =
        |(at, _): &(usize, &str)| csv[at + 1..].trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    csv.match_indices('.')
        .find(starts_version)
        .map_or((csv, csv), |(at, _)| (&csv[..at], csv[at + 1..].trim_start_matches('v')))
}

impl Operator<'_> {
    pub fn id(&self) -> &ObjectRef {
        &self.anchor.id
    }

    pub fn package(&self) -> &str {
        if let Detail::Package(package) = &self.anchor.detail { package } else { split_name(&self.anchor.id.name).0 }
    }

    fn subscription(&self) -> Option<&Resource> {
        Some(self.anchor).filter(|anchor| anchor.kind == Kind::Subscription)
    }

    fn install(&self) -> (Option<Time>, Option<Time>) {
        if let Some(Detail::Install { began, ended }) = self.csv.map(|csv| &csv.detail) {
            (*began, *ended)
        } else {
            (None, None)
        }
    }

    pub fn draft(&self, world: &World<'_>, findings: &[Finding]) -> Draft {
        let subscription = self.subscription();
        let find = |kind| world.resources.get(subscription?.named(kind).next()?);
        let (catalog, plan) = (find("CatalogSource"), find("InstallPlan"));
        let replaced = self.csv.and_then(|csv| csv.named("ClusterServiceVersion").next());
        let outgoing = subscription.filter(|own| own.current != own.desired).map(|own| own.current.as_deref());
        let version = |name: &str| split_name(name).1.to_owned();
        let from = outgoing.unwrap_or(replaced.map(|csv| &*csv.name)).map(version);
        let to = self
            .csv
            .and_then(|csv| csv.desired.as_deref().map(str::to_owned))
            .or_else(|| subscription?.desired.as_deref().map(version));

        let (began, ended) = self.install();
        let is_asked_for = subscription.is_some_and(|own| {
            own.phase().starts_with("Upgrade") || own.holds("BundleUnpacking") || own.holds("BundleUnpackFailed")
        });
        // An operator that fails long after it was installed is not being upgraded.
        let is_installing = self.csv.is_some_and(|csv| csv.phase() != "Succeeded")
            && (replaced.is_some_and(|old| world.resources.get(old).is_some())
                || ended.is_none() && world.age(began) <= world.thresholds.crash_window);
        let is_under_way = outgoing.is_some() || is_asked_for || is_installing;

        let is_unpacked = plan.is_some_and(|plan| plan.phase() == "Complete") && self.csv.is_some();
        let mut steps = Vec::new();
        if let Some(catalog) = catalog {
            let mut step = step(world, catalog, catalog.phase() == "READY");
            if is_under_way && is_unpacked {
                step.progress = Progress::Done;
            } else if step.progress != Progress::Done {
                step.children = workload::sick_pods(world, &catalog.id.namespace, Some(&catalog.id.name), findings);
            }
            steps.push(Step { since: step.since.filter(|_| step.progress != Progress::Done), ..step });
        }
        if let Some(own) = subscription {
            let has_plan = plan.is_some_and(|plan| plan.phase() != "Complete");
            let mut step = step(world, own, !is_under_way || has_plan || is_installing);
            if step.progress == Progress::Failed
                && (own.holds("InstallPlanFailed") || own.phase() == "UpgradeFailed")
                && (has_plan || is_installing)
            {
                step.progress = Progress::Done;
            }
            steps.push(Step {
                from: from.clone(),
                to: to.clone(),
                marks_start: step.progress != Progress::Done,
                ..step
            });
        }
        if let Some(plan) = plan {
            let step = step(world, plan, plan.phase() == "Complete");
            let until = plan
                .condition("Installed")
                .and_then(|installed| installed.since)
                .filter(|_| step.progress == Progress::Done);
            steps.push(Step {
                since: plan.created.into_iter().chain(step.since).min(),
                until,
                marks_start: true,
                ..step
            });
        }
        steps.extend(self.csv_step(world, findings).map(|step| Step { from: from.clone(), to: to.clone(), ..step }));
        in_sequence(&mut steps);
        Draft { name: self.package().to_owned(), lead: UpgradeKind::Operator, from, to, is_under_way, ended, steps }
    }

    fn csv_step(&self, world: &World<'_>, findings: &[Finding]) -> Option<Step> {
        let Some(csv) = self.csv else {
            let name = self.anchor.desired.as_ref().filter(|_| self.anchor.current != self.anchor.desired)?;
            let id = self.id().neighbour("ClusterServiceVersion", &self.id().namespace, name);
            return Some(Step { progress: Progress::Queued, status: "not created yet".to_owned(), ..Step::new(id) });
        };
        let ((began, ended), mut step) = (self.install(), step(world, csv, csv.phase() == "Succeeded"));
        if step.progress == Progress::Done {
            (step.since, step.until) = (began, ended);
        } else {
            // OLM retries a failed install, and each try starts its phase anew.
            step.since = if ended.is_none() { began } else { step.since };
            step.children = self.deployments(world, findings);
        }
        Some(Step { marks_start: true, ..step })
    }

    pub fn deployments(&self, world: &World<'_>, findings: &[Finding]) -> Vec<Step> {
        self.csv
            .iter()
            .flat_map(|csv| csv.named("Deployment"))
            .map(|deployment| workload::step(world, deployment, findings))
            .collect()
    }
}

/// An operator under OLM v1, which has one object for all of this.
pub(super) fn extension(world: &World<'_>, extension: &Resource) -> Draft {
    let progressing = extension.condition("Progressing");
    // It says Progressing=True at rest too.
    let is_done =
        extension.holds("Installed") && progressing.is_none_or(|progressing| progressing.reason == "Succeeded");
    let moved = world.resources.last_move(&extension.id);
    let (from, to) = if is_done {
        (moved.map(|(old, _)| old), &extension.current)
    } else {
        (extension.current.as_ref(), &extension.desired)
    };
    let (from, to) = (from.map(ToString::to_string), to.as_deref().map(str::to_owned));
    let step = Step {
        from: from.clone(),
        to: to.clone(),
        status: progressing.map(|progressing| progressing.reason.clone()).unwrap_or_default(),
        since: extension.last_change(),
        marks_start: true,
        ..step(world, extension, is_done)
    };
    Draft {
        name: extension.id.name.to_string(),
        lead: UpgradeKind::Operator,
        from,
        to,
        is_under_way: !is_done,
        ended: moved.map(|(_, at)| *at),
        steps: vec![step],
    }
}
