//! No line lost and none repeated, with numbered lines on the real kubelet.

use std::collections::BTreeMap;

use rustix::process::Signal;

use crate::{
    admin::Lab,
    scenes::{namespace, pod, spec},
    support::{Running, eventually, pty::Terminal},
};

const RATE: usize = 20;

struct Counting {
    lab: Lab,
    namespace: &'static str,
    tail: Running,
}

impl Counting {
    /// The pod "restarts" counts to 100 and exits, once. Its next run counts on from 101.
    fn start(space: &'static str) -> Self {
        let lab = Lab::connect();
        lab.apply(&namespace(space));
        let tail = Running::start(&mut lab.ktriage("sre", &["tail", "-n", space]));
        lab.apply(&pod(space, "steady", &spec("app", &format!("exec workload count {RATE}"))));
        let count = "count() { for n in $(seq $1 $2); do echo seq=$n; sleep 0.05; done; }";
        lab.apply(&pod(
            space,
            "restarts",
            &spec(
                "app",
                &format!("{count}; [ -e /state/ran ] && count 101 99999; echo >/state/ran; count 1 100; exit 1"),
            ),
        ));
        tail.await_output("steady app");
        tail.await_output("restarts app");
        Self { lab, namespace: space, tail }
    }

    fn numbers(&self) -> BTreeMap<String, Vec<usize>> {
        let mut numbers = BTreeMap::<_, Vec<_>>::new();
        for line in self.tail.stdout.lock().unwrap().iter() {
            numbers
                .entry(line.split(' ').next().unwrap().to_owned())
                .or_default()
                .push(line.rsplit_once("seq=").unwrap().1.parse().unwrap());
        }
        numbers
    }

    #[track_caller]
    fn assert_unbroken(self) {
        let before = self.numbers();
        eventually(|| {
            let now = self.numbers();
            let has_advanced = now.iter().all(|(pod, numbers)| numbers.len() > before[pod].len().max(100) + 2 * RATE);
            if has_advanced {
                return Ok(());
            }
            Err(format!("{:?} {:?}", now.values().map(Vec::len).collect::<Vec<_>>(), self.tail.stderr.lock().unwrap()))
        });
        let warnings = self.tail.stderr.lock().unwrap().join("\n");
        for (pod, numbers) in self.numbers() {
            let wrong = numbers.iter().zip(1..).find(|(number, expected)| *number != expected);
            assert_eq!(wrong, None, "{pod}\n{warnings}");
        }
        assert!(!warnings.contains("may be missing"), "{warnings}");
        self.lab.delete(&format!("/api/v1/namespaces/{}", self.namespace));
    }
}

#[test]
fn across_a_killed_api_server_with_a_restart_and_a_deletion_meanwhile() {
    let counting = Counting::start("killed-api");
    let lab = &counting.lab;
    lab.apply(&namespace("bystander"));
    lab.apply(&pod("bystander", "doomed", &spec("app", "exec workload healthy")));
    let terminal = Terminal::run(&lab.ktriage("sre", &["-n", "bystander"]), 120, 36);
    terminal.await_text(&["doomed", "live"]);
    lab.control("signal apiserver KILL");
    terminal.await_text(&["doomed", "disconnected 8s", "connection refused", "retry"]);

    // Stopped, so that the pod is certain to go while it is not watching.
    terminal.signal(Signal::STOP);
    lab.control("start apiserver");
    lab.delete("/api/v1/namespaces/bystander/pods/doomed");
    terminal.signal(Signal::CONT);
    terminal.await_text(&["live", "Pods 0,"]);
    counting.assert_unbroken();
}

#[test]
fn across_a_frozen_api_server() {
    let counting = Counting::start("frozen-api");
    counting.lab.control("signal apiserver STOP");
    counting.tail.await_complaint("gap: cluster lab: cannot reach");
    counting.lab.control("signal apiserver CONT");
    counting.assert_unbroken();
}

#[test]
fn across_a_killed_kubelet() {
    let counting = Counting::start("killed-kubelet");
    counting.lab.control("signal kubelet KILL");
    counting.tail.await_complaint("on node lab: its kubelet does not answer");
    counting.lab.control("start kubelet");
    counting.assert_unbroken();
}

#[test]
fn across_a_frozen_kubelet() {
    let counting = Counting::start("frozen-kubelet");
    counting.lab.control("signal kubelet STOP");
    counting.tail.await_complaint("on node lab: its kubelet does not answer");
    counting.lab.control("signal kubelet CONT");
    counting.assert_unbroken();
}
