//! Hands observations to the thread that writes a recording.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::{
    header,
    notebook::Notebook,
    writer::{Settings, Work, Writer, WriterStatus},
};
use crate::{
    model::{Checkpoint, Observation},
    private_file, text,
};

/// In observations. It is short, since what waits here is lost if the process is killed.
const BACKLOG: usize = 128;
/// A disk that takes nothing for this long must not hold up the screen.
const DISK_TIMEOUT: Duration = Duration::from_secs(3);
const GROUP_MAY_READ: u32 = 0o640;

pub struct Recorder {
    pub path: PathBuf,
    queue: Option<Sender<Work>>,
    state: Arc<WriterStatus>,
    /// Nothing is ever sent. It is disconnected when the thread ends.
    ended: Receiver<()>,
}

impl Recorder {
    /// Fails if the file exists.
    pub fn create(path: &Path, settings: Settings) -> io::Result<(Self, Notebook)> {
        let mut file =
            private_file::create(path, if settings.is_shared { GROUP_MAY_READ } else { private_file::OWNER_ONLY })?;
        // The lock tells followers that there is a writer. Where locks do not work, recording still does.
        let _ = file.lock();
        let header = header::bytes();
        let notebook = match file.write_all(&header).and_then(|()| Notebook::create(path)) {
            Ok(notebook) => notebook,
            Err(error) => {
                let _ = std::fs::remove_file(path);
                return Err(error);
            }
        };

        let (queue, observations) = bounded(BACKLOG);
        let (ending, ended) = bounded(0);
        let state = Arc::new(WriterStatus { size: (header.len() as u64).into(), ..WriterStatus::default() });
        let mut writer = Writer::new(file, settings, state.clone());
        std::thread::spawn(move || {
            if let Err(error) = writer.run(&observations) {
                writer.status.stopped.get_or_init(|| text::reason(&error));
            }
            // Followers must see the lock go before anyone is told that it has ended.
            drop(writer);
            drop(ending);
        });
        Ok((Self { path: path.to_owned(), queue: Some(queue), state, ended }, notebook))
    }

    pub fn record(&mut self, observations: Vec<Observation>) {
        self.send(Work::Record(observations));
    }

    /// Adds a checkpoint if one is due. It must be of all that has been recorded, and of nothing more.
    pub fn offer_checkpoint(&mut self, make: impl FnOnce() -> Checkpoint) {
        if self.state.wants_checkpoint.swap(false, Relaxed) {
            self.send(Work::Checkpoint(make()));
        }
    }

    /// It waits while the writer is behind, which slows the source down and loses nothing.
    fn send(&mut self, mut work: Work) {
        while let Some(queue) = &self.queue {
            let size = self.size();
            match queue.send_timeout(work, DISK_TIMEOUT) {
                Ok(()) => return,
                Err(error) if error.is_timeout() && self.size() > size => work = error.into_inner(),
                Err(_) => {
                    self.state.stopped.get_or_init(|| "the disk does not answer".to_owned());
                    self.queue = None;
                    return;
                }
            }
        }
    }

    pub fn size(&self) -> u64 {
        self.state.size.load(Relaxed)
    }

    /// Why it stopped by itself, if it has.
    pub fn stopped(&self) -> Option<&str> {
        self.state.stopped.get().map(String::as_str)
    }

    /// Writes what is left, for as long as the disk takes any of it.
    pub fn close(&mut self) {
        self.queue = None;
        let mut size = self.size();
        while self.ended.recv_timeout(DISK_TIMEOUT) == Err(RecvTimeoutError::Timeout) && self.size() > size {
            size = self.size();
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.close();
    }
}
