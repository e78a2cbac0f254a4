//! Works out what to read from the cluster flags and the configuration.

use std::path::PathBuf;

use color_eyre::{Result, eyre::ensure};

use super::{
    args::ClusterArgs,
    clusters::Clusters,
    config::{Config, NamedScope},
};
use crate::source::{
    NameFilter, files,
    live::{Login, Namespaces, Options, Overrides, Window},
};

impl ClusterArgs {
    pub fn clusters(&self, config: &Config) -> Result<Clusters> {
        let overrides = Overrides {
            cluster: self.cluster.clone(),
            server: self.server.clone(),
            certificate_authority: self.certificate_authority.clone(),
            user: self.user.clone(),
            token: self.token.as_deref().map(str::trim).filter(|token| !token.is_empty()).map(Into::into),
            impersonate: self.impersonate.clone(),
            impersonate_groups: self.as_group.clone(),
            insecure: self.insecure_skip_tls_verify,
            request_timeout: self.request_timeout.filter(|limit| !limit.is_zero()),
        };
        let common = Login { overrides, ..Login::default() };
        let scope = self.scope(config)?;
        Ok(Clusters::new(common, self.kubeconfig.clone(), &scope.contexts, self.options(&scope, config))?)
    }

    pub fn file_options(&self, is_browsed: bool) -> Result<files::Options> {
        ensure!(
            self.selector.is_none() && self.scope.is_none(),
            "-l and --scope need a cluster\nIn an archive, choose with -n and -c"
        );
        Ok(files::Options {
            namespaces: self.namespace.clone(),
            containers: self.containers(),
            is_browsed,
            is_for_preflight: false,
            reads_every_journal: false,
        })
    }

    /// Flags override a named scope. The default scope in config.toml applies only if no flag says what to read.
    fn scope(&self, config: &Config) -> Result<NamedScope> {
        let has_scope_flags = self.all_namespaces
            || self.selector.is_some()
            || self.server.is_some()
            || self.cluster.is_some()
            || !(self.namespace.is_empty() && self.context.is_empty() && self.kubeconfig.is_empty());
        let default = if has_scope_flags { None } else { config.scope.as_ref() };
        let named = match self.scope.as_ref().or(default) {
            Some(name) => config.named_scope(name)?.clone(),
            None => NamedScope::default(),
        };
        let flag_or = |flag: &Vec<String>, named| if flag.is_empty() { named } else { flag.clone() };
        Ok(NamedScope {
            contexts: flag_or(&self.context, named.contexts),
            namespaces: flag_or(&self.namespace, named.namespaces),
            selector: self.selector.clone().or(named.selector),
        })
    }

    fn containers(&self) -> NameFilter {
        NameFilter { include: self.container.clone(), exclude: Vec::new() }
    }

    /// Catches an unquoted glob after `--kubeconfig`: the shell expands it, and all but the first match become paths.
    pub fn refuse_with(&self, paths: &[PathBuf]) -> Result<()> {
        let looks_like_kubeconfig = |path: &PathBuf| {
            self.kubeconfig.iter().any(|file| {
                file.file_name() == path.file_name()
                    || file.parent() == path.parent() && file.extension() == path.extension()
            })
        };
        ensure!(
            paths.is_empty() || !paths.iter().all(looks_like_kubeconfig),
            "--kubeconfig takes one file, and more were given\nPut the pattern in quotes: --kubeconfig 'DIR/*/kubeconfig'"
        );
        Ok(())
    }

    /// These follow the logs and collect evidence. A command that needs less turns that off.
    fn options(&self, scope: &NamedScope, config: &Config) -> Options {
        Options {
            namespaces: if self.all_namespaces {
                Namespaces::All
            } else {
                Namespaces::named(scope.namespaces.iter().map(String::as_str))
            },
            extra_namespace: None,
            selector: scope.selector.clone(),
            pods: NameFilter::default(),
            containers: self.containers(),
            window: Window {
                since: self.since.unwrap_or(config.since),
                tail: u32::try_from(self.tail.unwrap_or(config.tail)).ok(),
            },
            spoke_kubeconfig: self.spoke_kubeconfig.clone().or(config.spoke_kubeconfig.clone()),
            follow: true,
            evidence: true,
            only_searches: false,
            limits: config.limits,
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::cli::args::{Args, Command, ScanFormat};

    #[test]
    fn flags_go_before_or_after_the_command() {
        for line in ["ktriage -n a,b* -n c --tail -1 scan -o json", "ktriage scan -o json -n a,b* -n c --tail -1"] {
            let args = Args::parse_from(line.split(' '));
            let options = args.cluster.clusters(&Config::default()).unwrap().options;
            assert_eq!(options.namespaces, Namespaces::Named(["a", "b*", "c"].map(String::from).to_vec()));
            assert_eq!(options.window.tail, None);
            assert!(matches!(args.command, Some(Command::Scan(scan)) if scan.report.output == ScanFormat::Json));
        }
    }
}
