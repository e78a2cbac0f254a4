use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{Entry, Notebook, Reader, Recorder, Settings, stored::Stored};
use crate::{
    model::{Anchor, Ending, LogEvent, Note, Observation, Scope},
    redact::Redaction,
    source::demo::Hub,
    triage::{
        Triage,
        tests::{Cluster, PANIC, at, pod, restarted, running},
    },
};

const SETTINGS: Settings = Settings { redaction: Redaction::On, is_shared: false, limit_mib: 1 };

fn demo() -> Vec<Observation> {
    let mut hub = Hub::new(at(0));
    (0..70).flat_map(|_| hub.advance()).collect()
}

fn record(folder: &TempDir, observations: Vec<Observation>) -> PathBuf {
    let path = folder.path().join("incident");
    Recorder::create(&path, SETTINGS).unwrap().0.record(observations);
    path
}

/// The observations, how often damage was met, and how it ends.
fn read(path: &Path) -> (Vec<Observation>, usize, Ending) {
    let (mut reader, mut observations, mut damage) = (Reader::open(path).unwrap(), Vec::new(), 0);
    while let Some(entry) = reader.next().unwrap() {
        match entry {
            Entry::Observation(observation) => observations.push(observation),
            Entry::Damage(_) => damage += 1,
        }
    }
    (observations, damage, reader.ending())
}

fn triage_of(observations: Vec<Observation>) -> Triage {
    let mut triage = Cluster::new().0.fresh().keeping_logs();
    for observation in observations {
        triage.observe(observation);
    }
    triage.judge();
    triage
}

fn findings(triage: &Triage) -> Vec<String> {
    triage
        .findings()
        .iter()
        .map(|found| format!("{} {:?} {} {} {}", found.id, found.severity, found.title, found.count, found.explanation))
        .collect()
}

#[test]
fn whatever_the_demo_emits_comes_back_as_it_was() {
    let (observations, damage, ending) = read(&record(&TempDir::new().unwrap(), demo()));
    assert_eq!((damage, ending), (0, Ending::Closed));
    let print = |all: Vec<Observation>| all.iter().map(|observation| format!("{observation:?}")).collect::<Vec<_>>();
    assert!(print(observations) == print(demo()));
}

#[test]
fn a_recording_that_begins_midway_has_the_same_findings_upgrade_and_timeline() {
    let live = triage_of(demo());
    let replayed = triage_of(read(&record(&TempDir::new().unwrap(), live.recall())).0);
    assert_eq!(findings(&replayed), findings(&live));
    assert_eq!(format!("{:?}", replayed.upgrades()), format!("{:?}", live.upgrades()));
    let texts = |triage: &Triage| {
        triage.moments().map(|moment| (moment.time, moment.text)).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(texts(&replayed), texts(&live));
}

#[test]
fn a_crash_whose_lines_were_dropped_is_still_in_a_recording_that_begins_later() {
    let mut cluster = Cluster::new();
    cluster.pod(&pod("web-0", running("run", 0))).log("web-0", "run", 1, PANIC);
    for _ in 0..40 {
        cluster.log("web-0", "run", 2, &format!("INFO {}\n", "x".repeat(1000)).repeat(50));
    }
    let replayed = triage_of(cluster.at(100).0.recall());
    assert_eq!(findings(&replayed), findings(&cluster.0));
    assert!(replayed.coverage().gaps()[0].why.contains("no longer held"));
}

#[test]
fn credentials_are_left_out_even_across_batches_and_the_ids_stay() {
    let mut cluster = Cluster::new();
    cluster
        .pod(&pod("web-0", restarted(1, 2, 0, 5)))
        .log("web-0", "old", 4, "-----BEGIN PRIVATE KEY-----")
        .log("web-0", "old", 4, "c2VjcmV0");
    cluster.log("web-0", "old", 5, &PANIC.replace("boom", "refused sha256~OnlyLettersHere")).stream(
        "web-0",
        "old",
        LogEvent::End,
    );
    let observations = read(&record(&TempDir::new().unwrap(), cluster.0.recall())).0;
    let stored = observations.store().to_string();
    assert!(!stored.contains("OnlyLetters") && !stored.contains("c2VjcmV0"), "{stored}");
    assert_eq!(triage_of(observations).findings()[0].id, cluster.worst().id);
}

#[test]
fn a_cut_loses_only_the_end_and_damage_only_its_frame() {
    let folder = TempDir::new().unwrap();
    let path = record(&folder, demo());
    let (bytes, whole) = (std::fs::read(&path).unwrap(), demo().len());
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let at = random.usize(40..bytes.len() - 40);
        std::fs::write(&path, &bytes[..at]).unwrap();
        let (before, damage, ending) = read(&path);
        assert_eq!((damage, ending), (0, Ending::Abrupt));

        std::fs::write(&path, [&bytes[..at], &[!bytes[at]], &bytes[at + 1..]].concat()).unwrap();
        let (around, damage, ending) = read(&path);
        assert_eq!((damage, ending), (1, Ending::Closed));
        assert!((before.len()..whole).contains(&around.len()));
    }
}

#[test]
fn it_stops_at_its_size_limit_and_says_so() {
    let (folder, mut random, mut cluster) = (TempDir::new().unwrap(), fastrand::Rng::with_seed(1), Cluster::new());
    let path = folder.path().join("incident");
    let (mut recorder, _) = Recorder::create(&path, Settings { redaction: Redaction::Off, ..SETTINGS }).unwrap();
    cluster.pod(&pod("web-0", running("run", 0))).log("web-0", "run", 0, "");
    let stream = (*cluster.0.streams().next().unwrap().id).clone();
    for _ in 0..40 {
        let noise: String = (0..50_000).map(|_| random.alphanumeric()).collect();
        recorder.record(vec![Observation::Log(
            stream.clone(),
            LogEvent::Lines([crate::model::Line { time: None, text: &noise }].into_iter().collect()),
        )]);
    }
    recorder.close();
    assert_eq!(recorder.stopped(), Some("it reached its size limit of 1 MiB"));
    assert!(path.metadata().unwrap().len() <= 1 << 20 && matches!(read(&path).0.last(), Some(Observation::Gap(..))));
}

#[test]
fn a_file_cannot_put_its_own_program_into_suggested_commands() {
    for (command, is_kept) in
        [("oc --context hub --insecure-skip-tls-verify", true), ("rm -rf", false), ("oc delete pods", false)]
    {
        let scope = Scope { command: command.split(' ').map(String::from).collect(), ..Scope::default() };
        let (observations, ..) = read(&record(&TempDir::new().unwrap(), vec![Observation::Scope(scope)]));
        assert!(
            matches!(&observations[0], Observation::Scope(scope) if scope.command.is_empty() != is_kept),
            "{command}"
        );
    }
}

#[test]
fn a_torn_note_costs_only_itself() {
    let folder = TempDir::new().unwrap();
    let mut notebook = Notebook::beside(&record(&folder, Vec::new()));
    std::fs::write(folder.path().join("incident.notes"), r#"{"version":1,"ti"#).unwrap();
    assert!(notebook.news().is_empty(), "it may still be being written");
    let note =
        Note { time: at(0), author: "sre".into(), text: "one\n\x1b[2Jtoken=abc".into(), about: Anchor::default() };
    notebook.append(&note, Redaction::On).unwrap();
    let news = notebook.news();
    assert!(
        matches!(&news[..], [Observation::Note(note), Observation::Gap(_, gap)] if note.text == "one\ntoken=[REDACTED]" && gap.why == "line 1 is not a note"),
        "{news:?}"
    );
}
