//! Which names are those of secrets, and which values are none whatever their name.

use std::sync::LazyLock;

use regex::Regex;

use crate::static_regex;

pub fn is_secret(name: &str) -> bool {
    static ENDING: LazyLock<Regex> = static_regex!(
        r"(?ix-u) (?: pass(?:word|wd|phrase|code) (?:[_-]?(?:hash|\d))? | secret (?:[_-]?(?:id|value))? | token | credentials?
          | authorization | cookie | dockerc(?:onfigjson|fg) | (?:^|[_.-]) (?:pass|pwd?|auth|creds|psk|jwt)
          | (?:store|key|require|db|admin|root|user|bind|proxy) p(?:ass|wd?) | masterauth | sharedaccesssignature
          | (?:api|app|application|access|secret|private|signing|encryption|license|client|account|master|session|shared|tls|ssh
            |auth|admin|integration|subscription|unseal|hmac) [_.-]? key (?:[_-]?data)?
        ) $"
    );
    static VARIABLE_NAME: LazyLock<Regex> = static_regex!(
        r"^(?:[A-Z0-9]+_)*(?:(?:PASSWORD|PASSWD|SECRET|TOKEN|CREDENTIALS?)(?:_[A-Z0-9]+)+|[A-Z0-9]+_KEY)$"
    );
    static REFERS_TO_SECRET: LazyLock<Regex> = static_regex!(
        r"_(?:NAME|NAMESPACE|FILE|PATH|DIR|URL|REF|TYPE|TTL|SECONDS|IMAGE|ENABLED)$|^(?:OPERAND|RELATED)_IMAGE_"
    );
    (ENDING.is_match(name) || VARIABLE_NAME.is_match(name)) && !REFERS_TO_SECRET.is_match(name)
}

/// A switch, a placeholder, a file's path, a Secret's namespace and name, or an image.
pub fn is_harmless(value: &str) -> bool {
    static HARMLESS: LazyLock<Regex> = static_regex!(
        r"(?x) ^(?: (?i-u:true|false|null|nil|none|<nil>|<masked>) | \** | [[:punct:]] | [|>][+-]? | \$[({].* | &?[{\[]\]?\}?
          | &?\{[^}]*[:=].* | <set\ to\ the\ key\ .* | /[a-z.-]+/[a-z0-9_./-]+ | [a-z]+(?:-[a-z0-9]+)*/[a-z]+(?:[.-][a-z0-9]+)*
          | [!-~]+@sha256:[0-9a-f]{64} )$"
    );
    HARMLESS.is_match(value)
}

/// It mixes letters and digits, unlike an ordinary word or a number.
pub fn looks_generated(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.contains(|c: char| c.is_ascii_alphabetic())
}

/// Whether it is one unbroken token, unlike an object's name, a UID or a path.
pub fn is_single_token(value: &str) -> bool {
    value.matches(['-', '/']).count() < 2 || value.contains(char::is_uppercase)
}
