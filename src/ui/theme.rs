//! Styles by role, read from TOML, and the glyphs that say the same without colour.

use std::collections::BTreeMap;

use ratatui::{
    buffer::Buffer,
    style::{Color, Modifier, Style},
    text::Span,
};
use toml::Spanned;

use crate::{
    diagnosis::Severity,
    text,
    toml_file::{FileError, TomlFile},
};

macro_rules! theme {
    ($($field:ident $name:literal,)*) => {
        #[derive(Clone, Default, PartialEq, Eq)]
        pub struct Theme {
            $(pub(super) $field: Style,)*
            is_ascii: bool,
        }

        impl Theme {
            const ROLES: &[&str] = &[$($name,)*];

            fn styles(&mut self) -> impl Iterator<Item = (&'static str, &mut Style)> {
                [$(($name, &mut self.$field),)*].into_iter()
            }
        }
    };
}

theme! {
    base "base", band "band",
    text "text", dim "dim", strong "strong", accent "accent", border "border", focus "focus", selection "selection",
    critical "critical", error "error", warning "warning", good "good", matched "match",
    key "key", string "string", number "number",
    source_1 "source-1", source_2 "source-2", source_3 "source-3", source_4 "source-4",
}

impl Theme {
    pub fn load(overlays: &[TomlFile]) -> Result<Self, FileError> {
        let mut theme = Self::default();
        for file in std::iter::once(&TomlFile::built_in("default.toml", include_bytes!("../../themes/default.toml")))
            .chain(overlays)
        {
            for (name, words) in file.parse::<BTreeMap<Spanned<String>, String>>()? {
                let role = file.choose("role", &name, Self::ROLES, |role| role)?;
                let parsed = parse_style(&words).map_err(|problem| file.error(name.span().start, problem))?;
                if let Some((_, style)) = theme.styles().find(|(known, _)| *known == role) {
                    *style = parsed;
                }
            }
        }
        Ok(theme)
    }

    #[must_use]
    pub fn in_ascii(self) -> Self {
        Self { is_ascii: true, ..self }
    }

    pub(super) fn severity(&self, severity: Severity) -> Style {
        match severity {
            Severity::Critical => self.critical,
            Severity::Warning => self.warning,
            Severity::Info => self.dim,
        }
    }

    pub(super) fn badge(&self, severity: Severity) -> Span<'static> {
        let glyph = match severity {
            Severity::Critical => "✖",
            Severity::Warning => "▲",
            Severity::Info => "·",
        };
        Span::styled(glyph, self.severity(severity))
    }

    /// A stable colour for a cluster or pod, by its name.
    pub(super) fn source(&self, name: &str) -> Style {
        let styles = [self.source_1, self.source_2, self.source_3, self.source_4];
        let hash = text::stable_hash([name]).to_be_bytes()[1];
        styles[usize::from(hash) % styles.len()]
    }

    /// Applies the base colours and ASCII mode. It works on the drawn frame, so it covers every pane and all text.
    pub(super) fn finish(&self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            for (colour, base) in [(&mut cell.fg, self.base.fg), (&mut cell.bg, self.base.bg)] {
                if *colour == Color::Reset
                    && let Some(base) = base
                {
                    *colour = base;
                }
            }
        }
        if !self.is_ascii {
            return;
        }
        for cell in buffer.content.iter_mut().filter(|cell| !cell.symbol().is_ascii()) {
            cell.set_char(match cell.symbol() {
                "✖" => 'X',
                "▲" => '!',
                "▸" | "→" | "›" => '>',
                "»" => '#',
                "●" => '*',
                "━" => '=',
                "─" | "·" => '-',
                "│" | "├" => '|',
                "└" => '`',
                "┬" | "✓" => '+',
                "…" => '~',
                "×" => 'x',
                "▁" | "▂" => '_',
                "▃" | "▄" | "▪" => '.',
                "▅" | "▆" => 'o',
                "▇" | "█" => 'O',
                _ => '?',
            });
        }
    }
}

fn parse_style(text: &str) -> Result<Style, String> {
    let colour = |word: &str| {
        word.parse::<Color>().map_err(|_| format!("\"{word}\" is not bold, dim, italic, underlined, reversed, or a colour such as red, light-blue, 208 or #rrggbb"))
    };
    let mut style = Style::new();
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        style = match Modifier::from_name(&word.to_uppercase()) {
            Some(modifier) => style.add_modifier(modifier),
            None if word == "on" => style.bg(colour(words.next().unwrap_or_default())?),
            None => style.fg(colour(word)?),
        };
    }
    Ok(style)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlay_restyles_a_role_or_says_what_is_wrong() {
        let load = |text: &str| Theme::load(&[TomlFile::new("mine.toml", text)]);
        let theme = load("warning = 'bold #ff8800 on black'").unwrap();
        assert_eq!(theme.warning, Style::new().bold().fg(Color::Rgb(255, 136, 0)).bg(Color::Black));
        assert_eq!(theme.error, Style::new().red());
        assert!(load("\nwarning = 'rde'").err().unwrap().to_string().starts_with("mine.toml:2: \"rde\" is not"));
        assert!(load("warn = 'red'").err().unwrap().to_string().contains("The choices are: base, band, text"));
    }
}
