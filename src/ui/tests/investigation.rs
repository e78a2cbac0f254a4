//! The views that open on an object, and how they lead to each other.

use std::sync::Arc;

use super::harness::{Screen, body};
use crate::{
    model::{
        Gap, GapReason, GapSubject, Request, Scope, TableCell, TableColumn, TableEvent, TablePart, TableRequest,
        TableRow,
    },
    testing::*,
    ui::effect::Effect,
};

/// What the dashboard has asked to watch since the last call.
fn tables(screen: &mut Screen) -> Vec<Vec<Arc<TableRequest>>> {
    let table = |effect| if let Effect::Request(Request::Table(requests)) = effect { Some(requests) } else { None };
    screen.effects.drain(..).filter_map(table).collect()
}

fn answer(screen: &mut Screen, request: &Arc<TableRequest>, event: TableEvent) -> String {
    screen.cluster.observe(Observation::Table(request.clone(), event));
    body(&screen.press("")).join("\n")
}

fn rows(request: &TableRequest, names: impl Iterator<Item = (String, usize)>) -> TableEvent {
    let row = |(name, size): (String, usize)| {
        let id = pod_id("").neighbour(request.resource.kind.clone(), "ns", &name);
        Arc::new(TableRow { id, cells: [TableCell::Text(size.to_string().as_str().into())].into() })
    };
    let columns = vec![TableColumn { heading: "SIZE".into(), is_wide: false }];
    TableEvent::Rows(TablePart { columns: Some(columns), rows: names.map(row).collect() })
}

#[test]
fn loading_forbidden_not_collected_and_empty_differ() {
    let mut screen = Screen::of(Cluster::new());
    assert_eq!(body(&screen.press(":svc ns\r")), ["Loading…"]);
    let request = tables(&mut screen).remove(0).remove(0);
    let mut shows = |event| answer(&mut screen, &request, event);
    assert_eq!(
        shows(TableEvent::Unread("ns".into(), GapReason::Forbidden)),
        "▲ Forbidden: you may not list services in ns."
    );
    assert!(
        shows(TableEvent::Unread("ns".into(), GapReason::NotCollected)).starts_with("Not collected: services in ns.")
    );
    assert!(shows(TableEvent::Listed("ns".into())).starts_with("There are no services in ns."));
}

#[test]
fn a_namespace_that_is_missing_or_outside_the_scope_does_not_look_fine() {
    let mut screen = Screen::of(Cluster::fully_read());
    let scope = Scope { cluster: "hub".into(), namespaces: Some(["ns".into()].into()), ..Scope::default() };
    screen.cluster.observe(Observation::Scope(scope));
    screen.press(":svc other\r");
    let request = tables(&mut screen).remove(0).remove(0);
    assert_eq!(answer(&mut screen, &request, TableEvent::Listed("other".into())), "There is no namespace other.");
    let id = pod_id("").neighbour(Kind::SERVICE, "other", "db");
    let part = TablePart { columns: None, rows: vec![Arc::new(TableRow { id, cells: [].into() })] };
    let shown = answer(&mut screen, &request, TableEvent::Rows(part));
    assert!(shown.contains("▸? other") && shown.contains("Outside the scope"), "{shown}");
}

#[test]
fn a_kind_is_watched_only_while_it_is_the_one_shown_and_secrets_never() {
    let mut screen = Screen::of(Cluster::new());
    assert!(screen.press(":secrets\r").contains("ktriage never reads Secrets"));
    screen.press(":svc\r:configmaps all\r\x1b2");
    let watched: Vec<_> =
        tables(&mut screen).iter().map(|all| all.first().map(|own| own.resource.plural.clone())).collect();
    assert_eq!(
        watched,
        [Some("services"), Some("configmaps"), Some("services"), None].map(|own| own.map(String::from))
    );
}

#[test]
fn rows_with_findings_come_first_and_the_cursor_keeps_its_object() {
    let mut cluster = Cluster::fully_read();
    cluster.service("db", &json!({})).cannot_call("web", "db");
    let mut screen = Screen::of(cluster);
    screen.press(":svc ns\r");
    let request = tables(&mut screen).remove(0).remove(0);
    let many = (0..10_000).map(|index| (format!("a-{index}"), index)).chain([("db".to_owned(), 5)]);
    let shown = answer(&mut screen, &request, rows(&request, many));
    assert!(shown.lines().nth(1).unwrap().contains("▸✖ ns         db"), "{shown}");
    assert!(screen.press("ssSgj").contains("▸  ns         a-9998  9998"), "by size, the largest first");
    let shown = answer(&mut screen, &request, rows(&request, [("new".to_owned(), 20_000)].into_iter()));
    assert!(shown.contains("▸  ns         a-9998"), "{shown}");
    assert!(screen.press("/a-777.\r").contains("10 / 10002"));
}

#[test]
fn enter_follows_the_graph_and_escape_goes_back_the_same_way() {
    let mut cluster = Cluster::fully_read();
    let reads = json!({"envFrom": [{"configMapRef": {"name": "settings"}}]});
    cluster.workload("web", 1, &reads).service("web", &json!({})).pod(&app("web", running("run", 0), &reads));
    let mut screen = Screen::of(cluster);
    let of_pod = screen.press("2u");
    for expected in ["▲ cm/settings", "does not exist", "sts/web", "its owner", "svc/web", "1 pod ready"] {
        assert!(of_pod.contains(expected), "{expected}\n{of_pod}");
    }
    let selected = screen.press("/svc\rj");
    assert!(screen.press("\r").contains("pod/web-0 › svc/web"));
    assert_eq!(screen.press("\x1b"), selected);
}

#[test]
fn each_symptom_of_a_finding_opens_its_own_object_logs_and_events() {
    let mut screen = Screen::demo(120, 36);
    let last_symptom = "\r\t\t\t\t\t";
    for (key, title) in [("d", "Describe pod"), ("l", "Logs"), ("v", "Events"), ("\r", "Finding")] {
        let shown = screen.press(&format!("1{last_symptom}{key}"));
        let heading = shown.lines().nth(2).unwrap();
        assert!(heading.contains(title) && heading.contains("config-policy-controller"), "{shown}");
    }
}

#[test]
fn a_change_opens_as_a_diff_from_the_timeline_and_between_two_revisions() {
    let lines = ["-     image: registry.example.com/acm/multiclusterhub-operator:v2.6.3", "+     image:"];
    let is_diff =
        |screen: String| lines.iter().all(|line| screen.replace("         image", "     image").contains(line));
    assert!(is_diff(Screen::demo(120, 36).press("HGDkD")));
    assert!(is_diff(Screen::demo(120, 36).press("HjDjD")), "the older one is changed from, whichever is chosen first");
    assert!(is_diff(Screen::demo(120, 36).press("4/olm.*multiclusterhub-operator.*image\r\r")));
}

#[test]
fn why_says_what_was_ruled_out_and_never_judges_what_it_does_not_hold() {
    let mut cluster = Cluster::fully_read();
    let reads = json!({"envFrom": [{"configMapRef": {"name": "gone", "optional": true}}]});
    cluster.pod(&app("web", running("run", 0), &reads));
    let mut screen = Screen::of(cluster);
    assert!(screen.press("2X").contains("pod ns/web-0 looks healthy."));
    assert!(screen.press("2u/gone\rjX").contains("configmap ns/gone is not among what was read"));
}

#[test]
fn the_cursor_stays_on_a_finding_that_recovers() {
    let mut cluster = Cluster::new();
    cluster.at(100).pod(&pending_pod(waiting("ErrImagePull", "not found"))).pod(&old_pod("other-0"));
    cluster.log("other-0", "run", 100, &[DENIED; 3].join("\n"));
    let mut screen = Screen::of(cluster);
    assert!(screen.press("").contains("▸✖ web"));
    screen.cluster.at(150).pod(&pending_pod(waiting("ContainerCreating", "")));
    assert!(screen.press("").contains("▸· web    no longer seen: "), "{}", screen.draw());
    screen.cluster.at(160).pod(&pod("web-0", running("run", 160)));
    assert!(screen.press("").contains("▸✓ web    recovered 08:02:40: "), "{}", screen.draw());
}

#[test]
fn many_gaps_for_lack_of_rights_are_one_line_that_opens() {
    let mut cluster = Cluster::new();
    for index in 0..30 {
        let subject = GapSubject::Objects {
            kind: Kind::EVENT,
            resource: "events".into(),
            namespace: Some(format!("team-{index:02}").into()),
        };
        cluster.observe(Observation::Gap("hub".into(), Gap::new(subject, GapReason::Forbidden)));
    }
    let mut screen = Screen::of(cluster);
    assert_eq!(screen.press("C").matches("forbidden").count(), 1);
    assert!(screen.press("\r").matches("forbidden").count() > 15);
}
