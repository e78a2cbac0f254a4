//! Recognises a failed network call in an error, and the addresses that it names.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::Regex;

use crate::static_regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallFailure {
    /// DNS answered that there is no such name.
    NoSuchHost,
    /// DNS itself did not answer.
    Resolver,
    /// The peer answered, with a certificate or a protocol that the caller refused.
    Tls,
    /// Nothing accepted the connection.
    Refused,
    Timeout,
    /// The peer answered with an error of its own.
    Server,
}

/// In lower case. Of several in one message, the first in this list counts.
const PHRASES: [(CallFailure, &[&str]); 6] = [
    (
        CallFailure::NoSuchHost,
        &[
            "no such host",
            "enotfound",
            "name or service not known",
            "name does not resolve",
            "unknownhostexception",
            "could not resolve host",
            "bad address",
            "nxdomain",
            "host not found",
            "produced zero addresses",
            "dns resolution failed",
        ],
    ),
    (
        CallFailure::Resolver,
        &[":53: ", "temporary failure in name resolution", "eai_again", "no servers could be reached"],
    ),
    (
        CallFailure::Tls,
        &["x509: ", "tls: ", "certificate verify failed", "certificate has expired", "http response to https"],
    ),
    (
        CallFailure::Refused,
        &[
            "connection refused",
            "econnrefused",
            "no endpoints available",
            "no route to host",
            "network is unreachable",
            "no healthy upstream",
            "upstream connect error",
            "connection reset by peer",
            "failed to connect",
            "unable to connect",
            "could not connect",
            "cannot connect",
            "can't connect",
            "couldn't connect",
            "error connecting",
            "connectionexception",
            "communications link failure",
            "failed to call webhook",
        ],
    ),
    (CallFailure::Timeout, &["i/o timeout", "timed out", "etimedout", "deadline exceeded", "timeout exceeded"]),
    (
        CallFailure::Server,
        &["service unavailable", "bad gateway", "gateway timeout", "internal server error", "code = unavailable"],
    ),
];

/// A line with none of these tells of no failed call.
pub fn phrases() -> impl Iterator<Item = &'static str> {
    PHRASES.iter().flat_map(|(_, phrases)| phrases.iter().copied())
}

pub fn failure(text: &str) -> Option<CallFailure> {
    static FINDER: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
        // The default for so few phrases is a table of 350 KiB.
        let kind = Some(AhoCorasickKind::ContiguousNFA);
        AhoCorasick::builder().kind(kind).ascii_case_insensitive(true).build(phrases()).ok()
    });
    let first = FINDER.as_ref()?.find_overlapping_iter(text).map(|found| found.pattern().as_usize()).min()?;
    PHRASES.iter().flat_map(|(failure, phrases)| phrases.iter().map(|_| *failure)).nth(first)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address<'t> {
    /// A name or an IP address.
    pub host: &'t str,
    pub port: Option<&'t str>,
}

impl std::fmt::Display for Address<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.port {
            Some(port) => write!(formatter, "{}:{port}", self.host),
            None => formatter.write_str(self.host),
        }
    }
}

/// In order. A bare word counts only where the words around it say that it is a host.
pub fn addresses(text: &str) -> Vec<Address<'_>> {
    static CANDIDATE: LazyLock<Regex> = static_regex!(
        r#"(?xi-u)
        (?<lead> :// (?:[\w.%~:+!-]*@)? | \b(?: lookup | resolve | hostname | host\ name | host | enotfound | eai_again | [\w.]*UnknownHostException
            | address | upstream | server\ at | server\ on | connect(?:ing)?\ to | failed\ for ) (?:\ host)? [\ :="']+ (?:\w+://)? )?
        (?: \[(?<six>[0-9a-f]*:[0-9a-f:]+)\] | \b(?<host>[a-z0-9](?:[a-z0-9_.-]*[a-z0-9])?) )
        (?: (?: : | ["')]*,?\ port[\ =] ) (?<port>\d{2,5})\b )?"#
    );
    let mut found: Vec<Address<'_>> = Vec::new();
    // Every word is a candidate, and finding its parts is what takes the time.
    let is_bare_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let candidates = CANDIDATE.find_iter(text).filter(|candidate| !is_bare_word(candidate.as_str()));
    for parts in candidates.filter_map(|candidate| CANDIDATE.captures_at(text, candidate.start())) {
        let Some(host) = parts.name("host").or(parts.name("six")).map(|host| host.as_str()) else { continue };
        let address = Address { host, port: parts.name("port").map(|port| port.as_str()) };
        let is_name =
            host.contains(|c: char| c.is_ascii_lowercase()) && !host.contains(|c: char| c.is_ascii_uppercase());
        let is_marked = parts.name("lead").is_some() || address.port.is_some() || host.contains(".svc");
        if (is_ip(host) || is_name && is_marked) && !found.contains(&address) {
            found.push(address);
        }
    }
    found
}

/// How a call failed, and to whom it was made.
pub fn failed_peer(text: &str) -> Option<(CallFailure, Address<'_>)> {
    let failure = failure(text)?;
    Some((failure, suspects(text, failure).pop()?))
}

/// The addresses that may be at fault, in order.
pub fn suspects(text: &str, failure: CallFailure) -> Vec<Address<'_>> {
    let mut addresses = addresses(text);
    // A failed look-up names both the host and the resolver, and only one of them is at fault.
    match failure {
        CallFailure::NoSuchHost => addresses.retain(|address| address.port != Some("53")),
        CallFailure::Resolver => addresses.retain(|address| address.port == Some("53")),
        _ => {}
    }
    addresses
}

/// Whether an error or a setting is about sending traces or metrics, which programs carry on without.
pub fn is_telemetry(text: &str) -> bool {
    const WORDS: [&str; 10] =
        ["otel", "otlp", "opentelemetry", "telemetry", "traces", "tracing", "spans", "jaeger", "zipkin", "statsd"];
    text.split(|c: char| !c.is_alphabetic()).any(|word| WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

pub fn is_ip(host: &str) -> bool {
    host.parse::<core::net::IpAddr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::{CallFailure::*, *};

    #[test]
    fn the_errors_of_common_clients_give_the_failure_and_the_peer() {
        let cases = [
            ("dial tcp 10.0.0.7:5432: connect: connection refused", Refused, "10.0.0.7:5432"),
            ("dial tcp [fd02::7]:5432: i/o timeout", Timeout, "fd02::7:5432"),
            (r#"Post "http://ann:pw@api.shop.svc:8080/v1": context deadline exceeded"#, Timeout, "api.shop.svc:8080"),
            ("dial tcp: lookup db on 10.0.0.10:53: no such host", NoSuchHost, "db 10.0.0.10:53"),
            ("lookup db on 10.0.0.10:53: read udp: i/o timeout", Resolver, "db 10.0.0.10:53"),
            ("Error: getaddrinfo ENOTFOUND cache", NoSuchHost, "cache"),
            ("java.net.UnknownHostException: ledger", NoSuchHost, "ledger"),
            ("curl: (6) Could not resolve host: ledger", NoSuchHost, "ledger"),
            ("HTTPConnectionPool(host='ledger', port=80): Connection refused", Refused, "ledger:80"),
            (r#"server at "db" (10.0.0.7), port 5432 failed: Connection refused"#, Refused, "db 10.0.0.7:5432"),
            ("failed to connect to http://ledger:80/pay", Refused, "ledger:80"),
            ("GET http://ledger/pay: 503 Service Unavailable", Server, "ledger"),
        ];
        for (text, expected, peers) in cases {
            let found: Vec<_> = addresses(text).iter().map(Address::to_string).collect();
            assert_eq!((failure(text), found.join(" ").as_str()), (Some(expected), peers), "{text}");
        }
    }

    #[test]
    fn prose_and_times_name_no_peer() {
        let text = "2026-01-02T15:04:05Z at 15:04:05 the ledger was out of balance";
        assert_eq!((failure(text), addresses(text)), (None, Vec::new()));
    }
}
