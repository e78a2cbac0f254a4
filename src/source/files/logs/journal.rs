//! The journals of nodes. They are large and noisy, so only the lines of sick nodes are sent.
//!
//! Each node has a stream for its kubelet and one for its runtime, whose `pod` is the node.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, LazyLock},
};

use chrono::{Datelike, NaiveDateTime, TimeDelta};
use regex::bytes::Regex;

use super::{pod_logs::PodLogs, ranges::ReadRanges, run::LogRun, sender::LineSender};
use crate::{
    model::{ContainerRef, Gap, LogEvent, Node, Observation, StreamRef, Time},
    source::{
        files::{shared::SharedState, store::StoredFile},
        stamp::CriFlags,
    },
    static_regex, text,
};

/// A journal may be taken after the capture's clock has stopped.
const LATEST_LINE: TimeDelta = TimeDelta::days(2);

#[derive(Debug, PartialEq, Eq)]
pub struct Journal {
    /// `None` if it has the lines of every unit.
    pub unit: Option<Unit>,
    /// `None` if it has the lines of several nodes.
    pub node: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unit {
    Kubelet,
    Crio,
}

impl Unit {
    fn name(self) -> &'static str {
        match self {
            Self::Kubelet => "kubelet",
            Self::Crio => "crio",
        }
    }

    fn of_program(program: &[u8]) -> Option<Self> {
        match program {
            b"kubelet" | b"kubenswrapper" | b"hyperkube" => Some(Self::Kubelet),
            b"crio" => Some(Self::Crio),
            _ => None,
        }
    }
}

/// `nodes` are all that the cluster has, and `now` is its clock.
pub fn read_journals(shared: &SharedState, mut files: Vec<(Journal, StoredFile)>, nodes: &[Arc<Node>], now: Time) {
    if !nodes.iter().any(|node| is_read(shared, node)) {
        return;
    }
    // The same lines can be in several files, so each stream is taken from the first that has any.
    files.sort_by_key(|(journal, file)| (journal.node.is_some(), std::cmp::Reverse(file.size)));
    let mut reader = JournalReader { shared, nodes, now, finished: HashSet::new() };
    for (journal, file) in files {
        reader.read(&journal, &file);
    }
}

fn is_read(shared: &SharedState, node: &Node) -> bool {
    shared.options.reads_every_journal || node.is_down() || !node.problems.is_empty()
}

/// A position in the list of nodes, and a unit.
type StreamKey = (usize, Unit);

struct JournalReader<'a> {
    shared: &'a SharedState,
    nodes: &'a [Arc<Node>],
    now: Time,
    finished: HashSet<StreamKey>,
}

impl<'a> JournalReader<'a> {
    fn read(&mut self, journal: &Journal, file: &StoredFile) {
        let owner = journal.node.as_deref().map(|name| self.node_to_read(name));
        let Some(any_node) = self.nodes.first() else { return };
        if owner == Some(None) {
            if self.shared.options.reads_every_journal {
                let subject = format!("the journal of {}", journal.node.as_deref().unwrap_or_default());
                self.shared.send_gap(
                    &any_node.id.cluster,
                    Gap::file(
                        text::clean(&subject).into_owned(),
                        "that node is not in the archive; give the file by itself",
                    ),
                );
            }
            return;
        }
        let mut hosts = HashMap::new();
        let mut senders = BTreeMap::<StreamKey, LineSender<'a>>::new();
        let mut last = None;
        PodLogs::new(self.shared, &any_node.id, None).for_each_line(file, |line| {
            let Some(entry) = Entry::parse(line) else {
                // The further lines of a message are indented.
                if line.starts_with(b" ")
                    && let Some(sender) = last.and_then(|key| senders.get_mut(&key))
                {
                    sender.push(None, CriFlags::default(), line.trim_ascii_start());
                }
                return;
            };
            let node = owner.unwrap_or_else(|| {
                *hosts
                    .entry(entry.host.to_vec())
                    .or_insert_with(|| self.node_to_read(&String::from_utf8_lossy(entry.host)))
            });
            last = node.zip(journal.unit.or(Unit::of_program(entry.program))).filter(|key| self.is_wanted(*key));
            if let Some(key) = last {
                let sender = senders.entry(key).or_insert_with(|| self.sender(key));
                sender.push(entry.time(self.now), CriFlags::default(), entry.text);
            }
        });
        for (key, sender) in senders {
            sender.finish(&mut ReadRanges::default());
            self.shared.send(Observation::Log(self.stream(key), LogEvent::End));
            self.finished.insert(key);
        }
    }

    /// Either of the two names may be the short form of the other.
    fn node_to_read(&self, host: &str) -> Option<usize> {
        let host = host.to_lowercase();
        let extends = |long: &str, short: &str| long.strip_prefix(short).is_some_and(|rest| rest.starts_with('.'));
        let names = || self.nodes.iter().map(|node| &*node.id.name).enumerate();
        let mut alike = names().filter(|(_, name)| extends(name, &host) || extends(&host, name));
        let (index, _) = names().find(|(_, name)| *name == host).or(alike.next().filter(|_| alike.next().is_none()))?;
        is_read(self.shared, &self.nodes[index]).then_some(index)
    }

    fn is_wanted(&self, key: StreamKey) -> bool {
        !self.finished.contains(&key) && self.shared.options.includes_container(key.1.name())
    }

    fn stream(&self, (node, unit): StreamKey) -> StreamRef {
        let container = ContainerRef { pod: self.nodes[node].id.by_name(), name: unit.name().into() };
        StreamRef { container, instance: LogRun::Current.instance(None) }
    }

    fn sender(&self, key: StreamKey) -> LineSender<'a> {
        LineSender::new(self.shared, self.stream(key), true, &ReadRanges::default())
    }
}

/// `Aug 03 09:10:29.123456 HOST PROGRAM[PID]: TEXT`
struct Entry<'a> {
    stamp: &'a [u8],
    host: &'a [u8],
    program: &'a [u8],
    text: &'a [u8],
}

impl<'a> Entry<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        static STAMP: LazyLock<Regex> = static_regex!(r"(?-u)^[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d(?:\.\d+)? ");
        let (stamp, rest) = line.split_at(STAMP.find(line)?.end());
        let mut parts = rest.splitn(3, |&byte| byte == b' ');
        let host = parts.next()?;
        let program = parts.next()?.trim_ascii_end().strip_suffix(b":")?.split(|&byte| byte == b'[').next()?;
        Some(Self { stamp: stamp.trim_ascii_end(), host, program, text: parts.next().unwrap_or_default() })
    }

    /// The line has no year, so it is the latest in which the line is not from the future. Nodes keep UTC.
    fn time(&self, now: Time) -> Option<Time> {
        let latest = now.checked_add_signed(LATEST_LINE)?;
        let stamp = str::from_utf8(self.stamp).ok()?;
        let in_year = |year| NaiveDateTime::parse_from_str(&format!("{year} {stamp}"), "%Y %b %e %H:%M:%S%.f").ok();
        [latest.year(), latest.year() - 1]
            .into_iter()
            .filter_map(in_year)
            .map(|time| time.and_utc())
            .find(|time| *time <= latest)
    }
}
