//! What the terminal can show, going by environment variables.

use crate::cli::args::When;

/// Parts of `TERM`, which ssh passes on even though it drops `COLORTERM`.
const TRUE_COLOUR_TERMINALS: [&str; 6] = ["direct", "kitty", "alacritty", "wezterm", "foot", "ghostty"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub depth: ColourDepth,
    pub has_unicode: bool,
    pub multiplexer: Option<Multiplexer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColourDepth {
    None,
    Sixteen,
    Indexed,
    True,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Multiplexer {
    Tmux,
    Screen,
    /// One at the other end of an ssh connection.
    Remote,
}

impl Capabilities {
    pub fn of_this_terminal(colour: When) -> Self {
        Self::detect(colour, |name| std::env::var(name).ok())
    }

    fn detect(colour: When, variable: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let term = variable("TERM").unwrap_or_default();
        let multiplexer = if variable("TMUX").is_some() {
            Some(Multiplexer::Tmux)
        } else if variable("STY").is_some() {
            Some(Multiplexer::Screen)
        } else if term.starts_with("screen") || term.starts_with("tmux") {
            Some(Multiplexer::Remote)
        } else {
            None
        };
        // GNU screen passes COLORTERM on, and garbles true colour.
        let claims_true_colour = variable("COLORTERM").is_some_and(|value| matches!(&*value, "truecolor" | "24bit"))
            && multiplexer != Some(Multiplexer::Screen);
        let is_monochrome = variable("NO_COLOR").is_some()
            || term.starts_with("vt") && !term.starts_with("vte")
            || term == "dumb"
            || term.ends_with("-mono");
        let depth = match colour {
            When::Never => ColourDepth::None,
            When::Auto if is_monochrome => ColourDepth::None,
            _ if claims_true_colour || TRUE_COLOUR_TERMINALS.iter().any(|name| term.contains(name)) => {
                ColourDepth::True
            }
            _ if term.contains("256") => ColourDepth::Indexed,
            _ => ColourDepth::Sixteen,
        };
        // No locale at all is the C locale.
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable).unwrap_or_default();
        Self { depth, has_unicode: locale.to_lowercase().replace('-', "").contains("utf8"), multiplexer }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detect(environment: &str) -> Capabilities {
        Capabilities::detect(When::Auto, |name| {
            environment.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
        })
    }

    #[test]
    fn depth_and_characters_follow_the_environment() {
        for (environment, depth) in [
            ("TERM=xterm", ColourDepth::Sixteen),
            ("TERM=tmux-256color NO_COLOR=", ColourDepth::Indexed),
            ("TERM=xterm-256color COLORTERM=truecolor", ColourDepth::True),
            ("TERM=screen-256color COLORTERM=truecolor STY=1", ColourDepth::Indexed),
            ("TERM=xterm-256color NO_COLOR=1", ColourDepth::None),
            ("TERM=vt100", ColourDepth::None),
        ] {
            assert_eq!(detect(environment).depth, depth, "{environment}");
        }
        let unicode = ["LANG=en_US.UTF-8", "LANG=en_US.UTF-8 LC_ALL=C", "LANG=de_DE.ISO-8859-1", ""]
            .map(|environment| detect(environment).has_unicode);
        assert_eq!(unicode, [true, false, false, false]);
    }
}
