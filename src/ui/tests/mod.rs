//! Tests that cover every screen. A single pane's tests are in its own file.

pub mod harness;
mod investigation;
mod random;

use ratatui::layout::Rect;

use self::harness::Screen;
use crate::{model::Observation, testing::at};

const TOUR: [(&str, &str); 28] = [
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
    ("kind", ":deploy\r"),
    ("node", ":nodes\r\r"),
    ("related", "uj\r"),
    ("symptom", "\r\t\t"),
    ("why", "2X"),
    ("history", "H"),
    ("diff", "Hj\r"),
    ("usage", "t"),
    ("search", "Ffatal|panic\r"),
    ("found", "Ffatal\r\r"),
    ("brief", "B"),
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
