//! An exception and its causes. The deepest cause is the one to report.

use super::model::{Crash, Frame, Language, Owner, Thread};

const WRAPPER_LIMIT: usize = 16;

pub(super) struct Chain {
    /// The exception and frames of the deepest cause so far.
    pub exception: Option<String>,
    pub root: Thread,
    /// The exceptions that wrap it, innermost first.
    wrappers: Vec<Thread>,
}

impl Chain {
    pub fn new() -> Self {
        Self { exception: None, root: Thread::new(""), wrappers: Vec::new() }
    }

    /// Adds the first exception, or the cause of the one before.
    pub fn add_cause(&mut self, exception: &str) {
        let wrapper = std::mem::replace(&mut self.root, Thread::new(exception));
        if self.exception.replace(exception.to_owned()).is_some() && self.wrappers.len() < WRAPPER_LIMIT {
            self.wrappers.insert(0, wrapper);
        }
    }

    pub fn message(&self) -> &str {
        self.exception.as_deref().unwrap_or_default()
    }

    /// The deepest cause first.
    pub fn threads(&self) -> Vec<Thread> {
        let mut threads: Vec<_> = std::iter::once(&self.root).chain(&self.wrappers).cloned().collect();
        // The frames that a cause shares with its wrapper are printed under the wrapper only.
        if self.root.frames.iter().all(|frame| frame.owner == Owner::Runtime) {
            for frame in self.wrappers.iter().flat_map(|wrapper| &wrapper.frames) {
                threads[0].push(frame.clone());
            }
        }
        threads
    }

    pub fn crash(&self, language: Language) -> Crash {
        Crash::new(language, self.message(), self.threads(), 0, false)
    }
}

/// Ruby and PHP give a built-in function the file and line of its caller.
pub(super) fn mark_built_ins(frames: &mut [Frame]) {
    for index in 1..frames.len() {
        let (inner, caller) = (&frames[index - 1], &frames[index]);
        if inner.location == caller.location && inner.function != caller.function {
            frames[index - 1].owner = Owner::Runtime;
        }
    }
}
