//! Screens, from observations and keys.

use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::{buffer::Buffer, layout::Rect};

use super::{App, Choices, Effect, Keymap, SaveTask, Setup, Task, Theme};
use crate::{
    model::{ConnectionState, Gap, Line, LogEvent, Observation, Request},
    source::demo::Hub,
    triage::tests::{Cluster, PANIC, at, pod, restarted, running},
};

struct Screen {
    app: App,
    cluster: Cluster,
    hub: Option<Hub>,
    area: Rect,
    effects: Vec<Effect>,
    errands: Vec<Task>,
}

impl Screen {
    fn of(cluster: Cluster) -> Self {
        let app = App::new(Setup {
            theme: Theme::load(&[]).unwrap(),
            keymap: Keymap::load(&[]).unwrap(),
            choices: Choices { themes: vec!["dark".into(), "default".into()], ..Choices::default() },
            can_attach: false,
            redaction: crate::redact::Redaction::On,
        });
        Self { app, cluster, hub: None, area: Rect::new(0, 0, 80, 24), effects: Vec::new(), errands: Vec::new() }
    }

    fn demo(width: u16, height: u16) -> Self {
        let (mut cluster, mut hub) = (Cluster::new(), Hub::new(at(0)));
        cluster.0.observe(Observation::StartOver);
        (0..45).flat_map(|_| hub.advance()).for_each(|observation| cluster.0.observe(observation));
        Self { hub: Some(hub), area: Rect::new(0, 0, width, height), ..Self::of(cluster) }
    }

    /// With one pod, whose log has these lines, a second apart.
    fn with_log(lines: &[&str]) -> Self {
        let mut cluster = Cluster::new();
        cluster.pod(&pod("web-0", running("run", 0)));
        for (text, second) in lines.iter().zip(0..) {
            cluster.log("web-0", "run", second, text);
        }
        Self::of(cluster)
    }

    /// `\r` is enter, `\x1b` escape and `↑` the up arrow.
    fn press(&mut self, keys: &str) -> String {
        for key in keys.chars() {
            self.draw();
            let code = match key {
                '\r' => KeyCode::Enter,
                '\x1b' => KeyCode::Esc,
                '\t' => KeyCode::Tab,
                '↑' => KeyCode::Up,
                _ => KeyCode::Char(key),
            };
            self.app.input(&Event::Key(KeyEvent::from(code)), &self.cluster.0);
        }
        self.draw();
        self.draw()
    }

    fn draw(&mut self) -> String {
        let mut buffer = Buffer::empty(self.area);
        self.cluster.0.judge();
        self.app.draw(&mut buffer, &self.cluster.0);
        for effect in self.app.take_effects() {
            match (effect, &self.hub) {
                (Effect::Request(request), Some(hub)) => {
                    hub.answer(request).into_iter().for_each(|answer| self.cluster.0.observe(answer));
                }
                (Effect::Task(Task::ToggleMute(id)), _) => self.cluster.0.toggle_mute(&id),
                (Effect::Task(errand), _) => self.errands.push(errand),
                (effect, _) => self.effects.push(effect),
            }
        }
        let rows = buffer
            .content
            .chunks(self.area.width.max(1).into())
            .map(|row| row.iter().map(ratatui::buffer::Cell::symbol).collect::<String>().trim_end().to_owned());
        rows.collect::<Vec<_>>().join("\n")
    }
}

/// The rows between a pane's title and the hints.
fn body(screen: &str) -> Vec<&str> {
    let rows: Vec<_> = screen.lines().collect();
    rows[3..rows.len() - 1].iter().map(|row| row.trim()).filter(|row| !row.is_empty()).collect()
}

const TOUR: [(&str, &str); 17] = [
    ("copy", "jjjc"),
    ("note", "Aone\rtwo"),
    ("home", ""),
    ("finding", "jjj\r"),
    ("pods", "2"),
    ("containers", "2j\r"),
    ("logs", "3"),
    ("previous", "pz"),
    ("events", "4w"),
    ("timeline", "4"),
    ("upgrade", "5"),
    ("fleet", "6"),
    ("clusters", "6\r"),
    ("owner", "yoo"),
    ("describe", "d"),
    ("coverage", "C"),
    ("help", "?"),
];

#[test]
fn every_screen_at_both_sizes() {
    for (width, height) in [(80, 24), (120, 36)] {
        let screens = TOUR.map(|(name, keys)| format!("=== {name}\n{}", Screen::demo(width, height).press(keys)));
        insta::assert_snapshot!(format!("{width}x{height}"), screens.join("\n"));
    }
}

#[test]
fn every_screen_fits_any_size_or_says_what_it_needs() {
    for (_, keys) in TOUR {
        let mut screen = Screen::demo(80, 24);
        screen.press(keys);
        for (width, height) in [(50, 12), (51, 13), (110, 12), (300, 100), (1, 1), (0, 0), (45, 5)] {
            screen.area = Rect::new(0, 0, width, height);
            let drawn = screen.press("jwGk\x1bk");
            assert!(width < 45 || drawn.contains(if width == 45 { "needs 50x12" } else { "? help" }), "{drawn}");
        }
    }
}

#[test]
fn the_five_empty_states_each_look_different() {
    let outage = ConnectionState::Down {
        since: at(-40),
        why: "cannot reach it".into(),
        advice: "Check it.".into(),
        retry_at: at(4),
    };
    let after = |observation: Observation| {
        let mut cluster = Cluster::new();
        cluster.observe(observation);
        Screen::of(cluster)
    };
    let screens = [
        Screen::of(Cluster::connecting()).press(""),
        Screen::with_log(&["hello"]).press(""),
        Screen::demo(80, 24).press("/nothing\r"),
        after(Observation::Gap("hub".into(), Gap { what: "pods in hive".into(), why: "forbidden".into() })).press(""),
        after(Observation::Connection("hub".into(), outage)).press(""),
    ];
    insta::assert_snapshot!(
        screens.map(|screen| screen.lines().take(7).collect::<Vec<_>>().join("\n")).join("\n===\n")
    );
}

#[test]
fn the_selection_stays_on_its_pod_when_rows_move() {
    let mut screen = Screen::with_log(&[]);
    screen.cluster.pod(&pod("web-1", running("run", 0))).pod(&pod("web-2", running("run", 0)));
    let selected = |screen: &str| body(screen).iter().position(|row| row.starts_with('▸') && row.contains("web-1"));
    assert_eq!(selected(&screen.press("2j")), Some(2));
    screen.cluster.pod(&pod("web-2", restarted(5, 1, 0, 0)));
    assert_eq!(selected(&screen.press("")), Some(3));
    assert!(screen.press("f").contains("Pods 1 / 3, worst first, faults only"));
    assert_eq!(
        body(&screen.press("fsS/!web-0\r"))[1..].iter().map(|row| row.contains("web-2")).collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
fn a_mute_hides_the_row_and_is_counted() {
    let screen = Screen::demo(120, 36).press("m");
    assert!(
        screen.contains("1 critical  ▲ 3 warning  1 muted") && !screen.contains("cache sync timed out after"),
        "{screen}"
    );
}

#[test]
fn a_paused_log_never_moves_even_when_its_lines_are_dropped() {
    let lines: Vec<_> = (0..100).map(|number| format!("line {number}")).collect();
    let mut screen = Screen::with_log(&lines.iter().map(String::as_str).collect::<Vec<_>>());
    let (following, paused) = (screen.press("3"), screen.press("s"));
    assert_eq!(body(&paused.replace('▸', " ")), body(&following));
    for _ in 0..40 {
        screen.cluster.log("web-0", "run", 200, &format!("{}\n", "x".repeat(1000)).repeat(50));
    }
    assert_eq!(screen.press(""), paused);
    assert!(screen.press("s").contains("xxxx"));
}

#[test]
fn scrolling_up_goes_on_past_the_first_screenfuls() {
    let lines: Vec<_> = (0..1000).map(|number| format!("line {number}")).collect();
    let mut screen = Screen::with_log(&[&lines.join("\n")]);
    let drawn = screen.press(&format!("3{}", "b".repeat(30)));
    assert!(drawn.contains("paused, 570 from the end") && drawn.contains("▸  line 429\n"), "{drawn}");
}

#[test]
fn logs_merge_by_time_and_keep_a_record_whole_across_batches() {
    let mut screen = Screen::with_log(&["first", "panic: boom", "goroutine 1 [running]:", "last"]);
    screen.cluster.pod(&pod("db-0", running("run", 0))).log("db-0", "run", 2, "between");
    let words: Vec<_> =
        body(&screen.press("3z")).iter().map(|row| row.split_whitespace().last().unwrap().to_owned()).collect();
    assert_eq!(words, ["first", "boom", "[running]:", "between", "last"]);
}

#[test]
fn a_trace_that_other_output_cuts_into_is_not_folded_under_that() {
    let mut screen = Screen::with_log(&["panic: boom", "INFO meanwhile", "goroutine 1 [running]:", "main.f()"]);
    assert_eq!(body(&screen.press("3")), ["✖ panic: boom", "INFO meanwhile", "✖ goroutine 1 [running]: [+1 line]"]);
}

#[test]
fn search_filters_and_fault_keys_find_their_lines() {
    let mut screen =
        Screen::with_log(&["INFO one", PANIC, "WARN two", r#"{"level":"error","msg":"three","n":3}"#, "INFO four"]);
    let cursor =
        |screen: String| body(&screen).iter().find_map(|row| Some(row.strip_prefix('▸')?.trim().to_owned())).unwrap();
    assert_eq!(cursor(screen.press("3E")), "ERROR three  n=3");
    assert_eq!(cursor(screen.press("E")), "✖ panic: boom [+4 lines]");
    assert_eq!(cursor(screen.press("/expl.de\r")), "main.explode()");
    assert_eq!(cursor(screen.press("/one\r/↑↑\r")), "main.explode()", "history");
    assert!(screen.press("/(\r").contains("not a regex"));
    assert_eq!(body(&screen.press("\x1bGLLxboom\rJ")), ["WARN two", r#"{"level":"error","msg":"three","n":3}"#]);
    assert!(screen.press("inowhere\r").contains("No lines match +/nowhere -/boom warning and above"));
}

#[test]
fn scrolling_past_the_top_fetches_older_lines() {
    let mut screen = Screen::with_log(&["newer"]);
    screen.press("3k");
    let Some(Effect::Request(Request::Older(request))) = screen.effects.pop() else { panic!("nothing was asked for") };
    assert_eq!((request.held, request.first), (1, Some((at(0), 1))));
    let answer = LogEvent::Older(request.into(), [Line { time: Some(at(-5)), text: "older" }].into_iter().collect());
    screen.cluster.stream("web-0", "run", answer.clone()).stream("web-0", "run", answer);
    assert_eq!(body(&screen.press("k")), ["▸  older", "newer"]);
}

#[test]
fn a_mark_hides_what_is_older_in_every_view() {
    let mut screen = Screen::demo(120, 36);
    assert!(screen.press("O").contains("new since 08:00:01"), "by default it is where the upgrade began");
    let findings = screen.press("T08:00:20\r");
    assert!(findings.contains("Findings 1 / 5") && findings.contains("transitionCSVState"), "{findings}");
    assert!(screen.press("2").contains("Pods 3 / 15"));
    assert!(screen.press("Tnonsense\r").contains("try now, 10m"));
    for (tab, nothing) in [("3", "No lines match"), ("4", "No events match"), ("6", "No clusters match")] {
        screen.hub = None;
        screen.cluster.observe(Observation::Tick("demo-hub".into(), at(50)));
        assert!(screen.press(&format!("\x1b:mark now\r{tab}")).contains(nothing), "{tab}");
    }
    assert!(screen.press("O1").contains("Findings 5 "));
}

#[test]
fn the_upgrade_and_fleet_tabs_say_why_they_are_empty() {
    use crate::model::{Kind, Listing};
    for (listing, upgrade, fleet) in [
        (Listing::Absent, "Nothing of OLM, ACM or OpenShift was found", "There is no fleet."),
        (Listing::Refused, "Could not list subscriptions.operators.coreos.com", "Could not list managedclusters"),
        (Listing::Pending, "Loading…", "Loading…"),
    ] {
        let mut screen = Screen::with_log(&[]);
        for &kind in Kind::ALL {
            screen.cluster.0.observe(Observation::Listing("hub".into(), kind, listing));
        }
        assert!(screen.press("5").contains(upgrade) && screen.press("6").contains(fleet), "{listing:?}");
    }
}

#[test]
fn a_cancelled_note_comes_back_only_where_it_was_begun() {
    let mut screen = Screen::demo(120, 36);
    assert!(!screen.press("Aa draft\x1bjA").contains("a draft"));
    assert!(screen.press("\x1bkA").contains("a draft"));
}

#[test]
fn managed_fields_are_hidden_until_asked_for() {
    let mut screen = Screen::demo(120, 100);
    assert!(!screen.press("y").contains("manager: kubelet"));
    assert!(screen.press("M").contains("manager: kubelet"));
}

#[test]
fn an_event_from_the_future_has_a_sane_age() {
    let mut screen = Screen::with_log(&[]);
    screen.cluster.event("Pod/web-0", "BackOff", "again", 41, 600);
    let drawn = screen.press("4");
    assert!(drawn.contains("0s    41  BackOff") && drawn.contains("dated 10m ahead: clock skew?"), "{drawn}");
}

#[test]
fn commands_and_their_arguments_complete() {
    let last = |keys: &str| {
        Screen::demo(80, 24).press(keys).lines().last().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(last(":re"), ":re report record");
    assert_eq!(last(":th\t"), ":theme dark default");
    assert_eq!(last(":ns all,multi\t"), ":ns all,multicluster-engine multicluster-engine");
}

#[test]
fn the_copy_menu_offers_a_command_a_stack_and_a_report_and_can_save_each() {
    let mut screen = Screen::demo(120, 36);
    screen.press("jjjc\r");
    assert!(
        matches!(screen.errands.pop(), Some(Task::Copy { text, .. }) if text.starts_with("oc --context demo-hub logs"))
    );
    assert!(screen.press("c").contains("stack"));
    screen.press("GS\r");
    assert!(
        matches!(screen.errands.pop(), Some(Task::SaveTask(SaveTask::Text { path, text, .. })) if path == "incident-report-080044.md" && text.starts_with("# Incident on demo-hub"))
    );
}

#[test]
fn the_report_of_a_finding() {
    let mut screen = Screen::demo(120, 36);
    screen.press("jjjr");
    let Some(Task::SaveTask(SaveTask::Report { text, .. })) = screen.errands.pop() else { panic!("no report") };
    insta::assert_snapshot!(text.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn the_wheel_moves_and_a_click_selects_opens_and_switches_tabs() {
    use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
    let mut screen = Screen::demo(120, 36);
    let mut point = |kind, column, row| {
        screen.draw();
        screen
            .app
            .input(&Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }), &screen.cluster.0);
        screen.draw()
    };
    let click = MouseEventKind::Down(MouseButton::Left);
    assert!(point(MouseEventKind::ScrollDown, 0, 0).contains("▸▲ klusterlet-agent "));
    assert!(point(click, 10, 7).contains("▸▲ olm-operator  "));
    assert!(point(click, 10, 7).contains("─ Finding olm-operator"));
    assert!(point(click, 40, 1).contains("─ Upgrade 2.6.3"));
}

#[test]
fn wide_characters_keep_their_columns_in_line() {
    let mut screen = Screen::with_log(&[]);
    screen.cluster.event("Pod/web-0", "失敗しましたのでもう一度", "wide", 1, 0).event(
        "Pod/web-0",
        "Failed",
        "narrow",
        1,
        0,
    );
    // A wide character is followed by an empty cell, so characters count cells here.
    let columns: Vec<_> =
        screen.press("4").lines().filter_map(|row| Some(row.split_once("pod/web-0")?.0.chars().count())).collect();
    assert!(columns.len() == 2 && columns[0] == columns[1], "{columns:?}");
}
