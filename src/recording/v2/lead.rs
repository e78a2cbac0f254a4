//! Leads, and how far each was followed.

use serde::{Deserialize, Serialize};

use crate::{
    model,
    recording::v1::{Text, maybe, reason_from, reason_into},
};

#[derive(Serialize, Deserialize)]
pub struct Lead {
    kind: Text,
    namespace: Text,
    filter: Filter,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Filter {
    All,
    Name { name: Text },
    Labels { labels: Text, node: Option<Text> },
    About { name: Text },
    Terminating,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum LeadState {
    Reading,
    Read,
    Unread { why: Text },
}

impl From<Lead> for model::Lead {
    fn from(stored: Lead) -> Self {
        let filter = match stored.filter {
            Filter::All => model::Filter::All,
            Filter::Name { name } => model::Filter::Name(name.into()),
            Filter::Labels { labels, node } => model::Filter::Labels(labels.into(), maybe(node)),
            Filter::About { name } => model::Filter::About(name.into()),
            Filter::Terminating => model::Filter::Terminating,
        };
        Self { kind: stored.kind.into(), namespace: stored.namespace.into(), filter }
    }
}

impl From<model::Lead> for Lead {
    fn from(lead: model::Lead) -> Self {
        let filter = match lead.filter {
            model::Filter::All => Filter::All,
            model::Filter::Name(name) => Filter::Name { name: name.into() },
            model::Filter::Labels(labels, node) => Filter::Labels { labels: labels.into(), node: maybe(node) },
            model::Filter::About(name) => Filter::About { name: name.into() },
            model::Filter::Terminating => Filter::Terminating,
        };
        Self { kind: lead.kind.into(), namespace: lead.namespace.into(), filter }
    }
}

impl From<LeadState> for model::LeadState {
    fn from(stored: LeadState) -> Self {
        match stored {
            LeadState::Reading => Self::Reading,
            LeadState::Read => Self::Read,
            LeadState::Unread { why } => Self::Unread(reason_from(why)),
        }
    }
}

impl From<model::LeadState> for LeadState {
    fn from(state: model::LeadState) -> Self {
        match state {
            model::LeadState::Reading => Self::Reading,
            model::LeadState::Read => Self::Read,
            model::LeadState::Unread(reason) => Self::Unread { why: reason_into(reason) },
        }
    }
}
