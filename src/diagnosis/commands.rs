//! Suggested commands, in which nothing from a cluster or a log can be more than one word.

use std::borrow::Cow;

/// `words` may start with `oc` or `kubectl`. Either becomes the `client`, which is a program with its flags, if there
/// is one.
pub fn spell<S: AsRef<str>>(client: &[String], words: &[S]) -> Option<String> {
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    let client: Vec<&str> = client.iter().map(String::as_str).collect();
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

fn quote(word: &str) -> Option<Cow<'_, str>> {
    // shlex would quote these too, which is safe but hard to read.
    let plain = !word.is_empty()
        && !word.starts_with('=')
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:,=@+".contains(&byte));
    if plain { Some(word.into()) } else { shlex::try_quote(word).ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_names_its_context_and_quotes_what_is_not_plain() {
        let client = ["kubectl", "--context", "my hub"].map(String::from);
        assert_eq!(spell(&client, &["oc", "get", "$(reboot)"]).unwrap(), "kubectl --context 'my hub' get '$(reboot)'");
        assert_eq!(spell(&client, &["oc", "adm", "upgrade"]).unwrap(), "oc --context 'my hub' adm upgrade");
        assert_eq!(spell(&[], &["oc", "api-resources"]).unwrap(), "oc api-resources");
    }
}
