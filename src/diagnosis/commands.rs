//! Suggested commands, in which nothing from a cluster or a log can be more than one word.

use crate::model::Scope;

/// `words` may start with `oc` or `kubectl`. Either becomes the client for this cluster, with its context.
pub fn spell<S: AsRef<str>>(scope: Option<&Scope>, words: &[S]) -> Option<String> {
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    let client = scope.map(|scope| scope.command.iter().map(String::as_str).collect::<Vec<_>>()).unwrap_or_default();
    let full = match (words.as_slice(), client.as_slice()) {
        // Only oc has these subcommands.
        (["oc", rest @ ..], [_, flags @ ..]) if matches!(rest.first(), Some(&("adm" | "image"))) => {
            [&["oc"], flags, rest].concat()
        }
        (["oc" | "kubectl", rest @ ..], [_, ..]) => [&client, rest].concat(),
        _ => words,
    };
    let quoted: Vec<_> = full.into_iter().map(quote).collect::<Option<_>>()?;
    Some(quoted.join(" "))
}

fn quote(word: &str) -> Option<String> {
    // shlex would quote these too, which is safe but hard to read.
    let plain = !word.is_empty()
        && !word.starts_with('=')
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:,=@+".contains(&byte));
    if plain { Some(word.to_owned()) } else { shlex::try_quote(word).ok().map(Into::into) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_names_its_context_and_quotes_what_is_not_plain() {
        let scope =
            Scope { command: ["kubectl", "--context", "my hub"].map(String::from).to_vec(), ..Scope::default() };
        assert_eq!(
            spell(Some(&scope), &["oc", "get", "$(reboot)"]).unwrap(),
            "kubectl --context 'my hub' get '$(reboot)'"
        );
        assert_eq!(spell(Some(&scope), &["oc", "adm", "upgrade"]).unwrap(), "oc --context 'my hub' adm upgrade");
        assert_eq!(spell(None, &["oc", "api-resources"]).unwrap(), "oc api-resources");
    }
}
