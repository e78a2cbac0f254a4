//! `ktriage scan`: read everything once, or for a while, and report.

mod gate;
mod once;
mod sweep;

use std::{
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use anstream::AutoStream;
use color_eyre::{Result, eyre::ensure};

use super::{
    args::{Args, ScanArgs, ScanFormat},
    config::Config,
    intake::Intake,
    terminal::Capabilities,
    warn,
};
use crate::{
    report::{self, markdown::ReportInput},
    source::live::Prompting,
    triage::{ScanResult, Triage},
};

const FINDINGS: u8 = 1;
const GAPS: u8 = 3;

pub async fn run(args: &Args, scan: &ScanArgs, config: &Config) -> Result<ExitCode> {
    // A report quotes the lines around each finding.
    let triage = if scan.output == ScanFormat::Markdown { config.triage()?.keeping_logs() } else { config.triage()? };
    let paths = [&args.paths[..], &scan.paths].concat();
    args.cluster.refuse_with(&paths)?;
    ensure!(!args.recording.follow, "--follow is for the dashboard\nTo watch a cluster for a while, use --for");
    let is_watching = scan.duration.is_some() || scan.until_upgraded;
    let mut intake = if paths.is_empty() {
        let mut clusters = args.cluster.clusters(config)?;
        clusters.options.follow = is_watching;
        if clusters.logins.len() > 1 && !is_watching {
            ensure!(
                args.recording.record.is_none(),
                "a sweep of several clusters cannot be recorded\nAdd --for to watch them together"
            );
            return conclude(args, config, scan, &sweep::run(&clusters, &triage).await, &triage, None);
        }
        Intake::new(clusters.read(Prompting::Allowed, Duration::MAX).await?, triage)
    } else {
        ensure!(!is_watching, "--for and --until-upgraded watch a cluster, and a file does not change");
        Intake::of_paths(args, paths, triage, false)?
    };
    intake.record_if_asked(args, config)?;
    let has_passed = if is_watching {
        gate::watch(&mut intake, scan).await?
    } else {
        once::read(&mut intake, true).await.map(|()| None)?
    };
    if let Some(recorder) = &mut intake.recorder {
        recorder.close();
        recorder.stopped().inspect(|why| warn(format_args!("the recording stopped early: {why}")));
    }
    conclude(args, config, scan, &ScanResult::of(&intake.triage), &intake.triage, has_passed)
}

fn conclude(
    args: &Args,
    config: &Config,
    scan: &ScanArgs,
    verdict: &ScanResult,
    triage: &Triage,
    has_passed: Option<bool>,
) -> Result<ExitCode> {
    let is_clean = || !verdict.findings.iter().any(|finding| finding.severity >= scan.fail_on && !finding.muted);
    let code = match has_passed.unwrap_or_else(is_clean) {
        false => ExitCode::from(FINDINGS),
        true if verdict.gaps.is_empty() || scan.allow_gaps => ExitCode::SUCCESS,
        true => ExitCode::from(GAPS),
    };
    let mut report = render(ReportInput { verdict, triage, redaction: args.settings.redaction() }, scan.output)?;
    if scan.output == ScanFormat::Text
        && (config.ascii || !Capabilities::of_this_terminal(args.settings.color).has_unicode)
    {
        report = report.replace('→', "->").replace('…', "...").replace(|character: char| !character.is_ascii(), "?");
    }
    match AutoStream::new(io::stdout().lock(), args.settings.color.into()).write_all(report.as_bytes()) {
        // The verdict stands even if nobody read all of the report.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(code),
    }
}

fn render(material: ReportInput<'_>, format: ScanFormat) -> io::Result<String> {
    let ReportInput { verdict, redaction, .. } = material;
    Ok(match format {
        ScanFormat::Markdown => material.incident(),
        ScanFormat::Text => {
            let mut text = Vec::new();
            report::text::write(&mut text, verdict, redaction)?;
            redaction.text(&String::from_utf8_lossy(&text))
        }
        ScanFormat::Json => {
            let mut json = serde_json::to_value(report::json::Report::of(verdict))?;
            redaction.json(&mut json);
            format!("{json:#}\n")
        }
    })
}

/// Draws on standard error, and only if that is a terminal.
fn progress_bar(what: &str) -> indicatif::ProgressBar {
    let style = indicatif::ProgressStyle::with_template(&format!("{what} {{wide_bar}} {{pos}}/{{len}} {{msg}}"));
    indicatif::ProgressBar::no_length().with_style(style.unwrap_or_else(|_| indicatif::ProgressStyle::default_bar()))
}
