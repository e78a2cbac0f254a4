//! `ktriage tail`: log lines on standard output, and anything about the reading of them on standard error.

use std::{
    collections::HashMap,
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
};

use anstream::{AutoStream, ColorChoice};
use color_eyre::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{
    args::{Args, TailArgs},
    config::Config,
    warn,
};
use crate::{
    analysis::{
        Analyzer,
        signature::{Catalogue, Origin},
    },
    model::{ConnectionState, Gap, Line, LogEvent, Observation, StreamRef},
    redact::Redactor,
    report::lines::Printer,
    source::live::{NameFilter, Prompting},
    time,
    triage::{Thresholds, Triage},
};

const GAPS: u8 = 3;
const WRITE_SIZE: usize = 64 << 10;

pub async fn run(args: &Args, tail: &TailArgs, config: &Config) -> Result<ExitCode> {
    color_eyre::eyre::ensure!(
        args.recording.record.is_none(),
        "tail does not record\nUse the dashboard, or: ktriage scan --for 1h --record FILE"
    );
    let catalogue = config.catalogue(&[])?;
    let mut clusters = args.cluster.clusters(config)?;
    let options = &mut clusters.options;
    options.pods = NameFilter { include: tail.pod.clone(), exclude: tail.exclude_pod.clone() };
    options.containers.exclude.clone_from(&tail.exclude_container);
    (options.follow, options.evidence) = (!tail.no_follow, false);
    if tail.no_follow {
        // Every line was asked for, however long that takes.
        options.limits.first_pass = std::time::Duration::from_hours(24);
    }
    let mut feed = clusters.read(Prompting::Allowed, std::time::Duration::MAX).await?;

    let colour = match args.settings.color.into() {
        ColorChoice::Auto => AutoStream::choice(&io::stdout()),
        chosen => chosen,
    };
    let mut tailer = Tailer {
        args: tail,
        printer: Printer {
            format: tail.output,
            timestamps: tail.timestamps,
            colour: colour != ColorChoice::Never,
            names_cluster: clusters.logins.len() > 1,
            redaction: args.settings.redaction(),
        },
        state: Triage::new(catalogue.clone(), Thresholds::default(), []),
        catalogue,
        analyzers: HashMap::new(),
        announced: Vec::new(),
        had_break: false,
        out: Vec::new(),
    };
    while let Some(first) = feed.next().await {
        let mut next = Some(first);
        while let Some(observation) = next {
            tailer.observe(observation)?;
            next = (tailer.out.len() < WRITE_SIZE).then(|| feed.ready()).flatten();
        }
        tailer.flush()?;
        if tail.no_follow && tailer.state.coverage().is_settled() {
            break;
        }
    }
    Ok(if tailer.announced.is_empty() && !tailer.had_break { ExitCode::SUCCESS } else { ExitCode::from(GAPS) })
}

struct Tailer<'a> {
    args: &'a TailArgs,
    printer: Printer,
    catalogue: Arc<Catalogue>,
    analyzers: HashMap<StreamRef, (Analyzer, Redactor)>,
    /// Is given no lines, and is only asked about pods and coverage.
    state: Triage,
    announced: Vec<Gap>,
    had_break: bool,
    out: Vec<u8>,
}

impl Tailer<'_> {
    fn observe(&mut self, observation: Observation) -> io::Result<()> {
        match observation {
            Observation::Log(stream, event) => return self.log(stream, event),
            Observation::Manifest(..) => {}
            Observation::Tick(..) => {
                self.state.observe(observation);
                self.analyzers.retain(|stream, _| {
                    self.state.pod(&stream.container.pod).is_some() && !self.state.is_deleted(&stream.container.pod)
                });
                self.announce_gaps()?;
                if has_no_reader() {
                    return Err(io::ErrorKind::BrokenPipe.into());
                }
            }
            Observation::Settled(_) => {
                self.state.observe(observation);
                self.announce_gaps()?;
                if self.state.coverage().is_settled() && self.state.pods().next().is_none() {
                    warn(if self.args.no_follow { "no pods match" } else { "no pods match yet; waiting for some" });
                }
            }
            Observation::Connection(ref cluster, ref link) => {
                if *link == ConnectionState::Live
                    && matches!(self.state.coverage().connection(cluster), Some(ConnectionState::Down { .. }))
                {
                    warn(format_args!("connected to {cluster} again"));
                }
                self.state.observe(observation);
            }
            _ => self.state.observe(observation),
        }
        Ok(())
    }

    fn log(&mut self, stream: StreamRef, event: LogEvent) -> io::Result<()> {
        let container = stream.container.clone();
        match event {
            LogEvent::Lines(lines) => {
                let (analyzer, redactor) = self.analyzers.entry(stream).or_insert_with(|| {
                    let status = self.state.pod(&container.pod).and_then(|pod| pod.container(&container.name));
                    let origin = Origin {
                        container: Some(container.name.clone()),
                        image: status.map(|status| status.image.clone()),
                    };
                    (Analyzer::new(self.catalogue.clone(), origin), Redactor::default())
                });
                let (include, exclude) = (&self.args.include, &self.args.exclude);
                let is_wanted = |line: &Line<'_>| {
                    (include.is_empty() || include.iter().any(|regex| regex.is_match(line.text)))
                        && !exclude.iter().any(|regex| regex.is_match(line.text))
                };
                self.printer.print(
                    &mut self.out,
                    &container,
                    redactor,
                    lines.iter().zip(analyzer.feed(&lines).tags).filter(|(line, _)| is_wanted(line)),
                );
            }
            LogEvent::Break(at, why) => {
                self.flush()?;
                self.had_break = true;
                warn(format_args!(
                    "gap: lines of {}/{} {} may be missing after {}: {why}",
                    container.pod.namespace,
                    container.pod.name,
                    container.name,
                    time::rfc3339(at)
                ));
            }
            LogEvent::End => drop(self.analyzers.remove(&stream)),
            LogEvent::Older(..) => {}
        }
        Ok(())
    }

    fn announce_gaps(&mut self) -> io::Result<()> {
        self.flush()?;
        let gaps = self.state.coverage().gaps();
        // A count that goes up or down is no news.
        let is_known = |gap: &Gap| {
            self.announced
                .iter()
                .any(|known| known.why == gap.why && known.what.rsplit(' ').next() == gap.what.rsplit(' ').next())
        };
        for gap in gaps.iter().filter(|gap| !is_known(gap)) {
            warn(format_args!("gap: {}: {}", gap.what, gap.why));
        }
        self.announced = gaps;
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().write_all(&self.out)?;
        self.out.clear();
        Ok(())
    }
}

/// With quiet logs, no write would ever find out that the pipe has closed.
fn has_no_reader() -> bool {
    let stdout = io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}
