//! Reads the log files of one pod.

use super::{
    content::{LogContent, LogFile},
    marked,
    pod_logs::PodLogs,
    ranges::ReadRanges,
    run::LogRun,
};
use crate::source::{
    files::store::StoredFile,
    stamp::{CriFlags, StampReader},
};

pub fn read_files(mut files: Vec<LogFile>, logs: &PodLogs<'_>, ranges: &mut ReadRanges) {
    for LogFile { content, .. } in &mut files {
        if let LogContent::Run { container, .. } = content
            && container.is_empty()
        {
            logs.only_container().clone_into(container);
        }
    }
    // A failed request leaves an empty file, and its retry writes a second one. The larger of the two is read.
    files.sort_by(|a, b| a.content.cmp(&b.content).then(b.file.size.cmp(&a.file.size)));
    files.dedup_by(|a, b| a.content == b.content || is_copy(a, b, logs));
    for LogFile { content, file } in files {
        match content {
            LogContent::Run { container, run } => read_run(&file, &container, &run, logs, ranges),
            LogContent::Marked => marked::read(&file, logs, ranges),
        }
    }
}

/// A container that waits to restart has one log as both previous and current, and its lines may have no times by
/// which to tell that.
fn is_copy(a: &LogFile, b: &LogFile, logs: &PodLogs<'_>) -> bool {
    match (&a.content, &b.content) {
        (
            LogContent::Run { container, run: LogRun::Current },
            LogContent::Run { container: other, run: LogRun::Previous },
        ) => {
            container == other
                && a.file.size > 0
                && a.file.size == b.file.size
                && logs.instance(container, &LogRun::Current) == logs.instance(container, &LogRun::Previous)
        }
        _ => false,
    }
}

fn read_run(file: &StoredFile, container: &str, run: &LogRun, logs: &PodLogs<'_>, ranges: &mut ReadRanges) {
    let Some(mut sender) = logs.begin_run(container, run, ranges) else { return };
    let mut stamps = StampReader::default();
    logs.for_each_line(file, |line| {
        let Some(stamped) = stamps.split(line) else { return sender.push(None, CriFlags::default(), line) };
        // A file that was copied from the node, as rotated ones are, is in the runtime's format.
        let (cri, text) = CriFlags::split(stamped.text).unwrap_or((CriFlags::default(), stamped.text));
        sender.push(Some(stamped.time), cri, text);
    });
    sender.finish(ranges);
}
