//! A pod's log files, each matched with the run of its container that wrote it.

use std::{collections::HashMap, io, ops::RangeInclusive, sync::LazyLock};

use regex::bytes::Regex;

use super::{
    depot::{Blob, Depot},
    gather::Gather,
    layout::Run,
    lock,
};
use crate::{
    model::{Container, ContainerRef, Lines, LogEvent, LogState, Name, ObjectRef, Observation, Pod, StreamRef, Time},
    source::{
        splitter::{Joiner, READ_SIZE, Splitter, pump},
        stamp::{Cri, StampReader},
    },
    static_regex, text,
};

/// What the tools and the kubelet write in place of a log that they could not get.
const EXCUSES: [&str; 3] =
    ["Request log error: ", "unable to retrieve container logs for ", "failed to try resolving symlinks in path "];

/// For each container and run, the times that its files have covered. The same lines can be in several.
#[derive(Default)]
pub struct Covered(HashMap<Name, HashMap<Name, Vec<RangeInclusive<Time>>>>);

impl Covered {
    pub fn has_container(&self, container: &str) -> bool {
        self.0.contains_key(container)
    }

    pub fn has_run(&self, container: &str, instance: &str) -> bool {
        self.0.get(container).is_some_and(|runs| runs.contains_key(instance))
    }
}

pub struct PodLogs<'a> {
    pub depot: &'a Depot,
    pub gather: &'a Gather,
    pub id: ObjectRef,
    /// As it was when the logs were taken, if that was collected.
    pub pod: Option<&'a Pod>,
}

impl PodLogs<'_> {
    /// The files of `oc adm inspect`, each with its container.
    pub fn read_inspected(&self, mut files: Vec<(String, Run, Blob)>) {
        // A failed request leaves an empty file, and its second try is in a twin.
        files.sort_by(|a, b| (&a.0, &a.1, b.2.size).cmp(&(&b.0, &b.1, a.2.size)));
        files.dedup_by(|twin, kept| (&twin.0, &twin.1) == (&kept.0, &kept.1));
        self.with_coverage(|covered| {
            for (container, run, blob) in
                files.iter().filter(|(container, ..)| self.depot.options.containers.admits(container))
            {
                let mut sink = self.sink(container, run, covered);
                let mut stamps = StampReader::default();
                self.each_line(blob, |line| match stamps.split(line) {
                    Some(stamped) => {
                        let (cri, text) = Cri::split(stamped.text)
                            .filter(|_| matches!(run, Run::Rotated(..)))
                            .unwrap_or((Cri::default(), stamped.text));
                        sink.push(Some(stamped.time), cri, text);
                    }
                    None => sink.push(None, Cri::default(), line),
                });
                sink.finish(*run == Run::Current, covered);
            }
        });
    }

    /// The one file of `kubectl cluster-info dump`, in which marker lines part the containers.
    pub fn read_dumped(&self, blob: &Blob) {
        // With no final newline, the end marker shares a line with the log.
        static MARKER: LazyLock<Regex> =
            static_regex!(r"==== (START|END) logs for container (\S+) of pod \S+ ====\r?$");
        self.with_coverage(|covered| {
            let mut sink: Option<Sink<'_>> = None;
            self.each_line(blob, |line| {
                let marker = line.trim_ascii_end().ends_with(b"====").then(|| MARKER.captures(line)).flatten();
                let own = &line[..marker.as_ref().map_or(line.len(), |marker| marker.get_match().start())];
                if let Some(sink) = sink.as_mut().filter(|_| marker.is_none() || !own.is_empty()) {
                    sink.push(None, Cri::default(), own);
                }
                if let Some(marker) = marker {
                    sink.take().into_iter().for_each(|sink| sink.finish(true, covered));
                    let container = String::from_utf8_lossy(&marker[2]);
                    sink = (&marker[1] == b"START" && self.depot.options.containers.admits(&container))
                        .then(|| self.sink(&container, &Run::Current, covered));
                }
            });
            if let Some(sink) = sink {
                sink.finish(true, covered);
                self.depot.gap(&self.gather.cluster, &blob.name, "it is cut short".to_owned());
            }
        });
    }

    /// Two captures of one pod take turns.
    fn with_coverage(&self, read: impl FnOnce(&mut Covered)) {
        let covered = lock(&self.gather.contents).logs.entry(self.id.by_name()).or_default().clone();
        let mut covered = lock(&covered);
        read(&mut covered);
        let mut latest = None;
        for (name, runs) in &covered.0 {
            let container = ContainerRef { pod: self.id.clone(), name: name.clone() };
            self.depot.send(Observation::LogState(container.clone(), LogState::Complete));
            for (instance, times) in runs {
                latest = latest.max(times.iter().map(|times| *times.end()).max());
                self.depot.send(Observation::Log(
                    StreamRef { container: container.clone(), instance: instance.clone() },
                    LogEvent::End,
                ));
            }
        }
        drop(covered);
        let mut contents = lock(&self.gather.contents);
        contents.latest = contents.latest.max(latest);
    }

    fn each_line(&self, blob: &Blob, mut on_line: impl FnMut(&[u8])) {
        let mut splitter = Splitter::default();
        let outcome: io::Result<()> = self.depot.open(blob).and_then(|(_, input)| {
            pump(input, |bytes| {
                splitter.feed(bytes, &mut on_line);
                !self.depot.is_over()
            })
        });
        if !splitter.is_empty() {
            on_line(&splitter.take_rest());
        }
        if let Err(error) = outcome {
            self.depot.gap(&self.gather.cluster, &blob.name, text::reason(&error));
        }
    }

    fn sink(&self, container: &str, run: &Run, covered: &Covered) -> Sink<'_> {
        let name = Name::from(text::clean(container));
        let instance = instance_of(self.pod.and_then(|pod| pod.container(&name)), run);
        let earlier = covered.0.get(&name).and_then(|runs| runs.get(&instance)).cloned().unwrap_or_default();
        let stream = StreamRef { container: ContainerRef { pod: self.id.clone(), name }, instance };
        Sink {
            depot: self.depot,
            stream,
            joiner: Joiner::default(),
            earlier,
            times: None,
            repeats_until: None,
            content: Content::Nothing,
        }
    }
}

fn instance_of(container: Option<&Container>, run: &Run) -> Name {
    let known = container.and_then(|container| {
        // While it waits for a restart, the kubelet gives the last run's log for both.
        let current = container.running_instance().or(container.terminations().next_back().map(|end| &end.instance));
        let previous = container.last.as_ref().map(|end| &end.instance);
        match run {
            Run::Current => current,
            Run::Previous => previous,
            Run::Rotated(count, _) if *count == container.restarts => current,
            Run::Rotated(count, _) => {
                previous.filter(|_| previous != current && container.restarts.checked_sub(*count) == Some(1))
            }
        }
    });
    known.cloned().unwrap_or_else(|| match run {
        Run::Rotated(count, _) => format!("run {count}").into(),
        Run::Previous => "previous run".into(),
        Run::Current => "current run".into(),
    })
}

/// Sends one file's lines on in batches.
struct Sink<'a> {
    depot: &'a Depot,
    stream: StreamRef,
    joiner: Joiner,
    earlier: Vec<RangeInclusive<Time>>,
    times: Option<RangeInclusive<Time>>,
    repeats_until: Option<Time>,
    content: Content,
}

#[derive(PartialEq, Eq)]
enum Content {
    Nothing,
    Excuse,
    Lines,
}

impl Sink<'_> {
    fn push(&mut self, time: Option<Time>, cri: Cri, line: &[u8]) {
        if self.content != Content::Lines
            && time.is_none()
            && EXCUSES.iter().any(|excuse| line.starts_with(excuse.as_bytes()))
        {
            return self.content = Content::Excuse;
        }
        self.content = Content::Lines;
        if let Some(time) = time {
            if self.times.is_none() {
                let overlaps = self
                    .earlier
                    .iter()
                    .filter(|times| time == *times.start() || times.contains(&time) && time != *times.end());
                self.repeats_until = overlaps.map(|times| *times.end()).max();
            }
            self.times = Some(self.times.as_ref().map_or(time..=time, |times| *times.start()..=time.max(*times.end())));
            if Some(time) <= self.repeats_until {
                return;
            }
        }
        self.joiner.push(time, cri, line);
        if self.joiner.lines.text().len() >= READ_SIZE {
            self.flush(Lines::with_capacity(READ_SIZE + 1024));
        }
    }

    fn flush(&mut self, next: Lines) {
        let lines = std::mem::replace(&mut self.joiner.lines, next);
        if !lines.is_empty() {
            self.depot.send(Observation::Log(self.stream.clone(), LogEvent::Lines(lines)));
        }
    }

    /// An empty current log is that of a quiet container. Any other empty file says nothing.
    fn finish(mut self, is_current: bool, covered: &mut Covered) {
        self.joiner.finish();
        self.flush(Lines::default());
        if self.content == Content::Lines || self.content == Content::Nothing && is_current {
            let runs = covered.0.entry(self.stream.container.name).or_default();
            if self.content == Content::Lines {
                runs.entry(self.stream.instance).or_default().extend(self.times);
            }
        }
    }
}
