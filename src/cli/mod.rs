//! Flags, configuration, and the loops that wire the other modules together.

mod args;
mod baseline;
mod clusters;
mod config;
mod dashboard;
mod intake;
mod progress;
mod scan;
mod scope;
mod search;
mod signatures;
mod stderr;
mod tail;
mod terminal;

use std::{
    ffi::OsStr,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use args::{Args, Command};
use clap::{CommandFactory, FromArgMatches};
use color_eyre::{Report, Result, config::HookBuilder, eyre::ensure};
use config::Config;
use stderr::warn;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    source::live,
    ui::{self, Keymap},
};

/// The exit code for "could not run".
const FAILURE: u8 = 2;

/// Runs the command line of the current process.
#[must_use]
pub fn main() -> ExitCode {
    let args = Args::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit());
    match run(&args) {
        Ok(code) => code,
        // The reader, such as `head`, has closed the pipe.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            warn(format_args!("{error:#}"));
            ExitCode::from(FAILURE)
        }
    }
}

fn is_broken_pipe(error: &Report) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// When it runs as a plugin, its help says `kubectl triage` or `oc triage`.
fn command() -> clap::Command {
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    match program.file_name().and_then(OsStr::to_str) {
        Some(plugin @ ("kubectl-triage" | "oc-triage")) => Args::command().bin_name(plugin.replace('-', " ")),
        _ => Args::command(),
    }
}

/// The output of the commands that need no configuration. They work even if config.toml is broken.
fn fixed_text(command: Option<&Command>) -> io::Result<Option<Vec<u8>>> {
    let mut text = Vec::new();
    match command {
        Some(Command::Completions { shell }) => {
            clap_complete::generate(*shell, &mut Args::command(), "ktriage", &mut text);
        }
        Some(Command::Config) => text.extend(config::SAMPLE.as_bytes()),
        Some(Command::Man) => write_manual(&mut text)?,
        _ => return Ok(None),
    }
    Ok(Some(text))
}

/// The subcommands' options go on the same page, so that there is only one to install.
fn write_manual(text: &mut Vec<u8>) -> io::Result<()> {
    let command = Args::command();
    clap_mangen::Man::new(command.clone()).render(text)?;
    for subcommand in command
        .get_subcommands()
        .filter(|subcommand| matches!(subcommand.get_name(), "scan" | "preflight" | "why" | "tail" | "search"))
    {
        let mut options = Vec::new();
        clap_mangen::Man::new(subcommand.clone()).render_options_section(&mut options)?;
        let heading = format!(".SH OPTIONS OF {}", subcommand.get_name().to_uppercase());
        text.extend(String::from_utf8_lossy(&options).replace(".SH OPTIONS", &heading).bytes());
    }
    Ok(())
}

fn print(text: &[u8]) -> Result<ExitCode> {
    io::stdout().write_all(text)?;
    Ok(ExitCode::SUCCESS)
}

fn run(args: &Args) -> Result<ExitCode> {
    install_hooks()?;
    if let Some(text) = fixed_text(args.command.as_ref())? {
        return print(&text);
    }
    let takes_baseline = matches!(args.command, None | Some(Command::Demo | Command::Scan(_)));
    ensure!(args.baseline.is_none() || takes_baseline, "--baseline is for scan and the dashboard");
    let config = Config::load(args)?;
    // Streams are read on one thread, and analysed and drawn on this one.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let outcome = runtime.block_on(async {
        // With SIGXFSZ handled, a write past `ulimit -f` fails instead of killing the process.
        let _too_large = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
        match &args.command {
            None | Some(Command::Demo) => dashboard::run(args, &config).await,
            Some(Command::Scan(scan)) => scan::run(args, scan, &config).await,
            Some(Command::Preflight(report)) => scan::preflight(args, report, &config).await,
            Some(Command::Why(why)) => scan::why(args, why, &config).await,
            Some(Command::Tail(tail)) => tail::run(args, tail, &config).await,
            Some(Command::Search(search)) => search::run(args, search, &config).await,
            Some(Command::Signatures(command)) => signatures::run(command, &config),
            Some(Command::Keys) => print(ui::key_reference(&Keymap::load(&config.keymap_files()?)?).as_bytes()),
            // These were printed above.
            Some(Command::Completions { .. } | Command::Config | Command::Man) => Ok(ExitCode::SUCCESS),
        }
    });
    runtime.block_on(live::finish_saving_tokens());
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
