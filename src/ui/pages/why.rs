//! Why one object fails, or else what was ruled out. It is `ktriage why` for the selected row.

use ratatui::text::Span;

use super::{
    content::{Content, PageWriter},
    finding::FindingPage,
};
use crate::{
    diagnosis::{Finding, Inquiry, ReplyBody, Subject, Topic},
    kinds,
    model::ObjectRef,
    report,
    session::{ScanResult, Session, Verdict},
    ui::{
        input::{Action, Handled},
        pane::{PaneOutput, View},
    },
};

pub struct WhyPage {
    inquiry: Inquiry,
    /// `None` until all that it takes has been read once.
    result: Option<ScanResult>,
    /// The worst of the findings that concern the object.
    cause: Option<FindingPage>,
    /// The revision of the diagnosis that the result is from.
    answered_at: Option<u64>,
}

impl WhyPage {
    pub fn new(object: &ObjectRef) -> Self {
        Self { inquiry: Inquiry::new(Topic::Why, object), result: None, cause: None, answered_at: None }
    }

    /// Why nothing can be said of an object that no finding names.
    fn obstacle(&self, session: &Session) -> Option<String> {
        let object = &self.inquiry.object;
        if !kinds::is_diagnosed(&object.kind) {
            return Some(format!("No finding names {object}, and ktriage does not diagnose its kind."));
        }
        if session.store().held_id(object).is_some() {
            return None;
        }
        Some(match session.reply_to(&self.inquiry).and_then(|reply| reply.unread.first()) {
            Some((lead, reason)) => format!("Cannot read {lead}: {reason}."),
            None => format!("{object} is not among what was read, and no finding names it."),
        })
    }
}

impl Content for WhyPage {
    fn title(&self, _: &Session) -> (&'static str, String) {
        ("Why", self.inquiry.object.to_string())
    }

    fn write(&self, page: &mut PageWriter<'_>, view: View<'_>) {
        let theme = view.theme;
        let Some((result, answer)) = self.result.as_ref().and_then(|result| Some((result, result.answer.as_ref()?)))
        else {
            return page.text("Reading…", theme.accent);
        };
        if let Some(obstacle) = self.obstacle(view.session).filter(|_| self.cause.is_none()) {
            return page.text(&obstacle, theme.text);
        }
        let style = if answer.verdict == Verdict::Healthy { theme.good } else { theme.strong };
        page.line(vec![Span::styled(report::verdict(result).unwrap_or_default(), style)], 0);
        let others = result.diagnosis.findings.iter().skip(usize::from(self.cause.is_some()));
        for other in others.filter(|other| other.is_prominent() || self.cause.is_none()) {
            let text = Span::raw(format!(" {}  {}", other.place(), other.marked_title()));
            page.line(vec![Span::styled("  also ", theme.dim), theme.badge(other.severity), text], 4);
        }
        if let Some(cause) = &self.cause {
            page.line(Vec::new(), 0);
            return cause.write(page, view);
        }
        if !result.gaps.is_empty() {
            page.heading("Not seen");
            page.text(&report::gaps_in_brief(&result.gaps), theme.warning);
        }
        page.heading("Checked");
        for check in &answer.checked {
            page.text(check, theme.text);
        }
    }

    fn hints(&self) -> Vec<Action> {
        self.cause
            .as_ref()
            .map_or_else(|| vec![Action::Related, Action::Describe, Action::Events, Action::Logs], Content::hints)
    }

    fn refresh(&mut self, session: &Session, _: &mut PaneOutput) {
        let Some(reply) = session.reply_to(&self.inquiry) else { return };
        let ReplyBody::Why(diagnosis) = &reply.body else { return };
        if self.answered_at.replace(session.diagnosis_revision()) == Some(session.diagnosis_revision()) {
            return;
        }
        let object = &self.inquiry.object;
        let workload = session.store().pod(object).map_or_else(|| object.by_name(), |pod| pod.owner());
        let result = ScanResult::about(session, diagnosis, object, &workload);
        let worst = result.diagnosis.findings.first().filter(|finding| finding.severity.is_loud());
        // A cause can be shown at once. That there is none is known only after everything has been read.
        if reply.is_reading && worst.is_none() {
            return;
        }
        match (&mut self.cause, worst) {
            (Some(page), Some(finding)) => page.show(finding),
            _ => self.cause = worst.map(FindingPage::new),
        }
        self.result = Some(result);
    }

    fn handle(&mut self, action: Action, session: &Session, out: &mut PaneOutput) -> Handled {
        self.cause.as_mut().map_or(Handled::No, |cause| cause.handle(action, session, out))
    }

    fn subject(&self, session: &Session) -> Option<Subject> {
        self.cause
            .as_ref()
            .and_then(|cause| cause.subject(session))
            .or_else(|| Some(Subject::whole(self.inquiry.object.clone())))
    }

    fn object(&self, session: &Session) -> Option<ObjectRef> {
        self.cause.as_ref().map_or_else(|| Some(self.inquiry.object.clone()), |cause| cause.object(session))
    }

    fn inquiry(&self) -> Option<Inquiry> {
        Some(self.inquiry.clone())
    }

    fn finding(&self) -> Option<&Finding> {
        self.cause.as_ref()?.finding()
    }
}
