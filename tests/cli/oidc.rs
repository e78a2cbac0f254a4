//! `auth-provider: oidc`, with an identity provider whose refresh tokens can be spent only once.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    process::Stdio,
    sync::atomic::{AtomicUsize, Ordering},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::json;

use crate::{
    api_server::{ApiServer, Reply, Request, pod},
    support::Outcome,
};

fn id_token(expiry: i64) -> String {
    format!("head.{}.signature", BASE64_URL_SAFE_NO_PAD.encode(json!({"exp": expiry}).to_string()))
}

fn valid_token() -> String {
    id_token(4_000_000_000)
}

/// It is both the API server and the identity provider. The user's ID token has expired.
fn logged_in(refresh_token: &str) -> ApiServer {
    let spent = AtomicUsize::new(0);
    let server = ApiServer::start(vec![pod("web")], move |request| match request.path.as_str() {
        "/idp/.well-known/openid-configuration" => {
            let host = request.headers.lines().find_map(|line| line.strip_prefix("host: "))?;
            Some(Reply::Whole(json!({"token_endpoint": format!("http://{host}/idp/token")}).to_string()))
        }
        "/idp/token" if request.body.contains(&format!("refresh_token=r{}", spent.load(Ordering::SeqCst))) => {
            let next = format!("r{}", spent.fetch_add(1, Ordering::SeqCst) + 1);
            Some(Reply::Whole(json!({"id_token": valid_token(), "refresh_token": next}).to_string()))
        }
        "/idp/token" => Some(Reply::Status(400, "invalid_grant")),
        _ => (!request.headers.contains(&valid_token().to_lowercase())).then_some(Reply::Status(401, "Unauthorized")),
    });
    let settings = format!(
        "client-id: c, idp-issuer-url: '{}/idp', id-token: {}, refresh-token: {refresh_token}",
        server.url,
        id_token(1)
    );
    server.log_in(&format!("{{auth-provider: {{name: oidc, config: {{{settings}}}}}}}"));
    server
}

fn is_exchange(request: &Request) -> bool {
    request.path == "/idp/token"
}

#[test]
fn the_new_tokens_are_saved_once_however_many_start_together_and_nothing_else_changes() {
    let server = logged_in("r0");
    let before = format!("# my hub\n{}", fs::read_to_string(server.kubeconfig()).unwrap());
    fs::write(server.kubeconfig(), &before).unwrap();
    fs::set_permissions(server.kubeconfig(), fs::Permissions::from_mode(0o640)).unwrap();
    let start = |context| server.ktriage(&["scan", "--context", context]).stdout(Stdio::null()).spawn().unwrap();
    for mut scan in ["hub", "spoke", "hub,spoke"].map(start) {
        assert_eq!(scan.wait().unwrap().code(), Some(0));
    }
    let after = before.replace(&id_token(1), &format!("{:?}", valid_token())).replace(": r0", ": \"r1\"");
    assert_eq!(fs::read_to_string(server.kubeconfig()).unwrap(), after);
    assert_eq!(server.kubeconfig().metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(server.requests(is_exchange).len(), 1);
    assert!(server.requests(|request| request.method != "GET" && !is_exchange(request)).is_empty());
}

#[test]
fn a_refresh_token_is_not_spent_if_the_next_could_not_be_saved() {
    let server = logged_in("r0");
    let mut piped = std::process::Command::new("sh");
    piped.args(["-c", r#"cat "$1" | "$0" scan --kubeconfig /dev/stdin"#, crate::support::BINARY]);
    let outcome = Outcome::of(piped.arg(server.kubeconfig()).env("HOME", "/nonexistent"));
    assert!(outcome.code == 2 && outcome.stderr.contains("Run a kubectl command"), "{}", outcome.stderr);
    assert!(server.requests(is_exchange).is_empty());
}

#[test]
fn a_refused_refresh_token_is_reported_and_the_kubeconfig_is_left_alone() {
    let server = logged_in("stale");
    let before = fs::read(server.kubeconfig()).unwrap();
    let outcome = Outcome::of(&mut server.ktriage(&["scan"]));
    assert!(outcome.code == 2 && outcome.stderr.contains("/idp answered HTTP 400"), "{}", outcome.stderr);
    assert_eq!(fs::read(server.kubeconfig()).unwrap(), before);
}
