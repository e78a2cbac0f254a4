//! The tokens that vendors issue, and whatever else is too random to be anything but a key.

use std::{ops::Range, sync::LazyLock};

use leakguard::Kind;
use regex::Regex;

use crate::static_regex;

/// No token is shorter, so most lines have no word that is worth a closer look.
const SHORTEST: usize = 20;

pub fn find(line: &str) -> impl Iterator<Item = Range<usize>> {
    static WORD: LazyLock<Regex> = static_regex!(r"[0-9A-Za-z_+/.:~-]{20,}={0,2}");
    let may_have_token = line.as_bytes().split(|byte| !is_token_byte(*byte)).any(is_mixed);
    let words = may_have_token.then(|| WORD.find_iter(line)).into_iter().flatten();
    words.flat_map(|word| {
        // The letter of an escape such as `\n` is no part of it.
        let start = word.start() + usize::from(line[..word.start()].ends_with('\\'));
        let word = &line[start..word.end()];
        of_vendors(word)
            .chain(random_runs(word, &line[..start]))
            .map(move |secret| start + secret.start..start + secret.end)
    })
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_+/.:~-".contains(&byte)
}

/// A time, an address and a plain name are not.
fn is_mixed(word: &[u8]) -> bool {
    let count = |class: fn(&u8) -> bool| word.iter().filter(|byte| class(byte)).count();
    word.len() >= SHORTEST
        && count(u8::is_ascii_alphabetic) > 3
        && count(u8::is_ascii_digit) + count(u8::is_ascii_uppercase) > 3
}

fn of_vendors(word: &str) -> impl Iterator<Item = Range<usize>> {
    static WELL_KNOWN: LazyLock<leakguard::Redactor> = LazyLock::new(|| {
        use Kind::{
            AwsAccessKey, DiscordToken, GitHubToken, GoogleApiKey, OpenAiKey, SlackToken, StripeKey, TelegramToken,
        };
        leakguard::Redactor::only(&[
            AwsAccessKey,
            DiscordToken,
            GitHubToken,
            GoogleApiKey,
            OpenAiKey,
            SlackToken,
            StripeKey,
            TelegramToken,
        ])
    });
    // Those of the tools around a cluster, which leakguard lacks, and the start of one that a title has cut short.
    static OTHERS: LazyLock<Regex> = static_regex!(
        r"(?x-u) \b(?:
            (?: gh[pousr]_ | github_pat_ | gl(?:pat|dt|rt|ptt|cbt|agent)- | xox[abeprs]- | xapp- | hv[sbr]\. | gl(?:sa|c)_ | npm_ | hf_
              | pypi-Ag | dckr_(?:pat|oat)_ | do[opr]_v1_ | shp(?:at|ca|pa|ss)_ | pul- | tskey- | sntry[su]_ | lin_api_ | sq[aup]_
              | dp\.(?:pt|st)\. | dt0c01\. | PMAK- | NRAK- | AKCp | ATATT | GOCSPX- | ya29\. | whsec_ | SG\. | xkeysib- | sgp_
              | AGE-SECRET-KEY- ) [\w.-]{16,}
          | dapi[0-9a-f]{32} | key-[0-9a-f]{32} | SK[0-9a-f]{32} | [0-9a-f]{32}-us\d\d? | \w{14}\.atlasv1\.[\w-]{40,}
          | [\w.~]{3}\dQ~[\w.~-]{30,} | K10[0-9a-f]{64}::[!-~]+ | (?:token|kubeconfig)-[a-z0-9-]+:[a-z0-9]{40,}
          | (?:\w{5}-){3}\w{5}$ )"
    );
    let is_password =
        |found: &regex::Match<'_>| !is_installer_shape(found.as_str()) || is_random(&found.as_str().replace('-', ""));
    let others = OTHERS.find_iter(word).filter(is_password).map(|found| found.range());
    WELL_KNOWN.find(word).into_iter().map(|found| found.start..found.end).chain(others)
}

/// OpenShift's installer makes kubeadmin's password of four groups of five.
fn is_installer_shape(word: &str) -> bool {
    word.len() == 23 && word.split('-').all(|group| group.len() == 5)
}

fn random_runs<'w>(word: &'w str, before: &str) -> impl Iterator<Item = Range<usize>> + use<'w> {
    // These are as random as a key, and are what a vendor's support asks for.
    static PUBLIC: LazyLock<Regex> = static_regex!(
        r"(?i-u)(?:\bh1|sha-?\d+|md5|digest|checksum|hash|fingerprint|etag|(?:request|host|trace|key|correlation)[ _-]?id|\bkid|id-2)[[:punct:] ]*$"
    );
    static RUN: LazyLock<Regex> = static_regex!(r"[0-9A-Za-z_+/-]{20,}={0,2}");
    let is_public = PUBLIC.is_match(before);
    let runs = RUN.find_iter(word).filter(move |run| !is_public && !PUBLIC.is_match(&word[..run.start()]));
    runs.filter(|run| !run.as_str().starts_with("sha")).filter_map(|run| {
        // In a path or a name, only the part that is random goes.
        if is_random(run.as_str()) || is_line_of_key(run.as_str()) {
            return Some(run.range());
        }
        let part = run.as_str().split(['/', '_', '-']).find(|part| is_random(part))?;
        let start = run.start() + run.as_str().find(part)?;
        Some(start..start + part.len())
    })
}

/// One line of PEM, whose first may be far from random.
fn is_line_of_key(word: &str) -> bool {
    let count = |class: fn(char) -> bool| word.matches(class).count();
    (64..=76).contains(&word.len())
        && !word.contains(['_', '-'])
        && count(char::is_uppercase) > 12
        && count(char::is_lowercase) > 0
        && count(char::is_numeric) > 0
}

/// In random text, digits and the two cases take turns at about six places in ten. In names, they do at three or fewer.
fn is_random(word: &str) -> bool {
    let bytes = word.as_bytes();
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_lowercase());
    // A capital that begins a word is no turn.
    let is_word = |three: &[u8]| three[0].is_ascii_uppercase() && three[1..].iter().all(u8::is_ascii_lowercase);
    let turns = bytes.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    let words = bytes.windows(3).filter(|three| is_word(three)).count();
    let capitals = bytes.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let small = bytes.iter().filter(|byte| byte.is_ascii_lowercase()).count();
    let in_words: usize = bytes.split(|byte| !byte.is_ascii_lowercase()).map(<[u8]>::len).filter(|&run| run >= 4).sum();
    let signs = bytes.iter().filter(|byte| b"_-/".contains(byte)).count();
    bytes.len() >= SHORTEST
        && signs * 8 <= bytes.len()
        && in_words * 5 < bytes.len() * 2
        && bytes.iter().any(u8::is_ascii_digit)
        && capitals.min(small) * 5 >= bytes.len()
        && (turns - words) * 5 >= bytes.len() * 2
}
