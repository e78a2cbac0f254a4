//! The causes in brief, as they would be pasted into a chat.

use ratatui::text::Span;

use super::content::{Content, PageWriter};
use crate::{
    report::{ReportInput, brief::Brief},
    session::{ScanResult, Session},
    ui::{input::Action, pane::View},
};

const LABEL_WIDTH: usize = 10;

pub struct BriefPage;

fn brief(View { session, redaction, .. }: View<'_>) -> Brief {
    Brief::of(ReportInput { scan: &ScanResult::of(session), session, redaction })
}

impl Content for BriefPage {
    fn title(&self, _: &Session) -> (&'static str, String) {
        ("Brief", String::new())
    }

    fn write(&self, page: &mut PageWriter<'_>, view: View<'_>) {
        let theme = view.theme;
        let Brief { headline, causes, remarks } = brief(view);
        page.line(vec![Span::styled(headline, theme.strong)], 0);
        for (cause, number) in causes.into_iter().zip(1..) {
            page.heading(format!("{number}. {}", cause.heading));
            for (label, text) in cause.fields.into_iter().chain(cause.next.map(|command| ("Next", command))) {
                page.field(label, LABEL_WIDTH, text, theme.text);
            }
        }
        page.line(Vec::new(), 0);
        for (label, text) in remarks {
            page.field(label, LABEL_WIDTH, text, theme.text);
        }
    }

    fn hints(&self) -> Vec<Action> {
        vec![Action::Copy, Action::Note, Action::Report]
    }

    fn export(&self, view: View<'_>) -> Option<String> {
        Some(brief(view).text())
    }
}
