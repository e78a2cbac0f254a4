//! How soon a fault or an outage is on screen.

use std::{thread::sleep, time::Duration};

use crate::{
    admin::Lab,
    programs::{RUNS, k9s, open, seconds, sofka},
    scenes::{self, FIVE_CAUSES, namespace},
    support::Running,
};

pub fn start(lab: &Lab) {
    scenes::incidents(lab);
    for _ in 0..RUNS {
        let causes = open(&lab.ktriage("sre", &[]), &FIVE_CAUSES).1;
        let [ours, k9s, sofka] =
            [lab.ktriage("sre", &[]), k9s(lab), sofka(lab)].map(|command| open(&command, &["catalog-operator"]).1);
        println!(
            "five causes in {causes:.2} s. A table of pods: ktriage {ours:.2} s, k9s {k9s:.2} s, sofka {sofka:.2} s"
        );
    }
}

/// From the kubelet's stamp on the panic to its culprit on screen.
pub fn crash(lab: &Lab) {
    for run in 0..RUNS {
        let space = &format!("crash-{run}");
        lab.apply(&namespace(space));
        let (terminal, _) = open(&lab.ktriage("sre", &["-n", space]), &["0 pods"]);
        let tail = Running::start(&mut lab.ktriage("sre", &["tail", "-n", space, "-t", "-o", "raw", "-i", "^panic"]));
        lab.apply(&scenes::pod(space, "victim", &scenes::spec("app", "exec workload nilptr 5")));
        terminal.await_text(&["in ensureLabels"]);
        let shown = chrono::Utc::now();
        let crashed: chrono::DateTime<chrono::Utc> =
            tail.await_output("panic")[0].split(' ').next().unwrap().parse().unwrap();
        println!("on screen {} ms after the crash", (shown - crashed).num_milliseconds());
        lab.delete(&format!("/api/v1/namespaces/{space}"));
    }
}

pub fn outage(lab: &Lab) {
    scenes::incidents(lab);
    let (terminal, _) = open(&lab.ktriage("sre", &[]), &["logs 15/15"]);
    for (fault, mend, sign) in [
        ("signal apiserver KILL", "start apiserver", "disconnected"),
        ("signal apiserver STOP", "signal apiserver CONT", "disconnected"),
        ("signal kubelet STOP", "signal kubelet CONT", "1 gap"),
    ] {
        lab.control(fault);
        let noticed = seconds(|| drop(terminal.await_text(&[sign])));
        sleep(Duration::from_secs(10));
        lab.control(mend);
        let back = seconds(|| {
            drop(terminal.await_screen(|screen| {
                screen.contains("· live") && screen.contains("logs 15/15") && !screen.contains(" gap")
            }));
        });
        println!("{fault}: noticed after {noticed:.1} s, and every log followed again {back:.1} s after its return");
    }
}
