//! Copies to the clipboard of the machine that the user sits at, through the terminal.

use std::{
    io::{self, Write},
    process::{Command, Stdio},
};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{abilities::Multiplexer, send};

/// Several terminals drop a sequence of more than 100,000 bytes, and base64 adds a third.
const SIZE_LIMIT: usize = 74_000;
/// GNU screen passes on only short strings.
const SCREEN_CHUNK: usize = 76;

pub fn copy(multiplexer: Option<Multiplexer>, label: &str, text: &str) -> io::Result<String> {
    if text.len() > SIZE_LIMIT {
        return Ok(format!("Not copied: terminals take at most {} KB. Save it to a file instead.", SIZE_LIMIT / 1000));
    }
    let sequence = format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text));
    match multiplexer {
        // With its default settings tmux drops the sequence, and sends one itself when it is asked.
        Some(Multiplexer::Tmux) if load_into_tmux(text).is_ok_and(|worked| worked) => {}
        Some(Multiplexer::Screen) => {
            let chunks = sequence
                .as_bytes()
                .chunks(SCREEN_CHUNK)
                .map(|chunk| format!("\x1bP{}\x1b\\", String::from_utf8_lossy(chunk)));
            send(&chunks.collect::<Vec<_>>().concat())?;
        }
        _ => send(&sequence)?,
    }
    // No terminal says whether it took it.
    Ok(format!("Sent {label} to your clipboard. If it does not arrive, save it to a file."))
}

fn load_into_tmux(text: &str) -> io::Result<bool> {
    let run = |arguments: &[&str]| {
        let mut tmux = Command::new("tmux")
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let written = tmux.stdin.take().is_some_and(|mut input| input.write_all(text.as_bytes()).is_ok());
        io::Result::Ok(tmux.wait()?.success() && written)
    };
    if run(&["load-buffer", "-w", "-"])? {
        return Ok(true);
    }
    // Before 3.2 there is no -w. Its own paste buffer still helps, and it passes the sequence on if it is wrapped.
    run(&["load-buffer", "-"])?;
    send(&format!("\x1bPtmux;\x1b\x1b]52;c;{}\x07\x1b\\", BASE64_STANDARD.encode(text))).map(|()| true)
}
