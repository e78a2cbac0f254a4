//! The findings that the user does not want to hear of.

use std::collections::BTreeSet;

use super::finding::Finding;

/// Each is the id of a finding or of a signature.
#[derive(Clone, Default)]
pub struct Mutes(BTreeSet<String>);

impl Mutes {
    pub fn covers(&self, finding: &Finding) -> bool {
        self.0.iter().any(|mute| names(mute, finding))
    }

    pub fn toggle(&mut self, finding: &Finding) {
        if finding.muted {
            self.0.retain(|mute| !names(mute, finding));
        } else {
            self.0.insert(finding.id.clone());
        }
    }
}

impl FromIterator<String> for Mutes {
    fn from_iter<I: IntoIterator<Item = String>>(ids: I) -> Self {
        Self(ids.into_iter().collect())
    }
}

fn names(mute: &str, finding: &Finding) -> bool {
    finding.is_named(mute)
        || finding.common_id.as_deref() == Some(mute)
        || finding.hit.as_ref().is_some_and(|hit| hit.includes(mute))
}
