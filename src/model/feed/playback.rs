//! Where a replay stands, and how it is steered.

use chrono::TimeDelta;

use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Playback {
    pub motion: Motion,
    pub speed: u32,
    /// The first and the last time in the recording, as far as it has been read.
    pub span: Option<(Time, Time)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Seeking,
    Playing,
    Paused,
    /// At the end, and showing whatever the writer adds.
    Following,
    /// At the end and following, but the writer has added nothing for a while, and may be suspended.
    Stalled,
    AtEnd(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    StillWritten,
    Closed,
    /// Its writer was killed, or its disk filled up.
    Abrupt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    PlayOrPause,
    Faster,
    Slower,
    Seek(Time),
    Skip(TimeDelta),
    NextFinding,
    PreviousFinding,
}

impl Playback {
    pub fn is_at_end(self) -> bool {
        matches!(self.motion, Motion::Following | Motion::Stalled | Motion::AtEnd(_))
    }
}
