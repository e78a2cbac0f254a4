//! One whole object, as YAML or described. It is fetched when the page opens, and again when it changes.

use std::sync::Arc;

use serde_json::Value;

use super::{
    content::{Content, PageWriter},
    describe,
    page::Page,
    yaml,
};
use crate::{
    diagnosis::{Inquiry, Subject, Topic},
    kinds,
    model::{Kind, Manifest, Name, ObjectRef, Pod, Request, Resource, Time, TypedRef},
    session::Session,
    store::Store,
    text,
    ui::{
        effect::Effect,
        input::{Action, Handled},
        pane::{PaneOutput, View},
    },
};

/// In seconds.
const FETCH_INTERVAL: i64 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ObjectFormat {
    Yaml { with_managed_fields: bool },
    Described,
}

pub struct ObjectPage {
    target: TypedRef,
    format: ObjectFormat,
    /// What was held of the object at the last request. When that changes, it is fetched again.
    fetched: Option<Version>,
}

#[derive(PartialEq)]
enum Version {
    Pod(Arc<Pod>),
    /// With the time of the latest change to a field that is not held.
    Resource(Arc<Resource>, Option<Time>),
    /// Nothing tells when it changes, so this counts the intervals between fetches.
    Unwatched(i64),
}

impl Version {
    fn of(object: &ObjectRef, store: &Store) -> Self {
        let cluster = store.cluster(&object.cluster);
        if let Some(pod) = cluster.and_then(|cluster| cluster.pod_named(object)) {
            return Self::Pod(pod.clone());
        }
        match store.resource(object) {
            Some(resource) => {
                let change = cluster.and_then(|cluster| cluster.spec_changes.of(object).last());
                Self::Resource(resource.clone(), change.map(|change| change.time))
            }
            None if store.coverage().is_live() => Self::Unwatched(store.now().timestamp() / FETCH_INTERVAL),
            None => Self::Unwatched(0),
        }
    }
}

impl ObjectPage {
    pub fn yaml(object: ObjectRef, session: &Session) -> Self {
        let mut served =
            session.store().cluster(&object.cluster).into_iter().flat_map(|own| own.coverage.served.iter());
        let served = served.find(|api| api.kind == object.kind).map(|api| &*api.api_version);
        let usual = served.or(kinds::find(&object.kind).map(|spec| &*spec.api_version));
        let resource = session.store().resource(&object).cloned();
        // Only an event tells the API version of any other kind.
        let known = resource
            .as_ref()
            .map(|resource| resource.api_version.clone())
            .or(usual.map(Into::into))
            .or_else(|| session.store().events_about(&object).first().map(|event| event.about.api_version.clone()));
        let object = resource.map_or(object, |resource| resource.id.clone());
        Self::new(
            TypedRef { api_version: known.unwrap_or_else(|| "v1".into()), object },
            ObjectFormat::Yaml { with_managed_fields: false },
        )
    }

    pub fn describe(object: ObjectRef, session: &Session) -> Self {
        Self { format: ObjectFormat::Described, ..Self::yaml(object, session) }
    }

    fn new(target: TypedRef, format: ObjectFormat) -> Self {
        Self { target, format, fetched: None }
    }

    fn value(&self, session: &Session) -> Result<Value, String> {
        match session.store().manifest(&self.target.object) {
            Some(Manifest::Json(json)) => {
                serde_json::from_str(json).map_err(|error| format!("The server's answer is not JSON: {error}"))
            }
            Some(Manifest::NotFound) if self.target.object.uid.is_empty() => Err("It does not exist.".to_owned()),
            Some(Manifest::NotFound) => Err("It no longer exists, and no copy was kept.".to_owned()),
            Some(Manifest::Unreadable(why)) => Err(format!("Cannot get {}: {why}.", self.target.object)),
            None => Err("Loading…".to_owned()),
        }
    }

    fn owner(&self, session: &Session) -> Option<TypedRef> {
        let value = self.value(session).ok()?;
        let owners = value["metadata"]["ownerReferences"].as_array()?;
        let owner = owners.iter().find(|owner| owner["controller"] == true).or(owners.first())?;
        let part = |key: &str| -> Name { text::clean(owner[key].as_str().unwrap_or_default()).into() };
        Some(TypedRef {
            api_version: part("apiVersion"),
            object: ObjectRef {
                kind: kinds::resolve(Kind::group_of(&part("apiVersion")), &part("kind")),
                name: part("name"),
                uid: part("uid"),
                ..self.target.object.clone()
            },
        })
    }
}

impl Content for ObjectPage {
    fn title(&self, session: &Session) -> (&'static str, String) {
        let remark = if session.store().is_deleted(&self.target.object) { " (deleted)" } else { "" };
        (
            if self.format == ObjectFormat::Described { "Describe" } else { "YAML" },
            format!("{}{remark}", self.target.object),
        )
    }

    fn write(&self, page: &mut PageWriter<'_>, view: View<'_>) {
        let mut value = self.value(view.session);
        if let Ok(value) = &mut value {
            page.redaction.json(value);
        }
        match (value, self.format) {
            (Err(why), _) => page.text(&why, view.theme.dim),
            (Ok(value), ObjectFormat::Described) => describe::write(page, view, &self.target.object, &value),
            (Ok(value), ObjectFormat::Yaml { with_managed_fields }) => {
                // The API server leaves these two out of the items of a list.
                let mut whole = serde_json::Map::from_iter([
                    ("apiVersion".to_owned(), (*self.target.api_version).into()),
                    ("kind".to_owned(), self.target.object.kind.name().into()),
                ]);
                whole.extend(value.as_object().cloned().unwrap_or_default());
                if !with_managed_fields && let Some(Value::Object(metadata)) = whole.get_mut("metadata") {
                    metadata.shift_remove("managedFields");
                }
                yaml::write(page, view, &whole.into(), 0);
            }
        }
    }

    fn hints(&self) -> Vec<Action> {
        match self.format {
            ObjectFormat::Described => vec![
                Action::Related,
                Action::Why,
                Action::Yaml,
                Action::Logs,
                Action::Events,
                Action::Owner,
                Action::History,
            ],
            ObjectFormat::Yaml { .. } => {
                vec![Action::Owner, Action::ManagedFields, Action::Describe, Action::History, Action::Events]
            }
        }
    }

    fn refresh(&mut self, session: &Session, out: &mut PaneOutput) {
        let version = Some(Version::of(&self.target.object, session.store()));
        if self.fetched != version {
            self.fetched = version;
            out.effects.push(Effect::Request(Request::Manifest(self.target.clone())));
        }
    }

    fn handle(&mut self, action: Action, session: &Session, out: &mut PaneOutput) -> Handled {
        match (action, self.format) {
            (Action::ManagedFields, ObjectFormat::Yaml { with_managed_fields }) => {
                self.format = ObjectFormat::Yaml { with_managed_fields: !with_managed_fields }
            }
            (Action::Yaml, _) => self.format = ObjectFormat::Yaml { with_managed_fields: false },
            (Action::Describe, _) => self.format = ObjectFormat::Described,
            (Action::Owner, _) => match self.owner(session) {
                Some(owner) => out.open = Some(Page::boxed(Self::new(owner, self.format))),
                None => out.notice = Some("It has no owner.".to_owned()),
            },
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        Some(Subject::whole(self.target.object.clone()))
    }

    fn inquiry(&self) -> Option<Inquiry> {
        let object = &self.target.object;
        let topic = if object.kind == Kind::NODE { Topic::Pods } else { Topic::Events };
        (self.format == ObjectFormat::Described).then(|| Inquiry::new(topic, object))
    }

    fn file_extension(&self) -> &'static str {
        if self.format == ObjectFormat::Described { "txt" } else { "yaml" }
    }
}

#[cfg(test)]
mod tests {
    use crate::ui::tests::harness::Screen;

    #[test]
    fn managed_fields_are_hidden_until_asked_for() {
        let mut screen = Screen::demo(120, 100);
        assert!(!screen.press("y").contains("manager: kubelet"));
        assert!(screen.press("M").contains("manager: kubelet"));
    }
}
