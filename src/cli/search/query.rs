//! Makes a query of grep's flags.

use std::path::Path;

use color_eyre::{
    Result,
    eyre::{bail, ensure, eyre},
};

use crate::{
    cli::args::{Args, SearchArgs},
    grep::Grep,
    model::SearchQuery,
    text,
};

pub fn of(args: &Args, search: &SearchArgs) -> Result<SearchQuery> {
    refuse_grep_flags(args, search)?;
    let Some(typed) = &search.pattern else { bail!("search needs a REGEX\nAs in: ktriage search -i 'timed out'") };
    let mut pattern = if search.fixed_strings { regex::escape(typed) } else { typed.clone() };
    compile(&SearchQuery { pattern: pattern.clone(), ..SearchQuery::default() })?;
    if search.word_regexp {
        pattern = format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}");
    }
    if search.ignore_case {
        pattern = format!("(?i){pattern}");
    }
    let prints_lines = !search.count && !search.files_with_matches;
    let context = |own: Option<u16>| own.or(search.context_lines).filter(|_| prints_lines).map_or(0, usize::from);
    Ok(SearchQuery {
        pattern,
        is_inverted: search.invert_match,
        before: context(search.before_context),
        after: context(search.after_context),
        ..SearchQuery::default()
    })
}

pub fn compile(query: &SearchQuery) -> Result<Grep> {
    Grep::new(query).map_err(|error| {
        eyre!(
            "{} is not a regex: {}\nTo search for the text as it is, add -F",
            text::clean(&query.pattern),
            text::regex_problem(&error)
        )
    })
}

/// `.` and `/` exist everywhere, and are patterns too.
fn is_path(pattern: &str) -> bool {
    pattern.contains(char::is_alphanumeric) && Path::new(pattern).exists()
}

/// In `search -c error DIR`, ktriage's `-c` takes the pattern, and the cluster would be searched for `DIR`.
fn refuse_grep_flags(args: &Args, search: &SearchArgs) -> Result<()> {
    let cluster = &args.cluster;
    let has_lost_pattern = search.paths.is_empty() && search.pattern.as_ref().is_none_or(|own| is_path(own));
    let clashes = [
        (cluster.container.is_some(), "-c", "containers", "--count"),
        (!cluster.namespace.is_empty(), "-n", "namespaces", "--line-number"),
        (cluster.selector.is_some(), "-l", "labels", "--files-with-matches"),
    ];
    if let Some((_, short, meaning, long)) = clashes.into_iter().find(|(is_given, ..)| *is_given && has_lost_pattern) {
        bail!(
            "{short} chooses {meaning}, and no REGEX is left after it\nFor grep's {short}, use {long}. To search for a word that also names a file, put it in (parentheses)"
        );
    }
    let is_number = |word: &str| word.parse::<u16>().is_ok();
    let mut absent = search.paths.iter().filter(|path| !path.exists());
    let has_number =
        absent.any(|path| search.pattern.as_deref().is_some_and(is_number) || path.to_str().is_some_and(is_number));
    ensure!(
        !(cluster.all_namespaces && has_number),
        "-A is all namespaces, and takes no number\nFor grep's -A, use --after-context"
    );
    Ok(())
}
