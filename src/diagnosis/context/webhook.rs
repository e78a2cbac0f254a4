//! The webhook that an error names.

use std::sync::LazyLock;

use regex::Regex;

use super::{cluster::ClusterContext, symptom::SymptomContext};
use crate::{
    kinds::{self, admission},
    model::{
        Kind, ObjectRef, Resource,
        api::{Backend, Backends},
    },
    static_regex,
};

pub struct Webhook<'a> {
    /// Its configuration, or the CRD whose versions it converts.
    pub object: ObjectRef,
    /// `None` if that object has not been read.
    pub backend: Option<&'a Backend>,
}

impl Webhook<'_> {
    pub fn via(&self) -> String {
        match self.backend.filter(|backend| !backend.webhook.is_empty()) {
            Some(backend) => format!("its requests go through webhook {}", backend.webhook),
            None => format!("its requests go through the conversion webhook of {}", self.object.name),
        }
    }
}

/// One that the API server could not call.
pub fn failed_webhook<'a>(symptom: &SymptomContext<'a>) -> Option<Webhook<'a>> {
    static ADMISSION: LazyLock<Regex> = static_regex!(r#"(?-u)failed calling (?:admission )?webhook "?([\w.-]+)"#);
    static CONVERSION: LazyLock<Regex> = static_regex!(r"(?-u)conversion webhook for ([\w.-]+)/\w+, Kind=(\w+) failed");
    let cluster = symptom.cluster;
    if let Some(found) = ADMISSION.captures(symptom.text) {
        let (configuration, backend) = cluster.webhook_named(&found[1])?;
        return Some(Webhook { object: configuration.id.by_name(), backend: Some(backend) });
    }
    let (_, [group, kind]) = CONVERSION.captures(symptom.text)?.extract();
    let served = cluster.state.coverage.served.iter().find(|served| served.kind == Kind::new(group, kind));
    let plural = served.map_or_else(|| kinds::guess_plural(kind), |served| served.plural.clone());
    let object = cluster.id(admission::CRD, "", &format!("{plural}.{group}"));
    let backend = cluster.fetch(&object).found().and_then(|definition| definition.body::<Backends>()?.backends.first());
    Some(Webhook { object, backend })
}

impl<'a> ClusterContext<'a> {
    /// The admission webhook of this name, with its configuration.
    pub fn webhook_named(&self, name: &str) -> Option<(&'a Resource, &'a Backend)> {
        let kinds = [admission::VALIDATING_WEBHOOKS, admission::MUTATING_WEBHOOKS];
        kinds
            .iter()
            .flat_map(|kind| self.fetch_all(kind, "").unwrap_or_else(|| self.held(kind, "").collect()))
            .find_map(|configuration| {
                let webhooks = &configuration.body::<Backends>()?.backends;
                Some((configuration, webhooks.iter().find(|backend| backend.webhook == name)?))
            })
    }
}
