//! One whole object, as YAML or described. It is fetched when the page opens, and again when it changes.

use std::sync::Arc;

use serde_json::Value;

use super::{Content, Page, Writer, describe, yaml};
use crate::{
    model::{Kind, Manifest, ObjectRef, Pod, Request, Resource, TypedRef},
    text,
    triage::{Subject, Triage},
    ui::{
        action::Action,
        effect::Effect,
        pane::{Outbox, View},
    },
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Yaml { with_managed_fields: bool },
    Described,
}

pub struct ObjectPage {
    wanted: TypedRef,
    form: Form,
    is_requested: bool,
    /// The status at the time of the last request.
    pod: Option<Arc<Pod>>,
    resource: Option<Arc<Resource>>,
}

impl ObjectPage {
    pub fn yaml(object: ObjectRef, triage: &Triage) -> Self {
        let is_workload = matches!(&*object.kind, "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet");
        let usual = Kind::named(&object.kind).map(Kind::api_version).or(is_workload.then_some("apps/v1"));
        let resource = triage.resource(&object).cloned();
        // Only an event tells the API version of any other kind.
        let known = resource
            .as_ref()
            .map(|resource| resource.api_version.clone())
            .or(usual.map(Into::into))
            .or_else(|| triage.events_about(&object).first().map(|event| event.about.api_version.clone()));
        let object = resource.map_or(object, |resource| resource.id.clone());
        Self::new(
            TypedRef { api_version: known.unwrap_or_else(|| "v1".into()), object },
            Form::Yaml { with_managed_fields: false },
        )
    }

    pub fn describe(object: ObjectRef, triage: &Triage) -> Self {
        Self { form: Form::Described, ..Self::yaml(object, triage) }
    }

    fn new(wanted: TypedRef, form: Form) -> Self {
        Self { wanted, form, is_requested: false, pod: None, resource: None }
    }

    fn value(&self, triage: &Triage) -> Result<Value, String> {
        match triage.manifest(&self.wanted.object) {
            Some(Manifest::Json(json)) => {
                serde_json::from_str(json).map_err(|error| format!("The server's answer is not JSON: {error}"))
            }
            Some(Manifest::NotFound) => Err("It no longer exists, and no copy was kept.".to_owned()),
            Some(Manifest::Unreadable(why)) => Err(format!("Cannot get {}: {why}.", self.wanted.object)),
            None => Err("Loading…".to_owned()),
        }
    }

    fn owner(&self, triage: &Triage) -> Option<TypedRef> {
        let value = self.value(triage).ok()?;
        let owners = value["metadata"]["ownerReferences"].as_array()?;
        let owner = owners.iter().find(|owner| owner["controller"] == true).or(owners.first())?;
        let part = |key: &str| text::clean(owner[key].as_str().unwrap_or_default()).into();
        Some(TypedRef {
            api_version: part("apiVersion"),
            object: ObjectRef {
                kind: part("kind"),
                name: part("name"),
                uid: part("uid"),
                ..self.wanted.object.clone()
            },
        })
    }
}

impl Content for ObjectPage {
    fn title(&self, triage: &Triage) -> (&'static str, String) {
        let remark = if triage.is_deleted(&self.wanted.object) { " (deleted)" } else { "" };
        (if self.form == Form::Described { "Describe" } else { "YAML" }, format!("{}{remark}", self.wanted.object))
    }

    fn write(&self, page: &mut Writer<'_>, view: View<'_>) {
        let mut value = self.value(view.triage);
        if let Ok(value) = &mut value {
            page.redaction.json(value);
        }
        match (value, self.form) {
            (Err(why), _) => page.text(&why, view.theme.dim),
            (Ok(value), Form::Described) => describe::write(page, view, &self.wanted.object, &value),
            (Ok(value), Form::Yaml { with_managed_fields }) => {
                // The items of a list come without these two.
                let mut whole = serde_json::Map::from_iter([
                    ("apiVersion".to_owned(), (*self.wanted.api_version).into()),
                    ("kind".to_owned(), (*self.wanted.object.kind).into()),
                ]);
                whole.extend(value.as_object().cloned().unwrap_or_default());
                if let Some(metadata) =
                    whole.get_mut("metadata").and_then(Value::as_object_mut).filter(|_| !with_managed_fields)
                {
                    metadata.shift_remove("managedFields");
                }
                yaml::write(page, view, &whole.into(), 0);
            }
        }
    }

    fn hints(&self) -> Vec<Action> {
        match self.form {
            Form::Described => vec![Action::Owner, Action::Yaml, Action::Logs, Action::Events],
            Form::Yaml { .. } => vec![Action::Owner, Action::ManagedFields, Action::Describe, Action::Events],
        }
    }

    fn refresh(&mut self, triage: &Triage, out: &mut Outbox) {
        let pod = triage.pod(&self.wanted.object);
        let resource = triage.resource(&self.wanted.object);
        if !self.is_requested
            || self.pod.as_ref().map(Arc::as_ptr) != pod.map(Arc::as_ptr)
            || self.resource.as_ref() != resource
        {
            (self.is_requested, self.pod, self.resource) = (true, pod.cloned(), resource.cloned());
            out.effects.push(Effect::Request(Request::Manifest(self.wanted.clone())));
        }
    }

    fn act(&mut self, action: Action, triage: &Triage, out: &mut Outbox) -> bool {
        match (action, self.form) {
            (Action::ManagedFields, Form::Yaml { with_managed_fields }) => {
                self.form = Form::Yaml { with_managed_fields: !with_managed_fields }
            }
            (Action::Yaml, _) => self.form = Form::Yaml { with_managed_fields: false },
            (Action::Describe, _) => self.form = Form::Described,
            (Action::Owner, _) => match self.owner(triage) {
                Some(owner) => out.open = Some(Page::boxed(Self::new(owner, self.form))),
                None => out.notice = Some("It has no owner.".to_owned()),
            },
            _ => return false,
        }
        true
    }

    fn subject(&self, _: &Triage) -> Option<Subject> {
        Some(Subject::whole(self.wanted.object.clone()))
    }

    fn file_ending(&self) -> &'static str {
        if self.form == Form::Described { "txt" } else { "yaml" }
    }
}
