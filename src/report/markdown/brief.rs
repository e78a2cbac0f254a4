//! The brief as Markdown.

use super::{input::ReportInput, page::Page};
use crate::report::brief::Brief;

impl ReportInput<'_> {
    pub fn brief(self) -> String {
        let brief = Brief::of(self);
        let mut page = Page { text: String::new(), redaction: self.redaction };
        page.paragraph(&brief.headline);
        for cause in &brief.causes {
            page.heading(3, &cause.heading);
            for (label, text) in &cause.fields {
                page.labelled(label, text);
            }
            if let Some(command) = &cause.next {
                page.code("sh", command);
            }
        }
        for (label, text) in &brief.remarks {
            page.labelled(label, text);
        }
        page.text
    }
}
