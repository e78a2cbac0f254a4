//! `ktriage search`: grep over the whole of every log in scope. Matches go to standard output, and what could not be
//! read to standard error.

mod query;
mod results;

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use color_eyre::{
    Result,
    eyre::{bail, ensure},
};
use indicatif::ProgressBar;

use self::results::Results;
use super::{
    FAILURE,
    args::{Args, SearchArgs},
    config::Config,
    intake::{open_recording, recording_among},
    progress, warn,
};
use crate::{
    grep::Grep,
    model::{
        FoundLine, Gap, GapReason, LogEvent, Observation, Request, SearchEvent, SearchQuery, SearchRequest, StreamRef,
    },
    redact::Redaction,
    report::{self, matches::Format},
    source::{files, live::Prompting, replay::Checkpoints},
    store::Store,
    thresholds::Thresholds,
};

const EXIT_NO_MATCH: u8 = 1;

pub async fn run(args: &Args, search: &SearchArgs, config: &Config) -> Result<ExitCode> {
    ensure!(args.recording.record.is_none() && !args.recording.follow, "--record and --follow are not for search");
    let paths = [&args.paths[..], &search.paths].concat();
    args.cluster.refuse_with(&paths)?;
    // Text is a view of the log, as the screen is.
    let is_redacted = search.output == Format::Json && args.settings.redaction() == Redaction::On;
    let query = SearchQuery { is_redacted, ..query::of(args, search)? };
    let grep = query::compile(&query)?;
    let mut searcher = Searcher {
        store: Store::new(config.catalogue(&[])?, Thresholds::default()),
        results: Results::new(args, search, &query, grep.regex()),
        progress: progress::bar("searching"),
        unread: Vec::new(),
        logs: 0,
    };
    if paths.is_empty() {
        searcher.search_clusters(args, config, query).await?;
    } else {
        searcher.search_files(args, paths, &grep).await?;
    }
    searcher.finish()
}

struct Searcher {
    /// Tracks only pods and coverage. It is given no lines.
    store: Store,
    results: Results,
    progress: ProgressBar,
    unread: Vec<Gap>,
    /// How many there were to search.
    logs: usize,
}

impl Searcher {
    async fn search_clusters(&mut self, args: &Args, config: &Config, query: SearchQuery) -> Result<()> {
        let mut clusters = args.cluster.clusters(config)?;
        clusters.options.evidence = false;
        clusters.options.only_searches = true;
        let mut feed = clusters.read(Prompting::Allowed, Duration::MAX).await?;
        while !self.store.coverage().is_settled()
            && let Some(observation) = feed.next().await
        {
            self.store.observe(observation);
        }
        let query = SearchQuery { since: args.cluster.since.map(|since| self.store.now() - since), ..query };
        let pods: Vec<_> = self.store.pods().cloned().collect();
        // For each cluster that has pods, how many logs are done and of how many, once that is known.
        let mut counts: BTreeMap<_, _> = pods.iter().map(|pod| (pod.id.cluster.clone(), None)).collect();
        feed.request(&Request::Search(Some(Arc::new(SearchRequest { query, pods }))));

        let mut no_rotated_logs = None;
        while !counts.values().all(|count| count.is_some_and(|(done, total)| done == total))
            && let Some(observation) = feed.next().await
        {
            match observation {
                Observation::Search(_, SearchEvent::Found(stream, lines)) => self.add(&stream, &lines)?,
                Observation::Search(_, SearchEvent::Unread(gap)) => self.unread.push(gap),
                Observation::Search(_, SearchEvent::NoRotatedLogs(why)) => no_rotated_logs = Some(why),
                Observation::Search(_, SearchEvent::Progress { cluster, done, total }) => {
                    counts.insert(cluster, Some((done, total)));
                    self.logs = counts.values().flatten().map(|(_, total)| total).sum();
                    let done = counts.values().flatten().map(|(done, _)| done).sum();
                    progress::show(&self.progress, done, self.logs, "containers");
                }
                // A pod that restarts meanwhile must not turn the run that is being searched into a previous one.
                _ => {}
            }
        }
        if let Some(why) = no_rotated_logs {
            self.progress.suspend(|| warn(format_args!("any rotated logs were not searched: {why}")));
        }
        Ok(())
    }

    async fn search_files(&mut self, args: &Args, paths: Vec<PathBuf>, fresh: &Grep) -> Result<()> {
        let options = files::Options { reads_every_journal: true, ..args.cluster.file_options(false)? };
        let mut feed = match recording_among(&paths)? {
            Some(path) => open_recording(args, path, Checkpoints::Ignored)?,
            None => files::read(paths, options.clone())?,
        };
        let mut greps = HashMap::new();
        // `--since` counts back from the latest line, which is known only when everything has been read.
        let mut held = Vec::new();
        while !self.store.coverage().is_read()
            && let Some(observation) = feed.next().await
        {
            let Observation::Log(stream, event) = observation else {
                self.store.observe(observation);
                if let Some(percent) = self.store.coverage().progress() {
                    progress::show(&self.progress, percent.into(), 100, "%");
                }
                continue;
            };
            let container = &stream.container;
            // A recording holds all that was recorded, whatever the options say.
            let is_wanted = options.includes_namespace(&container.pod.namespace)
                && (container.name.is_empty() || options.includes_container(&container.name));
            if !is_wanted {
                continue;
            }
            let grep = greps.entry(stream.clone()).or_insert_with(|| fresh.clone());
            if let LogEvent::Lines(lines) = event {
                let found = grep.feed(&lines);
                match args.cluster.since {
                    Some(_) => held.push((stream, found, lines.iter().filter_map(|line| line.time).max())),
                    None => self.add(&stream, &found)?,
                }
            }
        }
        if let Some(why) = self.store.coverage().refusal() {
            bail!("{why}");
        }
        self.logs = greps.len();
        let latest = held.iter().filter_map(|(.., latest)| *latest).max();
        let since = latest.zip(args.cluster.since).map(|(latest, since)| latest - since);
        for (stream, mut found, _) in held {
            found.retain(|line| line.time.is_none() || line.time >= since);
            self.add(&stream, &found)?;
        }
        Ok(())
    }

    fn add(&mut self, stream: &StreamRef, lines: &[FoundLine]) -> Result<()> {
        self.results.add(&self.store, stream, lines);
        Ok(self.results.flush(&self.progress)?)
    }

    fn finish(mut self) -> Result<ExitCode> {
        self.progress.finish_and_clear();
        self.results.finish(&self.store);
        self.results.flush(&self.progress)?;
        let coverage = self.store.coverage();
        let mut gaps = self.unread;
        gaps.extend(coverage.gaps().into_iter().filter(|gap| gap.hides_logs(coverage.is_live())));
        // A log that was never collected is no more an error than a file that grep was not given.
        let has_failed = self.logs == 0 || gaps.iter().any(|gap| gap.reason != GapReason::NotCollected);
        if self.logs == 0 && gaps.is_empty() {
            warn("there is no log to search");
        }
        if coverage.playback().is_some() {
            warn(report::ONLY_WHAT_WAS_RECORDED);
        }
        let folded = report::fold_forbidden(&mut gaps);
        for gap in folded.into_iter().chain(gaps.iter().map(Gap::to_string)) {
            warn(format_args!("not searched: {gap}"));
        }
        Ok(if self.results.has_matches() {
            ExitCode::SUCCESS
        } else {
            ExitCode::from(if has_failed { FAILURE } else { EXIT_NO_MATCH })
        })
    }
}
