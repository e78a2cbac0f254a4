//! One finding, or the whole incident, in the shape of a bug report.

mod brief;
mod excerpt;
mod finding;
mod incident;
mod input;
mod page;
mod upgrade;
