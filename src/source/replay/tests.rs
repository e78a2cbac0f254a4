//! A replay from a checkpoint must show what a replay from the start shows.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tempfile::TempDir;

use super::Checkpoints;
use crate::{
    model::{Control, GapSubject, Motion, Request, SearchEvent, SearchQuery, SearchRequest},
    recording::{Reader, Recorder, Settings},
    redact::Redaction,
    session::Session,
    source::{demo::Hub, feed::Feed},
    testing::*,
};

const OTHER_SETTINGS: u64 = 0;

fn session() -> Session {
    Cluster::new().0.fresh().keeping_logs()
}

/// The demo, with a checkpoint after its 30th and its 55th step.
fn record(folder: &TempDir) -> PathBuf {
    let path = folder.path().join("incident");
    let settings = Settings { redaction: Redaction::On, is_shared: false, limit_mib: 64 };
    let (mut recorder, mut hub, mut session) =
        (Recorder::create(&path, settings).unwrap().0, Hub::new(at(0)), session());
    for step in 1..=70 {
        let mut observations = hub.advance();
        let opened = session.change_counts();
        for observation in observations.clone() {
            session.observe(observation);
        }
        session.diagnose();
        if opened != session.change_counts() {
            observations.push(Observation::FindingsChanged { opened: true });
        }
        recorder.record(observations);
        let mut is_wanted = step == 30 || step == 55;
        while is_wanted {
            // Each counts as work for a replay, and enough work makes a checkpoint due.
            recorder.record(vec![Observation::FindingsChanged { opened: false }]);
            recorder.offer_checkpoint(|| {
                is_wanted = false;
                session.to_checkpoint()
            });
        }
    }
    path
}

struct Replay {
    feed: Feed,
    session: Session,
    /// How many were read for the last seek.
    ticks: usize,
}

impl Replay {
    async fn open(path: &Path, settings: u64) -> Self {
        let feed = super::read(path, false, Checkpoints::MadeWith(settings)).unwrap();
        let mut replay = Self { feed, session: session(), ticks: 0 };
        replay.finish_seek().await;
        replay
    }

    async fn steer(&mut self, control: Control) {
        self.feed.request(&Request::Playback(control));
        self.finish_seek().await;
    }

    async fn finish_seek(&mut self) {
        self.ticks = 0;
        loop {
            let observation = self.feed.next().await.unwrap();
            let has_ended =
                matches!(&observation, Observation::Playback(playback) if playback.motion != Motion::Seeking);
            self.ticks += usize::from(matches!(observation, Observation::Tick(..)));
            self.session.observe(observation);
            if has_ended {
                return self.session.diagnose();
            }
        }
    }

    fn shown(&self) -> Vec<String> {
        let (store, diagnosis) = (self.session.store(), self.session.diagnosis());
        let mut shown = vec![format!("{} {:?} {:?}", store.now(), store.coverage().gaps(), diagnosis.upgrades)];
        for found in &diagnosis.findings {
            shown.push(format!(
                "{} {:?} {} {} {}",
                found.id, found.severity, found.title, found.count, found.explanation
            ));
        }
        shown
    }
}

#[tokio::test]
async fn a_seek_reads_only_from_the_last_checkpoint_and_shows_the_same() {
    let folder = TempDir::new().unwrap();
    let path = record(&folder);
    let mut quick = Replay::open(&path, session().store().settings()).await;
    let mut slow = Replay::open(&path, OTHER_SETTINGS).await;
    assert_eq!(quick.shown(), slow.shown());
    assert!(quick.shown().len() > 5 && quick.ticks < slow.ticks / 3, "{} of {}", quick.ticks, slow.ticks);

    let (from, to) = quick.session.store().coverage().playback().unwrap().span.unwrap();
    for (tenths, has_checkpoint) in [(9, true), (5, true), (1, false)] {
        let seek = Control::Seek(from + (to - from) * tenths / 10);
        quick.steer(seek).await;
        slow.steer(seek).await;
        assert_eq!(quick.shown(), slow.shown());
        assert_eq!(quick.ticks < slow.ticks, has_checkpoint);
    }
    for control in [Control::NextFinding, Control::Seek(to), Control::PreviousFinding, Control::PreviousFinding] {
        quick.steer(control).await;
        slow.steer(control).await;
        assert_eq!(quick.shown(), slow.shown());
    }
}

#[tokio::test]
async fn a_damaged_checkpoint_costs_only_time() {
    let folder = TempDir::new().unwrap();
    let (path, settings) = (record(&folder), session().store().settings());
    let whole = Replay::open(&path, settings).await;
    let marks = Reader::open(&path).unwrap().marks();
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[usize::try_from(marks[1].parts.end).unwrap() - 20] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    let damaged = Replay::open(&path, settings).await;
    assert_eq!(damaged.shown(), whole.shown());
    assert!(damaged.ticks > whole.ticks);
}

#[tokio::test]
async fn a_search_reports_damage_that_the_replay_skipped() {
    let folder = TempDir::new().unwrap();
    let path = record(&folder);
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[100] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    let mut replay = Replay::open(&path, session().store().settings()).await;
    let query = SearchQuery { pattern: "panic".to_owned(), ..SearchQuery::default() };
    replay.feed.request(&Request::Search(Some(Arc::new(SearchRequest { query, pods: Vec::new() }))));
    loop {
        match replay.feed.next().await.unwrap() {
            Observation::Search(_, SearchEvent::Unread(gap)) => {
                return assert_eq!(gap.subject, GapSubject::PartOfRecording);
            }
            Observation::Search(_, SearchEvent::Progress { .. }) => panic!("it ended with no gap"),
            _ => {}
        }
    }
}
