//! Fitting text to a width, measured in terminal cells.

use std::borrow::Cow;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Style,
    text::{Line, Span},
};
use regex::Regex;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Exactly `width` cells: padded, or cut at the end.
pub fn fit(text: &str, width: usize) -> String {
    let text = expand_tabs(text);
    let fitted = if text.width() <= width {
        text.into_owned()
    } else {
        take_fitting(text.graphemes(true), width.saturating_sub(1)).concat() + &"…".repeat(width.min(1))
    };
    let padding = width.saturating_sub(fitted.width());
    fitted + &" ".repeat(padding)
}

/// Cut in the middle, since it is the end that tells two pods apart.
pub fn fit_name(name: &str, width: usize) -> String {
    const END: usize = 5;
    if name.width() <= width || width <= 2 * END {
        return fit(name, width);
    }
    let mut end = take_fitting(name.graphemes(true).rev(), END);
    end.reverse();
    fit(&format!("{}…{}", take_fitting(name.graphemes(true), width - END - 1).concat(), end.concat()), width)
}

/// Namespaces share their first words and differ in the last, so the first are shortened: `o-c-m-agent-addon`.
pub fn abbreviate(namespace: &str, width: usize) -> String {
    let mut words: Vec<_> = namespace.split('-').collect();
    for index in 0..words.len() - 1 {
        if words.join("-").width() > width {
            words[index] = words[index].graphemes(true).next().unwrap_or_default();
        }
    }
    words.join("-")
}

fn take_fitting<'a>(graphemes: impl Iterator<Item = &'a str>, width: usize) -> Vec<&'a str> {
    let mut used = 0;
    let fits = |grapheme: &&str| {
        used += grapheme.width();
        used <= width
    };
    graphemes.take_while(fits).collect()
}

/// ratatui drops tabs, and Go's frames would lose their indent.
pub fn expand_tabs(text: &str) -> Cow<'_, str> {
    if text.contains('\t') { Cow::Owned(text.replace('\t', "  ")) } else { Cow::Borrowed(text) }
}

/// A grapheme and its style.
type Grapheme<'a> = (&'a str, Style);

fn graphemes<'a>(line: &'a Line<'_>) -> impl Iterator<Item = Grapheme<'a>> {
    line.spans.iter().flat_map(|span| {
        span.content
            .graphemes(true)
            .map(|grapheme| (if grapheme == "\t" { "  " } else { grapheme }, line.style.patch(span.style)))
    })
}

fn assemble<'a>(cells: impl IntoIterator<Item = Grapheme<'a>>) -> Line<'static> {
    let mut spans: Vec<Span<'static>> = Vec::new();
    for (grapheme, style) in cells {
        match spans.last_mut() {
            Some(last) if last.style == style => last.content.to_mut().push_str(grapheme),
            _ => spans.push(Span::styled(grapheme.to_owned(), style)),
        }
    }
    Line::from(spans)
}

/// The part of a line that shows when it is scrolled sideways, ending in an ellipsis if there is more.
pub fn window(line: &Line<'_>, offset: usize, width: usize) -> Line<'static> {
    let placed = graphemes(line).scan(0, |column, cell| {
        *column += cell.0.width();
        Some((*column, cell))
    });
    let mut visible: Vec<_> = placed
        .skip_while(|(end, cell)| end - cell.0.width() < offset)
        .take_while(|(end, _)| *end <= offset + width + 2)
        .collect();
    if let Some(&(_, (_, style))) = visible.last().filter(|(end, _)| *end > offset + width) {
        visible.retain(|(end, _)| *end < offset + width);
        visible.push((0, ("…", style)));
    }
    assemble(visible.into_iter().map(|(_, cell)| cell))
}

/// At most `limit` rows, broken at spaces where there are any. Later rows are indented by `hang`.
pub fn wrap(line: &Line<'_>, width: usize, hang: usize, limit: usize) -> Vec<Line<'static>> {
    let hang = hang.min(width / 2);
    let indent = || vec![(" ", Style::new()); hang];
    let mut rows = Vec::new();
    let mut row: Vec<Grapheme<'_>> = Vec::new();
    let mut used = 0;
    for cell in graphemes(line) {
        if used + cell.0.width() > width && used > hang {
            if rows.len() + 1 >= limit {
                row.pop();
                row.push(("…", cell.1));
                break;
            }
            // Breaking at a space early in the row would leave most of the row empty.
            let break_at = match row.iter().rposition(|(grapheme, _)| *grapheme == " ") {
                Some(space) if cell.0 != " " && space >= hang.max(row.len() / 2) => space + 1,
                _ => row.len(),
            };
            let carried = row.split_off(break_at);
            rows.push(assemble(std::mem::replace(&mut row, [indent(), carried].concat())));
            used = row.iter().map(|(grapheme, _)| grapheme.width()).sum();
            if cell.0 == " " {
                continue;
            }
        }
        used += cell.0.width();
        row.push(cell);
    }
    rows.push(assemble(row));
    rows
}

pub fn plain(line: &Line<'_>) -> String {
    line.spans.iter().map(|span| &*span.content).collect()
}

pub fn highlight<'a>(line: Line<'a>, search: Option<&Regex>, style: Style) -> Line<'a> {
    let Some(search) = search else { return line };
    let text = plain(&line);
    let mut matches = search.find_iter(&text).map(|found| found.range()).peekable();
    let mut spans = Vec::new();
    let mut offset = 0;
    for span in &line.spans {
        let end = offset + span.content.len();
        while offset < end {
            while matches.next_if(|found| found.end <= offset || found.is_empty()).is_some() {}
            let (until, patch) = match matches.peek() {
                Some(found) if found.start <= offset => (found.end, style),
                Some(found) => (found.start, Style::new()),
                None => (end, Style::new()),
            };
            spans.push(Span::styled(text[offset..until.min(end)].to_owned(), span.style.patch(patch)));
            offset = until.min(end);
        }
    }
    Line::from(spans).style(line.style)
}

/// One line to a row, from the top, cut to the area.
pub fn paint<'a>(buffer: &mut Buffer, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
    for (row, line) in area.rows().zip(lines) {
        let fits = line.width() <= row.width.into() && !line.spans.iter().any(|span| span.content.contains('\t'));
        let shown = if fits { line } else { window(&line, 0, row.width.into()) };
        buffer.set_line(row.x, row.y, &shown, row.width);
    }
}

/// One line at each end of a row. The left one is cut if they do not both fit.
pub fn paint_ends(buffer: &mut Buffer, area: Rect, left: Line<'_>, right: Line<'_>) {
    let [left_area, right_area] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(length(right.width()))]).areas(area);
    for (area, line) in [(left_area, left), (right_area, right)] {
        // Styles add up in a cell, so those of a rule underneath are cleared first.
        buffer.set_style(Rect { width: area.width.min(length(line.width())), ..area }, Style::reset());
        paint(buffer, area, [line]);
    }
}

/// A count of rows or columns as the `u16` that ratatui uses.
pub fn length(count: usize) -> u16 {
    u16::try_from(count).unwrap_or(u16::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_fitted_by_cells() {
        assert_eq!(fit("日本語のログ", 8), "日本語… ");
        assert_eq!(fit_name("multiclusterhub-operator-5c474997f9-z24x2", 20), "multiclusterhu…z24x2");
        assert_eq!(plain(&window(&Line::from("a\tbcdefgh"), 3, 4)), "bcd…");
    }

    #[test]
    fn wrapping_breaks_at_spaces_and_loses_nothing() {
        let rows = |text: &str, limit| wrap(&Line::from(text), 10, 2, limit).iter().map(plain).collect::<Vec<_>>();
        assert_eq!(rows("alpha beta gamma-delta-x", 9), ["alpha beta", "  gamma-de", "  lta-x"]);
        assert_eq!(rows("alpha beta gamma", 1), ["alpha bet…"]);
    }

    #[test]
    fn a_match_is_highlighted_across_spans() {
        let line = highlight(
            Line::from(vec![Span::raw("key: "), Span::raw("value")]),
            Regex::new(": v").ok().as_ref(),
            Style::new().bold(),
        );
        let bold: String =
            line.spans.iter().filter(|span| span.style != Style::new()).map(|span| &*span.content).collect();
        assert_eq!((plain(&line).as_str(), bold.as_str()), ("key: value", ": v"));
    }
}
