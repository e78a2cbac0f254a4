//! A worker that gunicorn killed for being silent too long. The master starts another.

use super::{
    backlog::Backlog,
    model::{Crash, Language, Owner},
    python::PythonTrace,
    trace::{LinesSince, Trace},
};
use crate::analysis::format::Header;

const MESSAGE: &str = "WORKER TIMEOUT";

/// With the traceback of where the worker was, which newer versions print next.
pub(super) struct WorkerTimeout(Option<PythonTrace>);

impl WorkerTimeout {
    pub(super) fn begin(line: &str) -> Option<Self> {
        line.contains("WORKER TIMEOUT (pid:").then_some(Self(None))
    }
}

impl Trace for WorkerTimeout {
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        if let Some(traceback) = &mut self.0 {
            return traceback.accept(line, header);
        }
        self.0 = PythonTrace::begin(line, &Backlog::default(), true);
        self.0.is_some()
    }

    fn max_interleaved_lines(&self) -> usize {
        2
    }

    fn is_crash(&self, _: LinesSince) -> bool {
        true
    }

    fn crash(&self, since: LinesSince) -> Crash {
        // Another worker's traceback does not end in the handler of the signal.
        let aborted = self.0.as_ref().map(|traceback| traceback.crash(since));
        let aborted = aborted.filter(|crash| crash.frames().iter().any(|frame| frame.function == "handle_abort"));
        let mut threads = aborted.map(|crash| crash.threads).unwrap_or_default();
        // It was waiting deep in some library, and the code that made the call is what to look at.
        for frame in threads.iter_mut().flat_map(|thread| &mut thread.frames) {
            if frame.location.contains("/lib/python") || frame.location.contains("/gunicorn/") {
                frame.owner = Owner::Runtime;
            }
        }
        Crash { may_be_caught: false, ..Crash::new(Language::Python, MESSAGE, threads, 0, true) }
    }
}
