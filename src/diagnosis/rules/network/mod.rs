//! Rules about Services, and about what calls them.

pub mod address;
pub mod backend;
pub mod policy;
pub mod service;
pub mod webhook;
