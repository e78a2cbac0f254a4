//! Archives in the shapes that the real tools cannot be made to write on demand. The lab tests read real ones.

use std::{
    fs,
    io::{Cursor, Write},
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, ktriage, pty::Terminal, titles};

pub type Files = Vec<(String, Vec<u8>)>;

const POD: &str = "namespaces/ns/pods/web-0";
pub const CAUSE: &str = "crash loop: boom in explode";

pub fn pod() -> Value {
    let last = json!({"terminated": {"containerID": "run-2", "exitCode": 2, "startedAt": "2023-02-10T11:40:00Z", "finishedAt": "2023-02-10T11:40:05Z"}});
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "web-0", "namespace": "ns", "uid": "u", "resourceVersion": "7", "creationTimestamp": "2023-02-10T11:00:00Z"},
        "spec": {"containers": [{"name": "app", "image": "app:1"}]},
        "status": {"phase": "Running", "containerStatuses": [
            {"name": "app", "containerID": "run-3", "restartCount": 3, "state": {"running": {"startedAt": "2023-02-10T11:41:00Z"}}, "lastState": last},
        ]},
    })
}

pub fn stamped(time: &str, text: &str) -> Vec<u8> {
    text.lines().flat_map(|line| format!("2023-02-10T{time}Z {line}\n").into_bytes()).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn inspect(root: &str) -> Files {
    let rotated = "stderr P unable to read: too many \nstdout F between\nstderr F open files";
    let files = [
        ("namespaces/ns/core/pods.yaml".to_owned(), Vec::new()),
        (format!("{POD}/app/app/logs/current.log"), stamped("11:41:01", "started")),
        (
            format!("{POD}/app/app/logs/previous.insecure.log"),
            stamped("11:40:05", "panic: boom\n\ngoroutine 1 [running]:\nmain.explode()\n\t/m.go:9 +0x2f"),
        ),
        (format!("{POD}/app/app/logs/previous.log"), Vec::new()),
        (format!("{POD}/app/app/logs/rotated/1.log.20230210-113000.gz"), gzip(&stamped("11:29:00", rotated))),
        (format!("{POD}/web-0.yaml"), format!("---\n{}", serde_saphyr::to_string(&pod()).unwrap()).into()),
        (
            "timestamp".to_owned(),
            b"2023-02-10 12:41:30.1 +0100 CET m=+0.05\n2023-02-10 11:42:00 +0000 UTC m=+30\n".to_vec(),
        ),
    ];
    files.into_iter().map(|(path, bytes)| (format!("{root}{path}"), bytes)).collect()
}

pub fn tar(files: &Files) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, path, &bytes[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn zip(files: &Files) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        writer.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

pub fn unpacked(files: &Files) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, bytes) in files {
        write(folder.path(), path, bytes);
    }
    folder
}

pub fn scan(path: impl AsRef<Path>) -> Outcome {
    Outcome::of(ktriage(&["scan", "-o", "json"]).arg(path.as_ref()))
}

pub fn scan_bytes(bytes: impl AsRef<[u8]>) -> Outcome {
    scan(write(TempDir::new().unwrap().path(), "hub", bytes))
}

#[test]
fn every_container_and_order_gives_the_same_findings_by_the_archives_own_clock() {
    let files = inspect("hub/");
    let expected = scan(unpacked(&files).path()).json();
    assert_eq!((titles(&expected), &expected["complete"]), (vec![CAUSE], &json!(true)));
    assert_eq!(expected["findings"][1]["evidence"][0]["text"], "unable to read: too many open files");
    let mut shuffled = files.clone();
    fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
    shuffled.insert(3, (format!("hub/{POD}x/web-0x.yaml"), Vec::new()));
    let image = |name| inspect(&format!("must-gather.local.1/quay-io-{name}-sha256-1f/"));
    for bytes in [
        tar(&inspect("")),
        gzip(&tar(&shuffled)),
        zstd::encode_all(&tar(&[image("acm"), image("ocp")].concat())[..], 1).unwrap(),
        liblzma::encode_all(&tar(&files)[..], 1).unwrap(),
        zip(&files),
        zip(&vec![("case/hub.tar.gz".to_owned(), gzip(&tar(&files)))]),
        zip(&vec![("case/hub.txz".to_owned(), liblzma::encode_all(&tar(&files)[..], 1).unwrap())]),
        tar(&vec![("case/hub.tzst".to_owned(), zstd::encode_all(&tar(&files)[..], 1).unwrap())]),
    ] {
        assert_eq!(scan_bytes(bytes).json(), expected);
    }
}

/// Objects that take long to parse and give no findings.
fn padding() -> String {
    let event = |number| format!("---\napiVersion: v1\nkind: Event\nmetadata: {{name: e{number}, namespace: ns}}\n");
    (0..500).map(event).collect::<Vec<_>>().concat()
}

#[test]
fn the_report_does_not_depend_on_which_file_is_parsed_first() {
    let copy = |version: &str, exit_code: i32| {
        let mut pod = pod();
        pod["metadata"]["resourceVersion"] = version.into();
        pod["status"]["containerStatuses"][0]["lastState"]["terminated"]["exitCode"] = exit_code.into();
        format!("---\n{}", serde_saphyr::to_string(&pod).unwrap())
    };
    // Each capture has the pod and a part of its log. Padding makes one of them the slower to read.
    let report = |versions: [&str; 2], slow: usize| {
        let mut files = Files::new();
        for (index, exit_code) in [2, 3].into_iter().enumerate() {
            let status = if index == slow { padding() } else { String::new() } + &copy(versions[index], exit_code);
            let log =
                (0..=index).flat_map(|line| stamped(&format!("11:41:0{}", 2 + line - index), "too many open files"));
            let root = format!("must-gather.local.1/quay-io-{index}/{POD}");
            files.push((format!("{root}/web-0.yaml"), status.clone().into()));
            files.push((format!("{root}/app/app/logs/current.log"), log.collect()));
            files.push((format!("loose/{index}.yaml"), status.into()));
        }
        files.push(("loose/app.log".to_owned(), b"panic: boom\n".to_vec()));
        files.push(("more/saved.tar".to_owned(), tar(&inspect(""))));
        let folder = TempDir::new().unwrap();
        write(folder.path(), "hub.tar", tar(&files));
        Outcome::of(ktriage(&["scan", "-o", "json", "hub.tar"]).current_dir(&folder)).json()
    };
    for versions in [["7", "7"], ["7", "8"], ["8", "7"]] {
        assert_eq!(report(versions, 0), report(versions, 1), "{versions:?}");
    }
}

#[test]
fn a_hub_and_a_spoke_are_two_clusters_with_one_finding() {
    let folder = unpacked(&[inspect("hub/"), inspect("spoke/")].concat());
    let both = Outcome::of(ktriage(&["scan", "-o", "json", "hub", "spoke"]).current_dir(&folder)).json();
    assert_eq!((titles(&both), &both["findings"][0]["subjects"][1]["cluster"]), (vec![CAUSE], &json!("spoke")));
    assert_eq!(scan(folder.path()).json(), both);
}

#[test]
fn a_cut_archive_or_a_broken_file_gives_the_rest_and_a_gap_that_names_it() {
    let mut files = inspect("");
    files.push(("namespaces/ns/core/events.yaml".to_owned(), b"items:\n- a: b: c\nkind: EventList".to_vec()));
    let report = scan_bytes(tar(&files)).json();
    assert!(
        titles(&report) == [CAUSE]
            && report["gaps"][0]["what"].as_str().unwrap().ends_with("hub/namespaces/ns/core/events.yaml"),
        "{report:#}"
    );

    files.last_mut().unwrap().1 = (0..20_000).flat_map(|line| format!("# {line}\n").into_bytes()).collect();
    for whole in [tar(&files), gzip(&tar(&files)), zip(&files)] {
        let report = scan_bytes(&whole[..whole.len() / 2]).json();
        assert!(titles(&report) == [CAUSE] && report["gaps"].to_string().contains("events.yaml"), "{report:#}");
    }

    // The file also fails to parse, but the cut is the cause.
    files.last_mut().unwrap().1 = format!("a: b: c\n{}", padding()).into();
    let whole = tar(&files);
    let report = scan_bytes(&whole[..whole.len() - 4096]).json();
    assert_eq!(report["gaps"][1]["why"], "it is cut short", "{report:#}");
}

#[test]
fn no_link_is_followed_and_no_secret_is_read() {
    let mut files = inspect("hub/");
    files.retain(|(path, _)| !path.contains("previous"));
    files.push(("hub/namespaces/ns/core/secrets.yaml".to_owned(), b"not: even: parsed".to_vec()));
    let folder = unpacked(&files);
    let elsewhere = TempDir::new().unwrap();
    let outside = write(elsewhere.path(), "outside", stamped("11:40:05", "panic: outside"));
    let link = format!("hub/{POD}/app/app/logs/previous.log");
    std::os::unix::fs::symlink(&outside, folder.path().join(&link)).unwrap();
    let mut builder = tar::Builder::new(Vec::new());
    builder.follow_symlinks(false);
    builder.append_dir_all(".", folder.path()).unwrap();
    for outcome in [scan(folder.path()), scan_bytes(builder.into_inner().unwrap())] {
        assert!(!outcome.stdout.contains("outside") && !outcome.stdout.contains("secrets.yaml"), "{}", outcome.stdout);
        assert!(outcome.json()["gaps"][0]["what"].as_str().unwrap().ends_with(&link));
    }
}

#[test]
fn a_custom_resource_at_an_inspects_path_does_not_hide_the_files_beside_it() {
    let folder = TempDir::new().unwrap();
    let widget = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w", "namespace": "a"}});
    write(folder.path(), "namespaces/a/example.com/widgets/w.json", widget.to_string());
    write(folder.path(), "config/app.log", crate::gather::PANIC);
    assert_eq!(titles(&scan(folder.path()).json()), ["boom in explode"]);
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let declaring = |kind, size| {
        let mut header = tar::Header::new_gnu();
        header.set_path("namespaces/ns/core/pods.yaml").unwrap();
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_cksum();
        gzip(&[header.as_bytes(), &vec![b'a'; 2 << 20][..]].concat())
    };
    for (bytes, why) in [
        (declaring(tar::EntryType::Regular, 1 << 40), "expands to more than the limit"),
        (declaring(tar::EntryType::GNULongName, 1 << 30), "longer than the limit"),
        (format!("apiVersion: v1\nitems: {}", "[".repeat(5000)).into(), "levels of nesting"),
    ] {
        let outcome = scan_bytes(bytes);
        assert!(outcome.code == 2 && outcome.stderr.contains(why), "{}{}", outcome.stdout, outcome.stderr);
    }
}

#[test]
fn saved_objects_and_a_dump_say_which_logs_they_lack() {
    let list = json!({"apiVersion": "v1", "items": [pod()], "kind": "List"});
    for text in [
        format!("{list:#}"),
        format!("\u{feff}$ oc get pods -o yaml\nWarning: it is old\n{}", serde_saphyr::to_string(&list).unwrap())
            .replace('\n', "\r\n"),
    ] {
        let report = scan_bytes(text).json();
        assert_eq!(titles(&report), ["crash loop: exit 2 after 5s, log not read"]);
        assert_eq!(report["gaps"], json!([{"what": "logs of 1 container in scope", "why": "not collected"}]));
    }
    let log = "==== START logs for container app of pod ns/web-0 ====\nfatal error: at the end==== END logs for container app of pod ns/web-0 ====\n";
    let report = scan_bytes(tar(&vec![
        ("ns/web-0/logs.txt".to_owned(), log.into()),
        ("ns/pods.json".to_owned(), list.to_string().into()),
    ]))
    .json();
    assert_eq!(
        (&report["findings"][1]["crash"]["message"], &report["gaps"][0]["what"]),
        (&json!("at the end"), &json!("previous logs of 1 container"))
    );
}

#[test]
fn every_part_of_a_log_that_does_not_fit_in_memory_can_be_reached() {
    let mut files = inspect("");
    let filler = "x".repeat(2000);
    files[1].1 = (0..7000).flat_map(|number| stamped("11:41:01", &format!("line {number} {filler}"))).collect();
    let folder = TempDir::new().unwrap();
    let mut terminal = Terminal::run(ktriage(&[]).arg(write(folder.path(), "hub.tar", tar(&files))), 120, 36);
    terminal.await_text(&[CAUSE, "as of 2023-02-10", "11:42:00Z"]);
    terminal.press("y").await_text(&["resourceVersion"]);
    terminal.press("ql").await_text(&["line 6999 ", "part 4 of 4"]);
    terminal.press("/line 3000 \r").await_text(&["▸  line 3000 ", "part 2 of 4"]);
    terminal.press("/no such line\r").await_text(&["There is none in the whole log"]);
    terminal.press("g").await_text(&["between", "panic: boom", "line 0 ", "part 1 of 4"]);
    terminal.press(&" ".repeat(70)).await_text(&["part 2 of 4"]);
}

#[test]
fn an_empty_file_of_one_object_is_a_gap() {
    let folder = unpacked(&inspect(""));
    write(folder.path(), "cluster-scoped-resources/core/nodes/a.yaml", "");
    assert_eq!(scan(folder.path()).json()["gaps"][0]["why"], "it is empty");
}
