//! Certificates and load balancers, with the real API server. kubectl says which logins should work.

use std::{
    io::{self, ErrorKind},
    net::{Shutdown, TcpListener, TcpStream},
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    admin::Lab,
    scenes::{far_node, namespace, stand_in},
    support::{Outcome, Running, eventually},
};

const API_SERVER: &str = "127.0.0.1:6443";
/// Longer than the time between pings.
const IDLE_LIMIT: Duration = Duration::from_secs(36);

/// Writes `NAME.key` and `NAME.crt` for the user `sre`. With no extensions, OpenSSL 3.0 makes it X.509 version 1.
fn client_certificate(lab: &Lab, name: &str, key: &str) -> Value {
    let script = format!(
        "openssl req -new -newkey {key} -nodes -subj /O=sre/CN=sre -keyout {name}.key | \
         openssl x509 -req -days 1 -CA ca.crt -CAkey ca.key -out {name}.crt"
    );
    assert_eq!(Outcome::of(Command::new("sh").args(["-c", &script]).current_dir(&lab.folder)).code, 0);
    json!({"client-certificate": format!("{name}.crt"), "client-key": format!("{name}.key")})
}

#[test]
fn a_certificate_is_accepted_if_kubectl_accepts_it_and_otherwise_the_cause_is_named() {
    let lab = Lab::connect();
    let (old, p521) = (
        client_certificate(&lab, "version-1", "rsa:2048"),
        client_certificate(&lab, "client-p521", "ec -pkeyopt ec_paramgen_curve:P-521"),
    );
    let (mut with_plugin, mut wrong_key) = (old.clone(), old.clone());
    with_plugin["exec"] = json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "false"});
    wrong_key["client-key"] = "sa.key".into();
    for (user, trusted, name, complaint) in [
        (&old, "ca", "localhost", None),
        (&p521, "ca", "p521.invalid", None),
        (&with_plugin, "ca", "localhost", None),
        (&old, "self-signed", "self-signed.invalid", None),
        (&old, "tls", "localhost", None),
        (&old, "tls", "other.invalid", Some("not valid for name")),
        (&old, "ca", "self-signed.invalid", Some("is not itself among those that are trusted")),
        (&old, "self-signed", "localhost", Some("unknown authority")),
        (&wrong_key, "ca", "localhost", Some("does not belong to its client certificate")),
    ] {
        let server = format!("https://{API_SERVER}");
        let cluster =
            json!({"server": server, "certificate-authority": format!("{trusted}.crt"), "tls-server-name": name});
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "c", "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": user}], "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        });
        let path = lab.folder.join("certified.kubeconfig");
        std::fs::write(&path, config.to_string()).unwrap();
        let theirs = Outcome::of(lab.tool("kubectl", &["get", "pods", "--kubeconfig"]).arg(&path));
        let ours = Outcome::of(&mut lab.ktriage("certified", &["scan", "-n", "kube-public"]));
        assert_eq!(
            [theirs.code == 0, ours.code != 2],
            [complaint.is_none(); 2],
            "{config}\n{}{}",
            theirs.stderr,
            ours.stderr
        );
        assert!(ours.stderr.contains(complaint.unwrap_or_default()), "{config}\n{}", ours.stderr);
    }
}

/// Like haproxy with `timeout client`, it closes a connection on which the client is silent for too long.
#[derive(Default)]
struct Balancer {
    connections: AtomicUsize,
    cuts: AtomicUsize,
}

impl Balancer {
    fn relay(&self, mut client: TcpStream) -> io::Result<()> {
        self.connections.fetch_add(1, SeqCst);
        let mut server = TcpStream::connect(API_SERVER)?;
        let (mut from, mut to) = (server.try_clone()?, client.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));
        client.set_read_timeout(Some(IDLE_LIMIT))?;
        if io::copy(&mut client, &mut server).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
            self.cuts.fetch_add(1, SeqCst);
        }
        server.shutdown(Shutdown::Both).and(client.shutdown(Shutdown::Both))
    }
}

#[test]
fn quiet_logs_share_a_few_connections_which_a_load_balancer_never_finds_idle() {
    let lab = Lab::connect();
    lab.apply(&far_node());
    lab.apply(&namespace("quiet"));
    lab.apply_each(130, |index| stand_in("quiet", &format!("quiet-{index}"), "r0-n1", "far"));
    let (listener, balancer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Balancer>::default());
    let (server, shared) = (format!("https://{}", listener.local_addr().unwrap()), balancer.clone());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let balancer = shared.clone();
            thread::spawn(move || balancer.relay(client));
        }
    });
    let tail = Running::start(&mut lab.ktriage("sre", &["tail", "-n", "quiet", "--server", &server]));
    eventually(|| match tail.stdout.lock().unwrap().len() {
        130 => Ok(()),
        count => Err(format!("{count} lines; {:?}", tail.stderr.lock().unwrap())),
    });
    thread::sleep(IDLE_LIMIT + Duration::from_secs(2));
    let (connections, cuts) = (balancer.connections.load(SeqCst), balancer.cuts.load(SeqCst));
    lab.delete("/api/v1/namespaces/quiet/pods");
    assert!(connections < 10 && cuts == 0, "{cuts} of {connections} connections were cut");
}
