//! The sections about one finding.

use std::collections::BTreeSet;

use super::{ReportInput, page::Page, stamp};
use crate::{
    model::{Container, State, Termination},
    report::stack,
    triage::{Finding, Source},
};

const SUBJECTS: usize = 10;
const EVENTS: usize = 10;
/// Around the line that a finding quotes.
const LINES_BEFORE: usize = 10;
const LINES_AFTER: usize = 15;

impl ReportInput<'_> {
    pub(super) fn explanation(page: &mut Page, found: &Finding) {
        page.paragraph(&found.explanation);
        let times =
            found.first_seen.map(|_| format!(", first {}, last {}", stamp(found.first_seen), stamp(found.last_seen)));
        let onset = if found.onset() < found.first_seen {
            format!(" Going by its restarts, it began about {}.", stamp(found.onset()))
        } else {
            String::new()
        };
        page.labelled(
            "Seen",
            &format!("{}×{}.{onset} Its id is {}.", found.count, times.unwrap_or_default(), found.id),
        );
        for (label, text) in [("Remedy", &found.remedy), ("Fixed in", &found.fixed_in), ("See", &found.link)] {
            if let Some(text) = text {
                page.labelled(label, text);
            }
        }
    }

    pub(super) fn details(self, page: &mut Page, level: usize, found: &Finding) {
        let subjects = found.subjects.iter().map(|subject| {
            let node = self.pod(&subject.object).and_then(|pod| pod.node.as_deref()).unwrap_or_default();
            let deleted = if self.triage.is_deleted(&subject.object) { " (deleted)" } else { "" };
            [self.among_clusters(&subject.object.cluster, &format!("{subject}{deleted}")), node.to_owned()]
        });
        page.table((level, "What was affected"), ["Object", "Node"], subjects.collect(), SUBJECTS);
        if let Some(crash) = found.crash.as_ref().filter(|crash| !crash.frames().is_empty()) {
            page.heading(level, "Stack");
            page.code("text", &stack(crash));
        }
        if let Some(excerpt) = self.excerpt(found) {
            page.heading(level, "Log excerpt");
            page.code("text", &excerpt);
        }
        let reported = found.evidence.iter().filter(|evidence| evidence.source == Source::Status);
        page.table(
            (level, "Status"),
            ["Time", "Reported"],
            reported.map(|evidence| [stamp(evidence.time), evidence.text.clone()]).collect(),
            EVENTS,
        );
        self.events(page, level, found);
        let pods = found.subjects.iter().filter_map(|subject| self.pod(&subject.object));
        let containers =
            pods.flat_map(|pod| pod.containers.iter().map(|container| container_row(&pod.id.name, container)));
        page.table(
            (level, "Container states"),
            ["Pod", "Container", "State", "Last state", "Restarts"],
            containers.collect(),
            SUBJECTS,
        );
    }

    /// The lines around its evidence. Where those are no longer held, the evidence alone.
    fn excerpt(self, found: &Finding) -> Option<String> {
        let quoted: Vec<_> = found
            .evidence
            .iter()
            .filter(|evidence| matches!(evidence.source, Source::Log | Source::PreviousLog))
            .collect();
        let print = |time: Option<crate::model::Time>, text: &str| {
            format!("{}{text}", time.map(|time| time.format("%T ").to_string()).unwrap_or_default())
        };
        let around = found.subjects.first().and_then(|subject| {
            let is_its_run = |id: &crate::model::StreamRef| {
                subject.instance.as_ref() == Some(&id.instance)
                    && subject.container.as_ref().is_none_or(|name| *name == id.container.name)
            };
            let chunks: Vec<_> = self
                .triage
                .streams_of(&subject.object)
                .iter()
                .find(|stream| is_its_run(&stream.id))?
                .chunks()
                .collect();
            let lines: Vec<_> = chunks.iter().flat_map(|chunk| chunk.lines.iter().zip(&chunk.tags)).collect();
            let last_with = |quote: &str| {
                lines
                    .iter()
                    .rposition(|(line, _)| !quote.is_empty() && line.text.starts_with(quote.trim_end_matches('…')))
            };
            let places: BTreeSet<_> = quoted.iter().filter_map(|evidence| last_with(&evidence.text)).collect();
            let at = places.last().copied().or(quoted.is_empty().then_some(lines.len()))?;
            let start = (at.saturating_sub(LINES_BEFORE)..at).find(|&index| lines[index].1.starts_record).unwrap_or(at);
            // What led up to it may be much further back.
            let earlier = places
                .range(..start)
                .flat_map(|&index| [print(lines[index].0.time, lines[index].0.text), "[...]".to_owned()]);
            Some(
                earlier
                    .chain(
                        lines[start..lines.len().min(at + LINES_AFTER)]
                            .iter()
                            .map(|(line, _)| print(line.time, line.text)),
                    )
                    .collect::<Vec<_>>(),
            )
        });
        let lines =
            around.unwrap_or_else(|| quoted.iter().map(|evidence| print(evidence.time, &evidence.text)).collect());
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    fn events(self, page: &mut Page, level: usize, found: &Finding) {
        let events = found.subjects.iter().take(SUBJECTS).flat_map(|subject| self.triage.events_about(&subject.object));
        let mut rows: Vec<_> = events
            .map(|event| {
                [stamp(event.last_seen), event.count.to_string(), format!("{}: {}", event.reason, event.message)]
            })
            .collect();
        if rows.is_empty() {
            let quoted = found.evidence.iter().filter(|evidence| evidence.source == Source::Event);
            rows.extend(quoted.map(|evidence| [stamp(evidence.time), String::new(), evidence.text.clone()]));
        }
        page.table((level, "Events"), ["Last", "Count", "Event"], rows, EVENTS);
    }
}

fn container_row(pod: &str, container: &Container) -> [String; 5] {
    let ended = |end: &Termination| format!("{} ({}) {}", end.summary(), end.meaning(), stamp(end.finished));
    let state = match &container.state {
        State::Unreported => "no status".to_owned(),
        State::Waiting { reason, .. } => format!("waiting: {reason}"),
        State::Running { started, .. } => {
            format!("running since {}{}", stamp(*started), if container.ready { "" } else { ", not ready" })
        }
        State::Terminated(end) => ended(end),
    };
    let name = format!("{} ({})", container.name, container.role.word());
    [
        pod.to_owned(),
        name,
        state,
        container.last.as_deref().map(ended).unwrap_or_default(),
        container.restarts.to_string(),
    ]
}
