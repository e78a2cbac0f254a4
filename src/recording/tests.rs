use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{Entry, Notebook, Reader, Recorder, Settings, header};
use crate::{
    kinds::{acm, olm},
    model::{Anchor, Ending, Extent, Gap, GapReason, GapSubject, Listing, LogEvent, Motion, Note, Playback, Scope},
    redact::Redaction,
    session::Session,
    source::demo::Hub,
    testing::*,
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
    let mut reader = Reader::open(path).unwrap();
    let mut observations = Vec::new();
    let mut damage = 0;
    while let Some(entry) = reader.next().unwrap() {
        match entry {
            Entry::Observation(observation) => observations.push(observation),
            Entry::Damage(_) => damage += 1,
        }
    }
    (observations, damage, reader.ending())
}

fn session_of(observations: Vec<Observation>) -> Session {
    let mut session = Cluster::new().0.fresh().keeping_logs();
    for observation in observations {
        session.observe(observation);
    }
    session.diagnose();
    session
}

fn findings(session: &Session) -> Vec<String> {
    session
        .diagnosis()
        .findings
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
    let live = session_of(demo());
    let replayed = session_of(read(&record(&TempDir::new().unwrap(), live.to_observations())).0);
    assert_eq!(findings(&replayed), findings(&live));
    assert_eq!(format!("{:?}", replayed.diagnosis().upgrades), format!("{:?}", live.diagnosis().upgrades));
    let texts = |session: &Session| {
        session.timeline().map(|entry| (entry.time, entry.text)).collect::<std::collections::BTreeSet<_>>()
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
    let replayed = session_of(cluster.at(100).0.to_observations());
    assert_eq!(findings(&replayed), findings(&cluster.0));
    assert!(replayed.store().coverage().gaps()[0].to_string().contains("no longer held"));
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
    let observations = read(&record(&TempDir::new().unwrap(), cluster.0.to_observations())).0;
    let stored = format!("{observations:?}");
    assert!(!stored.contains("OnlyLetters") && !stored.contains("c2VjcmV0"), "{stored}");
    assert_eq!(session_of(observations).diagnosis().findings[0].id, cluster.worst().id);
}

#[test]
fn a_cut_loses_only_the_end_and_damage_only_its_frame() {
    let folder = TempDir::new().unwrap();
    let path = record(&folder, demo());
    let bytes = std::fs::read(&path).unwrap();
    let whole = demo().len();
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
    let folder = TempDir::new().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut cluster = Cluster::new();
    let path = folder.path().join("incident");
    let (mut recorder, _) = Recorder::create(&path, Settings { redaction: Redaction::Off, ..SETTINGS }).unwrap();
    cluster.pod(&pod("web-0", running("run", 0))).log("web-0", "run", 0, "");
    let stream = (*cluster.0.store().streams().next().unwrap().id).clone();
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
    assert!(notebook.read_new().is_empty(), "it may still be being written");
    let note =
        Note { time: at(0), author: "sre".into(), text: "one\n\x1b[2Jtoken=abc".into(), about: Anchor::default() };
    notebook.append(&note, Redaction::On).unwrap();
    let observations = notebook.read_new();
    assert!(
        matches!(&observations[..], [Observation::Note(note), Observation::Gap(_, gap)] if note.text == "one\ntoken=[REDACTED]" && gap.reason == "line 1 is not a note".into()),
        "{observations:?}"
    );
}

/// A file of this version with these lines in it.
fn by_hand(folder: &TempDir, version: u8, lines: &[Value]) -> PathBuf {
    let mut bytes = header::bytes();
    let digit = bytes.len() - 2;
    bytes[digit] = version;
    let lines: Vec<_> = lines.iter().map(ToString::to_string).chain([header::END.to_owned()]).collect();
    bytes.extend(zstd::encode_all(lines.join("\n").as_bytes(), 1).unwrap());
    let path = folder.path().join("by-hand");
    std::fs::write(&path, bytes).unwrap();
    path
}

#[test]
fn an_unknown_record_or_kind_is_skipped_and_only_a_malformed_one_is_damage() {
    let id = json!({"cluster": "hub", "namespace": "", "name": "a", "kind": "Widget", "uid": ""});
    let widget = json!({
        "id": id, "kind": "Widget", "api_version": "example.com/v1", "conditions": [], "names": [],
        "references": [{"relation": "polishes", "target": id}], "detail": {"type": "cogs"},
    });
    let lines = [
        json!({"type": "weather", "sky": "grey"}),
        json!({"type": "listing", "cluster": "hub", "kind": "Widget", "listing": {"type": "known"}}),
        json!({"type": "resource", "resource": widget}),
        json!({"type": "settled", "cluster": "hub", "added_later": true}),
    ];
    for version in *b"12" {
        let folder = TempDir::new().unwrap();
        let (observations, damage, ending) = read(&by_hand(&folder, version, &lines));
        assert!(matches!(observations[..], [Observation::Settled(_)]) && (damage, ending) == (0, Ending::Closed));
        assert_eq!(read(&by_hand(&folder, version, &[json!({"type": "tick", "cluster": "hub"})])).1, 1);
    }
}

#[test]
fn a_kind_that_a_recording_never_mentions_is_not_recorded() {
    let mut cluster = Cluster::new();
    let listing = |cluster: &Cluster| cluster.0.store().coverage().listings(&acm::MANAGED_CLUSTER).next();
    assert_eq!(listing(&cluster), Some(Listing::Pending));
    cluster.observe(Observation::Playback(Playback { motion: Motion::Paused, speed: 1, span: None }));
    assert_eq!(listing(&cluster), Some(Listing::NotRecorded));
}

#[test]
fn a_gap_in_a_list_keeps_its_kind_in_both_versions() {
    let subject = GapSubject::Objects { kind: Kind::POD, resource: "pods".into(), namespace: Some("hive".into()) };
    let gap = Observation::Gap("hub".into(), Gap::new(subject.clone(), GapReason::Forbidden));
    let written = vec![gap, Observation::GapClosed("hub".into(), subject)];
    let folder = TempDir::new().unwrap();
    let version_1 = [
        json!({"type": "gap", "cluster": "hub", "gap": {"what": "pods in hive", "why": "forbidden"}}),
        json!({"type": "gap-closed", "cluster": "hub", "what": "pods in hive"}),
    ];
    for path in [record(&folder, written.clone()), by_hand(&folder, b'1', &version_1)] {
        assert_eq!(format!("{:?}", read(&path).0), format!("{written:?}"));
    }
}

#[test]
fn what_the_demo_does_not_emit_comes_back_too() {
    let mut cluster = Cluster::new();
    cluster.evictable("ns/web-0", &json!({"app": "web"})).resource(
        &olm::CSV,
        "ns/b",
        &json!({"spec": {"replaces": "a"}}),
    );
    cluster.observe(Observation::ListedIn("hub".into(), olm::CSV, Extent::Namespaces(["ns".into()].into())));
    let mut written = cluster.0.to_observations();
    written.extend([
        Observation::NotEvictable(pod_id("web-0")),
        Observation::ListedIn("hub".into(), Kind::NODE, Extent::Cluster),
    ]);
    assert_eq!(format!("{:?}", read(&record(&TempDir::new().unwrap(), written.clone())).0), format!("{written:?}"));
}

#[test]
fn a_note_comes_back_with_the_kind_of_its_object() {
    let folder = TempDir::new().unwrap();
    let mut notebook = Notebook::beside(&record(&folder, Vec::new()));
    for kind in [Kind::DEPLOYMENT, Kind::new("example.com", "Widget")] {
        let about = Anchor { object: pod_id("").neighbour(kind, "ns", "web"), ..Anchor::default() };
        let note = Note { time: at(0), author: "sre".into(), text: "odd".into(), about };
        notebook.append(&note, Redaction::On).unwrap();
        assert!(matches!(&notebook.read_new()[..], [Observation::Note(read)] if **read == note), "{note:?}");
    }
}
