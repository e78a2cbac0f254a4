//! `ktriage tail`: log lines on standard output, and gaps and connection messages on standard error.

use std::{
    collections::HashMap,
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use anstream::{AutoStream, ColorChoice};
use color_eyre::{Result, eyre::ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{
    args::{Args, TailArgs},
    config::Config,
    stderr::warn,
};
use crate::{
    analysis::{Analyzer, Tag},
    model::{ConnectionState, Gap, LogEvent, Observation, StreamRef},
    redact::Redactor,
    report::lines::Printer,
    source::{NameFilter, live::Prompting},
    store::Store,
    thresholds::Thresholds,
    time,
};

/// The exit code when some lines could not be read, or no pod matched.
const EXIT_INCOMPLETE: u8 = 3;
/// Output is flushed once this many bytes are buffered.
const WRITE_SIZE: usize = 64 << 10;

pub async fn run(args: &Args, tail: &TailArgs, config: &Config) -> Result<ExitCode> {
    ensure!(
        args.recording.record.is_none(),
        "tail does not record\nUse the dashboard, or: ktriage scan --for 1h --record FILE"
    );
    let catalogue = config.catalogue(&[])?;
    let mut clusters = args.cluster.clusters(config)?;
    let options = &mut clusters.options;
    options.pods = NameFilter { include: tail.pod.clone(), exclude: tail.exclude_pod.clone() };
    options.containers.exclude.clone_from(&tail.exclude_container);
    options.follow = !tail.no_follow;
    options.evidence = false;
    if tail.no_follow {
        // Every line was asked for, however long that takes.
        options.limits.first_pass = Duration::from_hours(24);
    }
    let mut feed = clusters.read(Prompting::Allowed, Duration::MAX).await?;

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
        state: Store::new(catalogue, Thresholds::default()),
        has_settled: false,
        analyzers: HashMap::new(),
        reported_gaps: Vec::new(),
        may_have_lost_lines: false,
        out: Vec::new(),
    };
    while let Some(first) = feed.next().await {
        tailer.observe(first)?;
        while tailer.out.len() < WRITE_SIZE
            && let Some(observation) = feed.ready()
        {
            tailer.observe(observation)?;
        }
        tailer.flush()?;
        if tail.no_follow && tailer.state.coverage().is_settled() {
            // The last cluster may have settled by going down.
            tailer.report_new_gaps()?;
            break;
        }
    }
    let has_pods = tailer.state.pods().next().is_some();
    Ok(if has_pods && tailer.reported_gaps.is_empty() && !tailer.may_have_lost_lines {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(EXIT_INCOMPLETE)
    })
}

struct Tailer<'a> {
    args: &'a TailArgs,
    printer: Printer,
    analyzers: HashMap<StreamRef, (Analyzer, Redactor)>,
    /// Tracks only pods and coverage. It is given no lines.
    state: Store,
    has_settled: bool,
    reported_gaps: Vec<Gap>,
    may_have_lost_lines: bool,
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
                self.report_new_gaps()?;
                if is_stdout_closed() {
                    return Err(io::ErrorKind::BrokenPipe.into());
                }
            }
            Observation::Settled(_) => {
                self.state.observe(observation);
                self.report_new_gaps()?;
                let was_settled = std::mem::replace(&mut self.has_settled, self.state.coverage().is_settled());
                let is_any_up = self.state.coverage().clusters().any(|(_, connection)| !connection.is_down());
                if self.has_settled && !was_settled && is_any_up && self.state.pods().next().is_none() {
                    warn(if self.args.no_follow { "no pods match" } else { "no pods match yet; waiting for some" });
                }
            }
            Observation::Connection(ref cluster, ref connection) => {
                if *connection == ConnectionState::Live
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
                let (analyzer, redactor) = self
                    .analyzers
                    .entry(stream)
                    .or_insert_with(|| (self.state.new_analyzer(&container), Redactor::default()));
                let tags = if self.printer.shows_tags() {
                    analyzer.feed(&lines).tags
                } else {
                    vec![Tag::default(); lines.len()]
                };
                let tagged = lines.iter().zip(tags);
                self.printer.print(&mut self.out, &container, redactor, tagged, |text| is_wanted(self.args, text));
            }
            LogEvent::Break(at, why) => {
                self.flush()?;
                self.may_have_lost_lines = true;
                warn(format_args!(
                    "gap: lines of {}/{} {} may be missing after {}: {why}",
                    container.pod.namespace,
                    container.pod.name,
                    container.name,
                    time::rfc3339(at)
                ));
            }
            LogEvent::End => {
                self.analyzers.remove(&stream);
            }
            LogEvent::Older(..) | LogEvent::Skipped(_) => {}
        }
        Ok(())
    }

    fn report_new_gaps(&mut self) -> io::Result<()> {
        self.flush()?;
        let gaps = self.state.coverage().gaps();
        // A gap whose count has changed is not reported again.
        let is_known = |gap: &Gap| self.reported_gaps.iter().any(|known| known.is_like(gap));
        for gap in gaps.iter().filter(|gap| !is_known(gap)) {
            warn(format_args!("gap: {gap}"));
        }
        self.reported_gaps = gaps;
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().write_all(&self.out)?;
        self.out.clear();
        Ok(())
    }
}

fn is_wanted(args: &TailArgs, line: &str) -> bool {
    let is_included = args.include.is_empty() || args.include.iter().any(|regex| regex.is_match(line));
    is_included && !args.exclude.iter().any(|regex| regex.is_match(line))
}

/// While the logs are quiet nothing is written, so no write would notice that the pipe has closed.
fn is_stdout_closed() -> bool {
    let stdout = io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}
