//! `ktriage scan`: read everything once, or for a while, and report.

mod gate;
mod once;
mod progress;
mod sweep;
mod why;

use std::{
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use anstream::AutoStream;
use color_eyre::{Result, eyre::ensure};

pub use why::run as why;

use super::{
    args::{Args, ScanArgs, ScanFormat},
    config::Config,
    intake::Intake,
    terminal::Capabilities,
    warn,
};
use crate::{
    report::{self, markdown::ReportInput},
    session::{ScanResult, Session},
    source::live::Prompting,
};

const EXIT_FINDINGS: u8 = 1;
const EXIT_GAPS: u8 = 3;

pub async fn run(args: &Args, scan: &ScanArgs, config: &Config) -> Result<ExitCode> {
    let session = session_for(scan.output, config)?;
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
            let result = sweep::run(&clusters, &session).await;
            print_report(args, config, scan.output, &result, &session)?;
            return Ok(exit_code(scan, &result, &session));
        }
        Intake::new(clusters.read(Prompting::Allowed, Duration::MAX).await?, session)
    } else {
        ensure!(!is_watching, "--for and --until-upgraded watch a cluster, and a file does not change");
        Intake::of_paths(args, paths, session, || args.cluster.file_options(false))?
    };
    intake.record_if_asked(args, config)?;
    if is_watching {
        gate::watch(&mut intake, scan).await?;
    } else {
        once::read(&mut intake, progress::bar("reading")).await?;
    }
    if let Some(recorder) = &mut intake.recorder {
        recorder.close();
        if let Some(why) = recorder.stopped() {
            warn(format_args!("the recording stopped early: {why}"));
        }
    }
    let result = ScanResult::of(&intake.session);
    print_report(args, config, scan.output, &result, &intake.session)?;
    Ok(exit_code(scan, &result, &intake.session))
}

fn session_for(format: ScanFormat, config: &Config) -> Result<Session> {
    // A report quotes the lines around each finding.
    Ok(if format == ScanFormat::Markdown { config.session()?.keeping_logs() } else { config.session()? })
}

fn print_report(
    args: &Args,
    config: &Config,
    format: ScanFormat,
    result: &ScanResult,
    session: &Session,
) -> Result<()> {
    let mut report = render(ReportInput { scan: result, session, redaction: args.settings.redaction() }, format)?;
    if format == ScanFormat::Text && (config.ascii || !Capabilities::of_this_terminal(args.settings.color).has_unicode)
    {
        report = report
            .replace('→', "->")
            .replace('…', "...")
            .replace(['├', '│'], "|")
            .replace('└', "`")
            .replace(|character: char| !character.is_ascii(), "?");
    }
    match AutoStream::new(io::stdout().lock(), args.settings.color.into()).write_all(report.as_bytes()) {
        // The exit code stands even if nobody read all of the report.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn exit_code(scan: &ScanArgs, result: &ScanResult, session: &Session) -> ExitCode {
    let has_failed = if scan.until_upgraded {
        !gate::has_upgrade_passed(session)
    } else {
        result.diagnosis.findings.iter().any(|finding| finding.severity >= scan.fail_on && !finding.muted)
    };
    if has_failed {
        ExitCode::from(EXIT_FINDINGS)
    } else if !result.gaps.is_empty() && !scan.allow_gaps {
        ExitCode::from(EXIT_GAPS)
    } else {
        ExitCode::SUCCESS
    }
}

fn render(input: ReportInput<'_>, format: ScanFormat) -> io::Result<String> {
    let ReportInput { scan: result, redaction, .. } = input;
    Ok(match format {
        ScanFormat::Markdown => input.incident(),
        ScanFormat::Text => {
            let mut text = Vec::new();
            report::text::write(&mut text, result, redaction)?;
            redaction.text(&String::from_utf8_lossy(&text))
        }
        ScanFormat::Json => {
            let mut json = serde_json::to_value(report::json::Report::of(result))?;
            redaction.json(&mut json);
            format!("{json:#}\n")
        }
    })
}
