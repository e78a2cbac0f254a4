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

use super::capabilities::ColourDepth;

/// The scroll sequence pays for itself if it saves repainting this many rows.
const MIN_ROWS_SAVED: usize = 3;
const ATTRIBUTES: [(Modifier, u8); 5] = [
    (Modifier::BOLD, 1),
    (Modifier::DIM, 2),
    (Modifier::ITALIC, 3),
    (Modifier::UNDERLINED, 4),
    (Modifier::REVERSED, 7),
];

pub struct Painter {
    depth: ColourDepth,
    shown: Option<Buffer>,
}

impl Painter {
    pub fn new(depth: ColourDepth) -> Self {
        Self { depth, shown: None }
    }

    pub fn invalidate(&mut self) {
        self.shown = None;
    }

    /// Empty if nothing has changed.
    pub fn paint(&mut self, next: Buffer) -> String {
        let mut out = String::new();
        let mut shown = match self.shown.take() {
            Some(shown) if shown.area == next.area => shown,
            _ => {
                out.push_str("\x1b[2J");
                Buffer::empty(next.area)
            }
        };
        scroll(&mut shown, &next, &mut out);
        let plain = (Color::Reset, Color::Reset, Modifier::empty());
        let mut style = plain;
        let mut cursor = None;
        for (x, y, cell) in shown.diff(&next) {
            let _ = match cursor {
                Some(at) if at == (x, y) => Ok(()),
                Some((column, row)) if row == y && column < x => write!(out, "\x1b[{}C", x - column),
                _ => write!(out, "\x1b[{};{}H", y + 1, x + 1),
            };
            if style != (cell.fg, cell.bg, cell.modifier) {
                style = (cell.fg, cell.bg, cell.modifier);
                self.set_style(cell, &mut out);
            }
            out.push_str(cell.symbol());
            // Terminals disagree on the width of wide and combined characters, so the cursor is set afresh after one.
            let is_simple = cell.symbol().width() == 1 && cell.symbol().chars().count() == 1;
            cursor = if is_simple { Some((x + 1, y)) } else { None };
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
        let colours =
            [(cell.fg, 30), (cell.bg, 40)].into_iter().filter_map(|(colour, base)| self.colour_code(colour, base));
        let codes: Vec<_> = std::iter::once("0".to_owned()).chain(attributes).chain(colours).collect();
        let _ = write!(out, "\x1b[{}m", codes.join(";"));
    }

    /// `base` is 30 for the text and 40 for its background.
    fn colour_code(&self, colour: Color, base: u8) -> Option<String> {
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
            (Color::Reset, _) | (_, ColourDepth::None) => return None,
            (Color::Rgb(red, green, blue), ColourDepth::True) => {
                return Some(format!("{};2;{red};{green};{blue}", base + 8));
            }
            (Color::Rgb(red, green, blue), ColourDepth::Indexed) => {
                anstyle_lossy::rgb_to_xterm(RgbColor(red, green, blue)).0
            }
            (Color::Rgb(red, green, blue), ColourDepth::Sixteen) => nearest(RgbColor(red, green, blue).into()),
            (Color::Indexed(index), ColourDepth::Sixteen) => nearest(Ansi256Color(index).into()),
            (Color::Indexed(index), _) => index,
            (named, _) => (0..).zip(NAMED).find(|(_, known)| *known == named)?.0,
        };
        Some(match index {
            0..8 => (base + index).to_string(),
            // The codes of the bright colours are 60 above those of the first eight.
            8..16 => (base + 60 + (index - 8)).to_string(),
            _ => format!("{};5;{index}", base + 8),
        })
    }
}

/// A block of rows that is already on the screen, at another height.
struct MovedRows {
    /// Where its first row is now.
    from: usize,
    to: Range<usize>,
    /// How many of its rows would otherwise be repainted.
    rows_saved: usize,
}

/// The block whose scrolling saves the most, if any is worth it.
fn find_moved_rows(old: &[&[Cell]], new: &[&[Cell]]) -> Option<MovedRows> {
    let has_changed: Vec<_> = old.iter().zip(new).map(|(old, new)| old != new).collect();
    if has_changed.iter().filter(|&&changed| changed).count() < MIN_ROWS_SAVED {
        return None;
    }
    let mut best = MovedRows { from: 0, to: 0..0, rows_saved: 0 };
    for (to, from) in (1..new.len()).flat_map(|distance| [(0, distance), (distance, 0)]) {
        let mut start = 0;
        let mut rows_saved = 0;
        for offset in 0..new.len() - to.max(from) {
            if new[to + offset] != old[from + offset] {
                start = offset + 1;
                rows_saved = 0;
                continue;
            }
            rows_saved += usize::from(has_changed[to + offset]);
            if rows_saved > best.rows_saved {
                best = MovedRows { from: from + start, to: to + start..to + offset + 1, rows_saved };
            }
        }
    }
    (best.rows_saved >= MIN_ROWS_SAVED).then_some(best)
}

/// If a block of rows has only moved up or down, has the terminal scroll it, and updates `shown` to match.
fn scroll(shown: &mut Buffer, next: &Buffer, out: &mut String) {
    let width = usize::from(next.area.width).max(1);
    let old: Vec<_> = shown.content.chunks(width).collect();
    let new: Vec<_> = next.content.chunks(width).collect();
    let Some(MovedRows { from, to: rows, .. }) = find_moved_rows(&old, &new) else { return };
    let region = rows.start.min(from)..rows.end.max(from + rows.len());
    let distance = rows.start.abs_diff(from);
    let cells = &mut shown.content[region.start * width..region.end * width];
    // Within a scrolling region, M deletes lines at the top and L inserts them.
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
        let mut painter = Painter::new(ColourDepth::True);
        assert!(painter.paint(log(100)).len() > 1300);
        assert!(painter.paint(log(101)).len() < 110 && painter.paint(log(100)).len() < 110);
        assert_eq!(painter.paint(log(100)), "");
    }

    #[test]
    fn colours_come_down_to_the_terminals_depth() {
        let codes = |colour| {
            [ColourDepth::True, ColourDepth::Indexed, ColourDepth::Sixteen, ColourDepth::None]
                .map(|depth| Painter::new(depth).colour_code(colour, 30).unwrap_or_default())
        };
        assert_eq!(codes(Color::Rgb(255, 95, 95)), ["38;2;255;95;95", "38;5;203", "91", ""]);
        assert_eq!(codes(Color::Cyan), ["36", "36", "36", ""]);
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn a_terminal_ends_up_showing_each_frame(frames in prop::collection::vec((0..12_usize, 0..10_usize), 1..6)) {
            const ROWS: [&str; 7] = ["one", "", "日本語 wide", "a日本", "four four four", "é", "seven"];
            let mut painter = Painter::new(ColourDepth::Sixteen);
            let mut terminal = vt100::Parser::new(10.try_into().unwrap(), 14.try_into().unwrap(), 0);
            for (from, still) in frames {
                let rows: Vec<_> = (0..10).map(|row| if row == still { "still, and 14." } else { ROWS[(from + row) % ROWS.len()] }).collect();
                terminal.process(painter.paint(Buffer::with_lines(rows.iter().map(|row| Line::from(row.red())))).as_bytes());
                prop_assert_eq!(terminal.screen().rows(0, 14).map(|row| row.trim_end().to_owned()).collect::<Vec<_>>(), rows);
            }
        }
    }
}
