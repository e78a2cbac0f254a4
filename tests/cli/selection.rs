//! A choice of namespaces, pods or containers that matches nothing is no good news.

use crate::{
    api_server::{ApiServer, Reply, pod},
    gather::{gather, running},
    support::{Outcome, ktriage},
};

#[track_caller]
fn assert_says(outcome: &Outcome, code: i32, choice: &str) {
    let said = [&*outcome.stdout, &outcome.stderr].concat();
    let names_it = said.lines().any(|line| line.contains(choice) && (line.contains("not se") || line.contains("gap")));
    assert!(outcome.code == code && names_it, "{}: {said}", outcome.code);
}

#[test]
fn on_a_cluster() {
    let server = ApiServer::start(vec![pod("web")], |request| match request.path.as_str() {
        "/api/v1/namespaces/typo" => Some(Reply::Status(404, "not found")),
        _ => (request.query.contains("labelSelector") && !request.is_watch()).then(|| Reply::list(&[])),
    });
    for choice in [["-n", "typo"], ["-n", "typo-*"], ["-l", "app=typo"], ["-c", "typo"]] {
        let scope: &[_] = if choice[0] == "-n" { &[] } else { &["-n", "a"] };
        let run = |command: &[&str]| Outcome::of(&mut server.ktriage(&[command, scope, &choice].concat()));
        assert_says(&run(&["scan"]), 3, "typo");
        assert_says(&run(&["search", "x"]), 2, "typo");
    }
    assert_says(&Outcome::of(&mut server.ktriage(&["tail", "--no-follow", "-n", "a", "typo"])), 3, "typo");
    assert_eq!(Outcome::of(&mut server.ktriage(&["scan", "-n", "a", "-c", "c"])).code, 0);
}

#[test]
fn in_an_archive() {
    let input = gather().pod("web", running()).log("web", "11:00:00", "ok");
    assert_says(&input.run(&["scan", "-n", "shop,typo"]), 3, "typo");
    assert_says(&input.run(&["scan", "-c", "typo"]), 3, "typo");
}

#[test]
fn in_a_recording() {
    let scan = |namespace| {
        Outcome::of(&mut ktriage(&["scan", "-o", "json", "-n", namespace, "tests/recordings/version-2.ktr"])).json()
    };
    assert_eq!(scan("typo")["gaps"][0]["what"], "namespaces typo");
    assert_eq!(scan("open-cluster-*")["complete"], true);
}
