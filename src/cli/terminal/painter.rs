//! Turns one frame into the next in few bytes, in colours that the terminal has.
//!
//! ratatui's backends repaint a whole log when it moves up by a line, and write even the first 16 colours in the
//! 256-colour form.

use std::{fmt::Write, ops::Range};

use anstyle::{Ansi256Color, RgbColor};
use anstyle_lossy::palette;
use ratatui::{
    buffer::{Buffer, Cell},
    style::{Color, Modifier},
};
use unicode_width::UnicodeWidthStr;

use super::Depth;

/// Scrolling is worth its own bytes if it puts this many rows right.
const LEAST_GAIN: usize = 3;
const ATTRIBUTES: [(Modifier, u8); 5] = [
    (Modifier::BOLD, 1),
    (Modifier::DIM, 2),
    (Modifier::ITALIC, 3),
    (Modifier::UNDERLINED, 4),
    (Modifier::REVERSED, 7),
];

pub struct Painter {
    depth: Depth,
    shown: Option<Buffer>,
}

impl Painter {
    pub fn new(depth: Depth) -> Self {
        Self { depth, shown: None }
    }

    pub fn forget(&mut self) {
        self.shown = None;
    }

    /// Empty if nothing has changed.
    pub fn paint(&mut self, next: Buffer) -> String {
        let mut out = String::new();
        let mut shown = self.shown.take().filter(|shown| shown.area == next.area).unwrap_or_else(|| {
            out.push_str("\x1b[2J");
            Buffer::empty(next.area)
        });
        scroll(&mut shown, &next, &mut out);
        let plain = (Color::Reset, Color::Reset, Modifier::empty());
        let (mut cursor, mut style) = (None, plain);
        for (x, y, cell) in shown.diff(&next) {
            let _ = match cursor {
                Some(at) if at == (x, y) => Ok(()),
                Some((column, row)) if row == y && column < x => write!(out, "\x1b[{}C", x - column),
                _ => write!(out, "\x1b[{};{}H", y + 1, x + 1),
            };
            if std::mem::replace(&mut style, (cell.fg, cell.bg, cell.modifier)) != style {
                self.set_style(cell, &mut out);
            }
            out.push_str(cell.symbol());
            // Terminals disagree on the width of the rest, which must not shift what follows.
            cursor = (cell.symbol().width() == 1 && cell.symbol().chars().count() == 1).then_some((x + 1, y));
        }
        if style != plain {
            out.push_str("\x1b[m");
        }
        self.shown = Some(next);
        out
    }

    fn set_style(&self, cell: &Cell, out: &mut String) {
        let attributes = ATTRIBUTES
            .iter()
            .filter(|(modifier, _)| cell.modifier.contains(*modifier))
            .map(|(_, code)| code.to_string());
        let colours = [(cell.fg, 30), (cell.bg, 40)].into_iter().filter_map(|(colour, base)| self.code(colour, base));
        let _ = write!(
            out,
            "\x1b[{}m",
            std::iter::once("0".to_owned()).chain(attributes).chain(colours).collect::<Vec<_>>().join(";")
        );
    }

    /// `base` is 30 for the text and 40 for its background.
    fn code(&self, colour: Color, base: u8) -> Option<String> {
        const NAMED: [Color; 16] = [
            Color::Black,
            Color::Red,
            Color::Green,
            Color::Yellow,
            Color::Blue,
            Color::Magenta,
            Color::Cyan,
            Color::Gray,
            Color::DarkGray,
            Color::LightRed,
            Color::LightGreen,
            Color::LightYellow,
            Color::LightBlue,
            Color::LightMagenta,
            Color::LightCyan,
            Color::White,
        ];
        let nearest =
            |colour: anstyle::Color| Ansi256Color::from_ansi(anstyle_lossy::color_to_ansi(colour, palette::VGA)).0;
        let index = match (colour, self.depth) {
            (Color::Reset, _) | (_, Depth::None) => return None,
            (Color::Rgb(red, green, blue), Depth::True) => return Some(format!("{};2;{red};{green};{blue}", base + 8)),
            (Color::Rgb(red, green, blue), Depth::Indexed) => anstyle_lossy::rgb_to_xterm(RgbColor(red, green, blue)).0,
            (Color::Rgb(red, green, blue), Depth::Sixteen) => nearest(RgbColor(red, green, blue).into()),
            (Color::Indexed(index), Depth::Sixteen) => nearest(Ansi256Color(index).into()),
            (Color::Indexed(index), _) => index,
            (named, _) => (0..).zip(NAMED).find(|(_, known)| *known == named)?.0,
        };
        Some(match index {
            0..8 => (base + index).to_string(),
            8..16 => (base + 52 + index).to_string(),
            _ => format!("{};5;{index}", base + 8),
        })
    }
}

/// If a run of rows has only moved up or down, has the terminal move them.
fn scroll(shown: &mut Buffer, next: &Buffer, out: &mut String) {
    let width = usize::from(next.area.width).max(1);
    let (old, new): (Vec<_>, Vec<_>) = (shown.content.chunks(width).collect(), next.content.chunks(width).collect());
    let is_wrong: Vec<_> = old.iter().zip(&new).map(|(old, new)| old != new).collect();
    if is_wrong.iter().filter(|&&is_wrong| is_wrong).count() < LEAST_GAIN {
        return;
    }
    // The gain, the rows where they are to be, and where the first of them is now.
    let mut best: (usize, Range<usize>, usize) = (0, 0..0, 0);
    for (to, from) in (1..new.len()).flat_map(|distance| [(0, distance), (distance, 0)]) {
        let (mut start, mut gain) = (0, 0);
        for offset in 0..new.len() - to.max(from) {
            if new[to + offset] != old[from + offset] {
                (start, gain) = (offset + 1, 0);
                continue;
            }
            gain += usize::from(is_wrong[to + offset]);
            if gain > best.0 {
                best = (gain, to + start..to + offset + 1, from + start);
            }
        }
    }
    let (LEAST_GAIN.., rows, from) = best else { return };
    let (region, distance) = (rows.start.min(from)..rows.end.max(from + rows.len()), rows.start.abs_diff(from));
    let cells = &mut shown.content[region.start * width..region.end * width];
    let (command, blank) = if from > rows.start {
        cells.rotate_left(distance * width);
        ('M', rows.len() * width..cells.len())
    } else {
        cells.rotate_right(distance * width);
        ('L', 0..distance * width)
    };
    cells[blank].fill(Cell::EMPTY);
    let _ = write!(out, "\x1b[{0};{1}r\x1b[{0};1H\x1b[{distance}{command}\x1b[r", region.start + 1, region.end);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use ratatui::{style::Stylize, text::Line};

    use super::*;

    fn log(from: usize) -> Buffer {
        let lines = (from..from + 20).map(|number| format!("{number:04} {}", number.to_string().repeat(20)));
        Buffer::with_lines(std::iter::once("heading".to_owned()).chain(lines).chain(["hints".to_owned()]))
    }

    #[test]
    fn a_log_that_moves_costs_its_new_line_and_a_still_one_nothing() {
        let mut painter = Painter::new(Depth::True);
        assert!(painter.paint(log(100)).len() > 1300);
        assert!(painter.paint(log(101)).len() < 110 && painter.paint(log(100)).len() < 110);
        assert_eq!(painter.paint(log(100)), "");
    }

    #[test]
    fn colours_come_down_to_the_terminals_depth() {
        let codes = |colour| {
            [Depth::True, Depth::Indexed, Depth::Sixteen, Depth::None]
                .map(|depth| Painter::new(depth).code(colour, 30).unwrap_or_default())
        };
        assert_eq!(codes(Color::Rgb(255, 95, 95)), ["38;2;255;95;95", "38;5;203", "91", ""]);
        assert_eq!(codes(Color::Cyan), ["36", "36", "36", ""]);
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn a_terminal_ends_up_showing_each_frame(frames in prop::collection::vec((0..12_usize, 0..10_usize), 1..6)) {
            const ROWS: [&str; 7] = ["one", "", "日本語 wide", "a日本", "four four four", "é", "seven"];
            let (mut painter, mut terminal) = (Painter::new(Depth::Sixteen), vt100::Parser::new(10.try_into().unwrap(), 14.try_into().unwrap(), 0));
            for (from, still) in frames {
                let rows: Vec<_> = (0..10).map(|row| if row == still { "still, and 14." } else { ROWS[(from + row) % ROWS.len()] }).collect();
                terminal.process(painter.paint(Buffer::with_lines(rows.iter().map(|row| Line::from(row.red())))).as_bytes());
                prop_assert_eq!(terminal.screen().rows(0, 14).map(|row| row.trim_end().to_owned()).collect::<Vec<_>>(), rows);
            }
        }
    }
}
