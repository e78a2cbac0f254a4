//! The command line. Flags read as in kubectl and stern.

use std::{path::PathBuf, time::Duration};

use anstream::ColorChoice;
use clap::{Parser, Subcommand, ValueEnum};
use regex::Regex;

use crate::{
    diagnosis::Severity,
    model::SpokePattern,
    redact::Redaction,
    report::{lines, matches},
    toml_file::parse_duration,
};

const EXAMPLES: &str = "Examples:
  ktriage                            the agent and operator namespaces of the current context
  ktriage demo                       a built-in incident, with no cluster
  ktriage must-gather.tar.gz         the same screens from an archive
  ktriage scan -o markdown           a report for the ticket
  ktriage why deploy/web -n shop     one object: its cause, what it breaks, and what changed
  ktriage search -i 'timed out'      every matching line of every log, previous ones too
  ktriage scan --brief               the causes in a few lines, for a chat
  ktriage preflight                  whether it is safe to start an upgrade
  ktriage scan --baseline old.json   what is new, worse or fixed since an earlier scan
  ktriage --record FILE --share      while a colleague runs: ktriage FILE --follow";

const SEARCH_NOTES: &str =
    "As in every command, -c, -n, -l and -A choose containers, namespaces, labels and all namespaces.
For grep's, use --count, --line-number, --files-with-matches and --after-context.

Exit codes: 0 a line matched, 1 none did, 2 could not run, or none matched and a log that exists could not be read";

/// Says what is broken on a Kubernetes, OpenShift or ACM cluster, and why. It only reads.
#[derive(Debug, Parser)]
#[command(name = "ktriage", version, max_term_width = 110, subcommand_precedence_over_arg = true, after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// What to open instead of a cluster: must-gathers, support bundles, dumps, saved objects, pasted output, logs, a recording, or - for standard input
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Compare the findings with an earlier scan's JSON or a recording
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub recording: RecordingArgs,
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
    /// Say whether it is safe to start an upgrade
    #[command(
        after_help = "Exit codes: 0 every check passed, 1 hazards, 2 could not run, 3 no hazard found but some was not checked"
    )]
    Preflight(ReportArgs),
    /// Say why one object fails, what it breaks and what changed
    #[command(
        after_help = "Exit codes: 0 it looks healthy, 1 findings, 2 could not run, 3 nothing found but some was not read"
    )]
    Why(WhyArgs),
    /// Print logs as they arrive, with faults highlighted
    Tail(TailArgs),
    /// Print the lines that match, from the whole of every log in scope
    #[command(after_help = SEARCH_NOTES)]
    Search(SearchArgs),
    /// List, show or check the known failures
    #[command(subcommand)]
    Signatures(SignaturesCommand),
    /// Print a commented config.toml with the defaults
    Config,
    /// Print the keys and commands of the dashboard, as they are bound
    Keys,
    /// Print the manual page
    #[command(hide = true)]
    Man,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// A kubeconfig file, instead of KUBECONFIG or ~/.kube/config. Repeat it, or quote a glob, for several clusters
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Vec<PathBuf>,
    /// Contexts, instead of the current one
    #[arg(long, global = true, value_name = "A,B", value_delimiter = ',')]
    pub context: Vec<String>,
    /// Where a managed cluster's kubeconfig is, such as 'DIR/{cluster}/kubeconfig', for the Fleet tab and suggested commands
    #[arg(long, global = true, value_name = "PATTERN", value_parser = |text: &str| SpokePattern::try_from(text.to_owned()))]
    pub spoke_kubeconfig: Option<SpokePattern>,
    /// Namespaces, by name or glob [default: those of agents and operators]
    #[arg(short, long, global = true, value_name = "A,B", value_delimiter = ',')]
    pub namespace: Vec<String>,
    /// A scope that is named in config.toml
    #[arg(long, global = true, value_name = "NAME")]
    pub scope: Option<String>,
    /// All namespaces
    #[arg(short = 'A', long, global = true)]
    pub all_namespaces: bool,
    /// Only pods with these labels
    #[arg(short = 'l', long, global = true)]
    pub selector: Option<String>,
    /// Only the logs of containers whose name matches
    #[arg(short, long, global = true, value_name = "REGEX")]
    pub container: Option<Regex>,
    /// The user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    pub impersonate: Option<String>,
    /// A group to impersonate, with --as. It can be repeated
    #[arg(long, global = true, value_name = "GROUP")]
    pub as_group: Vec<String>,
    /// A cluster in the kubeconfig, instead of the context's
    #[arg(long, global = true, value_name = "NAME")]
    pub cluster: Option<String>,
    /// A user in the kubeconfig, instead of the context's
    #[arg(long, global = true, value_name = "NAME")]
    pub user: Option<String>,
    /// The address of the API server. With --token, no kubeconfig is needed
    #[arg(long, global = true, value_name = "URL")]
    pub server: Option<String>,
    /// A bearer token to log in with
    #[arg(long, global = true, allow_hyphen_values = true)]
    pub token: Option<String>,
    /// A file with the certificates to check the server's against
    #[arg(long, global = true, value_name = "FILE")]
    pub certificate_authority: Option<String>,
    /// How long to wait for an answer, such as 5s or 2m. It does not end watches and follows [default: 8s to 70s, by request]
    #[arg(long, global = true, value_name = "DURATION", value_parser = parse_timeout)]
    pub request_timeout: Option<Duration>,
    /// How far back to read each log at first [default: 1h; for search, all of it]
    #[arg(short, long, global = true, value_name = "DURATION", value_parser = parse_duration)]
    pub since: Option<Duration>,
    /// How many lines of each log to read at first, or -1 for all [default: 1000]
    #[arg(long, global = true, value_name = "LINES", allow_negative_numbers = true, value_parser = clap::value_parser!(i32).range(-1..))]
    pub tail: Option<i32>,
    /// Do not check the server's certificate
    #[arg(long, global = true)]
    pub insecure_skip_tls_verify: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Recording")]
pub struct RecordingArgs {
    /// Record all that is seen to this new file
    #[arg(long, global = true, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Let your group read a recording and add notes to it
    #[arg(long, global = true)]
    pub share: bool,
    /// Keep reading a recording as it is written
    #[arg(short, long, global = true)]
    pub follow: bool,
    /// The name to sign notes with [default: your login name]
    #[arg(long, global = true, value_name = "NAME")]
    pub author: Option<String>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Settings")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct SettingsArgs {
    /// The configuration file, instead of config.toml in the config folder
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A folder or file of further signatures
    #[arg(long, global = true, value_name = "DIR")]
    pub signatures: Vec<PathBuf>,
    /// default, dark, light, high-contrast, colour-blind, mono, one in the config folder, or a file
    #[arg(long, global = true, value_name = "NAME")]
    pub theme: Option<String>,
    /// default, vim, emacs, one in the config folder, or a file
    #[arg(long, global = true, value_name = "NAME")]
    pub keymap: Option<String>,
    /// Draw with ASCII characters only
    #[arg(long, global = true)]
    pub ascii: bool,
    /// Ring the terminal's bell when a finding turns critical
    #[arg(long, global = true)]
    pub bell: bool,
    /// Use the wheel and clicks
    #[arg(long, global = true)]
    pub mouse: bool,
    /// Leave credentials in reports, JSON, recordings, saved logs and the clipboard
    #[arg(long, global = true)]
    no_redact: bool,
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
    #[command(flatten)]
    pub report: ReportArgs,
    /// Wait until an upgrade is complete with nothing critical open, and exit with 1 if the time runs out first
    #[arg(long)]
    pub until_upgraded: bool,
    /// Only what fits a chat message: each cause, what it breaks, since when, the next step and the notes
    #[arg(long)]
    pub brief: bool,
    /// Compare with an earlier scan's JSON or a recording. Only new or worse findings then give exit code 1
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct ReportArgs {
    /// What to read instead of a cluster: must-gathers, support bundles, dumps, saved objects, pasted output, logs, a recording, or - for standard input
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
    /// Exit with 0, and not 3, when there are only gaps
    #[arg(long)]
    pub allow_gaps: bool,
}

#[derive(Debug, clap::Args)]
pub struct WhyArgs {
    /// As kubectl takes it, such as deploy/web or certificates.cert-manager.io/proxy. Give its namespace with -n
    #[arg(value_name = "KIND/NAME")]
    pub object: String,
    /// What to read instead of a cluster, as for scan
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The form of the report
    #[arg(short, long, default_value = "text")]
    pub output: ScanFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ScanFormat {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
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

#[derive(Debug, clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct SearchArgs {
    /// An extended regular expression, as for grep -E
    #[arg(value_name = "REGEX")]
    pub pattern: Option<String>,
    /// What to read instead of a cluster, as for scan
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Match upper and lower case alike
    #[arg(short, long)]
    pub ignore_case: bool,
    /// Take REGEX as plain text
    #[arg(short = 'F', long)]
    pub fixed_strings: bool,
    #[arg(short = 'E', long, hide = true)]
    extended_regexp: bool,
    /// Match whole words only
    #[arg(short, long)]
    pub word_regexp: bool,
    /// Print the lines that do not match
    #[arg(short = 'v', long)]
    pub invert_match: bool,
    /// Print only the number of matching lines in each log that has any
    #[arg(long, conflicts_with = "files_with_matches")]
    pub count: bool,
    /// Print only the names of the logs that have a match
    #[arg(long)]
    pub files_with_matches: bool,
    /// Print this many lines before each match
    #[arg(short = 'B', long, value_name = "LINES")]
    pub before_context: Option<u16>,
    /// Print this many lines after each match
    #[arg(long, value_name = "LINES")]
    pub after_context: Option<u16>,
    /// Print this many lines before and after each match
    #[arg(short = 'C', long, value_name = "LINES")]
    pub context_lines: Option<u16>,
    /// Put its number before each line
    #[arg(long)]
    pub line_number: bool,
    /// Put the kubelet's time before each line
    #[arg(short, long)]
    pub timestamps: bool,
    /// The form of each line
    #[arg(short, long, default_value = "text")]
    pub output: matches::Format,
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

/// As in kubectl, a bare number is seconds.
fn parse_timeout(text: &str) -> Result<Duration, String> {
    match text.parse::<u32>() {
        Ok(seconds) => Ok(Duration::from_secs(seconds.into())),
        Err(_) => parse_duration(text),
    }
}

impl SettingsArgs {
    pub fn redaction(&self) -> Redaction {
        if self.no_redact { Redaction::Off } else { Redaction::On }
    }
}
