//! `ktriage signatures`.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use color_eyre::{Result, eyre::eyre};

use super::{args::SignaturesCommand, config::Config};
use crate::{analysis::examples, report, text::counted};

pub fn run(command: &SignaturesCommand, config: &Config) -> Result<ExitCode> {
    let mut out = io::stdout().lock();
    match command {
        SignaturesCommand::List => report::signatures::list(&mut out, &*config.catalogue(&[])?)?,
        SignaturesCommand::Show { id } => {
            let catalogue = config.catalogue(&[])?;
            let signature = catalogue.signatures().find(|signature| *signature.id == **id);
            let signature = signature.ok_or_else(|| {
                eyre!("there is no signature \"{}\"\nSee them all with: ktriage signatures list", id.escape_debug())
            })?;
            report::signatures::show(&mut out, signature)?;
        }
        SignaturesCommand::Check { paths } => {
            let catalogue = config.catalogue(paths)?;
            let result = examples::check(&catalogue);
            for failure in &result.failures {
                writeln!(out, "{failure}")?;
            }
            writeln!(
                out,
                "{}, {}, {} failed",
                counted(catalogue.signatures().count(), "signature"),
                counted(result.examples, "example"),
                result.failures.len()
            )?;
            if !result.failures.is_empty() {
                return Ok(ExitCode::FAILURE);
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
