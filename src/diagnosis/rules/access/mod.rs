//! Rules about what makes the API server refuse a request, or a client a server.

pub mod admission;
pub mod binding;
pub mod certificate;
pub mod quota;
