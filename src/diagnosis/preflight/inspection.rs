//! The interface of a check. It reads through an `Inspection`, which notes what could not be read.

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget, quote_condition},
        finding::{Finding, RuleId, Severity, extend_unique, make_id},
        title,
        upgrade::{self, Upgrade},
    },
    kinds::{self, acm, olm},
    model::{Condition, Gap, GapReason, GapSubject, Kind, Lead, ObjectRef, Resource},
};

pub struct Check {
    pub id: RuleId,
    pub name: &'static str,
    /// What it finds, for the manual and the page of a finding.
    pub summary: &'static str,
    /// What is said when it finds nothing, and when the cluster has none of the kinds that it reads.
    pub passed: &'static str,
    pub skipped: &'static str,
    pub run: fn(&mut Inspection<'_>),
}

pub struct Inspection<'a> {
    pub cluster: &'a ClusterContext<'a>,
    pub upgrades: &'a [Upgrade],
    /// What the diagnosis has found.
    pub(super) rows: &'a [Finding],
    /// How many objects it has gone through.
    pub examined: usize,
    /// The cluster has something of the sort that the check is about.
    pub applies: bool,
    pub(super) rule: RuleId,
    pub hazards: Vec<Finding>,
    pub(super) gaps: Vec<Gap>,
}

impl<'a> Inspection<'a> {
    /// Every object of this kind that could be read, in any namespace.
    pub fn all(&mut self, kind: &Kind) -> Vec<&'a Resource> {
        let all = self.need(kind);
        self.examined += all.len();
        all
    }

    /// The same for a kind that the check goes by, and does not examine.
    pub fn need(&mut self, kind: &Kind) -> Vec<&'a Resource> {
        let cluster = self.cluster;
        let held: Vec<_> = cluster.state.resources.all(kind).map(AsRef::as_ref).collect();
        let lead = Lead::all(kind.clone(), "");
        if held.is_empty() && !self.is_expected(kind) {
            return held;
        }
        self.applies = true;
        // A capture of a few namespaces is all that there is to go by.
        let was_collected = !cluster.is_live() && (!held.is_empty() || cluster.state.coverage.has_looked_at(kind));
        if !cluster.follow(lead.clone()) && !was_collected {
            self.lacks(kind, cluster.why_unread(&lead));
        }
        held
    }

    pub fn lacks(&mut self, kind: &Kind, reason: GapReason) {
        let subject =
            GapSubject::Objects { kind: kind.clone(), resource: kinds::resource_name(kind).into(), namespace: None };
        self.lacks_part(Gap::new(subject, reason));
    }

    pub fn lacks_part(&mut self, gap: Gap) {
        self.applies = true;
        extend_unique(&mut self.gaps, [gap]);
    }

    /// `state` follows the object's kind and name in the title.
    pub fn hazard(&mut self, object: &ObjectRef, state: &str, why: &str, remedy: &str) -> &mut Finding {
        let target = FindingTarget::of_object(self.cluster, object);
        let title = format!("{} {} {state}", kinds::short_name(&object.kind), object.name);
        let mut finding = Finding {
            id: target.id(self.rule.0, [object.kind.name()]),
            explanation: why.to_owned(),
            remedy: Some(remedy.to_owned()),
            ..target.finding(self.rule, Severity::Warning, title)
        };
        target.suggest_yaml(&mut finding);
        self.applies = true;
        self.hazards.push_mut(finding)
    }

    /// The id of a hazard that many objects share.
    pub fn id_for(&self, key: &str) -> String {
        make_id(self.rule.0, [key])
    }

    /// The same as `hazard`, where a condition of the object says what is wrong.
    pub fn reported(
        &mut self,
        object: &Resource,
        condition: &Condition,
        state: &str,
        why: &str,
        remedy: &str,
    ) -> &mut Finding {
        let detail = if condition.message.is_empty() { &condition.reason } else { &condition.message };
        let finding = self.hazard(&object.id, state, why, remedy);
        finding.title = title::starting_with(&finding.title, detail);
        finding.distinguish_by(&condition.kind);
        finding.seen(condition.since);
        quote_condition(finding, object, condition);
        finding
    }

    /// A hazard if this controller cannot run. The status that it writes then says nothing of the present.
    pub fn check_controller(&mut self, deployment: &ObjectRef, why: &str) {
        let all = self.rows.iter().flat_map(Finding::and_symptoms);
        if let Some(fault) = all.filter(|own| own.root == *deployment).find(|own| own.severity == Severity::Critical) {
            let remedy = fault.remedy.as_deref().unwrap_or("Repair it first. `ktriage scan` has the evidence.");
            let finding = self.hazard(deployment, "is failing", why, remedy);
            finding.title = title::starting_with(&finding.title, &fault.title);
            finding.next.clone_from(&fault.next);
            finding.cite(fault);
        }
    }

    /// Files do not say which kinds their cluster serves, so that is told from the other objects in them.
    fn is_expected(&self, kind: &Kind) -> bool {
        let cluster = self.cluster;
        if let Some(is_served) = cluster.serves(kind) {
            return is_served;
        }
        let has_group = |end: &str| cluster.state.resources.kinds().any(|held| held.group().ends_with(end));
        let is_openshift = || has_group(".openshift.io") || cluster.has_openshift_nodes();
        if [acm::HUB, acm::ENGINE].contains(kind) {
            let mut products =
                cluster.held(&acm::ENGINE, "").chain(cluster.state.resources.all(&acm::HUB).map(AsRef::as_ref));
            products.next().is_none() && self.upgrades.iter().any(|upgrade| upgrade::is_hub_package(&upgrade.name))
        } else if kind.group().ends_with(".openshift.io") {
            is_openshift()
        } else if [olm::CATALOG_SOURCE, olm::CSV, olm::INSTALL_PLAN].contains(kind) {
            has_group(kind.group()) || is_openshift()
        } else {
            kind.group().ends_with(".k8s.io") || !kind.group().contains('.')
        }
    }
}
