//! The output of `scan`, for people.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::{
    analysis::message,
    model::{
        text::{counted, shorten},
        time,
    },
    triage::{Finding, Severity, Source, Triage},
};

const WIDTH: usize = 100;
const SUBJECTS_SHOWN: usize = 3;
const EVIDENCE_SHOWN: usize = 4;
const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();

/// Writes colour codes always. The stream that it is given removes them where they are not wanted.
pub fn write(out: &mut impl Write, triage: &Triage) -> io::Result<()> {
    let (loud, quiet): (Vec<_>, Vec<_>) =
        triage.findings().iter().partition(|finding| finding.severity > Severity::Info);
    for finding in &loud {
        write_finding(out, triage, finding)?;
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
    let gaps = triage.coverage().gaps();
    let style = AnsiColor::Yellow.on_default();
    for gap in &gaps {
        writeln!(out, "{style}not seen{style:#}  {}: {}", gap.what, gap.why)?;
    }
    if !quiet.is_empty() || !gaps.is_empty() {
        writeln!(out)?;
    }

    let counts = [Severity::Critical, Severity::Warning]
        .map(|severity| format!("{} {}", super::count(triage, severity), severity.word()));
    let verdict = match (loud.is_empty(), quiet.is_empty()) {
        (true, true) => "No findings".to_owned(),
        (true, false) => "Nothing above info".to_owned(),
        (false, _) => counts.join(", "),
    };
    let places = triage
        .coverage()
        .clusters()
        .filter(|(scope, _)| !scope.cluster.is_empty())
        .map(|(scope, _)| format!(" ({}, {})", scope.cluster, scope.label));
    let caveat = if gaps.is_empty() { String::new() } else { format!(" Incomplete: {}.", counted(gaps.len(), "gap")) };
    writeln!(out, "{BOLD}{verdict}{BOLD:#} in {}{}.{caveat}", super::what_was_read(triage), places.collect::<String>())
}

fn write_finding(out: &mut impl Write, triage: &Triage, finding: &Finding) -> io::Result<()> {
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
    for (index, line) in textwrap::wrap(&finding.explanation, WIDTH).iter().enumerate() {
        row(if index == 0 { "why" } else { "" }, line)?;
    }
    for subject in finding.subjects.iter().take(SUBJECTS_SHOWN) {
        row("in", &subject.to_string())?;
    }
    if let Some(more) = finding.subjects.len().checked_sub(SUBJECTS_SHOWN).filter(|&more| more > 0) {
        row("", &format!("and {more} more"))?;
    }
    // Each restart of a loop repeats the same lines.
    let mut quotes: Vec<(Source, String)> = Vec::new();
    for evidence in &finding.evidence {
        let quote = (evidence.source, shorten(&message::essence(&evidence.text), 2 * WIDTH));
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
        .filter(|_| !triage.coverage().is_offline())
        .map(|last| format!(", last {} ago", time::brief(triage.now() - last)));
    row("id", &format!("{}  {DIM}x{}{}{DIM:#}", finding.id, finding.count, last.unwrap_or_default()))?;
    writeln!(out)
}
