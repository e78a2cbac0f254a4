//! What the terminal can show, as far as the environment tells.

use crate::cli::args::When;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub depth: Depth,
    pub has_unicode: bool,
    pub multiplexer: Option<Multiplexer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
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
        let multiplexer = match () {
            () if variable("TMUX").is_some() => Some(Multiplexer::Tmux),
            () if variable("STY").is_some() => Some(Multiplexer::Screen),
            () => (term.starts_with("screen") || term.starts_with("tmux")).then_some(Multiplexer::Remote),
        };
        // GNU screen passes COLORTERM on, and garbles true colour.
        let says_true = variable("COLORTERM").is_some_and(|said| matches!(&*said, "truecolor" | "24bit"))
            && multiplexer != Some(Multiplexer::Screen);
        let is_plain = variable("NO_COLOR").is_some()
            || term.starts_with("vt") && !term.starts_with("vte")
            || term == "dumb"
            || term.ends_with("-mono");
        let depth = match colour {
            When::Never => Depth::None,
            When::Auto if is_plain => Depth::None,
            _ if says_true
                || ["direct", "kitty", "alacritty", "wezterm", "foot", "ghostty"]
                    .iter()
                    .any(|name| term.contains(name)) =>
            {
                Depth::True
            }
            _ if term.contains("256") => Depth::Indexed,
            _ => Depth::Sixteen,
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
            ("TERM=xterm", Depth::Sixteen),
            ("TERM=tmux-256color NO_COLOR=", Depth::Indexed),
            ("TERM=xterm-256color COLORTERM=truecolor", Depth::True),
            ("TERM=screen-256color COLORTERM=truecolor STY=1", Depth::Indexed),
            ("TERM=xterm-256color NO_COLOR=1", Depth::None),
            ("TERM=vt100", Depth::None),
        ] {
            assert_eq!(detect(environment).depth, depth, "{environment}");
        }
        let unicode = ["LANG=en_US.UTF-8", "LANG=en_US.UTF-8 LC_ALL=C", "LANG=de_DE.ISO-8859-1", ""]
            .map(|environment| detect(environment).has_unicode);
        assert_eq!(unicode, [true, false, false, false]);
    }
}
