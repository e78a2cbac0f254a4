//! Turns kubeconfig files, globs and contexts into one login for each cluster, with names that tell them apart.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::{error::ConnectError, kubeconfig::Login, overrides::Overrides};
use crate::model::SpokePattern;
use crate::text;

/// `common` holds what all of them share. A file that cannot be read still gets a login, which then fails by name.
pub fn resolve_logins(common: &Login, patterns: &[PathBuf], contexts: &[String]) -> Result<Vec<Login>, ConnectError> {
    let mut seen = HashSet::new();
    let mut logins = Vec::new();
    for pattern in patterns {
        for file in expand(pattern)? {
            if seen.insert(file.clone()) {
                logins.push(Login { file: Some(file), ..common.clone() });
            }
        }
    }
    if logins.is_empty() {
        logins.push(Login { file: None, ..common.clone() });
    }
    if logins.len() == 1 && contexts.len() <= 1 {
        logins[0].context = contexts.first().cloned();
        return Ok(logins);
    }
    if contexts.is_empty() {
        for login in &mut logins {
            login.context = login.read_files().ok().flatten().and_then(|kubeconfig| kubeconfig.current_context);
        }
    } else {
        logins = with_contexts(&logins, contexts)?;
    }
    if let Some(flag) = common.overrides.flag_for_one_cluster().filter(|_| logins.len() > 1) {
        return Err(ConnectError::new(
            format!("{flag} is for one cluster, and {} are chosen", logins.len()),
            "Leave it out, or choose one context.",
        ));
    }
    assign_names(&mut logins);
    Ok(logins)
}

fn expand(pattern: &Path) -> Result<Vec<PathBuf>, ConnectError> {
    let Some(text) = pattern.to_str().filter(|text| text.contains(['*', '?', '[']) && !pattern.exists()) else {
        return Ok(vec![pattern.to_owned()]);
    };
    let fail = |why: String| {
        ConnectError::new(why, "Write it as for the shell, in quotes: --kubeconfig 'clusters/*/kubeconfig'")
    };
    let matches = glob::glob(&expand_home(text).to_string_lossy())
        .map_err(|error| fail(format!("{text} is not a valid pattern: {}", error.msg)))?;
    // An unreadable folder is kept, so that its cluster is reported as a gap instead of being left out.
    let files: Vec<_> = matches.map(|found| found.unwrap_or_else(|error| error.path().to_owned())).collect();
    if files.is_empty() { Err(fail(format!("no kubeconfig matches {text}"))) } else { Ok(files) }
}

/// Expands `~/`, which the shell does not do inside the quotes around a pattern.
fn expand_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

fn with_contexts(bases: &[Login], contexts: &[String]) -> Result<Vec<Login>, ConnectError> {
    let defined: Vec<_> = bases.iter().map(Login::contexts).collect();
    let mut logins = Vec::new();
    let mut seen = HashSet::new();
    for context in contexts {
        if !seen.insert(context) {
            continue;
        }
        let with_context = |base: &Login| Login { context: Some(context.clone()), ..base.clone() };
        let before = logins.len();
        logins.extend(
            bases.iter().zip(&defined).filter(|(_, names)| names.contains(context)).map(|(base, _)| with_context(base)),
        );
        if logins.len() == before {
            // No file has it. Choosing it in the first one gives the error that lists the choices.
            let first = with_context(&bases[0]);
            first.choose_context(&first.read_files()?.ok_or_else(|| first.no_kubeconfig())?)?;
        }
    }
    let unreadable = bases.iter().zip(&defined).filter(|(_, names)| names.is_empty());
    logins.extend(unreadable.map(|(base, _)| base.clone()));
    Ok(logins)
}

/// By context where that is enough, and otherwise by the parts of their paths that differ.
fn assign_names(logins: &mut [Login]) {
    let are_distinct = |names: &[String]| {
        names.iter().collect::<HashSet<_>>().len() == names.len() && !names.iter().any(String::is_empty)
    };
    let contexts: Vec<_> = logins.iter().map(|login| login.context.clone().unwrap_or_default()).collect();
    let paths =
        differences(&logins.iter().map(|login| login.file.as_deref().unwrap_or(Path::new(""))).collect::<Vec<_>>());
    let both = paths.iter().zip(&contexts).map(|(path, context)| format!("{path}:{context}")).collect();
    let names = [contexts, paths].into_iter().find(|names| are_distinct(names)).unwrap_or(both);
    for (login, name) in logins.iter_mut().zip(names) {
        login.name = Some(text::clean(&name).into());
    }
}

/// Each path without the leading and trailing parts that all of them share. At least one part is always left.
fn differences(paths: &[&Path]) -> Vec<String> {
    let parts: Vec<Vec<_>> =
        paths.iter().map(|path| path.iter().map(|part| part.to_string_lossy()).collect()).collect();
    let removable = parts.iter().map(Vec::len).min().unwrap_or(0).saturating_sub(1);
    let start = (0..removable).take_while(|&at| parts.iter().all(|path| path[at] == parts[0][at])).count();
    let end = (0..removable - start)
        .take_while(|&back| parts.iter().all(|path| path.iter().nth_back(back) == parts[0].iter().nth_back(back)))
        .count();
    let differing_part = |path: &Vec<std::borrow::Cow<'_, str>>| {
        let name = path[start..path.len() - end].join("/");
        [".kubeconfig", ".yaml", ".yml"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
    };
    parts.iter().map(differing_part).collect()
}

impl SpokePattern {
    pub fn login(&self, cluster: &str, insecure: bool) -> Result<Login, ConnectError> {
        let Some(file) = self.expanding_home().path_of(cluster) else {
            return Err(ConnectError::new(
                format!("\"{cluster}\" is not a name that can be put in a path"),
                "Open it with --kubeconfig FILE.",
            ));
        };
        let overrides = Overrides { insecure, ..Overrides::default() };
        Ok(Login { file: Some(file.into()), name: Some(cluster.into()), context: None, overrides })
    }

    #[must_use]
    pub fn expanding_home(&self) -> Self {
        Self::try_from(expand_home(self.as_str()).display().to_string()).unwrap_or_else(|_| self.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_are_named_by_what_differs_in_their_paths() {
        let names = |paths: &[&str]| differences(&paths.iter().map(Path::new).collect::<Vec<_>>());
        assert_eq!(names(&["/a/vm00116/auth/kubeconfig", "/a/vm00117/auth/kubeconfig"]), ["vm00116", "vm00117"]);
        assert_eq!(names(&["k/hub.yaml", "k/spokes/one.kubeconfig"]), ["hub", "spokes/one"]);
        assert_eq!(names(&["kubeconfig", "b/kubeconfig"]), ["kubeconfig", "b/kubeconfig"]);
    }

    #[test]
    fn a_clusters_name_cannot_leave_the_pattern() {
        let pattern = SpokePattern::try_from("{cluster}/kubeconfig".to_owned()).unwrap();
        assert_eq!(pattern.login("vm-1.east", false).unwrap().file.unwrap(), Path::new("vm-1.east/kubeconfig"));
        for name in ["..", "../other", "/etc", "~", "a/b", "", ".", "*"] {
            assert!(pattern.login(name, false).is_err(), "{name}");
        }
    }
}
