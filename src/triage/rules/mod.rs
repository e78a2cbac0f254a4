//! One file for each rule. A rule sees the [`World`] and says what it finds; it changes nothing.

mod cannot_create;
mod condition;
mod config_error;
mod crash;
mod crash_loop;
mod evicted;
mod exit_cause;
pub mod image_change;
mod image_pull;
mod job_failed;
mod node;
mod oom_kill;
mod probes;
mod signature;
mod stuck;
mod unknown_error;
mod unschedulable;
pub mod upgrade;
mod world;

pub use world::World;
use world::{Patient, Site};

use super::{Finding, Severity, Source, case::History, finding::extend_unique};
use crate::analysis::signature::{Category, Hit};

/// Every sighting of every cause. Those of one cause share an id.
pub fn run(world: &World<'_>) -> Vec<Finding> {
    let mut nodes = node::Troubles::find(world);
    let mut findings = Vec::new();
    for patient in world.patients() {
        for finding in examine(&patient) {
            findings.extend(nodes.unless_explained(&patient, finding));
        }
    }
    findings.extend(nodes.into_findings());
    findings.extend(cannot_create::check(world));
    let jobs = job_failed::check(world, &findings);
    findings.extend(jobs);
    let from_events = signature::in_events(world, &findings);
    findings.extend(from_events);
    condition::check(world, &mut findings);
    findings
}

fn examine(patient: &Patient<'_>) -> Vec<Finding> {
    let mut findings: Vec<_> =
        patient.case.histories.iter().flat_map(|history| examine_history(patient, history)).collect();
    if let Some(pod) = patient.present() {
        let is_failing = findings.iter().any(|finding| finding.severity == Severity::Critical);
        let mut states: Vec<_> = [stuck::terminating, evicted::check, unschedulable::check]
            .iter()
            .filter_map(|rule| rule(patient, pod))
            .take(1)
            .collect();
        if states.is_empty() && pod.deletion.is_none() {
            for container in &pod.containers {
                let site = patient.site(&container.name);
                let cannot_start =
                    image_pull::check(&site, container).or_else(|| config_error::check(&site, container));
                states.extend(cannot_start.or_else(|| probes::check(&site, container).filter(|_| !is_failing)));
            }
        }
        if states.is_empty() && !is_failing {
            states.extend(stuck::pending(patient, pod));
        }
        findings.extend(states);
    }
    if let Some(worst) =
        findings.iter_mut().rev().max_by_key(|finding| finding.severity).filter(|worst| worst.severity > Severity::Info)
    {
        for event in patient.world.events.about(patient.id).into_iter().filter(|event| event.warning).take(3) {
            worst.quote(Source::Event, event.last_seen, world::event_text(event));
            let hit =
                patient.world.lookup(&event.message, &event.reason).filter(|hit| hit.primary().kind != Category::Noise);
            extend_unique(
                &mut worst.signatures,
                hit.iter().flat_map(Hit::signatures).map(|signature| signature.id.clone()),
            );
        }
    }
    findings
}

fn examine_history(patient: &Patient<'_>, history: &History) -> Vec<Finding> {
    let site = patient.site(&history.container);
    let mut findings = crash::check(&site, history);
    findings.extend(signature::in_log(&site, history));
    findings.extend(unknown_error::check(&site, history));
    signature::fold_covered(&mut findings);
    if site.has_finished_well() {
        for finding in &mut findings {
            finding.severity = Severity::Info;
        }
    } else {
        crash_loop::check(&site, history, &mut findings);
    }
    findings
}
