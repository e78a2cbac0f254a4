//! The lines that a shell and its client add to the output.

use std::sync::LazyLock;

use regex::Regex;

use crate::{static_regex, text};

/// What a command line says of the output after it.
#[derive(Clone, Default)]
pub struct Prompt {
    pub namespace: Option<String>,
    /// What was asked for with `get`.
    pub resource: Option<String>,
    pub shows_log: bool,
}

impl Prompt {
    pub fn parse(line: &str) -> Option<Self> {
        static COMMAND: LazyLock<Regex> = static_regex!(
            r"^(?:.{0,120}?[$#%>❯»]\s*|\s*➜.{0,80}?\s|\s*)(?:sudo |watch |microk8s[ .]|k3s )?(?:kubectl(?:\.exe)?|oc|k) ((?:-\S+ (?:\S+ )?)*(?:get|describe|logs|events|top|adm|cluster-info)\b[^|]*)"
        );
        static NAMESPACE: LazyLock<Regex> = static_regex!(r"(?:^| )(?:-n|--namespace)[ =]?([a-z0-9][a-z0-9-]*)");
        static RESOURCE: LazyLock<Regex> =
            static_regex!(r"\bget (?:(?:-n|--namespace|-o) \S+ |-\S+ )*([A-Za-z][\w.,-]*)");
        let arguments = COMMAND.captures(line)?.get(1)?.as_str();
        let word = |pattern: &Regex| pattern.captures(arguments).map(|found| found[1].to_owned());
        let shows_log = arguments.split(' ').any(|word| word == "logs" || word == "node-logs");
        Some(Self { namespace: word(&NAMESPACE), resource: word(&RESOURCE), shows_log })
    }
}

/// A blank line, a comment, a code fence, the heading of a transcript, or a warning of the client.
pub fn is_noise(line: &str) -> bool {
    static NOISE: LazyLock<Regex> = static_regex!(
        r"^(?:\s*$|\s*```|#|//|---\s*$|\$ |=~=~=~|Script (?:started|done) on |Last login: |Warning: |Defaulted container |[EWI]\d{4} [\d:. ]+(?:memcache|request|warnings|round_trippers)\.go:)"
    );
    NOISE.is_match(line)
}

/// The reason for a gap, if the line is what kubectl or oc prints when it fails.
pub fn client_error(line: &str) -> Option<String> {
    // Any program may begin a line with `error:`.
    static ERROR: LazyLock<Regex> = static_regex!(
        r#"(?x) ^(?: Error\ from\ server | The\ connection\ to\ the\ server\ | Unable\ to\ connect\ to\ the\ server
        | No\ resources\ found | unable\ to\ retrieve\ container\ logs | Error\ in\ configuration:
        | (?:-?\w*sh:\ )?(?:line\ \d+:\ )?(?:(?:kubectl|oc):\ command\ not\ found|command\ not\ found:\ (?:kubectl|oc))
        | error:\ (?: You\ must\ | the\ server\ | Missing\ or\ incomplete | no\ configuration | error\ loading\ config
            | (?:current-)?context\ | a\ container\ name | container\ \S+\ is\ not\ valid | expected\ 'logs
            | error\ from\ server | unknown\ (?:shorthand\ )?flag | unknown\ command\ .*"(?:kubectl|oc)"
            | there\ is\ no\ need\ to | arguments\ in\ resource | unable\ to\ match\ a\ printer ) )"#
    );
    let line = line.trim();
    if !ERROR.is_match(line) {
        return None;
    }
    let advice = if line.contains("previous terminated container") {
        "the container has no earlier run, so run `kubectl logs` again without `--previous`"
    } else if line.contains("Unauthorized") || line.contains("logged in") {
        "log in, as with `oc login`, and run the command again"
    } else if line.contains("(Forbidden)") {
        "run the command again as a user who may; `kubectl auth can-i --list` shows what you may"
    } else if line.contains("is waiting to start") {
        "there is no log yet, so save `kubectl describe pod POD`"
    } else if line.starts_with("No resources") || line.contains("(NotFound)") {
        "look in all namespaces, with `kubectl get pods,events -A -o yaml`"
    } else {
        "put that right, and save `kubectl get pods,events,nodes -A -o yaml`"
    };
    Some(format!("it has an error of kubectl or oc in place of the output ({}): {advice}", text::shorten(line, 200)))
}
