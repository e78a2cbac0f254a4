//! The files in `samples/` are what the real runtimes printed for small programs, with the paths shortened.

use std::fmt::Write;

use crate::analysis::tests::{check, crashes};

macro_rules! sample {
    ($name:literal) => {
        include_str!(concat!("samples/", $name, ".log"))
    };
}

const INFO: &str = "2026-01-02 10:00:00 INFO serving\n";
const ERROR: &str = "2026-01-02 10:00:00 ERROR no luck\n";
const NO_KEY: &str =
    "System.Collections.Generic.KeyNotFoundException: The given key 'url' was not present in the dictionary. in Get";
const BARE: [(&str, &str); 5] = [
    ("TypeError: x\n    at load (/app/a.js:1:2)\n", "TypeError: x in load"),
    ("a.BadException: x\n\tat a.B.load(B.java:1)\n", "a.BadException: x in load"),
    ("A.BadException: x\n   at A.B.Load() in /B.cs:line 1\n", "A.BadException: x in Load"),
    ("KeyError: x\n/app/a.rb:1:in `load'\n", "KeyError: x in load"),
    ("Exception: x in /a.php:1\nStack trace:\n#0 /a.php(2): load()\n#1 {main}\n", "Exception: x in load"),
];

fn reversed(text: &str) -> String {
    text.lines().rev().fold(String::new(), |mut all, line| {
        let _ = writeln!(all, "{line}");
        all
    })
}

#[test]
fn node() {
    check(sample!("node-type"), &["TypeError: Cannot read properties of undefined (reading 'host') in load"]);
    check(sample!("node12-type"), &["TypeError: Cannot read property 'host' of undefined in load"]);
    check(sample!("node-cause"), &["RangeError: bad port in inner"]);
    check(&sample!("node-cause").replace('\n', "\\n"), &["RangeError: bad port in inner"]);
    check(sample!("node-agg"), &["Error: a in agg.js"]);
    check(sample!("node-mod"), &["Error: Cannot find module 'expresss' in mod.js"]);
    check(sample!("node-emit"), &["Error: listen EADDRINUSE: address already in use 127.0.0.1:18931 in ?"]);
    check(sample!("node-rej"), &["UnhandledPromiseRejection: nope in ?"]);
    check(sample!("node-str"), &["text in str.js"]);
    check(sample!("node-syn"), &["SyntaxError: Unexpected token ';' in syn.js"]);
    check(sample!("node-oom"), &["JavaScript heap out of memory in ?"]);
    check(&format!("{ERROR}{}\nNode.js v22.1.0\n{INFO}", BARE[0].0), &[BARE[0].1]);

    check(sample!("node-logged"), &[]);
    check(sample!("node12-cause"), &[]);
}

#[test]
fn dotnet() {
    check(sample!("dotnet-inner"), &[NO_KEY]);
    check(&sample!("dotnet-inner").replace('\n', " "), &[NO_KEY]);
    check(sample!("dotnet-ffe"), &[NO_KEY]);
    check(sample!("dotnet-bg"), &[NO_KEY]);
    check(
        sample!("dotnet-agg"),
        &["System.FormatException: The input string 'x' was not in a correct format. in Poll"],
    );
    check(sample!("dotnet-ff"), &["state is corrupt in Main"]);
    check(sample!("dotnet-so"), &["Stack overflow in Deep"]);
    check("Out of memory.", &["Out of memory in ?"]);
    check(
        "Unhandled Exception: A.OuterException: x ---> A.InnerException: y\n   at A.B.<Load>d__3.MoveNext()",
        &["A.InnerException: y in Load"],
    );

    check(sample!("dotnet-bg").split("crit: ").next().unwrap(), &[]);
    check(&format!("Process terminated. Starting another\nOut of memory.\n{INFO}"), &[]);
}

#[test]
fn ruby() {
    for text in [sample!("ruby-cause"), sample!("ruby3.1-cause"), sample!("ruby-bottom"), sample!("puma")] {
        check(text, &["KeyError: key not found: :url in load"]);
        assert_eq!(crashes(text)[0].fingerprint, crashes(sample!("ruby-cause"))[0].fingerprint);
    }
    check(sample!("ruby-nom"), &["NoMethodError: undefined method 'lenght' for an instance of String in go"]);
    check(sample!("ruby-segv"), &["Segmentation fault in poke"]);
    check(sample!("ruby-thrj"), &["RuntimeError: in thread in thrj.rb"]);
    check(&format!("rails aborted!\n{}Tasks: TOP => db:migrate", BARE[3].0), &[BARE[3].1]);

    check(sample!("ruby-thr"), &[]);
    let record = "E, [2026-01-02T10:00:00.000000 #1] ERROR -- : ";
    check(&format!("{record}{}", sample!("ruby3.1-cause")), &[]);
    check(&format!("{}{}", sample!("ruby-nom"), format!("{record}again\n").repeat(3)), &[]);
    check("NoMethodError (undefined method `x' for nil):\n\napp/controllers/a.rb:3:in `show'", &[]);
}

#[test]
fn php() {
    let exhausted = "Allowed memory size of 4194304 bytes exhausted (tried to allocate 2097152 bytes) in mem.php";
    check(sample!("php-both"), &["PDOException: SQLSTATE[HY000] [2002] Connection refused in open"]);
    check(sample!("php-type"), &["TypeError: f(): Argument #1 ($a) must be of type int, string given in f"]);
    check(sample!("php-mem"), &[exhausted]);
    check(
        sample!("fpm"),
        &["Error: Class \"PDOException\" not found in open, recovered", &format!("{exhausted}, recovered")],
    );
    let one_line = BARE[4].0.replace('\n', "\\n");
    check(&format!("[php:error] [pid 7] PHP Fatal error:  Uncaught {one_line}"), &["Exception: x in load, recovered"]);

    check("PHP Warning:  Undefined variable $x in /a.php on line 3\nFatal error: cannot open the lock file", &[]);
}

#[test]
fn dart() {
    check(sample!("dart"), &["FormatException: Invalid radix-10 number (at character 1) in load"]);
    check(&format!("Unhandled exception:\nwill try again\n{INFO}"), &[]);
}

#[test]
fn python_servers() {
    check(sample!("gunicorn"), &["KeyError: 'DB_URL' in cfg"]);
    check(sample!("gunicorn-timeout"), &["WORKER TIMEOUT in app, recovered"]);
    check(sample!("uvicorn"), &["ConnectionError: no db in life"]);
    check(&format!("{}{INFO}", sample!("celery")), &["OSError: no queue in start"]);
    check(sample!("py-group"), &["ValueError: bad in poll"]);

    check(&sample!("uvicorn").replace("startup failed", "shutdown failed"), &[]);
    check(&sample!("celery").replace("Unrecoverable error", "Task add[1] raised unexpected"), &[]);
}

#[test]
fn java() {
    for text in [sample!("java-supp"), sample!("java-wrapped")] {
        check(text, &["java.lang.NumberFormatException: For input string: \"x\" in load"]);
    }
    let nested =
        "Exception in thread \"main\" a.Outer: no bean; nested exception is a.Inner: y\n\tat a.B.load(B.java:1)";
    check(nested, &["a.Inner: y in load"]);
    let report = "\n\n*****\nAPPLICATION FAILED TO START\n*****\n\nDescription:\n\nFailed to bind:\n\n    Reason: no url\n\nAction:\n\nSet it.";
    check(&format!("{ERROR}{report}"), &["Failed to bind: Reason: no url in ?"]);
    check(&format!(r#"{{"level":"ERROR","message":{report:?}}}"#), &["Failed to bind: Reason: no url in ?"]);

    check(&sample!("java-wrapped").replace("Application run failed", "Request failed"), &[]);
    check(&format!("{INFO}{}", BARE[1].0), &[]);
}

#[test]
fn a_bare_trace_counts_only_as_last_words_or_when_logged_as_fatal() {
    for (trace, expected) in BARE {
        check(trace, &[expected]);
        check(&format!("starting\n{trace}"), &[expected]);
        check(&format!("2026-01-02 10:00:00 FATAL giving up\n{trace}{INFO}"), &[expected]);
        check(&format!(r#"{{"level":"fatal","err":{{"stack":{trace:?}}}}}"#), &[expected]);

        check(&format!("{trace}listening"), &[]);
        check(&format!("{ERROR}{trace}"), &[]);
        check(&format!("could not load it:\n{trace}"), &[]);
        check(&format!("2026-01-02 10:00:00 FATAL giving up\n{trace}{}", INFO.repeat(3)), &[]);
        check(&format!(r#"{{"level":"error","err":{{"stack":{trace:?}}}}}"#), &[]);
    }
    check(&format!("listening\n{}    at next (/app/node_modules/express/lib/router/route.js:1:2)", BARE[0].0), &[]);
}

#[test]
fn a_reversed_trace_is_the_same_crash() {
    for text in [
        "panic: a [recovered]\n\tpanic: b\n\ngoroutine 1 [running]:\nmain.load()\n\t/m.go:1 +0x1\nmain.main()\n\t/m.go:2 +0x1\n",
        "E0102 15:04:05.000000 1 a.go:1] Observed a panic: boom\ngoroutine 1 [running]:\nmain.load()\n\t/m.go:1 +0x1\n",
        "thread 'main' panicked at src/a.rs:1:2:\nboom\nstack backtrace:\n   0: app::load\n   1: app::main\n",
        "Traceback (most recent call last):\n  File \"a.py\", line 9, in <module>\n  File \"a.py\", line 3, in load\nKeyError: 1\n",
        sample!("java-supp"),
        sample!("node-cause"),
        sample!("dotnet-inner"),
        sample!("ruby-cause"),
        sample!("php-type"),
        sample!("dart"),
    ] {
        assert!(crashes(text)[0].culprit.is_some());
        let found: Vec<_> =
            crashes(&reversed(&format!("{INFO}{text}"))).iter().map(|crash| crash.fingerprint).collect();
        assert_eq!(found, [crashes(text)[0].fingerprint], "\n{text}");
    }
    let logged = format!("{ERROR}Traceback (most recent call last):\n  File \"a.py\", line 3, in load\nKeyError: 1");
    check(&reversed(&logged), &[]);
}

#[test]
fn the_frames_of_an_earlier_trace_are_not_taken_for_reversed_ones() {
    let death = "Exception in thread \"main\" a.Last: y";
    check(&format!("{ERROR}{}{death}", BARE[1].0), &["a.Last: y in ?"]);
    check(&format!("\tat a.B.load(B.java:1)\n{death}\n\tat a.B.main(B.java:2)"), &["a.Last: y in main"]);
}

#[test]
fn fingerprints_outlast_a_rebuild() {
    let fingerprint = |text: &str| crashes(text)[0].fingerprint;
    for (text, changes, other_bug) in [
        (sample!("node-type"), ["/app/type.js:1", "/srv/type.js:70"], ["at load", "at save"]),
        (sample!("dotnet-agg"), ["c__2`1.<Poll>b__2_0", "c__9`1.<Poll>b__9_4"], ["Poll", "Push"]),
        (sample!("php-type"), ["/app/type.php:1", "/srv/type.php:70"], ["): f()", "): g()"]),
    ] {
        assert_eq!(fingerprint(&text.replace(changes[0], changes[1])), fingerprint(text));
        assert_ne!(fingerprint(&text.replace(other_bug[0], other_bug[1])), fingerprint(text));
    }
}

#[test]
fn released_fingerprints_hold_where_the_message_names_a_deeper_cause() {
    let pasted = sample!("py-group").replace("    | ", "").replace("  | ", "");
    assert_eq!(crashes(&pasted)[0].message, "ValueError: bad");
    assert_eq!(crashes(&pasted)[0].fingerprint, 0x446d_1fa1_6900_a9be);
}
