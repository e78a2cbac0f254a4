//! Forty pods that log fast.

use std::{
    io::Read,
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use crate::{
    admin::Lab,
    programs::{RUNS, k9s, key_to_frame, open, open_and_seek, peak_mib, peer, seconds},
    scenes::{self, FIVE_CAUSES, far_node, namespace, stand_in},
    support::{Outcome, ktriage, pty::Terminal, usage::Usage},
};

/// What goes over the ssh connection, when idle and then in a flood on a link of 64 kbit/s.
pub fn terminal(lab: &Lab) {
    let rate = |terminal: &Terminal| {
        sleep(Duration::from_secs(5));
        let before = terminal.output().len();
        sleep(Duration::from_secs(30));
        (terminal.output().len() - before) / 30
    };
    scenes::incidents(lab);
    let (ours, theirs) =
        (rate(&open(&lab.ktriage("sre", &[]), &FIVE_CAUSES).0), rate(&open(&k9s(lab), &["olm-operator"]).0));
    println!("idle on the five faults: ktriage {ours} bytes a second, k9s {theirs}");

    talkers(lab, "loud", "r100-n99999999");
    let mut slow = Terminal::behind_link(&lab.ktriage("sre", &["-n", "loud"]), 120, 36, 8000);
    slow.press("3").await_text(&["logs 40/40", "following"]);
    let flooding = rate(&slow);
    let answers = (0..20).map(|_| {
        sleep(Duration::from_millis(fastrand::u64(2000..3000)));
        let took = seconds(|| drop(slow.press("s").await_text(&["paused"])));
        slow.press("s").await_text(&["following"]);
        took
    });
    println!(
        "4,000 lines a second at 64 kbit/s: {flooding} bytes a second, and the slowest of 20 keys took {:.2} s",
        answers.fold(0.0, f64::max)
    );
    lab.delete("/api/v1/namespaces/loud/pods");
}

fn talkers(lab: &Lab, space: &str, container: &str) {
    lab.apply(&far_node());
    lab.apply(&namespace(space));
    lab.apply_each(40, |index| stand_in(space, &format!("talker-{index}"), container, "far"));
}

pub fn flood(lab: &Lab) {
    for (millions, runs) in [(1, RUNS), (10, 1)] {
        let space = &format!("flood-{millions}");
        talkers(lab, space, &format!("r0-n{}", millions * 25_000));
        for _ in 0..runs {
            // ktriage analyses each line only if it has colours to show for it.
            for colour in ["never", "always"] {
                let ours =
                    tail(&mut lab.ktriage("sre", &["tail", "-n", space, "--tail", "-1", "--color", colour]), millions);
                let theirs = tail(&mut peer(lab, "stern", &[".", "-n", space, "--color", colour]), millions);
                println!(
                    "{millions} million lines, colour {colour}: ktriage {:.2} CPU s and {:.0} MiB, stern {:.2} CPU s and {:.0} MiB",
                    ours.cpu_seconds, ours.peak_mib, theirs.cpu_seconds, theirs.peak_mib
                );
            }
        }
        lab.delete(&format!("/api/v1/namespaces/{space}/pods"));
    }

    talkers(lab, "endless", "r0-n99999999");
    let (mut terminal, _) = open(&lab.ktriage("sre", &["-n", "endless"]), &["logs 40/40"]);
    key_to_frame(
        &mut terminal,
        "in an endless flood",
        &[("3", "following"), ("s", "paused"), ("s", "following"), ("1", "─ Findings")],
    );
    println!("the dashboard peaked at {:.0} MiB there", peak_mib(&terminal));
    lab.delete("/api/v1/namespaces/endless/pods");
}

fn tail(command: &mut Command, millions: usize) -> Usage {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut output, mut buffer, mut lines) = (child.stdout.take().unwrap(), vec![0; 1 << 16], 0);
    while lines < millions * 1_000_000 {
        let length = output.read(&mut buffer).unwrap();
        assert!(length > 0, "it ended after {lines} lines");
        lines += memchr::memchr_iter(b'\n', &buffer[..length]).count();
    }
    let usage = Usage::of(child.id()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    usage
}

/// An hour at 4,000 lines a second is 14.4 million lines. They are recorded as fast as they can be read.
pub fn replay(lab: &Lab) {
    scenes::incidents(lab);
    talkers(lab, "busy", "r0-n99999999");
    for duration in ["15s", "150s"] {
        let path = lab.folder.join(format!("{duration}.ktr"));
        Outcome::of(lab.ktriage("sre", &["scan", "-A", "--for", duration, "--record"]).arg(&path));
        let count = Outcome::of(ktriage(&["search", "-o", "json", "--count", "seq="]).arg(&path)).stdout;
        let counts = serde_json::Deserializer::from_str(&count).into_iter::<serde_json::Value>();
        let lines: u64 = counts.filter_map(|entry| entry.unwrap()["count"].as_u64()).sum();
        print!("{lines} lines in ");
        open_and_seek(&path);
    }
    lab.delete("/api/v1/namespaces/busy/pods");
}

/// 4,000 lines a second, while a pod is created and another deleted every second.
pub fn soak(lab: &Lab) {
    talkers(lab, "soak", "r100-n99999999");
    let (terminal, _) = open(&lab.ktriage("sre", &["-n", "soak"]), &["logs 40/40"]);
    let began = Instant::now();
    for second in 1..=1200 {
        lab.apply(&stand_in("soak", &format!("churn-{second}"), "r100-n99999999", "far"));
        if second > 5 {
            lab.delete(&format!("/api/v1/namespaces/soak/pods/churn-{}", second - 5));
        }
        sleep(Duration::from_secs(second).saturating_sub(began.elapsed()));
        if second % 120 == 0 {
            println!("minute {}: {:.1} MiB", second / 60, Usage::of(terminal.pid()).unwrap().resident_mib);
        }
    }
}
