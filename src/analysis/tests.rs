//! Crashes in each shape: text in, one line for each crash out.

use std::sync::{Arc, LazyLock};

use super::{
    Analyzer, Cause,
    crash::Crash,
    signature::{Catalogue, Origin},
};
use crate::model::Line;

pub static CATALOGUE: LazyLock<Arc<Catalogue>> = LazyLock::new(|| Arc::new(Catalogue::load(&[]).unwrap()));

const TRACE: &str = "goroutine 7 [running]:\nexample.com/app/store.(*Cache).Get(0x0, {0x1, 0x2})\n\t/src/store/cache.go:12 +0x1d\nmain.main()\n\t/src/main.go:9 +0x2f\n";
const HANDLER: &str = "goroutine 7 [running]:\nk8s.io/apimachinery/pkg/util/runtime.HandleCrash({0x0, 0x0})\n\t/m/runtime.go:49 +0x75\n\
    panic({0x1, 0x2})\n\t/usr/local/go/src/runtime/panic.go:914 +0x21f\nexample.com/app/store.(*Cache).Get(0x0)\n\t/src/store/cache.go:12 +0x1d\n";
const KLOG: &str = "0102 15:04:05.000000       1 a.go:1]";

pub fn crashes(text: &str) -> Vec<Arc<Crash>> {
    let analysis = Analyzer::new(CATALOGUE.clone(), Origin::default())
        .feed(&text.lines().map(|text| Line { time: None, text }).collect());
    let matches = analysis.matches.into_iter().chain(analysis.unsettled.into_iter().flatten());
    matches
        .filter_map(|log_match| if let Cause::Crash(crash, _) = log_match.cause { Some(crash) } else { None })
        .collect()
}

#[track_caller]
pub fn check(text: &str, expected: &[&str]) {
    let describe = |crash: &Arc<Crash>| {
        let culprit = crash.culprit().map_or("?", |frame| frame.short_name());
        format!("{} in {culprit}{}", crash.message, if crash.recovered { ", recovered" } else { "" })
    };
    assert_eq!(crashes(text).iter().map(describe).collect::<Vec<_>>(), expected, "\n{text}");
}

#[test]
fn a_go_trace_survives_being_pasted() {
    let clean = format!("panic: boom\n\n{TRACE}");
    for text in [
        clean.clone(),
        clean.replace('\t', ""),
        clean.replace(['\n', '\t'], " "),
        clean.replace(['\n', '\t'], ""),
        clean.replace('\n', "\\n").replace('\t', "\\t"),
        format!("It died with this:\n```\n{clean}```\nAny idea?"),
        clean.replace("main.main()", &format!("I{KLOG} no panic here\nmain.main()")),
    ] {
        check(&text, &["boom in Get"]);
    }
}

#[test]
fn each_go_headline_is_understood() {
    for (headline, expected) in [
        ("panic: a [recovered]\n\tpanic: b", "a in Get"),
        ("panic: a [recovered, repanicked]", "a in Get"),
        ("fatal error: fatal error: concurrent map writesconcurrent map writes", "concurrent map writes in Get"),
        (
            "fatal error: runtime: out of memory\n\nruntime stack:\nruntime.throw(0x1)\n\t/go/src/runtime/panic.go:1 +0x1",
            "runtime: out of memory in Get",
        ),
        (
            "SIGSEGV: segmentation violation\nPC=0x7f m=0 sigcode=1\n\ngoroutine 0 [idle]:",
            "SIGSEGV: segmentation violation in Get",
        ),
        (&format!("F{KLOG} no config"), "no config in Get"),
    ] {
        check(&format!("{headline}\n\n{TRACE}"), &[expected]);
    }
    check(
        "panic: runtime error: index out of range [3] with length 2",
        &["runtime error: index out of range [3] with length 2 in ?"],
    );
}

#[test]
fn one_death_with_two_traces_is_one_crash_and_two_deaths_are_two() {
    let observed = format!("E{KLOG} Observed a panic: \"boom\" (boom)\n{HANDLER}");
    let death = format!("{observed}panic: boom [recovered]\n\tpanic: boom\n\n{HANDLER}");
    check(&death, &["boom in Get"]);
    check(&format!("{observed}panic: boom [recovered]"), &["boom in Get"]);
    check(&death.repeat(2), &["boom in Get"; 2]);
    check(&(observed + &format!("I{KLOG} still here\n").repeat(3)), &["boom in Get, recovered"]);
}

#[test]
fn a_panic_that_a_reconciler_turns_into_an_error_is_one_recovered_crash() {
    let fields =
        format!(r#"{{"panic": "boom", "stacktrace": "{}"}}"#, HANDLER.replace('\n', "\\n").replace('\t', "\\t"));
    let zap_stack =
        "runtime.gopanic\n\t/go/src/runtime/panic.go:1\nsigs.k8s.io/controller-runtime/pkg.Reconcile\n\t/m/c.go:2";
    let error = "2025-01-01T10:00:00Z\tERROR";
    let text = format!(
        "{error}\tObserved a panic\t{fields}\n{zap_stack}\n{error}\tReconciler error\t{{\"error\": \"panic: boom [recovered]\"}}\n{zap_stack}"
    );
    check(&text, &["boom in Get, recovered"]);
}

#[test]
fn a_file_named_in_the_message_is_no_frame() {
    let message = "no kind is registered in scheme \"pkg/runtime/scheme.go:100\"";
    check(&format!("panic: {message}\n\n{TRACE}"), &[&format!("{message} in Get")]);
}

#[test]
fn what_only_looks_like_a_crash_is_none() {
    for text in [
        format!("SIGQUIT: quit\nPC=0x46 m=0 sigcode=0\n\n{TRACE}"),
        format!("E{KLOG} request failed\n{TRACE}"),
        format!("I{KLOG} Running with recover-panic=true\nI{KLOG} \"state\" value=\"panic: none\""),
        "options:\n  panic: false".to_owned(),
        "ERROR:asyncio:never retrieved\nfuture: x\nTraceback (most recent call last):\n  File \"a.py\", line 3, in f\nKeyError: 1".to_owned(),
        "fatal error: Unable to locate credentials".to_owned(),
        "Exception in thread \"pool-1\" java.lang.IllegalStateException: x\n\tat a.B.c(B.java:1)".to_owned(),
        "ERROR:root:failed\nTraceback (most recent call last):\n  File \"a.py\", line 3, in handle\n    x()\nValueError: x".to_owned(),
    ] {
        check(&text, &[]);
    }
}

#[test]
fn other_languages_name_their_culprit() {
    check(
        "thread 'main' panicked at 'no config', src/config.rs:4:9\nnote: run with `RUST_BACKTRACE=1`",
        &["no config in config.rs"],
    );
    check(
        "Traceback (most recent call last):\nFile \"a.py\", line 9, in <module>\nmain()\nFile \"a.py\", line 3, in load\nreturn d[k]\nKeyError: 'k'",
        &["KeyError: 'k' in load"],
    );
    check(
        "Exception in thread \"main\" a.Outer: x\n\tat a.Main.main(Main.java:1)\nCaused by: java.io.IOException: y\n\tat java.base/java.io.File.open(File.java:2)\n\tat a.Store.load(Store.java:3)\n\t... 1 more",
        &["java.io.IOException: y in load"],
    );
}

#[test]
fn the_fingerprint_is_of_the_bug_and_not_of_the_build() {
    let fingerprint = |message: &str, trace: &str| crashes(&format!("panic: {message}\n\n{trace}"))[0].fingerprint;
    let original = fingerprint("index out of range [3] with length 2", TRACE);
    let rebuilt = TRACE
        .replace("goroutine 7", "goroutine 99")
        .replace("/src/", "/build/x/")
        .replace(":12 +0x1d", ":40 +0xff")
        .replace("0x0,", "0xc0,");
    assert_eq!(fingerprint("index out of range [9] with length 0", &rebuilt), original);
    assert_ne!(fingerprint("index out of range [3] with length 2", &TRACE.replace(".Get(", ".Put(")), original);
    assert_ne!(fingerprint("nil map", TRACE), original);

    let through_library = format!(
        "goroutine 1 [running]:\nk8s.io/apimachinery/pkg/util/sets.Set.Insert(...)\n\t/m/set.go:1\n{}",
        TRACE.split_once('\n').unwrap().1
    );
    assert_ne!(
        fingerprint("nil map", &through_library),
        fingerprint("nil map", &through_library.replace(".Get(", ".Put("))
    );
}

#[test]
fn identical_goroutines_fold_behind_the_one_that_crashed() {
    let idle = "\ngoroutine 8 [select]:\nmain.wait()\n\t/src/main.go:20 +0x1\n".repeat(500);
    let crash = crashes(&format!("fatal error: concurrent map writes\n\n{TRACE}{idle}")).remove(0);
    assert_eq!(
        crash.threads.iter().map(|thread| (thread.frames.len(), thread.count)).collect::<Vec<_>>(),
        [(2, 1), (1, 500)]
    );
}
