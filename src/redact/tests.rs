use proptest::prelude::*;
use serde_json::json;

use super::{REDACTED, Redaction};

const SECRET: &str = "zq7Xw9Kp2Lm4Vb8N";

/// `§` stands for the secret.
const LEAKS: &[&str] = &[
    "HTTPS_PROXY=http://bob@example.com:§@proxy:3128",
    "clone https://§@git.example.com/x.git",
    r"https:\/\/bob:§@db",
    r#"{\"args\":[\"--password\",\"§\"]}"#,
    "Command '['psql', '--password', '§']' failed",
    r#"http.Header{"X-Auth-Token":[]string{"§"}}"#,
    r#""kubeconfig":"YXBpVmVyc2lvbjog§""#,
    "oc login -u kubeadmin -p § https://api",
    "skopeo copy --src-creds bob:§ a b",
    r#"{"value":"§","name":"DB_PASSWORD"}"#,
    "<password>§</password>",
    "panic: password: correct horse §",
    "--password=two §",
    "panic: login with sha256~§ failed",
    "panic: login with sha256~§…",
    "Authorization: Bearer §",
    r#"curl -H "Authorization: Bearer §" https://api"#,
    "headers map[Authorization:[Basic §] Accept:[*/*]]",
    "got eyJhbGciOi§.§.§ back",
    r#"{"auths":{"quay.io":{"auth":"§","email":"a@example.com"}}}"#,
    r#"msg="pull secret {\"auths\":{\"quay.io\":{\"auth\":\"§\"}}}""#,
    "    client-key-data: §",
    "    token: §",
    "  - password: correct § horse",
    "  .dockerconfigjson: §",
    "dial postgres://app:§@db:5432/x failed",
    "proxy https://app:a@b/§@proxy:3128",
    "title cut at https://app:§…",
    "app:§@tcp(db:3306)/x",
    "GET /cb?state=1&access_token=§&next=2",
    "DB_PASSWORD=a&b;§ LOG=2",
    "SECRET_KEY_BASE=§",
    "aws_secret_access_key = §",
    "config {User:app Password:§ Port:1}",
    "cannot use password: §",
    "panic: invalid token: § for user",
    "panic: invalid token \"§\"",
    "oc login --token § --server x",
    r#"{"name":"DB_PASSWORD","value":"§"}"#,
    "EnvVar{Name:API_TOKEN,Value:§,ValueFrom:nil,}",
    "- name: DB_PASSWORD\n  value: §",
    "- name: DB_PASSWORD\n  value: >-\n    §",
    "- --password\n- §",
    "-----BEGIN RSA PRIVATE KEY-----\n§\n§\n-----END RSA PRIVATE KEY-----",
    r#"key="-----BEGIN PRIVATE KEY-----\n§\n§\n-----END PRIVATE KEY-----\n""#,
    "12:00:01 §§§§",
    r#"{'apiKey': '§', "clientSecret": "a\"§"}"#,
];

#[test]
fn every_kind_of_credential_goes_and_a_second_pass_changes_nothing() {
    for leak in LEAKS {
        let redacted = Redaction::On.text(&leak.replace('§', SECRET));
        assert!(!redacted.contains(SECRET) && redacted.contains(REDACTED), "{redacted}");
        assert_eq!(Redaction::On.text(&redacted), redacted);
    }
    assert_eq!(Redaction::On.text("user=a password=b port=1"), "user=a password=[REDACTED] port=1");
    assert_eq!(Redaction::Off.text("password=b"), "password=b");
}

#[test]
fn digests_uids_frames_and_errors_about_secrets_stay() {
    let digest = "e1f2095b".repeat(8);
    for text in [
        &format!("quay.io/acm/auth:v1@sha256:{digest} docker://auth:v1@sha256:{digest} containerd://{digest}"),
        &format!("OPERAND_IMAGE_EXTERNAL_SECRET=quay.io/x@sha256:{digest}"),
        "token 6f1c2b9e-52aa-4c1d-9a77-0b1f3e5d7c90 expired",
        "github.com/x/auth.(*reuseTokenSource).Token(0xc000123456)\n\t/src/auth/token.go:12 +0x2f",
        "jose.ParsePublicKeyJWKFromBytesStrict(0xc0001)",
        "   3: auth::token::refresh",
        "    token = fetch_token(session)",
        "failed to list *v1.Secret: stream error: stream ID 7; INTERNAL_ERROR",
        "failed to get token: context canceled",
        r#"MountVolume.SetUp failed for volume "hub-secret" : secret "hub-secret" not found"#,
        "jwt.exceptions.InvalidToken: Signature has expired",
        r#"    password = os.environ["DB_PASSWORD"]"#,
        "Unexpected token: '<'",
        "no token, password or key was given",
        r#"{"value":"2","name":"LEVEL"}"#,
        "token: [REDACTED] in logIn",
        "error getting credentials: x509: certificate signed by unknown authority",
        "Unable to authenticate the request: invalid bearer token, token lookup failed",
        r#"secrets "hub-kubeconfig-token-x7k2p" not found"#,
        "secret=open-cluster-management/pull-secret secretName=tls automountServiceAccountToken: true",
        "User \"system:serviceaccount:cluster-auth:default\" cannot get https://api:6443/apis/x@y",
        "- name: TOKEN_FILE\n  value: elsewhere",
    ] {
        assert_eq!(Redaction::On.text(text), text);
    }
}

#[test]
fn an_object_loses_its_secret_variables_fields_and_arguments() {
    let object = |secret: &str| {
        json!({
            "env": [{"name": "DB_PASSWORD", "value": secret}, {"name": "LEVEL", "value": "2"}, {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "db", "key": "token"}}}],
            "args": ["--token", secret, "--verbose"],
            "annotations": {"example.com/api-key": secret},
        })
    };
    let mut value = object("plain words");
    Redaction::On.json(&mut value);
    assert_eq!(value, object(REDACTED));
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn no_surroundings_make_it_fail(
        parts in prop::collection::vec(prop::sample::select(&["token", "--password", "name: ", "value", ": ", "=", "\"", "\\", "'", " ", "é", "…", "[", "Bearer ", "://", "@", "a1", "\n"][..]), 0..20),
    ) {
        let redacted = Redaction::On.text(&format!("{} sha256~{SECRET}", parts.concat()));
        prop_assert!(!redacted.contains(SECRET));
    }
}
