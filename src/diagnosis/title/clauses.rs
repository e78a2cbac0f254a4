//! An error is a chain of clauses, `outer: inner: cause`. Each program that passes it on puts one in front.

use std::sync::LazyLock;

use regex::Regex;

use super::length;
use crate::static_regex;

/// Fewer characters than this say too little of a clause or a name to be worth their room.
const SHORTEST_CUT: usize = 20;

/// The last clause, and as many before it as are needed to understand it and fit in `room`.
pub fn innermost(error: &str, room: usize) -> String {
    static ADVICE: LazyLock<Regex> =
        static_regex!("(?i-u)^(?:please|try|make (?:a|sure)|ensure that|consider|did you) ");
    let mut clauses = clauses(error);
    if clauses.len() > 1 {
        clauses.pop_if(|last| ADVICE.is_match(last));
    }
    let mut kept = shorten(clauses.pop().unwrap_or_default(), room);
    for outer in clauses.into_iter().rev() {
        let is_needed = !says_enough(&kept);
        let left = room.saturating_sub(length(&kept) + 2);
        let fits = length(outer) <= left;
        if !is_needed && (is_wrapper(outer) || !fits) || !fits && left < SHORTEST_CUT {
            break;
        }
        kept = format!("{}: {kept}", shorten(outer, left));
    }
    kept
}

/// What follows the last clause that `is_outer`, or all of it if none is. `None` if nothing follows.
pub fn without_outer(error: &str, is_outer: impl Fn(&str) -> bool) -> Option<String> {
    let clauses = clauses(error);
    let inner = clauses.rsplit(|clause| is_outer(clause)).next()?;
    if inner.is_empty() { None } else { Some(inner.join(": ")) }
}

/// Whether it says only that something failed, took too long or is ending.
pub fn is_vague(error: &str) -> bool {
    static NO_CAUSE: LazyLock<Regex> = static_regex!(
        r"(?i-u)^(?:\[[\w-]+\] )*(?:context (?:deadline exceeded|canceled)|timed out waiting for the condition|timed? ?out|exit (?:status|code) \d+|(?:exiting|giving up|shutting down|terminating|aborting)[ \w]*|(?:failed|unable) to (?:start|run|initiali[sz]e)(?: \w+){0,3}|[\w ]+ initiali[sz]ation failed|worker failed to boot|problem running manager)[.! ]*$"
    );
    NO_CAUSE.is_match(clauses(error).last().unwrap_or(&""))
}

fn is_wrapper(clause: &str) -> bool {
    static WRAPPER: LazyLock<Regex> = static_regex!(
        r"(?i-u)^(?:failed|unable|errors?|err|could ?n[o']t|cannot|can't|problem|fatal|an error|while|when|[a-z]{3,}ing)\b|\b(?:failed|error|failure|failed with|reporting|exit \d+)$"
    );
    WRAPPER.is_match(clause)
}

/// The errors of the system and of Go's libraries do not name what they are about. Other clauses are only a name or a
/// value, as in `failed to drain node: worker-1 after 1 hour`.
fn says_enough(error: &str) -> bool {
    static BARE: LazyLock<Regex> = static_regex!(
        r"(?i-u)^(?:\[errno|no such|no space|no route|permission denied|operation not|read-only file|connect(?:ion)?\b|network is|context |timed out|i/o |net/http|exit status|address already|bind:|too many open|the server |\d{3} |(?:invalid|required|unsupported) value|\x22)"
    );
    static COMPLAINT: LazyLock<Regex> = static_regex!(
        r"(?i-u)\b(?:no|not|cannot|is|are|has|have|was|were|must|too|only|missing|invalid|unable|unknown|error|\w+ed|\w+n't)\b"
    );
    error.split(' ').count() >= 3 && !BARE.is_match(error) && COMPLAINT.is_match(error)
}

fn clauses(error: &str) -> Vec<&str> {
    let mut clauses = Vec::new();
    let mut rest = error.trim().trim_end_matches(':');
    loop {
        if let Some((outer, inner)) = split_first(rest) {
            clauses.push(outer);
            rest = inner;
        } else if let Some(inner) = enclosed_error(rest) {
            rest = inner;
        } else {
            clauses.push(rest);
            clauses.retain(|clause| !clause.is_empty());
            return clauses;
        }
    }
}

/// A chain in quotes, or the first of several in brackets.
fn enclosed_error(clause: &str) -> Option<&str> {
    let listed = clause.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
    let first = listed.map(|all| find_outside(all, ", ").map_or(all, |end| &all[..end]));
    let quoted = || clause.strip_prefix('"')?.strip_suffix('"');
    first.or_else(quoted).filter(|inner| inner.contains(": "))
}

/// The first clause and the rest.
pub fn split_first(error: &str) -> Option<(&str, &str)> {
    let at = find_outside(error, ": ")?;
    Some((error[..at].trim_end(), &error[at + 2..]))
}

/// Where the separator first stands outside quotes and brackets. One that is never closed encloses nothing.
fn find_outside(text: &str, separator: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + text[from..].find(separator)?;
        let Some(opening) = text[from..at].find(['"', '(', '[', '{']) else { return Some(at) };
        let inside = from + opening + 1;
        let closing = match text.as_bytes()[inside - 1] {
            b'(' => ')',
            b'[' => ']',
            b'{' => '}',
            _ => '"',
        };
        from = text[inside..].find(closing).map_or(inside, |end| inside + end + 1);
    }
}

/// At most `limit` characters. Remarks go first and then the middles of long names, so that the sentence stays whole.
pub fn shorten(text: &str, limit: usize) -> String {
    static SIDE_CLAUSE: LazyLock<Regex> = static_regex!("^(.{30,}?)(?:, (?:or|and|which|so|please) |; ).*");
    static LAST_PHRASE: LazyLock<Regex> = static_regex!("^(.{60,}?) for the .*");
    static BRACKETS: LazyLock<Regex> = static_regex!(r" \([^()]*\)( .)");
    let mut text = text.to_owned();
    for (remark, kept) in [(&SIDE_CLAUSE, "$1…"), (&BRACKETS, "$1"), (&LAST_PHRASE, "$1…")] {
        if length(&text) > limit {
            text = remark.replace_all(&text, kept).into_owned();
        }
    }
    shorten_names(&text, limit)
}

fn shorten_names(text: &str, limit: usize) -> String {
    let mut words: Vec<_> = text.split(' ').map(str::to_owned).collect();
    let mut excess = length(text).saturating_sub(limit);
    let spare: usize = words.iter().map(|word| length(word).saturating_sub(SHORTEST_CUT)).sum();
    if spare < excess {
        return cut_middle(text, limit);
    }
    while excess > 0
        && let Some(longest) = words.iter_mut().max_by_key(|word| length(word))
    {
        let cut = excess.min(length(longest) - SHORTEST_CUT);
        *longest = cut_middle(longest, length(longest) - cut);
        excess -= cut;
    }
    words.join(" ")
}

/// Keeps more of the end than of the start.
fn cut_middle(text: &str, limit: usize) -> String {
    let head: String = text.chars().take(limit * 2 / 5).collect();
    let tail: String = text.chars().skip(length(text) + length(&head) + 1 - limit.max(1)).collect();
    // Whole words read better, unless that loses most of a part.
    let head = head.rfind(' ').filter(|&at| at > head.len() * 2 / 3).map_or(&*head, |at| &head[..=at]);
    let tail = tail.find(' ').filter(|&at| at < tail.len() / 3).map_or(&*tail, |at| &tail[at..]);
    format!("{head}…{tail}")
}
