//! A dashboard for tests: observations and keys in, the text of the screen out.

use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::{buffer::Buffer, layout::Rect};

use crate::{
    model::Observation,
    redact::Redaction,
    source::demo::Hub,
    testing::{Cluster, at, pod, running},
    ui::{
        app::{App, Setup},
        effect::{Effect, Task},
        input::{Choices, Keymap},
        pane::{Mark, View},
        theme::Theme,
    },
};

pub struct Screen {
    pub app: App,
    pub cluster: Cluster,
    pub hub: Option<Hub>,
    pub area: Rect,
    pub effects: Vec<Effect>,
    pub tasks: Vec<Task>,
}

impl Screen {
    pub fn of(cluster: Cluster) -> Self {
        let app = App::new(Setup {
            theme: Theme::load(&[]).unwrap(),
            keymap: Keymap::load(&[]).unwrap(),
            choices: Choices { themes: vec!["dark".into(), "default".into()], ..Choices::default() },
            can_attach: false,
            redaction: Redaction::On,
        });
        Self { app, cluster, hub: None, area: Rect::new(0, 0, 80, 24), effects: Vec::new(), tasks: Vec::new() }
    }

    pub fn demo(width: u16, height: u16) -> Self {
        let mut cluster = Cluster::new();
        let mut hub = Hub::new(at(0));
        cluster.0.observe(Observation::StartOver);
        for observation in (0..45).flat_map(|_| hub.advance()) {
            cluster.0.observe(observation);
        }
        Self { hub: Some(hub), area: Rect::new(0, 0, width, height), ..Self::of(cluster) }
    }

    /// With one pod, whose log has these lines, a second apart.
    pub fn with_log(lines: &[&str]) -> Self {
        let mut cluster = Cluster::new();
        cluster.pod(&pod("web-0", running("run", 0)));
        for (text, second) in lines.iter().zip(0..) {
            cluster.log("web-0", "run", second, text);
        }
        Self::of(cluster)
    }

    /// `\r` is enter, `\x1b` escape and `↑` the up arrow.
    pub fn press(&mut self, keys: &str) -> String {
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

    pub fn draw(&mut self) -> String {
        let mut buffer = Buffer::empty(self.area);
        self.cluster.0.set_preflight(self.app.wants_preflight(&self.cluster.0));
        self.cluster.0.set_inquiry(self.app.inquiry(&self.cluster.0));
        self.cluster.0.diagnose();
        self.app.draw(&mut buffer, &self.cluster.0);
        for effect in self.app.take_effects() {
            if let Effect::Request(request) = &effect {
                self.cluster.0.prepare_for(request);
            }
            match (effect, &mut self.hub) {
                (Effect::Request(request), Some(hub)) => {
                    for answer in hub.answer(request) {
                        self.cluster.0.observe(answer);
                    }
                }
                (Effect::Task(Task::ToggleMute(id)), _) => self.cluster.0.toggle_mute(&id),
                (Effect::Task(task), _) => self.tasks.push(task),
                (effect, _) => self.effects.push(effect),
            }
        }
        text_of(&buffer)
    }
}

/// The rows between a pane's title and the hints.
pub fn body(screen: &str) -> Vec<&str> {
    let rows: Vec<_> = screen.lines().collect();
    rows[3..rows.len() - 1].iter().map(|row| row.trim()).filter(|row| !row.is_empty()).collect()
}

pub fn text_of(buffer: &Buffer) -> String {
    let rows = buffer.content.chunks(buffer.area.width.max(1).into());
    let rows = rows.map(|row| row.iter().map(ratatui::buffer::Cell::symbol).collect::<String>().trim_end().to_owned());
    rows.collect::<Vec<_>>().join("\n")
}

/// For a widget that is drawn by itself.
pub fn with_view(draw: impl FnOnce(View<'_>)) {
    draw(View {
        session: &Cluster::new().0,
        theme: &Theme::load(&[]).unwrap(),
        keymap: &Keymap::load(&[]).unwrap(),
        mark: Mark::default(),
        since: None,
        can_attach: false,
        choices: &Choices::default(),
        redaction: Redaction::On,
        recording: None,
    });
}
