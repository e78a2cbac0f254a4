//! Reads goroutines word by word, so that lost tabs, lost line breaks and prefixes do not matter.

use std::sync::LazyLock;

use regex::Regex;

use super::owner;
use crate::{
    analysis::{
        crash::model::{Frame, Thread},
        message,
    },
    static_regex,
};

/// The most distinct stacks that are kept.
const THREAD_LIMIT: usize = 200;

#[derive(Default)]
pub(super) struct Stack {
    /// Identical ones are folded, apart from the first, which crashed.
    finished: Vec<Thread>,
    current: Option<Thread>,
    /// The last frame has its function, and its file is still to come.
    awaits_file: bool,
    /// A name with no arguments, as zap and `created by` print. Only a file right after it makes it a frame.
    bare_name: Option<String>,
    has_goroutine: bool,
    /// In the scheduler's own stack, which some fatal errors print first.
    is_scheduler: bool,
}

impl Stack {
    pub fn has_begun(&self) -> bool {
        self.current.is_some() || self.is_scheduler
    }

    pub fn has_goroutine(&self) -> bool {
        self.has_goroutine
    }

    pub fn crashed_frames(&self) -> &[Frame] {
        self.finished.first().or(self.current.as_ref()).map_or(&[], |thread| &thread.frames)
    }

    pub fn threads(&self) -> Vec<Thread> {
        let mut threads = self.finished.clone();
        if let Some(current) = self.current.clone() {
            add_or_count(&mut threads, current);
        }
        threads
    }

    /// Whether the text is a line of a trace and nothing else.
    pub fn is_whole_line(text: &str) -> bool {
        let first = text.split_whitespace().next().unwrap_or_default();
        location(first).is_some() && text.contains(" +0x")
            || call(first).is_some() && text.ends_with(')')
            || text.starts_with("goroutine ") && text.ends_with("]:")
    }

    /// Adds the goroutines and frames in the text, or returns `false` if none of it is part of a trace.
    pub fn accept(&mut self, text: &str) -> bool {
        static GOROUTINE: LazyLock<Regex> =
            static_regex!(r"goroutine ([0-9]+) (?:gp=[ -Z_-z]+)?\[([^\]]*)\]+:?|runtime stack:");
        static GLUED: LazyLock<Regex> = static_regex!(r"([0-9a-f}?_.(]\)|\+0x[0-9a-f]+|\.go:[0-9]+)([/g-w])");
        // syslog writes a tab as #011.
        let text = message::unescape(text.strip_prefix("#011").unwrap_or(text));
        let text = GLUED.replace_all(&text, "$1 $2");
        let mut has_heading = false;
        let mut start = 0;
        for heading in GOROUTINE.captures_iter(&text) {
            let whole = heading.get_match();
            self.accept_frames(&text[start..whole.start()]);
            self.begin_goroutine(heading.get(1).zip(heading.get(2)).map(|(id, state)| (id.as_str(), state.as_str())));
            has_heading = true;
            start = whole.end();
        }
        let is_note = ["frames elided", "stack unavailable", "non-Go function", "originating from"]
            .iter()
            .any(|note| text.contains(note));
        // Registers and words of memory follow the scheduler's frames.
        self.accept_frames(&text[start..]) || has_heading || is_note || self.is_scheduler && text.contains("00")
    }

    fn begin_goroutine(&mut self, heading: Option<(&str, &str)>) {
        // Whatever looked like frames above the first heading was part of the message.
        if self.has_goroutine
            && let Some(thread) = self.current.take()
        {
            add_or_count(&mut self.finished, thread);
        }
        // Goroutine 0 and "runtime stack:" are the scheduler.
        let heading = heading.filter(|(id, _)| *id != "0");
        self.is_scheduler = heading.is_none();
        self.has_goroutine |= heading.is_some();
        self.current = heading.map(|(id, state)| Thread::new(format!("goroutine {id} [{state}]")));
        self.awaits_file = false;
        self.bare_name = None;
    }

    fn accept_frames(&mut self, text: &str) -> bool {
        let mut accepted = false;
        let mut previous = "";
        for word in text.split([' ', '\t', '\n', '"']).filter(|word| !word.is_empty()) {
            let bare_name = self.bare_name.take();
            if let Some(location) = location(word) {
                self.add_location(location, bare_name);
                accepted = true;
            } else if let Some(function) = call(word) {
                self.add_frame(function.to_owned(), String::new());
                self.awaits_file = true;
                accepted = true;
            } else if previous == "by" && is_name(word) {
                self.add_frame(format!("created by {word}"), String::new());
                self.awaits_file = text.contains("created by ");
                accepted = true;
            } else if is_name(word) {
                self.bare_name = Some(word.to_owned());
                accepted |= text.trim() == word && !self.has_goroutine;
            }
            previous = if word == "by" && previous != "created" { "" } else { word };
        }
        accepted
    }

    fn add_location(&mut self, location: &str, bare_name: Option<String>) {
        let waiting =
            self.current.as_mut().and_then(|thread| thread.frames.last_mut()).filter(|frame| frame.location.is_empty());
        match waiting {
            Some(frame) if self.awaits_file => location.clone_into(&mut frame.location),
            // Under a goroutine's heading, a frame with no arguments is some logger's own stack.
            _ if self.has_goroutine && bare_name.is_some() => {}
            _ => self.add_frame(bare_name.unwrap_or_default(), location.to_owned()),
        }
        self.awaits_file = false;
    }

    fn add_frame(&mut self, function: String, location: String) {
        if !self.is_scheduler {
            let owner = if function.is_empty() { owner::of_file(&location) } else { owner::of_function(&function) };
            self.current.get_or_insert_with(|| Thread::new("goroutine")).push(Frame { function, location, owner });
        }
    }
}

fn add_or_count(threads: &mut Vec<Thread>, thread: Thread) {
    if let Some(identical) = threads.iter_mut().skip(1).find(|identical| identical.frames == thread.frames) {
        identical.count += 1;
    } else if threads.len() < THREAD_LIMIT {
        threads.push(thread);
    }
}

/// `path/file.go:12`. A logger's `file.go:12]` and an error's `path/file.go:12:` are not frames.
fn location(word: &str) -> Option<&str> {
    let (file, line) = word.rsplit_once(':')?;
    let is_source = [".go", ".s"].iter().any(|ending| file.ends_with(ending))
        && !file.contains(['=', '('])
        && !file.starts_with("name:");
    let is_line_number = !line.is_empty() && line.bytes().all(|byte| byte.is_ascii_digit());
    ((is_source || file == "<autogenerated>") && is_line_number).then_some(word)
}

/// The function in `pkg.(*Type).Method(0x1,`: the last bracket holds the arguments, which Go prints as raw hex.
fn call(word: &str) -> Option<&str> {
    let (function, arguments) = word.rsplit_once('(')?;
    let arguments = arguments.trim_start_matches('{');
    let has_raw_arguments =
        arguments.is_empty() || ["0x", ")", "...", "_", "}", "…"].iter().any(|start| arguments.starts_with(start));
    (has_raw_arguments && (function == "panic" || is_name(function))).then_some(function)
}

fn is_name(word: &str) -> bool {
    let last_segment = word.rsplit('/').next().unwrap_or(word);
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && last_segment.trim_end_matches('.').contains('.')
        && !word.ends_with(['.', ','])
        && !word.contains([':', '=', '{', '\''])
}
