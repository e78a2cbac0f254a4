//! Crashes: finding them in a log, and naming the frame to blame.

mod backlog;
mod bare;
mod chain;
mod dart;
mod detector;
mod dotnet;
mod go;
mod gunicorn;
mod java;
mod model;
mod node;
mod opening;
mod php;
mod python;
mod replayed;
mod reversed;
mod ruby;
mod rust;
mod spring;
#[cfg(test)]
mod tests;
mod trace;

pub use detector::{DetectedCrash, Detector, TracePart};
pub use model::{Crash, Frame, Language, Owner};
