//! The captures of other tools than `oc adm`, and how captures are told apart.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{
    archives::{CAUSE, Files, gzip, inspect, pod, scan, scan_bytes, stamped, tar, unpacked, zip},
    gather::PANIC,
    support::{Outcome, ktriage, titles},
};

fn files(entries: &[(&str, &str)]) -> Files {
    entries.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec())).collect()
}

fn inside(folder: &str, files: &Files) -> Files {
    files.iter().map(|(path, bytes)| (format!("{folder}/{path}"), bytes.clone())).collect()
}

fn without_kind(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion");
    object
}

fn list(kind: &str, items: &[Value]) -> Value {
    json!({"kind": format!("{kind}List"), "apiVersion": "v1", "items": items})
}

fn yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap()
}

fn node() -> Value {
    let ready = json!({"type": "Ready", "status": "True", "lastHeartbeatTime": "2023-02-10T11:42:00Z"});
    json!({"metadata": {"name": "n"}, "status": {"conditions": [ready], "nodeInfo": {"kubeletVersion": "v1.26.0"}}})
}

fn clusters(report: &Value) -> Vec<&str> {
    let names: BTreeSet<_> = report["pods"].as_array().unwrap().iter().map(|pod| pod["cluster"].as_str()).collect();
    names.into_iter().flatten().collect()
}

fn troubleshoot() -> Files {
    let widget = "- apiVersion: example.com/v1\n  kind: Widget\n  metadata:\n    name: w\n  ip: ***HIDDEN***\n";
    files(&[
        ("cluster-resources/custom-resources/widgets.example.com.yaml", widget),
        ("cluster-resources/image-pull-secrets/ns/pull.json", "not: even: parsed"),
        ("cluster-resources/nodes.json", &list("Node", &[node()]).to_string()),
        ("cluster-resources/pods-errors.json", "null"),
        ("cluster-resources/pods/logs/ns/web-0/app-previous.log", PANIC),
        ("cluster-resources/pods/logs/ns/web-0/app.log", "started"),
        ("cluster-resources/pods/ns.json", &list("Pod", &[pod()]).to_string()),
        ("host-collectors/run-host/dmesg.txt", "panic: of the host"),
    ])
}

fn old_troubleshoot() -> Files {
    files(&[
        ("app/logs/web-0-previous.log", PANIC),
        ("app/logs/web-0.log", "started"),
        ("cluster-resources/pods/ns.json", &json!([without_kind(pod())]).to_string()),
    ])
}

fn insights() -> Files {
    files(&[
        ("config/pod/ns/logs/web-0/app_current.log", "started"),
        ("config/pod/ns/logs/web-0/app_previous.log", PANIC),
        ("config/pod/ns/web-0.json", &without_kind(pod()).to_string()),
        ("config/secrets/ns/support/data.json", "not: even: parsed"),
        ("insights-operator/gathers.json", "{}"),
    ])
}

fn rancher() -> Files {
    let mut pod = pod();
    pod["status"]["conditions"] = json!([{"type": "Initialized", "status": "True", "lastTransitionTime": "null"}]);
    pod["status"]["reason"] = "null".into();
    let mut files = files(&[
        ("logs/ns/web-0/app.log", "2023-02-10T11:41:01Z started"),
        ("metadata.yaml", "bundleversion: 0.1.0\nbundlecreatedat: \"2023-02-10T11:45:00Z\"\n"),
        ("yamls/namespaced/ns/v1/pods.yaml", &yaml(&list("", &[pod]))),
        ("yamls/namespaced/ns/v1/secrets.yaml", "not: even: parsed"),
    ]);
    files.push(("logs/ns/web-0/app.log.1".to_owned(), stamped("11:40:05", PANIC)));
    files.push(("nodes/n.zip".to_owned(), zip(&vec![("n/logs/kernel.log".to_owned(), b"panic: of the host".into())])));
    files
}

fn hypershift() -> Files {
    let mut other = pod();
    other["metadata"]["name"] = "web".into();
    other["spec"]["containers"][0]["name"] = "0-proxy".into();
    other["status"] = json!({"phase": "Succeeded"});
    files(&[
        ("namespaces/ns/core/pods/logs/web-0-app-previous.log", PANIC),
        ("namespaces/ns/core/pods/logs/web-0-app.log", "started"),
        ("namespaces/ns/core/pods/logs/web-0-proxy.log", "done"),
        ("namespaces/ns/core/pods/web-0.yaml", &yaml(&pod())),
        ("namespaces/ns/core/pods/web.yaml", &yaml(&other)),
    ])
}

fn folder_of_objects() -> Files {
    files(&[
        ("cluster/nodes.yaml", &yaml(&list("Node", &[node()]))),
        ("logs/web-0/app.log", "started"),
        ("logs/web-0/app.previous.log", PANIC),
        ("namespaces/ns/pods/web-0.json", &without_kind(pod()).to_string()),
        ("namespaces/ns/secrets.yaml", "apiVersion: v1\nnot: even: parsed"),
    ])
}

#[test]
fn each_layout_is_one_cluster_with_its_logs_in_any_container_and_order() {
    for capture in [troubleshoot(), old_troubleshoot(), insights(), rancher(), hypershift(), folder_of_objects()] {
        let mut files = inside("hub", &capture);
        let expected = scan(unpacked(&files).path()).json();
        assert_eq!((titles(&expected), &expected["gaps"]), (vec![CAUSE], &json!([])), "{}", files[0].0);
        assert_eq!(expected["findings"][0]["subjects"][0]["container"], "app");
        assert_eq!((clusters(&expected), expected["findings"].as_array().unwrap().len()), (vec!["hub"], 1));
        assert_eq!(scan_bytes(zip(&capture)).json(), expected);
        files.reverse();
        assert_eq!(scan_bytes(gzip(&tar(&files))).json(), expected);
        for line_end in ["\r\n", "\r"] {
            let mut files = files.clone();
            for (_, bytes) in files.iter_mut().filter(|(_, bytes)| !bytes.starts_with(b"PK")) {
                let text = format!("\u{feff}{}", str::from_utf8(bytes).unwrap().replace('\n', line_end));
                *bytes = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            }
            assert_eq!(scan_bytes(tar(&files)).json(), expected);
        }
    }
}

#[test]
fn two_captures_in_one_archive_stay_two_clusters() {
    let dump = files(&[("ns/pods.json", &list("Pod", &[pod()]).to_string())]);
    let must_gather = [inspect("quay-io-a/"), files(&[("timestamp", "")])].concat();
    for capture in [troubleshoot(), insights(), rancher(), hypershift(), folder_of_objects(), dump, must_gather] {
        let report = scan_bytes(tar(&[inside("case/a", &capture), inside("case/b/c", &capture)].concat())).json();
        assert_eq!(clusters(&report).len(), 2, "{}", capture[0].0);
    }
    let mixed = [inside("a", &troubleshoot()), inside("b", &insights()), inside("c", &rancher()), inspect("d/")];
    assert_eq!(clusters(&scan_bytes(tar(&mixed.concat())).json()), ["a", "b", "c", "d"]);
}

#[test]
fn the_images_of_a_must_gather_are_one_cluster_at_any_depth() {
    let images = ["mg/quay-io-a/", "mg/node-1/quay-io-b/", "mg/node-2/quay-io-b/", "mg/inspect.local.1/"].map(inspect);
    let mut files = [images.concat(), files(&[("mg/timestamp", "")])].concat();
    for _ in 0..4 {
        files.rotate_left(images[0].len());
        assert_eq!(scan_bytes(tar(&files)).json()["pods"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_hosted_cluster_is_its_own_whether_its_dump_is_packed_or_not() {
    let dump = [hypershift(), inside("hostedcluster-guest", &inspect(""))].concat();
    let packed = vec![("hypershift-dump.tar.gz".to_owned(), gzip(&tar(&dump)))];
    let hub = files(&[("cluster-scoped-resources/core/nodes/n.yaml", &yaml(&node()))]);
    for parts in [vec![&dump], vec![&packed], vec![&packed, &dump]] {
        let image = [hub.clone(), parts.into_iter().flatten().cloned().collect()].concat();
        let report = scan_bytes(tar(&inside("must-gather.local.1/quay-io-acm", &image))).json();
        assert_eq!((clusters(&report), titles(&report)), (vec!["hostedcluster-guest", "hub"], vec![CAUSE]));
        assert_eq!((&report["findings"][0]["clusters"], &report["gaps"]), (&json!(2), &json!([])));
    }
}

#[test]
fn a_dump_on_standard_output_reads_like_its_folder() {
    let lists = [list("Node", &[node()]), list("Event", &[]), list("Pod", &[without_kind(pod())])];
    let log = "==== START logs for container app of pod ns/web-0 ====\n---\n{\"a\": 1}\nfatal error: at the end\
        ==== END logs for container app of pod ns/web-0 ====\n";
    let folder = files(&[("ns/pods.json", &lists[2].to_string()), ("ns/web-0/logs.txt", log)]);
    let expected = scan_bytes(tar(&[folder, files(&[("nodes.json", &lists[0].to_string())])].concat())).json();
    assert_eq!(expected["findings"][1]["crash"]["message"], "at the end");
    let as_json = lists.each_ref().map(|list| format!("{list:#}\n")).concat() + log + &format!("{:#}", lists[1]);
    let as_yaml = lists.each_ref().map(yaml).join("---\n") + log + "---\n" + &yaml(&lists[1]);
    for text in [as_json, as_yaml] {
        assert_eq!(scan_bytes(&text).json(), expected);
        assert_eq!(scan_bytes(text.replace('\n', "\r\n")).json(), expected);
        assert_eq!(clusters(&scan_bytes(zip(&files(&[("a.txt", &text), ("b.txt", &text)]))).json()), ["a", "b"]);
        let cut = scan_bytes(&text[..text.find("==== END").unwrap()]).json();
        assert_eq!(cut["gaps"][0]["why"], "it is cut short", "{cut:#}");
    }
}

#[test]
fn a_support_bundles_links_are_no_gaps_and_its_errors_are() {
    let errors = json!({"other": "services is forbidden"}).to_string();
    let folder = unpacked(&[troubleshoot(), files(&[("cluster-resources/services-errors.json", &errors)])].concat());
    std::os::unix::fs::symlink("cluster-resources/pods/logs/ns/web-0/app.log", folder.path().join("a-0.log")).unwrap();
    let report = scan(folder.path()).json();
    let gaps: Vec<_> = report["gaps"].as_array().unwrap().iter().map(|gap| &gap["why"]).collect();
    assert_eq!(gaps, ["not collected: services is forbidden"]);
}

#[test]
fn the_events_of_an_insights_archive_are_about_their_namespace() {
    let event = json!({
        "namespace": "ns", "lastTimestamp": "2023-02-10T12:41:00+01:00", "type": "Warning",
        "reason": "Failed", "message": "too many open files",
    });
    let events = files(&[("events/ns.json", &json!({"items": [event]}).to_string())]);
    let report = scan_bytes(tar(&[events, insights()].concat())).json();
    let finding = &report["findings"][1];
    assert_eq!((&finding["root"]["name"], &finding["last_seen"]), (&json!("ns"), &json!("2023-02-10T11:41:00Z")));
}

#[test]
fn the_clock_is_the_captures_own_and_a_few_later_objects_do_not_move_it() {
    let age = |files: &Files| {
        let text = Outcome::of(ktriage(&["scan"]).arg(unpacked(files).path())).stdout;
        text.rsplit(", last ").next().unwrap().lines().next().unwrap().to_owned()
    };
    assert_eq!(age(&rancher()), "4m ago");
    let maps = |created: &[&str]| {
        let map = |(name, time)| json!({"metadata": {"name": name, "namespace": "ns", "creationTimestamp": time}});
        let maps: Vec<_> = ["a", "b", "c"].into_iter().zip(created).map(map).collect();
        let list = list("ConfigMap", &maps).to_string();
        [troubleshoot(), files(&[("cluster-resources/configmaps/ns.json", &list)])].concat()
    };
    let (old, late) = ("2023-01-01T00:00:00Z", "2023-03-12T11:42:00Z");
    assert_eq!(age(&maps(&[old, old, late])), "1m ago");
    assert_eq!(age(&maps(&[late, late, late])), "30d ago");
}

#[test]
fn errors_in_a_log_with_no_stamps_age_by_their_own_times_and_a_few_with_none_are_quiet() {
    let severity_of = |line: &str, count: usize| {
        let mut pod = pod();
        let state = json!({"running": {"startedAt": "2023-02-10T11:00:00Z"}});
        pod["status"]["containerStatuses"] =
            json!([{"name": "app", "containerID": "run", "ready": true, "state": state}]);
        let mut node = node();
        node["status"] =
            json!({"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": "2023-02-10T12:00:00Z"}]});
        let log = format!("{line} too many open files\n").repeat(count);
        let dump = files(&[
            ("nodes.json", &list("Node", &[node]).to_string()),
            ("ns/pods.json", &list("Pod", &[pod]).to_string()),
            ("ns/web-0/logs.txt", &log),
        ]);
        scan_bytes(tar(&dump)).json()["findings"][0]["severity"].clone()
    };
    assert_eq!(severity_of("E0210 11:10:00.000000 1 a.go:1]", 30), "info");
    assert_eq!(severity_of("E0210 11:59:00.000000 1 a.go:1]", 3), "warning");
    assert_eq!([3, 30].map(|count| severity_of("[ERROR]", count)), ["info", "warning"]);
}
