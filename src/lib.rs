//! ktriage says what is broken on a Kubernetes, OpenShift or ACM cluster, and why.
//!
//! The command line is the product's interface. The library exposes only its entry point.

mod analysis;
mod cli;
mod decode;
mod diagnosis;
mod difference;
mod grep;
mod kinds;
mod model;
mod private_file;
mod recording;
mod redact;
mod report;
mod session;
mod source;
mod store;
#[cfg(test)]
mod testing;
mod text;
mod thresholds;
mod time;
mod toml_file;
mod ui;

pub use cli::main;

/// The initialiser of a `static` regular expression, for either kind of `Regex` in scope.
/// Use `(?-u)` where ASCII will do: each Unicode `\w` can take half a megabyte.
macro_rules! static_regex {
    ($pattern:expr) => {
        std::sync::LazyLock::new(|| {
            Regex::new($pattern).unwrap_or_else(|error| unreachable!("a built-in pattern is not valid: {error}"))
        })
    };
}
use static_regex;

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
