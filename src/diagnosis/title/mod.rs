//! Titles are short and say the innermost cause. The whole message stays in the evidence.

mod clauses;
mod tidy;

use clauses::innermost;
pub use clauses::is_vague;

use crate::{analysis::signature::Hit, redact::Redaction};

/// In characters.
pub const LIMIT: usize = 100;
/// However long a label is, the error after it may take this much.
const ERROR_ROOM: usize = 60;

/// The part of an error that belongs in a title. It is cut only once, when the whole title is made to [`fit`].
pub fn excerpt(message: &str) -> String {
    // Once the words before a credential are dropped, a report could no longer tell it.
    innermost(&tidy::tidy(&Redaction::On.text(message)), usize::MAX)
}

/// The signature's own title, and then the error that it wraps.
pub fn of_signature(hit: &Hit, message: &str) -> String {
    let general = hit.title();
    if !hit.primary().wraps || length(&general) > LIMIT * 2 / 3 {
        return general;
    }
    let error = excerpt(message);
    match clauses::without_outer(&error, |clause| hit.primary().matches_text(clause)) {
        Some(inner) => format!("{general}: {inner}"),
        None => general,
    }
}

/// `label: error`, in at most `limit` characters. The outer parts of the error go first, and its end never does.
pub fn fit(title: &str, limit: usize) -> String {
    if length(title) <= limit {
        return title.to_owned();
    }
    let Some((label, error)) = clauses::split_first(title) else { return clauses::shorten(title, limit) };
    let room_after = |label: &str| limit.saturating_sub(length(label) + 2).max(ERROR_ROOM.min(limit * 2 / 3));
    // The place beside a title names the object too, so `Pool has Degraded=True` may lose its subject.
    let predicate = [" is ", " has "].iter().find_map(|verb| Some(label.split_once(verb)?.1)).unwrap_or(label);
    let says_more = innermost(error, room_after(predicate)) != innermost(error, room_after(label));
    let label = if says_more { predicate } else { label };
    let (whole, error) = (error, innermost(error, room_after(label)));
    // Where both would be cut, the error alone says more.
    if length(label) + length(&error) + 2 > limit && !whole.ends_with(&error) {
        return innermost(whole, limit);
    }
    format!("{}: {error}", clauses::shorten(label, limit.saturating_sub(length(&error) + 2)))
}

/// `label: error`, in which the label is kept whole if that leaves room to tell the error.
pub fn starting_with(label: &str, message: &str) -> String {
    let error = innermost(&excerpt(message), LIMIT.saturating_sub(length(label) + 2).max(LIMIT / 3));
    let label = clauses::shorten(label, LIMIT.saturating_sub(length(&error) + 2));
    if error.is_empty() { label } else { format!("{label}: {error}") }
}

/// The title with these words after it, which are kept whole.
pub fn ending_with(title: &str, end: &str) -> String {
    fit(title, LIMIT.saturating_sub(length(end)).max(LIMIT / 2)) + end
}

fn length(text: &str) -> usize {
    text.chars().count()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn an_excerpt_is_the_innermost_error_with_what_it_is_about() {
        for (message, expected) in [
            (
                "Failed to start reloader: error loading certificates: open /etc/tls/tls.crt: no such file or directory",
                "open /etc/tls/tls.crt: no such file or directory",
            ),
            (
                r#"Reconciler error: failed to look up cert: secrets "router" not found, requeuing"#,
                r#"secrets "router" not found"#,
            ),
            ("Reconciler error: failed to read the ledger: EOF", "failed to read the ledger: EOF"),
            ("sync failed: listing widgets: context deadline exceeded", "listing widgets: context deadline exceeded"),
            (
                r#"failed to list: Get "https://db.shop.svc:8443/apis/widgets/v1/namespaces/a?limit=500": context canceled"#,
                r#"Get "https://db.shop.svc:8443/…": context canceled"#,
            ),
            (
                "failed to provision volume: rpc error: code = Internal desc = Error Code: LimitExceeded. Opc request id: \
                 d8822ba4314f5710/903FFB9EB0409FB2. Message: You have too many volumes. Please ask for more. Operation Name: Create",
                "You have too many volumes",
            ),
            (
                "Error syncing load balancer: creating it: TooManyLoadBalancers: The most balancers of this account are in use \
                 status code: 400, request id: 5f1c2b9e-0a7d-4c55-9d1e-3b8f6a2c7e10",
                "TooManyLoadBalancers: The most balancers of this account are in use",
            ),
            (
                "failed to ensure it: Service error:Exceeded. These limits were exceeded: lb-count. Request an increase.",
                "These limits were exceeded: lb-count",
            ),
            (
                "NodeInstallerDegraded: 1 nodes are failing on revision 7 StaticPodsDegraded: pod etcd-a is waiting",
                "1 nodes are failing on revision 7",
            ),
            (
                r#"error starting: [failed to sync: no matches for kind "Route", failed to stop: deadline exceeded]"#,
                r#"no matches for kind "Route""#,
            ),
            (
                "layer sha256:4d7a214614ab2935c943f9e0ff69d22eadbb8f32b1258daaa5e2ca24d17e2393 is corrupt",
                "layer sha256:… is corrupt",
            ),
            (r#"Node a is reporting: "failed to drain node: a after 1 hour""#, "failed to drain node: a after 1 hour"),
            (
                "Modified(1) [Bundle a]; NotReady(2) [Bundle b]; configmap.v1 shop/a missing",
                "configmap.v1 shop/a missing",
            ),
            ("Bad file format in a.aof: make a backup of it, then repair it", "Bad file format in a.aof"),
            (
                "ConnectionError: HTTPConnectionPool(host='db', port=80): Max retries exceeded with url: / (Caused by \
                 NewConnectionError('<urllib3.connection.HTTPConnection object at 0x7f>: [Errno 111] Connection refused'))",
                "ConnectionError: db:80: [Errno 111] Connection refused",
            ),
            (
                "You may not do this. User: arn:aws:sts::1:role/a is not authorized to perform: ec2:CreateVolume on resource: *",
                "it is not authorized to perform ec2:CreateVolume",
            ),
            (
                "pods \"a\" is forbidden: unable to validate against any security context constraint: [provider \"anyuid\": \
                 Forbidden: not usable by user or serviceaccount, provider restricted-v2: .containers[0].runAsUser: Invalid \
                 value: 7: must be in the ranges: [1000, 1999], provider \"privileged\": Forbidden: not usable]",
                "no SCC allows its runAsUser (7 is not in [1000, 1999])",
            ),
            ("failed to init controller. Error: the password is not correct.", "the password is not correct"),
            (
                "Canary=False (Failures: Checks are failing. Last 1 error messages: error sending it: the proxy has \
                 refused (x90 over 1h30m0s)), Other=False (Reason: no)",
                "the proxy has refused",
            ),
            (r#"content mismatch for file \"/etc/a\""#, r#"content mismatch for file "/etc/a""#),
            ("cannot log in: password: hunter2-and-more", "cannot log in: password: [REDACTED]"),
        ] {
            assert_eq!(excerpt(message), expected);
        }
    }

    #[test]
    fn a_long_title_keeps_its_label_and_its_end() {
        let role = r#"Role.rbac.authorization.k8s.io "image-caching-operator.v0.0.1" is invalid"#;
        let title = format!(
            r#"InstallPlan is Failed: {role}: metadata.apiVersion: Invalid value: "": version must not be empty"#
        );
        assert_eq!(
            fit(&title, LIMIT),
            r#"InstallPlan is Failed: metadata.apiVersion: Invalid value: "": version must not be empty"#
        );
        let arguments = "Missing expected kernel arguments: [mitigations=off intel_pstate=disable]";
        assert_eq!(
            fit(&format!("MachineConfigPool has NodeDegraded=True: {arguments}"), LIMIT),
            format!("NodeDegraded=True: {arguments}")
        );
        let limit = "The configured user limit (128) on the number of inotify instances has been reached";
        assert_eq!(
            fit(&format!("exit 1: {limit}, or the limit on open files has"), LIMIT),
            format!("exit 1: {limit}…")
        );
        let image = format!(
            "cannot pull image registry.example.com/{}/web:2: the registry has no such image",
            "team/".repeat(12)
        );
        assert_eq!(
            fit(&image, LIMIT),
            "cannot pull image registry.example.com…am/team/team/team/team//web:2: the registry has no such image"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_title_fits_and_keeps_its_last_word(start in r#"([a-zé]{1,30}(: | |"|\(|\]|, )){0,40}"#, limit in 50..=LIMIT) {
            let title = fit(&format!("{start} cause"), limit);
            prop_assert!(length(&title) <= limit && title.ends_with("cause"), "{title}");
        }
    }
}
