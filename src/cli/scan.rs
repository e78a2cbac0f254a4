//! `ktriage scan`: read everything once, and report.

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
    time::{Duration, Instant},
};

use anstream::AutoStream;
use color_eyre::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::{
    args::{Args, ScanArgs, ScanFormat},
    config::Config,
};
use crate::{
    report,
    source::{
        Feed,
        live::{Cluster, Options, Prompting},
        text,
    },
    triage::Triage,
};

const FINDINGS: u8 = 1;
const GAPS: u8 = 3;
/// A scan that is over sooner shows no progress at all.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

pub async fn run(args: &Args, scan: &ScanArgs, config: &Config) -> Result<ExitCode> {
    let mut triage = config.triage()?;
    let paths = [&args.paths[..], &scan.paths].concat();
    let feed = if paths.is_empty() {
        let cluster = Cluster::log_in(args.cluster.login(), Prompting::Allowed).await?;
        let options = Options { follow: false, ..args.cluster.options(config.limits) };
        cluster.check(&options).await?;
        cluster.read(options)
    } else {
        text::read(paths)?
    };
    read_once(feed, &mut triage).await;
    triage.judge();

    let code = if triage.findings().iter().any(|finding| finding.severity >= scan.fail_on && !finding.muted) {
        ExitCode::from(FINDINGS)
    } else if triage.coverage().gaps().is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(GAPS)
    };
    match print(&triage, scan.output, AutoStream::new(io::stdout().lock(), args.settings.color.into())) {
        // The verdict stands even if nobody read all of the report.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(code),
    }
}

async fn read_once(mut feed: Feed, triage: &mut Triage) {
    let progress = ProgressBar::no_length().with_style(
        ProgressStyle::with_template("reading logs {wide_bar} {pos}/{len}")
            .unwrap_or_else(|_| ProgressStyle::default_bar()),
    );
    let mut next_update = Instant::now() + PROGRESS_DELAY;
    while !triage.coverage().is_settled()
        && let Some(observation) = feed.next().await
    {
        triage.observe(observation);
        if !progress.is_hidden() && !triage.coverage().is_offline() && Instant::now() >= next_update {
            next_update = Instant::now() + PROGRESS_INTERVAL;
            let logs = triage.coverage().log_counts();
            progress.set_length(logs.total() as u64);
            progress.set_position((logs.total() - logs.queued) as u64);
        }
    }
    progress.finish_and_clear();
}

fn print(triage: &Triage, format: ScanFormat, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    match format {
        ScanFormat::Text => report::text::write(&mut out, triage)?,
        ScanFormat::Json => {
            serde_json::to_writer_pretty(&mut out, &report::json::Report::of(triage))?;
            writeln!(out)?;
        }
    }
    out.flush()
}
