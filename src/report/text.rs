//! The output of `scan`, for people.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::{
    analysis::message,
    redact::Redaction,
    text::{counted, grouped, shorten},
    time,
    triage::{Finding, ScanResult, Severity, Source, UpgradeState},
};

const WIDTH: usize = 100;
const SUBJECTS_SHOWN: usize = 3;
const UPGRADES_SHOWN: usize = 10;
const EVIDENCE_SHOWN: usize = 4;
const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();

/// Writes colour codes always. The stream that it is given removes them where they are not wanted.
/// The caller redacts the whole. Text that is wrapped or cut short here is redacted before that.
pub fn write(out: &mut impl Write, verdict: &ScanResult, redaction: Redaction) -> io::Result<()> {
    let (loud, quiet): (Vec<_>, Vec<_>) =
        verdict.findings.iter().partition(|finding| finding.severity > Severity::Info);
    for finding in &loud {
        write_finding(out, verdict, finding, redaction)?;
    }
    for finding in &quiet {
        let label = if finding.muted { "muted" } else { "info" };
        writeln!(
            out,
            "{DIM}{label:<8}{DIM:#}  {}  {}  {DIM}x{}  {}{DIM:#}",
            finding.place(),
            finding.title,
            finding.count,
            finding.id
        )?;
    }
    let has_summary = write_upgrades_and_fleet(out, verdict)?;
    let gaps = &verdict.gaps;
    let style = AnsiColor::Yellow.on_default();
    for gap in gaps {
        writeln!(out, "{style}not seen{style:#}  {}: {}", gap.what, gap.why)?;
    }
    if has_summary || !quiet.is_empty() || !gaps.is_empty() {
        writeln!(out)?;
    }

    let (conclusion, read) = (super::conclusion(verdict), super::extent(verdict));
    let caveat = if gaps.is_empty() { String::new() } else { format!(" Incomplete: {}.", counted(gaps.len(), "gap")) };
    writeln!(out, "{BOLD}{conclusion}{BOLD:#} in {read}.{caveat}")
}

/// Says whether there was anything to write.
fn write_upgrades_and_fleet(out: &mut impl Write, verdict: &ScanResult) -> io::Result<bool> {
    let active: Vec<_> = verdict.upgrades.iter().filter(|chain| chain.state != UpgradeState::None).collect();
    for chain in active.iter().take(UPGRADES_SHOWN) {
        let cluster = if verdict.scopes.len() > 1 { format!(" on {}", chain.cluster) } else { String::new() };
        let blockers =
            if chain.blocked_by.is_empty() { String::new() } else { format!(" by {}", chain.blocked_by.join(", ")) };
        writeln!(
            out,
            "{BOLD}upgrade{BOLD:#}   {} {}{cluster}: {}{blockers}",
            chain.name,
            chain.versions(),
            chain.state.word()
        )?;
    }
    if active.len() > UPGRADES_SHOWN {
        writeln!(out, "          and {} more", active.len() - UPGRADES_SHOWN)?;
    }
    if let Some(fleet) = verdict.fleet {
        writeln!(
            out,
            "{BOLD}fleet{BOLD:#}     {} of {} available",
            grouped(fleet.available),
            counted(fleet.clusters, "cluster")
        )?;
    }
    Ok(!active.is_empty() || verdict.fleet.is_some())
}

fn write_finding(
    out: &mut impl Write,
    verdict: &ScanResult,
    finding: &Finding,
    redaction: Redaction,
) -> io::Result<()> {
    let style =
        if finding.severity == Severity::Critical { AnsiColor::Red } else { AnsiColor::Yellow }.on_default().bold();
    writeln!(
        out,
        "{style}{:<8}{style:#}  {BOLD}{}{BOLD:#}  {}",
        finding.severity.word(),
        finding.place(),
        finding.title
    )?;
    let mut row = |label: &str, text: &str| writeln!(out, "  {DIM}{label:<6}{DIM:#}  {text}");
    for (index, line) in textwrap::wrap(&redaction.text(&finding.explanation), WIDTH).iter().enumerate() {
        row(if index == 0 { "why" } else { "" }, line)?;
    }
    for subject in finding.subjects.iter().take(SUBJECTS_SHOWN) {
        let cluster = if verdict.scopes.len() > 1 { format!("{}: ", subject.object.cluster) } else { String::new() };
        row("in", &format!("{cluster}{subject}"))?;
    }
    if let Some(more) = finding.subjects.len().checked_sub(SUBJECTS_SHOWN).filter(|&more| more > 0) {
        row("", &format!("and {more} more"))?;
    }
    // Each restart of a loop repeats the same lines.
    let mut quotes: Vec<(Source, String)> = Vec::new();
    for evidence in &finding.evidence {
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
        text.iter().try_for_each(|text| row(label, text))?;
    }
    let last = finding
        .last_seen
        .filter(|_| !verdict.is_timeless)
        .map(|last| format!(", last {} ago", time::brief(verdict.now - last)));
    row("id", &format!("{}  {DIM}x{}{}{DIM:#}", finding.id, finding.count, last.unwrap_or_default()))?;
    writeln!(out)
}
