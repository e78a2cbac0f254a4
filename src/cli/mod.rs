//! Flags, configuration, and the loops that wire the other modules together.

mod args;
mod clusters;
mod config;
mod dashboard;
mod scan;
mod signatures;
mod tail;
mod terminal;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use args::{Args, Command};
use clap::{CommandFactory, Parser};
use color_eyre::{Result, config::HookBuilder};
use config::Config;

/// The exit code for "could not run".
const FAILURE: u8 = 2;

/// Runs the command line of the current process.
#[must_use]
pub fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(code) => code,
        // Whoever was reading has seen enough.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            complain(format_args!("{error:#}"));
            ExitCode::from(FAILURE)
        }
    }
}

fn run(args: &Args) -> Result<ExitCode> {
    install_hooks()?;
    if let Some(Command::Completions { shell }) = args.command {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Args::command(), "ktriage", &mut script);
        io::stdout().write_all(&script)?;
        return Ok(ExitCode::SUCCESS);
    }
    let config = Config::load(&args.settings)?;
    // Streams are read on one thread, and analysed and drawn on this one.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let outcome = runtime.block_on(async {
        match &args.command {
            None => {
                dashboard::run(
                    args,
                    &config,
                    if args.paths.is_empty() { dashboard::Subject::Cluster } else { dashboard::Subject::Files },
                )
                .await
            }
            Some(Command::Demo) => dashboard::run(args, &config, dashboard::Subject::Demo).await,
            Some(Command::Scan(scan)) => scan::run(args, scan, &config).await,
            Some(Command::Tail(tail)) => tail::run(args, tail, &config).await,
            Some(Command::Signatures(command)) => signatures::run(command, &config),
            Some(Command::Completions { .. }) => Ok(ExitCode::SUCCESS),
        }
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

/// A panic on any thread ends the program, with the terminal restored first so that the report can be read.
fn install_hooks() -> Result<()> {
    let (panic_hook, error_hook) = HookBuilder::default().try_into_hooks()?;
    error_hook.install()?;
    std::panic::set_hook(Box::new(move |panic| {
        terminal::restore();
        let _ = writeln!(io::stderr(), "{}", panic_hook.panic_report(panic));
        std::process::exit(FAILURE.into());
    }));
    Ok(())
}

/// Unlike `eprintln!`, it survives a terminal that has gone away.
fn complain(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "ktriage: {message}");
}
