//! Flags, configuration, and the loops that wire the other modules together.

mod args;
mod clusters;
mod config;
mod dashboard;
mod intake;
mod scan;
mod signatures;
mod tail;
mod terminal;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use args::{Args, Command};
use clap::{CommandFactory, FromArgMatches};
use color_eyre::{Result, config::HookBuilder};
use config::Config;
use tokio::signal::unix::{SignalKind, signal};

use crate::ui::{self, Keymap};

/// The exit code for "could not run".
const FAILURE: u8 = 2;

/// Runs the command line of the current process.
#[must_use]
pub fn main() -> ExitCode {
    let args = Args::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit());
    match run(&args) {
        Ok(code) => code,
        // Whoever was reading has seen enough.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            warn(format_args!("{error:#}"));
            ExitCode::from(FAILURE)
        }
    }
}

/// As a plugin, its help speaks of `kubectl triage` or `oc triage`.
fn command() -> clap::Command {
    let own =
        std::env::args_os().next().and_then(|path| Some(std::path::Path::new(&path).file_name()?.to_str()?.to_owned()));
    match own.as_deref() {
        Some(plugin @ ("kubectl-triage" | "oc-triage")) => Args::command().bin_name(plugin.replace('-', " ")),
        _ => Args::command(),
    }
}

/// What these print does not depend on the configuration, so a broken one cannot keep them from working.
fn fixed_text(command: Option<&Command>) -> io::Result<Option<Vec<u8>>> {
    let mut text = Vec::new();
    match command {
        Some(Command::Completions { shell }) => {
            clap_complete::generate(*shell, &mut Args::command(), "ktriage", &mut text);
        }
        Some(Command::Config) => text.extend(config::SAMPLE.as_bytes()),
        Some(Command::Man) => {
            let mut whole = Args::command();
            clap_mangen::Man::new(whole.clone()).render(&mut text)?;
            // One page says it all, so that no other needs installing.
            for subcommand in
                whole.get_subcommands_mut().filter(|subcommand| matches!(subcommand.get_name(), "scan" | "tail"))
            {
                let mut options = Vec::new();
                clap_mangen::Man::new(subcommand.clone()).render_options_section(&mut options)?;
                let heading = format!(".SH OPTIONS OF {}", subcommand.get_name().to_uppercase());
                text.extend(String::from_utf8_lossy(&options).replace(".SH OPTIONS", &heading).bytes());
            }
        }
        _ => return Ok(None),
    }
    Ok(Some(text))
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
    let config = Config::load(args)?;
    // Streams are read on one thread, and analysed and drawn on this one.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let outcome = runtime.block_on(async {
        // With this caught, a file past `ulimit -f` is a failed write and not the end of the program.
        let _too_large = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
        match &args.command {
            None | Some(Command::Demo) => dashboard::run(args, &config, args.command.is_some()).await,
            Some(Command::Scan(scan)) => scan::run(args, scan, &config).await,
            Some(Command::Tail(tail)) => tail::run(args, tail, &config).await,
            Some(Command::Signatures(command)) => signatures::run(command, &config),
            Some(Command::Keys) => print(ui::key_reference(&Keymap::load(&config.keymap_files()?)?).as_bytes()),
            Some(Command::Completions { .. } | Command::Config | Command::Man) => Ok(ExitCode::SUCCESS),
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
fn warn(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "ktriage: {message}");
}
