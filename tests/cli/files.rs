//! Log files, signature files and the configuration.

use std::{fs, io::Write, path::Path};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, ktriage, loud};

fn scan(path: &Path) -> Outcome {
    Outcome::of(ktriage(&["scan", "-o", "json"]).arg(path))
}

fn file(folder: &TempDir, name: &str, contents: impl AsRef<[u8]>) -> std::path::PathBuf {
    let path = folder.path().join(name);
    fs::write(&path, contents).unwrap();
    path
}

/// The answers in cases.json are model-labelled.
#[test]
fn logs_rebuilt_from_public_bug_reports_get_the_right_answers() {
    let cases: Vec<Value> = serde_json::from_str(&fs::read_to_string("tests/cases/cases.json").unwrap()).unwrap();
    assert_eq!(cases.len(), fs::read_dir("tests/cases").unwrap().count() - 1);
    for case in cases {
        let report = scan(&Path::new("tests/cases").join(case["file"].as_str().unwrap())).json();
        let findings = report["findings"].as_array().unwrap();
        let crashes: Vec<_> =
            findings.iter().map(|finding| &finding["crash"]).filter(|crash| !crash.is_null()).collect();
        let contains = |found: &Value, key: &str| {
            case[key].as_str().is_none_or(|wanted| found.as_str().is_some_and(|found| found.contains(wanted)))
        };
        let is_right = match (case["group"].as_str().unwrap(), crashes.as_slice()) {
            ("crash", [crash]) => {
                crash["language"] == case["language"]
                    && contains(&crash["message"], "message_contains")
                    && contains(&crash["culprit"], "culprit_contains")
                    && case.get("recovered").is_none_or(|recovered| *recovered == crash["recovered"])
            }
            ("signature", []) => {
                findings.iter().any(|finding| finding["signatures"].as_array().unwrap().contains(&case["signature"]))
            }
            ("benign", []) => loud(&report).is_empty(),
            _ => false,
        };
        assert!(is_right, "{case:#}\n{report:#}");
    }
}

#[test]
fn the_json_report_has_its_documented_shape() {
    let outcome = Outcome::of(
        ktriage(&["scan", "-o", "json", "-"]).stdin(fs::File::open("src/source/demo/logs/olm.log").unwrap()),
    );
    assert_eq!(outcome.code, 1);
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn compressed_and_utf16_files_read_like_plain_ones() {
    let folder = TempDir::new().unwrap();
    let text = fs::read_to_string("src/source/demo/logs/klusterlet.log").unwrap();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let crash = |contents: &[u8]| scan(&file(&folder, "log", contents)).json()["findings"][0]["crash"].clone();
    let expected = crash(text.as_bytes());
    assert_eq!(expected["message"], "concurrent map read and map write");
    for contents in [
        &gzip,
        &zstd::encode_all(text.as_bytes(), 1).unwrap(),
        &utf16(&text),
        &utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n"))),
    ] {
        assert_eq!(crash(contents), expected);
    }
    let truncated = scan(&file(&folder, "log", &gzip[..gzip.len() - 20])).json();
    assert_eq!((&truncated["complete"], &truncated["findings"][0]["crash"]), (&json!(false), &expected));
}

#[test]
fn files_that_name_the_same_pod_count_in_their_order_whichever_is_read_first() {
    let folder = TempDir::new().unwrap();
    let line = |text: &str| format!("[pod/web-0/app] {text}\n");
    file(&folder, "1.log", line("all is well").repeat(20_000) + &line("first: too many open files"));
    file(&folder, "2.log", line("second: too many open files"));
    let report = scan(folder.path()).json();
    assert_eq!(report["findings"][0]["evidence"][0]["text"], "second: too many open files", "{report:#}");
}

#[test]
fn exit_codes_tell_found_from_clean_from_unread_from_failed() {
    let folder = TempDir::new().unwrap();
    let crash = file(&folder, "crash", "panic: boom\n");
    assert_eq!(scan(&file(&folder, "clean", "all is well\n")).code, 0);
    assert_eq!(scan(&crash).code, 1);
    assert_eq!(Outcome::of(ktriage(&["scan", "--fail-on", "critical"]).arg(&crash)).code, 0);
    let empty = scan(&file(&folder, "empty", ""));
    assert_eq!((empty.code, &empty.json()["gaps"][0]["why"]), (3, &json!("it is empty")));
    for (path, why) in
        [(&*folder.path().join("absent"), "absent: no such file"), (folder.path(), "it holds no must-gather")]
    {
        let outcome = scan(path);
        assert!(outcome.code == 2 && outcome.stderr.contains(why), "{}", outcome.stderr);
    }
}

#[test]
fn the_built_in_signatures_pass_their_own_examples_and_include_every_general_id() {
    let check = Outcome::of(&mut ktriage(&["signatures", "check"]));
    assert_eq!(check.code, 0, "{}", check.stdout);
    let list = Outcome::of(&mut ktriage(&["signatures", "list"])).stdout;
    let general: Vec<_> =
        list.lines().filter(|line| line.contains("  general  ")).filter_map(|line| line.split(' ').next()).collect();
    insta::assert_snapshot!(general.join("\n"));
}

/// The example is the one in the manual.
#[test]
fn a_users_signature_is_matched_checked_shown_and_muted() {
    let folder = TempDir::new().unwrap();
    let manual = fs::read_to_string("docs/signatures.md").unwrap();
    let example = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    fs::create_dir_all(folder.path().join("ktriage/signatures")).unwrap();
    file(
        &folder,
        "ktriage/signatures/mine.toml",
        format!("\u{feff}```toml\n{example}```").replace('\n', "\r\n").replace(" = ", "\u{a0}= "),
    );
    let log = file(&folder, "log", "vault prod-1 is sealed\n");
    let run = |arguments: &[&str]| Outcome::of(ktriage(arguments).env("XDG_CONFIG_HOME", folder.path()));
    assert_eq!(run(&["signatures", "check"]).code, 0);
    assert!(run(&["signatures", "show", "vault-sealed"]).stdout.contains("mine.toml:2"));
    assert_eq!(
        run(&["scan", "-o", "json", log.to_str().unwrap()]).json()["findings"][0]["title"],
        "Vault prod-1 is sealed"
    );

    file(&folder, "ktriage/config.toml", "mutes = ['vault-sealed']");
    let muted = run(&["scan", "-o", "json", log.to_str().unwrap()]);
    assert_eq!((muted.code, &muted.json()["findings"][0]["muted"]), (0, &json!(true)));
}

#[test]
fn a_broken_file_is_reported_with_its_line() {
    let folder = TempDir::new().unwrap();
    let head = "\n[[signature]]\nid = 'x'\ntitle = 't'\ncause = 'c'\n";
    for (flag, contents, code, expected) in [
        ("--signatures", format!("{head}text = '(unclosed'"), 2, "bad.toml:6: regex parse error"),
        ("--signatures", format!("{head}txet = 'a'"), 2, "bad.toml:6: unknown field `txet`"),
        ("--signatures", head.to_owned(), 2, "bad.toml:2: signature \"x\": it needs one of text"),
        ("--signatures", format!("{head}text = 'abc'\nkey = ['kind']"), 2, "{kind} is neither captured"),
        ("--signatures", format!("{head}text = 'abc'\nmatches = ['xyz']"), 1, "bad.toml:2: x: should match: xyz"),
        (
            "--config",
            "[thresholds]\nsilent_after = 'soon'".to_owned(),
            2,
            "bad.toml:2: \"soon\" is not a length of time",
        ),
    ] {
        let outcome = Outcome::of(ktriage(&["signatures", "check", flag]).arg(file(&folder, "bad.toml", contents)));
        let output = outcome.stdout + &outcome.stderr;
        assert!(outcome.code == code && output.contains(expected), "{output}");
    }
}
