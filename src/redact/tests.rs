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
    // Connection strings.
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "Driver={ODBC};Uid=sa;Pwd={a;§};Port=1",
    "jdbc:sqlserver://db:1433;user=sa;password=§;encrypt=true",
    "jdbc:postgresql://db/x?user=a&password=§&ssl=true",
    "jdbc:oracle:thin:scott/§@db:1521/x",
    "sqlplus -s scott/§@db",
    "host=db user=a password='one §' sslmode=require",
    "db:5432:shop:app:§",
    "redis://:§@cache:6379/0",
    "cache:6379,password=§,ssl=True",
    "mongodb+srv://app:§@cluster0.example.net/x",
    "amqps://app:§@mq/vhost nats://§@nats:4222",
    "dsn app:§@account/db",
    "cannot reach app:§@db:5432",
    "url=postgres%3A%2F%2Fapp%3A§%40db",
    "DefaultEndpointsProtocol=https;AccountName=a;AccountKey=§+/§==;EndpointSuffix=core.windows.net",
    "Endpoint=sb://a.servicebus.windows.net/;SharedAccessKeyName=root;SharedAccessKey=§=",
    r#"sasl.jaas.config=PlainLoginModule required username="a" password="§";"#,
    "bindPW: §",
    // Signed URLs and webhooks.
    "https://b.s3.amazonaws.com/k?X-Amz-Date=20260101T000000Z&X-Amz-Signature=§&X-Amz-Expires=60",
    r"https://a.blob.core.windows.net/c?sv=2022\u0026sig=§%3D",
    "https://storage.googleapis.com/b/k?x-goog-signature=§",
    "https://f.azurewebsites.net/api/x?code=§",
    "Post \"https://hooks.slack.com/services/T01/B01/§\": EOF",
    "https://discord.com/api/webhooks/123/§",
    "https://acme.webhook.office.com/webhookb2/a@b/IncomingWebhook/§/c",
    "https://api.telegram.org/bot123:§/sendMessage",
    "https://api:6443/apis/build.openshift.io/v1/namespaces/a/buildconfigs/b/webhooks/§/generic",
    "routing_key: §§",
    // Command lines.
    "mysql -h db -u root -p§ shop",
    r#"exec ["mysqldump","-p§"]"#,
    "redis-cli -h cache -a § ping",
    "['redis-cli', '-a', '§']",
    "sshpass -p '§' ssh host",
    "ldapsearch -x -D cn=admin -w § -b dc=x",
    "sqlcmd -S db -U sa -P §",
    "own-tool -p § --verbose",
    "keytool -storepass § -list",
    "server -password § -port 1",
    "redis-server --requirepass § --masterauth §",
    "curl -uadmin:§ https://api",
    "smbclient -U bob%§ //host/share",
    "htpasswd -c -B -b users.htpasswd bob §",
    "rabbitmqctl add_user bob §",
    "echo § | podman login --password-stdin quay.io",
    "openssl pkcs12 -passin pass:§",
    "java -Djavax.net.ssl.keyStorePassword=§ -jar a.jar",
    "CREATE USER a IDENTIFIED BY '§'",
    "ALTER ROLE a WITH PASSWORD '§'",
    // Tabs and colours.
    "password\t§",
    "INFO\tapi_key\t§\tloaded",
    r#""msg":"token:\t§""#,
    "password=\x1b[31m§\x1b[0m",
    r"\u001b[36mpassword\u001b[0m=§",
    "[36mtoken[0m=[1m§[0m",
    "      DB_PASSWORD:   one §",
    // YAML.
    "password: >-\n  §\n\n  §\nuser: a",
    "  - name: API_TOKEN\n    value: |\n      one\n      §",
    "  - name: API_TOKEN\n    value: 'one\n      §'",
    "password:\n  §",
    "password: one\n  §",
    "config is password: >-   one   § user: a",
    r#"msg="config:\n  password: |\n    §\n  user: a\n""#,
    "run --password \\\n  § \\\n  --user a",
    "kind: Secret\nmetadata:\n  name: a\ndata:\n  db: §",
    // Keys over several lines.
    "I0102 a.go:1] -----BEGIN EC PRIVATE KEY-----\nI0102 a.go:1] §a\nI0102 a.go:1] -----END EC PRIVATE KEY-----",
    "{\"msg\":\"-----BEGIN PRIVATE KEY-----\"}\n{\"msg\":\"§\"}",
    "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES,1\n\n§",
    "§§§§ §== -----END PRIVATE KEY-----",
    // Dumps.
    "map[password:§ user:a]",
    r#"&Config{User:"a", Password:"§"}"#,
    r#"Password: (string) (len=16) "§","#,
    r#"Config { password: Some("§") }"#,
    "{b'password': b'§'}",
    "[('user', 'a'), ('password', '§')]",
    r#"{:password=>"§"}"#,
    "    [password] => §",
    "DataSource[url=x, password=§, pool=1]",
    "[{DB_PASSWORD § nil} {LEVEL 2 nil}]",
    r#"<property name="password" value="§"/>"#,
    r#"{"apiVersion":"v1","data":{"db":"§"},"kind":"Secret"}"#,
    "the admin password is §",
    "machine a login b password §",
    "Cookie: theme=dark; session=§",
    "bob:$2y$10$§§",
    // Tokens.
    "ghp_§§abcd sk_live_§ glsa_§_0a1b2c3d npm_§§abcd SG.§.§ dckr_pat_§",
    "denied for §§",
];

#[test]
fn every_kind_of_credential_goes_and_a_second_pass_changes_nothing() {
    let is_wrong = |redacted: &String| {
        redacted.contains(SECRET) || !redacted.contains(REDACTED) || Redaction::On.text(redacted) != *redacted
    };
    let redacted = LEAKS.iter().map(|leak| Redaction::On.text(&leak.replace('§', SECRET)));
    assert_eq!(redacted.filter(is_wrong).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(Redaction::On.text("db:[104 117 110 116 101 114 50 50]"), "db:[[REDACTED]]");
    assert_eq!(Redaction::On.text("kubeadmin has aB3dE-x7YzQ-9kLmN-p2RsT"), "kubeadmin has [REDACTED]");
    assert_eq!(Redaction::On.text("User=a;Password=b;Server=db"), "User=a;Password=[REDACTED];Server=db");
    assert_eq!(Redaction::On.text("user=a password=b port=1"), "user=a password=[REDACTED] port=1");
    assert_eq!(Redaction::Off.text("password=b"), "password=b");
}

#[test]
fn digests_uids_frames_and_errors_about_secrets_stay() {
    let digest = "e1f2095b".repeat(8);
    let texts = [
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
        "secret:\n  secretName: tls\n  items:\n  - key: ca.crt",
        "DB_PASSWORD:  <set to the key 'password' in secret 'db'>  Optional: false",
        "password authentication failed for user \"app\"",
        "the token is expired, and the password is required",
        "mysql -h db -P 3306 -p shop; mkdir -p /var/lib/Data2024; kubectl logs -p web-7d9f8c6b5d-x2k9p",
        "oc patch mcp worker -p '{\"spec\":{\"paused\":false}}'",
        "GET https://api:6443/api/v1/pods?limit=500&resourceVersion=123456789012345",
        "k8s.io/api/core/v1.(*PersistentVolumeClaimSpec).DeepCopyIntoV1Beta2(0xc000123456)",
        "AWSEC2LoadBalancerV2TargetGroup ConvertV1alpha1ToV1beta1IPv6CIDR",
        "block 01HXYZ3V5K8Q9W2E4R6T7Y8N0P of task-runner-7d9f8c6b5d-x2k9p on ip-10-0-135-201.ec2.internal",
        "HostID: zq7Xw9Kp2Lm4Vb8Nzq7Xw9Kp2Lm4Vb8N, h1:zq7Xw9Kp2Lm4Vb8Nzq7Xw9Kp2Lm4Vb8N=",
        "disk-pressure-monitor-controller-5d8f7c9b6d-abcde local-store-cache-proxy",
        "--upstream=http://localhost:9093 -upstream=http://a:1 NODE_ci_ln_k7vx6h2_002ac_w7gjh_master_0_ETCD_NAME",
        r#"loaded ["serving-cert::/tls.crt::/tls.key"]: "localhost" [serving]"#,
        "\x1b[31merror\x1b[0m at [10m ago]",
    ];
    let changed =
        texts.into_iter().map(|text| (Redaction::On.text(text), text)).filter(|(redacted, text)| redacted != text);
    assert_eq!(changed.map(|(redacted, _)| redacted).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn an_object_loses_its_secret_variables_fields_and_arguments() {
    let object = |secret: &str| {
        json!({
            "env": [{"name": "DB_PASSWORD", "value": secret}, {"name": "LEVEL", "value": "2"}, {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "db", "key": "token"}}}],
            "args": ["--token", secret, "--verbose"],
            "probe": {"args": ["-a", secret, "ping"], "command": ["redis-cli"]},
            "object": {"kind": "Secret", "data": {"db": secret}},
            "annotations": {"example.com/api-key": secret},
        })
    };
    let mut value = object("plain");
    Redaction::On.json(&mut value);
    assert_eq!(value, object(REDACTED));
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn no_surroundings_make_it_fail(
        parts in prop::collection::vec(prop::sample::select(&["token", "--password", "name: ", "value", ": ", "=", "\"", "\\", "'", " ", "é", "…", "[", "Bearer ", "://", "@", "a1", "\n", "\\n", "\t", "-p", "|", "  ", "- ", "\u{a0}"][..]), 0..20),
    ) {
        let redacted = Redaction::On.text(&format!("{} sha256~{SECRET}", parts.concat()));
        prop_assert!(!redacted.contains(SECRET));
    }
}
