//! What a report is written from.

use crate::{
    redact::Redaction,
    session::{ScanResult, Session},
};

#[derive(Clone, Copy)]
pub struct ReportInput<'a> {
    pub scan: &'a ScanResult,
    /// For logs, events, the timeline and notes. After a sweep of many clusters it holds none.
    pub session: &'a Session,
    pub redaction: Redaction,
}
