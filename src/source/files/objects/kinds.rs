//! The kinds that are read from files. Secrets are not among them, and so are never even decoded.

use serde_json::Value;

use crate::{
    kinds::{self, KindSpec},
    model::Kind,
    source::files::documents::ObjectType,
    text,
};

/// `None` if it is not read. A file of another tool may have a kind too, but seldom a name.
pub fn kind_of(object: &Value) -> Option<Kind> {
    let kind = declared_kind(object)?;
    match kinds::find(&kind) {
        Some(spec) => Some(spec.kind.clone()),
        None => Some(kind).filter(|kind| kinds::is_custom(kind) && object["metadata"]["name"].is_string()),
    }
}

pub fn declared_kind(object: &Value) -> Option<Kind> {
    Some(Kind::new(Kind::group_of(&text::clean(api_version(object))), &text::clean(object["kind"].as_str()?)))
}

/// OpenShift keeps its clients' secrets and its tokens in that group.
pub fn holds_credentials(group: &str, plural: &str) -> bool {
    group == "oauth.openshift.io" || plural.eq_ignore_ascii_case("secrets")
}

pub fn api_version(object: &Value) -> &str {
    object["apiVersion"].as_str().unwrap_or("v1")
}

/// What a file holds, as far as its path tells.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObjectFile {
    /// `None` for a custom resource.
    pub spec: Option<&'static KindSpec>,
    /// It lists every object of its kind in this namespace, which is empty for the whole cluster.
    pub lists: Option<String>,
}

impl ObjectFile {
    /// For a resource name such as `pods`. With no `group`, any group in the table will do. `None` if it is not read.
    pub fn of(group: Option<&str>, plural: &str, lists: Option<&str>) -> Option<Self> {
        let is_meant = |spec: &&KindSpec| spec.plural == plural && group.is_none_or(|group| group == spec.kind.group());
        match kinds::all().iter().find(is_meant) {
            Some(spec) => Some(Self { spec: Some(spec), lists: lists.map(str::to_owned) }),
            None if kinds::is_custom(&Kind::new(group?, plural)) => Some(Self::default()),
            None => None,
        }
    }

    pub fn one(kind: &Kind) -> Self {
        Self { spec: kinds::find(kind), lists: None }
    }

    /// For the objects that name no type.
    pub fn default_type(&self) -> Option<ObjectType> {
        self.spec.map(|spec| (&*spec.api_version, spec.kind.name()))
    }
}
