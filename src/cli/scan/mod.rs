//! `ktriage scan`: read everything once, or for a while, and report.

mod gate;
mod once;
mod sweep;

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
    time::Duration,
};

use anstream::AutoStream;
use color_eyre::{Result, eyre::ensure};

use super::{
    args::{Args, ScanArgs, ScanFormat},
    config::Config,
};
use crate::{
    report,
    source::{live::Prompting, text},
    triage::Verdict,
};

const FINDINGS: u8 = 1;
const GAPS: u8 = 3;

pub async fn run(args: &Args, scan: &ScanArgs, config: &Config) -> Result<ExitCode> {
    let mut triage = config.triage()?;
    let paths = [&args.paths[..], &scan.paths].concat();
    args.cluster.refuse_with(&paths)?;
    let is_watching = scan.duration.is_some() || scan.until_upgraded;
    let mut has_passed = None;
    let verdict = if paths.is_empty() {
        let mut clusters = args.cluster.clusters(config)?;
        clusters.options.follow = is_watching;
        if is_watching {
            let feed = clusters.read(Prompting::Allowed, Duration::MAX).await?;
            has_passed = gate::watch(feed, &mut triage, scan).await?;
            Verdict::of(&triage)
        } else if clusters.logins.len() > 1 {
            sweep::run(&clusters, &triage).await
        } else {
            once::read(clusters.read(Prompting::Allowed, Duration::MAX).await?, &mut triage, true).await;
            Verdict::of(&triage)
        }
    } else {
        ensure!(!is_watching, "--for and --until-upgraded watch a cluster, and a file does not change");
        once::read(text::read(paths)?, &mut triage, true).await;
        Verdict::of(&triage)
    };
    let is_clean = || !verdict.findings.iter().any(|finding| finding.severity >= scan.fail_on && !finding.muted);
    let code = match has_passed.unwrap_or_else(is_clean) {
        false => ExitCode::from(FINDINGS),
        true if verdict.gaps.is_empty() || scan.allow_gaps => ExitCode::SUCCESS,
        true => ExitCode::from(GAPS),
    };
    match print(&verdict, scan.output, AutoStream::new(io::stdout().lock(), args.settings.color.into())) {
        // The verdict stands even if nobody read all of the report.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(code),
    }
}

fn print(verdict: &Verdict, format: ScanFormat, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    match format {
        ScanFormat::Text => report::text::write(&mut out, verdict)?,
        ScanFormat::Json => {
            serde_json::to_writer_pretty(&mut out, &report::json::Report::of(verdict))?;
            writeln!(out)?;
        }
    }
    out.flush()
}

/// Draws on standard error, and only if that is a terminal.
fn progress_bar(what: &str) -> indicatif::ProgressBar {
    let style = indicatif::ProgressStyle::with_template(&format!("{what} {{wide_bar}} {{pos}}/{{len}} {{msg}}"));
    indicatif::ProgressBar::no_length().with_style(style.unwrap_or_else(|_| indicatif::ProgressStyle::default_bar()))
}
