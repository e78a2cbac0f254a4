//! What people copy from a terminal, and files that are not what they seem.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    archives::{pod, scan, scan_bytes, write},
    gather::PANIC,
    support::{Outcome, ktriage, titles},
};

const PODS: &str = "\
[me@bastion ~]$ oc get pods -n shop -o wide
NAME                   READY   STATUS             RESTARTS      AGE   IP         NODE     NOMINATED NODE
web-7d9f8c6b5d-x2k9p   0/1     CrashLoopBackOff   42 (2m ago)   3h    10.0.0.1   a        <none>
db-0                   1/2     OOMKilled          9 (20s ago)   3h    10.0.0.2   a        <none>
api-0                  0/1     ImagePullBackOff   0             3h    10.0.0.3   a        <none>
big-0                  0/1     Pending            0             3h    <none>     <none>   <none>
well-0                 1/1     Running            7 (9d ago)    20d   10.0.0.4   a        <none>
done-0                 0/1     Completed          0             3h    10.0.0.5   a        <none>
";

const EVENTS: &str = "\
LAST SEEN   TYPE      REASON             OBJECT      MESSAGE
3m          Warning   Failed             pod/api-0   Failed to pull image \"api:2\": manifest unknown
9m          Warning   FailedScheduling   pod/big-0   0/3 nodes are available: 3 Insufficient memory.
9m          Warning   FailedScheduling   pod/new-0   0/3 nodes are available: 3 Insufficient cpu.
8m          Normal    Scheduled          pod/new-0   Successfully assigned shop/new-0 to a
";

const DESCRIPTIONS: &str = "\
Name:             web-0
Namespace:        shop
Node:             a/192.0.2.5
Start Time:       Sun, 01 Mar 2026 09:00:00 +0000
Status:           Running
Controlled By:  StatefulSet/web
Containers:
  app:
    Image:          web:1
    State:          Waiting
      Reason:       CrashLoopBackOff
    Last State:     Terminated
      Reason:       Error
      Message:      starting

no licence was found
      Exit Code:    3
      Started:      Sun, 01 Mar 2026 11:58:00 +0000
      Finished:     Sun, 01 Mar 2026 11:58:30 +0000
    Ready:          False
    Restart Count:  42
Conditions:
  Type              Status
  Ready             False
Events:
  Type     Reason   Age                From     Message
  ----     ------   ----               ----     -------
  Warning  BackOff  2m (x700 over 3h)  kubelet  Back-off restarting failed container


Name:               b
Roles:              worker
Taints:             <none>
Conditions:
  Type          Status  LastHeartbeatTime                 LastTransitionTime                Reason      Message
  ----          ------  -----------------                 ------------------                ------      -------
  DiskPressure  True    Sun, 01 Mar 2026 11:59:00 +0000   Sun, 01 Mar 2026 11:30:00 +0000   NoDisk      kubelet has disk pressure
  Ready         True    Sun, 01 Mar 2026 11:59:00 +0000   Sun, 01 Mar 2026 08:00:00 +0000   KubeletReady
Events:  <none>

Name:         w
Namespace:    shop
API Version:  example.com/v1
Kind:         Widget
Status:
  Conditions:
    Message:  it is worn
and torn
    Reason:   Worn
    Status:   True
    Type:     Degraded
Events:       <none>
";

/// The report, which must be the same however the text was mangled on its way.
#[track_caller]
fn report_of(text: &str) -> Value {
    let each_line = |change: &dyn Fn(&str) -> String| text.lines().map(change).collect::<Vec<_>>().join("\n");
    let expected = scan_bytes(text).json();
    for changed in [
        text.replace('\n', "\r\n").replace("  ", "\u{a0} "),
        format!("Hello, can you help?\n\n```console\n{text}```\nIt began today.\n"),
        each_line(&|line| format!("    {line}")),
        each_line(&|line| format!("> {line}")),
    ] {
        assert_eq!(scan_bytes(&changed).json()["findings"], expected["findings"], "{changed}");
    }
    expected
}

fn sorted_titles(report: &Value) -> Vec<&str> {
    let mut titles = titles(report);
    titles.sort_unstable();
    titles
}

#[test]
fn a_table_of_pods_gives_its_failures_and_nothing_that_it_does_not_hold() {
    let report = report_of(PODS);
    assert_eq!(
        sorted_titles(&report),
        ["cannot pull its image", "crash loop, exit not known", "crash loop: OOM killed", "stuck pending in Pending"]
    );
    let worst = &report["findings"][1];
    assert_eq!(
        (&worst["root"]["name"], &worst["count"], &worst["last_seen"]),
        (&json!("web"), &json!(42), &json!(null))
    );
    assert_eq!(worst["next"][1], "oc logs -n shop web-7d9f8c6b5d-x2k9p --all-containers --previous");
    let db = report["pods"].as_array().unwrap().iter().find(|pod| pod["name"] == "db-0").unwrap();
    assert_eq!((&db["ready"], &db["status"], &db["restarts"]), (&json!("1/2"), &json!("OOMKilled"), &json!(9)));
    assert!(report["gaps"][0]["why"].as_str().unwrap().contains("`kubectl get pods,events -n shop -o yaml`"));

    let collapsed = PODS.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    for text in [collapsed, PODS.replace(PODS.lines().nth(1).unwrap(), "")] {
        assert_eq!(scan_bytes(text).json()["findings"], report["findings"]);
    }
}

#[test]
fn events_say_why_with_or_without_the_table_of_their_pods() {
    let causes = [
        "cannot pull image api:2: the registry has no such image",
        "unschedulable: 0/3 nodes are available: 3 Insufficient memory",
    ];
    assert_eq!(sorted_titles(&report_of(EVENTS)), causes);
    let both = report_of(&format!("{EVENTS}\n{PODS}"));
    assert_eq!(sorted_titles(&both), [causes[0], "crash loop, exit not known", "crash loop: OOM killed", causes[1]]);
    assert_eq!(both["pods"].as_array().unwrap().len(), 6);
}

#[test]
fn tables_of_nodes_and_operators_give_their_conditions() {
    let report = report_of(
        "\
NAME   STATUS     ROLES    AGE   VERSION
a      Ready      master   20d   v1.29.0
b      NotReady   worker   20d   v1.29.0
NAME      VERSION   AVAILABLE   PROGRESSING   DEGRADED   SINCE   MESSAGE
console             False       True          True       3h      no route
dns       4.16.3    True        False         False      20d
",
    );
    let text = report["findings"].to_string();
    assert!(
        text.contains("node b is down") && text.contains("ClusterOperator has Available=False: no route"),
        "{text}"
    );
    assert!(!text.contains("dns") && !text.contains("node a"), "{text}");
}

#[test]
fn descriptions_give_exits_conditions_and_dated_events() {
    let report = report_of(DESCRIPTIONS);
    assert_eq!(
        sorted_titles(&report),
        [
            "Widget has Degraded=True: it is worn and torn",
            "crash loop: exit 3: starting no licence was found",
            "node b has DiskPressure: kubelet has disk pressure",
        ]
    );
    let event = report["findings"][0]["evidence"].as_array().unwrap().iter().find(|line| line["source"] == "event");
    let text = "BackOff (x700): Back-off restarting failed container";
    assert_eq!(event, Some(&json!({"source": "event", "time": "2026-03-01T11:58:00Z", "text": text})));
}

#[test]
fn objects_are_found_among_prose_and_with_their_keys_in_any_order() {
    let mut reversed = json!({"status": pod()["status"], "spec": {"padding": vec!["x".repeat(50); 100]}});
    reversed["spec"]["containers"] = pod()["spec"]["containers"].clone();
    for key in ["metadata", "kind", "apiVersion"] {
        reversed[key] = pod()[key].clone();
    }
    for object in [pod(), reversed] {
        for text in [format!("{object:#}\n"), format!("{object}\n"), serde_saphyr::to_string(&object).unwrap()] {
            let report = report_of(&text);
            assert_eq!(titles(&report), ["crash loop: exit 2 after 5s, log not read"], "{text}");
            assert_eq!(scan_bytes(format!("It fails:\n{text}")).json(), report);
            assert_eq!(scan_bytes(format!("{text}\nAny idea why?\n")).json(), report);
        }
    }
}

#[test]
fn a_whole_object_counts_before_its_row_and_a_log_beside_a_table_is_read() {
    let table = "NAME    READY   STATUS             RESTARTS   AGE\nweb-0   0/1     CrashLoopBackOff   3          1h\n";
    let report = scan_bytes(format!("{table}\n{:#}\n\n$ oc logs web-0\n{PANIC}", pod())).json();
    assert_eq!(sorted_titles(&report), ["boom in explode", "crash loop: exit 2 after 5s, log not read"]);
}

#[test]
fn a_file_that_is_not_understood_is_a_gap_that_says_what_it_is() {
    let folder = TempDir::new().unwrap();
    let binary: Vec<_> = (0..=255).cycle().take(3000).collect();
    for (name, contents, what) in [
        ("a.yaml", &b"error: You must be logged in to the server (Unauthorized)\n"[..], "`oc login`"),
        ("a.log", b"$ oc logs -p a\nError from server (BadRequest): previous terminated container", "`--previous`"),
        ("a.tar.gz", b"version https://git-lfs.github.com/spec/v1\noid sha256:4d\nsize 1\n", "`git lfs pull`"),
        ("a.tar.gz", b"<!DOCTYPE html>\n<html><body>Log in</body></html>", "a web page"),
        ("a.zip", b"Not Found", "not the archive"),
        ("a", &binary, "a binary file"),
        (
            "a",
            b"NAME   READY   UP-TO-DATE   AVAILABLE   AGE\nweb    0/1     1            0           3h",
            "get deployments",
        ),
        ("a", b"$ oc get route\nNAME   HOST/PORT\nweb    example.com\n", "`kubectl get route -A -o yaml`"),
        ("a", b"NAME   STATUS   ROLES    AGE   VERSION\na      Ready    master   20d   v1.29.0", "get nodes -o yaml"),
        ("a", b"Hi, our cluster is slow.\nCan you have a look?\nThanks\n", "nothing looks like a log"),
        ("a", b"{\n  \"replicas\": 3\n}\n", "no Kubernetes objects"),
        ("a.txt", b"Client Version: v1.34.1\nServer Version: v1.34.1\n", "the output of a command"),
        ("a", b"pod/web-0\npod/db-0\n", "the output of a command"),
        ("a", b"POD     NODE\nweb-0   a\n", "the output of a command"),
        ("a", br#"{"conditions": [{"lastTransitionTime": null, "message": "no"}]}"#, "no Kubernetes objects"),
        ("a", b"[\n  {\n    \"severity\": \"ERROR\"\n  }\n]\n", "a JSON array"),
        ("a", b"image:\n  tag: 3\n", "no Kubernetes objects"),
    ] {
        let path = write(folder.path(), name, contents);
        let text = Outcome::of(ktriage(&["scan"]).arg(&path)).stdout;
        assert!(!text.contains("No findings") || text.contains("1 node"), "{text}");
        let outcome = scan(path);
        let why = outcome.json()["gaps"][0]["why"].to_string();
        assert!(outcome.code == 3 && why.contains(what), "{what}: {}", outcome.stdout);
    }
}

#[test]
fn a_log_of_bare_lines_or_one_that_prints_an_object_is_still_a_log() {
    for text in [
        "Starting the server.\nListening on port 80.\n".to_owned(),
        "The queue is empty. Sleeping for five seconds before the next look at it.\n".repeat(9),
        "\0".repeat(5000) + "started\n",
        "I0301 12:00:00.000000 1 main.go:9] Using this:\napiVersion: v1\nkind: Config\nmetadata: {}\n".to_owned(),
        format!("2024-03-01 12:00:00 checking\n{PODS}"),
    ] {
        let outcome = scan_bytes(&text);
        assert_eq!((outcome.code, &outcome.json()["gaps"]), (0, &json!([])), "{text}");
    }
}

#[test]
fn a_transcript_is_a_paste_and_a_log_that_ends_in_a_fatal_error_is_not_clean() {
    let transcript = format!("Script started on 2024-03-01 12:00:00+00:00\n{PODS}");
    assert_eq!(sorted_titles(&report_of(&transcript)), sorted_titles(&report_of(PODS)));
    for (log, title) in [
        ("2024-03-01T12:00:01Z FATAL the licence is not valid\n", "last error: the licence is not valid"),
        ("Error: another upgrade is in progress\n", "last error: another upgrade is in progress"),
    ] {
        let outcome = scan_bytes(log);
        assert_eq!((outcome.code, titles(&outcome.json())), (1, vec![title]));
        assert_eq!(scan_bytes(format!("{log}2024-03-01T12:00:02Z INFO it went on\n")).code, 0);
    }
}
