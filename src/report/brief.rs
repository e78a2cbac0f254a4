//! What fits a chat message: each cause, what it breaks, since when, the next step, and the notes.

use super::{input::ReportInput, summary};
use crate::{
    diagnosis::{Finding, Upgrade, UpgradeState, extend_unique},
    model::{Note, Time},
    text::{self, counted, listed, shorten},
    time,
};

const CAUSE_LIMIT: usize = 5;
/// So many more causes get one line each.
const NAMED_LIMIT: usize = 10;
const PLACE_LIMIT: usize = 6;
const NOTE_LIMIT: usize = 5;
const TEXT_LIMIT: usize = 200;

/// All of its text is redacted.
pub struct Brief {
    pub headline: String,
    pub causes: Vec<Cause>,
    /// What follows the causes.
    pub remarks: Vec<Field>,
}

pub struct Cause {
    pub heading: String,
    pub fields: Vec<Field>,
    /// A command that only reads.
    pub next: Option<String>,
}

/// A label and its text.
pub type Field = (&'static str, String);

impl Brief {
    pub fn of(input: ReportInput<'_>) -> Self {
        let scan = input.scan;
        let loud: Vec<_> = scan.diagnosis.findings.iter().filter(|finding| finding.severity.is_loud()).collect();
        let (shown, others) = loud.split_at(loud.len().min(CAUSE_LIMIT));
        let when = if scan.is_timeless { String::new() } else { format!(" at {}", scan.now.format("%F %RZ")) };

        let mut remarks = Vec::new();
        remarks.extend(others.iter().take(NAMED_LIMIT).map(|finding| ("Also", heading(input, finding))));
        if others.len() > NAMED_LIMIT {
            remarks
                .push(("Also", format!("{}, in the full report", counted(others.len() - NAMED_LIMIT, "more finding"))));
        }
        let recovered = scan.diagnosis.findings.iter().filter(|finding| !finding.severity.is_loud());
        for (finding, time) in recovered.filter_map(|own| Some((own, own.recovered_at?))).take(CAUSE_LIMIT) {
            remarks.push(("Recovered", format!("at {}, {}: {}", time.format("%TZ"), finding.root, finding.title)));
        }
        if let Some(upgrade) = Upgrade::headline(&scan.diagnosis.upgrades).filter(|own| own.state != UpgradeState::None)
        {
            remarks.push(("Upgrade", format!("{} {}: {}", upgrade.name, upgrade.versions(), upgrade.state.word())));
        }
        remarks.extend(summary::outcome(scan).map(|outcome| ("Compared", outcome)));
        let is_on_cause =
            |note: &&Note| shown.iter().any(|own| input.session.notes_on(own).any(|other| **other == **note));
        let notes = input.session.notes().map(AsRef::as_ref).filter(|note| !is_on_cause(note));
        remarks.extend(latest_notes(input, notes));
        if !scan.gaps.is_empty() {
            remarks.push(("Not seen", summary::gaps_in_brief(&scan.gaps)));
        }
        Self {
            headline: input.redaction.text(&format!(
                "{} in {}{when}.",
                summary::conclusion(scan),
                summary::extent(scan)
            )),
            causes: shown.iter().map(|finding| Cause::of(input, finding)).collect(),
            remarks: redacted(input, remarks),
        }
    }

    pub fn text(&self) -> String {
        let line = |indent: &str, (label, text): &Field| format!("{indent}{label}: {text}");
        let mut lines = vec![self.headline.clone()];
        for (cause, number) in self.causes.iter().zip(1..) {
            lines.extend([String::new(), format!("{number}. {}", cause.heading)]);
            let next = cause.next.clone().map(|command| ("Next", command));
            lines.extend(cause.fields.iter().chain(&next).map(|field| line("   ", field)));
        }
        lines.extend(self.remarks.first().map(|_| String::new()));
        lines.extend(self.remarks.iter().map(|field| line("", field)));
        lines.join("\n") + "\n"
    }
}

impl Cause {
    fn of(input: ReportInput<'_>, finding: &Finding) -> Self {
        let scan = input.scan;
        let mut fields = Vec::new();
        if finding.awaits_symptoms() {
            fields.push(("Status", "Some symptoms have yet to clear, so the fix is not confirmed.".to_owned()));
        }
        let mut broken = Vec::new();
        let symptoms =
            finding.all_symptoms().into_iter().map(|symptom| symptom.finding).filter(|own| !own.is_recovered());
        extend_unique(
            &mut broken,
            symptoms.flat_map(|own| &own.places).filter(|place| !finding.places.contains(place)),
        );
        if !broken.is_empty() {
            let more = broken.split_off(broken.len().min(PLACE_LIMIT)).len();
            let more = if more == 0 { String::new() } else { format!(" and {more} more") };
            fields.push(("Breaks", broken.into_iter().map(String::as_str).collect::<Vec<_>>().join(", ") + &more));
        }
        // A fault may be older than the oldest line or event that was read.
        let label = if finding.began.is_some() { "Since" } else { "Seen since" };
        let onset = finding.since().filter(|onset| *onset <= scan.now || scan.is_timeless);
        fields.extend(onset.map(|onset| (label, since(onset, scan.now, scan.is_timeless))));
        fields.extend(finding.changes.first().map(|change| ("Changed", summary::change(change, scan.now))));
        fields.extend(finding.remedy.clone().map(|remedy| ("Remedy", remedy)));
        fields.extend(latest_notes(input, input.session.notes_on(finding).map(AsRef::as_ref)));

        Self {
            heading: input.redaction.text(&heading(input, finding)),
            fields: redacted(input, fields),
            next: finding.next.first().map(|command| input.redaction.text(command)),
        }
    }
}

fn heading(input: ReportInput<'_>, finding: &Finding) -> String {
    let clusters =
        if input.scan.scopes.len() > 1 { format!(" on {}", listed(finding.clusters())) } else { String::new() };
    let others =
        if finding.places.len() > 1 { format!(" and {} more", finding.places.len() - 1) } else { String::new() };
    format!("{}, {}{others}{clusters}: {}", finding.severity.word(), finding.root, finding.marked_title())
}

fn since(onset: Time, now: Time, is_timeless: bool) -> String {
    let stamp = onset.format(if onset.date_naive() == now.date_naive() && !is_timeless { "%RZ" } else { "%F %RZ" });
    if is_timeless { stamp.to_string() } else { format!("{stamp} ({})", time::brief(now - onset)) }
}

fn latest_notes<'n>(input: ReportInput<'_>, notes: impl Iterator<Item = &'n Note>) -> Vec<Field> {
    let field = |note: &Note| {
        // A secret that spans lines is recognised only while the lines are apart.
        let words = input.redaction.text(&note.text).split_whitespace().collect::<Vec<_>>().join(" ");
        ("Note", format!("{} at {}: {}", note.author, note.time.format("%RZ"), text::clean(&words)))
    };
    let mut fields: Vec<_> = notes.map(field).collect();
    let earlier = fields.drain(..fields.len().saturating_sub(NOTE_LIMIT)).count();
    if earlier > 0 {
        fields.push(("Note", format!("{earlier} earlier, in the full report")));
    }
    fields
}

/// Text is cut after it is redacted, so that no credential is cut in two.
fn redacted(input: ReportInput<'_>, fields: Vec<Field>) -> Vec<Field> {
    fields.into_iter().map(|(label, text)| (label, shorten(&input.redaction.text(&text), TEXT_LIMIT))).collect()
}
