//! Log lines on their way in: analysed, counted, and only then stored.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Triage;
use crate::{
    analysis::{
        Analysis, Analyzer, Cause,
        signature::{Category, Origin},
    },
    model::{ContainerRef, Lines, LogEvent, LogPage, LogPageRequest, LogPageResult, Observation, StreamRef},
    triage::{Chunk, Severity},
};

/// One log's share of a batch, each with its position there.
struct Work<'b> {
    stream: &'b StreamRef,
    analyzer: Box<Analyzer>,
    lines: Vec<(usize, &'b Lines)>,
}

impl Triage {
    /// As observing them one by one, with the objects first and the logs analysed on all cores.
    pub fn observe_all(&mut self, batch: Vec<Observation>) {
        let (batch, objects): (Vec<_>, Vec<_>) = batch.into_iter().partition(Observation::queues_with_lines);
        for object in objects {
            self.observe(object);
        }
        let mut shares = self.share_out(&batch);
        let work_through = |Work { analyzer, lines, .. }: &mut Work<'_>| {
            lines.iter().map(|(index, lines)| (*index, analyzer.feed(lines))).collect::<Vec<_>>()
        };
        // Handing a lone log to another thread would only cost time.
        let mut results: HashMap<_, _> = if shares.len() > 1 {
            shares.par_iter_mut().flat_map_iter(work_through).collect()
        } else {
            shares.iter_mut().flat_map(work_through).collect()
        };
        for work in shares {
            *self.analyzer_of(work.stream) = Some(work.analyzer);
        }
        for (index, observation) in batch.into_iter().enumerate() {
            match (observation, results.remove(&index)) {
                (Observation::Log(stream, LogEvent::Lines(lines)), Some(analysis)) => {
                    self.take_lines(&stream, lines, analysis);
                }
                (other, _) => self.observe(other),
            }
        }
    }

    fn share_out<'b>(&mut self, batch: &'b [Observation]) -> Vec<Work<'b>> {
        // A log that has ended has no place any more, so whatever comes after its end is analysed in its turn.
        let (mut shares, mut places) = (Vec::new(), HashMap::new());
        for (index, observation) in batch.iter().enumerate() {
            match observation {
                Observation::Log(stream, LogEvent::Lines(lines)) if self.is_expected(stream) => {
                    let place = *places.entry(stream).or_insert_with(|| {
                        shares.push(Work { stream, analyzer: self.take_analyzer(stream), lines: Vec::new() });
                        Some(shares.len() - 1)
                    });
                    place.inspect(|&place| shares[place].lines.push((index, lines)));
                }
                Observation::Log(stream, LogEvent::End) => _ = places.insert(stream, None),
                _ => {}
            }
        }
        shares
    }

    /// A pod with a UID always comes before its lines, so an unknown one has been forgotten.
    fn is_expected(&self, stream: &StreamRef) -> bool {
        stream.container.pod.uid.is_empty() || self.cases.contains_key(&stream.container.pod)
    }

    fn new_analyzer(&self, ContainerRef { pod, name }: &ContainerRef) -> Analyzer {
        let image = self.pod(pod).and_then(|pod| pod.container(name)).map(|container| container.image.clone());
        Analyzer::new(
            self.catalogue.clone(),
            Origin { container: Some(name.clone()).filter(|name| !name.is_empty()), image },
        )
    }

    fn analyzer_of(&mut self, StreamRef { container, instance }: &StreamRef) -> &mut Option<Box<Analyzer>> {
        let case = self.cases.entry(container.pod.clone()).or_default();
        &mut case.history_mut(&container.name).run_mut(instance, &self.thresholds).analyzer
    }

    fn take_analyzer(&mut self, stream: &StreamRef) -> Box<Analyzer> {
        self.analyzer_of(stream).take().unwrap_or_else(|| self.new_analyzer(&stream.container).into())
    }

    /// For lines that are only to be read, and were counted when they first came.
    fn tagged(&self, stream: &StreamRef, lines: Lines) -> std::sync::Arc<Chunk> {
        let tags = self.new_analyzer(&stream.container).feed(&lines).tags;
        Chunk::new(lines, tags)
    }

    pub(super) fn observe_log(&mut self, stream: &StreamRef, event: LogEvent) {
        if !self.is_expected(stream) {
            return;
        }
        let ContainerRef { pod, name } = &stream.container;
        self.revisions.logs += 1;
        match event {
            LogEvent::Lines(lines) => {
                let mut analyzer = self.take_analyzer(stream);
                let analysis = analyzer.feed(&lines);
                *self.analyzer_of(stream) = Some(analyzer);
                self.take_lines(stream, lines, analysis);
            }
            LogEvent::Older(request, lines) => {
                let chunk = self.tagged(stream, lines);
                self.logs.iter_mut().for_each(|logs| logs.prepend(&request, chunk.clone()));
            }
            LogEvent::Break(time, why) => {
                self.logs.iter_mut().for_each(|logs| logs.mark_break(stream, time, &why));
                let text = format!("lines of {} {name} may be missing: {why}", pod.name);
                self.timeline.coverage_changed(&pod.cluster, time, Severity::Warning, text);
                if !self.is_deleted(pod) {
                    self.coverage.breaks.insert(stream.container.clone(), why);
                }
            }
            LogEvent::End => {
                self.cases
                    .entry(pod.clone())
                    .or_default()
                    .history_mut(name)
                    .finish_log(&stream.instance, &self.thresholds);
                self.stale = true;
            }
        }
    }

    fn take_lines(&mut self, stream: &StreamRef, lines: Lines, mut analysis: Analysis) {
        let Some(case) = self.cases.get_mut(&stream.container.pod) else { return };
        let history = case.history_mut(&stream.container.name);
        let has_ended = history.run(&stream.instance).is_some_and(|run| run.end.is_some());
        self.stale |= !analysis.matches.is_empty() || analysis.unsettled.is_some() || has_ended;
        self.revisions.logs += 1;
        let is_noise = |cause: &Cause| matches!(cause, Cause::Signature(hit) if hit.primary().kind == Category::Noise);
        for time in
            analysis.matches.iter().filter(|sighting| !is_noise(&sighting.cause)).filter_map(|sighting| sighting.time)
        {
            self.timeline.count_error(time);
        }
        history.record_log(&stream.instance, &lines, &mut analysis, &self.thresholds);
        if let Some(logs) = &mut self.logs {
            logs.append(stream, Chunk::new(lines, analysis.tags));
        }
    }

    pub(super) fn observe_passage(&mut self, seek: LogPageRequest, found: LogPageResult) {
        let tag = |LogPage { part, parts, streams }: LogPage| {
            let streams = streams.into_iter().map(|(stream, lines)| (self.tagged(&stream, lines), stream));
            LogPage { part, parts, streams: streams.map(|(chunk, stream)| (stream, chunk)).collect() }
        };
        self.passage = Some((seek, found.map(|passage| passage.map(tag))));
        self.revisions.passages += 1;
    }
}
