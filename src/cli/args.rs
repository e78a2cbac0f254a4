//! The command line. Flags read as in kubectl and stern.

use std::{path::PathBuf, time::Duration};

use anstream::ColorChoice;
use clap::{Parser, Subcommand, ValueEnum};
use color_eyre::{Result, eyre::ensure};
use regex::Regex;

use super::{clusters::Clusters, config::Config};
use crate::{
    report::lines,
    source::live::{Limits, Login, NameFilter, Namespaces, Options, SpokePattern, Window},
    toml_file::parse_duration,
    triage::Severity,
};

/// Says what is broken on a Kubernetes, OpenShift or ACM cluster, and why. It only reads.
#[derive(Debug, Parser)]
#[command(name = "ktriage", version, max_term_width = 110, subcommand_precedence_over_arg = true)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Log files to open instead of a cluster: plain, gzip or zstd, or - for standard input
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub settings: SettingsArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Open the dashboard on a built-in hub that runs into five faults
    Demo,
    /// Print the findings once, with no screen
    #[command(
        after_help = "Exit codes: 0 all read and nothing found, 1 findings, 2 could not run, 3 nothing found but some was not read"
    )]
    Scan(ScanArgs),
    /// Print logs as they arrive, with faults highlighted
    Tail(TailArgs),
    /// List, show or check the known failures
    #[command(subcommand)]
    Signatures(SignaturesCommand),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// A kubeconfig file, instead of KUBECONFIG or ~/.kube/config. Repeat it, or quote a glob, for several clusters
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Vec<PathBuf>,
    /// Contexts, instead of the current one
    #[arg(long, global = true, value_name = "A,B", value_delimiter = ',')]
    context: Vec<String>,
    /// Where a managed cluster's kubeconfig is, such as 'DIR/{cluster}/kubeconfig', for attaching it from the Fleet tab
    #[arg(long, global = true, value_name = "PATTERN", value_parser = |text: &str| SpokePattern::try_from(text.to_owned()))]
    pub spoke_kubeconfig: Option<SpokePattern>,
    /// Namespaces, by name or glob [default: those of agents and operators]
    #[arg(short, long, global = true, value_name = "A,B", value_delimiter = ',')]
    namespace: Vec<String>,
    /// All namespaces
    #[arg(short = 'A', long, global = true)]
    all_namespaces: bool,
    /// Only pods with these labels
    #[arg(short = 'l', long, global = true)]
    selector: Option<String>,
    /// Only the logs of containers whose name matches
    #[arg(short, long, global = true, value_name = "REGEX")]
    container: Option<Regex>,
    /// The user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    impersonate: Option<String>,
    /// How far back to read each log at first
    #[arg(short, long, global = true, value_name = "DURATION", default_value = "1h", value_parser = parse_duration)]
    since: Duration,
    /// How many lines of each log to read at first, or -1 for all
    #[arg(long, global = true, value_name = "LINES", default_value_t = 1000, allow_negative_numbers = true, value_parser = clap::value_parser!(i32).range(-1..))]
    tail: i32,
    /// Do not check the server's certificate
    #[arg(long, global = true)]
    insecure_skip_tls_verify: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct SettingsArgs {
    /// The configuration file, instead of config.toml in the config folder
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A folder or file of further signatures
    #[arg(long, global = true, value_name = "DIR")]
    pub signatures: Vec<PathBuf>,
    /// A theme in the config folder, or a file
    #[arg(long, global = true, value_name = "NAME")]
    pub theme: Option<String>,
    /// A keymap in the config folder, or a file
    #[arg(long, global = true, value_name = "NAME")]
    pub keymap: Option<String>,
    /// Draw with ASCII characters only
    #[arg(long, global = true)]
    pub ascii: bool,
    /// Ring the terminal's bell when a finding turns critical
    #[arg(long, global = true)]
    pub bell: bool,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: When,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum When {
    Auto,
    Always,
    Never,
}

impl From<When> for ColorChoice {
    fn from(when: When) -> Self {
        match when {
            When::Auto => Self::Auto,
            When::Always => Self::Always,
            When::Never => Self::Never,
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct ScanArgs {
    /// Log files to read instead of a cluster: plain, gzip or zstd, or - for standard input
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The form of the report
    #[arg(short, long, default_value = "text")]
    pub output: ScanFormat,
    /// The least severity that gives exit code 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    pub fail_on: Severity,
    /// Watch for this long before reporting
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_duration)]
    pub duration: Option<Duration>,
    /// Wait until an upgrade is complete with nothing critical open, and exit with 1 if the time runs out first
    #[arg(long)]
    pub until_upgraded: bool,
    /// Exit with 0, and not 3, when there are only gaps
    #[arg(long)]
    pub allow_gaps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ScanFormat {
    Text,
    Json,
}

#[derive(Debug, clap::Args)]
pub struct TailArgs {
    /// Only pods whose name matches
    #[arg(value_name = "POD-REGEX")]
    pub pod: Option<Regex>,
    /// Only lines that match one of these
    #[arg(short, long, value_name = "REGEX")]
    pub include: Vec<Regex>,
    /// No lines that match
    #[arg(short, long, value_name = "REGEX")]
    pub exclude: Vec<Regex>,
    /// No pods whose name matches
    #[arg(long, value_name = "REGEX")]
    pub exclude_pod: Vec<Regex>,
    /// No containers whose name matches
    #[arg(short = 'E', long, value_name = "REGEX")]
    pub exclude_container: Vec<Regex>,
    /// Put the kubelet's time before each line
    #[arg(short, long)]
    pub timestamps: bool,
    /// Exit once every log has been read
    #[arg(long)]
    pub no_follow: bool,
    /// The form of each line
    #[arg(short, long, default_value = "text")]
    pub output: lines::Format,
}

#[derive(Debug, Subcommand)]
pub enum SignaturesCommand {
    /// One line for each signature
    List,
    /// All about one signature
    Show { id: String },
    /// Run the examples that the signatures carry
    Check {
        /// Folders or files to check besides the usual ones
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
}

impl ClusterArgs {
    pub fn clusters(&self, config: &Config) -> Result<Clusters> {
        let common = Login {
            impersonate: self.impersonate.clone(),
            insecure: self.insecure_skip_tls_verify,
            ..Login::default()
        };
        Ok(Clusters::new(common, self.kubeconfig.clone(), &self.context, self.options(config.limits))?)
    }

    /// A glob that the shell has expanded leaves all but its first match as paths.
    pub fn refuse_with(&self, paths: &[PathBuf]) -> Result<()> {
        let is_alike = |path: &PathBuf| {
            self.kubeconfig.iter().any(|file| {
                file.file_name() == path.file_name()
                    || file.parent() == path.parent() && file.extension() == path.extension()
            })
        };
        ensure!(
            paths.is_empty() || !paths.iter().all(is_alike),
            "--kubeconfig takes one file, and more were given\nPut the pattern in quotes: --kubeconfig 'DIR/*/kubeconfig'"
        );
        Ok(())
    }

    /// Those for findings, kept up to date.
    fn options(&self, limits: Limits) -> Options {
        Options {
            namespaces: if self.all_namespaces {
                Namespaces::All
            } else {
                Namespaces::named(self.namespace.iter().map(String::as_str))
            },
            selector: self.selector.clone(),
            pods: NameFilter::default(),
            containers: NameFilter { include: self.container.clone(), exclude: Vec::new() },
            window: Window { since: self.since, tail: u32::try_from(self.tail).ok() },
            follow: true,
            evidence: true,
            limits,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_go_before_or_after_the_command() {
        for line in ["ktriage -n a,b* -n c --tail -1 scan -o json", "ktriage scan -o json -n a,b* -n c --tail -1"] {
            let args = Args::parse_from(line.split(' '));
            let options = args.cluster.options(Limits::default());
            assert_eq!(options.namespaces, Namespaces::Named(["a", "b*", "c"].map(String::from).to_vec()));
            assert_eq!(options.window.tail, None);
            assert!(matches!(args.command, Some(Command::Scan(ScanArgs { output: ScanFormat::Json, .. }))));
        }
    }
}
