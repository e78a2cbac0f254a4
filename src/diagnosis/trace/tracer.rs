//! The search itself. It goes breadth first, so the leads nearest to a symptom come first.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet, VecDeque},
};

use super::{errors, faults};
use crate::{
    diagnosis::{
        context::{Clue, ClusterContext, SymptomContext},
        dependencies, detect,
        finding::{Certainty, Dependency, Facts, Finding, Need, NodeTrouble, Severity, Standing},
        link::{Effect, Link},
        pod_cache::PodCache,
        rule::Check,
        rules::RULES,
    },
    kinds,
    model::{GapReason, Kind, LeadState, ObjectRef},
    text,
};

/// The most links between a symptom and its root.
const DEPTH_LIMIT: usize = 8;

/// Adds the findings that only their symptoms show, and returns the links. `unexplained` are the positions of the
/// findings that have no cause yet. The object that the user `asked` about is examined as if something depended on it,
/// and even a slight fault of it is reported.
pub fn trace(
    cluster: &ClusterContext<'_>,
    findings: &mut Vec<Finding>,
    unexplained: &[usize],
    asked: Option<&ObjectRef>,
    mut cache: Option<&mut PodCache>,
) -> Vec<Link> {
    let mut tracer = Tracer::new(cluster, findings, unexplained);
    let asked_faults = asked.map(|object| tracer.start_from(object)).unwrap_or_default();
    for &index in unexplained {
        if faults::is_ongoing(cluster, &tracer.findings[index]) {
            tracer.enqueue(index, 0);
        }
    }
    while let Some((symptom, depth)) = tracer.queue.pop_front() {
        if cache.as_ref().is_some_and(|cache| cache.is_dead_end(&tracer.findings[symptom])) {
            continue;
        }
        let before = (tracer.clue_count, tracer.links.len(), cluster.lead_count());
        tracer.find_cause(symptom, depth);
        if let Some(cache) = &mut cache
            && before == (tracer.clue_count, tracer.links.len(), cluster.lead_count())
        {
            cache.mark_dead_end(&tracer.findings[symptom]);
        }
    }
    for index in asked_faults {
        let finding = &mut tracer.findings[index];
        finding.standing = Standing::Always;
        if !finding.may_be_starting() {
            finding.severity = finding.severity.max(Severity::Warning);
        }
    }
    tracer.links
}

struct Tracer<'a> {
    cluster: &'a ClusterContext<'a>,
    findings: &'a mut Vec<Finding>,
    by_root: HashMap<ObjectRef, Vec<usize>>,
    /// The findings that have no cause, and have not been queued.
    untraced: HashSet<usize>,
    /// Findings, each with its distance from the first symptom.
    queue: VecDeque<(usize, usize)>,
    examined: HashSet<ObjectRef>,
    /// The first finding that lacks each missing object.
    lacking: HashMap<ObjectRef, usize>,
    links: Vec<Link>,
    clue_count: usize,
}

impl<'a> Tracer<'a> {
    fn new(cluster: &'a ClusterContext<'a>, findings: &'a mut Vec<Finding>, unexplained: &[usize]) -> Self {
        let mut by_root = HashMap::<_, Vec<_>>::new();
        for (index, finding) in findings.iter().enumerate() {
            by_root.entry(finding.root.clone()).or_default().push(index);
        }
        let untraced = unexplained.iter().copied().collect();
        let (queue, examined, lacking, links) = Default::default();
        Self { cluster, findings, by_root, untraced, queue, examined, lacking, links, clue_count: 0 }
    }

    /// Queues the faults of this object, and returns them.
    fn start_from(&mut self, object: &ObjectRef) -> Vec<usize> {
        self.examine(object);
        let mut own = self.by_root.get(object).cloned().unwrap_or_default();
        own.retain(|&index| faults::fails(self.cluster, &self.findings[index], &Need::Working));
        for &index in &own {
            self.enqueue(index, 0);
        }
        own
    }

    fn enqueue(&mut self, index: usize, depth: usize) {
        if depth < DEPTH_LIMIT && self.untraced.remove(&index) {
            self.queue.push_back((index, depth));
        }
    }

    fn find_cause(&mut self, symptom: usize, depth: usize) {
        let (first_link, first_lead) = (self.links.len(), self.cluster.lead_count());
        let mut notes = self.follow_clues(symptom, &errors::own(&self.findings[symptom]));
        if self.links.len() == first_link
            && let Some(earlier) = errors::earlier(self.cluster, &self.findings[symptom])
        {
            notes.extend(self.follow_clues(symptom, &earlier));
            for link in &mut self.links[first_link..] {
                link.certainty = Certainty::Likely;
            }
        }
        if self.links.len() == first_link
            && let Some(beside) = self.by_root.get(&self.findings[symptom].root)
            && let Some(error) = errors::behind_probe(self.cluster, self.findings, symptom, beside)
        {
            self.link(error, symptom, Certainty::Likely, "it keeps logging that, and is not ready".to_owned());
        }
        let causes: Vec<_> = self.links[first_link..].iter().map(|link| link.cause).collect();
        if causes.is_empty() {
            notes.extend(self.refused_lead(first_lead));
            let finding = &mut self.findings[symptom];
            for note in notes {
                if !finding.explanation.contains(&note) {
                    finding.explain(&note);
                }
            }
        }
        for cause in causes {
            self.enqueue(cause, depth + 1);
        }
    }

    /// Links the symptom to each cause that these errors lead to, and returns the notes.
    fn follow_clues(&mut self, symptom: usize, errors: &str) -> Vec<String> {
        let first_link = self.links.len();
        let mut notes = Vec::new();
        for clue in self.clues(symptom, errors) {
            self.clue_count += 1;
            match clue {
                Clue::Needs(dependency) => {
                    if let Some(cause) = self.fault_of(&dependency, symptom) {
                        self.link(cause, symptom, dependency.certainty, dependency.via);
                    }
                }
                Clue::Fault { cause, via, certainty } => {
                    let cause = self.add(*cause);
                    self.link(cause, symptom, certainty, via);
                }
                Clue::Found { cause, via } => self.link(cause, symptom, Certainty::Likely, via),
                Clue::Lacks(_) if self.links.len() > first_link => {}
                Clue::Lacks(object) => {
                    let via = format!("both lack {object}");
                    let first = *self.lacking.entry(object).or_insert(symptom);
                    if self.findings[first].id != self.findings[symptom].id {
                        self.link(first, symptom, Certainty::Likely, via);
                    }
                }
                Clue::Note(note) => notes.push(note),
                Clue::Mended(note) => {
                    notes.push(note);
                    let finding = &mut self.findings[symptom];
                    if finding.is_only_logged()
                        && !self.cluster.is_within(finding.last_seen, self.cluster.thresholds.recovered_after)
                    {
                        finding.recover();
                    }
                }
            }
        }
        notes
    }

    /// Between clues that are equally certain, the earlier one wins.
    fn clues(&self, symptom: usize, errors: &str) -> Vec<Clue> {
        let finding = &self.findings[symptom];
        let context = SymptomContext::new(self.cluster, finding, self.findings, errors);
        let mut clues: Vec<_> = finding.needs.iter().cloned().map(Clue::Needs).collect();
        clues.extend(dependencies::all(&context));
        for rule in RULES {
            if let Check::Cause(check) = rule.check {
                clues.extend(check(&context));
            }
        }
        // That two findings lack the same object says least about the cause.
        clues.sort_by_key(|clue| matches!(clue, Clue::Lacks(_)));
        clues
    }

    fn fault_of(&mut self, dependency: &Dependency, symptom: usize) -> Option<usize> {
        self.examine(&dependency.object);
        let candidates = self.by_root.get(&dependency.object)?.iter().copied().filter(|&index| {
            let finding = &self.findings[index];
            finding.id != self.findings[symptom].id && faults::fails(self.cluster, finding, &dependency.need)
        });
        candidates.min_by_key(|&index| Reverse(faults::rank(&self.findings[index])))
    }

    /// Has the object read, and runs the rules for its kind.
    fn examine(&mut self, object: &ObjectRef) {
        if object.is_pod() || object.kind == Kind::NODE || !self.examined.insert(object.clone()) {
            return;
        }
        if let Some(resource) = self.cluster.fetch(object).found() {
            for finding in detect::suspect(self.cluster, resource) {
                self.add(finding);
            }
            self.cluster.follow_pods_of(resource);
        }
    }

    /// Returns its position, or that of the same fault if it is known already.
    fn add(&mut self, finding: Finding) -> usize {
        let beside = self.by_root.entry(finding.root.clone()).or_default();
        if let Some(&known) = beside.iter().find(|&&index| self.findings[index].exact_id() == finding.exact_id()) {
            self.findings[known].severity = self.findings[known].severity.max(finding.severity);
            return known;
        }
        let index = self.findings.len();
        beside.push(index);
        self.untraced.insert(index);
        self.findings.push(finding);
        index
    }

    fn link(&mut self, cause: usize, symptom: usize, certainty: Certainty, via: String) {
        // What a workload says of its own pods' fault is that fault again.
        let is_echo = self.findings[symptom].needs.iter().any(|need| need.object == self.findings[symptom].root)
            && self.findings[cause].root == self.findings[symptom].root;
        let effect = match self.findings[cause].facts {
            _ if is_echo => Effect::Repeats,
            Facts::Node(NodeTrouble::DownAsPlanned) => Effect::Expected,
            _ => Effect::Breaks,
        };
        if cause != symptom {
            self.links.push(Link { cause, symptom, effect, certainty, via, remark: None });
        }
    }

    /// Says where the search ended for lack of rights, and what to ask for.
    fn refused_lead(&self, first_lead: usize) -> Option<String> {
        let is_refused =
            |lead: &_| self.cluster.state.coverage.leads.get(lead) == Some(&LeadState::Unread(GapReason::Forbidden));
        let leads: Vec<_> = self.cluster.leads_since(first_lead).into_iter().filter(is_refused).collect();
        let (places, rights) = (text::listed(&leads), text::listed(leads.iter().map(kinds::rights_for)));
        (!leads.is_empty()).then(|| format!("The cause may lie in {places}, which you may not read: ask for {rights}."))
    }
}
