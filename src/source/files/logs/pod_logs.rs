//! One pod's logs in one capture, while they are read.

use std::ops::ControlFlow;

use super::{ranges::ReadRanges, run::LogRun, sender::LineSender, written_time::WrittenTimes};
use crate::{
    model::{
        Container, ContainerRef, Gap, LogEvent, LogState, Name, ObjectRef, Observation, Pod, Role, State, StreamRef,
        Time,
    },
    source::{
        files::{shared::SharedState, store::StoredFile},
        splitter::{Splitter, read_chunks},
    },
    text,
};

pub struct PodLogs<'a> {
    shared: &'a SharedState,
    id: &'a ObjectRef,
    /// As it was when the logs were taken, if that was collected.
    pod: Option<&'a Pod>,
}

impl<'a> PodLogs<'a> {
    pub fn new(shared: &'a SharedState, id: &'a ObjectRef, pod: Option<&'a Pod>) -> Self {
        Self { shared, id: pod.map_or(id, |pod| &pod.id), pod }
    }

    /// If the file cannot be read to its end, that becomes a gap.
    pub fn for_each_line(&self, file: &StoredFile, mut on_line: impl FnMut(&[u8])) {
        let mut splitter = Splitter::default();
        let outcome = file.open(&self.shared.spool).and_then(|input| {
            read_chunks(input, |bytes| {
                splitter.feed(bytes, &mut on_line);
                if self.shared.is_stopped() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
        });
        if !splitter.is_empty() {
            on_line(&splitter.take_rest());
        }
        if let Err(error) = outcome {
            self.send_gap(Gap::file(file.name.clone(), text::reason(&error)));
        }
    }

    /// `None` if the user has left this container out.
    pub fn begin_run(&self, container: &str, run: &LogRun, ranges: &ReadRanges) -> Option<LineSender<'a>> {
        if !self.shared.options.includes_container(container) {
            return None;
        }
        let name = Name::from(text::clean(container));
        let instance = self.instance(&name, run);
        let started = self.pod.and_then(|pod| start_of(pod.container(&name)?, &instance));
        let stream = StreamRef { container: ContainerRef { pod: self.id.clone(), name }, instance };
        let mut sender = LineSender::new(self.shared, stream, *run == LogRun::Current, ranges);
        sender.written_times = started.map(WrittenTimes::since);
        Some(sender)
    }

    pub fn instance(&self, container: &str, run: &LogRun) -> Name {
        run.instance(self.pod.and_then(|pod| pod.container(container)))
    }

    /// For a log that names no container. Empty if the pod has several.
    pub fn only_container(&self) -> &'a str {
        let mut regular = self.pod.iter().flat_map(|pod| &pod.containers).filter(|found| found.role == Role::Regular);
        match (regular.next(), regular.next()) {
            (Some(container), None) => &container.name,
            _ => "",
        }
    }

    pub fn send_gap(&self, gap: Gap) {
        self.shared.send_gap(&self.id.cluster, gap);
    }

    /// Ends every stream that has been read.
    pub fn finish(self, ranges: &ReadRanges) {
        for (name, instances) in ranges.containers() {
            let container = ContainerRef { pod: self.id.clone(), name: name.clone() };
            self.shared.send(Observation::LogState(container.clone(), LogState::Complete));
            for instance in instances {
                let stream = StreamRef { container: container.clone(), instance: instance.clone() };
                self.shared.send(Observation::Log(stream, LogEvent::End));
            }
        }
    }
}

fn start_of(container: &Container, run: &Name) -> Option<Time> {
    match &container.state {
        State::Running { instance, started } if instance == run => *started,
        _ => container.terminations().find(|end| end.instance == *run)?.started,
    }
}
