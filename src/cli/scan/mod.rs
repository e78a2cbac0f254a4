//! `ktriage scan` and `ktriage preflight`: read everything once, or for a while, and report.

mod gate;
mod once;
mod sweep;
mod why;

use std::{
    collections::BTreeSet,
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use anstream::AutoStream;
use color_eyre::{Result, eyre::ensure};
use wildmatch::WildMatch;

pub use why::run as why;

use self::gate::Ending;
use super::{
    args::{Args, ReportArgs, ScanArgs, ScanFormat},
    baseline,
    config::Config,
    intake::{Intake, refuse_other_cluster},
    progress,
    terminal::Capabilities,
    warn,
};
use crate::{
    diagnosis::{Finding, Trend},
    model::{Gap, GapSubject, Name, Observation},
    redact::Redaction,
    report::{self, ReportInput, brief::Brief},
    session::{ScanResult, Session},
    source::{files, live::Prompting},
    text,
};

const EXIT_FINDINGS: u8 = 1;
const EXIT_GAPS: u8 = 3;

pub async fn run(args: &Args, scan: &ScanArgs, config: &Config) -> Result<ExitCode> {
    let mut session = session_for(scan.report.output, config)?;
    if let Some(path) = scan.baseline.as_ref().or(args.baseline.as_ref()) {
        baseline::apply(path, args, &mut session).await?;
    }
    Scan { args, config, report: &scan.report, until_upgraded: scan.until_upgraded, is_brief: scan.brief }
        .run(session)
        .await
}

pub async fn preflight(args: &Args, report: &ReportArgs, config: &Config) -> Result<ExitCode> {
    let mut session = session_for(report.output, config)?;
    session.set_preflight(true);
    Scan { args, config, report, until_upgraded: false, is_brief: false }.run(session).await
}

#[derive(Clone, Copy)]
struct Scan<'a> {
    args: &'a Args,
    config: &'a Config,
    report: &'a ReportArgs,
    until_upgraded: bool,
    is_brief: bool,
}

impl Scan<'_> {
    async fn run(self, session: Session) -> Result<ExitCode> {
        let Self { args, config, report, until_upgraded, .. } = self;
        let paths = [&args.paths[..], &report.paths].concat();
        args.cluster.refuse_with(&paths)?;
        ensure!(!args.recording.follow, "--follow is for the dashboard\nTo watch a cluster for a while, use --for");
        let is_watching = report.duration.is_some() || until_upgraded;
        let mut intake = if paths.is_empty() {
            let mut clusters = args.cluster.clusters(config)?;
            clusters.options.follow = is_watching;
            if clusters.logins.len() > 1 && !is_watching {
                ensure!(
                    args.recording.record.is_none(),
                    "a sweep of several clusters cannot be recorded\nAdd --for to watch them together"
                );
                let result = sweep::run(&clusters, &session).await;
                refuse_other_cluster(&result.diagnosis)?;
                return self.conclude(&result, &session, Ending::Stopped);
            }
            Intake::new(clusters.read(Prompting::Allowed, Duration::MAX).await?, session)
        } else {
            ensure!(!is_watching, "--for and --until-upgraded watch a cluster, and a file does not change");
            let is_for_preflight = session.questions().preflight;
            Intake::of_paths(args, paths, session, || {
                let options = args.cluster.file_options(false)?;
                // A hazard in any namespace matters.
                let namespaces = if is_for_preflight { Vec::new() } else { options.namespaces };
                Ok(files::Options { namespaces, is_for_preflight, ..options })
            })?
        };
        intake.record_if_asked(args, config)?;
        let ending = if is_watching {
            gate::watch(&mut intake, report.duration, until_upgraded).await?
        } else {
            once::read(&mut intake, progress::bar("reading")).await?;
            Ending::Stopped
        };
        if intake.session.store().coverage().playback().is_some() {
            note_unrecorded(&mut intake.session, &args.cluster.namespace);
        }
        if let Some(recorder) = &mut intake.recorder {
            recorder.close();
            if let Some(why) = recorder.stopped() {
                warn(format_args!("the recording stopped early: {why}"));
            }
        }
        self.conclude(&ScanResult::of(&intake.session), &intake.session, ending)
    }

    fn conclude(self, result: &ScanResult, session: &Session, ending: Ending) -> Result<ExitCode> {
        let format = self.report.output;
        let input = ReportInput { scan: result, session, redaction: self.args.settings.redaction() };
        let text = if self.is_brief { render_brief(input, format)? } else { render(input, format)? };
        print_report(self.args, self.config, format, text)?;
        let comparison = result.diagnosis.comparison.as_ref();
        let mut found = result
            .diagnosis
            .findings
            .iter()
            .filter(|finding| finding.severity >= self.report.fail_on && !finding.muted);
        let has_findings = match comparison {
            Some(_) => found.any(Finding::has_regressed),
            None => !self.until_upgraded && found.next().is_some(),
        };
        let has_unknown = comparison.is_some_and(|comparison| comparison.with(Trend::Unknown).next().is_some());
        Ok(if has_findings || self.until_upgraded && ending != Ending::Upgraded {
            ExitCode::from(EXIT_FINDINGS)
        } else if (has_unknown || !result.gaps.is_empty()) && !self.report.allow_gaps {
            ExitCode::from(EXIT_GAPS)
        } else {
            ExitCode::SUCCESS
        })
    }
}

/// A recording is reported whole, which must not pass for news of a namespace that it does not have.
fn note_unrecorded(session: &mut Session, globs: &[String]) {
    let store = session.store();
    let in_scope = store.coverage().clusters().flat_map(|(scope, _)| scope.namespaces.iter().flatten());
    let recorded: BTreeSet<_> = in_scope.chain(store.pods().map(|pod| &pod.id.namespace)).collect();
    let is_recorded = |glob: &&String| recorded.iter().any(|name| WildMatch::new(glob).matches(name));
    let absent: Vec<_> =
        globs.iter().filter(|glob| !is_recorded(glob)).map(|glob| text::clean(glob).into_owned()).collect();
    if !absent.is_empty() {
        session.observe(Observation::Gap(Name::default(), Gap::new(GapSubject::Namespaces(absent), "not recorded")));
    }
}

fn session_for(format: ScanFormat, config: &Config) -> Result<Session> {
    // A report quotes the lines around each finding.
    Ok(if format == ScanFormat::Markdown { config.session()?.keeping_logs() } else { config.session()? })
}

fn print_report(args: &Args, config: &Config, format: ScanFormat, mut report: String) -> Result<()> {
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

fn render(input: ReportInput<'_>, format: ScanFormat) -> io::Result<String> {
    let ReportInput { scan: result, redaction, .. } = input;
    Ok(match format {
        ScanFormat::Markdown => input.incident(),
        ScanFormat::Text => {
            let mut text = Vec::new();
            report::text::write(&mut text, result, redaction)?;
            redaction.text(&String::from_utf8_lossy(&text))
        }
        ScanFormat::Json => render_json(&report::json::Report::of(result), redaction)?,
    })
}

fn render_brief(input: ReportInput<'_>, format: ScanFormat) -> io::Result<String> {
    Ok(match format {
        ScanFormat::Markdown => input.brief(),
        ScanFormat::Text => Brief::of(input).text(),
        ScanFormat::Json => render_json(&report::json::Report::brief(input.scan, input.session), input.redaction)?,
    })
}

fn render_json(report: &report::json::Report<'_>, redaction: Redaction) -> io::Result<String> {
    let mut json = serde_json::to_value(report)?;
    redaction.json(&mut json);
    Ok(format!("{json:#}\n"))
}
