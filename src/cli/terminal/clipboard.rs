//! Copies to the clipboard with the OSC 52 sequence, which reaches the user's own machine even over ssh.

use std::{
    io::{self, Write},
    process::{Command, ExitStatus, Stdio},
};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{capabilities::Multiplexer, output::send};

/// Several terminals drop a sequence of more than 100,000 bytes, and base64 adds a third.
const SIZE_LIMIT: usize = 74_000;
/// GNU screen passes on only short strings.
const SCREEN_CHUNK: usize = 76;

/// Returns a notice for the user.
pub fn copy(multiplexer: Option<Multiplexer>, label: &str, text: &str) -> io::Result<String> {
    if text.len() > SIZE_LIMIT {
        return Ok(format!("Not copied: terminals take at most {} KB. Save it to a file instead.", SIZE_LIMIT / 1000));
    }
    let sequence = format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text));
    match multiplexer {
        // By default tmux drops the sequence, but `load-buffer -w` makes it send its own.
        Some(Multiplexer::Tmux) => match load_tmux_buffer(&["-w"], text) {
            Ok(status) if status.success() => {}
            // Before 3.2 there is no -w. Its paste buffer still helps, and it passes a wrapped sequence on.
            Ok(_) => {
                let _ = load_tmux_buffer(&[], text);
                send(&wrapped_for_tmux(&sequence))?;
            }
            Err(_) => send(&sequence)?,
        },
        Some(Multiplexer::Screen) => send(&wrapped_for_screen(&sequence))?,
        Some(Multiplexer::Remote) | None => send(&sequence)?,
    }
    // Terminals do not acknowledge the sequence.
    Ok(format!("Sent {label} to your clipboard. If it does not arrive, save it to a file."))
}

fn load_tmux_buffer(options: &[&str], text: &str) -> io::Result<ExitStatus> {
    let mut tmux = Command::new("tmux")
        .arg("load-buffer")
        .args(options)
        .arg("-")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let written = tmux.stdin.take().map_or(Ok(()), |mut input| input.write_all(text.as_bytes()));
    let status = tmux.wait()?;
    // A tmux that rejects its options exits without reading, so its status matters more than the failed write.
    if status.success() {
        written?;
    }
    Ok(status)
}

fn wrapped_for_tmux(sequence: &str) -> String {
    format!("\x1bPtmux;{}\x1b\\", sequence.replace('\x1b', "\x1b\x1b"))
}

fn wrapped_for_screen(sequence: &str) -> String {
    let chunks = sequence.as_bytes().chunks(SCREEN_CHUNK);
    chunks.map(|chunk| format!("\x1bP{}\x1b\\", String::from_utf8_lossy(chunk))).collect::<Vec<_>>().concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_multiplexer_gets_its_own_wrapping() {
        let sequence = "\x1b]52;c;aGk=\x07";
        assert_eq!(wrapped_for_tmux(sequence), "\x1bPtmux;\x1b\x1b]52;c;aGk=\x07\x1b\\");
        assert_eq!(wrapped_for_screen(sequence), "\x1bP\x1b]52;c;aGk=\x07\x1b\\");
        assert_eq!(wrapped_for_screen(&"a".repeat(SCREEN_CHUNK + 1)).matches("\x1bP").count(), 2);
    }
}
