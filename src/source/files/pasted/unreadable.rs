//! Says what a file is, if it was read as a log for want of anything better and is none.
//!
//! A log can be any text at all, so each case here needs a sign of its own.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use super::{
    signs::has_log_lines,
    text::{Prompt, client_error, is_noise},
};
use crate::{static_regex, text};

/// How much of the start of a file it takes.
pub const SAMPLE_SIZE: usize = 16 << 10;

const ADVICE: &str = "save the output of `kubectl get pods,events,nodes -A -o yaml` or of `kubectl logs POD`";
const ARCHIVES: [&str; 7] = ["tar", "tgz", "txz", "tzst", "zip", "bz2", "7z"];
const DOCUMENTS: [&str; 13] =
    ["yaml", "yml", "json", "md", "csv", "tsv", "xml", "toml", "ini", "conf", "sh", "py", "go"];

pub fn why_it_is_no_log(name: &str, sample: &[u8]) -> Option<String> {
    static PAGE: LazyLock<Regex> =
        static_regex!(r"(?is)^\s*(?:<\?xml.*?>\s*|<!--.*?-->\s*)*<(?:!doctype html|html|head|body)\b");
    if is_binary(sample) {
        return Some(format!("it is a binary file, and no tar or zip archive; {ADVICE}"));
    }
    let text = text::clean_lines(&String::from_utf8_lossy(sample));
    if text.starts_with("version https://git-lfs.github.com/spec/") {
        return Some("it is a Git LFS pointer, and not the file itself; `git lfs pull` fetches that".to_owned());
    }
    if PAGE.is_match(&text) {
        return Some(
            "it is a web page, perhaps a login or an error in place of a download; download it again".to_owned(),
        );
    }
    let prompt = text.trim_start().lines().next().and_then(Prompt::parse);
    let mut lines = text.lines().filter(|line| !is_noise(line) && Prompt::parse(line).is_none());
    let first = lines.next();
    if let Some(error) = first.and_then(client_error)
        && !has_log_lines(&lines.filter(|line| client_error(line).is_none()).collect::<Vec<_>>().join("\n"))
    {
        return Some(error);
    }
    if text.starts_with("[\n") && is_structured(&text) {
        return Some(
            "it is a JSON array; if it holds the records of a log, `jq -c '.[]'` makes lines of them".to_owned(),
        );
    }
    let json_lines = text.lines().filter(|line| line.starts_with('{') && line.ends_with('}')).count();
    if text.trim().is_empty() || has_log_lines(&text) || json_lines > 1 {
        return None;
    }
    let what = match prompt {
        Some(prompt) if prompt.shows_log => return None,
        Some(_) => "the output of a command, in a form that is not read",
        None => kind_of_text(name, &text)?,
    };
    Some(format!("it is {what}; {ADVICE}"))
}

fn kind_of_text(name: &str, text: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    let extension = name.trim_end_matches(".gz").trim_end_matches(".xz").trim_end_matches(".zst").rsplit('.').next()?;
    if ARCHIVES.contains(&extension) {
        Some("text, and not the archive that its name promises")
    } else if DOCUMENTS.contains(&extension) || is_structured(text) {
        Some("a document with no Kubernetes objects in it")
    } else if is_command_output(text) {
        Some("the output of a command, in a form that is not read")
    } else if extension != "log" && is_prose(text) {
        Some("text in which nothing looks like a log, a table or an object")
    } else {
        None
    }
}

/// A log that was cut while it was being written has a long run of zeros, so a run counts once.
fn is_binary(sample: &[u8]) -> bool {
    let is_control = |byte: u8| byte < 0x20 && !b"\t\n\r\x08\x0c\x1b".contains(&byte);
    let runs: Vec<_> = sample.chunk_by(|a, b| *a == 0 && *b == 0).map(|run| run[0]).collect();
    let controls = runs.iter().filter(|&&byte| is_control(byte)).count();
    sample.starts_with(b"%PDF-") || controls > 1 && controls * 16 > runs.len()
}

/// JSON over several lines, XML, nested YAML, a script, or one long run of base64.
fn is_structured(text: &str) -> bool {
    static START: LazyLock<Regex> = static_regex!(r#"^\s*(?:[\[{]\s*["{]|<\?xml|#!/|(?:[A-Za-z0-9+/]{60,}\n){2})"#);
    static YAML: LazyLock<Regex> = static_regex!(r"^\s*(?:- |#|---|[\w./-]+:(?: |$))");
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    START.is_match(text) || text.contains(":\n  ") && lines.all(|line| YAML.is_match(line))
}

/// A heading in capitals over columns, the names of `get -o name`, fields with no spaces, or how some commands begin.
fn is_command_output(text: &str) -> bool {
    static START: LazyLock<Regex> = static_regex!(
        r"^\s*(?:[A-Z][A-Z_.-]*(?:(?: {2,}|\t)[A-Z][A-Z_ .()%-]*)+\n|(?:Client|Cluster) [Vv]ersion(?::| is) |Kubernetes \w+ (?:plane )?is running at |= Control Plane =|total \d+\n)"
    );
    static RECORD: LazyLock<Regex> = static_regex!(r"^(?:[a-z][\w.]*/[a-z0-9][\w.:-]*|[\w-]+(?::[^:]*){4,})$");
    let is_record = |line: &str| RECORD.is_match(line) && !line.contains(": ");
    START.is_match(text) || text.lines().filter(|line| !line.is_empty()).take(20).all(is_record)
}

/// People write of themselves, and put several sentences on a line.
fn is_prose(text: &str) -> bool {
    static PERSONAL: LazyLock<Regex> =
        static_regex!(r"(?i)(?:^|\s)(?:i|we|my|our|me|us|you|hi|hello|dear|please|thanks|regards)(?:[\s,.!?']|$)");
    static SENTENCE_BREAK: LazyLock<Regex> = static_regex!(r"[a-z][.?!] +[A-Z]");
    let personal = PERSONAL.find_iter(text).count();
    let breaks = SENTENCE_BREAK.find_iter(text).count();
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let words = text.split_whitespace().count();
    let starts: HashSet<Vec<_>> = lines.iter().map(|line| line.split_whitespace().take(2).collect()).collect();
    // A program says the same things again and again.
    let is_varied = starts.len() * 4 >= lines.len() * 3;
    let has_sentences = breaks * 8 >= lines.len() && words >= 8 * lines.len() && words >= 25;
    let is_markdown = text.starts_with("# ") && text.contains("\n\n");
    is_markdown || is_varied && (has_sentences || personal >= 2 && personal * 25 >= words)
}
