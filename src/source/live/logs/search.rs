//! Searches the whole of every log that the kubelets still have.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use chrono::SecondsFormat;
use futures::{StreamExt, stream};

use super::{
    response::{self, LogResponse, Trailing},
    rotated::{self, RotatedFile},
};
use crate::{
    grep::Grep,
    model::{
        Container, Gap, GapReason, GapSubject, Lines, Observation, Pod, SearchEvent, SearchRequest, ServedRun,
        StreamRef,
    },
    source::{
        NameFilter,
        live::{
            client::{Api, Failure},
            reporter::Reporter,
        },
    },
};

const RUN_IS_GONE: &str = "unable to retrieve container logs for ";
const LOGS_AT_ONCE: usize = 6;
/// Renewed for each container, so the higher rate ends with the search.
const SURGE: Duration = Duration::from_secs(2);

struct Searcher {
    api: Arc<Api>,
    reporter: Reporter,
    request: Arc<SearchRequest>,
    grep: Grep,
    /// Set once the user has been refused the nodes' files, so that they are not asked for again.
    refused_nodes: OnceLock<()>,
}

pub async fn search(api: Arc<Api>, reporter: Reporter, request: Arc<SearchRequest>, wanted: NameFilter) {
    let Ok(grep) = Grep::new(&request.query) else { return };
    let searcher = Searcher { api, reporter, request, grep, refused_nodes: OnceLock::new() };
    let mut reads = Vec::new();
    for pod in searcher.request.pods.iter().filter(|pod| pod.id.cluster == searcher.api.cluster) {
        let has_log =
            |container: &&Container| wanted.admits(&container.name) && container.served_runs().next().is_some();
        reads.extend(pod.containers.iter().filter(has_log).map(|container| searcher.search_container(pod, container)));
    }
    let total = reads.len();
    let mut reads = stream::iter(reads).buffer_unordered(LOGS_AT_ONCE);
    for done in 0..=total {
        searcher.send(SearchEvent::Progress { cluster: searcher.api.cluster.clone(), done, total }).await;
        reads.next().await;
    }
}

impl Searcher {
    async fn search_container(&self, pod: &Pod, container: &Container) {
        self.api.budget.surge(SURGE);
        let rotated = self.rotated_files(pod, container).await;
        for run in container.served_runs() {
            let stream = StreamRef { container: pod.container_ref(container), instance: run.instance.clone() };
            let search = self.search_run(&stream, &run, &rotated);
            let outcome = self.api.unless_down(search).await.unwrap_or(Err("the API server cannot be reached".into()));
            if let Err(reason) = outcome {
                self.send(SearchEvent::Unread(Gap::new(GapSubject::Log(stream.container), reason))).await;
            }
        }
    }

    async fn rotated_files(&self, pod: &Pod, container: &Container) -> Vec<RotatedFile> {
        if self.refused_nodes.get().is_some() {
            return Vec::new();
        }
        let why = match self.api.unless_down(rotated::list(&self.api, pod, &container.name)).await {
            Some(Ok(files)) => return files,
            Some(Err(failure)) if failure.code() == Some(403) => {
                self.refused_nodes.get_or_init(|| ());
                "that needs get on nodes/proxy".to_owned()
            }
            Some(Err(failure)) => format!("a node did not list its files: {failure}"),
            None => return Vec::new(),
        };
        self.send(SearchEvent::NoRotatedLogs(why)).await;
        Vec::new()
    }

    async fn search_run(&self, stream: &StreamRef, run: &ServedRun, rotated: &[RotatedFile]) -> Result<(), GapReason> {
        let since = self.request.query.since;
        let mut grep = self.grep.clone();
        for file in rotated.iter().filter(|file| file.restarts == run.restarts) {
            // The rest of the log is still worth reading.
            if let Err(reason) = self.search_file(stream, file, &mut grep).await {
                let reason = format!("its rotated file {}: {reason}", file.name);
                self.send(SearchEvent::Unread(Gap::new(GapSubject::Log(stream.container.clone()), reason))).await;
            }
        }
        let url = response::url(&stream.container)
            .with_flag("previous", run.is_previous)
            .with_some("sinceTime", since.map(|since| since.to_rfc3339_opts(SecondsFormat::Secs, true)));
        self.api.admit().await;
        let reason = |failure: Failure| failure.to_gap_reason();
        let mut response = LogResponse::open(&self.api, &url).await.map_err(reason)?;
        while let Some(lines) = response.next(response::READ_TIMEOUT).await.map_err(reason)? {
            self.feed(stream, &lines, &mut grep).await;
        }
        match response.trailing() {
            // The kubelet has removed that run, so there is nothing left to search.
            Trailing::Error(error) if run.is_previous && error.starts_with(RUN_IS_GONE) => {}
            Trailing::Error(error) => return Err(error.into()),
            Trailing::Line(line) => self.feed(stream, &line, &mut grep).await,
            Trailing::Nothing => {}
        }
        Ok(())
    }

    async fn search_file(&self, stream: &StreamRef, file: &RotatedFile, grep: &mut Grep) -> Result<(), Failure> {
        let mut reader = file.open(&self.api).await?;
        while let Some(lines) = reader.next()? {
            self.feed(stream, &lines, grep).await;
            // The file is in memory, so nothing else would let the watches run.
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    async fn feed(&self, stream: &StreamRef, lines: &Lines, grep: &mut Grep) {
        let found = grep.feed(lines);
        if !found.is_empty() {
            self.send(SearchEvent::Found(stream.clone(), found)).await;
        }
    }

    async fn send(&self, event: SearchEvent) {
        self.reporter.send(Observation::Search(self.request.clone(), event)).await;
    }
}
