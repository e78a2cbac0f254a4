//! The panes that open on whatever is selected. An error is a notice for the user.

use crate::{
    diagnosis::Subject,
    model::{Kind, ObjectRef},
    session::Session,
    ui::{
        input::Action,
        lists::{HistoryPane, RelatedPane},
        pages::{ObjectPage, Page, WhyPage},
        pane::Pane,
        tabs::{LogPane, LogSource, TimelinePane},
    },
};

const NOTHING_SELECTED: &str = "Nothing is selected.";
const ONLY_A_FILE: &str = "A log file has no objects or events.";
pub const NO_SECRETS: &str = "ktriage never reads Secrets.";

type Opened = Result<Box<dyn Pane>, &'static str>;

pub fn of_subject(action: Action, subject: Option<Subject>, session: &Session) -> Opened {
    let mut subject = subject.ok_or(NOTHING_SELECTED)?;
    subject.object = as_held(subject.object, session);
    Ok(match action {
        Action::Logs => LogPane::boxed(LogSource::for_viewing(&subject, session).ok_or("The selection has no log.")?),
        Action::Previous => {
            LogPane::boxed(LogSource::previous(&subject, session).ok_or("No run of it is known to have ended.")?)
        }
        _ if subject.object.cluster.is_empty() => return Err(ONLY_A_FILE),
        Action::Events => Box::new(TimelinePane::about(subject.object)),
        _ if subject.object.kind == Kind::SECRET => return Err(NO_SECRETS),
        Action::Yaml => Page::boxed(ObjectPage::yaml(subject.object, session)),
        _ => Page::boxed(ObjectPage::describe(subject.object, session)),
    })
}

pub fn of_object(action: Action, object: Option<ObjectRef>, session: &Session) -> Opened {
    let object = as_held(object.ok_or(NOTHING_SELECTED)?, session);
    Ok(match action {
        _ if object.cluster.is_empty() => return Err(ONLY_A_FILE),
        Action::Related => Box::new(RelatedPane::new(object)),
        _ if object.kind == Kind::SECRET => return Err(NO_SECRETS),
        Action::Why => Page::boxed(WhyPage::new(&object)),
        // A pod's spec does not change, and its workload's does.
        _ => Box::new(HistoryPane::new(&session.store().pod(&object).map_or(object.clone(), |pod| pod.owner()))),
    })
}

/// Logs are kept under a key with the UID, which a reference by name lacks.
fn as_held(object: ObjectRef, session: &Session) -> ObjectRef {
    session.store().held_id(&object).filter(|_| object.uid.is_empty()).cloned().unwrap_or(object)
}
