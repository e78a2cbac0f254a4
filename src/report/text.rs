//! The output of `scan`, for people.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{summary, tree};
use crate::{
    analysis::message,
    diagnosis::{Compared, Finding, Outcome, Severity, Source, Symptom, Trend, UpgradeState},
    redact::Redaction,
    session::ScanResult,
    text::{counted, grouped, listed, shorten},
    time,
};

const WIDTH: usize = 100;
const SUBJECTS_SHOWN: usize = 3;
const UPGRADES_SHOWN: usize = 10;
const SYMPTOMS_SHOWN: usize = 8;
const EVIDENCE_SHOWN: usize = 4;
const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();

/// Writes colour codes always. The stream that it is given removes them where they are not wanted.
/// The caller redacts the whole. Text that is wrapped or cut short here is redacted before that.
pub fn write(out: &mut impl Write, scan: &ScanResult, redaction: Redaction) -> io::Result<()> {
    let (loud, quiet): (Vec<_>, Vec<_>) =
        scan.diagnosis.findings.iter().partition(|finding| finding.severity.is_loud());
    if let Some(verdict) = summary::verdict(scan) {
        writeln!(out, "{BOLD}{verdict}{BOLD:#}\n")?;
    }
    // What was there before is not what was asked about, so it takes a line.
    let (unchanged, loud): (Vec<_>, Vec<_>) =
        loud.into_iter().partition(|finding| finding.trend == Some(Trend::Unchanged));
    for finding in &loud {
        write_finding(out, scan, finding, redaction)?;
    }
    for finding in &unchanged {
        writeln!(
            out,
            "{:<8}  {}  {}  {DIM}{}{DIM:#}",
            finding.severity.word(),
            finding.place(),
            finding.marked_title(),
            finding.id
        )?;
    }
    for finding in &quiet {
        let label = finding.mark().unwrap_or("info");
        writeln!(
            out,
            "{DIM}{label:<8}{DIM:#}  {}  {}  {DIM}x{}  {}{DIM:#}",
            finding.place(),
            finding.title,
            finding.count,
            finding.id
        )?;
    }
    let mut summaries = summaries(scan);
    summaries.extend(checks(scan));
    summaries.extend(since_baseline(scan));
    if let Some(answer) = scan.answer.as_ref().filter(|_| loud.is_empty()) {
        summaries.extend(answer.checked.iter().map(|check| format!("{DIM}checked{DIM:#}   {check}")));
    }
    if !scan.unchecked.is_empty() {
        summaries.push(format!("{DIM}not checked, for lack of rights:{DIM:#} {}", listed(&scan.unchecked)));
    }
    for line in &summaries {
        writeln!(out, "{line}")?;
    }
    let gaps = &scan.gaps;
    let style = AnsiColor::Yellow.on_default();
    // The checks before an upgrade have said what each of them lacked.
    let mut named = gaps.clone();
    named.retain(|gap| scan.diagnosis.preflight.is_none() || gap.may_hide_any_kind());
    if let Some(line) = summary::fold_forbidden(&mut named) {
        writeln!(out, "{style}not seen{style:#}  {line} {DIM}(-o json and -o markdown list them){DIM:#}")?;
    }
    for gap in named {
        writeln!(out, "{style}not seen{style:#}  {gap}")?;
    }
    if !summaries.is_empty() || !unchanged.is_empty() || !quiet.is_empty() || !gaps.is_empty() {
        writeln!(out)?;
    }

    let conclusion = summary::conclusion(scan);
    let read = summary::extent(scan);
    let caveat = if gaps.is_empty() { String::new() } else { format!(" Incomplete: {}.", counted(gaps.len(), "gap")) };
    if scan.answer.is_some() {
        // What does not concern the object was left out, so a count would mislead.
        return writeln!(out, "Read {read}.{caveat}");
    }
    writeln!(out, "{BOLD}{conclusion}{BOLD:#} in {read}.{caveat}")?;
    match summary::outcome(scan) {
        Some(outcome) => writeln!(out, "{BOLD}{outcome}{BOLD:#}"),
        None => Ok(()),
    }
}

fn checks(scan: &ScanResult) -> impl Iterator<Item = String> {
    scan.diagnosis.preflight.iter().flat_map(|preflight| &preflight.results).map(|result| {
        let style = match result.outcome {
            Outcome::Failed => AnsiColor::Red.on_default(),
            Outcome::NotChecked => AnsiColor::Yellow.on_default(),
            Outcome::Passed => AnsiColor::Green.on_default(),
            Outcome::Skipped => DIM,
        };
        let detail = summary::check_detail(result, scan.scopes.len());
        format!("{style}{:<11}{style:#}  {:<19}  {detail}", result.outcome.word(), result.name)
    })
}

/// What is no longer among the findings, and the versions that changed.
fn since_baseline(scan: &ScanResult) -> Vec<String> {
    let Some(comparison) = &scan.diagnosis.comparison else { return Vec::new() };
    let mut lines = Vec::new();
    for (trend, colour) in [(Trend::Fixed, AnsiColor::Green), (Trend::Unknown, AnsiColor::Yellow)] {
        let style = colour.on_default();
        for Compared { id, place, title, why, .. } in comparison.with(trend) {
            let why = why.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
            lines.push(format!("{style}{:<8}{style:#}  {place}  {title}{why}  {DIM}{id}{DIM:#}", trend.word()));
        }
    }
    let versions = summary::version_changes(comparison, scan.scopes.len());
    lines.extend(versions.iter().map(|change| format!("{BOLD}version{BOLD:#}   {change}")));
    lines.extend(comparison.caveats.iter().map(|caveat| format!("{DIM}note{DIM:#}      {caveat}")));
    lines
}

/// A line for each upgrade, and one for the fleet.
fn summaries(scan: &ScanResult) -> Vec<String> {
    let active: Vec<_> = scan.diagnosis.upgrades.iter().filter(|upgrade| upgrade.state != UpgradeState::None).collect();
    let mut lines = Vec::new();
    for upgrade in active.iter().take(UPGRADES_SHOWN) {
        let cluster = if scan.scopes.len() > 1 { format!(" on {}", upgrade.cluster) } else { String::new() };
        let blockers = if upgrade.blocked_by.is_empty() {
            String::new()
        } else {
            format!(" by {}", upgrade.blocked_by.join(", "))
        };
        let state = upgrade.state.word();
        let completion = upgrade.completion_so_far();
        let completion = completion.map(|completion| format!(", {completion}")).unwrap_or_default();
        lines.push(format!(
            "{BOLD}upgrade{BOLD:#}   {} {}{cluster}: {state}{blockers}{completion}",
            upgrade.name,
            upgrade.versions()
        ));
        for part in upgrade.parts.iter().filter(|_| scan.scopes.len() == 1) {
            let line = format!("          {:<24} {:<10} {}", part.name, part.count(), part.remarks());
            lines.push(line.trim_end().to_owned());
        }
    }
    if active.len() > UPGRADES_SHOWN {
        lines.push(format!("          and {} more", active.len() - UPGRADES_SHOWN));
    }
    if let Some(fleet) = scan.fleet {
        let all = counted(fleet.clusters, "cluster");
        lines.push(format!("{BOLD}fleet{BOLD:#}     {} of {all} available", grouped(fleet.available)));
    }
    lines
}

fn write_finding(out: &mut impl Write, scan: &ScanResult, finding: &Finding, redaction: Redaction) -> io::Result<()> {
    let style =
        if finding.severity == Severity::Critical { AnsiColor::Red } else { AnsiColor::Yellow }.on_default().bold();
    writeln!(
        out,
        "{style}{:<8}{style:#}  {BOLD}{}{BOLD:#}  {}",
        finding.severity.word(),
        finding.place(),
        finding.marked_title()
    )?;
    let mut row = |label: &str, text: &str| writeln!(out, "  {DIM}{label:<6}{DIM:#}  {text}");
    for (index, line) in textwrap::wrap(&redaction.text(&finding.explanation), WIDTH).iter().enumerate() {
        row(if index == 0 { "why" } else { "" }, line)?;
    }
    for change in &finding.changes {
        row("change", &summary::change(change, scan.now))?;
    }
    for subject in finding.subjects.iter().take(SUBJECTS_SHOWN) {
        let cluster = if scan.scopes.len() > 1 { format!("{}: ", subject.object.cluster) } else { String::new() };
        row("in", &format!("{cluster}{subject}"))?;
    }
    if finding.subjects.len() > SUBJECTS_SHOWN {
        row("", &format!("and {} more", finding.subjects.len() - SUBJECTS_SHOWN))?;
    }
    let symptoms = finding.all_symptoms();
    for (index, (branch, symptom)) in tree::branches(&symptoms).zip(&symptoms).take(SYMPTOMS_SHOWN).enumerate() {
        let Symptom { finding, link, .. } = symptom;
        let line = format!(
            "{branch}{}  {}  {DIM}({}: {}){DIM:#}",
            finding.place(),
            finding.title,
            link.certainty.word(),
            link.via
        );
        row(if index == 0 { "breaks" } else { "" }, &line)?;
    }
    if symptoms.len() > SYMPTOMS_SHOWN {
        row("", &format!("and {} more", symptoms.len() - SYMPTOMS_SHOWN))?;
    }
    // Each restart of a loop repeats the same lines.
    let mut quotes: Vec<(Source, String)> = Vec::new();
    let elsewhere: Vec<_> = symptoms.iter().filter(|symptom| symptom.finding.root != finding.root).collect();
    let (borrowed, own): (Vec<_>, Vec<_>) = finding
        .evidence
        .iter()
        .partition(|evidence| elsewhere.iter().any(|symptom| symptom.finding.evidence.contains(evidence)));
    for evidence in own.into_iter().chain(borrowed) {
        let quote = (evidence.source, shorten(&message::message_of(&redaction.text(&evidence.text)), 2 * WIDTH));
        if !quotes.contains(&quote) {
            quotes.push(quote);
        }
    }
    for (source, text) in quotes.iter().take(EVIDENCE_SHOWN) {
        row(if *source == Source::PreviousLog { "log" } else { source.word() }, text)?;
    }
    for command in &finding.next {
        row("next", command)?;
    }
    for (label, text) in [("remedy", &finding.remedy), ("see", &finding.link)] {
        if let Some(text) = text {
            row(label, text)?;
        }
    }
    let last = match finding.last_seen {
        Some(last) if !scan.is_timeless => format!(", last {} ago", time::brief(scan.now - last)),
        _ => String::new(),
    };
    row("id", &format!("{}  {DIM}x{}{last}{DIM:#}", finding.id, finding.count))?;
    writeln!(out)
}
