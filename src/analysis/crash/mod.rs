//! Crashes: finding them in a log, and naming the frame to blame.

mod detector;
mod go;
mod java;
mod model;
mod python;
mod rust;
mod trace;

pub use detector::{DetectedCrash, Detector, TracePart};
pub use model::{Crash, Frame, Language, Owner};
