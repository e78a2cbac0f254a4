//! Reads the file of `--baseline`.

use std::{fs::File, io::Read, path::Path};

use color_eyre::{
    Result,
    eyre::{bail, ensure, eyre},
};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Deserializer;

use super::{args::Args, intake::Intake};
use crate::{
    diagnosis::Baseline,
    recording, report,
    session::{ScanResult, Session},
    source::replay,
    text,
    toml_file::repair_paste,
};

/// A sweep of 3,500 clusters writes about a quarter of this.
const SIZE_LIMIT: u64 = 512 << 20;
/// With fewer lines of each log, an error that goes on could be missed.
const FEWEST_LINES: i32 = 100;
const ADVICE: &str = "Write one with: ktriage scan -o json > before.json";

/// Enough of any JSON to tell what wrote it.
#[derive(Deserialize)]
struct Outline {
    schema: Option<u32>,
    findings: Option<IgnoredAny>,
    why: Option<IgnoredAny>,
    preflight: Option<IgnoredAny>,
}

/// Has the session compare its findings with those in this file.
pub async fn apply(path: &Path, args: &Args, session: &mut Session) -> Result<()> {
    let mut baseline = read(path, session).await?;
    let shortest = session.store().thresholds.rate_window.to_std().unwrap_or_default();
    baseline.are_logs_cut_short = args.cluster.tail.is_some_and(|lines| (0..FEWEST_LINES).contains(&lines))
        || args.cluster.since.is_some_and(|since| since < shortest);
    session.compare_with(baseline);
    Ok(())
}

/// A recording is diagnosed with the settings of `session`, as of its end.
async fn read(path: &Path, session: &Session) -> Result<Baseline> {
    let name = text::clean(&path.display().to_string()).into_owned();
    let unreadable = |error| eyre!("cannot read the baseline {name}: {}", text::reason(&error));
    if recording::is_recording(path) {
        let checkpoints = replay::Checkpoints::MadeWith(session.store().settings());
        let mut intake = Intake::new(replay::read(path, false, checkpoints).map_err(unreadable)?, session.fresh());
        while !intake.session.store().coverage().is_read()
            && let Some(observation) = intake.next().await
        {
            intake.take(observation);
        }
        intake.diagnose()?;
        ensure!(
            !intake.session.diagnosis().clusters.is_empty(),
            "the baseline {name} is a recording with nothing in it"
        );
        let report = serde_json::to_value(report::json::Report::of(&ScanResult::of(&intake.session)))?;
        return Ok(Baseline::new(name, report)?);
    }
    let file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    let is_too_large = file.metadata().map_err(unreadable)?.len() > SIZE_LIMIT || {
        let decoder = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(file);
        decoder.take(SIZE_LIMIT + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > SIZE_LIMIT
    };
    ensure!(!is_too_large, "the baseline {name} is larger than the limit of {} MiB", SIZE_LIMIT >> 20);
    parse(&name, &repair_paste(&String::from_utf8_lossy(&bytes)))
}

fn parse(name: &str, text: &str) -> Result<Baseline> {
    ensure!(!text.trim().is_empty(), "the baseline {name} is empty\n{ADVICE}");
    // A prompt, or what went to standard error, may stand before and after it.
    let before = text.split_inclusive('\n').take_while(|line| !line.trim_start().starts_with('{'));
    let json = &text[before.map(str::len).sum()..];
    match Outline::deserialize(&mut Deserializer::from_str(json)) {
        Ok(Outline { why: Some(_), .. } | Outline { preflight: Some(_), .. }) => {
            bail!("the baseline {name} is the output of why or preflight, which leave findings out\n{ADVICE}")
        }
        Ok(Outline { schema: Some(report::json::SCHEMA), findings: Some(_), .. }) => {
            let damaged = |error| eyre!("the baseline {name} is damaged: {}", text::reason(&error));
            Baseline::new(name.to_owned(), &mut Deserializer::from_str(json)).map_err(damaged)
        }
        Ok(Outline { schema: Some(schema), findings: Some(_), .. }) => {
            bail!("the baseline {name} has schema {schema}, and this release reads {}", report::json::SCHEMA)
        }
        Err(error) if json.contains("\"schema\"") => {
            let state = if error.is_eof() { "cut short" } else { "damaged" };
            bail!("the baseline {name} is {state}: {}", text::reason(&error))
        }
        _ => bail!("the baseline {name} is neither the JSON of a scan nor a recording\n{ADVICE}"),
    }
}
