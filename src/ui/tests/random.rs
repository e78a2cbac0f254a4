//! Random keys, clicks and sizes, while data keeps arriving. `KTRIAGE_RANDOM_RUNS=2000` makes it a long run.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use fastrand::Rng;
use ratatui::{buffer::Buffer, layout::Rect};

use super::{TOUR, harness::Screen};
use crate::{
    model::{ConnectionState, Ending, Line, LogEvent, Motion, Observation, Playback},
    source::demo::Hub,
    testing::at,
};

const STEPS: usize = 60;
const KEYS: [KeyCode; 14] = {
    use KeyCode::{BackTab, Backspace, Delete, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up};
    [BackTab, Backspace, Delete, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up]
};
/// Typed, pasted and logged.
const TEXTS: [&str; 14] = [
    "",
    "e",
    ".*",
    "(",
    "!a",
    "^",
    "日本語のログ",
    "e\u{301}\u{200d}👩‍💻",
    "\t\ta",
    "10m",
    "99999999999999h",
    "pods all",
    "panic: 日本",
    "{\"level\":\"error\",\"msg\":\"é\\né\"}",
];

#[test]
fn no_keys_sizes_or_data_make_any_view_fail() {
    let runs = std::env::var("KTRIAGE_RANDOM_RUNS").map_or(TOUR.len(), |runs| runs.parse().unwrap());
    let failed: Vec<_> = (0..runs).filter(|&seed| std::panic::catch_unwind(|| run(seed)).is_err()).collect();
    assert!(failed.is_empty(), "the runs with these seeds failed: {failed:?}");
}

fn run(seed: usize) {
    let mut random = Rng::with_seed(seed as u64);
    let mut screen = Screen::demo(random.u16(50..160), random.u16(12..50));
    screen.press(TOUR[seed % TOUR.len()].1);
    for _ in 0..STEPS {
        match random.u8(..10) {
            0 => screen.area = size(&mut random),
            1 | 2 => arrive(&mut screen, &mut random),
            _ => {
                for event in input(&mut random, screen.area) {
                    screen.app.input(&event, &screen.cluster.0);
                }
            }
        }
        // The dashboard does not draw between keys that come in a burst, or after every observation.
        match random.u8(..5) {
            0 => {}
            // The findings may be older than the store.
            1 => screen.app.draw(&mut Buffer::empty(screen.area), &screen.cluster.0),
            _ => drop(screen.draw()),
        }
    }
    screen.area = Rect::new(0, 0, 80, 24);
    assert!(!screen.draw().trim().is_empty());
}

fn size(random: &mut Rng) -> Rect {
    match random.u8(..4) {
        0 => Rect::new(0, 0, random.u16(..56), random.u16(..16)),
        1 => Rect::new(0, 0, random.u16(50..60), random.u16(12..15)),
        _ => Rect::new(0, 0, random.u16(50..220), random.u16(12..60)),
    }
}

fn input(random: &mut Rng, area: Rect) -> Vec<Event> {
    let key = |code| Event::Key(KeyEvent::from(code));
    let text = random.choice(TEXTS).unwrap();
    match random.u8(..20) {
        0..9 => vec![key(KeyCode::Char(random.char(' '..='~')))],
        9..14 => vec![key(random.choice(KEYS).unwrap())],
        14 => vec![Event::Key(KeyEvent::new(KeyCode::Char(random.lowercase()), KeyModifiers::CONTROL))],
        15 => vec![Event::Paste(text.repeat(random.usize(..40)))],
        16 => {
            let opening = key(KeyCode::Char(random.choice(['/', ':', 'F', 'T', 'i', 'x']).unwrap()));
            vec![opening, Event::Paste(text.to_owned()), key(KeyCode::Enter)]
        }
        17 => vec![key(KeyCode::Enter)],
        _ => {
            let kinds = [MouseEventKind::Down(MouseButton::Left), MouseEventKind::ScrollUp, MouseEventKind::ScrollDown];
            let (column, row) = (random.u16(..=area.width), random.u16(..=area.height));
            let kind = random.choice(kinds).unwrap();
            vec![Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })]
        }
    }
}

fn arrive(screen: &mut Screen, random: &mut Rng) {
    let session = &mut screen.cluster.0;
    let mut pods: Vec<_> = session.store().pods().map(|pod| pod.id.clone()).collect();
    pods.sort();
    let mut streams: Vec<_> = session.store().streams().map(|stream| (stream.serial, (*stream.id).clone())).collect();
    streams.sort_by_key(|(serial, _)| *serial);
    let stream = random.choice(streams).map(|(_, stream)| stream);
    let now = session.store().now();
    let observations = match (random.u8(..12), stream) {
        (0, _) => random.choice(pods).map(Observation::Deleted).into_iter().collect(),
        (1, _) => {
            screen.hub = Some(Hub::new(at(0)));
            vec![if random.bool() { Observation::Rewound } else { Observation::StartOver }]
        }
        (2, _) => {
            let down =
                ConnectionState::Down { since: now, why: "refused".into(), advice: String::new(), retry_at: now };
            vec![Observation::Connection("demo-hub".into(), if random.bool() { down } else { ConnectionState::Live })]
        }
        (3, _) => {
            let motion = random.choice([Motion::Paused, Motion::Seeking, Motion::AtEnd(Ending::Abrupt)]).unwrap();
            vec![Observation::Playback(Playback { motion, speed: 1, span: random.bool().then(|| (at(0), now)) })]
        }
        (4, Some(stream)) => vec![Observation::Log(stream, LogEvent::Break(now, "rotated".into()))],
        (5 | 6, Some(stream)) => {
            let text = random.choice(TEXTS).unwrap().repeat(random.usize(1..100));
            let line = Line { time: random.bool().then_some(now), text: &text };
            vec![Observation::Log(stream, LogEvent::Lines(std::iter::repeat_n(line, random.usize(..300)).collect()))]
        }
        _ => (0..random.u8(1..20)).flat_map(|_| screen.hub.as_mut().map(Hub::advance).unwrap_or_default()).collect(),
    };
    for observation in observations {
        session.observe(observation);
    }
    if random.bool() {
        session.diagnose();
    }
}
